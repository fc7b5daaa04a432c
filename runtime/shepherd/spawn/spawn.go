// Package spawn starts a job's processes, and lets the shepherd act as their owner.
//
// It forks by itself, because syscall.ForkExec cannot give a child its own resource limits, CPU affinity,
// version 1 cgroups or its process ID in its environment. A second program that did these things would cost
// each task more than all the rest.
package spawn

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// Command describes a process. It leads a process group of its own, with every signal at its default.
type Command struct {
	Path string
	Argv []string
	Env  []string
	// PIDVariable, if set, names a further variable, which holds the process's own ID.
	PIDVariable string
	Dir         string
	Files       [3]int // the standard streams; none of them below 3
	Terminal    bool   // it leads a session too, whose terminal is its standard input
	As          *Identity
	Process     model.Process // a limit above the caller's hard limit is lowered to it
	CPUs        []int         // by the kernel's numbers; empty for the caller's
	Cgroup      *Cgroup
}

// Failure tells why a process ended before it could run its program. Its exit code is Errno.
type Failure struct {
	Call  string // the system call that failed
	Errno syscall.Errno
}

// Exec is the Call of a Failure to run the program itself.
const Exec = "execve"

// Start returns once the process runs its program, or has failed to. In both cases the caller reaps it.
func Start(command *Command) (pid int, failure *Failure, err error) {
	child, err := planChild(command)
	if err != nil {
		return 0, nil, err
	}
	runtime.LockOSThread()
	everything, before := ^uint64(0), uint64(0)
	setSignalMask(&everything, &before) // the child must never enter the runtime's handlers
	pid = child.fork()
	setSignalMask(&before, nil)
	runtime.UnlockOSThread()

	switch errno := syscall.Errno(-pid); {
	case pid > 0:
		return pid, child.failure(), nil
	case child.clone == nil || errno == unix.EAGAIN || errno == unix.ENOMEM:
		return 0, nil, fmt.Errorf("fork: %w", errno)
	}
	// Before Linux 5.7, and under some seccomp filters, a child has to move itself.
	if err := command.Cgroup.joinLate(); err != nil {
		return 0, nil, err
	}
	return Start(command)
}

func (c *child) failure() *Failure {
	if c.errno == 0 {
		return nil
	}
	return &Failure{Call: callName(c.failed), Errno: c.errno}
}

func callName(trap uintptr) string {
	switch trap {
	case unix.SYS_EXECVE:
		return Exec
	case unix.SYS_CHDIR:
		return "chdir"
	case unix.SYS_WRITE:
		return "join the job's cgroup"
	case unix.SYS_SETGROUPS, unix.SYS_SETRESGID, unix.SYS_SETRESUID:
		return "become the job's owner"
	}
	return fmt.Sprintf("system call %d", trap)
}

func setSignalMask(mask, old *uint64) {
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK,
		uintptr(unsafe.Pointer(mask)), uintptr(unsafe.Pointer(old)), signalSetBytes, 0, 0) // these arguments cannot be refused
}
