package shepherd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/jobenv"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spawn"
)

// PrologCommand is the first argument with which a shepherd runs its own program in place of a task that has
// prologs. The prologs follow, then "--", then the task's command line.
const PrologCommand = "task-prolog"

// taskEpilogTime is how long the task epilogs of a step may take. The node daemon waits longer than that for a
// shepherd's answer.
const taskEpilogTime = 20 * time.Second

// taskHooks returns the prologs and the epilogs of a step's tasks, in the order in which they run.
func taskHooks(a *link.Assignment) (prologs, epilogs []string) {
	var prolog, epilog string
	if a.Launch != nil {
		prolog, epilog = a.Launch.TaskProlog, a.Launch.TaskEpilog
	}
	missing := func(path string) bool { return path == "" }
	return slices.DeleteFunc([]string{a.Host.TaskProlog, prolog}, missing), slices.DeleteFunc([]string{epilog, a.Host.TaskEpilog}, missing)
}

// findPrograms looks up the tasks' programs, unless a prolog may yet change PATH.
func (l *launch) findPrograms(a *link.Assignment) {
	l.taskArgv = a.Launch.TaskArgv
	if prologs, _ := taskHooks(a); len(prologs) > 0 {
		return
	}
	for _, argv := range append([][]string{l.argv}, l.taskArgv...) {
		if len(argv) > 0 {
			argv[0] = l.findProgram(argv[0])
		}
	}
}

// aim makes command run the task at a position.
func (r *run) aim(command *spawn.Command, position int) {
	l := r.launch
	t := l.tasks[position]
	if t.argv = l.argv; position < len(l.taskArgv) && len(l.taskArgv[position]) > 0 {
		t.argv = l.taskArgv[position]
	}
	command.Path, command.Argv, command.Terminal = t.argv[0], t.argv, t.terminal != nil
	prologs, epilogs := taskHooks(r.Assignment)
	if len(prologs) > 0 {
		command.Path = "/proc/self/exe"
		command.Argv = slices.Concat([]string{os.Args[0], PrologCommand}, prologs, []string{"--"}, t.argv)
	}
	if len(epilogs) > 0 {
		t.epilog = new(*command)
	}
}

// ExecAfterPrologs runs a task's prologs, and then becomes the task. The process has the task's user, limits,
// streams and ID already. It returns only on a failure, with the exit code.
func ExecAfterPrologs(args []string) int {
	end := slices.Index(args, "--")
	if end < 0 || end == len(args)-1 {
		return int(unix.EINVAL)
	}
	l := &launch{env: jobenv.New(), folder: "."}
	l.env.Merge([]byte(strings.Join(os.Environ(), "\x00")))
	for _, prolog := range args[:end] {
		if err := runTaskProlog(prolog, l.env); err != nil {
			fmt.Fprintf(os.Stderr, "slurmstepd: error: TaskProlog %s failed: %v\n", prolog, err)
			return 1
		}
	}
	argv := args[end+1:]
	argv[0] = l.findProgram(argv[0])
	errno, _ := errors.AsType[syscall.Errno](syscall.Exec(argv[0], argv, l.env.List()))
	fmt.Fprintf(os.Stderr, "slurmstepd: error: execve(): %s: %s\n", argv[0], describe(errno))
	return int(errno)
}

// runTaskProlog carries out the lines that a prolog prints: export, unset and print.
func runTaskProlog(program string, env *jobenv.Vars) error {
	// A pipe would stay open for as long as anything that the prolog starts.
	fd, err := unix.MemfdCreate("task prolog", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	output := os.NewFile(uintptr(fd), "task prolog")
	defer output.Close()
	process, err := os.StartProcess(program, []string{program}, &os.ProcAttr{
		Env: append(env.List(), "SLURM_SCRIPT_CONTEXT=prolog_task"), Files: []*os.File{nil, output, os.Stderr},
	})
	if err != nil {
		return err
	}
	state, err := process.Wait()
	if err != nil {
		return err
	}
	printed, err := io.ReadAll(io.NewSectionReader(output, 0, model.MaxEnvBytes))
	for line := range bytes.Lines(printed) {
		verb, rest, _ := strings.Cut(strings.TrimLeft(strings.TrimSuffix(string(line), "\n"), " \t"), " ")
		switch name, value, assigns := strings.Cut(rest, "="); {
		case verb == "print":
			fmt.Println(rest)
		case verb == "export" && assigns:
			env.Set(strings.TrimSpace(name), value)
		case verb == "unset":
			env.Unset(strings.TrimSpace(rest))
		}
	}
	if !state.Success() {
		return errors.New(state.String())
	}
	return err
}

// runTaskEpilogs runs the epilogs of the tasks, none of which is left, and reports whether it started any. It
// holds up the shepherd's loop, so that whatever ended the tasks does not end their cleanup too.
func (r *run) runTaskEpilogs() (started bool) {
	if r.launch == nil || r.launch.tasks[0].epilog == nil {
		return false
	}
	_, epilogs := taskHooks(r.Assignment)
	deadline := time.After(taskEpilogTime)
	for _, program := range epilogs {
		if !r.awaitAll(r.startTaskEpilog(program), deadline) {
			r.say(r.launch.tasks[0], "TaskEpilog "+program+" was not done after "+taskEpilogTime.String())
			break
		}
	}
	r.launch.tasks[0].epilog = nil
	r.killAll()
	return true
}

func (r *run) startTaskEpilog(program string) (pids []int) {
	null, err := openFile(os.DevNull, unix.O_RDWR)
	if err == nil {
		defer unix.Close(null)
	}
	for _, t := range r.launch.tasks {
		if t.epilog == nil || err != nil {
			break
		}
		command := *t.epilog
		command.Path, command.Argv, command.Files, command.Terminal = program, []string{program}, [3]int{null, null, null}, false
		command.Env = append(slices.Clip(command.Env), "SLURM_SCRIPT_CONTEXT=epilog_task")
		if err = confine(&command, r.Confinement); err != nil {
			break
		}
		var pid int
		var failure *spawn.Failure
		if pid, failure, err = spawn.Start(&command); failure != nil {
			err = failure.Errno
		} else if err == nil {
			pids = append(pids, pid)
		}
		command.Cgroup.Close()
	}
	if err != nil {
		r.say(r.launch.tasks[0], "TaskEpilog "+program+" failed: "+describe(err))
	}
	return pids
}

// awaitAll reaps some children, and reports whether they all ended in time.
func (r *run) awaitAll(pids []int, deadline <-chan time.Time) bool {
	for {
		pids = slices.DeleteFunc(pids, func(pid int) bool {
			ended, err := unix.Wait4(pid, nil, unix.WNOHANG, nil)
			return ended == pid || err != nil
		})
		if len(pids) == 0 {
			return true
		}
		select {
		case <-r.children:
		case <-deadline:
			return false
		}
	}
}
