package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cluster/runtime/model"
)

// twoSockets numbers CPUs as many servers do: sockets in turn, and the second threads after all first ones.
func twoSockets(t *testing.T) Topology {
	folder := t.TempDir()
	for cpu := range 8 {
		about := filepath.Join(folder, fmt.Sprint("cpu", cpu), "topology")
		err := errors.Join(
			os.MkdirAll(about, 0o755),
			os.WriteFile(about+"/physical_package_id", fmt.Appendln(nil, cpu%2), 0o644),
			os.WriteFile(about+"/thread_siblings_list", fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4), 0o644),
		)
		if err != nil {
			t.Fatal(err)
		}
	}
	return readTopology(folder, []int{0, 1, 2, 3, 4, 5, 6, 7})
}

func TestMap(t *testing.T) {
	topology := twoSockets(t)
	for _, test := range []struct {
		name       string
		configured int
		cpus       model.CPUSet
		want       []int
	}{
		{"the first core", 8, model.CPUSet{0b11}, []int{0, 4}},
		{"the second socket", 8, model.CPUSet{0xf0}, []int{1, 3, 5, 7}},
		{"CPUs that count cores", 4, model.CPUSet{0b10}, []int{2, 6}},
		{"more CPUs than there are", 16, model.CPUSet{0x301}, []int{0, 4}},
	} {
		config := &model.NodeConfig{CPUs: test.configured, Sockets: 2, CoresPerSocket: 2}
		if got := topology.Map(test.cpus, config); !slices.Equal(got, test.want) {
			t.Errorf("%s: %v, want %v", test.name, got, test.want)
		}
	}
}

func TestLegacyBase(t *testing.T) {
	cgroups := parseMembership("5:cpuset:/\n4:blkio,memory:/system.slice/cluster-jobs.service\n0::/a:b\n")
	for controller, want := range map[string]string{
		"cpuset": "/sys/fs/cgroup/cpuset/cluster-jobs.service",
		"memory": "/sys/fs/cgroup/memory/system.slice/cluster-jobs.service",
	} {
		if got := legacyBase(controller, cgroups); got != want {
			t.Errorf("%s: %s, want %s", controller, got, want)
		}
	}
}

func TestOutsideTheUnit(t *testing.T) {
	const noProcess = 0
	tree := Open(noProcess)
	group, err := tree.Make(model.Attempt{Job: 1}, 0, Limits{Memory: 10}, 10)
	if tree.CPUsRefused == nil || tree.MemoryRefused == nil || err != nil || group.Unified != "" || group.Legacy != nil {
		t.Errorf("refused %v and %v; made %+v, %v", tree.CPUsRefused, tree.MemoryRefused, group, err)
	}
}
