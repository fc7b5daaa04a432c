package steplayout

import (
	"cmp"
	"slices"

	"cluster/runtime/model"
)

// lay chooses the step's nodes, in the job's order, and what it takes of each.
func (r *request) lay(running []*model.Step, upTo constraint) ([]*node, bool) {
	candidates, ok := r.candidates(running, upTo)
	if !ok {
		return nil, false
	}
	// The nodes whose turn it is come first. If they are too small, the roomiest may do.
	for _, room := range []func(*node) int64{
		func(n *node) int64 { return -int64(min(n.steps, 1)) },
		func(n *node) int64 { return int64(n.limit) },
		func(n *node) int64 { return model.CountGres(n.gres, model.GPU, "") },
	} {
		slices.SortStableFunc(candidates, func(a, b *node) int {
			if a.required != b.required {
				return cmp.Compare(a.preference(), b.preference())
			}
			return cmp.Compare(room(b), room(a))
		})
		chosen := slices.Clone(candidates[:r.nodeCount(candidates)])
		slices.SortFunc(chosen, func(a, b *node) int { return cmp.Compare(a.position, b.position) })
		if r.deal(chosen) && r.take(chosen, upTo) {
			return chosen, true
		}
	}
	return nil, false
}

func (n *node) preference() int {
	if n.required {
		return 0
	}
	return 1
}

// nodeCount tells how many of the candidates to use: as many as allowed, unless the fewest were asked for.
func (r *request) nodeCount(candidates []*node) int {
	most := min(r.most, len(candidates))
	for _, count := range slices.Backward(r.NodeCounts) {
		if count >= r.least && count <= most {
			return count
		}
	}
	if !r.Distribution.Pack && !r.UseMinNodes {
		return most
	}
	count, room := 0, 0
	for ; count < most && (count < r.least || room < r.Tasks); count++ {
		room += candidates[count].roomFor
	}
	return count
}

// taskCount is the number of tasks on these nodes, given or implied.
func (r *request) taskCount(chosen []*node) int {
	switch {
	case r.Tasks > 0:
		return r.Tasks
	case r.TasksPerNode > 0:
		return r.TasksPerNode * len(chosen)
	case r.TasksPerGPU > 0:
		return int(min(r.gpuCount(chosen), maxCount)) * r.TasksPerGPU
	}
	perTask, perJob := r.GPUs(model.PerTask), r.GPUs(model.PerJob)
	if perTask > 0 && perJob > 0 {
		return perJob / perTask
	} else if r.CPUsPerTask == 0 {
		return len(chosen)
	}
	count := 0
	for _, n := range chosen {
		count += n.roomFor
	}
	return count
}

// deal decides how many tasks each node gets: one each, then evenly (or with Pack, node by node) while there
// are CPUs for them, and then evenly beyond that if the step may overcommit.
func (r *request) deal(chosen []*node) bool {
	left, room := r.taskCount(chosen), 0
	for _, n := range chosen {
		n.tasks, left, room = 1, left-1, room+n.roomFor-1
	}
	if r.Distribution.Method == model.DistributeArbitrary {
		return r.dealAsListed(chosen)
	}
	if r.Distribution.Pack {
		for _, n := range chosen {
			more := max(min(left, n.roomFor-1), 0)
			n.tasks, left = n.tasks+more, left-more
		}
	} else if r.Distribution.Method != model.DistributeCyclic || left <= room {
		left = dealEvenly(chosen, left, r.plane(), func(n *node) int { return n.roomFor })
	}
	return dealEvenly(chosen, left, 1, func(n *node) int { return n.limit }) == 0
}

// dealEvenly tops the nodes up to whole blocks of tasks, round by round and as far as each node's bound. It
// returns how many tasks are left.
func dealEvenly(chosen []*node, left, block int, bound func(*node) int) int {
	for open := slices.Clone(chosen); left > 0 && len(open) > 0; {
		open = slices.DeleteFunc(open, func(n *node) bool { return n.tasks >= bound(n) })
		for _, n := range open {
			more := min(block-n.tasks%block, left, bound(n)-n.tasks)
			n.tasks, left = n.tasks+more, left-more
		}
	}
	return left
}

func (r *request) dealAsListed(chosen []*node) bool {
	counts := make([]int, len(r.job.Shares))
	for _, host := range r.Distribution.Hosts {
		counts[r.positions[host]]++
	}
	for _, n := range chosen {
		if n.tasks = counts[n.position]; n.tasks > n.limit {
			return false
		}
	}
	return true
}

// rank numbers the tasks that deal counted.
func (r *request) rank(step *model.Step, chosen []*node) {
	step.Distribution = r.Distribution.Method
	block := step.Tasks
	switch step.Distribution {
	case model.DistributeArbitrary:
		shares := make([]*model.Share, len(r.job.Shares))
		for i, n := range chosen {
			shares[n.position] = &step.Shares[i]
		}
		for rank, host := range r.Distribution.Hosts {
			share := shares[r.positions[host]]
			share.Ranks = append(share.Ranks, rank)
		}
		return
	case model.DistributeCyclic:
		block = 1
	case model.DistributePlane:
		block = r.plane()
	case model.DistributeBlock:
	default:
		if step.Distribution = model.DistributeBlock; step.Tasks <= len(chosen) {
			step.Distribution = model.DistributeCyclic
		}
	}
	for rank := 0; rank < step.Tasks; {
		for i, n := range chosen {
			for range min(block, n.tasks-len(step.Shares[i].Ranks)) {
				step.Shares[i].Ranks = append(step.Shares[i].Ranks, rank)
				rank++
			}
		}
	}
}

func (r *request) plane() int {
	if r.Distribution.Method != model.DistributePlane {
		return 1
	}
	return max(r.Distribution.Plane, 1)
}
