package accounts

import (
	"slices"

	"cluster/runtime/model"
)

func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// Accounts returns the accounts that pass a filter, by name.
func (b *Book) Accounts(f *model.AccountFilter) (found []*model.Account) {
	b.accounts.Scan(func(name string, a *model.Account) bool {
		if b.passesAccount(f, name) && allows(f.Descriptions, a.Description) && allows(f.Organizations, a.Organization) {
			found = append(found, a)
		}
		return true
	})
	return found
}

func (b *Book) passesAccount(f *model.AccountFilter, name string) bool {
	return allows(f.Accounts, name) || f.SubAccounts && b.Within(name, f.Accounts...)
}

// Users returns the users that pass a filter, by name.
func (b *Book) Users(f *model.AccountFilter) (found []*model.User) {
	names := slices.Compact(slices.Sorted(slices.Values(f.Users)))
	if len(names) == 0 {
		names = b.users.Keys()
	}
	for _, name := range names {
		if u := b.User(name); u != nil && allows(f.DefaultAccounts, u.DefaultAccount) && allows(f.Levels, u.Level) {
			found = append(found, u)
		}
	}
	return found
}

// AllQOS returns the QOS that pass a filter, oldest first.
func (b *Book) AllQOS(f *model.AccountFilter) []*model.QOS {
	found := slices.DeleteFunc(b.qos.Values(), func(q *model.QOS) bool {
		return !allows(f.QOS, q.Name) || !allows(f.IDs, q.ID) || !allows(f.Descriptions, q.Description)
	})
	slices.SortFunc(found, func(a, b *model.QOS) int { return int(a.ID) - int(b.ID) })
	return found
}

// Passes reports whether an association passes the parts of a filter that concern associations.
func (b *Book) Passes(f *model.AccountFilter, a *model.Association) bool {
	if !allows(f.Users, a.Key.User) || !b.passesAccount(f, a.Key.Account) || !allows(f.Partitions, a.Key.Partition) ||
		!allows(f.Parents, a.Parent) || !allows(f.IDs, a.ID) {
		return false
	}
	if f.OnlyDefaults && (a.Key.User == "" || b.User(a.Key.User).DefaultAccount != a.Key.Account) {
		return false
	}
	if len(f.QOS) == 0 && len(f.DefaultQOS) == 0 {
		return true
	}
	full := b.Effective(a)
	return allows(f.DefaultQOS, full.DefaultQOS) && slices.ContainsFunc(full.QOS, func(name string) bool { return allows(f.QOS, name) })
}

// below returns what hangs from some accounts, at any depth, in the order of the tree.
func (b *Book) below(accounts ...string) (found []*model.Association) {
	inside := map[string]bool{}
	for _, name := range accounts {
		inside[name] = true
	}
	for a := range b.Tree {
		if inside[a.Above()] {
			found = append(found, a)
			inside[a.Key.Account] = true
		}
	}
	return found
}

// Coordinated returns the accounts that a user coordinates, with those below them, by name.
func (b *Book) Coordinated(name string) (names []string) {
	if user := b.User(name); user != nil && len(user.Coordinates) > 0 {
		for _, account := range b.Accounts(&model.AccountFilter{Accounts: user.Coordinates, SubAccounts: true}) {
			names = append(names, account.Name)
		}
	}
	return names
}

// Minutes returns for each association, by its ID, the TRES-minutes that its jobs have used and that its
// running jobs have left. An association without any is missing.
func (u *Usage) Minutes(book *Book, names []string, now model.Time) (used, left map[uint32][]float64) {
	used, left = map[uint32][]float64{}, map[uint32][]float64{}
	add := func(sums map[uint32][]float64, key model.AssociationKey, amount func(tres string) float64) {
		for a := range book.Lineage(book.Charged(key)) {
			if sums[a.ID] == nil {
				sums[a.ID] = make([]float64, len(names))
			}
			for i, name := range names {
				sums[a.ID][i] += amount(name)
			}
		}
	}
	for m := range u.Meters {
		add(used, m.Key, func(tres string) float64 { return m.Read(tres, now) / float64(model.Minute) })
	}
	for job := range u.Running {
		held := job.Allocated()
		add(left, KeyOf(job, job.Partition), func(tres string) float64 { return countOf(&held, tres) * minutesToGo(job, now) })
	}
	return used, left
}

// LimitsMinutes reports whether any limit depends on the passing of time.
func (b *Book) LimitsMinutes() bool {
	timed := func(l model.Limit) bool {
		return l.Kind == model.GrpWall || l.Kind == model.GrpTRESMins || l.Kind == model.GrpTRESRunMins ||
			l.Kind == model.MaxTRESRunMinsPerAccount || l.Kind == model.MaxTRESRunMinsPerUser
	}
	for e := range b.Entries {
		if e.QOS != nil && slices.ContainsFunc(e.QOS.Limits, timed) || e.Association != nil && slices.ContainsFunc(e.Association.Limits, timed) {
			return true
		}
	}
	return false
}
