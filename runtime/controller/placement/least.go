package placement

import "cluster/runtime/model"

// Least is a lower bound on what a job takes of a node that it uses at all. Zero CPUs mean that it cannot.
type Least struct {
	CPUs   int
	Memory model.MiB
	Gres   int64 // of all names and types together
}

// Least bounds the job's share of the node at a position, for callers that must rule out many nodes quickly.
func (d *Demand) Least(position int) Least {
	if !d.CouldUse(position) && d.asked.Prefer == "" {
		return Least{}
	}
	node := d.site.Nodes[position]
	smallest, _ := d.taskRange(position)
	if !d.asked.Overcommit && d.maxNodes < unbounded { // what the other nodes could not take, were they the largest
		smallest = max(smallest, d.tasks-(d.maxNodes-1)*(d.partition.MostCPUs/max(d.asked.CPUsPerTask, 1)))
	}
	a := d.measure(node, load{tasks: smallest})
	least := Least{CPUs: a.cpus, Memory: a.memory}
	if d.wholeNodes {
		least.CPUs = max(least.CPUs, node.CPUs)
	}
	if !d.site.Settings.TrackMemory {
		least.Memory = 0
	}
	for i := range d.gres {
		least.Gres += d.gresCount(i, load{tasks: smallest})
	}
	return least
}
