package accounts

import (
	"fmt"
	"slices"

	"cluster/runtime/model"
)

func (e *editor) addUsers(c *model.AccountChange) error {
	accounts, partitions := slices.Clone(c.Where.Accounts), c.Where.Partitions
	if d := c.Set.DefaultAccount; d != nil && !slices.Contains(accounts, *d) {
		accounts = append(accounts, *d)
	}
	if len(partitions) == 0 {
		partitions = []string{""}
	}
	if float64(len(accounts))*float64(len(partitions))*float64(len(c.Where.Users)) > maxAssociationsAdded {
		return refuse(" One command can add at most %d associations", maxAssociationsAdded)
	}
	if slices.ContainsFunc(accounts, func(name string) bool { return !e.manages(name) }) {
		return refuse(" error: Only admins/operators/coordinators can add users")
	}
	var known []string
	for _, account := range accounts {
		if e.Book.Account(account) == nil {
			e.Notes = append(e.Notes, fmt.Sprintf("No account %.80s on cluster %s, skipping.", account, e.Cluster))
		} else {
			known = append(known, account)
		}
	}
	for i := 0; i < len(c.Where.Users) && len(known) > 0; i++ {
		if err := e.addUser(c.Where.Users[i], known, partitions, &c.Set); err != nil {
			return err
		}
	}
	return nil
}

// addUser leaves the default account and level of a user who exists as they are, and reports the new
// associations in the order in which their accounts were made.
func (e *editor) addUser(name string, accounts, partitions []string, v *model.AccountValues) error {
	if e.Book.User(name) == nil {
		if err := checkName(name); err != nil {
			return err
		}
		user := &model.User{Name: name, DefaultAccount: accounts[0]}
		if v.DefaultAccount != nil && slices.Contains(accounts, *v.DefaultAccount) {
			user.DefaultAccount = *v.DefaultAccount
		}
		set(&user.Level, v.Level)
		e.Book.users.Set(name, user)
		e.Names = append(e.Names, name)
	} else if user := e.Book.User(name); v.DefaultAccount != nil && *v.DefaultAccount != user.DefaultAccount || v.Level != nil && *v.Level != user.Level {
		e.Notes = append(e.Notes, fmt.Sprintf(" User %s exists: 'sacctmgr modify user' changes the default account and level", name))
	}
	id := func(account string) int { return int(e.Book.Association(model.AssociationKey{Account: account}).ID) }
	for _, account := range slices.SortedFunc(slices.Values(accounts), func(a, b string) int { return id(a) - id(b) }) {
		for _, partition := range partitions {
			key := model.AssociationKey{Account: account, User: name, Partition: partition}
			if e.Book.Association(key) != nil {
				continue
			}
			if err := checkName(partition); err != nil && partition != "" {
				return err
			}
			if err := e.setMember(e.Book.associate(key, ""), v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *editor) setMember(a *model.Association, v *model.AccountValues) error {
	a, err := e.setAssociation(a, v)
	if err != nil {
		return err
	}
	e.report(a)
	return e.checkDefaultQOS(a)
}

// members returns those of a user's associations that pass a filter, and whether it passes over any kind.
func (e *editor) members(user *model.User, f *model.AccountFilter) (found []*model.Association, narrowed bool) {
	for a := range e.Book.Of(user.Name) {
		if e.Book.Passes(f, a) {
			found = append(found, a)
		}
	}
	return found, len(f.Accounts)+len(f.Partitions)+len(f.QOS)+len(f.DefaultQOS)+len(f.IDs) > 0
}

func (e *editor) modifyUsers(c *model.AccountChange) error {
	for _, user := range e.Book.Users(&c.Where) {
		members, narrowed := e.members(user, &c.Where)
		if narrowed && len(members) == 0 {
			continue
		}
		if c.Set.DefaultAccount != nil || c.Set.Level != nil {
			if err := e.modifyUser(user, &c.Set); err != nil {
				return err
			}
		}
		for i := 0; i < len(members) && c.Set.OfAssociation(); i++ {
			if !e.manages(members[i].Key.Account) {
				return denied()
			}
			if err := e.setMember(members[i], &c.Set); err != nil {
				return err
			}
		}
	}
	return nil
}

// modifyUser lets anybody choose their own default account.
func (e *editor) modifyUser(old *model.User, v *model.AccountValues) error {
	if old.Name != e.User && (e.Level < model.LevelOperator || e.Level < old.Level) {
		return denied()
	}
	user := *old
	set(&user.DefaultAccount, v.DefaultAccount)
	set(&user.Level, v.Level)
	if v.DefaultAccount != nil && !e.Book.belongs(user.Name, user.DefaultAccount) {
		return refuse(" Can't modify because these users aren't associated with new default account '%.80s'...\n  U = %s C = %s",
			user.DefaultAccount, user.Name, e.Cluster)
	}
	e.Book.users.Set(user.Name, &user)
	e.Names = append(e.Names, user.Name)
	return nil
}

// belongs reports whether a user has an association with an account, or with any if that is "".
func (b *Book) belongs(user, account string) bool {
	for a := range b.from(user, account) {
		return account == "" || a.Key.Account == account
	}
	return false
}

func (e *editor) deleteUsers(c *model.AccountChange) error {
	for _, user := range e.Book.Users(&c.Where) {
		members, narrowed := e.members(user, &c.Where)
		if !narrowed && e.Level < model.LevelOperator ||
			slices.ContainsFunc(members, func(a *model.Association) bool { return !e.manages(a.Key.Account) }) {
			return denied()
		}
		if err := e.dissociate(members); err != nil {
			return err
		}
		for i := 0; i < len(members) && narrowed; i++ {
			e.report(members[i])
		}
		if len(members) > 0 && e.Book.User(user.Name) == nil {
			e.Names = append(e.Names, user.Name)
		}
	}
	return nil
}

// dissociate deletes users' associations, and the users who are left without one.
func (e *editor) dissociate(members []*model.Association) error {
	for _, a := range members {
		e.Book.associations.Delete(a)
	}
	for _, a := range members {
		switch user := e.Book.User(a.Key.User); {
		case user == nil || e.Book.belongs(user.Name, user.DefaultAccount):
		case e.Book.belongs(user.Name, ""):
			return refuse(" Error with request: You can not remove the default account of a user\n  C = %-15s A = %-10s U = %-9s\n"+
				" You must change the default account of these users or remove the users completely from the affected clusters"+
				" to allow these changes.\n Changes Discarded", e.Cluster, user.DefaultAccount, user.Name)
		case user.Name == model.RootAccount:
			return refuse(" You are not allowed to remove the root user.")
		case user.Level > e.Level:
			return denied()
		default:
			e.Book.users.Delete(user.Name)
		}
	}
	return nil
}
