// Package reservation works out what a change makes of a reservation, and whether the cluster has room for
// it. It is pure.
package reservation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// MaxCount bounds the reservations of a cluster, each of which the scheduler looks at for every node.
const MaxCount = 1000

const (
	// longest is what Duration=UNLIMITED stands for, as in Slurm.
	longest = 365 * 24 * model.Hour
	// lateness is how far in the past a start may be, since it is typed on another host.
	lateness = 10 * model.Minute
)

// Cluster is what a reservation has to fit into.
type Cluster struct {
	Site         *site.Site
	Nodes        []*model.Node
	Reservations []*site.Reservation
	Now          model.Time
	// Busy reports whether a job from outside a reservation may still be on a node at its start.
	Busy func(node string, r *model.Reservation) bool
}

// Change returns a reservation after a change. old is nil for a new one.
func (c *Cluster) Change(old *model.Reservation, change *model.ReservationChange) (*model.Reservation, error) {
	r := &model.Reservation{Name: change.Name}
	if old != nil {
		*r = *old
	}
	r.Flags = r.Flags&^change.ClearFlags | change.SetFlags
	r.Maintenance = r.Flags&model.ReserveMaintenance != 0
	if err := c.setTimes(r, change); err != nil {
		return nil, err
	}
	if err := c.setAccess(r, change); err != nil {
		return nil, err
	}
	if old == nil {
		if err := c.setName(r); err != nil {
			return nil, err
		}
	}
	if err := c.setLicenses(r, change); err != nil {
		return nil, err
	}
	return r, c.setNodes(r, old, change)
}

func (c *Cluster) setTimes(r *model.Reservation, change *model.ReservationChange) error {
	if start := change.Start; start != nil && *start != r.Start {
		switch {
		case !change.Create && r.Start <= c.Now:
			return model.CodeReservationStarted.Err()
		case start.Add(lateness) < c.Now:
			return model.CodeInvalidTime.Err()
		}
		r.Start, r.End = *start, start.Add(r.End.Sub(r.Start))
	}
	switch d := change.Duration; {
	case change.End != nil:
		r.End = *change.End
	case d != nil && *d >= model.Unlimited:
		r.End = r.Start.Add(longest)
	case d != nil:
		r.End = r.Start.Add(*d)
	}
	// An update may put the end in the past, which ends the reservation now.
	if r.End = r.End.Add(change.Extension); r.Start == 0 || r.End < r.Start || change.Create && r.End <= max(r.Start, c.Now) {
		return model.CodeInvalidTime.Err()
	}
	return nil
}

func (c *Cluster) setAccess(r *model.Reservation, change *model.ReservationChange) error {
	var users, groups, accounts bool
	r.Users, users = editAccess(r.Users, change.Users)
	r.Groups, groups = editAccess(r.Groups, change.Groups)
	r.Accounts, accounts = editAccess(r.Accounts, change.Accounts)
	unknown := func(edit model.ListEdit) bool {
		return edit.Item != "" && edit.Sign != '-' && c.Site.Accounts.Association(model.AssociationKey{Account: edit.Item}) == nil
	}
	switch {
	case !users:
		return model.CodeInvalidUser.With("users can be either let in or kept out, and only listed ones removed")
	case !groups:
		return model.CodeInvalidGroup.With("groups can be either let in or kept out, and only listed ones removed")
	case !accounts:
		return model.CodeInvalidAccount.With("accounts can be either let in or kept out, and only listed ones removed")
	case slices.ContainsFunc(change.Accounts, unknown):
		return model.CodeInvalidAccount.Err()
	case len(r.Users) > 0 && len(r.Groups) > 0:
		return model.CodeInvalidGroup.With("a reservation has users or groups, but not both")
	case len(r.Users)+len(r.Groups)+len(r.Accounts) == 0:
		return model.CodeReservationEmpty.Err()
	}
	return nil
}

// editAccess lets names in and keeps names out. It fails if that takes both kinds of entry.
func editAccess(list model.Access, edits []model.ListEdit) (_ model.Access, ok bool) {
	if len(edits) > 0 && edits[0].Sign == 0 {
		list = nil
	}
	list = slices.Clone(list)
	for _, edit := range edits {
		entry, opposite := edit.Item, "-"+edit.Item
		if edit.Sign == '-' {
			entry, opposite = opposite, entry
		}
		switch i := slices.Index(list, opposite); {
		case edit.Item == "" || slices.Contains(list, entry):
		case i >= 0:
			list = slices.Delete(list, i, i+1)
		case len(list) > 0 && list.Denies() != (edit.Sign == '-'):
			return nil, false
		default:
			list = append(list, entry)
		}
	}
	return list, true
}

// setName checks a new reservation's name, or makes one of its first account, user or group and a number.
func (c *Cluster) setName(r *model.Reservation) error {
	if len(c.Reservations) >= MaxCount {
		return model.CodeInvalidReservation.With("a cluster can have " + strconv.Itoa(MaxCount) + " reservations")
	}
	if r.Name == "" {
		last := uint64(0)
		for _, other := range c.Reservations {
			if number, err := strconv.ParseUint(other.Name[strings.LastIndexByte(other.Name, '_')+1:], 10, 31); err == nil {
				last = max(last, number)
			}
		}
		r.Name = strings.TrimPrefix(slices.Concat(r.Accounts, r.Users, r.Groups)[0], "-") + "_" + strconv.FormatUint(last+1, 10)
	}
	if strings.ContainsFunc(r.Name, func(r rune) bool { return r == ',' || unicode.IsControl(r) }) {
		return model.CodeInvalidReservation.With("its name cannot hold a comma or a control character")
	}
	if slices.ContainsFunc(c.Reservations, func(other *site.Reservation) bool { return other.Name == r.Name }) {
		return model.CodeReservationName.Err()
	}
	return nil
}

// setLicenses refuses licenses that, with those of other reservations, are at any time more than there are.
func (c *Cluster) setLicenses(r *model.Reservation, change *model.ReservationChange) (err error) {
	if change.Licenses != nil {
		if r.Licenses, err = admission.ReadLicenses(c.Site.Settings, *change.Licenses); err != nil {
			return err
		}
	}
	if len(r.Licenses) == 0 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(c.Reservations), func(other *site.Reservation) bool {
		return other.Name == r.Name || len(other.Licenses) == 0 || !other.During(r.Start, r.End)
	})
	for _, other := range others { // the total only rises when one starts
		if !licensesFit(c.Site, r, others, max(other.Start, r.Start)) {
			return model.CodeInvalidLicense.Err()
		}
	}
	return nil
}

func orOld(changed *string, old string) string { return *cmp.Or(changed, &old) }
