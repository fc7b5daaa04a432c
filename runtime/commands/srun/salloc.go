package srun

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/jobenv"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Salloc runs salloc, which holds a job while a command runs here, and returns its exit status.
func Salloc(c *cli.Command) int {
	s := &session{c: c, o: joboptions.New(c, joboptions.Salloc), salloc: true}
	return c.Exit(cli.WithStatus(joboptions.ErrorStatus(c), s.runSalloc()))
}

// SallocManual describes salloc.
func SallocManual() cli.Manual {
	return cli.Manual{Options: joboptions.Table(joboptions.Salloc).Describe()}
}

func (s *session) runSalloc() error {
	if err := s.readSallocOptions(); err != nil {
		return err
	}
	var pong wire.Pong
	if err := s.c.Client.Call(&wire.Ping{}, &pong); err != nil {
		return fmt.Errorf("%s: %w", sallocFailed, err)
	}
	s.signals = catchSignals()
	asked := time.Now()
	allocation, job, err := s.allocate()
	if err != nil {
		return err
	}
	defer allocation.close()
	s.notef("Granted job allocation %s", job.ID)
	s.ring(time.Since(asked))
	if job.Spec.Detached {
		return nil
	}
	exit, err := s.runCommand(job, s.jobEnvironment(job, pong.Cluster), allocation.done)
	if err != nil {
		s.c.Report(err)
		exit = model.ExitStatus{Code: 1}
	}
	if !isClosed(allocation.done) {
		s.notef("Relinquishing job allocation %s", job.ID)
		allocation.finish(&exit)
		s.await(allocation.done)
	}
	switch syscall.Signal(exit.Signal) {
	case 0:
		return cli.Status(exit.Code)
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL:
		return nil
	}
	return cli.Status(1)
}

func (s *session) readSallocOptions() (err error) {
	o := s.o
	if err = o.ParseEnv(); err != nil {
		return err
	}
	if s.argv, err = o.ParseArgs(s.c.Args); err != nil {
		return err
	}
	if err = o.Settle(); err != nil {
		return err
	}
	name := "interactive"
	if o.Spec.Detached {
		name = "no-shell"
	} else if len(s.argv) == 0 {
		s.argv = []string{cmp.Or(s.c.Getenv("SHELL"), "/bin/sh")}
	}
	if o.Spec.Name = cmp.Or(o.Spec.Name, name); !o.Spec.Detached {
		o.Spec.Command = s.argv[0]
	}
	if o.Given("chdir") {
		if err := os.Chdir(o.Spec.WorkDir); err != nil {
			return fmt.Errorf("chdir(%s): %s", o.Spec.WorkDir, cli.Strerror(err))
		}
		o.SubmitDir = o.Spec.WorkDir
	}
	_, err = s.c.CheckClusters(o.Clusters)
	return err
}

// ring sounds the terminal's bell for a user who may have turned away.
func (s *session) ring(waited time.Duration) {
	if s.o.Shell.Bell.Or(waited > 10*time.Second) && term.IsTerminal(syscall.Stdout) {
		_, _ = io.WriteString(s.c.Stdout, "\a")
	}
}

// jobEnvironment returns the caller's variables and those of the job. cluster may be empty.
func (s *session) jobEnvironment(job *model.Job, cluster string) []string {
	env := joboptions.Environment(slices.Clone(s.c.Env))
	if s.ownsJob() {
		s.o.DescribeJob(&env)
	}
	vars := jobenv.New()
	vars.Merge([]byte(strings.Join(env, "\x00")))
	vars.SetAllocation(cluster, job)
	return vars.List()
}

// runCommand runs salloc's command to its end. The two share a process group, so the terminal's signals reach
// the command by themselves, and Ctrl-Z stops both.
func (s *session) runCommand(job *model.Job, env []string, revoked <-chan struct{}) (model.ExitStatus, error) {
	path, err := findCommand(s.argv[0])
	if err != nil {
		return model.ExitStatus{}, err
	}
	defer saveTerminal()()
	attributes := &os.ProcAttr{Env: env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}}
	process, err := os.StartProcess(path, s.argv, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script without a #! line
		process, err = os.StartProcess("/bin/sh", append([]string{"sh", path}, s.argv[1:]...), attributes)
	}
	if err != nil {
		return model.ExitStatus{}, fmt.Errorf("Unable to exec command %q: %s", s.argv[0], cli.Strerror(err))
	}
	var state *os.ProcessState
	ended := make(chan error, 1)
	go func() { // after a hangup it ends with the process
		var err error
		state, err = process.Wait()
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			if err != nil {
				return model.ExitStatus{}, err
			}
			return exitOf(state), nil
		case <-revoked:
			revoked = nil
			s.onRevoked(job, process)
		case received := <-s.signals:
			if received == syscall.SIGTERM || received == syscall.SIGHUP {
				_ = process.Signal(received)
			}
			if received == syscall.SIGHUP {
				return model.ExitStatus{Signal: model.Signal(syscall.SIGHUP)}, nil
			}
		}
	}
}

// findCommand searches PATH, and then the working folder.
func findCommand(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		path, err = exec.LookPath("./" + name)
	}
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", fmt.Errorf("Unable to find command %q", name)
	}
	return path, nil
}

// saveTerminal returns a function that puts back the terminal's settings, if salloc is in the foreground.
func saveTerminal() (restore func()) {
	inForeground := func() bool {
		group, err := unix.IoctlGetUint32(syscall.Stdin, unix.TIOCGPGRP)
		return err == nil && int(group) == syscall.Getpgrp()
	}
	state, err := term.GetState(syscall.Stdin)
	saved := err == nil && inForeground()
	return func() {
		if saved && inForeground() {
			_ = term.Restore(syscall.Stdin, state)
		}
	}
}

func (s *session) onRevoked(job *model.Job, command *os.Process) {
	if now := s.lookUp(model.JobRef{ID: job.ID}); now != nil && now.State == model.Timeout {
		s.notef("Job %s has exceeded its time limit and its allocation has been revoked.", job.ID)
	} else {
		s.notef("Job allocation %s has been revoked.", job.ID)
	}
	if !s.o.Shell.KillCommand {
		return
	}
	usual := syscall.SIGTERM
	if term.IsTerminal(syscall.Stdin) { // an interactive shell ignores SIGTERM
		usual = syscall.SIGHUP
	}
	_ = command.Signal(cmp.Or(syscall.Signal(s.o.Shell.KillSignal), usual))
}

func exitOf(state *os.ProcessState) model.ExitStatus {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return model.ExitStatus{Signal: model.Signal(status.Signal())}
	}
	return model.ExitStatus{Code: uint8(state.ExitCode())}
}
