package placement

import (
	"cmp"
	"slices"

	"cluster/runtime/controller/constraint"
	"cluster/runtime/model"
)

// Nodes tells what is in use on the node at a position, or nil if the job may not have that node.
type Nodes func(position int) *model.NodeUse

// Empty is a cluster in which every node is up and idle.
func Empty() Nodes {
	idle := new(model.NodeUse)
	return func(int) *model.NodeUse { return idle }
}

// Place returns the job's shares in node order, or nil if it does not fit.
func (d *Demand) Place(nodes Nodes) []model.Share {
	if len(d.asked.NodeCounts) == 0 {
		return d.placeInRange(nodes)
	}
	counts := slices.Backward[[]int]
	if d.asked.UseMinNodes {
		counts = slices.All[[]int]
	}
	for _, count := range counts(d.asked.NodeCounts[:min(len(d.asked.NodeCounts), model.MaxNodeCounts)]) {
		exact := *d
		exact.minNodes, exact.maxNodes = max(count, d.minNodes), min(count, d.maxNodes)
		if shares := exact.placeInRange(nodes); shares != nil {
			return shares
		}
	}
	return nil
}

func (d *Demand) placeInRange(nodes Nodes) []model.Share {
	if d.minNodes > d.maxNodes {
		return nil
	}
	if d.asked.Prefer != "" {
		if shares := d.placeUnder(&d.prefer, nodes); shares != nil {
			return shares
		}
	}
	return d.placeUnder(&d.constraint, nodes)
}

// CouldUse reports whether the node at a position might be among the job's, were it idle.
func (d *Demand) CouldUse(position int) bool {
	if len(d.required) > 0 && !d.requires(position) && (len(d.required) >= d.maxNodes || d.asked.MinNodes == 0 && d.tasks == 0) {
		return false
	}
	if !d.admits(position) || !d.constraint.Every.Match(d.site.Nodes[position].Features) {
		return false
	}
	least, _ := d.taskRange(position)
	return d.fits(d.site.Nodes[position], &model.NodeUse{}, load{tasks: least})
}

func (d *Demand) placeUnder(c *constraint.Constraint, nodes Nodes) []model.Share {
	alternatives := c.Alternatives
	if alternatives == nil {
		alternatives = []constraint.Expr{nil}
	}
	for _, alternative := range alternatives {
		search := search{demand: d, quotas: c.Quotas, offerOf: func(position int) (offer, bool) {
			use, node := nodes(position), d.site.Nodes[position]
			if use == nil || use.Jobs > 0 && use.CPUs.Count() >= node.CPUs {
				return offer{}, false
			}
			if !d.admits(position) || !c.Every.Match(node.Features) || !alternative.Match(node.Features) {
				return offer{}, false
			}
			return d.offerOf(position, use)
		}}
		if chosen := search.run(); chosen != nil {
			return d.deal(chosen)
		}
	}
	return nil
}

// search chooses nodes for a job.
type search struct {
	demand  *Demand
	quotas  []constraint.Quota
	offerOf func(position int) (offer, bool)
}

func (s *search) run() []offer {
	d := s.demand
	if d.asked.Contiguous {
		return s.contiguous()
	}
	first, ok := s.mandatory()
	if !ok {
		return nil
	}
	leastLoaded := d.partition.LeastLoaded || d.site.Settings.LeastLoaded
	pick := selection{demand: d}
	pick.add(first...)
	if pick.full() && pick.enough() {
		return pick.offers
	}
	var others []offer
	for _, position := range d.nearestFirst() {
		if pick.full() && pick.enough() {
			return pick.offers
		}
		if d.requires(position) || len(s.quotas) > 0 && holds(first, position) {
			continue
		}
		if o, ok := s.offerOf(position); ok {
			others = append(others, o)
			if !leastLoaded && !pick.full() {
				pick.add(o)
			}
		}
	}
	if pick.enough() {
		return pick.offers
	}
	if leastLoaded {
		slices.SortStableFunc(others, func(a, b offer) int { return cmp.Compare(d.freeCPUs(&b), d.freeCPUs(&a)) })
		if chosen := d.takeInOrder(first, others); chosen != nil {
			return chosen
		}
	}
	// The first nodes in order were too small for the node count: try the largest.
	slices.SortStableFunc(others, func(a, b offer) int {
		return cmp.Or(slices.Compare(b.most.gres, a.most.gres), cmp.Compare(b.most.tasks, a.most.tasks))
	})
	return d.takeInOrder(first, others)
}

