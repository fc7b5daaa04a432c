package steplayout

import (
	"math"
	"slices"

	"cluster/runtime/model"
)

// maxCount caps counts before they are multiplied.
const maxCount = math.MaxInt32

// inheritsGres reports whether the step gets all of the job's generic resources on its nodes. Those that a
// job has only because it is exclusive go to the steps that ask for them.
func (r *request) inheritsGres() bool {
	asked := &r.job.Spec.Resources
	return len(r.Gres) == 0 && !r.spec.NoGres && (len(asked.Gres) > 0 || asked.TasksPerGPU > 0 || r.spec.ExternalLauncher)
}

// gpuCount tells how many GPUs the step gets on these nodes, other than by the task.
func (r *request) gpuCount(chosen []*node) int64 {
	count := int64(max(r.GPUs(model.PerJob), r.GPUs(model.PerNode)*len(chosen)))
	for _, n := range chosen {
		if r.inheritsGres() {
			count += model.CountGres(n.gres, model.GPU, "")
		}
	}
	return count
}

// gresLimit tells for how many tasks a node has the generic resources.
func (r *request) gresLimit(n *node) int {
	limit := int64(maxCount)
	if r.TasksPerGPU > 0 {
		limit = min(model.CountGres(n.gres, model.GPU, ""), maxCount) * int64(r.TasksPerGPU)
	}
	if r.inheritsGres() && !slices.EqualFunc(n.gres, n.share.Gres, func(a, b model.GresShare) bool { return a.Count == b.Count }) {
		return 0
	}
	for _, g := range r.Gres {
		switch free := model.CountGres(n.gres, g.Name, g.Type); {
		case g.Count == 0:
		case g.Per == model.PerTask:
			limit = min(limit, free/g.Count)
		case free == 0 || g.Per != model.PerJob && free < g.Count:
			return 0
		}
	}
	return int(min(limit, maxCount))
}

// takeGres picks each node's generic resources, and reports whether there were enough.
func (r *request) takeGres(chosen []*node) bool {
	for _, n := range chosen {
		if r.inheritsGres() {
			n.taken.Gres = n.gres
		}
		for _, g := range r.Gres {
			want := g.Count
			switch g.Per {
			case model.PerTask:
				want *= int64(n.tasks)
			case model.PerJob:
				want = min(want, 1)
			}
			if !n.holdAtLeast(g, want) {
				return false
			}
		}
	}
	for _, g := range r.Gres {
		if g.Per == model.PerJob && !spread(chosen, g) {
			return false
		}
	}
	return true
}

// spread brings the step's total of a resource up to its count, as evenly as the nodes allow.
func spread(chosen []*node, g model.GresRequest) bool {
	left := g.Count
	for _, n := range chosen {
		left -= model.CountGres(n.taken.Gres, g.Name, g.Type)
	}
	for open := slices.Clone(chosen); left > 0; {
		open = slices.DeleteFunc(open, func(n *node) bool {
			return model.CountGres(n.taken.Gres, g.Name, g.Type) == model.CountGres(n.gres, g.Name, g.Type)
		})
		if len(open) == 0 {
			return false
		}
		each := max(left/int64(len(open)), 1)
		for _, n := range open {
			held := model.CountGres(n.taken.Gres, g.Name, g.Type)
			more := min(each, left, model.CountGres(n.gres, g.Name, g.Type)-held)
			n.holdAtLeast(g, held+more)
			left -= more
		}
	}
	return true
}

// holdAtLeast takes more of a resource, the lowest devices first, until the step has want of it on the node.
func (n *node) holdAtLeast(g model.GresRequest, want int64) bool {
	want -= model.CountGres(n.taken.Gres, g.Name, g.Type)
	for _, free := range withoutGres(n.gres, n.taken.Gres) {
		count := min(want, free.Count)
		if count <= 0 || free.Name != g.Name || g.Type != "" && free.Type != g.Type {
			continue
		}
		i := indexOf(n.taken.Gres, free)
		if i < 0 {
			i, n.taken.Gres = len(n.taken.Gres), append(n.taken.Gres, model.GresShare{Name: free.Name, Type: free.Type})
		}
		held := &n.taken.Gres[i]
		held.Count += count
		held.Indexes = append(held.Indexes, free.Indexes[:min(count, int64(len(free.Indexes)))]...)
		want -= count
	}
	return want <= 0
}

func indexOf(shares []model.GresShare, like model.GresShare) int {
	return slices.IndexFunc(shares, func(g model.GresShare) bool { return g.Name == like.Name && g.Type == like.Type })
}

// withoutGres returns what is left of all once held is taken from it.
func withoutGres(all, held []model.GresShare) []model.GresShare {
	if len(held) == 0 {
		return all
	}
	left := slices.Clone(all)
	for _, g := range held {
		if i := indexOf(left, g); i >= 0 {
			left[i].Count -= g.Count
			left[i].Indexes = slices.DeleteFunc(slices.Clone(left[i].Indexes), func(index int) bool {
				return slices.Contains(g.Indexes, index)
			})
		}
	}
	return left
}
