package spawn

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

const (
	signalCount    = 64
	signalSetBytes = signalCount / 8
	pidBytes       = 11 // ten digits and a NUL
)

func planChild(command *Command) (*child, error) {
	hasNUL := func(text string) bool { return strings.ContainsRune(text, 0) }
	if hasNUL(command.Path) || hasNUL(command.Dir) || slices.ContainsFunc(command.Argv, hasNUL) || slices.ContainsFunc(command.Env, hasNUL) {
		return nil, errors.New("an argument, variable or path holds a NUL byte")
	}
	c := &child{calls: make([]call, 0, signalCount+32)}
	c.joinCgroup(command.Cgroup)
	c.bind(command.CPUs)
	if command.Terminal {
		c.must(unix.SYS_SETSID)
		c.must(unix.SYS_IOCTL, uintptr(command.Files[0]), unix.TIOCSCTTY, 0)
	} else {
		c.must(unix.SYS_SETPGID, 0, 0)
	}
	for stream, fd := range command.Files {
		c.must(unix.SYS_DUP3, uintptr(fd), uintptr(stream), 0)
	}
	c.become(command.As)
	c.must(unix.SYS_CHDIR, c.text(command.Dir))
	c.must(unix.SYS_UMASK, uintptr(command.Process.Umask))
	c.limit(command.Process.Limits)
	c.resetSignals()
	c.must(unix.SYS_EXECVE, c.text(command.Path), c.list(command.Argv, ""), c.list(command.Env, command.PIDVariable))
	return c, nil
}

func (c *child) must(trap uintptr, args ...uintptr) {
	next := call{trap: trap}
	copy(next.args[:], args)
	c.calls = append(c.calls, next)
}

func (c *child) try(trap uintptr, args ...uintptr) {
	c.must(trap, args...)
	c.calls[len(c.calls)-1].optional = true
}

// pin returns the address of a value, which from then on lives on the heap as long as c.
func pin[T any](c *child, value *T) uintptr {
	c.pinned = append(c.pinned, unsafe.Pointer(value))
	return uintptr(unsafe.Pointer(value))
}

func (c *child) text(text string) uintptr { return pin(c, &append([]byte(text), 0)[0]) }

// list returns an array of C strings, with an entry for pidVariable if that is set.
func (c *child) list(items []string, pidVariable string) uintptr {
	size := len(pidVariable) + 1 + pidBytes
	for _, item := range items {
		size += len(item) + 1
	}
	block, pointers := make([]byte, size), make([]*byte, 0, len(items)+2)
	for _, item := range items {
		pointers = append(pointers, &block[0])
		block = block[copy(block, item)+1:]
	}
	if pidVariable != "" {
		pointers = append(pointers, &block[0])
		c.pidText = block[copy(block, pidVariable+"="):]
	}
	return pin(c, &append(pointers, nil)[0])
}

func (c *child) joinCgroup(group *Cgroup) {
	if group == nil {
		return
	}
	if group.unified != nil {
		c.clone = &cloneArgs{flags: vforkFlags | unix.CLONE_INTO_CGROUP, exitSignal: uint64(unix.SIGCHLD), cgroup: uint64(group.unified.Fd())}
	}
	for _, file := range group.members {
		c.must(unix.SYS_WRITE, file.Fd(), c.text("0"), 1)
	}
}

func (c *child) bind(cpus []int) {
	var mask model.CPUSet // the kernel's masks have the same layout
	for _, cpu := range cpus {
		mask.Add(cpu)
	}
	if len(mask) > 0 {
		c.try(unix.SYS_SCHED_SETAFFINITY, 0, uintptr(8*len(mask)), pin(c, &mask[0]))
	}
}

func (c *child) become(who *Identity) {
	if who == nil {
		return
	}
	c.must(unix.SYS_SETGROUPS, uintptr(len(who.Groups)), pin(c, unsafe.SliceData(who.Groups)))
	c.must(unix.SYS_SETRESGID, uintptr(who.GID), uintptr(who.GID), uintptr(who.GID))
	c.must(unix.SYS_SETRESUID, uintptr(who.UID), uintptr(who.UID), uintptr(who.UID))
}

func (c *child) limit(limits []model.ResourceLimit) {
	for _, wanted := range limits {
		limit := new(unix.Rlimit)
		if unix.Getrlimit(wanted.Resource, limit) == nil {
			limit.Cur = min(wanted.Soft, limit.Max)
			c.try(unix.SYS_PRLIMIT64, 0, uintptr(wanted.Resource), pin(c, limit), 0)
		}
	}
}

func (c *child) resetSignals() {
	zeros := pin(c, new([4]uint64)) // as a struct sigaction the default action, and as a mask the empty one
	for signal := range uintptr(signalCount) {
		c.try(unix.SYS_RT_SIGACTION, signal+1, zeros, 0, signalSetBytes)
	}
	c.must(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, zeros, 0, signalSetBytes)
}
