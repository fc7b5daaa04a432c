package state

import (
	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/priority"
	"cluster/runtime/model"
)

// maxTickWork bounds the jobs that one Tick handles, so that other commands get their turn.
const maxTickWork = 10_000

// timer is the next moment at which time alone changes a job.
type timer struct {
	due model.Time
	job model.JobID
}

func (a timer) less(b timer) bool { return a.due < b.due || a.due == b.due && a.job < b.job }

// timerOf depends only on the record and the Site, so that a timer can be found again to remove it.
func (s *State) timerOf(job *model.Job) timer {
	if job == nil {
		return timer{}
	}
	var due model.Time
	switch {
	case job.State == model.Pending:
		due = lastChance(job)
		if job.Started != 0 {
			due = earlier(due, job.Spec.Begin)
		}
		if Queued(job) && priority.Ageing(s.Site, job) {
			due = earlier(due, job.Eligible.Add(s.Site.Settings.Weights.MaxAge))
		}
		for _, dep := range job.Depends.List {
			due = earlier(due, dep.Due)
		}
	case live(job) && doomed(job):
		due = earlier(s.Deadline(job), job.Preemption.Due)
	case job.State == model.Running:
		warning, _ := nextTimeWarning(job)
		due = earlier(s.Deadline(job), warning)
	case job.Finished() && s.Site.Settings.MinJobAge > 0:
		due = job.Closed.Add(s.Site.Settings.MinJobAge)
	}
	if due == 0 {
		return timer{}
	}
	return timer{due: due, job: job.ID}
}

// earlier returns the earlier of two times, of which zero is never.
func earlier(a, b model.Time) model.Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// lastChance returns the first moment at which a pending job can no longer meet its deadline.
func lastChance(job *model.Job) model.Time {
	if job.Spec.Deadline == 0 {
		return 0
	}
	return max(job.Spec.Deadline.Add(model.Second-admission.ShortestRun(job)), 1)
}

// Deadline returns when a job is to be ended for its time limit, or zero for never. The extra second makes
// up for its start having been rounded down.
func (v *View) Deadline(job *model.Job) model.Time {
	over := v.Site.Settings.OverTimeLimit
	if p := v.Site.Partition(job.Partition); p != nil && p.OverTimeLimit != nil {
		over = *p.OverTimeLimit
	}
	if job.State != model.Running || job.Ended == 0 || over >= model.Unlimited {
		return 0
	}
	return job.Ended.Add(over + model.Second)
}

func (s *State) tick() {
	for range maxTickWork {
		first, found := s.timers.Min()
		if !found || first.due > s.now {
			return
		}
		s.wake(s.Job(first.job))
	}
}

func (s *State) wake(job *model.Job) {
	passed := func(t model.Time) bool { return t != 0 && t <= s.now }
	switch {
	case job.Finished():
		s.purge(job)
	case job.State == model.Pending && passed(lastChance(job)):
		job = edit(job)
		job.Exit.Code = 1
		s.end(job, model.Deadline, model.ReasonDeadLine)
	case job.State == model.Pending:
		job = edit(job)
		s.review(job, nil)
		s.putReviewed(job)
	case doomed(job):
		s.endPreempted(edit(job))
	case passed(s.Deadline(job)):
		s.end(edit(job), model.Timeout, model.ReasonTimeLimit)
	default:
		_, event := nextTimeWarning(job)
		job = edit(job)
		job.Mailed |= event
		s.put(job)
		s.mail(job, event)
	}
}
