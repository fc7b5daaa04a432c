package accounts

import (
	"slices"
	"strings"

	"cluster/runtime/model"
)

func (e *editor) addQOS(c *model.AccountChange) error {
	for _, name := range c.Where.QOS {
		if err := checkName(name); err != nil {
			return err
		}
		if e.Book.QOS(name) == nil {
			e.Book.LastQOS++
			e.setQOS(&model.QOS{Name: name, ID: e.Book.LastQOS, Description: name, UsageFactor: 1}, &c.Set)
		}
	}
	return nil
}

func (e *editor) setQOS(old *model.QOS, v *model.AccountValues) {
	q := *old
	q.Limits, q.Flags = q.Limits.With(v.Limits...), q.Flags&^v.DropFlags|v.AddFlags
	set(&q.Description, v.Description)
	set(&q.GraceTime, v.GraceTime)
	set(&q.UsageFactor, v.UsageFactor)
	set(&q.LimitFactor, v.LimitFactor)
	if v.Preempt != nil {
		q.Preempt = changeList(q.Preempt, *v.Preempt, false)
	}
	if v.PreemptMode != nil {
		q.PreemptMode, q.Within = *v.PreemptMode, v.Within
	}
	if v.ExemptTime != nil {
		if q.ExemptTime = v.ExemptTime; *v.ExemptTime < 0 {
			q.ExemptTime = nil
		}
	}
	if v.ClearUsage {
		e.cleared[scope{qos: q.Name}] = true
	}
	e.Book.qos.Set(q.Name, &q)
	e.Names = append(e.Names, q.Name)
}

func (e *editor) modifyQOS(c *model.AccountChange) error {
	for _, q := range e.Book.AllQOS(&c.Where) {
		e.setQOS(q, &c.Set)
		if e.Book.preempts(q.Name, q.Name, map[string]bool{}) {
			return refuse(" Error with request: QOS Preemption loop detected")
		}
	}
	return nil
}

// preempts reports whether a chain of Preempt lists leads from one QOS to another.
func (b *Book) preempts(from, to string, seen map[string]bool) bool {
	seen[from] = true
	return slices.ContainsFunc(b.QOS(from).Preempt, func(next string) bool {
		return next == to || !seen[next] && b.preempts(next, to, seen)
	})
}

func (e *editor) deleteQOS(c *model.AccountChange) error {
	for _, q := range e.Book.AllQOS(&c.Where) {
		switch {
		case q.Name == model.DefaultQOS:
			return refuse(" The QOS %s is that of jobs without an association, and cannot be deleted", q.Name)
		case slices.Contains(e.PartitionQOS, q.Name):
			return refuse(" The QOS %s belongs to a partition: take it off the partition first", q.Name)
		}
		if err := e.withdrawQOS(q.Name); err != nil {
			return err
		}
		e.Book.qos.Delete(q.Name)
		e.Names = append(e.Names, q.Name)
	}
	return nil
}

// withdrawQOS takes a QOS off all lists.
func (e *editor) withdrawQOS(name string) error {
	names := func(item string) bool { return strings.TrimLeft(item, "+-") == name }
	for a := range e.Book.Tree { // from the root down, so that what an association would inherit is settled
		if a.DefaultQOS == name {
			return refuse(" Associations listed below have these as their Default QOS.\n  DefQOS = %-10s C = %-10s A = %-20s U = %s\n"+
				" Please either remove the qos' listed above from list and resubmit,\n or change the default qos to remove the qos.\n"+
				" Changes Discarded", name, e.Cluster, a.Key.Account, a.Key.User)
		}
		if slices.ContainsFunc(a.QOS, names) {
			changed := *a
			if changed.QOS = slices.DeleteFunc(slices.Clone(a.QOS), names); len(changed.QOS) == 0 && !isDelta(a.QOS[0]) {
				changed.QOS = e.withoutInherited(&changed)
			}
			e.Book.associations.Set(&changed)
		}
	}
	for _, q := range e.Book.qos.Values() {
		if slices.ContainsFunc(q.Preempt, names) {
			q = new(*q)
			q.Preempt = editList(q.Preempt, []string{"-" + name})
			e.Book.qos.Set(q.Name, q)
		}
	}
	return nil
}
