package controller

import (
	"context"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func (c *call) changeReservation(request *wire.ChangeReservation) error {
	change := &request.Change
	if change.Msgsize() > model.MaxSpecBytes {
		return model.CodeTooLarge.Err()
	}
	result, found, err := c.recall()
	if !found && err == nil {
		if err = c.prepareReservation(change); err == nil {
			result, err = c.commit(&state.Command{Reserve: change})
		}
	}
	if err != nil {
		return err
	}
	return c.stream.Queue(&wire.ReservationChanged{Name: result.Name})
}

// prepareReservation checks the caller's right to a change, and spells its users and groups as the host does.
func (c *call) prepareReservation(change *model.ReservationChange) error {
	if !c.who.Operator() {
		view := c.view()
		r := view.Reservation(change.Name)
		if !change.Delete || change.Create || r == nil || r.Flags&model.ReserveUserDelete == 0 || !c.mayUse(view, r.Reservation) {
			return model.CodeInvalidUser.Err()
		}
	}
	if !c.spell(change.Users, c.env.Users.Account, func(found model.Owner) string { return found.User }) {
		return model.CodeInvalidUser.Err()
	}
	if !c.spell(change.Groups, c.env.Users.Group, func(found model.Owner) string { return found.Group }) {
		return model.CodeInvalidGroup.Err()
	}
	return nil
}

// spell replaces numbers by names, and reports whether all exist. One that is gone may still be removed.
func (c *call) spell(edits []model.ListEdit, find func(context.Context, string) (model.Owner, error), name func(model.Owner) string) bool {
	for i, edit := range edits {
		if edit.Item == "" {
			continue
		}
		if found, err := find(c.ctx, edit.Item); err == nil && name(found) != "" {
			edits[i].Item = name(found)
		} else if edit.Sign != '-' || edits[0].Sign == 0 {
			return false
		}
	}
	return true
}

// mayUse reports whether a reservation is open to the caller, under any of their accounts.
func (c *call) mayUse(view *state.View, r *model.Reservation) bool {
	owner := c.env.Users.Owner(c.ctx, c.who.UID, c.who.GID)
	if len(r.Accounts) == 0 {
		return admission.Admits(view.Site, r, owner, "", c.inGroups)
	}
	for entry := range view.Site.Accounts.Entries {
		if a := entry.Association; a != nil && a.Key.User == owner.User && admission.Admits(view.Site, r, owner, a.Key.Account, c.inGroups) {
			return true
		}
	}
	return false
}

func (c *call) seesReservation(view *state.View, r *model.Reservation) bool {
	return !c.hides(view, model.PrivateReservations) || c.mayUse(view, r)
}

func (c *call) listReservations(*wire.ListReservations) error {
	view, at := c.view(), now()
	list := &wire.ReservationList{Cluster: view.Site.Settings.ClusterName}
	for _, r := range view.Reservations {
		if !c.seesReservation(view, r.Reservation) {
			continue
		}
		info := wire.ReservationInfo{Reservation: r.Reservation, Active: r.During(at, at+1)}
		for position, node := range view.Site.Nodes {
			if r.Has(position) {
				info.Nodes, info.Cores, info.CPUs = info.Nodes+1, info.Cores+node.Cores(), info.CPUs+node.CPUs
			}
		}
		list.Reservations = append(list.Reservations, info)
	}
	return c.stream.Queue(list)
}

// markReserved notes on copies of a view's nodes which of them are reserved now.
func (c *call) markReserved(view *state.View, nodes []*model.Node) {
	at := now()
	for _, r := range view.Reservations {
		if !r.During(at, at+1) {
			continue
		}
		named := c.seesReservation(view, r.Reservation)
		for position, node := range nodes {
			if !r.Has(position) {
				continue
			}
			if node.Reserved, node.Maintenance = true, node.Maintenance || r.Maintenance; named {
				node.Reservation = r.Name
			}
		}
	}
}

// checkReservationGroups refuses to move jobs into a reservation whose groups keep their owners out. The
// state checks the rest, but knows no groups.
func (c *call) checkReservationGroups(request *wire.ChangeJobs) error {
	update := request.Change.Update
	if update == nil || update.Reservation == nil {
		return nil
	}
	view := c.view()
	r := view.Reservation(*update.Reservation)
	if r == nil || len(r.Groups) == 0 {
		return nil
	}
	groups := &model.Reservation{Groups: r.Groups}
	for selection := range view.Filter(&request.Filter) {
		if !admission.Admits(view.Site, groups, selection.Job.Owner, "", c.inGroups) {
			return model.CodeReservationAccess.Err()
		}
	}
	return nil
}
