package steplayout

import (
	"cmp"
	"slices"
	"sort"

	"cluster/runtime/model"
)

// MaxTasksPerNode bounds the tasks of a step on a node that has fewer CPUs than this.
const MaxTasksPerNode = 512

// node is one of the job's shares, less what other steps hold of it.
type node struct {
	position int
	share    *model.Share
	required bool
	steps    int // how many other steps hold some of it
	cpus     model.CPUSet
	memory   model.MiB
	gres     []model.GresShare

	// CPUs are handed out in groups, of which tasks use only some: a core, where threads are left idle.
	group, used int
	roomFor     int // the tasks that fit without overcommitting
	limit       int // the tasks that fit at all
	tasks       int
	taken       model.Share
}

// candidates returns the nodes that have room for a task, starting from the one whose turn it is.
func (r *request) candidates(running []*model.Step, upTo constraint) ([]*node, bool) {
	nodes := make([]node, len(r.job.Shares))
	for i := range nodes {
		share := &r.job.Shares[i]
		nodes[i] = node{position: i, share: share, required: r.required[i], cpus: share.CPUs, memory: share.Memory, gres: share.Gres}
	}
	for _, step := range running {
		if step.Overlap || r.overlaps() {
			continue
		}
		for i := range step.Shares {
			if at, inJob := r.positions[step.Shares[i].Node]; inJob && !step.Shares[i].Released {
				nodes[at].subtract(&step.Shares[i], step.SharedMemory)
			}
		}
	}
	first := r.job.NextStepNode
	if r.spec.Relative != nil {
		first = 0
	}
	var candidates []*node
	for i := range nodes {
		n := &nodes[(first+i)%len(nodes)]
		if r.measure(n, upTo); n.limit > 0 && !r.excluded[n.position] {
			candidates = append(candidates, n)
		} else if n.required || r.spec.Relative != nil && !r.excluded[n.position] && len(candidates) < r.least {
			return nil, false
		}
	}
	if r.spec.Relative != nil {
		candidates = candidates[:min(len(candidates), r.most)]
	}
	return candidates, len(candidates) >= r.least
}

func (n *node) subtract(held *model.Share, sharedMemory bool) {
	n.steps++
	n.cpus = n.cpus.Minus(held.CPUs)
	n.gres = withoutGres(n.gres, held.Gres)
	if !sharedMemory {
		n.memory -= held.Memory
	}
}

// measure works out how many tasks fit on a node.
func (r *request) measure(n *node, upTo constraint) {
	n.group, n.used = 1, 1
	if threads := min(cmp.Or(r.ThreadsPerCore, n.share.Threads), n.share.Threads); threads > 0 && threads < n.share.CoreCPUs {
		n.group, n.used = n.share.CoreCPUs, threads
	}
	usable := n.usable(n.cpus.Count())
	if usable == 0 || !r.exact() && n.steps > 0 {
		return
	}
	n.roomFor = usable / max(r.CPUsPerTask, 1)
	if n.limit = n.roomFor; r.Overcommit {
		n.limit = max(MaxTasksPerNode, n.roomFor)
	}
	n.limit = min(n.limit, cmp.Or(r.TasksPerNode, n.limit))
	if upTo >= gres {
		n.limit = min(n.limit, r.gresLimit(n))
	}
	if upTo == everything && r.Memory.Size > 0 && n.share.Memory > 0 {
		// The most tasks whose memory is there: none at all if even one's is not.
		n.limit = min(n.limit, sort.Search(n.limit, func(tasks int) bool {
			return r.memoryFor(n, r.cpusFor(n, tasks+1, 0), 0) > n.memory
		}))
	}
	n.roomFor = min(max(n.roomFor, 1), n.limit)
}

// usable tells how many of so many CPUs the step's tasks can use.
func (n *node) usable(count int) int { return (count + n.group - 1) / n.group * n.used }

// cpusFor tells how many CPUs the step takes on a node for so many tasks and GPUs.
func (r *request) cpusFor(n *node, tasks int, gpus int64) int {
	free := n.cpus.Count()
	if !r.exact() {
		return free
	}
	needed := max(tasks*max(r.CPUsPerTask, 1), int(min(gpus, maxCount))*r.CPUsPerGPU)
	return min(min((needed+n.used-1)/n.used, free)*n.group, free)
}

// memoryFor tells how much memory the step takes on a node with so many CPUs and GPUs.
func (r *request) memoryFor(n *node, cpuCount int, gpus int64) model.MiB {
	const most = 1 << 22 // keeps the product in range
	size := r.Memory.Size
	switch {
	case size == 0:
		return n.share.Memory
	case r.Memory.Per == model.PerCPU:
		size *= model.MiB(min(n.usable(cpuCount), most))
	case r.Memory.Per == model.PerGPU:
		size *= model.MiB(min(gpus, most))
	}
	if r.Memory == r.job.Memory && n.share.Memory > 0 { // the job's own request never asks for more than the job got
		return min(size, n.share.Memory)
	}
	return size
}

// take picks the resources for the tasks that were dealt, and reports whether they are all there.
func (r *request) take(chosen []*node, upTo constraint) bool {
	for _, n := range chosen {
		n.taken = model.Share{Node: n.share.Node}
	}
	if upTo >= gres && !r.takeGres(chosen) {
		return false
	}
	for _, n := range chosen {
		gpus := model.CountGres(n.taken.Gres, model.GPU, "")
		if !r.Overcommit && int(min(gpus, maxCount))*r.CPUsPerGPU > n.usable(n.cpus.Count()) {
			return false
		}
		count := r.cpusFor(n, n.tasks, gpus)
		for _, cpu := range slices.Collect(n.cpus.All())[:count] {
			n.taken.CPUs.Add(cpu)
		}
		n.taken.Memory = r.memoryFor(n, count, gpus)
		if upTo == everything && r.Memory.Size > 0 && n.share.Memory > 0 && n.taken.Memory > n.memory {
			return false
		}
	}
	return true
}
