package shepherd

import (
	"time"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
)

// clocks are a step's timers. One that is not running is nil.
type clocks struct {
	limit    <-chan time.Time // the time limit
	warning  <-chan time.Time // the signal of --signal
	kill     <-chan time.Time // the next round of SIGKILL
	patience <-chan time.Time // the end of waiting for srun

	killPause   time.Duration // before the next round
	warned      bool
	suspendedAt time.Time
	suspended   time.Duration // in all, before suspendedAt
}

// deadline returns when the time of the job or of the step is up, if it ever is.
func (r *run) deadline() (deadline time.Time, limited bool) {
	if r.control.Suspended {
		return deadline, false
	}
	deadline, limited = r.control.Deadline.Std(), r.control.Deadline != 0
	if r.Step != nil && r.Step.TimeLimit != 0 && r.Step.TimeLimit < model.Unlimited {
		own := r.Step.Started.Add(r.Step.TimeLimit + model.Second).Std().Add(r.suspended) // Started is rounded down
		if !limited || own.Before(deadline) {
			return own, true
		}
	}
	return deadline, limited
}

func (r *run) setClocks() {
	r.limit, r.warning = nil, nil
	if deadline, limited := r.deadline(); limited {
		r.limit = time.After(time.Until(deadline))
	}
	due := r.control.WarnAt
	if due == 0 || r.control.Suspended || r.Job.Spec.Warning.BatchOnly != (r.Step == nil) {
		return
	}
	if r.warned && time.Until(due.Std()) <= 0 || r.Step != nil && r.Step.Started > due {
		return // the job has had its warning
	}
	r.warning = time.After(time.Until(due.Std()))
}

// checkTime ends the step if its time is up.
func (r *run) checkTime() {
	if deadline, limited := r.deadline(); limited && !time.Now().Before(deadline) {
		r.limit = nil
		r.end(model.Timeout, r.Host.KillWait.Std())
	} else if limited {
		r.limit = time.After(time.Until(deadline)) // the clock may have been set back
	}
}

func (r *run) warn() {
	r.warning, r.warned = nil, true
	if r.ending == model.Pending {
		r.deliver(link.Signal{Signal: r.Job.Spec.Warning.Signal, TasksOnly: r.Step == nil})
	}
}

// losePatience bounds the wait for srun, which may be stopped or have a reader that never reads.
func (r *run) losePatience() {
	const least = 2 * time.Second
	if r.patience == nil {
		r.patience = time.After(max(r.Host.KillWait.Std(), least))
	}
}
