package cgroup

import (
	"cmp"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
)

// Topology lists a host's cores socket by socket, each as the kernel's numbers of its threads.
type Topology [][]int

// ReadTopology returns the cores that this process may use.
func ReadTopology() Topology { return readTopology("/sys/devices/system/cpu", allowedCPUs()) }

func readTopology(folder string, cpus []int) (cores Topology) {
	socket, coreOf := map[int]int{}, map[string]int{}
	for _, cpu := range cpus {
		about := folder + "/cpu" + strconv.Itoa(cpu) + "/topology"
		socket[cpu], _ = strconv.Atoi(read(about, "physical_package_id"))
		siblings := cmp.Or(read(about, "thread_siblings_list"), strconv.Itoa(cpu))
		if core, known := coreOf[siblings]; known {
			cores[core] = append(cores[core], cpu)
		} else {
			coreOf[siblings], cores = len(cores), append(cores, []int{cpu})
		}
	}
	slices.SortStableFunc(cores, func(a, b []int) int { return socket[a[0]] - socket[b[0]] })
	return cores
}

// Map gives the kernel's numbers for a node's CPUs. Where the configuration counts no more CPUs than there
// are cores, each stands for a whole core; where it counts more than there are threads, they wrap around.
func (t Topology) Map(cpus model.CPUSet, config *model.NodeConfig) []int {
	var mapped model.CPUSet
	threads := slices.Concat(t...)
	for cpu := range cpus.All() {
		if config.CPUs <= len(t) && config.CPUsPerCore() == 1 {
			for _, thread := range t[cpu%len(t)] {
				mapped.Add(thread)
			}
		} else {
			mapped.Add(threads[cpu%len(threads)])
		}
	}
	return slices.Collect(mapped.All())
}

// allowedCPUs returns this process's affinity, which is never empty.
func allowedCPUs() []int {
	const mostCPUs = 8192 // as in the kernel; unix.CPUSet holds only 1024
	mask := unix.NewCPUSet(mostCPUs)
	if unix.SchedGetaffinityDynamic(0, mask) != nil {
		return []int{0}
	}
	var cpus []int
	for cpu := range mostCPUs {
		if mask.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
