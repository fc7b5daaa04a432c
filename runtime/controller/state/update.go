package state

import (
	"slices"

	"cluster/runtime/controller/admission"
	"cluster/runtime/model"
)

// update applies scontrol update to a copy of a job: all of it, or nothing.
func (s *State) update(job *model.Job, u *model.JobUpdate) model.Code {
	if job.State.Final() {
		return model.CodeJobFinished
	}
	reshapes := changesRequest(u)
	if job.State != model.Pending && (reshapes || changesStart(u)) {
		return model.CodeJobNotPending
	}
	job.Spec = new(*job.Spec)
	updateLabels(job, u)
	updateRequest(job, u)
	for _, part := range [...]func(*model.Job, *model.JobUpdate) model.Code{
		s.updatePriority, s.updateTimeLimit, s.updateThrottle, s.updateDependencies,
	} {
		if code := part(job, u); code != model.CodeOK {
			return code
		}
	}
	if job.Spec.Msgsize()+len(job.AdminComment) > model.MaxSpecBytes {
		return model.CodeTooLarge
	}
	if reshapes {
		if err := admission.Resolve(s.Site, job, admission.Submitter{Admin: s.actor.Admin}); err != nil {
			return model.CodeOf(err)
		}
	}
	if u.Dependency != nil {
		s.putWithDependencies(job)
	} else {
		s.putChanged(job)
	}
	if live(job) {
		s.notify(job.Attempt(), job.Shares)
	}
	return model.CodeOK
}

// changesRequest reports whether an update touches what admission checks.
func changesRequest(u *model.JobUpdate) bool {
	return u.Partition != nil || u.Account != nil || u.QOS != nil || u.Reservation != nil || u.Licenses != nil ||
		u.TimeMin != nil || u.MinNodes != nil || u.MaxNodes != nil || u.CPUs != nil || u.Tasks != nil ||
		u.TasksPerNode != nil || u.CPUsPerTask != nil || u.MinCPUsPerNode != nil || u.Memory != nil ||
		u.TmpDisk != nil || u.Gres != nil || u.NodeList != nil || u.Exclude != nil || u.Constraint != nil ||
		u.Prefer != nil || u.Contiguous != nil || u.Oversubscribe != nil
}

// changesStart reports whether an update touches when or how the job starts.
func changesStart(u *model.JobUpdate) bool {
	return u.Dependency != nil || u.Begin != nil || u.Deadline != nil || u.WorkDir != nil ||
		u.Stdin != nil || u.Stdout != nil || u.Stderr != nil
}

func updateLabels(job *model.Job, u *model.JobUpdate) {
	spec := job.Spec
	set(&spec.Name, u.Name)
	set(&spec.WCKey, u.WCKey)
	set(&spec.Comment, u.Comment)
	set(&spec.Extra, u.Extra)
	set(&spec.MailUser, u.MailUser)
	set(&spec.MailType, u.MailType)
	set(&spec.Begin, u.Begin)
	set(&spec.Deadline, u.Deadline)
	set(&spec.WorkDir, u.WorkDir)
	set(&spec.IO.Stdin, u.Stdin)
	set(&spec.IO.Stdout, u.Stdout)
	set(&spec.IO.Stderr, u.Stderr)
	set(&job.Requeue, u.Requeue)
	job.Requeue = job.Requeue && spec.Batch
}

