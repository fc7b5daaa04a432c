package state

import (
	"slices"

	"cluster/runtime/model"
)

// maxErrors bounds the failures that one change reports.
const maxErrors = 100_000

func (s *State) changeJobs(c *ChangeJobs) (result Result) {
	fail := func(ref model.JobRef, code model.Code) {
		if code != model.CodeOK && len(result.Errors) < maxErrors {
			result.Errors = append(result.Errors, model.JobError{Job: ref, Code: code})
		}
	}
	whole, steps := c.Filter, []model.JobRef(nil)
	whole.Jobs = nil
	for _, ref := range c.Filter.Jobs {
		switch {
		case !s.Known(ref) || s.One(ref) == nil:
			fail(ref, model.CodeInvalidJobID)
		case ref.Step != nil:
			steps = append(steps, ref)
		default:
			whole.Jobs = append(whole.Jobs, ref)
			if missing := s.missingTasks(ref, c.Change.Action); len(missing) > 0 {
				fail(model.JobRef{ID: ref.ID, Tasks: missing}, model.CodeInvalidJobID)
			}
		}
	}
	if len(c.Filter.Jobs) == 0 || len(whole.Jobs) > 0 {
		for _, selection := range slices.Collect(s.Filter(&whole)) {
			if len(c.Filter.Jobs) > 0 || !selection.Job.State.Final() {
				result.Matched++
				fail(selection.ref(), s.changeSelection(selection, &c.Change))
			}
		}
	}
	for _, ref := range steps {
		for _, selection := range slices.Collect(s.Select(ref)) {
			if whole.Match(selection.Job) {
				result.Matched++
				fail(ref, s.changeStep(selection.Job, *ref.Step, &c.Change))
			}
		}
	}
	return result
}

// missingTasks returns the indexes of a reference that its array lacks. scancel does not mind them.
func (s *State) missingTasks(ref model.JobRef, action model.JobAction) model.TaskSet {
	if action == model.ActionCancel || action == model.ActionSignal || ref.Tasks.Count() < 2 {
		return nil
	}
	var waiting model.TaskSet
	if own := s.Job(ref.ID); own != nil && own.Array != nil {
		waiting = own.Array.Waiting
	}
	return ref.Tasks.Filter(func(task model.TaskID) bool {
		_, single := s.tasks.Get(pairOf(ref.ID, task))
		return !single && !waiting.Has(task)
	})
}

func (sel Selection) ref() model.JobRef {
	if sel.Tasks == nil {
		return sel.Job.Ref()
	}
	return model.JobRef{ID: sel.Job.Family(), Tasks: sel.Tasks}
}

// permission tells whether the actor may do this to a job at all, in the words that Slurm refuses with.
func (s *State) permission(job *model.Job, action model.JobAction) model.Code {
	switch {
	case s.actor.Admin || s.coordinates(job):
		return model.CodeOK
	case action == model.ActionSuspend || action == model.ActionResume:
		return model.CodeAccessDenied
	case s.actor.UID == job.Owner.UID:
		return model.CodeOK
	case action == model.ActionHold || action == model.ActionUserHold || action == model.ActionRelease || action == model.ActionUpdate:
		return model.CodeInvalidUser
	}
	return model.CodeAccessDenied
}

func (s *State) changeSelection(selection Selection, change *model.JobChange) model.Code {
	job := s.Job(selection.Job.ID)
	if code := s.permission(job, change.Action); code != model.CodeOK {
		return code
	}
	count := selection.Tasks.Count()
	if count == 0 || job.State != model.Pending || !isWaitingTasks(job) {
		return s.changeJob(job, change)
	}
	if cancels(change, job) && count < job.Array.Waiting.Count() {
		return s.cancelTasks(job, selection.Tasks)
	}
	changesPending := change.Action == model.ActionHold || change.Action == model.ActionUserHold ||
		change.Action == model.ActionRelease || change.Action == model.ActionUpdate
	if !changesPending || count == job.Array.Waiting.Count() {
		return s.changeJob(job, change)
	}
	if s.jobs.Len()+count > s.Site.Settings.MaxJobCount {
		return model.CodeQueueFull
	}
	for task := range selection.Tasks.All() {
		single := s.singleOut(s.Job(job.ID), task)
		if single == nil {
			return model.CodeQueueFull
		}
		s.put(single)
		if code := s.changeJob(single, change); code != model.CodeOK {
			return code
		}
	}
	return model.CodeOK
}

