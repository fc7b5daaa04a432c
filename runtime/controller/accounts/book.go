// Package accounts keeps the tree of accounts with its users and QOS, counts what their jobs use, and
// works out limits and fair shares from the two. It is pure.
package accounts

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"cluster/runtime/model"
)

// Book is everything that sacctmgr manages. It never changes once it is in use: Change returns another.
type Book struct {
	accounts     *btree.Map[string, *model.Account]
	users        *btree.Map[string, *model.User]
	qos          *btree.Map[string, *model.QOS]
	associations *btree.BTreeG[*model.Association] // by user, so the accounts' own come first

	LastAssociation, LastQOS uint32 // the highest IDs given out
}

func compareKeys(a, b model.AssociationKey) int {
	return cmp.Or(strings.Compare(a.User, b.User), strings.Compare(a.Account, b.Account), strings.Compare(a.Partition, b.Partition))
}

// Empty returns a book for Put to fill.
func Empty() *Book {
	return &Book{
		accounts: btree.NewMap[string, *model.Account](8), users: btree.NewMap[string, *model.User](8),
		qos: btree.NewMap[string, *model.QOS](8),
		associations: btree.NewBTreeGOptions(func(a, b *model.Association) bool { return compareKeys(a.Key, b.Key) < 0 },
			btree.Options{NoLocks: true, Degree: 8}),
	}
}

// New returns the book of a new cluster: the root account, root, and the normal QOS.
func New() *Book {
	b, root := Empty(), model.RootAccount
	b.Put(&Entry{Account: &model.Account{Name: root, Description: "default root account", Organization: root}})
	b.Put(&Entry{User: &model.User{Name: root, DefaultAccount: root, Level: model.LevelAdministrator}})
	b.Put(&Entry{QOS: &model.QOS{Name: model.DefaultQOS, ID: 1, Description: "Normal QOS default", UsageFactor: 1}})
	b.LastQOS = 1
	b.associate(model.AssociationKey{Account: root}, "").QOS = []string{model.DefaultQOS}
	b.associate(model.AssociationKey{Account: root, User: root}, "")
	return b
}

func (b *Book) copy() *Book {
	return &Book{b.accounts.Copy(), b.users.Copy(), b.qos.Copy(), b.associations.Copy(), b.LastAssociation, b.LastQOS}
}

func (b *Book) associate(key model.AssociationKey, parent string) *model.Association {
	b.LastAssociation++
	association := &model.Association{Key: key, ID: b.LastAssociation, Parent: parent, Shares: 1}
	b.associations.Set(association)
	return association
}

// Put stores an entry in a book that is not in use yet.
func (b *Book) Put(e *Entry) {
	switch {
	case e.Account != nil:
		b.accounts.Set(e.Account.Name, e.Account)
	case e.User != nil:
		b.users.Set(e.User.Name, e.User)
	case e.QOS != nil:
		b.qos.Set(e.QOS.Name, e.QOS)
	case e.Association != nil:
		b.associations.Set(e.Association)
	}
}

// Entries yields the whole book.
func (b *Book) Entries(yield func(*Entry) bool) {
	more := true
	give := func(e Entry) bool { more = more && yield(&e); return more }
	b.accounts.Scan(func(_ string, a *model.Account) bool { return give(Entry{Account: a}) })
	b.users.Scan(func(_ string, u *model.User) bool { return give(Entry{User: u}) })
	b.qos.Scan(func(_ string, q *model.QOS) bool { return give(Entry{QOS: q}) })
	b.associations.Scan(func(a *model.Association) bool { return give(Entry{Association: a}) })
}

// Account returns an account, or nil.
func (b *Book) Account(name string) *model.Account {
	account, _ := b.accounts.Get(name)
	return account
}

// User returns a user, or nil.
func (b *Book) User(name string) *model.User {
	user, _ := b.users.Get(name)
	return user
}

// QOS returns a QOS, or nil.
func (b *Book) QOS(name string) *model.QOS {
	qos, _ := b.qos.Get(name)
	return qos
}

// Flags returns the flags of a job's QOS.
func (b *Book) Flags(job *model.Job) model.QOSFlags {
	if qos := b.QOS(job.QOS()); qos != nil {
		return qos.Flags
	}
	return 0
}

// Association returns the association with exactly this key, or nil.
func (b *Book) Association(key model.AssociationKey) *model.Association {
	association, _ := b.associations.Get(&model.Association{Key: key})
	return association
}

