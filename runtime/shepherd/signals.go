package shepherd

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/proctree"
	"cluster/runtime/wire"
)

// The pauses between rounds of SIGKILL, which go on until no process is left.
const (
	firstKillPause   = 20 * time.Millisecond
	longestKillPause = 5 * time.Second
)

// deliver passes on a user's signal.
func (r *run) deliver(signal link.Signal) {
	const mostDelayed = 64
	switch {
	case r.prepared != nil && len(r.delayed) < mostDelayed:
		r.delayed = append(r.delayed, signal)
	case r.prepared != nil || r.empty:
	case signal.TasksOnly:
		for pid := range r.running {
			_ = unix.Kill(pid, unix.Signal(signal.Signal))
		}
	default:
		r.signalAll(unix.Signal(signal.Signal))
	}
}

// signalAll sends signals to every process of the step, and returns the processes that it found. Most get
// them through their task's process group, which no fork escapes.
func (r *run) signalAll(signals ...unix.Signal) []proctree.Process {
	processes := proctree.Descendants(r.pid)
	for _, signal := range signals {
		for group := range r.running {
			_ = unix.Kill(-group, signal)
		}
		for _, process := range processes {
			if r.running[process.Group] == nil {
				_ = unix.Kill(process.PID, signal)
			}
		}
	}
	return processes
}

func (r *run) suspend(suspended bool) {
	if suspended {
		r.suspendedAt = time.Now()
		r.stopAll()
		return
	}
	r.suspended += time.Since(r.suspendedAt)
	r.signalAll(unix.SIGCONT)
}

// stopAll goes on until a round finds no process that is new.
func (r *run) stopAll() {
	const mostRounds = 20
	known := map[int]bool{}
	for range mostRounds {
		before := len(known)
		for _, process := range r.signalAll(unix.SIGSTOP) {
			known[process.PID] = true
		}
		if len(known) == before {
			return
		}
	}
}

// end begins to end the step, for a cause such as Cancelled or Timeout. Its processes get SIGTERM and, after
// grace, SIGKILL; or with no grace only SIGKILL. The first cause stands.
func (r *run) end(cause model.JobState, grace time.Duration) {
	if r.empty {
		r.losePatience()
	}
	if r.ending != model.Pending || r.empty {
		return
	}
	r.ending, r.result.State = cause, model.Cancelled
	if cause == model.Timeout || cause == model.NodeFail || cause == model.OutOfMemory {
		r.result.State = cause
	}
	if r.feed != nil {
		r.feed.add(wire.TaskEvent{Ending: r.result.State})
	}
	if r.launch != nil {
		r.announceEnd()
	}
	if grace == 0 {
		r.killAll()
		return
	}
	r.signalAll(unix.SIGCONT, unix.SIGTERM)
	r.kill = time.After(grace)
}

// announceEnd writes Slurm's line in the output, on the step's first node.
func (r *run) announceEnd() {
	what := "JOB " + r.Job.ID.String()
	if r.Step != nil {
		what = "STEP " + r.name()
	}
	if r.ending == model.OutOfMemory || r.Step != nil && r.Step.Shares[0].Node != r.Host.Node {
		return
	}
	why := map[model.JobState]string{
		model.Timeout: " DUE TO TIME LIMIT", model.Requeued: " DUE TO JOB REQUEUE",
		model.Preempted: " DUE TO PREEMPTION", model.NodeFail: " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS",
	}[r.ending]
	r.say(r.launch.tasks[0], "*** "+what+" ON "+r.Host.Node+" CANCELLED AT "+time.Now().Format("2006-01-02T15:04:05")+why+" ***")
}

// killAll is one round of SIGKILL.
func (r *run) killAll() {
	const stuckAfter = time.Second
	if r.empty {
		return
	}
	if r.prepared != nil && r.killPause > stuckAfter {
		// The preparation waits on a pipe or a file server. Only the end of this process can stop it.
		r.prepared, r.retiring = nil, true
		r.conclude()
		return
	}
	if c := r.Confinement; c != nil && c.Unified != "" && r.launch != nil {
		_ = os.WriteFile(filepath.Join(c.Unified, "cgroup.kill"), []byte("1"), 0) // it outruns a fork bomb, from Linux 5.14 on
	}
	r.signalAll(unix.SIGKILL)
	r.killPause = min(max(2*r.killPause, firstKillPause), longestKillPause)
	r.kill = time.After(r.killPause)
}
