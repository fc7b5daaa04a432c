package controller

import (
	"slices"
	"time"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/policy"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// rowsPerPart is how many accounts, users or associations make a part of a long reply.
const rowsPerPart = 1024

func (c *call) changeAccounts(request *wire.ChangeAccounts) error {
	result, err := c.commit(&state.Command{
		Actor: state.Actor{Name: c.userName()}, ChangeAccounts: &state.ChangeAccounts{Changes: request.Changes, DryRun: request.DryRun},
	})
	if err != nil {
		return err
	}
	return c.stream.Queue(result.Accounts)
}

// sendRows sends a long list in parts.
func sendRows[R any](c *call, rows []R, part func([]R) wire.Sendable) error {
	for chunk := range slices.Chunk(rows, rowsPerPart) {
		if err := c.stream.Send(part(chunk)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) listAccounts(request *wire.ListAccounts) error {
	view := c.view()
	book, filter, v := view.Site.Accounts, &request.Filter, c.viewer(view)
	head := &wire.AccountList{Cluster: clusterOf(view), Controller: view.Site.Settings.Controllers[0]}
	var all wire.AccountList
	switch request.Entity {
	case model.EntityQOS:
		head.QOS = book.AllQOS(filter)
	case model.EntityAccount:
		all.Accounts = slices.DeleteFunc(book.Accounts(filter), func(a *model.Account) bool { return !v.seesAccount(a.Name) })
	case model.EntityUser:
		all.Users = slices.DeleteFunc(book.Users(filter), func(u *model.User) bool { return !v.seesUser(u.Name) })
	}
	if request.Associations || request.Entity == model.EntityAssociation {
		all.Associations = listAssociations(book, request, v)
	}
	if request.Coordinators {
		head.Coordinators = listCoordinators(book, v)
	}
	if err := c.stream.Queue(head); err != nil {
		return err
	}
	if err := sendRows(c, all.Accounts, func(rows []*model.Account) wire.Sendable { return &wire.AccountList{Accounts: rows} }); err != nil {
		return err
	}
	if err := sendRows(c, all.Users, func(rows []*model.User) wire.Sendable { return &wire.AccountList{Users: rows} }); err != nil {
		return err
	}
	return sendRows(c, all.Associations, func(rows []wire.ListedAssociation) wire.Sendable { return &wire.AccountList{Associations: rows} })
}

func listAssociations(book *accounts.Book, request *wire.ListAccounts, v *viewer) (listed []wire.ListedAssociation) {
	var path []string
	ids := []uint32{0} // of the accounts on path, after one for the root's parent
	for a, depth := range book.Tree {
		if path, ids = path[:depth], ids[:depth+1]; book.Passes(&request.Filter, a) && v.seesAssociation(a, model.PrivateUsers) {
			entry := wire.ListedAssociation{Association: a, ParentID: ids[depth], Path: slices.Clone(path)}
			if !request.Own {
				entry.Association = book.Effective(a)
			}
			listed = append(listed, entry)
		}
		path, ids = append(path, a.Key.Account), append(ids, a.ID)
	}
	return listed
}

func listCoordinators(book *accounts.Book, v *viewer) (listed []wire.Coordinator) {
	for _, user := range book.Users(&model.AccountFilter{}) {
		for _, account := range book.Coordinated(user.Name) {
			if v.seesUser(user.Name) && v.seesAccount(account) {
				listed = append(listed, wire.Coordinator{User: user.Name, Account: account})
			}
		}
	}
	return listed
}

func (c *call) listShares(request *wire.ListShares) error {
	view, at := c.view(), now()
	if !view.Site.Settings.Multifactor {
		return model.CodeNotSupported.With("fair shares need PriorityType=priority/multifactor")
	}
	book, v := view.Site.Accounts, c.viewer(view)
	if len(request.Users) == 0 {
		request.Users = []string{c.userName()}
	}
	var used, left map[uint32][]float64
	if request.TRES {
		used, left = view.Usage.Minutes(book, append(model.BuiltInTRES(), view.Site.Settings.TrackedTRES...), at)
	}
	tree := accounts.NewFairTree(book, &view.Usage, at)
	all := tree.Of(book.Association(model.AssociationKey{Account: model.RootAccount})).Usage
	var rows []wire.FairShare
	for a := range book.Tree {
		if a.Key.User != "" && !request.AllUsers && !slices.Contains(request.Users, a.Key.User) ||
			len(request.Accounts) > 0 && !slices.Contains(request.Accounts, a.Key.Account) || !v.seesAssociation(a, model.PrivateUsage) {
			continue
		}
		s := tree.Of(a)
		row := wire.FairShare{
			Association: a, Shares: s.Shares, Usage: s.Usage, Effective: s.Effective, Level: s.Level, FairShare: s.FairShare,
			UsedMinutes: used[a.ID], RunMinutes: left[a.ID],
		}
		if all > 0 {
			row.NormUsage = s.Usage / all
		}
		rows = append(rows, row)
	}
	if err := c.stream.Queue(&wire.ShareList{Cluster: clusterOf(view)}); err != nil {
		return err
	}
	return sendRows(c, rows, func(rows []wire.FairShare) wire.Sendable { return &wire.ShareList{Shares: rows} })
}

// usageCheckPeriod is how often limits on used minutes are looked at when nothing else happens.
const usageCheckPeriod = 5

// checkUsage starts a new reset period, ends the jobs whose minutes are used up, and lets the scheduler see
// what time has done to the minutes that jobs wait for.
func (l *leader) checkUsage(at model.Time) error {
	if at%usageCheckPeriod != 0 {
		return nil
	}
	view := l.view()
	if start := periodStart(view.Site.Settings.Accounting.ResetPeriod, at.Std()); view.Usage.Cleared < start {
		_, err := l.ledger.Commit(&state.Command{ClearUsage: &state.ClearUsage{}})
		return err
	}
	if !view.Site.Settings.Accounting.Limits || !view.Site.Accounts.LimitsMinutes() {
		return nil
	}
	l.planner.wake()
	attempts := policy.New(view, at, l.planner.fairShares).Exhausted()
	if len(attempts) == 0 {
		return nil
	}
	l.env.Log.Info("ending jobs whose GrpTRESMins or GrpWall is used up", "jobs", attempts)
	_, err := l.ledger.Commit(&state.Command{EndExhausted: &state.EndExhausted{Attempts: attempts}})
	return err
}

// periodStart returns the local midnight at which the present reset period began, or zero if there is none.
func periodStart(period model.ResetPeriod, at time.Time) model.Time {
	year, month, day := at.Date()
	switch period {
	case model.ResetDaily:
	case model.ResetWeekly:
		day -= int(at.Weekday())
	case model.ResetMonthly:
		day = 1
	case model.ResetQuarterly:
		month, day = month-(month-1)%3, 1
	case model.ResetYearly:
		month, day = time.January, 1
	default:
		return 0
	}
	return model.TimeOf(time.Date(year, month, day, 0, 0, 0, 0, at.Location()))
}
