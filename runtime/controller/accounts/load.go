package accounts

import (
	"cmp"
	"reflect"

	"cluster/runtime/model"
)

// clear starts again from root alone. QOS and usage stay.
func (e *editor) clear(*model.AccountChange) error {
	fresh := New()
	e.Book.accounts, e.Book.users, e.Book.associations = fresh.accounts, fresh.users, fresh.associations
	e.Names = append(e.Names, model.RootAccount)
	return nil
}

func (e *editor) loadAccount(c *model.AccountChange) error {
	if len(c.Where.Accounts) != 1 {
		return model.CodeProtocol.Err()
	}
	name, parent := c.Where.Accounts[0], model.RootAccount
	set(&parent, c.Set.Parent)
	account, old := e.Book.Account(name), e.Book.Association(model.AssociationKey{Account: name})
	if account == nil {
		_, err := e.addAccount(name, parent, &c.Set)
		return err
	}
	if e.setAccount(account, &c.Set); *e.Book.Account(name) == *account {
		e.Names = e.Names[:len(e.Names)-1]
	}
	a, err := e.move(old, &c.Set)
	if err == nil && differ(old, a) {
		e.report(a)
	}
	return err
}

func differ(a, b *model.Association) bool {
	normal := func(x model.Association) model.Association {
		x.Limits, x.QOS = append(model.Limits{}, x.Limits...), append([]string{}, x.QOS...)
		return x
	}
	return !reflect.DeepEqual(normal(*a), normal(*b))
}

func (e *editor) loadUser(c *model.AccountChange) error {
	if len(c.Where.Accounts) != 1 || len(c.Where.Users) != 1 || len(c.Where.Partitions) != 1 {
		return model.CodeProtocol.Err()
	}
	key := model.AssociationKey{Account: c.Where.Accounts[0], User: c.Where.Users[0], Partition: c.Where.Partitions[0]}
	if e.Book.Account(key.Account) == nil {
		return refuse(" error: No account '%.80s' for user '%.80s'", key.Account, key.User)
	}
	if err := cmp.Or(checkName(key.User), checkName(cmp.Or(key.Partition, "any"))); err != nil {
		return err
	}
	known := e.Book.User(key.User)
	user := *cmp.Or(known, &model.User{Name: key.User, DefaultAccount: key.Account})
	set(&user.DefaultAccount, c.Set.DefaultAccount)
	set(&user.Level, c.Set.Level)
	if known == nil || known.DefaultAccount != user.DefaultAccount || known.Level != user.Level {
		e.Book.users.Set(user.Name, &user)
		e.Names = append(e.Names, user.Name)
	}
	old := e.Book.Association(key)
	isNew := old == nil
	if isNew {
		old = e.Book.associate(key, "")
	}
	a, err := e.setAssociation(old, &c.Set)
	if err == nil && (isNew || differ(old, a)) {
		e.report(a)
	}
	return err
}

// checkLoaded tests what a file may leave open until its last line.
func (e *editor) checkLoaded() error {
	for _, user := range e.Book.users.Values() {
		if !e.Book.belongs(user.Name, user.DefaultAccount) {
			return refuse(" error: User '%s' has no association with the default account '%.80s'", user.Name, user.DefaultAccount)
		}
	}
	return nil
}
