package shepherd

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/proctree"
	"cluster/runtime/shepherd/spool"
)

// Hold starts shepherds for the node daemon, so that they belong to the caller's systemd unit and not to the
// daemon's. The daemon names the program, so an upgrade need not restart the holder.
//
// On SIGTERM it has the shepherds end their steps as victims of a node failure, and returns when they have.
func Hold(folder spool.Folder) error {
	if err := folder.Make(); err != nil {
		return err
	}
	unix.Umask(privateUmask)
	listener, err := link.Listen(folder.HolderSocket())
	if err != nil {
		return err
	}
	signal.Ignore(unix.SIGCHLD) // the kernel reaps the shepherds
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM)
	served := make(chan error)
	go func() { served <- serveStarts(listener) }()
	select {
	case err := <-served:
		return err
	case <-stop:
	}
	listener.Close()
	<-served //nolint:errcheck // it says that the listener was closed
	for _, process := range proctree.All() {
		if process.Parent == os.Getpid() {
			_ = unix.Kill(process.PID, unix.SIGTERM)
		}
	}
	for { // with SIGCHLD ignored, wait fails once all children have ended
		if _, err := unix.Wait4(-1, nil, 0, nil); err != unix.EINTR {
			return nil
		}
	}
}

func serveStarts(listener *link.Listener) error {
	for {
		fd, err := listener.Accept()
		if err != nil {
			return fmt.Errorf("accept a request: %w", err)
		}
		conn := link.Adopt(fd)
		start := new(link.Start)
		if conn.Receive(start) == nil && len(start.Argv) > 0 {
			if _, err := Start(start, fd); err != nil {
				_ = conn.End(err)
			}
		}
		conn.Close()
	}
}

// Start runs a shepherd as a child, in a session of its own, with a copy of fd as its connection.
func Start(start *link.Start, fd int) (pid int, err error) {
	pid, err = syscall.ForkExec(start.Argv[0], start.Argv, &syscall.ProcAttr{
		Dir: "/", Env: start.Env, Sys: &syscall.SysProcAttr{Setsid: true},
		Files: []uintptr{0, 1, 2, link.InheritedFD: uintptr(fd)},
	})
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", start.Argv[0], err)
	}
	return pid, nil
}
