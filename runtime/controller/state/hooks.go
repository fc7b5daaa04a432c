package state

import "cluster/runtime/model"

// takeHookFailure drains a node whose prolog or epilog has failed. A job that was to run there is held.
func (s *State) takeHookFailure(name string, failure model.HookFailure) {
	job := s.Job(failure.Attempt.Job)
	if job == nil || job.Attempt() != failure.Attempt || !s.Holds(name, job.ID) {
		return
	}
	reason := "Prolog error"
	if failure.Epilog {
		reason = "Epilog error"
	}
	s.changeNode(name, func(node *model.Node) {
		if !node.Drain && !node.Fail { // a reason that the program gave with scontrol says more
			node.Drain, s.actor = true, Actor{Name: "root"}
			s.setReason(node, reason)
		}
	})
	s.effects.Schedule = true
	if failure.Epilog || !live(job) {
		return
	}
	job = edit(job)
	if job.Spec.Batch && job.Requeue {
		job.Hold, job.PrologFailed = model.HeldByUser, true
	}
	s.failLaunch(job, "the prolog failed on "+name)
}

// endProlog lets a job's nodes hear of it, or gives the attempt up.
func (s *State) endProlog(c *EndProlog) {
	job := s.Job(c.Attempt.Job)
	if job == nil || job.Attempt() != c.Attempt || !job.Configuring || !live(job) {
		return
	}
	job = edit(job)
	if c.Failed {
		s.failLaunch(job, "PrologSlurmctld failed")
		return
	}
	job.Configuring = false
	s.put(job)
	s.notify(c.Attempt, job.Shares)
}

// failLaunch requeues a job that could not start, given as a copy to change, or else fails it.
func (s *State) failLaunch(job *model.Job, why string) {
	job.Failure = why
	if job.Spec.Batch && job.Requeue {
		s.end(job, model.Requeued, model.ReasonNone)
		return
	}
	job.Exit = model.ExitStatus{Code: 1}
	s.end(job, model.Failed, model.ReasonJobLaunchFailure)
}

// noteEnd passes an attempt that holds nothing any more to EpilogSlurmctld and the completion log.
func (s *State) noteEnd(job *model.Job) {
	if hooks := &s.Site.Settings.Hooks; hooks.CompletionLog != "" || len(hooks.ControllerEpilog) > 0 {
		s.effects.Ended = append(s.effects.Ended, job)
	}
}
