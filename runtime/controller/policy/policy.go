// Package policy answers the scheduler's questions about accounts: a job's standing, whether limits let it
// start, and whom its QOS lets it preempt. It is pure.
package policy

import (
	"slices"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/site"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// treeLifetime is how long the same fair shares serve, unless the accounts change.
const treeLifetime = 5 * model.Second

// Policy serves one pass, on one goroutine. It works out nothing before it is asked.
type Policy struct {
	view   *state.View
	now    model.Time
	judge  *accounts.Judge // nil if nothing is enforced
	source TreeSource
	tree   Tree
}

// Tree is the fair shares of some moment. It never changes.
type Tree struct {
	shares *accounts.FairTree
	site   *site.Site
	at     model.Time
}

// Renew returns the tree itself while it is good for a view, and otherwise a new one.
func (t Tree) Renew(view *state.View, now model.Time) Tree {
	if t.site == view.Site && t.at <= now && now < t.at.Add(treeLifetime) {
		return t
	}
	return Tree{accounts.NewFairTree(view.Site.Accounts, &view.Usage, now), view.Site, now}
}

// TreeSource renews and returns a Tree that outlasts a pass.
type TreeSource func(view *state.View, now model.Time) Tree

// New returns the policy of a view.
func New(view *state.View, now model.Time, source TreeSource) *Policy {
	p := &Policy{view: view, now: now, source: source}
	if view.Site.Settings.Accounting.Associations {
		p.judge = view.Judge(now)
	}
	return p
}

// Standing returns the priority factors that a job has from its association and QOS.
func (p *Policy) Standing(job *model.Job) (standing model.Standing) {
	book := p.view.Site.Accounts
	if p.tree.shares == nil {
		p.tree = p.source(p.view, p.now)
	}
	shares := p.tree.shares
	if qos := book.QOS(job.QOS()); qos != nil && shares.TopQOS > 0 {
		priority, _ := qos.Limits.Get(model.PriorityValue, "")
		standing.QOS = float64(priority) / float64(shares.TopQOS)
	}
	association := admission.Association(book, job)
	if association == nil {
		return standing
	}
	standing.FairShare = shares.Of(association).FairShare
	if shares.TopAssociation > 0 {
		priority, _ := book.Effective(association).Limits.Get(model.PriorityValue, "")
		standing.Association = float64(priority) / float64(shares.TopAssociation)
	}
	return standing
}

// Check tells why limits keep a job from starting with some resources and a time limit, if they do. With
// wholeClass, no job of its user, account and QOS can start in the partition, whatever its size.
func (p *Policy) Check(job *model.Job, partition *site.Partition, tres model.TRES, limit model.Duration) (verdict admission.Verdict, wholeClass bool) {
	if p.judge == nil {
		return verdict, false
	}
	breach := p.judge.Check(job, partition.Name, new(p.priced(job, partition, tres)), limit)
	return admission.Verdict{Reason: breach.Reason, Detail: breach.Limit}, breach.Class
}

// Take counts a start that is planned in this pass.
func (p *Policy) Take(job *model.Job, partition *site.Partition, tres model.TRES, limit model.Duration) {
	if p.judge != nil {
		p.judge.Take(job, partition.Name, p.priced(job, partition, tres), limit)
	}
}

// priced completes the total of a job's shares.
func (p *Policy) priced(job *model.Job, partition *site.Partition, tres model.TRES) model.TRES {
	tres.Licenses = job.Requested.Licenses
	tres.Billing = partition.Bill(&tres, p.view.Site.Settings.Accounting.BillLargest)
	return tres
}

// Preemption tells whether a job's QOS lets it preempt another now, and what the victim's QOS then asks for.
func (p *Policy) Preemption(job, victim *model.Job) (may bool, mode model.PreemptMode, grace model.Duration) {
	book := p.view.Site.Accounts
	own, other := book.QOS(job.QOS()), book.QOS(victim.QOS())
	if own == nil || other == nil {
		return false, model.PreemptUnset, 0
	}
	may = slices.Contains(own.Preempt, other.Name) || own == other && own.Within && job.Priority > victim.Priority
	if other.ExemptTime != nil && other.PreemptMode != model.PreemptSuspend && victim.Elapsed(p.now) < *other.ExemptTime {
		may = false
	}
	return may, other.PreemptMode, other.GraceTime
}

// Exhausted returns the running jobs that must end because a GrpTRESMins or GrpWall is used up. Under
// AccountingStorageEnforce=safe a job that has started is left to finish.
func (p *Policy) Exhausted() (attempts []model.Attempt) {
	if settings := &p.view.Site.Settings.Accounting; !settings.Limits || settings.Safe {
		return nil
	}
	for job := range p.view.Usage.Running {
		if job.State == model.Running && p.judge.Exhausted(job) {
			attempts = append(attempts, job.Attempt())
		}
	}
	return attempts
}