// Find returns the association that a user's jobs in an account and partition belong to, or nil.
func (b *Book) Find(key model.AssociationKey) (found *model.Association) {
	if key.User == "" {
		return nil
	}
	for association := range b.from(key.User, key.Account) {
		if association.Key.Account != key.Account {
			break
		}
		if association.Key.Partition == "" || association.Key.Partition == key.Partition {
			found = association
		}
	}
	return found
}

// KeyOf returns what Find needs to know of a job, in one of its partitions.
func KeyOf(job *model.Job, partition string) model.AssociationKey {
	return model.AssociationKey{Account: job.Spec.Account, User: job.Owner.User, Partition: partition}
}

// Of yields a user's associations, or for "" those of the accounts.
func (b *Book) Of(user string) iter.Seq[*model.Association] { return b.from(user, "") }

func (b *Book) from(user, account string) iter.Seq[*model.Association] {
	return func(yield func(*model.Association) bool) {
		first := &model.Association{Key: model.AssociationKey{User: user, Account: account}}
		b.associations.Ascend(first, func(a *model.Association) bool { return a.Key.User == user && yield(a) })
	}
}

// Lineage yields an association and those above it, up to the root.
func (b *Book) Lineage(a *model.Association) iter.Seq[*model.Association] {
	return func(yield func(*model.Association) bool) {
		for at := a; at != nil && yield(at); {
			at = b.Association(model.AssociationKey{Account: at.Above()})
		}
	}
}

// Within reports whether an account is one of some others, or below one.
func (b *Book) Within(account string, others ...string) bool {
	if len(others) == 0 || slices.Contains(others, account) {
		return len(others) > 0
	}
	for a := range b.Lineage(b.Association(model.AssociationKey{Account: account})) {
		if slices.Contains(others, a.Parent) {
			return true
		}
	}
	return false
}

// Coordinates reports whether a user is a coordinator of an account.
func (b *Book) Coordinates(name, account string) bool {
	user := b.User(name)
	return user != nil && b.Within(account, user.Coordinates...)
}

// children lists what hangs from each account: its users, then its accounts, by name.
func (b *Book) children() map[string][]*model.Association {
	children := map[string][]*model.Association{}
	for _, users := range [...]bool{true, false} {
		b.associations.Scan(func(a *model.Association) bool {
			if (a.Key.User != "") == users {
				children[a.Above()] = append(children[a.Above()], a)
			}
			return users || a.Key.User == ""
		})
	}
	return children
}

// Tree yields every association with its depth, each account before what hangs from it.
func (b *Book) Tree(yield func(*model.Association, int) bool) {
	children := b.children()
	var walk func(account string, depth int) bool
	walk = func(account string, depth int) bool {
		return !slices.ContainsFunc(children[account], func(a *model.Association) bool {
			return !yield(a, depth) || a.Key.User == "" && !walk(a.Key.Account, depth+1)
		})
	}
	walk("", 0)
}

// Effective returns a copy of an association with what it inherits filled in.
func (b *Book) Effective(a *model.Association) *model.Association {
	full := *a
	for above := range b.Lineage(a) {
		full.DefaultQOS = cmp.Or(full.DefaultQOS, above.DefaultQOS)
		for _, limit := range above.Limits {
			if _, set := full.Limits.Get(limit.Kind, limit.TRES); !set && !limit.Kind.Group() {
				full.Limits = full.Limits.With(limit)
			}
		}
	}
	full.QOS = b.allowedQOS(a)
	return &full
}

func (b *Book) allowedQOS(a *model.Association) []string {
	if a == nil {
		return nil
	}
	if len(a.QOS) > 0 && !isDelta(a.QOS[0]) {
		return a.QOS
	}
	return editList(b.allowedQOS(b.Association(model.AssociationKey{Account: a.Above()})), a.QOS)
}

func isDelta(item string) bool { return strings.HasPrefix(item, "+") || strings.HasPrefix(item, "-") }

// editList returns a sorted list with the changes +name and -name made. A plain name is added.
func editList(list, changes []string) []string {
	for _, change := range changes {
		name := strings.TrimLeft(change, "+-")
		list = slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == name })
		if !strings.HasPrefix(change, "-") {
			list = append(list, name)
			slices.Sort(list)
		}
	}
	return list
}

// Enroll returns a book in which a user who had no association has one with an account, which is made if
// it does not exist.
func (b *Book) Enroll(name, account string) *Book {
	b = b.copy()
	if b.Account(account) == nil {
		b.Put(&Entry{Account: &model.Account{Name: account, Description: account, Organization: account}})
		b.associate(model.AssociationKey{Account: account}, model.RootAccount)
	}
	b.Put(&Entry{User: &model.User{Name: name, DefaultAccount: account}})
	b.associate(model.AssociationKey{Account: account, User: name}, "")
	return b
}
