package state

import (
	"crypto/sha256"
	"strings"

	"cluster/runtime/controller/priority"
	"cluster/runtime/model"
)

func (s *State) submit(c *Submit) (model.JobID, error) {
	job := c.Job
	if s.jobs.Len() >= s.Site.Settings.MaxJobCount {
		return 0, model.CodeQueueFull.With("the queue holds as many jobs as MaxJobCount allows")
	}
	depends, err := s.ResolveDependencies(job.Depends)
	if err != nil {
		return 0, err
	}
	if job.ID = s.NextJobID(); job.ID == 0 {
		return 0, model.CodeQueueFull.With("every job ID up to MaxJobId is in use")
	}
	if err := s.admitToAccount(job); err != nil {
		return 0, err
	}
	s.LastJobID, job.Serial, job.Submitted, job.Depends = job.ID, s.newSerial(), s.now, depends
	if job.Array != nil {
		job.Array.ID = job.ID
	}
	if c.Payload != nil {
		job.Script, job.Env = s.store(c.Payload.Script), s.store(c.Payload.Env)
	}
	s.effects.Jobs.Submitted += tasksOf(job)
	s.putWithDependencies(job)
	return job.ID, nil
}

// NextJobID returns the ID that the next job gets, or zero if none is free.
func (v *View) NextJobID() model.JobID {
	first, last := v.Site.Settings.FirstJobID, v.Site.Settings.MaxJobID
	id := v.LastJobID
	for range v.jobs.Len() + v.arrays.Len() + 1 {
		if id++; id < first || id > last {
			id = first
		}
		if !v.Known(model.JobRef{ID: id}) {
			return id
		}
	}
	return 0
}

func (s *State) newSerial() model.Serial {
	s.LastSerial++
	return s.LastSerial
}

// store keeps a script or environment. The record that is put next counts as its first user.
func (s *State) store(data []byte) model.Hash {
	sum := sha256.Sum256(data)
	hash := model.Hash(sum[:])
	if _, found := s.blobs.Get(hash); !found {
		s.blobs.Set(hash, blob{data: data})
	}
	return hash
}

// putPending stores a pending job after working out its priority, and what it waits for besides resources.
func (s *State) putPending(job *model.Job) {
	detail := job.Detail
	job.Priority, job.Reason, job.Detail = s.priority(job), model.ReasonNone, ""
	switch {
	case job.Hold == model.HeldByAdmin:
		job.Reason, job.Detail = model.ReasonJobHeldAdmin, detail
	case job.Hold == model.HeldByUser:
		job.Reason, job.Detail = model.ReasonJobHeldUser, detail
	case neverSatisfied(job.Depends):
		job.Reason = model.ReasonDependencyNeverSatisfied
	case len(job.Depends.List) > 0:
		job.Reason = model.ReasonDependency
	case job.Spec.Begin > s.now:
		job.Reason = model.ReasonBeginTime
	}
	job.Started = 0
	if job.Spec.Begin > s.now {
		job.Eligible, job.Started = job.Spec.Begin, job.Spec.Begin
	} else if job.Reason != model.ReasonNone {
		job.Eligible = 0
	} else if job.Eligible == 0 || job.Eligible > s.now {
		job.Eligible = s.now
	}
	job.Aged = job.Eligible != 0 && s.now.Sub(job.Eligible) >= s.Site.Settings.Weights.MaxAge
	s.put(job)
}

// priority returns what is stored as a job's priority: zero if it is held, and otherwise what it has apart
// from its standing. While a job waits, replies carry the whole instead.
func (s *State) priority(job *model.Job) uint32 {
	name, _, _ := strings.Cut(job.Partition, ",")
	partition := s.Site.Partition(name)
	switch {
	case job.Hold != model.NotHeld:
		return 0
	case partition == nil:
		return 1
	}
	return priority.Shown(priority.Of(s.Site, partition, job, model.Standing{}, s.now))
}

// singleOut gives one waiting task a record of its own, which the caller must put. The array's last task
// takes over the waiting record. It returns nil if there is no job ID for it.
func (s *State) singleOut(waiting *model.Job, task model.TaskID) *model.Job {
	job, array := edit(waiting), *waiting.Array
	array.Task, array.Waiting, job.Array = task, nil, &array
	rest := waiting.Array.Waiting.Without(task)
	if len(rest) == 0 {
		return job
	}
	if job.ID = s.NextJobID(); job.ID == 0 {
		return nil
	}
	s.LastJobID, job.Serial = job.ID, s.newSerial()
	s.watch(job)
	s.put(withWaiting(waiting, rest))
	return job
}

func withWaiting(waiting *model.Job, tasks model.TaskSet) *model.Job {
	job, array := edit(waiting), *waiting.Array
	array.Waiting, job.Array = tasks, &array
	return job
}
