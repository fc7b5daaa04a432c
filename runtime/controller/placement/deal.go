package placement

import (
	"cmp"
	"slices"

	"cluster/runtime/model"
)

// deal divides the job among nodes that are enough for it. Each gets its least, and the rest fills them in
// order, named nodes first. Where that saves no CPU for other jobs, or the user asks or caps the tasks of a
// node, the rest goes round instead.
func (d *Demand) deal(offers []offer) []model.Share {
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Compare(a.position, b.position) })
	loads := make([]load, len(offers))
	tasksLeft := d.tasks
	for i := range offers {
		loads[i].tasks = offers[i].minTasks
		tasksLeft -= offers[i].minTasks
		if offers[i].most.gres != nil {
			loads[i].gres = slices.Repeat([]int64{1}, len(d.gres))
		}
	}
	even := !d.asked.Distribution.Pack && (d.wholeNodes || d.asked.Spread || d.asked.Overcommit || d.asked.TasksPerNode > 0)
	give := func(i, most int) {
		more := min(most, tasksLeft, offers[i].most.tasks-loads[i].tasks)
		loads[i].tasks += more
		tasksLeft -= more
	}
	for i := range offers {
		if !even && tasksLeft > 0 && d.requires(offers[i].position) {
			give(i, tasksLeft)
		}
	}
	for tasksLeft > 0 {
		turn := tasksLeft
		if even {
			turn = max(tasksLeft/len(offers), 1)
		}
		for i := range offers {
			give(i, turn)
		}
	}
	for g, need := range d.gres {
		left := need.Count - int64(len(offers))
		for i := 0; need.Per == model.PerJob && i < len(offers); i++ {
			more := min(left, offers[i].most.gres[g]-1)
			loads[i].gres[g] += more
			left -= more
		}
	}
	shares := make([]model.Share, len(offers))
	for i := range offers {
		shares[i] = d.share(&offers[i], loads[i])
	}
	return shares
}
