package state

import "cluster/runtime/model"

// putChanged stores a job that a user has changed, in whatever state it is.
func (s *State) putChanged(job *model.Job) {
	if job.State == model.Pending {
		s.putPending(job)
		return
	}
	switch {
	case job.Hold == model.HeldByAdmin:
		job.Reason = model.ReasonJobHeldAdmin
	case job.Hold == model.HeldByUser:
		job.Reason = model.ReasonJobHeldUser
	case job.Reason == model.ReasonJobHeldAdmin || job.Reason == model.ReasonJobHeldUser:
		job.Reason = model.ReasonNone
	}
	if job.State == model.Suspended {
		job.Priority = 0
	} else if job.Priority == 0 || job.Hold != model.NotHeld || job.Spec.Priority != 0 { // else it keeps what it started with
		job.Priority = s.priority(job)
	}
	s.put(job)
}

// holdBy puts on the hold that the actor may: an administrator's binds the job's owner.
func (s *State) holdBy(job *model.Job, asUser bool) {
	switch {
	case s.actor.Admin && !asUser:
		job.Hold = model.HeldByAdmin
	case s.actor.Admin || job.Hold != model.HeldByAdmin:
		job.Hold = model.HeldByUser
	}
}

// hold keeps a job from starting; a running one, from starting again.
func (s *State) hold(job *model.Job, asUser bool) model.Code {
	if job.State.Final() {
		return model.CodeJobFinished
	}
	s.holdBy(job, asUser)
	s.putChanged(job)
	return model.CodeOK
}

func (s *State) releaseHold(job *model.Job) model.Code {
	switch {
	case job.State.Final():
		return model.CodeJobFinished
	case job.Hold == model.HeldByAdmin && !s.actor.Admin:
		return model.CodeAccessDenied
	}
	if job.Hold != model.NotHeld && job.Spec.Priority != 0 { // the way back from a fixed priority
		job.Spec = new(*job.Spec)
		job.Spec.Priority = 0
	}
	job.Hold = model.NotHeld
	if job.State == model.Pending && s.review(job, nil) { // a singleton is not judged while it is held
		s.putReviewed(job)
	} else {
		s.putChanged(job)
	}
	return model.CodeOK
}

func (s *State) requeue(job *model.Job, hold bool) model.Code {
	switch {
	case job.State == model.Pending:
		return model.CodeJobPending
	case !job.Spec.Batch:
		return model.CodeBatchOnly
	case !job.Requeue:
		return model.CodeDisabled
	case isWaitingTasks(job) && job.ID != job.Array.ID:
		return model.CodeAlreadyDone // only the array's own record can hold waiting tasks
	}
	if job.State == model.Suspended && !job.Lends() {
		job.Hold = model.HeldByAdmin // whoever suspended it did not want it to run
	} else if hold {
		s.holdBy(job, true)
		job.RequeueHold = true
	}
	switch {
	case live(job):
		s.end(job, model.Requeued, model.ReasonNone)
	case job.Completing:
		job.State, job.FailedNode = model.Requeued, ""
		s.put(job)
	default:
		s.restart(job)
	}
	return model.CodeOK
}

// suspend stops a job's processes. It keeps its resources, so resuming it never overloads a node.
func (s *State) suspend(job *model.Job) model.Code {
	switch {
	case job.State == model.Pending:
		return model.CodeJobPending
	case job.State == model.Suspended:
		return model.CodeOK
	case job.State != model.Running:
		return model.CodeAlreadyDone
	}
	job.State, job.SuspendedAt = model.Suspended, s.now
	s.putChanged(job)
	s.notify(job.Attempt(), job.Shares)
	return model.CodeOK
}

func (s *State) resume(job *model.Job) model.Code {
	switch {
	case job.State == model.Pending:
		return model.CodeJobPending
	case job.State == model.Running:
		return model.CodeJobNotSuspended
	case job.Lends():
		return model.CodeDisabled // it resumes by itself, when its CPUs are free
	case job.State != model.Suspended:
		return model.CodeAlreadyDone
	}
	job.Suspended += max(s.now.Sub(job.SuspendedAt), 0)
	job.State, job.SuspendedAt = model.Running, s.now
	job.Ended = endOfTime(job)
	s.putChanged(job)
	s.notify(job.Attempt(), job.Shares)
	return model.CodeOK
}
