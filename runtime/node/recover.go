package node

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/proctree"
	"cluster/runtime/shepherd/spool"
)

// recover takes over the steps that an earlier daemon left.
func (n *node) recover() error {
	alive, err := n.reattach()
	if err != nil {
		return err
	}
	entries, err := n.spool.List()
	if err != nil {
		return err
	}
	// Every step is known before any result is taken, or an attempt could be released too soon.
	steps := make([]*step, len(entries))
	for i, entry := range entries {
		a := n.attempts[entry.Attempt]
		if a == nil {
			a = n.add(entry.Attempt, nil)
		}
		if a.job == nil {
			a.job = entry.Record.Job
		}
		a.hooks.prologOver = true
		steps[i] = a.addStep(entry.Step, entry.Record.Session)
	}
	for _, a := range n.attempts {
		if a.job == nil {
			a.end(model.NodeFail)
		}
	}
	for i, entry := range entries {
		n.resume(n.attempts[entry.Attempt], steps[i], &entry, alive)
	}
	for _, unclaimed := range alive {
		unclaimed.conn.Close()
	}
	return nil
}

// reattach connects to the shepherds that still have a step, and removes the folders of the rest.
func (n *node) reattach() (map[int]*shepherd, error) {
	pids, err := n.spool.Shepherds()
	alive := map[int]*shepherd{}
	for _, pid := range pids {
		if shepherd := n.pool.reattach(pid); shepherd != nil {
			alive[pid] = shepherd
		} else {
			_ = os.RemoveAll(n.spool.Home(pid))
		}
	}
	return alive, err
}

// resume follows a step that has a shepherd, which it takes out of alive, and concludes any other.
func (n *node) resume(a *attempt, s *step, entry *spool.Entry, alive map[int]*shepherd) {
	pid := entry.Record.Shepherd
	if shepherd := alive[pid]; shepherd != nil && entry.Result == nil {
		delete(alive, pid)
		// What the shepherd was last told is not known, and stands until the controller says otherwise.
		unknown := link.Control{Deadline: -1}
		n.steps.Go(func() { n.follow(a, s, shepherd, unknown) })
	} else if entry.Result != nil {
		n.conclude(a, s, *entry.Result)
	} else if entry.Record.BootID == n.bootID {
		n.conclude(a, s, n.inquest(a, s.id, pid))
	} else {
		n.conclude(a, s, n.lose(a, s.id))
	}
}

// inquest finds out how a step ended whose shepherd has gone without a report, and kills what it left.
func (n *node) inquest(a *attempt, id model.StepID, pid int) model.StepResult {
	if entry, _ := n.spool.Read(a.id, id); entry.Result != nil {
		return *entry.Result
	}
	n.Log.Error("lost the shepherd of a step", "job", a.id.Job, "step", id, "pid", pid)
	const mostRounds = 50
	for round := range mostRounds {
		left := orphans(pid)
		if n.confines() {
			left = append(left, n.confiner().processes(a.id, id)...)
		}
		if len(left) == 0 {
			break
		}
		for _, orphan := range left {
			_ = unix.Kill(orphan, unix.SIGKILL)
		}
		time.Sleep(time.Duration(round) * time.Millisecond) // they are not this process's children, to wait for
	}
	_ = os.RemoveAll(n.spool.Home(pid))
	return n.lose(a, id)
}

// orphans returns the processes in the session of a shepherd that is dead.
func orphans(session int) (pids []int) {
	for _, process := range proctree.All() {
		if process.Session == session && session != 0 {
			pids = append(pids, process.PID)
		}
	}
	if slices.Contains(pids, session) && !dying(session) {
		return nil // the ID has been given to another process, which leads a session of its own
	}
	return pids
}

// dying reports whether a process has let go of its memory, as a shepherd has when its sockets close.
func dying(pid int) bool {
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return len(arguments) == 0
}

func (n *node) lose(a *attempt, id model.StepID) model.StepResult {
	result := model.StepResult{
		Attempt: a.id, Step: id, State: model.NodeFail, Exit: model.ExitStatus{Signal: model.SigKill},
		Failure: "its shepherd on " + n.Host + " was lost", Ended: model.TimeOf(time.Now()),
	}
	n.keep(a.job, &result)
	return result
}
