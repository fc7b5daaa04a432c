package describe

import (
	"slices"

	"cluster/runtime/model"
)

// TRESStyle prints totals of trackable resources: cpu=2,mem=4G,node=1,billing=2,gres/gpu=1.
type TRESStyle struct {
	Tracked []string // the cluster's TrackedTRES; other generic resources and licenses are left out
	Billing bool     // set for jobs, partitions and what a node has; not for steps and what a node has in use
	Sorted  bool     // in alphabetical order, as sacct has them
	Unit    Unit
}

// Append appends the amounts that are not zero, so nothing at all for an empty total.
func (s TRESStyle) Append(b []byte, tres *model.TRES) []byte {
	start := len(b)
	count := func(name string, n int64) {
		if n != 0 {
			b = AppendInt(append(append(comma(b, start), name...), '='), n)
		}
	}
	memoryAndNodes := func() {
		if tres.Memory != 0 {
			b = s.Unit.AppendSize(append(comma(b, start), "mem="...), tres.Memory)
		}
		count("node", int64(tres.Nodes))
	}
	billing, tracked := int64(0), s.Tracked
	if s.Billing {
		billing = int64(tres.Billed())
	}
	if s.Sorted {
		count("billing", billing)
		count("cpu", int64(tres.CPUs))
		if !slices.IsSorted(tracked) {
			tracked = slices.Sorted(slices.Values(tracked))
		}
	} else {
		count("cpu", int64(tres.CPUs))
		memoryAndNodes()
		count("billing", billing)
	}
	for _, name := range tracked {
		count(name, tres.Count(name))
	}
	if s.Sorted {
		memoryAndNodes()
	}
	return b
}

// ConfiguredTRES totals what a node has. Like Slurm's CfgTRES, it does not count the node itself.
func ConfiguredTRES(node *model.Node) model.TRES {
	var total model.TRES
	total.AddNode(node.Config)
	return total
}

// UsedTRES totals what jobs hold on a node.
func UsedTRES(node *model.Node) model.TRES {
	return model.TRES{CPUs: node.Used.CPUs.Count(), Memory: node.Used.Memory, Gres: node.Used.Gres}
}

// PartitionTRES totals the members of a partition, which are positions in nodes.
func PartitionTRES(nodes []*model.Node, members []int) model.TRES {
	total := model.TRES{Nodes: len(members)}
	for _, i := range members {
		total.AddNode(nodes[i].Config)
	}
	return total
}
