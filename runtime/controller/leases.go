package controller

import (
	"sync"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// leaseKey names what an srun holds: a step, or with wholeJob its allocation.
type leaseKey struct {
	attempt model.Attempt
	step    model.StepID
}

// wholeJob is a step ID that no srun's step has.
const wholeJob = model.BatchStep

// leases finds the allocations and steps whose srun was cut off and has not come back.
type leases struct {
	lock    sync.Mutex
	holders map[leaseKey]int
	orphans map[leaseKey]model.Time // when each is given up
}

// newLeases starts a term with everything orphaned, until its srun resumes it.
func newLeases(view *state.View) *leases {
	l := &leases{holders: map[leaseKey]int{}, orphans: map[leaseKey]model.Time{}}
	expiry := now().Add(wire.LeaseGrace)
	for job := range view.Jobs() {
		if !job.Spec.Batch && !job.State.Final() {
			l.orphans[leaseKey{job.Attempt(), wholeJob}] = expiry
		}
		if job.NextStep == 0 {
			continue
		}
		for step := range view.Steps(job.ID) {
			if step.ID != model.BatchStep {
				l.orphans[leaseKey{step.Attempt, step.ID}] = expiry
			}
		}
	}
	return l
}

// hold keeps a lease until release is called, which is told whether there is anything left to hold.
func (l *leases) hold(key leaseKey) (release func(over bool)) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.holders[key]++
	delete(l.orphans, key)
	return func(over bool) {
		l.lock.Lock()
		defer l.lock.Unlock()
		if l.holders[key]--; l.holders[key] > 0 {
			return
		}
		delete(l.holders, key)
		if !over {
			l.orphans[key] = now().Add(wire.LeaseGrace)
		}
	}
}

func (l *leases) takeExpired(now model.Time) (expired []leaseKey) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for key, expiry := range l.orphans {
		if expiry <= now {
			expired = append(expired, key)
			delete(l.orphans, key)
		}
	}
	return expired
}

// abandon cancels what an srun has left behind.
func (l *leader) abandon(key leaseKey) error {
	view := l.view()
	job := view.Job(key.attempt.Job)
	if job == nil || job.Attempt() != key.attempt || job.State.Final() {
		return nil
	}
	if key.step == wholeJob && job.Spec.Detached && job.State != model.Pending && !job.Configuring {
		return nil
	}
	command := &state.Command{Finish: &state.Finish{Job: job.ID}}
	if key.step != wholeJob {
		if view.Step(job.ID, key.step) == nil {
			return nil
		}
		command = &state.Command{CancelStep: &state.CancelStep{Attempt: key.attempt, Step: key.step}}
	}
	_, err := l.ledger.Commit(command)
	return err
}
