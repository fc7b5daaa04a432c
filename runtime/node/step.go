package node

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
)

// shepherdPatience is how long a shepherd may take to end a step, after KillWait for the tasks and as much
// again for srun. It can hang in the exec of a task.
const shepherdPatience = time.Minute

// step is a batch script, or a step's part on this node. The node's mutex guards cancelled and result.
type step struct {
	id        model.StepID
	session   uint64 // of its srun
	cancelled bool
	result    *model.StepResult

	changed  chan struct{} // its link.Control may have
	signals  chan link.Signal
	attaches chan attachment
	done     chan struct{} // closed once result is set
}

// attachment is a socket to hand to the shepherd, with srun at its other end.
type attachment struct {
	fd       int
	received uint64
	measure  bool // sstat is at the other end instead
}

func (a *attempt) addStep(id model.StepID, session uint64) *step {
	s := &step{
		id: id, session: session,
		changed: make(chan struct{}, 1), signals: make(chan link.Signal, 64), attaches: make(chan attachment, 4), done: make(chan struct{}),
	}
	a.steps[id], a.running[id] = s, s
	return s
}

func (s *step) notify() { signal(s.changed) }

func (s *step) conclude(result *model.StepResult) {
	s.result = result
	close(s.done)
	for len(s.attaches) > 0 {
		_ = unix.Close((<-s.attaches).fd)
	}
}

// launch starts a step of which assignment has the parts that are the step's own. The caller holds the mutex.
func (n *node) launch(a *attempt, assignment *link.Assignment) *step {
	s := a.addStep(assignment.StepID(), assignment.Session)
	assignment.Job, assignment.Host = a.job, n.host
	n.startProlog(a)
	n.steps.Go(func() {
		shepherd, err := n.assign(a, s, assignment)
		if err == nil {
			n.follow(a, s, shepherd, assignment.Control)
		} else if n.lifetime.Err() == nil {
			n.Log.Error("cannot start a step", "job", a.id.Job, "step", s.id, "error", err)
			result := model.StepResult{
				Attempt: a.id, Step: s.id, State: model.Failed, Exit: model.ExitStatus{Code: 1},
				Failure: fmt.Sprintf("%s: %v", n.Host, err), Ended: model.TimeOf(time.Now()),
			}
			n.keep(a.job, &result)
			n.conclude(a, s, result)
		}
	})
	return s
}

// assign completes the assignment, and queues it for a shepherd.
func (n *node) assign(a *attempt, s *step, assignment *link.Assignment) (*shepherd, error) {
	err := n.awaitProlog(a)
	if err != nil {
		return nil, err
	}
	if assignment.User, err = n.userFor(&a.job.Owner); err != nil {
		return nil, err
	}
	if n.confines() {
		if assignment.Confinement, err = n.confiner().confine(assignment, &n.currentSetup().Node); err != nil {
			return nil, fmt.Errorf("confine the job: %w", err)
		}
	}
	shepherd, err := n.pool.take()
	if err != nil {
		return nil, err
	}
	assignment.Control = n.controlOf(a, s)
	if err := shepherd.conn.Queue(&link.Order{Run: assignment}); err != nil {
		shepherd.conn.Close()
		return nil, err
	}
	return shepherd, nil
}

// userFor resolves a job's owner. The groups are those that this host knows, whatever the job claims.
func (n *node) userFor(owner *model.Owner) (*link.User, error) {
	const nogroup = 65534
	user, err := n.Users.ByUID(n.lifetime, owner.UID)
	if err != nil {
		return nil, fmt.Errorf("look up user %s: %w", owner.User, err)
	}
	if named := owner.User != owner.UID.String(); user.Known && named && user.Name != owner.User {
		return nil, fmt.Errorf("UID %s is %s here, not %s: give each user the same UID on all hosts", owner.UID, user.Name, owner.User)
	}
	gid := owner.GID
	switch {
	case !user.Known && gid == 0:
		gid = nogroup
	case user.Known && owner.UID != 0 && !slices.Contains(user.Groups, gid):
		gid = user.GID
	}
	return &link.User{UID: owner.UID, GID: gid, Groups: user.Groups, Name: owner.User, Home: user.Home, Shell: user.Shell}, nil
}

// follow keeps a shepherd informed until its step is over or the daemon stops. told is what it knows. A
// failed write needs no handling, since the shepherd's reports end as well.
func (n *node) follow(a *attempt, s *step, shepherd *shepherd, told link.Control) {
	var overdue <-chan time.Time
	for {
		if overdue == nil && (told.End != model.Pending || told.Cancel) {
			overdue = time.After(2*n.currentSetup().Settings.KillWait.Std() + shepherdPatience)
		}
		if len(s.attaches) == 0 { // else the two go in one write
			_ = shepherd.conn.Flush()
		}
		select {
		case <-n.lifetime.Done():
			shepherd.conn.Close()
			return
		case <-overdue:
			n.Log.Error("killing a shepherd that does not end its step", "job", a.id.Job, "step", s.id, "pid", shepherd.pid)
			_ = unix.Kill(shepherd.pid, unix.SIGKILL)
		case <-s.changed:
			if control := n.controlOf(a, s); control != told {
				told = control
				_ = shepherd.conn.Queue(&link.Order{Control: &control})
			}
		case next := <-s.signals:
			_ = shepherd.conn.Queue(&link.Order{Signal: &next})
		case next := <-s.attaches:
			_ = shepherd.conn.SendWith(&link.Order{Attach: &link.Attach{Received: next.received, Measure: next.measure}}, next.fd)
			_ = unix.Close(next.fd)
		case report, alive := <-shepherd.reports:
			if alive {
				n.pool.put(shepherd, report.Retiring)
				n.conclude(a, s, report.Result)
			} else if n.lifetime.Err() == nil {
				n.conclude(a, s, n.inquest(a, s.id, shepherd.pid))
			}
			return
		}
	}
}

// conclude reports a step's end, and then tidies up.
func (n *node) conclude(a *attempt, s *step, result model.StepResult) {
	n.mutex.Lock()
	n.finish(a, s, result)
	n.mutex.Unlock()
	if n.confines() {
		n.confiner().release(a.id, s.id)
	}
}

// keep spools a result that no shepherd wrote, so that the step is not launched after a restart.
func (n *node) keep(job *model.Job, result *model.StepResult) {
	if job == nil {
		return
	}
	record, err := n.spool.Begin(result.Step, spool.Record{Job: job, BootID: n.bootID})
	if err == nil {
		err = record.Finish(result)
	}
	if err != nil {
		n.Log.Error("cannot record the end of a step", "job", job.ID, "step", result.Step, "error", err)
	}
}
