package converge

import (
	"cmp"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"cluster/installer/facts"
)

// asUser runs act with only the user's rights to files. That makes the user's links harmless, and works
// under NFS root squash. The rights belong to a thread, which ends with the goroutine that locked it.
func asUser(user facts.User, act func() error) error {
	if os.Geteuid() != 0 {
		return act()
	}
	outcome := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := cmp.Or(unix.Setgroups(nil), unix.Setfsgid(int(user.GID)), unix.Setfsuid(int(user.UID)))
		if err == nil {
			err = act()
		}
		outcome <- err
	}()
	return <-outcome
}
