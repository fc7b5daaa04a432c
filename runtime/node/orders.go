package node

import (
	"time"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/wire"
)

// attempt is one run of a job on this node. The node's mutex guards it.
type attempt struct {
	id        model.Attempt
	job       *model.Job // nil if its record was damaged; it is then ending
	control   wire.Control
	ending    model.JobState // unless Pending, no further step starts
	steps     map[model.StepID]*step
	running   map[model.StepID]*step // those without a result
	released  bool
	forgotten bool // it stays only until its steps have been killed
	hooks     hooks
}

func (n *node) add(id model.Attempt, job *model.Job) *attempt {
	a := &attempt{id: id, job: job, steps: map[model.StepID]*step{}, running: map[model.StepID]*step{}}
	n.attempts[id] = a
	n.wakeWaiters()
	return a
}

func (a *attempt) end(state model.JobState) {
	if a.ending == model.Pending {
		a.ending = state
		a.notify()
	}
}

func (a *attempt) notify() {
	for _, s := range a.running {
		s.notify()
	}
}

func (n *node) carryOut(orders []wire.Order) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, order := range orders {
		switch {
		case order.Setup != nil:
			n.configure(order.Setup)
		case order.Start != nil:
			n.start(order.Start)
		case order.Control != nil:
			n.control(order.Control)
		case order.Signal != nil:
			n.signal(order.Signal)
		case order.Forget != nil:
			n.forget(*order.Forget)
		}
	}
}

func (n *node) start(order *wire.Start) {
	id := order.Job.Attempt()
	if n.attempts[id] != nil {
		return
	}
	a := n.add(id, order.Job)
	a.control = order.Control
	if n.setup.Settings.Hooks.PrologAtStart && order.Control.End == model.Pending {
		n.startProlog(a)
	}
	if order.Payload != nil && order.Control.End == model.Pending {
		n.launch(a, &link.Assignment{Payload: order.Payload})
	}
	order.Control.Attempt = id
	n.control(&order.Control)
}

func (n *node) control(order *wire.Control) {
	a := n.attempts[order.Attempt]
	if a == nil {
		if order.End != model.Pending {
			n.unsent.Released = append(n.unsent.Released, order.Attempt)
			signal(n.news)
		}
		return
	}
	a.control = *order
	for _, id := range order.Cancel {
		if s := a.steps[id]; s != nil {
			s.cancelled = true
			continue
		}
		result := model.StepResult{Attempt: a.id, Step: id, State: model.Cancelled, Ended: model.TimeOf(time.Now())}
		n.keep(a.job, &result)
		n.finish(a, a.addStep(id, 0), result)
	}
	a.end(order.End)
	a.notify()
	n.settle(a)
}

func (n *node) signal(order *wire.SignalOrder) {
	a := n.attempts[order.Attempt]
	if a == nil {
		return
	}
	for id, s := range a.running {
		batch := id == model.BatchStep
		covered := order.Scope == model.ScopeFull || batch == (order.Scope == model.ScopeBatch)
		if order.Step != nil && *order.Step != id || order.Step == nil && !covered {
			continue
		}
		select {
		case s.signals <- link.Signal{Signal: order.Signal, TasksOnly: batch && order.Scope == model.ScopeBatch}:
		default:
			n.Log.Warn("dropped a signal for a shepherd that is behind", "job", a.id.Job, "step", id)
		}
	}
}

func (n *node) forget(id model.Attempt) {
	const remembered = 256
	if len(n.forgotten) == remembered {
		n.forgotten = n.forgotten[1:]
	}
	n.forgotten = append(n.forgotten, id)
	n.wakeWaiters()
	if a := n.attempts[id]; a != nil {
		a.forgotten = true
		a.end(model.Cancelled)
		a.notify()
		n.settle(a)
	}
}

// finish takes a step's result. The end of the script ends the job.
func (n *node) finish(a *attempt, s *step, result model.StepResult) {
	s.conclude(&result)
	delete(a.running, s.id)
	if !a.forgotten {
		n.unsent.Results = append(n.unsent.Results, result)
		signal(n.news)
	}
	if s.id == model.BatchStep && (result.State == model.Timeout || result.State == model.NodeFail) {
		a.end(result.State)
	} else if s.id == model.BatchStep {
		a.end(model.Cancelled)
	}
	n.settle(a)
}

// settle releases or drops an attempt that is ending, once it has no step left.
func (n *node) settle(a *attempt) {
	switch {
	case a.ending == model.Pending || len(a.running) > 0 || n.heldByHooks(a):
	case a.forgotten:
		for id := range a.steps {
			n.spool.Remove(a.id, id)
		}
		delete(n.attempts, a.id)
	case !a.released:
		a.released = true
		n.unsent.Released = append(n.unsent.Released, a.id)
		signal(n.news)
	}
}

// controlOf tells a step's shepherd how the step should be.
func (n *node) controlOf(a *attempt, s *step) link.Control {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return link.Control{
		Deadline: a.control.Deadline, WarnAt: a.warnAt(), Suspended: a.control.Suspended && a.ending == model.Pending,
		End: a.ending, Cancel: s.cancelled, Abandon: a.forgotten || n.stopping,
	}
}

// warnAt returns when the signal of --signal is due, or zero.
func (a *attempt) warnAt() model.Time {
	// A warning that is due as the job begins would kill it before it could set its trap.
	const earliest = 10 * model.Second
	limit := a.control.Limit
	if limit == 0 {
		limit = a.control.Deadline
	}
	if a.job == nil || a.job.Spec.Warning.Signal == 0 || limit == 0 {
		return 0
	}
	if due := limit.Add(-a.job.Spec.Warning.Before); due > a.job.Started.Add(model.Second) {
		return due
	}
	return a.job.Started.Add(earliest)
}
