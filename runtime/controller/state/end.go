package state

import (
	"slices"

	"cluster/runtime/controller/placement"
	"cluster/runtime/model"
)

// requeueDelay keeps a requeued job from starting for a moment, so that tools that poll see it pending, and
// a job that requeues itself does not spin.
const requeueDelay = 10 * model.Second

// end ends a job, given as a copy to change. One that holds nodes is completing until all have released it.
func (s *State) end(job *model.Job, state model.JobState, reason model.Reason) {
	if job.State == model.Suspended {
		job.Suspended += s.now.Sub(job.SuspendedAt)
	}
	if job.State == model.Pending {
		job.Started = s.now
	} else {
		job.Completing = true
		for i := range job.Shares {
			if !job.Shares[i].Released {
				s.changeNode(job.Shares[i].Node, func(node *model.Node) { node.Completing++ })
			}
		}
		s.notify(job.Attempt(), job.Shares)
	}
	job.State, job.Reason, job.Detail, job.Ended = state, reason, "", s.now
	s.put(job)
}

// live reports whether a job holds nodes and is not ending.
func live(job *model.Job) bool { return job.State == model.Running || job.State == model.Suspended }

// failOn ends or requeues a live job that has lost its processes on a node.
func (s *State) failOn(job *model.Job, node string) {
	if job.Spec.NoKill && job.BatchHost() != node {
		return
	}
	job = edit(job)
	job.FailedNode = node
	if job.Requeue {
		s.end(job, model.Requeued, model.ReasonNodeDown)
	} else {
		s.end(job, model.NodeFail, model.ReasonNodeDown)
	}
}

// release frees a job's share of a node, on which nothing of it is left.
func (s *State) release(id model.JobID, node string) {
	if job := s.Job(id); live(job) {
		s.failOn(job, node)
	}
	for _, step := range slices.Collect(s.Steps(id)) {
		s.endStepOn(node, &model.StepResult{Attempt: step.Attempt, Step: step.ID, State: model.Cancelled})
	}
	job := edit(s.Job(id))
	job.Shares = slices.Clone(job.Shares)
	share := &job.Shares[model.ShareOn(job.Shares, node)]
	share.Released = true
	s.nodeJobs.Delete(nodeJob{node, id})
	s.changeNode(node, func(n *model.Node) {
		n.Used, n.LastBusy = placement.Vacate(n.Config, n.Used, Held(job, share), placement.HolderOf(job)), s.now
		if job.Completing {
			n.Completing--
		}
	})
	s.effects.Schedule = true
	s.effects.Notices = append(s.effects.Notices, Notice{Node: node, Attempt: job.Attempt()})
	if !allReleased(job.Shares) {
		s.jobs.Set(id, job) // no index, and nothing in the accounts, depends on which nodes are left
		return
	}
	job.Completing = false
	s.Licenses = placement.AddLicenses(s.Licenses, job.Requested.Licenses, -1)
	if job.State == model.Requeued {
		s.restart(job)
	} else {
		s.put(job)
	}
}

func allReleased(shares []model.Share) bool {
	return !slices.ContainsFunc(shares, func(share model.Share) bool { return !share.Released })
}

// restart closes the accounts of a job's attempt, which holds nothing, and queues the next.
func (s *State) restart(last *model.Job) {
	if last.State == model.Requeued && last.FailedNode != "" {
		last.State = model.NodeFail
	} else if last.State == model.Requeued && doomed(last) {
		last.State = model.Preempted
	}
	s.Outbox = append(s.Outbox, model.Record{Serial: last.Serial, Job: last})
	s.mail(last, model.MailRequeue)
	if last.Closed == 0 { // else it was noted when it left the queue
		s.noteEnd(last)
	}
	spec := *last.Spec
	spec.Begin = s.now.Add(requeueDelay)
	job := &model.Job{
		ID: last.ID, Restarts: last.Restarts + 1, Serial: s.newSerial(), Revision: last.Revision + 1,
		Owner: last.Owner, Spec: &spec, Array: last.Array, Script: last.Script, Env: last.Env,
		Hold: last.Hold, Partition: last.Partition, TimeLimit: last.TimeLimit, Memory: last.Memory,
		Requeue: last.Requeue, Requested: last.Requested, Tasks: last.Tasks, LeastNodes: last.LeastNodes, Submitted: s.now,
		AdminComment: last.AdminComment,
	}
	if last.RequeueHold && job.Hold != model.NotHeld {
		job.Detail = "job requeued in held state"
	} else if last.PrologFailed && job.Hold != model.NotHeld {
		job.Detail = "launch failed requeued held"
	}
	s.reviewReservation(job)
	s.putPending(job)
}

func (s *State) finishAllocation(c *Finish) {
	job := s.Job(c.Job)
	if job == nil || job.Finished() {
		return
	}
	job = edit(job)
	if c.Exit != nil {
		job.Exit = *c.Exit
	}
	switch {
	case job.Completing:
		s.put(job)
	case doomed(job):
		s.endPreempted(job)
	case c.Exit == nil || job.State == model.Pending:
		job.CancelledBy = new(job.Owner.UID)
		s.end(job, model.Cancelled, model.ReasonNone)
	case job.Reason == model.ReasonOutOfMemory && job.Exit != model.ExitStatus{}:
		s.end(job, model.OutOfMemory, model.ReasonOutOfMemory)
	default:
		s.endByExit(job)
	}
}

// endByExit ends a job whose script or srun ended by itself.
func (s *State) endByExit(job *model.Job) {
	switch {
	case job.Exit.Signal != 0:
		s.end(job, model.Failed, model.ReasonRaisedSignal)
	case job.Exit.Code != 0:
		s.end(job, model.Failed, model.ReasonNonZeroExitCode)
	default:
		s.end(job, model.Completed, model.ReasonNone)
	}
}

// endByScript takes in the end of a job's batch script.
func (s *State) endByScript(job *model.Job, node string, result *model.StepResult) {
	job = edit(job)
	job.Exit, job.Failure = result.Exit, result.Failure
	switch {
	case !live(job):
		s.put(job)
	case doomed(job):
		s.endPreempted(job)
	case result.State == model.NodeFail:
		s.failOn(job, node)
	case result.State == model.Timeout:
		s.end(job, model.Timeout, model.ReasonTimeLimit)
	case result.State == model.OutOfMemory:
		s.end(job, model.OutOfMemory, model.ReasonOutOfMemory)
	case result.State == model.Cancelled:
		s.end(job, model.Cancelled, model.ReasonNone)
	case result.State == model.Failed:
		s.end(job, model.Failed, model.ReasonJobLaunchFailure)
	default:
		s.endByExit(job)
	}
}
