package accounts

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cluster/runtime/model"
)

// Limits far above real use, which keep a walk of the tree and a line of a listing short.
const (
	maxDepth     = 64
	maxNameBytes = 255
	maxTextBytes = 4096
	// maxAssociationsAdded bounds the product of the users, accounts and partitions of one command.
	maxAssociationsAdded = 1 << 20
)

// Request is some changes, who asks for them, and what they must not break.
type Request struct {
	Changes      []model.AccountChange
	User         string
	Level        model.AdminLevel
	Cluster      string
	Usage        *Usage
	PartitionQOS []string
}

// Changed is the result of a Request.
type Changed struct {
	model.AccountOutcome
	Book    *Book
	before  *Book
	cleared map[scope]bool
}

// Clears reports whether the changes set a meter's usage to zero.
func (c *Changed) Clears(m *Meter) bool {
	if m.QOS != "" {
		return c.cleared[scope{qos: m.QOS}]
	}
	for a := range c.Book.Lineage(c.Book.Charged(m.Key)) {
		if c.cleared[scope{AssociationKey: a.Key}] {
			return true
		}
	}
	return false
}

// Heir returns the account that takes over a deleted one's usage: the nearest that is left above it, other than
// root. It is "" for an account that was not deleted.
func (c *Changed) Heir(account string) string {
	if c.Book.Account(account) != nil {
		return ""
	}
	for a := range c.before.Lineage(c.before.Association(model.AssociationKey{Account: account})) {
		if a.Parent != "" && c.Book.Account(a.Key.Account) != nil {
			return a.Key.Account
		}
	}
	return ""
}

// editor makes changes to a copy of a book.
type editor struct {
	Changed
	*Request
}

// Change makes all the changes of a request, or refuses it. Only one goroutine may call it or Enroll.
func (b *Book) Change(request *Request) (*Changed, error) {
	e := &editor{Changed: Changed{Book: b.copy(), before: b, cleared: map[scope]bool{}}, Request: request}
	removes, loads := false, false
	for i := range request.Changes {
		c := &request.Changes[i]
		if err := e.apply(c); err != nil {
			return nil, err
		}
		removes, loads = removes || c.Verb == model.VerbDelete || c.Verb == model.VerbClear, loads || c.Verb == model.VerbLoad
	}
	if loads {
		if err := e.checkLoaded(); err != nil {
			return nil, err
		}
	}
	if removes {
		if err := e.checkJobs(); err != nil {
			return nil, err
		}
	}
	return &e.Changed, nil
}

func (e *editor) apply(c *model.AccountChange) error {
	if err := e.checkValues(&c.Set); err != nil {
		return err
	}
	if (c.Entity == model.EntityQOS || c.Entity == model.EntityCluster || c.Verb >= model.VerbLoad) && e.Level < model.LevelAdministrator {
		return denied()
	}
	type command struct {
		verb   model.AccountVerb
		entity model.Entity
	}
	do := map[command]func(*editor, *model.AccountChange) error{
		{model.VerbAdd, model.EntityAccount}:        (*editor).addAccounts,
		{model.VerbAdd, model.EntityUser}:           (*editor).addUsers,
		{model.VerbAdd, model.EntityQOS}:            (*editor).addQOS,
		{model.VerbAdd, model.EntityCoordinator}:    (*editor).changeCoordinators,
		{model.VerbModify, model.EntityAccount}:     (*editor).modifyAccounts,
		{model.VerbModify, model.EntityUser}:        (*editor).modifyUsers,
		{model.VerbModify, model.EntityQOS}:         (*editor).modifyQOS,
		{model.VerbModify, model.EntityCluster}:     (*editor).modifyCluster,
		{model.VerbDelete, model.EntityAccount}:     (*editor).deleteAccounts,
		{model.VerbDelete, model.EntityUser}:        (*editor).deleteUsers,
		{model.VerbDelete, model.EntityQOS}:         (*editor).deleteQOS,
		{model.VerbDelete, model.EntityCoordinator}: (*editor).changeCoordinators,
		{model.VerbLoad, model.EntityAccount}:       (*editor).loadAccount,
		{model.VerbLoad, model.EntityUser}:          (*editor).loadUser,
		{model.VerbClear, model.EntityCluster}:      (*editor).clear,
	}[command{c.Verb, c.Entity}]
	if do == nil {
		return model.CodeProtocol.Err()
	}
	return do(e, c)
}

// refuse returns a refusal whose note sacctmgr prints as it is.
func refuse(format string, args ...any) error {
	return model.CodeAccountChange.With(fmt.Sprintf(format, args...))
}

func denied() error { return refuse(" Error with request: %s", model.CodeAccessDenied) }

// manages reports whether the requester may change what hangs from an account.
func (e *editor) manages(account string) bool {
	return e.Level >= model.LevelOperator || e.before.Coordinates(e.User, account)
}

func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || isDelta(name) || strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsControl(r) || strings.ContainsRune(`,|'"`, r)
	}) {
		return refuse(" %.80q cannot be a name: it is empty or too long, starts with + or -, or has a comma, bar or quote", name)
	}
	return nil
}

