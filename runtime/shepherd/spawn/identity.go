package spawn

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// Identity is a user that root can become. A nil Identity is the caller's own.
type Identity struct {
	UID    model.UID
	GID    model.GID
	Groups []model.GID
}

// Do runs act with the user's rights and none of root's, on one thread. Goroutines that act starts are not
// covered. The real user stays root, so the user cannot signal or trace the program meanwhile.
func (who *Identity) Do(act func() error) error {
	if who == nil {
		return act()
	}
	runtime.LockOSThread()
	err := errors.Join(setGroups(who.Groups), setEffective(unix.SYS_SETRESGID, uint32(who.GID)), setEffective(unix.SYS_SETRESUID, uint32(who.UID)))
	if err != nil {
		err = fmt.Errorf("become user %s: %w", who.UID, err)
	} else {
		err = act()
	}
	if failed := errors.Join(setEffective(unix.SYS_SETRESUID, 0), setEffective(unix.SYS_SETRESGID, uint32(unix.Getgid()))); failed != nil {
		panic("a thread cannot become root again: " + failed.Error())
	}
	_ = setGroups(nil) // root needs none
	runtime.UnlockOSThread()
	return err
}

// The raw calls change one thread, whereas package syscall's change them all.

func setEffective(trap uintptr, id uint32) error {
	const unchanged = uintptr(^uint32(0))
	if _, _, errno := syscall.RawSyscall(trap, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}

func setGroups(groups []model.GID) error {
	if _, _, errno := syscall.RawSyscall(unix.SYS_SETGROUPS, uintptr(len(groups)), uintptr(unsafe.Pointer(unsafe.SliceData(groups))), 0); errno != 0 {
		return errno
	}
	return nil
}
