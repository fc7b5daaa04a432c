package cgroup

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// unified is the hierarchy of version 2. Even without controllers it keeps track of a step's processes.
type unified struct {
	folder       string
	cpus, memory bool // the controllers that are on
}

func (t *Tree) openUnified(folder string) {
	err := vacate(folder)
	if err == nil {
		t.CPUsRefused, t.MemoryRefused = enable(folder, "cpuset"), enable(folder, "memory")
	}
	if err = t.try(&unified{folder: folder, cpus: t.CPUsRefused == nil, memory: t.MemoryRefused == nil}, err); err != nil {
		t.CPUsRefused, t.MemoryRefused = err, err
	}
}

// vacate moves a cgroup's own processes into a leaf. The holder may be starting one meanwhile.
func vacate(folder string) error {
	leaf := folder + "/" + shepherdsLeaf
	if err := makeFolder(leaf); err != nil {
		return err
	}
	const mostRounds = 10
	for range mostRounds {
		for _, pid := range processesIn(folder) {
			if err := write(leaf, "cgroup.procs", strconv.Itoa(pid)); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return nil
}

func enable(folder, controller string) error {
	if !slices.Contains(strings.Fields(read(folder, "cgroup.controllers")), controller) {
		return fmt.Errorf("%s is not given the %s controller", unit, controller)
	}
	return write(folder, "cgroup.subtree_control", "+"+controller)
}

func (u *unified) base() string { return u.folder }

func (u *unified) limitJob(folder string, limits Limits) error {
	if u.cpus && len(limits.CPUs) > 0 {
		if err := write(folder, "cpuset.cpus", cpusText(limits.CPUs)); err != nil {
			return err
		}
	}
	if !u.memory {
		return nil
	}
	if limits.Memory != 0 {
		if err := errors.Join(write(folder, "memory.max", bytesText(limits.Memory)), writeIfThere(folder, "memory.swap.max", "0")); err != nil {
			return err
		}
	}
	return write(folder, "cgroup.subtree_control", "+memory")
}

func (u *unified) limitStep(folder string, memory model.MiB, group *Group) error {
	if group.Unified = folder; !u.memory {
		return nil
	}
	if group.OOMFile = folder + "/memory.events"; memory == 0 {
		return nil
	}
	return write(folder, "memory.max", bytesText(memory))
}
