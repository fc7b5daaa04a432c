package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cluster/runtime/paths"
)

// A cluster is a local cluster from its start to its end.
type cluster struct {
	dir      Dir
	programs string // the folder of clusterd and the rest
	head     string // the name of the host of the controller, dbd and relay
	bootID   string
	umask    int // the caller's, which only the command keeps
	warnings []string
	daemons  []*daemon
	children *children
	signals  chan os.Signal
}

// Run starts a cluster, runs the command in it, stops everything, and returns the command's status. The end
// of ctx counts as SIGTERM.
//
// Run takes charge of the process while it lasts: it handles the signals that would end it, sets its umask,
// and adopts and reaps all of its descendants.
func Run(ctx context.Context, options Options) (status int, err error) {
	c := &cluster{bootID: rand.Text(), signals: make(chan os.Signal, 4), umask: syscall.Umask(0o022)}
	defer syscall.Umask(c.umask)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(c.signals, sig)
		}
	}
	defer signal.Stop(c.signals)
	defer context.AfterFunc(ctx, func() { c.signals <- syscall.SIGTERM })()

	if c.programs, err = findPrograms(); err != nil {
		return StatusNotStarted, err
	}
	release, err := c.claim(options.Dir)
	if err != nil {
		return StatusNotStarted, err
	}
	defer release()
	defer c.closeSockets()
	if err := c.prepare(options.Conf); err != nil {
		return StatusNotStarted, err
	}
	if c.children, err = adoptChildren(); err != nil {
		return StatusNotStarted, err
	}
	defer c.stop()
	if status, err := c.start(); status != 0 {
		return status, err
	}
	return c.runCommand(options.Command)
}

// findPrograms returns the folder of the running program, where the others must be too.
func findPrograms() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	folder := filepath.Dir(self)
	for _, name := range []string{paths.DaemonProgram, paths.CommandsProgram, paths.ShepherdProgram} {
		if _, err := exec.LookPath(filepath.Join(folder, name)); err != nil {
			return "", fmt.Errorf("%s must be beside %s; `make build` puts all the programs in bin/", name, self)
		}
	}
	return folder, nil
}

// environment returns the caller's, turned towards this cluster. A job of another cluster loses its SLURM_
// variables, with which srun would look for that job here.
func (c *cluster) environment() []string {
	inJob := os.Getenv("SLURM_JOB_ID") != ""
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PATH", "SLURM_CONF", paths.SocketVariable}, name) || inJob && strings.HasPrefix(name, "SLURM_")
	})
	return append(env, "PATH="+c.searchPath(), "SLURM_CONF="+c.dir.slurmConf(), paths.SocketVariable+"="+c.dir.Head().Socket())
}

func (c *cluster) searchPath() string {
	if path := os.Getenv("PATH"); path != "" {
		return c.dir.bin() + ":" + path
	}
	return c.dir.bin() + ":/usr/local/bin:/usr/bin:/bin"
}

func (c *cluster) runCommand(command []string) (status int, err error) {
	if len(command) == 0 {
		command = []string{"/bin/sh"}
		if shell := os.Getenv("SHELL"); shell != "" {
			command[0] = shell
		}
		for _, warning := range c.warnings { // around a command they go only to the log
			fmt.Fprintln(os.Stderr, "cluster: warning:", warning)
		}
	}
	pid, err := c.startCommand(command)
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return StatusNotFound, fmt.Errorf("%s: command not found", command[0])
	case err != nil:
		return StatusCannotExecute, fmt.Errorf("run %s: %w", command[0], err)
	}
	return c.supervise(pid), nil
}

// startCommand starts the command in our own process group, where the terminal's signals reach it.
func (c *cluster) startCommand(command []string) (pid int, err error) {
	program := filepath.Join(c.dir.bin(), command[0])
	if !slices.Contains(paths.Commands(), command[0]) {
		if program, err = exec.LookPath(command[0]); err != nil && !errors.Is(err, exec.ErrDot) {
			return 0, err
		}
	}
	attributes := &syscall.ProcAttr{Env: c.environment(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Pdeathsig: syscall.SIGHUP}}
	defer syscall.Umask(syscall.Umask(c.umask))
	pid, err = syscall.ForkExec(program, command, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which execvp(3) gives to the shell
		return syscall.ForkExec("/bin/sh", append([]string{"sh", program}, command[1:]...), attributes)
	}
	return pid, err
}
