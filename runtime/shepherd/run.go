package shepherd

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
	"cluster/runtime/wire"
)

// run is a step being tended. It is prepared, then its processes run, and then it waits for srun to take the
// last output. Only the goroutine in supervise touches it.
type run struct {
	*shepherd
	*link.Assignment
	result  model.StepResult
	control link.Control // the latest; the Assignment has the first
	feed    *feed        // nil for the batch step

	prepared    chan *launch  // nil once it has delivered
	launch      *launch       // nil until then
	running     map[int]*task // by process ID
	delayed     []link.Signal // signals that came before the tasks started
	ending      model.JobState
	endedBySrun bool
	window      *wire.Window // the latest size of srun's terminal
	empty       bool         // no process is left, and result is final
	over        bool

	clocks
	memory memoryWatch
	meter  meter
}

// tend runs a step to its end, and keeps the spool up to date.
func (s *shepherd) tend(assignment *link.Assignment) model.StepResult {
	r := &run{shepherd: s, Assignment: assignment, running: map[int]*task{}}
	r.result = model.StepResult{Attempt: r.Job.Attempt(), Step: r.StepID(), State: model.Completed}
	record, err := s.spool.Begin(r.StepID(), spool.Record{Job: r.Job, BootID: r.Host.BootID, Shepherd: s.pid, Session: r.Session})
	if err != nil {
		r.fail(fmt.Errorf("record the step on %s: %w", r.Host.Node, err))
		return r.result
	}
	r.supervise()
	if err := record.Finish(&r.result); err != nil {
		fmt.Fprintf(os.Stderr, "cluster-shepherd: record the end of %s: %v\n", r.name(), err)
	}
	return r.result
}

func (r *run) name() string { return r.Job.ID.String() + "." + r.StepID().String() }

func (r *run) supervise() {
	var fromSrun <-chan *wire.StepInput
	var srunGone <-chan struct{}
	if r.Step != nil {
		r.feed = newFeed(r.Launch.IO.Stdin == "", func() { r.settled.Reset(settleTime) })
		defer r.feed.close()
		fromSrun, srunGone = r.feed.requests, r.feed.gone
	}
	prepared := make(chan *launch, 1)
	r.prepared = prepared
	go func() { prepared <- prepare(r.Assignment, r.spool.Script(r.pid)) }()
	r.obey(r.Control)
	for !r.over {
		select {
		case next := <-r.messages:
			r.take(next)
		case launch := <-r.prepared:
			r.start(launch)
		case <-r.children:
			r.reap()
		case request := <-fromSrun:
			r.serve(request)
		case <-srunGone:
			srunGone = nil
			r.cancel()
		case <-r.stop:
			r.retiring = true
			r.end(model.NodeFail, r.Host.KillWait.Std())
		case <-r.limit:
			r.checkTime()
		case <-r.warning:
			r.warn()
		case <-r.kill:
			r.killAll()
		case <-r.memory.next:
			r.checkMemory()
		case <-r.meter.next:
			r.sample()
			r.planSample()
		case <-r.patience:
			r.over = true
		case <-r.settled.C:
			r.trim()
		}
		r.over = r.over || r.empty && (srunGone == nil || r.control.Abandon)
	}
}

func (r *run) trim() {
	if r.feed != nil {
		r.feed.trim()
	}
	debug.FreeOSMemory()
}

func (r *run) take(next message) {
	switch order := next.order; {
	case order == nil:
		r.reconnect(next)
	case order.Control != nil:
		r.obey(*order.Control)
	case order.Signal != nil:
		r.deliver(*order.Signal)
	case next.attached != nil && order.Attach.Measure:
		r.answerMeasure(next.attached)
	case next.attached != nil && r.feed != nil:
		r.feed.attach(next.attached, order.Attach.Received)
	case next.attached != nil:
		next.attached.Close()
	}
}

// obey makes the step as control says. It is safe to repeat.
func (r *run) obey(control link.Control) {
	wasSuspended := r.control.Suspended
	r.control = control
	if control.Suspended != wasSuspended {
		r.suspend(control.Suspended)
	}
	r.setClocks()
	switch {
	case control.Abandon:
		r.end(max(control.End, model.Cancelled), 0)
		r.killAll()
	case control.End != model.Pending:
		r.end(control.End, r.Host.KillWait.Std())
	case control.Cancel:
		r.cancel()
	}
}

func (r *run) serve(request *wire.StepInput) {
	if request.Window != nil {
		r.window = request.Window
		r.resize()
	} else if request.Terminate {
		r.endedBySrun = r.endedBySrun || r.ending == model.Pending
		r.end(model.Cancelled, r.Host.KillWait.Std())
	} else if request.Signal == model.SigKill {
		r.cancel()
	} else {
		r.deliver(link.Signal{Signal: request.Signal})
	}
}

// cancel kills the step, unless its job or its time has ended it already: srun, which the end of a job also
// hits, must not cut short the time that the tasks have to clean up.
func (r *run) cancel() {
	r.checkTime()
	r.end(model.Cancelled, 0)
	if r.endedBySrun {
		r.killAll()
	}
}

// fail records that the step could not start.
func (r *run) fail(err error) {
	r.result.State, r.result.Failure, r.result.Ended = model.Failed, err.Error(), model.TimeOf(time.Now())
	r.result.Exit = model.ExitStatus{Code: 1}
	if r.Step == nil {
		r.result.Exit = model.ExitStatus{Signal: 53} // as Slurm shows a script that it could not launch
	}
}

// conclude settles the result, once no process is left.
func (r *run) conclude() {
	r.empty, r.kill, r.memory.next = true, nil, nil
	r.result.Ended = model.TimeOf(time.Now())
	r.concludeUsage()
	if r.launch != nil {
		r.launch.drain()
		if len(r.launch.labellers) > 0 && !r.patiently(outputPatience, r.launch.labelling.Wait) {
			r.launch.outputs = nil // their numbers must stay taken while a write may follow
		}
		r.reportOutOfMemory()
		r.launch.close()
	}
	if r.Step == nil {
		_ = unix.Unlink(r.spool.Script(r.pid))
		return
	}
	r.feed.finish(r.result)
	if r.ending != model.Pending {
		r.losePatience()
	}
}