func (e *editor) checkValues(v *model.AccountValues) error {
	for _, text := range [...]*string{v.Description, v.Organization, v.Comment} {
		if text != nil && (len(*text) > maxTextBytes || strings.ContainsFunc(*text, unicode.IsControl)) {
			return refuse(" A text must be one line of at most %d bytes", maxTextBytes)
		}
	}
	for _, factor := range [...]*float64{v.UsageFactor, v.LimitFactor} {
		if factor != nil && !(*factor >= 0 && *factor <= 1e6) {
			return refuse(" A factor must be from 0 to 1000000")
		}
	}
	if slices.ContainsFunc(v.Limits, func(l model.Limit) bool {
		return l.Kind > model.PriorityValue || l.Kind.OfTRES() == (l.TRES == "") || len(l.TRES) > maxNameBytes
	}) || v.Shares != nil && *v.Shares > model.SharesOfParent {
		return model.CodeProtocol.Err()
	}
	if v.Level != nil && (*v.Level > e.Level || e.Level < model.LevelOperator) {
		return refuse(" Error with request: %s\n Nobody can grant a level above their own", model.CodeAccessDenied)
	}
	var named []string
	for _, list := range [...]*[]string{v.QOS, v.Preempt} {
		if list != nil {
			named = append(named, *list...)
		}
	}
	if v.DefaultQOS != nil && *v.DefaultQOS != "" {
		named = append(named, *v.DefaultQOS)
	}
	for _, name := range named {
		if name = strings.TrimLeft(name, "+-"); e.Book.QOS(name) == nil {
			return refuse(" There is no QOS '%.80s'. Add it first with 'sacctmgr add qos'", name)
		}
	}
	return nil
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// changeList applies a new list of QOS, or changes to one. A list that is itself changes stays so.
func changeList(list, changes []string, inherits bool) []string {
	switch {
	case len(changes) == 0 || !isDelta(changes[0]):
		return editList(nil, changes)
	case !inherits || len(list) > 0 && !isDelta(list[0]):
		return editList(list, changes)
	}
	list = slices.Clone(list)
	for _, change := range changes {
		if !isDelta(change) {
			change = "+" + change
		}
		list = append(slices.DeleteFunc(list, func(old string) bool { return old[1:] == change[1:] }), change)
	}
	return list
}

// setAssociation stores a changed copy of an association.
func (e *editor) setAssociation(old *model.Association, v *model.AccountValues) (*model.Association, error) {
	a := *old
	set(&a.Shares, v.Shares)
	set(&a.DefaultQOS, v.DefaultQOS)
	set(&a.Comment, v.Comment)
	a.Limits = a.Limits.With(v.Limits...)
	if v.QOS != nil {
		a.QOS = changeList(a.QOS, *v.QOS, true)
		if len(a.QOS) == 0 && len(*v.QOS) > 0 {
			a.QOS = e.withoutInherited(&a) // an empty list would inherit what was just taken away
		}
	}
	if v.ClearUsage {
		e.cleared[scope{AssociationKey: a.Key}] = true
	}
	e.Book.associations.Set(&a)
	if e.Level < model.LevelOperator {
		return &a, e.checkWithinParent(&a, v)
	}
	return &a, nil
}

func (e *editor) withoutInherited(a *model.Association) (changes []string) {
	for _, name := range e.Book.allowedQOS(a) {
		changes = append(changes, "-"+name)
	}
	return changes
}

// checkWithinParent keeps a coordinator from giving out more than the account above has.
func (e *editor) checkWithinParent(a *model.Association, v *model.AccountValues) error {
	parent := e.Book.Effective(e.Book.Association(model.AssociationKey{Account: a.Above()}))
	for _, limit := range v.Limits {
		if most, limited := parent.Limits.Get(limit.Kind, limit.TRES); limit.Value > most && (limited || limit.Kind == model.PriorityValue) {
			return refuse(" Error with request: Coordinators can not increase job limits above the parent ones")
		}
	}
	if v.QOS != nil && slices.ContainsFunc(*v.QOS, func(item string) bool {
		return item[0] != '-' && !slices.Contains(parent.QOS, strings.TrimLeft(item, "+"))
	}) {
		return refuse(" Error with request: Coordinators can only grant a QOS that the parent account has")
	}
	if v.ClearUsage { // the usage of the accounts above would fall with it
		return denied()
	}
	return nil
}

// checkDefaultQOS refuses to leave an association with a default QOS that it may not use.
func (e *editor) checkDefaultQOS(associations ...*model.Association) error {
	for _, a := range associations {
		if full := e.Book.Effective(a); full.DefaultQOS != "" && !slices.Contains(full.QOS, full.DefaultQOS) {
			return refuse(" These associations don't have access to their default qos.\n"+
				" Please give them access before they the default can be set to this.\n  DefQOS = %-10s C = %-10s A = %-20s U = %s",
				full.DefaultQOS, e.Cluster, a.Key.Account, a.Key.User)
		}
	}
	return nil
}

func (e *editor) report(a *model.Association) {
	e.Associations = append(e.Associations, model.Association{Key: a.Key})
}

// checkJobs refuses to take the association from a job that has not ended.
func (e *editor) checkJobs() (err error) {
	e.Usage.cells.Scan(func(c *cell) bool {
		key := c.AssociationKey
		for key.Partition = range strings.SplitSeq(c.Partition, ",") {
			if e.before.Find(key) != nil && e.Book.Find(key) == nil {
				err = refuse(" Error with request: Job(s) active, cancel job(s) before remove\n  C = %-10s A = %-10s U = %-9s",
					e.Cluster, key.Account, key.User)
			}
		}
		return err == nil
	})
	return err
}
