// Package placement decides which parts of which nodes would satisfy a job. It is pure.
package placement

import (
	"cmp"
	"math"
	"slices"

	"cluster/runtime/controller/constraint"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

const unbounded = math.MaxInt32

// Demand is a job's request in one partition, worked out once for any number of placements.
type Demand struct {
	site      *site.Site
	partition *site.Partition
	asked     *model.Resources
	owner     model.UID

	minNodes     int
	maxNodes     int
	greedy       bool // take as many nodes as are free, up to maxNodes
	tasks        int  // zero: tasksPerNode on each node
	tasksPerNode int  // zero: as many as fit, or one if tasks is zero too
	cpusPerGPU   int
	memory       model.Memory
	wholeNodes   bool
	gres         []gresNeed

	required   []int
	excluded   []int
	hostTasks  map[int]int // the tasks on each node, under an arbitrary distribution
	constraint constraint.Constraint
	prefer     constraint.Constraint
}

// gresNeed is a request for a generic resource, per node, per job, or per group of tasks.
type gresNeed struct {
	model.GresRequest
	tasks int // for PerTask: how many tasks share Count
}

// NewDemand works out what job needs in a partition. Its error is the refusal to give the user.
func NewDemand(s *site.Site, p *site.Partition, job *model.Job) (*Demand, error) {
	asked := &job.Spec.Resources
	d := &Demand{
		site: s, partition: p, asked: asked, owner: job.Owner.UID, memory: job.Memory,
		tasks: asked.Tasks, tasksPerNode: asked.TasksPerNode, cpusPerGPU: asked.CPUsPerGPU,
		wholeNodes: asked.Exclusive == model.ExclusiveNode || p.Exclusive || s.Settings.WholeNodes,
	}
	if asked.CPUsPerGPU == 0 && asked.CPUsPerTask == 0 {
		d.cpusPerGPU = cmp.Or(p.DefCPUsPerGPU, s.Settings.DefCPUsPerGPU)
	}
	if err := d.readNodeLists(); err != nil {
		return nil, err
	}
	if err := d.readConstraints(); err != nil {
		return nil, err
	}
	d.readGres()
	d.countNodes()
	return d, nil
}

func (d *Demand) readNodeLists() error {
	var knownRequired, knownExcluded bool
	d.required, knownRequired = d.site.Resolve(d.asked.NodeList)
	d.excluded, knownExcluded = d.site.Resolve(d.asked.Exclude)
	if d.asked.Distribution.Method == model.DistributeArbitrary && len(d.asked.Distribution.Hosts) > 0 {
		d.hostTasks, d.required, d.tasks = map[int]int{}, nil, len(d.asked.Distribution.Hosts)
		for _, name := range d.asked.Distribution.Hosts {
			i, found := d.site.Position(name)
			knownRequired = knownRequired && found
			if d.hostTasks[i]++; d.hostTasks[i] == 1 {
				d.required = append(d.required, i)
			}
		}
		slices.Sort(d.required)
	}
	if !knownRequired || !knownExcluded || slices.ContainsFunc(d.required, d.excludes) {
		return model.CodeInvalidNodeName.Err()
	}
	return nil
}

func (d *Demand) excludes(position int) bool {
	_, found := slices.BinarySearch(d.excluded, position)
	return found
}

func (d *Demand) requires(position int) bool {
	_, found := slices.BinarySearch(d.required, position)
	return found
}

func (d *Demand) readConstraints() (err error) {
	if d.constraint, err = constraint.Parse(d.asked.Constraint); err != nil || !d.constraint.Resolve(d.site.Features) {
		return model.CodeInvalidFeature.Err()
	}
	if d.prefer, err = constraint.Parse(d.asked.Prefer); err != nil || !d.prefer.Resolve(d.site.Features) {
		return model.CodeInvalidPrefer.Err()
	}
	return nil
}

func (d *Demand) readGres() {
	perGPU := d.asked.TasksPerGPU
	for _, request := range d.asked.Gres {
		need := gresNeed{GresRequest: request, tasks: 1}
		if request.Per == model.PerSocket {
			need.Per, need.Count = model.PerNode, request.Count*int64(max(d.asked.SocketsPerNode, 1))
		}
		if perGPU > 0 && need.Name == model.GPU {
			switch need.Per {
			case model.PerNode:
				d.tasksPerNode = int(need.Count) * perGPU
			case model.PerJob:
				d.tasks = int(need.Count) * perGPU
				need.Per, need.Count, need.tasks = model.PerTask, 1, perGPU
			}
			perGPU = 0
		}
		if need.Count > 0 {
			d.gres = append(d.gres, need)
		}
	}
	if perGPU > 0 { // the number of tasks implies the GPUs
		d.gres = append(d.gres, gresNeed{model.GresRequest{Name: model.GPU, Count: 1, Per: model.PerTask}, perGPU})
	}
	d.mergeGres()
	// Requests for one type go first, so that those for any type do not take their devices.
	slices.SortStableFunc(d.gres, func(a, b gresNeed) int { return cmp.Compare(b.Type, a.Type) })
}

// mergeGres keeps one need of those that count the same devices on different bases. The command has made the
// job's counts of nodes and tasks agree with a total per job.
func (d *Demand) mergeGres() {
	find := func(like gresNeed, per model.Per) int {
		return slices.IndexFunc(d.gres, func(need gresNeed) bool {
			return need.Per == per && need.Name == like.Name && (need.Type == like.Type || need.Type == "" || like.Type == "")
		})
	}
	for i := len(d.gres) - 1; i >= 0; i-- {
		need := d.gres[i]
		kept := -1
		switch need.Per {
		case model.PerJob:
			kept = max(find(need, model.PerNode), find(need, model.PerTask))
		case model.PerTask:
			if kept = find(need, model.PerNode); kept >= 0 {
				most := int(min(d.gres[kept].Count/need.Count, unbounded))
				d.tasksPerNode = max(min(cmp.Or(d.tasksPerNode, most), most), 1)
			}
		}
		if kept >= 0 {
			d.gres[kept].Type = cmp.Or(d.gres[kept].Type, need.Type)
			d.gres = slices.Delete(d.gres, i, i+1)
		}
	}
}

func (d *Demand) countNodes() {
	asked := d.asked
	d.minNodes, d.maxNodes = max(asked.MinNodes, 1), cmp.Or(asked.MaxNodes, unbounded)
	if asked.MaxNodes > 0 && len(d.required) > asked.MaxNodes && d.hostTasks == nil {
		d.excludeUnlisted() // a list longer than the count is a list to choose from
	}
	if d.hostTasks != nil {
		d.maxNodes = len(d.required)
	}
	d.minNodes = max(d.minNodes, len(d.required), quotaNodes(&d.constraint))
	if d.tasks > 0 && d.tasksPerNode > 0 {
		d.minNodes = max(d.minNodes, ceilDiv(d.tasks, d.tasksPerNode))
	}
	d.greedy = asked.MaxNodes > d.minNodes && !asked.UseMinNodes || asked.Spread && d.tasks > 0
	if asked.MinNodes == 0 {
		d.minNodes = max(d.minNodes, d.partition.MinNodes)
	}
	if d.tasks > 0 {
		d.maxNodes = min(d.maxNodes, d.tasks)
	}
	for _, need := range d.gres {
		if need.Per == model.PerJob { // every node has at least one
			d.maxNodes = int(min(int64(d.maxNodes), need.Count))
		}
	}
	if limit := d.partition.MaxNodes; limit >= d.minNodes {
		d.maxNodes = min(d.maxNodes, limit)
	}
}

func (d *Demand) excludeUnlisted() {
	var excluded []int
	for i := range d.site.Nodes {
		if !d.requires(i) {
			excluded = append(excluded, i)
		}
	}
	d.required, d.excluded = nil, excluded
}

func quotaNodes(c *constraint.Constraint) (n int) {
	for _, quota := range c.Quotas {
		n = max(n, quota.Count)
	}
	return n
}

// MinNodes returns the fewest nodes that the job can run on.
func (d *Demand) MinNodes() int { return d.minNodes }

// Required returns the positions of the nodes that the job must have.
func (d *Demand) Required() []int { return d.required }

// Requested totals the request, as it would be on its fewest nodes, and counts its tasks.
func (d *Demand) Requested() (total model.TRES, tasks int) {
	total.Nodes = d.minNodes
	tasks = cmp.Or(d.tasks, d.minNodes*max(d.tasksPerNode, 1))
	for _, need := range d.gres {
		count := need.Count
		switch need.Per {
		case model.PerNode:
			count *= int64(d.minNodes)
		case model.PerTask:
			count *= int64(ceilDiv(tasks, need.tasks))
		}
		total.AddGres(need.Name, need.Type, count)
	}
	gpus := int(model.CountGres(total.Gres, model.GPU, ""))
	// These are Slurm's figures, which can fall short of what the job will get.
	switch perTask := max(d.asked.CPUsPerTask, 1); {
	case d.asked.Overcommit:
		total.CPUs = max(d.minNodes, perTask)
	case d.tasks == 0 && d.tasksPerNode == 0 && d.asked.MaxNodes > d.asked.MinNodes:
		total.CPUs = perTask
	default:
		total.CPUs = tasks * perTask
	}
	total.CPUs = max(total.CPUs, gpus*d.cpusPerGPU)
	switch {
	case d.memory.Per == model.PerCPU:
		total.Memory = times(d.memory.Size, total.CPUs)
	case d.memory.Per == model.PerGPU:
		total.Memory = times(d.memory.Size, gpus)
	case d.memory.Size == 0 && len(d.partition.Members) > 0:
		total.Memory = times(d.site.Nodes[d.partition.Members[0]].JobMemory(), d.minNodes)
	default:
		total.Memory = times(d.memory.Size, d.minNodes)
	}
	return total, tasks
}

// times multiplies, stopping at a size that no cluster has.
func times(size model.MiB, n int) model.MiB {
	if n > 0 && size > model.MaxSize/model.MiB(n) {
		return model.MaxSize
	}
	return size * model.MiB(n)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
