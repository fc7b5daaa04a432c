package shepherd

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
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
	l.connect(r.feed)
	r.watchMemory()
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
	command := spawn.Command{Path: l.argv[0], Argv: l.argv, PIDVariable: jobenv.TaskPID, Dir: l.folder, As: l.owner, Process: l.process}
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
		pid, err := r.spawner.Start(&command)
		if err != nil {
			return fmt.Errorf("start task %d: %w", t.rank, err)
		}
		r.running[pid] = t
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
		var usage unix.Rusage
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, &usage)
		if err != nil {
			r.conclude()
			return
		} else if pid == 0 {
			break
		}
		r.result.Usage.Add(model.Usage{UserMicros: usage.Utime.Nano() / 1000, SystemMicros: usage.Stime.Nano() / 1000, MaxRSSBytes: usage.Maxrss << 10})
		if t := r.running[pid]; t != nil {
			delete(r.running, pid)
			r.taskEnded(t, pid, status)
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

func (r *run) taskEnded(t *task, pid int, status unix.WaitStatus) {
	r.checkTime() // a script must not pass for complete because its step was quicker to time out
	exit := model.ExitStatus{Code: uint8(status.ExitStatus())}
	if status.Signaled() {
		exit = model.ExitStatus{Signal: model.Signal(status.Signal())}
	}
	t.drain()
	t.closeInput()
	if exit.Code != 0 {
		if failure, failed := r.spawner.Failure(pid); failed {
			r.explain(t, failure)
		}
	}
	if r.result.State != model.Failed {
		r.result.Exit = r.result.Exit.Worse(exit)
	}
	if r.feed != nil {
		// A shell reports a child that was killed by its exit code.
		killed := exit.Shell() == model.ExitStatus{Signal: model.SigKill}.Shell()
		r.feed.add(wire.TaskEvent{Rank: t.rank, Exit: &exit, OutOfMemory: killed && r.oomKills() > 0})
	}
}

// explain tells the user why a task never ran its program.
func (r *run) explain(t *task, failure spawn.Failure) {
	program := r.launch.argv[0]
	text := failure.Call + ": " + describe(failure.Errno)
	if failure.Call == spawn.Exec {
		found := make(chan string, 1)
		if failure.Errno == unix.ENOENT && r.patiently(func() { found <- interpreterOf(r.launch.resolve(program)) }) {
			if interpreter := <-found; interpreter != "" {
				program = "bad interpreter(" + interpreter + ")"
			}
		}
		text = "execve(): " + program + ": " + describe(failure.Errno)
	}
	r.say(t, text)
	if r.Step == nil {
		r.result.Failure = text
	}
}

// interpreterOf returns the program on a script's #! line, if it has one.
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	if command, found := strings.CutPrefix(string(line), "#!"); found {
		program, _, _ := strings.Cut(strings.TrimLeft(command, " \t"), " ")
		return program
	}
	return ""
}

// describe gives an error as the C library words it.
func describe(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// say writes a line to a task's standard error, as Slurm's step daemon does.
func (r *run) say(t *task, text string) {
	line := []byte("slurmstepd: error: " + text + "\n")
	if t.stderr < 0 {
		r.feed.add(wire.TaskEvent{Rank: t.rank, Stderr: true, Data: line})
		return
	}
	if fd, err := unix.FcntlInt(uintptr(t.stderr), unix.F_DUPFD_CLOEXEC, 0); err == nil { // the write may outlast the step
		r.patiently(func() {
			_, _ = unix.Write(fd, line)
			_ = unix.Close(fd)
		})
	}
}

// patiently touches the user's files as the user, and reports whether that was done in time. If it hangs,
// the shepherd goes on without it and retires after this step.
func (r *run) patiently(act func()) bool {
	const patience = 2 * time.Second
	done, owner := make(chan error, 1), r.launch.owner
	go func() { done <- owner.Do(func() error { act(); return nil }) }()
	select {
	case err := <-done:
		return err == nil
	case <-time.After(patience):
		r.retiring = true
		return false
	}
}
