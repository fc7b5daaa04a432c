package shepherd

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/jobenv"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spawn"
	"cluster/runtime/wire"
)

// start forks the tasks of a step that has been prepared.
func (r *run) start(l *launch) {
	r.prepared = nil
	if l.err != nil {
		l.close()
		if r.ending == model.Pending {
			r.fail(l.err)
		}
		r.reap() // the owner's login shell may have left something
		return
	}
	r.launch = l
	r.resize()
	for _, note := range l.notes {
		r.say(l.tasks[0], note)
	}
	if r.ending != model.Pending {
		r.announceEnd()
		r.result.Exit = model.ExitStatus{Signal: model.SigTerm}
	} else if err := r.fork(); err != nil {
		r.fail(err)
		r.killAll()
	}
	l.connect(r.feed, l.owner)
	r.watchMemory()
	r.planSample()
	if r.control.Suspended {
		r.stopAll()
	}
	for _, signal := range r.delayed {
		r.deliver(signal)
	}
	if len(r.running) == 0 {
		r.reap()
	}
}

func (r *run) fork() error {
	l := r.launch
	command := spawn.Command{PIDVariable: jobenv.TaskPID, Dir: l.folder, As: l.owner, Process: l.process}
	command.Process.Limits = slices.DeleteFunc(l.process.Limits, func(limit model.ResourceLimit) bool {
		return !l.process.Chosen && !slices.Contains(r.Host.PropagateLimits, limit.Resource)
	})
	if err := confine(&command, r.Confinement); err != nil {
		return err
	}
	defer command.Cgroup.Close()
	for position, t := range l.tasks {
		if l.step != nil {
			l.env.SetTask(l.host, l.step, position)
		}
		command.Env, command.Files = l.env.List(), t.files
		r.aim(&command, position)
		pid, failure, err := spawn.Start(&command)
		if err != nil {
			return fmt.Errorf("start task %d: %w", t.rank, err)
		}
		r.running[pid] = t
		if failure != nil {
			r.explain(t, failure)
		}
	}
	return nil
}

// confine opens command.Cgroup, which the caller closes.
func confine(command *spawn.Command, confinement *link.Confinement) (err error) {
	if confinement == nil {
		confinement = new(link.Confinement)
	}
	command.CPUs = confinement.CPUs
	command.Cgroup, err = spawn.OpenCgroup(confinement.Unified, confinement.Legacy)
	return err
}

// reap collects the processes that have ended. When the tasks have, it kills whatever they left.
func (r *run) reap() {
	// What is left of a step that is being ended gets a moment: srun may be writing the last output.
	const lastWords = 2 * time.Second
	if r.prepared != nil || r.empty {
		return
	}
	hadTasks := len(r.running) > 0
	for {
		var status unix.WaitStatus
		pid, err := r.collect(&status)
		if err != nil && r.runTaskEpilogs() {
			continue
		} else if err != nil {
			r.conclude()
			return
		} else if pid == 0 {
			break
		}
		if t := r.running[pid]; t != nil {
			delete(r.running, pid)
			r.taskEnded(t, status)
		}
	}
	switch {
	case len(r.running) > 0 || r.killPause != 0:
	case r.ending == model.Pending:
		r.killAll()
	case hadTasks:
		r.kill = time.After(min(lastWords, r.Host.KillWait.Std()))
	}
}

func (r *run) taskEnded(t *task, status unix.WaitStatus) {
	r.checkTime() // a script must not pass for complete because its step was quicker to time out
	exit := model.ExitStatus{Code: uint8(status.ExitStatus())}
	if status.Signaled() {
		exit = model.ExitStatus{Signal: model.Signal(status.Signal())}
	}
	t.drain()
	t.closeInput()
	if r.result.State != model.Failed {
		r.result.Exit = r.result.Exit.Worse(exit)
	}
	if r.feed != nil {
		// A shell reports a child that was killed by its exit code.
		killed := exit.Shell() == model.ExitStatus{Signal: model.SigKill}.Shell()
		r.feed.add(wire.TaskEvent{Rank: t.rank, Exit: &exit, OutOfMemory: killed && r.oomKills() > 0})
	}
}
