package cgroup

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

const (
	mountPoint = "/sys/fs/cgroup"
	unit       = "cluster-jobs.service"
	// shepherdsLeaf takes the unit's own processes in version 2, where a cgroup with controllers for its
	// children may have none.
	shepherdsLeaf = "shepherds"
)

// Open prepares the cgroups of the unit whose main process is holder, and tries each control. It touches
// nothing if that process is not in cluster-jobs.service.
func Open(holder int) *Tree {
	t := new(Tree)
	cgroups := parseMembership(read("/proc/"+strconv.Itoa(holder), "cgroup"))
	var mounted unix.Statfs_t
	unified := unix.Statfs(mountPoint, &mounted) == nil && mounted.Type == unix.CGROUP2_SUPER_MAGIC
	own := cgroups["name=systemd"]
	if unified {
		own = strings.TrimSuffix(cgroups[""], "/"+shepherdsLeaf)
	}
	switch {
	case path.Base(own) != unit:
		t.CPUsRefused = errors.New("the shepherds are not in " + unit)
		t.MemoryRefused = t.CPUsRefused
	case unified:
		t.openUnified(mountPoint + own)
	default:
		t.MemoryRefused = t.try(openLegacyMemory(legacyBase("memory", cgroups)))
		t.CPUsRefused = t.try(openLegacyCPUs(legacyBase("cpuset", cgroups)))
	}
	return t
}

// parseMembership reads /proc/PID/cgroup into a path for each controller. That of version 2 has no name.
func parseMembership(text string) map[string]string {
	cgroups := map[string]string{}
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				cgroups[controller] = fields[2]
			}
		}
	}
	return cgroups
}

// legacyBase returns the unit's folder for a controller. systemd makes none for cpuset.
func legacyBase(controller string, cgroups map[string]string) string {
	folder := path.Join(mountPoint, controller, cgroups[controller])
	if path.Base(folder) != unit {
		folder = path.Join(folder, unit)
	}
	return folder
}

// try takes a hierarchy into use if a job's cgroups can be made in it.
func (t *Tree) try(h hierarchy, err error) error {
	if err != nil {
		return err
	}
	const someMemory = 64
	var none model.Attempt // no job has ID zero
	trial := &Tree{hierarchies: []hierarchy{h}}
	_, err = trial.Make(none, 0, Limits{CPUs: allowedCPUs()[:1], Memory: someMemory}, someMemory)
	if err = errors.Join(err, trial.Remove(none, 0)); err != nil {
		return fmt.Errorf("make a cgroup: %w", err)
	}
	t.hierarchies = append(t.hierarchies, h)
	return nil
}
