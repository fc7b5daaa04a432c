// Package spawn starts a job's processes, and lets the shepherd act as their owner.
//
// It forks by itself, because syscall.ForkExec cannot give a child its own resource limits, CPU affinity,
// version 1 cgroups or its process ID in its environment, and stalls the program while a hung file server
// holds up the exec. A second program that did these things would cost each task more than all the rest.
package spawn

import (
	"encoding/binary"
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

// Spawner starts processes. Only one goroutine at a time may use it.
type Spawner struct {
	reports  [2]int // a pipe, on which a child that fails writes a report
	failures map[int]Failure
}

// New returns a Spawner that lasts as long as the program.
func New() (*Spawner, error) {
	s := &Spawner{failures: map[int]Failure{}}
	if err := unix.Pipe2(s.reports[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	return s, nil
}

// Start forks, and does not wait for the exec. The caller reaps the process, and then asks for its Failure.
func (s *Spawner) Start(command *Command) (pid int, err error) {
	child, err := planChild(command, s.reports[1])
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	everything, before := ^uint64(0), uint64(0)
	setSignalMask(&everything, &before) // the child must never enter the runtime's handlers
	defer setSignalMask(&before, nil)

	pid, errno := child.fork()
	if child.clone != nil && errno != 0 && errno != unix.EAGAIN && errno != unix.ENOMEM {
		// Before Linux 5.7, and under some seccomp filters, a child has to move itself.
		if err := command.Cgroup.joinLate(); err != nil {
			return 0, err
		}
		return s.Start(command)
	}
	if errno != 0 {
		return 0, fmt.Errorf("fork: %w", errno)
	}
	return pid, nil
}

// Failure tells whether a process that has ended never ran its program. It answers once for each.
func (s *Spawner) Failure(pid int) (Failure, bool) {
	var buffer [unsafe.Sizeof(report{})]byte
	for {
		if n, _ := unix.Read(s.reports[0], buffer[:]); n != len(buffer) {
			break
		}
		word := func(i int) uint32 { return binary.NativeEndian.Uint32(buffer[4*i:]) }
		s.failures[int(word(0))] = Failure{Call: callName(uintptr(word(1))), Errno: syscall.Errno(word(2))}
	}
	failure, failed := s.failures[pid]
	delete(s.failures, pid)
	return failure, failed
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
