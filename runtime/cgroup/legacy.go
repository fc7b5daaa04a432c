package cgroup

import (
	"errors"
	"path"

	"cluster/runtime/model"
)

// legacyMemory is the memory hierarchy of version 1, by its base.
type legacyMemory string

func openLegacyMemory(folder string) (hierarchy, error) {
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	if read(folder, "memory.use_hierarchy") == "0" { // else a job's limit would not cover its steps
		return legacyMemory(folder), write(folder, "memory.use_hierarchy", "1")
	}
	return legacyMemory(folder), nil
}

func (m legacyMemory) base() string { return string(m) }

func (legacyMemory) limitJob(folder string, limits Limits) error {
	if limits.Memory == 0 {
		return nil
	}
	return errors.Join(
		write(folder, "memory.limit_in_bytes", bytesText(limits.Memory)),
		writeIfThere(folder, "memory.memsw.limit_in_bytes", bytesText(limits.Memory)),
	)
}

func (legacyMemory) limitStep(folder string, memory model.MiB, group *Group) error {
	group.Legacy, group.OOMFile = append(group.Legacy, folder), folder+"/memory.oom_control"
	if memory == 0 {
		return nil
	}
	return write(folder, "memory.limit_in_bytes", bytesText(memory))
}

// legacyCPUs is the cpuset hierarchy of version 1, by its base. A cpuset takes no process until it has CPUs
// and memory nodes, so each cgroup there starts as a copy of its parent.
type legacyCPUs string

func openLegacyCPUs(folder string) (hierarchy, error) {
	parent := path.Dir(folder)
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	return legacyCPUs(folder), errors.Join(
		write(folder, "cpuset.cpus", read(parent, "cpuset.effective_cpus")),
		write(folder, "cpuset.mems", read(parent, "cpuset.effective_mems")),
		write(folder, "cgroup.clone_children", "1"),
	)
}

func (c legacyCPUs) base() string { return string(c) }

func (legacyCPUs) limitJob(folder string, limits Limits) error {
	if len(limits.CPUs) == 0 {
		return nil
	}
	return write(folder, "cpuset.cpus", cpusText(limits.CPUs))
}

func (legacyCPUs) limitStep(folder string, _ model.MiB, group *Group) error {
	group.Legacy = append(group.Legacy, folder)
	return nil
}