// cancelTasks cancels some of an array's waiting tasks. As in Slurm they leave the queue at once, but the
// accounts get a record of them.
func (s *State) cancelTasks(waiting *model.Job, tasks model.TaskSet) model.Code {
	var job *model.Job
	if tasks.Count() == 1 {
		job = s.singleOut(waiting, tasks[0].First)
	} else if id := s.NextJobID(); id != 0 {
		s.put(withWaiting(waiting, waiting.Array.Waiting.Filter(func(task model.TaskID) bool { return !tasks.Has(task) })))
		job = withWaiting(waiting, tasks)
		job.ID, job.Serial, s.LastJobID = id, s.newSerial(), id
	}
	if job == nil {
		return model.CodeQueueFull
	}
	code := s.cancel(job)
	s.purge(s.Job(job.ID))
	return code
}

// cancels reports whether a change ends a job. SIGKILL does, unless it is meant for a running script alone.
func cancels(change *model.JobChange, job *model.Job) bool {
	return change.Action == model.ActionCancel || change.Action == model.ActionSignal && change.Signal == model.SigKill &&
		(change.Scope != model.ScopeBatch || job.State == model.Pending)
}

func (s *State) changeJob(job *model.Job, change *model.JobChange) model.Code {
	job = edit(job)
	job.Revision++
	if cancels(change, job) {
		return s.cancel(job)
	}
	switch change.Action {
	case model.ActionSignal:
		return s.signal(job, change)
	case model.ActionHold, model.ActionUserHold:
		return s.hold(job, change.Action == model.ActionUserHold)
	case model.ActionRelease:
		return s.releaseHold(job)
	case model.ActionRequeue, model.ActionRequeueHold:
		return s.requeue(job, change.Action == model.ActionRequeueHold)
	case model.ActionSuspend:
		return s.suspend(job)
	case model.ActionResume:
		return s.resume(job)
	case model.ActionUpdate:
		if change.Update != nil {
			return s.update(job, change.Update)
		}
	}
	return model.CodeProtocol
}

func (s *State) cancel(job *model.Job) model.Code {
	if job.State.Final() {
		return model.CodeAlreadyDone
	}
	job.CancelledBy = new(s.actor.UID)
	switch job.State {
	case model.Requeued:
		job.State, job.Reason = model.Cancelled, model.ReasonNone
		s.put(job)
	case model.Pending:
		s.end(job, model.Cancelled, job.Reason)
	default:
		s.end(job, model.Cancelled, model.ReasonNone)
	}
	return model.CodeOK
}

func (s *State) signal(job *model.Job, change *model.JobChange) model.Code {
	switch {
	case job.State == model.Pending:
		return model.CodeJobPending
	case job.State == model.Suspended:
		return model.CodeJobSuspended // SIGCONT would wake it behind the controller's back
	case !live(job):
		return model.CodeAlreadyDone
	case change.Scope == model.ScopeBatch && !job.Spec.Batch:
		return model.CodeScriptMissing
	}
	if stops := change.Signal == model.SigStop; (stops || change.Signal == model.SigCont) && stops != job.Stopped {
		job.Stopped = stops
		s.put(job)
	}
	s.sendSignal(job.Attempt(), job.Shares, nil, change)
	return model.CodeOK
}

func (s *State) sendSignal(attempt model.Attempt, shares []model.Share, step *model.StepID, change *model.JobChange) {
	for i := range shares {
		if !shares[i].Released {
			s.effects.Signals = append(s.effects.Signals,
				Signal{Notice: Notice{shares[i].Node, attempt}, Step: step, Signal: change.Signal, Scope: change.Scope})
		}
	}
}

func (s *State) changeStep(job *model.Job, id model.StepID, change *model.JobChange) model.Code {
	step := s.Step(job.ID, id)
	switch code := s.permission(job, change.Action); {
	case code != model.CodeOK:
		return code
	case job.State.Final():
		return model.CodeAlreadyDone
	case step == nil:
		return model.CodeInvalidJobID
	case cancels(change, job):
		step = new(*step)
		step.CancelledBy = new(s.actor.UID)
		s.cancelStep(step)
	case change.Action == model.ActionSignal:
		s.sendSignal(step.Attempt, step.Shares, &id, change)
	default:
		return model.CodeNotSupported
	}
	return model.CodeOK
}
