package local

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// children looks after the process's descendants. Each becomes a child when its own parent ends, so none
// gets away by starting a session or by forking twice.
type children struct {
	changed chan os.Signal // fires when one may have ended
	// inherited are those that the process had before it ran this program, such as the tee of
	// `cluster local > >(tee log)`. They are not ours to end.
	inherited []int
}

func adoptChildren() (*children, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopt orphaned processes: %w", err)
	}
	c := &children{changed: make(chan os.Signal, 1), inherited: listChildren()}
	signal.Notify(c.changed, syscall.SIGCHLD)
	return c, nil
}

// reap collects the children that have ended, without waiting.
func (c *children) reap() map[int]model.ExitStatus {
	statuses := map[int]model.ExitStatus{}
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case pid <= 0:
			return statuses
		case status.Signaled():
			statuses[pid] = model.ExitStatus{Signal: model.Signal(status.Signal())}
		default:
			statuses[pid] = model.ExitStatus{Code: uint8(status.ExitStatus())}
		}
		c.inherited = slices.DeleteFunc(c.inherited, func(old int) bool { return old == pid })
	}
}

// killAll kills the descendants, one generation at a time. A child's ID is safe to use until it is reaped.
func (c *children) killAll() {
	defer signal.Stop(c.changed)
	for timeout := time.After(stopTimeout); ; c.reap() {
		killed := 0
		for _, pid := range listChildren() {
			if !slices.Contains(c.inherited, pid) && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed++
			}
		}
		if killed == 0 {
			return
		}
		select {
		case <-c.changed:
		case <-timeout: // stuck in the kernel; it ends when it comes out
			return
		}
	}
}

// listChildren reads every process's parent, since not all kernels list a process's children.
func listChildren() (pids []int) {
	var info unix.Siginfo
	if err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil); errors.Is(err, unix.ECHILD) {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // after the name: state, parent...
		if len(fields) > 1 && string(fields[1]) == strconv.Itoa(os.Getpid()) {
			pids = append(pids, pid)
		}
	}
	return pids
}
