package accounts

import (
	"cmp"
	"fmt"
	"slices"

	"cluster/runtime/model"
)

func (e *editor) addAccounts(c *model.AccountChange) error {
	parent := model.RootAccount
	set(&parent, c.Set.Parent)
	if !e.manages(parent) {
		return refuse(" error: Only admins/operators/coordinators can add accounts")
	}
	for _, name := range c.Where.Accounts {
		if e.Book.Account(name) != nil {
			e.Notes = append(e.Notes, fmt.Sprintf(" Already existing account %s on cluster %s", name, e.Cluster))
			continue
		}
		a, err := e.addAccount(name, parent, &c.Set)
		if err != nil {
			return err
		}
		if err := e.checkDefaultQOS(a); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) addAccount(name, parent string, v *model.AccountValues) (*model.Association, error) {
	if err := cmp.Or(checkName(name), e.checkParent(name, parent)); err != nil {
		return nil, err
	}
	account := &model.Account{Name: name, Description: name, Organization: parent}
	if parent == model.RootAccount {
		account.Organization = name
	}
	e.setAccount(account, v)
	a := e.Book.associate(model.AssociationKey{Account: name}, parent)
	e.report(a)
	return e.setAssociation(a, v)
}

func (e *editor) checkParent(name, parent string) error {
	above := e.Book.Association(model.AssociationKey{Account: parent})
	switch {
	case above == nil:
		return refuse(" error: No parent account '%.80s' on cluster '%s'", parent, e.Cluster)
	case e.Book.Within(parent, name):
		return refuse(" error: Account '%s' cannot hang from itself, or from an account below it", name)
	case len(slices.Collect(e.Book.Lineage(above))) >= maxDepth:
		return refuse(" error: The tree of accounts can be at most %d deep", maxDepth)
	}
	return nil
}

func (e *editor) setAccount(old *model.Account, v *model.AccountValues) {
	account := *old
	set(&account.Description, v.Description)
	set(&account.Organization, v.Organization)
	e.Book.accounts.Set(account.Name, &account)
	e.Names = append(e.Names, account.Name)
}

func (e *editor) modifyAccounts(c *model.AccountChange) error {
	for _, account := range e.Book.Accounts(&c.Where) {
		a := e.Book.Association(model.AssociationKey{Account: account.Name})
		if !e.Book.Passes(&c.Where, a) {
			continue
		}
		if !e.manages(a.Parent) || c.Set.Parent != nil && !e.manages(*c.Set.Parent) {
			return denied()
		}
		if c.Set.Description != nil || c.Set.Organization != nil {
			e.setAccount(account, &c.Set)
		}
		if c.Set.OfAssociation() {
			if err := e.modifyAccount(a, &c.Set); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *editor) modifyCluster(c *model.AccountChange) error {
	return e.modifyAccount(e.Book.Association(model.AssociationKey{Account: model.RootAccount}), &c.Set)
}

// modifyAccount also reports what hangs from the account, if that inherits the change.
func (e *editor) modifyAccount(old *model.Association, v *model.AccountValues) error {
	e.Associations = append(e.Associations, model.Association{Key: old.Key, Parent: old.Parent})
	a, err := e.move(old, v)
	if err != nil {
		return err
	}
	ofQOS := v.QOS != nil || v.DefaultQOS != nil || v.Parent != nil
	if !ofQOS && !slices.ContainsFunc(v.Limits, func(l model.Limit) bool { return !l.Kind.Group() }) {
		return nil
	}
	below := e.Book.below(a.Key.Account)
	for _, child := range below {
		if child.Above() == a.Key.Account {
			e.report(child)
		}
	}
	if !ofQOS {
		return nil
	}
	return e.checkDefaultQOS(append(below, a)...)
}

// move is setAssociation for an account, which may also get another parent.
func (e *editor) move(a *model.Association, v *model.AccountValues) (*model.Association, error) {
	if v.Parent != nil && *v.Parent != a.Parent {
		if err := e.checkParent(a.Key.Account, *v.Parent); err != nil {
			return nil, err
		}
		a = new(*a)
		a.Parent = *v.Parent
	}
	return e.setAssociation(a, v)
}

func (e *editor) deleteAccounts(c *model.AccountChange) error {
	var doomed []*model.Association
	var names []string
	for _, account := range e.Book.Accounts(&c.Where) {
		switch a := e.Book.Association(model.AssociationKey{Account: account.Name}); {
		case !e.Book.Passes(&c.Where, a):
		case a.Parent == "":
			return refuse(" You are not allowed to remove the root account.")
		case !e.manages(a.Parent):
			return denied()
		default:
			doomed, names = append(doomed, a), append(names, account.Name)
		}
	}
	var members []*model.Association
	for _, a := range append(doomed, e.Book.below(names...)...) {
		if a.Key.User != "" {
			members = append(members, a)
		} else if _, found := e.Book.accounts.Delete(a.Key.Account); found {
			e.Book.associations.Delete(a)
			e.Names = append(e.Names, a.Key.Account)
		}
	}
	for _, user := range e.Book.users.Values() {
		if gone := func(name string) bool { return e.Book.Account(name) == nil }; slices.ContainsFunc(user.Coordinates, gone) {
			user = new(*user)
			user.Coordinates = slices.DeleteFunc(slices.Clone(user.Coordinates), gone)
			e.Book.users.Set(user.Name, user)
		}
	}
	return e.dissociate(members)
}

func (e *editor) changeCoordinators(c *model.AccountChange) error {
	for _, name := range c.Where.Users {
		for _, account := range c.Where.Accounts {
			user, change := e.Book.User(name), "+"
			switch {
			case !e.manages(account):
				return denied()
			case e.Book.Account(account) == nil:
				return refuse(" You specified a non-existent account '%.80s'.", account)
			case user == nil:
				return refuse(" You specified a non-existent user '%.80s'.", name)
			case (c.Verb == model.VerbDelete) != slices.Contains(user.Coordinates, account):
				continue
			case c.Verb == model.VerbDelete:
				change = "-"
			}
			user = new(*user)
			user.Coordinates = editList(user.Coordinates, []string{change + account})
			e.Book.users.Set(name, user)
			e.Associations = append(e.Associations, model.Association{Key: model.AssociationKey{Account: account, User: name}})
		}
	}
	return nil
}
