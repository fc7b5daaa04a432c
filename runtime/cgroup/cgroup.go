// Package cgroup makes the control groups that hold jobs to their CPUs and memory, in version 1 or 2.
//
// They lie in the delegated cgroup of cluster-jobs.service, as job-JOB-RESTARTS/step-STEP. The package writes
// the kernel's few files itself: the general libraries read and set a dozen more for each group, and link
// D-Bus and eBPF into the daemon.
package cgroup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// Limits is what a job may use. A zero field sets no limit.
type Limits struct {
	CPUs   []int // by the kernel's numbers
	Memory model.MiB
}

// Group is where a step's processes start. It is empty on a host without cgroups.
type Group struct {
	Unified string   // a version 2 cgroup
	Legacy  []string // version 1 cgroups
	OOMFile string   // counts oom_kill; empty if memory is not limited
}

// hierarchy is one mounted tree of cgroups, with the controllers that work in it.
type hierarchy interface {
	// base is the folder of the jobs' cgroups.
	base() string
	limitJob(folder string, limits Limits) error
	// limitStep also adds the step's cgroup to group.
	limitStep(folder string, memory model.MiB, group *Group) error
}

// Tree is the jobs' cgroups on a host. Its methods may be called from several goroutines.
type Tree struct {
	// CPUsRefused and MemoryRefused tell why the kernel does not enforce a limit, or are nil if it does.
	CPUsRefused, MemoryRefused error

	hierarchies []hierarchy
	mutex       sync.Mutex // a job's cgroup must not be removed between its making and its step's
}

// Make makes a step's cgroup, and its job's if that is missing.
func (t *Tree) Make(attempt model.Attempt, step model.StepID, job Limits, stepMemory model.MiB) (group Group, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, h := range t.hierarchies {
		folder := stepFolder(h, attempt, step)
		if err := makeFolder(filepath.Dir(folder)); err != nil {
			return Group{}, err
		}
		// The limits are set every time, in case a daemon was killed before it had set them.
		if err := h.limitJob(filepath.Dir(folder), job); err != nil {
			return Group{}, err
		}
		if err := makeFolder(folder); err != nil {
			return Group{}, err
		}
		if err := h.limitStep(folder, stepMemory, &group); err != nil {
			return Group{}, err
		}
	}
	return group, nil
}

// Remove removes a step's cgroup, which has no process left, and its job's if that has no other step.
func (t *Tree) Remove(attempt model.Attempt, step model.StepID) (err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, h := range t.hierarchies {
		folder := stepFolder(h, attempt, step)
		if failed := unix.Rmdir(folder); failed != nil && !errors.Is(failed, fs.ErrNotExist) {
			err = &fs.PathError{Op: "remove", Path: folder, Err: failed}
		}
		_ = unix.Rmdir(filepath.Dir(folder))
	}
	return err
}

// Processes returns the IDs of the processes in a step's cgroup.
func (t *Tree) Processes(attempt model.Attempt, step model.StepID) []int {
	if len(t.hierarchies) == 0 {
		return nil
	}
	return processesIn(stepFolder(t.hierarchies[0], attempt, step))
}

func stepFolder(h hierarchy, attempt model.Attempt, step model.StepID) string {
	return h.base() + "/job-" + attempt.String() + "/step-" + step.String()
}

func processesIn(folder string) (pids []int) {
	for _, field := range strings.Fields(read(folder, "cgroup.procs")) {
		if pid, _ := strconv.Atoi(field); pid > 0 { // zero stands for a process of another namespace
			pids = append(pids, pid)
		}
	}
	return pids
}

func makeFolder(path string) error {
	if err := os.Mkdir(path, 0o755); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// read returns a file's text, or nothing if it cannot be read.
func read(folder, name string) string {
	text, _ := os.ReadFile(folder + "/" + name)
	return strings.TrimSpace(string(text))
}

// write sets a file. os.WriteFile would try to make a missing one, and register each with the poller.
func write(folder, name, value string) error {
	path := folder + "/" + name
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(fd, []byte(value))
		_ = unix.Close(fd)
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// writeIfThere sets a file that depends on the kernel's configuration.
func writeIfThere(folder, name, value string) error {
	if err := write(folder, name, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func bytesText(memory model.MiB) string { return strconv.FormatInt(memory.Bytes(), 10) }

func cpusText(cpus []int) string {
	var set model.CPUSet
	for _, cpu := range cpus {
		set.Add(cpu)
	}
	return set.String()
}
