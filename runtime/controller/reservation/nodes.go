package reservation

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/controller/constraint"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// Licenses returns what some reservations have set aside at a moment.
func Licenses(reservations []*site.Reservation, at model.Time) (total []model.License) {
	for _, r := range reservations {
		if r.During(at, at+1) {
			total = placement.AddLicenses(total, r.Licenses, 1)
		}
	}
	return total
}

func licensesFit(s *site.Site, r *model.Reservation, others []*site.Reservation, at model.Time) bool {
	return placement.LicensesFree(s.Settings.Licenses, Licenses(others, at), r.Licenses)
}

// setNodes gives a reservation the nodes that were named, or as many as were asked for.
func (c *Cluster) setNodes(r, old *model.Reservation, change *model.ReservationChange) error {
	r.Partition, r.Features = orOld(change.Partition, r.Partition), orOld(change.Features, r.Features)
	if change.Partition != nil && r.Partition != "" && c.Site.Partition(r.Partition) == nil {
		return model.CodeInvalidPartition.Err()
	}
	nodes, _ := c.Site.Resolve(r.Nodes)
	edits, count := change.Nodes, change.NodeCount
	switch {
	case len(edits) == 1 && edits[0].Item == "":
		edits, count, r.Flags = nil, cmp.Or(count, new(len(nodes))), r.Flags&^(model.ReserveNamedNodes|model.ReserveAllNodes)
	case old == nil && len(edits) == 0 && count == nil && r.Partition != "" && r.Flags&model.ReserveAnyNodes == 0:
		edits = []model.ListEdit{{Item: "ALL"}}
	case len(edits) == 0 && r.Flags&model.ReserveNamedNodes == 0 && (change.Partition != nil || change.Features != nil):
		count = cmp.Or(count, new(len(nodes)))
	}
	nodes, err := c.editNodes(r, nodes, edits)
	if err == nil && count != nil {
		nodes, err = c.choose(r, old, nodes, *count)
	}
	if err != nil {
		return err
	}
	if len(nodes) == 0 && (len(r.Licenses) == 0 || r.Flags&model.ReserveAnyNodes == 0) {
		return model.CodeInvalidNodeCount.With("a reservation needs nodes, or licenses and Flags=LICENSE_ONLY")
	}
	for _, position := range nodes {
		if code := c.conflict(r, old, position); code != model.CodeOK {
			return code.Err()
		}
	}
	if r.Nodes = c.Site.HostList(nodes); len(nodes) < len(c.Nodes) {
		r.Flags &^= model.ReserveAllNodes
	}
	return nil
}

// editNodes adds and removes named nodes. ALL stands for those of the partition that have the features.
func (c *Cluster) editNodes(r *model.Reservation, nodes []int, edits []model.ListEdit) ([]int, error) {
	if len(edits) > 0 && edits[0].Sign == 0 {
		nodes = nil
	}
	for _, edit := range edits {
		named, known := c.Site.Resolve(edit.Item)
		if !known {
			return nil, model.CodeInvalidNodeName.Err()
		}
		if r.Flags |= model.ReserveNamedNodes; strings.EqualFold(edit.Item, "ALL") {
			suits, err := c.suitability(r)
			if err != nil {
				return nil, err
			}
			named, r.Flags = slices.DeleteFunc(named, func(i int) bool { return !suits(i) }), r.Flags|model.ReserveAllNodes
		}
		if edit.Sign == '-' {
			nodes = slices.DeleteFunc(nodes, func(i int) bool { return among(named, i) })
		} else {
			nodes = slices.Compact(slices.Sorted(slices.Values(append(nodes, named...))))
		}
	}
	return nodes, nil
}

func among(sorted []int, position int) bool {
	_, found := slices.BinarySearch(sorted, position)
	return found
}

// suitability returns the test of whether a node is in a reservation's partition and has its features.
func (c *Cluster) suitability(r *model.Reservation) (func(position int) bool, error) {
	wanted, err := constraint.Parse(r.Features)
	if err != nil || !wanted.Resolve(c.Site.Features) {
		return nil, model.CodeInvalidFeature.Err()
	} else if len(wanted.Alternatives)+len(wanted.Quotas) > 0 {
		return nil, model.CodeInvalidFeature.With("a reservation's features cannot have brackets or counts")
	}
	partition := c.Site.Partition(r.Partition)
	if partition == nil && r.Partition != "" {
		return nil, model.CodeInvalidPartition.Err()
	}
	return func(i int) bool {
		return (r.Partition == "" || partition.Has(i)) && wanted.Every.Match(c.Site.Nodes[i].Features)
	}, nil
}

// choose picks count nodes: first those of preferred, then idle ones, then by weight.
func (c *Cluster) choose(r, old *model.Reservation, preferred []int, count int) ([]int, error) {
	if r.Partition == "" && (r.Flags&model.ReserveNamedNodes == 0 || count > len(preferred)) {
		partition := c.Site.Partition("")
		if partition == nil {
			return nil, model.CodeNoDefaultPartition.Err()
		}
		r.Partition = partition.Name
	}
	suits, err := c.suitability(r)
	if err != nil {
		return nil, err
	}
	var classes [4][]int
	for i, node := range c.Nodes {
		kept := among(preferred, i)
		named := kept && r.Flags&model.ReserveNamedNodes != 0
		switch {
		case !named && !suits(i) || c.conflict(r, old, i) != model.CodeOK:
		case kept && node.Usable():
			classes[0] = append(classes[0], i)
		case node.Usable():
			class := 1 + min(node.Used.Jobs, 1)
			classes[class] = append(classes[class], i)
		case kept:
			classes[3] = append(classes[3], i)
		}
	}
	for _, class := range classes {
		slices.SortStableFunc(class, func(a, b int) int { return cmp.Compare(c.Site.Nodes[a].Weight, c.Site.Nodes[b].Weight) })
	}
	free := slices.Concat(classes[:]...)
	if count < 0 {
		return nil, model.CodeInvalidNodeCount.Err()
	} else if count > len(free) {
		return nil, model.CodeNodesBusy.Err()
	}
	return slices.Sorted(slices.Values(free[:count])), nil
}

// conflict tells what keeps a node from a reservation. Jobs do not if it had the node as early before.
func (c *Cluster) conflict(r, old *model.Reservation, position int) model.Code {
	const overlaps = model.ReserveMaintenance | model.ReserveOverlap
	held := false
	for _, other := range c.Reservations {
		switch {
		case !other.Has(position):
		case other.Reservation == old:
			held = old.Start <= r.Start
		case (r.Flags|other.Flags)&overlaps == 0 && other.During(r.Start, r.End):
			return model.CodeReservationOverlap
		}
	}
	if !held && r.Flags&model.ReserveIgnoreJobs == 0 && c.Busy(c.Site.Nodes[position].Name, r) {
		return model.CodeNodesBusy
	}
	return model.CodeOK
}

// Begin returns a reservation as it starts. Chosen nodes that are out of service give way to others.
func (c *Cluster) Begin(old *model.Reservation) *model.Reservation {
	r := new(*old)
	r.Begun = true
	if r.Flags&(model.ReserveNamedNodes|model.ReserveStatic|model.ReserveMaintenance) == 0 && r.Nodes != "" {
		nodes, _ := c.Site.Resolve(r.Nodes)
		if nodes, err := c.choose(r, old, nodes, len(nodes)); err == nil {
			r.Nodes = c.Site.HostList(nodes)
		}
	}
	return r
}
