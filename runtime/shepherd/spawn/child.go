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

// cloneArgs is the kernel's struct clone_args.
type cloneArgs struct {
	flags      uint64
	_          [3]uint64
	exitSignal uint64
	_          [5]uint64
	cgroup     uint64
}

// vforkFlags make the child borrow its parent's memory, while the parent waits for the exec. Copying even a
// shepherd's small memory would double the cost of a task.
const vforkFlags = unix.CLONE_VM | unix.CLONE_VFORK

// child is all that a process does between fork and exec, worked out beforehand.
type child struct {
	clone   *cloneArgs       // nil for a plain fork
	calls   []call           // the last is the exec
	pidText []byte           // zeros in the environment, to take the process ID
	pinned  []unsafe.Pointer // what the calls' arguments point to

	failed uintptr // the trap of the call that failed with errno
	errno  syscall.Errno
}

// vfork makes a system call that returns twice on one stack. Its result is negative for an error.
func vfork(trap, first, second uintptr) (result int)

// fork starts the child. The caller has locked its thread and blocked all signals. The child may overwrite
// this function's variables, so the parent reads none but the result.
//
//go:nosplit
//go:norace
//go:noinline
func (c *child) fork() int {
	trap, first, second := uintptr(unix.SYS_CLONE), uintptr(vforkFlags|unix.SIGCHLD), uintptr(0)
	if c.clone != nil {
		trap, first, second = unix.SYS_CLONE3, uintptr(unsafe.Pointer(c.clone)), unsafe.Sizeof(*c.clone)
	}
	if result := vfork(trap, first, second); result != 0 {
		return result
	}
	c.run()
	return 0
}

// run is the child, and does not return. It is a thread that the runtime does not know, so it must not
// allocate, grow the stack, write a pointer or call anything that does.
//
//go:nosplit
//go:norace
//go:noinline
func (c *child) run() {
	pid, _, _ := syscall.RawSyscall6(unix.SYS_GETPID, 0, 0, 0, 0, 0, 0)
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
		_, _, errno := syscall.RawSyscall6(next.trap, next.args[0], next.args[1], next.args[2], next.args[3], 0, 0)
		if errno != 0 && !next.optional {
			c.failed, c.errno = next.trap, errno
			break
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, uintptr(c.errno), 0, 0, 0, 0, 0)
	}
}
