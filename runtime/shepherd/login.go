package shepherd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spawn"
)

const (
	defaultPath  = "/usr/local/bin:/usr/bin:/bin"
	loginTimeout = 2 * time.Minute
	// loginMark parts the variables from whatever the user's profile prints.
	loginMark = "SLURM-LOGIN-ENVIRONMENT"
)

// logIn sets the variables that the owner has after logging in. With a shell that runs no commands, such as
// nologin, those are only the ones that come from the account.
func (l *launch) logIn(a *link.Assignment) error {
	for _, variable := range [][2]string{
		{"HOME", a.User.Home}, {"USER", a.User.Name}, {"LOGNAME", a.User.Name}, {"SHELL", a.User.Shell}, {"PATH", defaultPath},
	} {
		l.env.Set(variable[0], variable[1])
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	// A pipe would stay open for as long as any agent that the profile starts.
	fd, err := unix.MemfdCreate("login environment", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	output := os.NewFile(uintptr(fd), "login environment")
	defer output.Close()
	if err := l.runLoginShell(a, [3]int{int(null.Fd()), fd, int(null.Fd())}); err != nil {
		return err
	}
	printed, err := io.ReadAll(io.NewSectionReader(output, 0, 2*model.MaxEnvBytes))
	_, variables, _ := bytes.Cut(printed, []byte(loginMark+"\n"))
	l.env.Merge(variables)
	return err
}

func (l *launch) runLoginShell(a *link.Assignment, files [3]int) error {
	command := &spawn.Command{
		Path: a.User.Shell, Argv: []string{"-" + filepath.Base(a.User.Shell), "-c", "echo " + loginMark + "; exec /usr/bin/env -0"},
		Env: l.env.List(), Dir: a.User.Home, Files: files, As: l.owner, Process: model.Process{Umask: l.process.Umask},
	}
	if l.owner.Do(func() error { return checkFolder(command.Dir) }) != nil {
		command.Dir = "/"
	}
	if err := confine(command, a.Confinement); err != nil {
		return err
	}
	defer command.Cgroup.Close()
	pid, _, err := spawn.Start(command)
	if err != nil {
		return err
	}
	timeout := time.AfterFunc(loginTimeout, func() { _ = unix.Kill(-pid, unix.SIGKILL) })
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, 0, nil)
	}
	if !timeout.Stop() {
		return fmt.Errorf("%s did not finish in %v", a.User.Shell, loginTimeout)
	}
	return err
}