// nearestFirst returns the partition's nodes in the order in which they are tried. Within one weight, those
// after the first node that the job names go first, as in Slurm, and then those before it, backwards.
func (d *Demand) nearestFirst() []int {
	if len(d.required) == 0 {
		return d.partition.Members
	}
	first, _ := slices.BinarySearch(d.partition.Positions, d.required[0])
	order := slices.Concat(d.partition.Positions[first:], d.partition.Positions[:first])
	slices.Reverse(order[len(order)-first:])
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.site.Nodes[a].Weight, d.site.Nodes[b].Weight) })
	return order
}

// mandatory returns the nodes that the job names, and enough others to meet the quotas.
func (s *search) mandatory() (offers []offer, ok bool) {
	d := s.demand
	for _, position := range d.required {
		o, ok := s.offerOf(position)
		if !ok || !d.partition.Has(position) {
			return nil, false
		}
		offers = append(offers, o)
	}
	for _, quota := range s.quotas {
		missing := quota.Count - d.matching(quota.Expr, offers)
		for _, position := range d.partition.Members {
			if missing <= 0 || !quota.Expr.Match(d.site.Nodes[position].Features) || holds(offers, position) {
				continue
			}
			if o, ok := s.offerOf(position); ok {
				offers = append(offers, o)
				missing--
			}
		}
		if missing > 0 {
			return nil, false
		}
	}
	return offers, len(offers) <= d.maxNodes
}

// contiguous finds the first run of adjacent nodes that is enough and has all the mandatory ones.
func (s *search) contiguous() []offer {
	d := s.demand
	var run []offer
	for position := range d.site.Nodes {
		o, ok := s.offerOf(position)
		if !ok || !d.partition.Has(position) {
			run = nil
			continue
		}
		run = append(run, o)
		if len(run) < d.minNodes || len(d.required) > 0 && position < d.required[len(d.required)-1] {
			continue
		}
		pick := selection{demand: d}
		for i := len(run) - 1; i >= 0 && len(pick.offers) < d.maxNodes; i-- {
			pick.add(run[i])
			if pick.enough() && (len(d.required) == 0 || run[i].position <= d.required[0]) &&
				!slices.ContainsFunc(s.quotas, func(q constraint.Quota) bool { return d.matching(q.Expr, pick.offers) < q.Count }) {
				return pick.offers
			}
		}
	}
	return nil
}

func (d *Demand) takeInOrder(first, others []offer) []offer {
	pick := selection{demand: d}
	pick.add(first...)
	for i := 0; i < len(others) && !pick.full(); i++ {
		pick.add(others[i])
	}
	if !pick.enough() {
		return nil
	}
	return pick.offers
}

func (d *Demand) matching(expr constraint.Expr, offers []offer) (n int) {
	for i := range offers {
		if expr.Match(d.site.Nodes[offers[i].position].Features) {
			n++
		}
	}
	return n
}

func (d *Demand) freeCPUs(o *offer) int { return d.site.Nodes[o.position].CPUs - o.use.CPUs.Count() }

func holds(offers []offer, position int) bool {
	return slices.ContainsFunc(offers, func(o offer) bool { return o.position == position })
}

// selection is a growing choice of nodes, with the most that they could take together.
type selection struct {
	demand *Demand
	offers []offer
	tasks  int
	gres   []int64
}

func (s *selection) add(offers ...offer) {
	for _, o := range offers {
		s.offers = append(s.offers, o)
		s.tasks += o.most.tasks
		if s.gres == nil && o.most.gres != nil {
			s.gres = make([]int64, len(o.most.gres))
		}
		for i, count := range o.most.gres {
			s.gres[i] += count
		}
	}
}

func (s *selection) enough() bool {
	d := s.demand
	if len(s.offers) < d.minNodes || s.tasks < d.tasks {
		return false
	}
	for i := range d.gres {
		if d.gres[i].Per == model.PerJob && s.gres[i] < d.gres[i].Count {
			return false
		}
	}
	return true
}

// full reports whether the job wants no more nodes, or may have no more.
func (s *selection) full() bool {
	return len(s.offers) >= s.demand.maxNodes || !s.demand.greedy && s.enough()
}
