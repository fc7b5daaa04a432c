package state

import (
	"slices"

	"cluster/runtime/model"
)

// StepRefusal tells why a job, which may be nil, cannot have a new step.
func (v *View) StepRefusal(job *model.Job) error {
	switch {
	case job == nil:
		return model.CodeInvalidJobID.Err()
	case job.State == model.Pending:
		return model.CodeJobPending.Err()
	case job.State == model.Suspended, job.State == model.Running && job.Configuring:
		return model.CodeDisabled.Err()
	case job.State != model.Running:
		return model.CodeAlreadyDone.Err()
	case int(job.NextStep) >= v.Site.Settings.MaxStepCount:
		return model.CodeStepLimit.Err()
	}
	return nil
}

func (s *State) addStep(c *AddStep) (model.StepID, error) {
	step := c.Step
	job := s.Job(step.Attempt.Job)
	if err := s.StepRefusal(job); err != nil {
		return 0, err
	}
	if job.Attempt() != step.Attempt || job.NextStep != step.ID {
		return 0, model.CodeNodesBusy.Err()
	}
	for i := range step.Shares {
		if !s.Holds(step.Shares[i].Node, job.ID) {
			return 0, model.CodeNodeUnavailable.Err()
		}
	}
	job = edit(job)
	job.NextStep, job.NextStepNode = job.NextStep+1, c.NextNode
	s.jobs.Set(job.ID, job) // no index, and nothing in the accounts, depends on these
	step.State, step.Started = model.Running, s.now
	s.putStep(job, step)
	return step.ID, nil
}

// putStep stores a running step, or drops one that has ended. Both go into the accounts.
func (s *State) putStep(job *model.Job, step *model.Step) {
	if step.State == model.Running {
		s.steps.Set(pairOf(job.ID, step.ID), step)
	} else {
		s.steps.Delete(pairOf(job.ID, step.ID))
	}
	s.Outbox = append(s.Outbox, model.Record{Serial: job.Serial, Step: step})
	s.effects.Changed = append(s.effects.Changed, job.ID)
}

func (s *State) cancelStep(step *model.Step) {
	changed := *step
	changed.Cancel = true
	s.steps.Set(pairOf(step.Attempt.Job, step.ID), &changed)
	s.notify(step.Attempt, step.Shares)
}

// endStepOn takes in the end of a step's part on a node, unless it has done so already.
func (s *State) endStepOn(node string, result *model.StepResult) bool {
	old := s.Step(result.Attempt.Job, result.Step)
	if old == nil || old.Attempt != result.Attempt {
		return false
	}
	i := model.ShareOn(old.Shares, node)
	if i < 0 || old.Shares[i].Released {
		return false
	}
	step := *old
	step.Shares = slices.Clone(old.Shares)
	step.Shares[i].Released = true
	step.Exit = step.Exit.Worse(result.Exit)
	step.Usage.Add(result.Usage)
	if step.Ending <= model.Completed || result.State == model.OutOfMemory {
		step.Ending = endingOf(&step, result)
	}
	if !allReleased(step.Shares) {
		s.steps.Set(pairOf(step.Attempt.Job, step.ID), &step)
		return true
	}
	step.State, step.Ended = finalState(&step), s.endedAt(step.Started, result)
	job := s.Job(step.Attempt.Job)
	s.putStep(job, &step)
	if step.ID != model.BatchStep {
		s.noteStep(job, &step, result.Failure)
	}
	return true
}

// endedAt trusts a node's word on when something ended, which may be long ago if the controller was away.
func (s *State) endedAt(started model.Time, result *model.StepResult) model.Time {
	if result.Ended == 0 {
		return s.now
	}
	return min(max(result.Ended, started), s.now)
}

// endingOf judges by their own exit status the tasks that were told to end with their job, as Slurm does: they
// may have caught the signal. A result that has neither status nor usage is of tasks that never ran, or were lost.
func endingOf(step *model.Step, result *model.StepResult) model.JobState {
	ran := result.Exit != model.ExitStatus{} || result.Usage.UserMicros+result.Usage.SystemMicros > 0
	if result.State == model.Cancelled && ran && !step.Cancel {
		return model.Completed
	}
	return result.State
}

func finalState(step *model.Step) model.JobState {
	switch {
	case step.Ending == model.Timeout && step.TimeLimit == 0 && step.Exit.Signal == 0 && step.Exit.Code != 0:
		return model.Failed
	case step.Ending == model.Timeout && step.TimeLimit == 0: // it was the job's time that ran out
		return model.Cancelled
	case step.Ending.Final() && step.Ending != model.Completed:
		return step.Ending
	case step.Exit.Signal != 0:
		return model.Cancelled
	case step.Exit.Code != 0:
		return model.Failed
	}
	return model.Completed
}

// noteStep carries the end of a numbered step over to its job.
func (s *State) noteStep(job *model.Job, step *model.Step, failure string) {
	if step.State == model.Completed {
		return
	}
	job = edit(job)
	job.DerivedExit = job.DerivedExit.Worse(step.Exit)
	if !job.Spec.Batch && failure != "" {
		job.Failure = failure
	}
	// An srun's own job shares its step's fate, whichever of the two ends is heard of first.
	if !job.Spec.Batch && step.State == model.OutOfMemory {
		job.Reason = model.ReasonOutOfMemory
		if job.State == model.Failed {
			job.State = model.OutOfMemory
		}
	}
	if deadline := s.Deadline(job); !job.Spec.Batch && step.Ending == model.Timeout && deadline != 0 && live(job) && step.TimeLimit == 0 {
		s.end(job, model.Timeout, model.ReasonTimeLimit)
		return
	}
	s.put(job)
}
