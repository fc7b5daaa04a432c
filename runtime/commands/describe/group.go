package describe

import (
	"cmp"

	"cluster/runtime/model"
)

// Tally counts nodes or CPUs by their use. Other is those that are out of service.
type Tally struct {
	Allocated, Idle, Other, Total int
}

// Append appends ALLOCATED/IDLE/OTHER/TOTAL.
func (t Tally) Append(b []byte) []byte {
	b = append(AppendInt(append(AppendInt(b, t.Allocated), '/'), t.Idle), '/')
	return AppendInt(append(AppendInt(b, t.Other), '/'), t.Total)
}

// TallyOf counts some nodes and their CPUs. A draining node counts as allocated, and its free CPUs as other.
func TallyOf(group []*model.Node) (nodes, cpus Tally) {
	for _, node := range group {
		state, used := StateOf(node), node.Used.CPUs.Count()
		outOfService := state.Has(Drain) || state.Base() == Down
		switch {
		case state.Busy():
			nodes.Allocated++
		case outOfService:
			nodes.Other++
		default:
			nodes.Idle++
		}
		if outOfService {
			cpus.Other += node.Config.CPUs - used
		} else {
			cpus.Idle += node.Config.CPUs - used
		}
		nodes.Total++
		cpus.Allocated += used
		cpus.Total += node.Config.CPUs
	}
	return nodes, cpus
}

// Span returns the least and the greatest of a value among some nodes, or zeros if there are none.
func Span[N cmp.Ordered](group []*model.Node, value func(*model.Node) N) (least, greatest N) {
	for i, node := range group {
		if n := value(node); i == 0 {
			least, greatest = n, n
		} else {
			least, greatest = min(least, n), max(greatest, n)
		}
	}
	return least, greatest
}
