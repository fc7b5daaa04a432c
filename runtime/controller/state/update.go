package state

import (
	"slices"
	"strings"

	"cluster/runtime/controller/admission"
	"cluster/runtime/model"
)

// update applies scontrol update to a copy of a job: all of it, or nothing.
func (s *State) update(job *model.Job, u *model.JobUpdate) model.Code {
	u = withoutNoOps(job, *u)
	if code := s.checkUpdate(job, u); code != model.CodeOK {
		return code
	}
	old := *job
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
	if job.State == model.Pending && (changesRequest(u) || u.QOS != nil || u.TimeMin != nil) {
		by := admission.Submitter{Admin: s.actor.Admin, Draft: true, Stays: u.Partition == nil, Reservation: s.Reservation(job.Spec.Reservation)}
		if err := admission.Resolve(s.Site, job, by); err != nil {
			return model.CodeOf(err)
		}
		if admission.Enrolls(s.Site, job) {
			job.Spec.Account = old.Spec.Account // only a submission enrolls
		}
	}
	if job.State == model.Pending && (changesRequest(u) || u.QOS != nil) {
		if err := s.CheckSubmitLimits(job, &old, s.now); err != nil {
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

// withoutNoOps lets an update name the partition and the size that a started job already has.
func withoutNoOps(job *model.Job, u model.JobUpdate) *model.JobUpdate {
	if job.State != model.Pending && is(u.Partition, job.Partition) {
		u.Partition = nil
	}
	if job.State != model.Pending && is(u.MinNodes, len(job.Shares)) {
		u.MinNodes, u.MaxNodes = nil, nil
	}
	return &u
}

// checkUpdate refuses what the job's state or the actor's rights rule out, and values that are never valid.
func (s *State) checkUpdate(job *model.Job, u *model.JobUpdate) model.Code {
	started := job.State != model.Pending
	switch {
	case job.State.Final():
		return model.CodeJobFinished
	case started && u.MinNodes != nil:
		return model.CodeNotSupported // a running job cannot be resized
	case started && (changesRequest(u) || changesStart(u)):
		return model.CodeJobNotPending
	case started && is(u.QOS, ""):
		return model.CodeInvalidQOS
	case u.Deadline != nil && *u.Deadline < s.now, u.EndTime != nil && started && *u.EndTime <= s.now:
		return model.CodeInvalidTime
	case is(u.Partition, ""):
		return model.CodeInvalidPartition
	case is(u.MinNodes, 0):
		return model.CodeInvalidNodeCount
	case is(u.CPUsPerTask, 0) || is(u.CPUs, 0):
		return model.CodeInvalidCPUCount
	case s.overreaches(job, u), !s.actor.Admin && (u.AdminComment != nil || u.Contiguous != nil || u.Deadline != nil ||
		u.Oversubscribe != nil || u.TasksPerNode != nil):
		return model.CodeAccessDenied
	}
	return model.CodeOK
}

// is reports whether an update gives a field this value.
func is[T comparable](field *T, value T) bool { return field != nil && *field == value }

// changesRequest reports whether an update touches what admission checks.
func changesRequest(u *model.JobUpdate) bool {
	return u.Partition != nil || u.Account != nil || u.Reservation != nil || u.Licenses != nil ||
		u.MinNodes != nil || u.MaxNodes != nil || u.CPUs != nil || u.Tasks != nil ||
		u.TasksPerNode != nil || u.CPUsPerTask != nil || u.MinCPUsPerNode != nil || u.Memory != nil ||
		u.TmpDisk != nil || u.Gres != nil || u.NodeList != nil || u.Exclude != nil || u.Constraint != nil ||
		u.Prefer != nil || u.Contiguous != nil || u.Oversubscribe != nil ||
		u.SocketsPerNode != nil || u.CoresPerSocket != nil || u.ThreadsPerCore != nil
}

// changesStart reports whether an update touches when or how the job starts.
func changesStart(u *model.JobUpdate) bool {
	return u.Dependency != nil || u.Begin != nil || u.WCKey != nil || u.WorkDir != nil ||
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
	if u.QOS != nil {
		spec.QOS = strings.ToLower(*u.QOS)
	}
	set(&spec.Reservation, u.Reservation)
	set(&spec.Licenses, u.Licenses)
	set(&spec.TimeMin, u.TimeMin)
	set(&r.MinNodes, u.MinNodes)
	set(&r.MaxNodes, u.MaxNodes)
	set(&r.Tasks, u.Tasks)
	set(&r.TasksPerNode, u.TasksPerNode)
	set(&r.CPUsPerTask, u.CPUsPerTask)
	set(&r.MinCPUsPerNode, u.MinCPUsPerNode)
	set(&r.SocketsPerNode, u.SocketsPerNode)
	set(&r.CoresPerSocket, u.CoresPerSocket)
	set(&r.ThreadsPerCore, u.ThreadsPerCore)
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
	if u.MinNodes != nil {
		r.NodeCounts = nil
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
	if u.Priority != nil && *u.Priority != 0 && job.Hold != model.NotHeld {
		return model.CodeJobHeld
	}
	if !s.actor.Admin && (u.Nice != nil && *u.Nice < job.Spec.Nice && *u.Nice < 0 ||
		u.Priority != nil && *u.Priority > job.Priority) {
		return model.CodeAccessDenied
	}
	set(&job.AdminComment, u.AdminComment)
	set(&job.Spec.Nice, u.Nice)
	if u.Priority != nil && *u.Priority == 0 {
		s.holdBy(job, false)
	} else if u.Priority != nil {
		job.Spec.Priority, job.Spec.Nice = *u.Priority, 0
	}
	return model.CodeOK
}

// updateTimeLimit lets a user lengthen the limit only while the job waits, and as far as its partition allows.
func (s *State) updateTimeLimit(job *model.Job, u *model.JobUpdate) model.Code {
	limit := job.TimeLimit
	switch {
	case u.TimeLimit != nil:
		limit = *u.TimeLimit
	case u.TimeLimitDelta != nil && limit < model.Unlimited:
		limit += *u.TimeLimitDelta
	case u.EndTime != nil && !live(job):
		return model.CodeJobNotRunning
	case u.EndTime != nil:
		limit = u.EndTime.Sub(job.Started) - job.Suspended
	case u.TimeLimitDelta != nil:
		return model.CodeInvalidTimeLimit
	default:
		return model.CodeOK
	}
	if limit == 0 && u.TimeLimit != nil {
		limit = model.Unlimited
	}
	switch {
	case limit <= 0 || limit > model.Unlimited:
		return model.CodeInvalidTimeLimit
	case limit < job.Spec.TimeMin:
		return model.CodeInvalidTimeMin
	case limit > job.TimeLimit && !s.actor.Admin && (job.State != model.Pending || limit > s.maxTime(job)):
		return model.CodeAccessDenied
	}
	job.TimeLimit, job.Spec.TimeLimit = limit, limit
	job.Spec.TimeGranted = job.Spec.TimeGranted || s.actor.Admin
	if live(job) {
		job.Ended = endOfTime(job)
	}
	return model.CodeOK
}

// maxTime returns the longest limit of the first of a job's partitions.
func (s *State) maxTime(job *model.Job) model.Duration {
	name, _, _ := strings.Cut(job.Partition, ",")
	if p := s.Site.Partition(name); p != nil {
		return p.MaxTime
	}
	return 0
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
	if err != nil || slices.ContainsFunc(deps.List, func(dep model.Dependency) bool { return dep.Job == job.ID && job.Array == nil }) {
		return model.CodeDependency
	}
	if s.circular(job, deps) {
		return model.CodeCircularDependency
	}
	job.Depends, job.Spec.Dependency = deps, *u.Dependency
	return model.CodeOK
}
