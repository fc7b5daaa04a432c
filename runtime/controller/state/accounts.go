package state

import (
	"slices"
	"strings"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/controller/admission"
	"cluster/runtime/model"
)

func (v *View) terms(now model.Time) accounts.Terms {
	return accounts.Terms{Book: v.Site.Accounts, Settings: &v.Site.Settings.Accounting, Now: now}
}

// Judge returns a judge of the limits of associations and QOS.
func (v *View) Judge(now model.Time) *accounts.Judge {
	return accounts.NewJudge(v.terms(now), &v.Usage, func(name string) string {
		if p := v.Site.Partition(name); p != nil {
			return p.QOS
		}
		return ""
	})
}

// CheckSubmitLimits refuses a job that its association or QOS has no room for. old is nil for a new job.
func (v *View) CheckSubmitLimits(job, old *model.Job, now model.Time) error {
	if !v.Site.Settings.Accounting.Limits {
		return nil
	}
	return v.Judge(now).Admit(job, old)
}

// admitToAccount is the part of admission that depends on the jobs submitted just before.
func (s *State) admitToAccount(job *model.Job) error {
	view, account := &s.View, s.Site.Settings.Accounting.EnrollAccount
	if admission.Enrolls(s.Site, job) && job.Spec.Account == account {
		view = new(s.View)
		view.Site = s.Site.WithAccounts(s.Site.Accounts.Enroll(job.Owner.User, account))
	}
	if err := view.CheckSubmitLimits(job, nil, s.now); err != nil {
		return err
	}
	if view.Site != s.Site {
		s.setAccounts(view.Site.Accounts)
	}
	return nil
}

// setAccounts also drops the plans that were made under the old limits.
func (s *State) setAccounts(book *accounts.Book) {
	s.Site = s.Site.WithAccounts(book)
	s.Epoch++
	s.effects.Schedule = true
}

// chargeFor returns the terms for a job that is starting.
func (s *State) chargeFor(job *model.Job) *model.Charge {
	charge := &model.Charge{UsageFactor: 1}
	if qos := s.Site.Accounts.QOS(job.QOS()); qos != nil {
		charge.UsageFactor = qos.UsageFactor
	}
	if p := s.Site.Partition(job.Partition); p != nil {
		charge.PartitionQOS = p.QOS
		if len(p.BillingWeights) > 0 {
			charge.Billing = p.Bill(new(job.Allocated()), s.Site.Settings.Accounting.BillLargest)
		}
	}
	return charge
}

func (s *State) endExhausted(c *EndExhausted) {
	for _, attempt := range c.Attempts {
		if job := s.Job(attempt.Job); job != nil && job.Attempt() == attempt && job.State == model.Running {
			s.end(edit(job), model.Timeout, model.ReasonTimeLimit)
		}
	}
}

func (s *State) clearUsage() {
	s.Usage.Cleared, s.effects.Schedule = s.now, true
	s.Usage.Retune(s.terms(s.now), func(m *accounts.Meter) bool {
		qos := s.Site.Accounts.QOS(m.QOS)
		return qos == nil || qos.Flags&model.NoDecay == 0
	})
}

// configureUsage follows a new half-life or reset period. The first period begins when one is configured.
func (s *State) configureUsage() {
	s.Usage.Retune(s.terms(s.now), nil)
	switch period := s.Site.Settings.Accounting.ResetPeriod; {
	case period == model.ResetNow:
		s.clearUsage()
	case period == model.ResetNever:
		s.Usage.Cleared = 0
	case s.Usage.Cleared == 0:
		s.Usage.Cleared = s.now
	}
}

func (v *View) writeAccounts(write func(Part) bool) {
	if v.Site == nil {
		return
	}
	book := v.Site.Accounts
	write(Part{Accounts: &AccountsHead{book.LastAssociation, book.LastQOS, v.Usage.Cleared}})
	for entry := range book.Entries {
		write(Part{Entry: entry})
	}
	for meter := range v.Usage.Meters {
		write(Part{Entry: &accounts.Entry{Meter: meter}})
	}
}

func (s *State) restoreAccounts(part *Part) {
	switch head := part.Accounts; {
	case head != nil:
		book := accounts.Empty()
		book.LastAssociation, book.LastQOS, s.Usage.Cleared = head.LastAssociation, head.LastQOS, head.Cleared
		s.Site = s.Site.WithAccounts(book)
	case part.Entry.Meter != nil:
		s.Usage.Restore(part.Entry.Meter)
	default:
		s.Site.Accounts.Put(part.Entry)
	}
}

func (s *State) changeAccounts(c *ChangeAccounts) (*model.AccountOutcome, error) {
	request := &accounts.Request{
		Changes: c.Changes, User: s.actor.Name, Level: s.actor.Level, Cluster: s.Site.Settings.ClusterName, Usage: &s.Usage,
	}
	for _, p := range s.Site.Partitions {
		request.PartitionQOS = append(request.PartitionQOS, p.QOS)
	}
	changed, err := s.Site.Accounts.Change(request)
	if err != nil {
		return nil, err
	}
	if !c.DryRun && len(changed.Names)+len(changed.Associations) > 0 {
		s.setAccounts(changed.Book)
		if slices.ContainsFunc(c.Changes, touchesMeters) {
			s.Usage.Bequeath(s.terms(s.now), changed.Heir)
			s.Usage.Retune(s.terms(s.now), changed.Clears)
		}
	}
	return new(changed.AccountOutcome), nil
}

func touchesMeters(c model.AccountChange) bool {
	return c.Set.ClearUsage || c.Entity == model.EntityQOS || c.Verb == model.VerbDelete || c.Verb == model.VerbClear
}

// coordinates reports whether the actor has a coordinator's rights over a job.
func (s *State) coordinates(job *model.Job) bool {
	return s.actor.Trusted && s.Site.Accounts.Coordinates(s.actor.Name, job.Spec.Account)
}

// overreaches reports whether an update by somebody else would choose files for a job to open with its
// owner's rights, or is a coordinator's that would charge an account beyond their own.
func (s *State) overreaches(job *model.Job, u *model.JobUpdate) bool {
	if s.actor.UID == job.Owner.UID || s.actor.Admin && !s.actor.Delegate {
		return false
	}
	return u.WorkDir != nil || u.Stdin != nil || u.Stdout != nil || u.Stderr != nil ||
		!s.actor.Admin && u.Account != nil && !s.Site.Accounts.Coordinates(s.actor.Name, strings.ToLower(*u.Account))
}
