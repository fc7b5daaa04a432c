package state

import (
	"iter"

	"cluster/runtime/controller/placement"
	"cluster/runtime/model"
)

// Lenders yields the jobs that are suspended for the sake of others.
func (v *View) Lenders() iter.Seq[*model.Job] { return v.members(v.lenders) }

// Held returns what a share takes of its node: all of it, less the CPUs that its job has lent.
func Held(job *model.Job, share *model.Share) *model.Share {
	if !job.Lends() {
		return share
	}
	held := *share
	held.CPUs = nil
	return &held
}

func (s *State) preempt(victim *Victim) {
	job, preemptor := s.Job(victim.Attempt.Job), s.Job(victim.For)
	if job == nil || job.Attempt() != victim.Attempt || !live(job) || preemptor == nil || !Queued(preemptor) ||
		job.Preemption != nil || job.State == model.Suspended && victim.Mode == model.PreemptSuspend {
		return
	}
	if !preemptor.Claims && victim.Mode != model.PreemptSuspend {
		preemptor = edit(preemptor)
		preemptor.Claims = true
		s.put(preemptor)
	}
	job = edit(job)
	preemption := &model.Preemption{Mode: victim.Mode, At: s.now, Due: s.now.Add(victim.Grace)}
	if victim.Mode == model.PreemptSuspend {
		s.changeHolding(job, preemption)
		s.suspend(job)
		return
	}
	if job.Preemption = preemption; victim.Grace == 0 || job.State == model.Suspended {
		s.endPreempted(job)
		return
	}
	s.put(job)
	for _, signal := range [...]model.Signal{model.SigCont, model.SigTerm} { // a stopped process must wake to act
		s.sendSignal(job.Attempt(), job.Shares, nil, &model.JobChange{Signal: signal})
	}
}

// doomed reports whether a live job is in its grace time.
func doomed(job *model.Job) bool { return job.Preemption != nil && !job.Lends() }

func (s *State) endPreempted(job *model.Job) {
	if job.Preemption.Mode == model.PreemptRequeue && job.Requeue {
		s.end(job, model.Requeued, model.ReasonNone)
	} else {
		s.end(job, model.Preempted, model.ReasonNone)
	}
}

// reclaim resumes a job that has lent its CPUs, if they are all free.
func (s *State) reclaim(attempt model.Attempt) {
	job := s.Job(attempt.Job)
	if job == nil || job.Attempt() != attempt || job.State != model.Suspended || !job.Lends() {
		return
	}
	for i := range job.Shares {
		position, found := s.Site.Position(job.Shares[i].Node)
		if found && !job.Shares[i].Released && s.Nodes[position].Used.CPUs.Overlaps(job.Shares[i].CPUs) {
			return
		}
	}
	job = edit(job)
	s.changeHolding(job, nil)
	s.resume(job)
}

// changeHolding lends a job's CPUs or takes them back.
func (s *State) changeHolding(job *model.Job, preemption *model.Preemption) {
	before := *job
	job.Preemption = preemption
	for i := range job.Shares {
		if share, holder := &job.Shares[i], placement.HolderOf(job); !share.Released {
			s.changeNode(share.Node, func(node *model.Node) {
				node.Used = placement.Vacate(node.Config, node.Used, Held(&before, share), holder)
				node.Used = placement.Occupy(node.Config, node.Used, Held(job, share), holder)
			})
		}
	}
}
