package spawn

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is a system call with its arguments.
type call struct {
	trap     uintptr
	args     [4]uintptr
	optional bool // a failure is passed over
}

// report is what a child writes when a call fails.
type report struct{ pid, trap, errno uint32 }

// cloneArgs is the kernel's struct clone_args.
type cloneArgs struct {
	flags      uint64
	_          [3]uint64
	exitSignal uint64
	_          [5]uint64
	cgroup     uint64
}

// child is all that a process does between fork and exec, worked out beforehand.
type child struct {
	clone    *cloneArgs // nil for a plain fork
	calls    []call     // the last is the exec
	pidText  []byte     // zeros in the environment, to take the process ID
	reportFD uintptr
	report   report
	pinned   []unsafe.Pointer // what the calls' arguments point to
}

// fork starts the child. The caller has locked its thread and blocked all signals.
//
// The child is a copy of one thread without the rest of the runtime, so from the fork on nothing may
// allocate, grow the stack, write a pointer or call anything that does.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (c *child) fork() (int, syscall.Errno) {
	trap, first, second := uintptr(unix.SYS_CLONE), uintptr(unix.SIGCHLD), uintptr(0)
	if c.clone != nil {
		trap, first, second = unix.SYS_CLONE3, uintptr(unsafe.Pointer(c.clone)), unsafe.Sizeof(*c.clone)
	}
	pid, _, errno := syscall.RawSyscall6(trap, first, second, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return int(pid), errno
	}

	pid, _, _ = syscall.RawSyscall6(unix.SYS_GETPID, 0, 0, 0, 0, 0, 0)
	digits := 0
	for rest := pid; rest > 0; rest /= 10 {
		digits++
	}
	for rest := pid; rest > 0 && digits < len(c.pidText); rest /= 10 {
		digits--
		c.pidText[digits] = byte('0' + rest%10)
	}
	for i := range c.calls {
		next := &c.calls[i]
		_, _, errno = syscall.RawSyscall6(next.trap, next.args[0], next.args[1], next.args[2], next.args[3], 0, 0)
		if errno != 0 && !next.optional {
			c.report = report{pid: uint32(pid), trap: uint32(next.trap), errno: uint32(errno)}
			break
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, c.reportFD, uintptr(unsafe.Pointer(&c.report)), unsafe.Sizeof(c.report), 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, uintptr(errno), 0, 0, 0, 0, 0)
	}
}