func updateRequest(job *model.Job, u *model.JobUpdate) {
	spec, r := job.Spec, &job.Spec.Resources
	set(&job.Partition, u.Partition)
	set(&spec.Partition, u.Partition)
	set(&spec.Account, u.Account)
	set(&spec.QOS, u.QOS)
	set(&spec.Reservation, u.Reservation)
	set(&spec.Licenses, u.Licenses)
	set(&spec.TimeMin, u.TimeMin)
	set(&r.MinNodes, u.MinNodes)
	set(&r.MaxNodes, u.MaxNodes)
	set(&r.Tasks, u.Tasks)
	set(&r.TasksPerNode, u.TasksPerNode)
	set(&r.CPUsPerTask, u.CPUsPerTask)
	set(&r.MinCPUsPerNode, u.MinCPUsPerNode)
	set(&r.Memory, u.Memory)
	set(&r.TmpDisk, u.TmpDisk)
	set(&r.NodeList, u.NodeList)
	set(&r.Exclude, u.Exclude)
	set(&r.Constraint, u.Constraint)
	set(&r.Prefer, u.Prefer)
	set(&r.Contiguous, u.Contiguous)
	set(&r.Oversubscribe, u.Oversubscribe)
	if u.CPUs != nil && u.Tasks == nil {
		perTask := max(r.CPUsPerTask, 1)
		r.Tasks = (*u.CPUs + perTask - 1) / perTask
	}
	if u.MinNodes != nil && r.Tasks > 0 {
		r.Tasks = max(r.Tasks, r.MinNodes)
	}
	if u.Gres != nil {
		r.Gres = slices.DeleteFunc(slices.Clone(r.Gres), func(g model.GresRequest) bool { return g.Per == model.PerNode })
		r.Gres = append(r.Gres, *u.Gres...)
	}
}

// updatePriority lets a user only lower a job's standing.
func (s *State) updatePriority(job *model.Job, u *model.JobUpdate) model.Code {
	if !s.actor.Admin && (u.AdminComment != nil || u.Nice != nil && *u.Nice < job.Spec.Nice && *u.Nice < 0 ||
		u.Priority != nil && *u.Priority > job.Priority) {
		return model.CodeAccessDenied
	}
	set(&job.AdminComment, u.AdminComment)
	set(&job.Spec.Nice, u.Nice)
	if u.Priority != nil && *u.Priority == 0 {
		s.holdBy(job, false)
	} else if u.Priority != nil {
		job.Spec.Priority, job.Hold = *u.Priority, model.NotHeld
	}
	return model.CodeOK
}

// updateTimeLimit lets a user only shorten the limit.
func (s *State) updateTimeLimit(job *model.Job, u *model.JobUpdate) model.Code {
	limit := job.TimeLimit
	switch {
	case u.TimeLimit != nil:
		limit = *u.TimeLimit
	case u.TimeLimitDelta != nil && limit < model.Unlimited:
		limit += *u.TimeLimitDelta
	case u.EndTime != nil && !live(job):
		return model.CodeJobNotRunning
	case u.EndTime != nil && *u.EndTime > s.now:
		limit = u.EndTime.Sub(job.Started) - job.Suspended
	case u.EndTime != nil || u.TimeLimitDelta != nil:
		return model.CodeInvalidTimeLimit
	default:
		return model.CodeOK
	}
	if limit == 0 && u.TimeLimit != nil {
		limit = model.Unlimited
	}
	switch {
	case limit <= 0 || limit > model.Unlimited || limit < job.Spec.TimeMin:
		return model.CodeInvalidTimeLimit
	case limit > job.TimeLimit && !s.actor.Admin:
		return model.CodeAccessDenied
	}
	job.TimeLimit, job.Spec.TimeLimit = limit, limit
	if live(job) {
		job.Ended = endOfTime(job)
	}
	return model.CodeOK
}

func (s *State) updateThrottle(job *model.Job, u *model.JobUpdate) model.Code {
	if u.ArrayThrottle == nil {
		return model.CodeOK
	}
	if job.Array == nil || *u.ArrayThrottle < 0 {
		return model.CodeInvalidArray
	}
	job.Array = new(*job.Array)
	job.Array.Throttle = *u.ArrayThrottle
	return model.CodeOK
}

func (s *State) updateDependencies(job *model.Job, u *model.JobUpdate) model.Code {
	if u.Dependency == nil {
		return model.CodeOK
	}
	deps, err := model.ParseDependencies(*u.Dependency)
	if err == nil {
		deps, err = s.ResolveDependencies(deps)
	}
	if err != nil {
		return model.CodeDependency
	}
	if s.circular(job, deps) {
		return model.CodeCircularDependency
	}
	job.Depends, job.Spec.Dependency = deps, *u.Dependency
	return model.CodeOK
}
