package placement

import (
	"slices"
	"sort"

	"cluster/runtime/model"
)

// load is what a job would put on one node: its tasks, and its part of each request that is per job.
type load struct {
	tasks int
	gres  []int64 // by position in Demand.gres; nil stands for one of each
}

// amounts is what a load comes to on a node.
type amounts struct {
	cpus    int
	byCore  bool // the CPUs must be whole cores
	threads int
	memory  model.MiB
}

// admits tests what does not depend on other jobs or on the size of the load.
func (d *Demand) admits(position int) bool {
	node, asked := d.site.Nodes[position], d.asked
	return !d.excludes(position) && node.TmpDisk >= asked.TmpDisk && node.Sockets >= asked.SocketsPerNode &&
		node.CoresPerSocket >= asked.CoresPerSocket && node.ThreadsPerCore >= asked.ThreadsPerCore
}

// shares reports whether the job may join those that are on a node.
func (d *Demand) shares(use *model.NodeUse) bool {
	if use.Jobs == 0 {
		return true
	}
	ownersOnly := use.OwnerOnly > 0 || d.asked.Exclusive == model.ExclusiveUser || d.partition.ExclusiveUser
	return !d.wholeNodes && (!ownersOnly || !use.Mixed && use.Owner == d.owner)
}

func (d *Demand) gresCount(i int, l load) int64 {
	need := &d.gres[i]
	switch {
	case need.Per == model.PerTask:
		return need.Count * int64(ceilDiv(l.tasks, need.tasks))
	case need.Per == model.PerJob && l.gres != nil:
		return l.gres[i]
	case need.Per == model.PerJob:
		return 1
	}
	return need.Count
}

// measure works out the CPUs and memory of a load. With wholeNodes, cpus is what the tasks need.
func (d *Demand) measure(node *model.NodeConfig, l load) amounts {
	asked, perCore := d.asked, node.CPUsPerCore()
	gpus := 0
	for i := range d.gres {
		if d.gres[i].Name == model.GPU {
			gpus += int(d.gresCount(i, l))
		}
	}
	tasks := l.tasks
	if asked.Overcommit {
		tasks = 1
	}
	a := amounts{threads: perCore, cpus: max(tasks*max(asked.CPUsPerTask, 1), asked.MinCPUsPerNode, gpus*d.cpusPerGPU)}
	if asked.ThreadsPerCore > 0 {
		a.threads = min(asked.ThreadsPerCore, perCore)
	}
	a.byCore = d.site.Settings.WholeCores || a.threads < perCore || asked.TasksPerCore > 0
	if a.byCore {
		cores := ceilDiv(a.cpus, a.threads)
		if asked.TasksPerCore > 0 {
			cores = max(cores, ceilDiv(tasks, asked.TasksPerCore))
		}
		a.cpus = cores * perCore
	}
	charged := a.cpus
	if d.wholeNodes {
		charged = max(charged, node.CPUs)
	}
	switch {
	case d.memory.Per == model.PerCPU:
		a.memory = times(d.memory.Size, charged*a.threads/perCore)
	case d.memory.Per == model.PerGPU:
		a.memory = times(d.memory.Size, gpus)
	case d.memory.Per == model.PerNode && d.memory.Size == 0:
		a.memory = node.JobMemory()
	default:
		a.memory = d.memory.Size
	}
	return a
}

// fits reports whether a node has room for a load.
func (d *Demand) fits(node *model.NodeConfig, use *model.NodeUse, l load) bool {
	a := d.measure(node, l)
	freeMemory := node.JobMemory()
	if d.site.Settings.TrackMemory {
		freeMemory -= use.Memory
	}
	if limit := d.partition.MaxCPUsPerNode; a.memory > freeMemory || limit > 0 && a.cpus+use.CPUs.Count() > limit {
		return false
	}
	if a.cpus > node.CPUs-use.CPUs.Count() {
		return false
	}
	if a.byCore && node.CPUsPerCore() > 1 && pickCPUs(node, use, a).Count() < a.cpus {
		return false
	}
	_, enough := d.countGres(node, use, l)
	return enough
}

// pickCPUs takes the lowest free CPUs, or as many as there are.
func pickCPUs(node *model.NodeConfig, use *model.NodeUse, a amounts) (cpus model.CPUSet) {
	unit := 1
	if a.byCore {
		unit = node.CPUsPerCore()
	}
	for first, taken := 0, 0; first+unit <= node.CPUs && taken < a.cpus; first += unit {
		free := true
		for cpu := first; cpu < first+unit; cpu++ {
			free = free && !use.CPUs.Has(cpu)
		}
		for cpu := first; free && cpu < first+unit; cpu++ {
			cpus.Add(cpu)
			taken++
		}
	}
	return cpus
}

// countGres returns how much of each of the node's generic resources a load takes, if there is enough.
func (d *Demand) countGres(node *model.NodeConfig, use *model.NodeUse, l load) (taken []int64, enough bool) {
	if len(d.gres) == 0 {
		return nil, true
	}
	taken = make([]int64, len(node.Gres))
	for i, need := range d.gres {
		wanted := d.gresCount(i, l)
		for j, gres := range node.Gres {
			if gres.Name != need.Name || need.Type != "" && gres.Type != need.Type {
				continue
			}
			free := gres.Count - taken[j]
			if len(use.Gres) > 0 {
				free -= use.Gres[j].Count
			}
			count := max(min(wanted, free), 0)
			taken[j] += count
			wanted -= count
		}
		if wanted > 0 {
			return nil, false
		}
	}
	return taken, true
}

// offer is the most that a node could take of a job.
type offer struct {
	position int
	use      *model.NodeUse
	minTasks int
	most     load
}

// offerOf reports what a node could take, if it could take anything.
func (d *Demand) offerOf(position int, use *model.NodeUse) (offer, bool) {
	node := d.site.Nodes[position]
	least, most := d.taskRange(position)
	if most < least || !d.shares(use) || !d.fits(node, use, load{tasks: least}) {
		return offer{}, false
	}
	o := offer{position: position, use: use, minTasks: least}
	o.most.tasks = least + sort.Search(most-least, func(more int) bool {
		return !d.fits(node, use, load{tasks: least + more + 1})
	})
	for i, need := range d.gres {
		if need.Per != model.PerJob {
			continue
		}
		if o.most.gres == nil {
			o.most.gres = slices.Repeat([]int64{1}, len(d.gres))
		}
		trial := load{tasks: o.most.tasks, gres: slices.Clone(o.most.gres)}
		o.most.gres[i] += int64(sort.Search(int(need.Count-1), func(more int) bool {
			trial.gres[i] = int64(more) + 2
			return !d.fits(node, use, trial)
		}))
	}
	return o, true
}

// taskRange bounds the tasks that the request lets a node have.
func (d *Demand) taskRange(position int) (least, most int) {
	switch {
	case d.hostTasks != nil:
		return max(d.hostTasks[position], 1), d.hostTasks[position]
	case d.tasks == 0:
		least, most = max(d.tasksPerNode, 1), max(d.tasksPerNode, 1)
	case d.tasksPerNode > 0:
		least, most = 1, min(d.tasks, d.tasksPerNode)
	default:
		least, most = 1, d.tasks
	}
	if d.asked.TasksPerSocket > 0 {
		most = min(most, d.asked.TasksPerSocket*d.site.Nodes[position].Sockets)
	}
	return least, most
}

// share gives a load its CPUs, memory and devices.
func (d *Demand) share(o *offer, l load) model.Share {
	node := d.site.Nodes[o.position]
	a := d.measure(node, l)
	taken, _ := d.countGres(node, o.use, l)
	if d.wholeNodes {
		a.cpus, a.byCore, taken = node.CPUs, false, nil
		for _, gres := range node.Gres {
			taken = append(taken, gres.Count)
		}
	}
	share := model.Share{
		Node: node.Name, CPUs: pickCPUs(node, o.use, a), CoreCPUs: node.CPUsPerCore(), Threads: a.threads,
		Memory: a.memory, Tasks: l.tasks,
	}
	for j, count := range taken {
		if count > 0 {
			share.Gres = append(share.Gres, pickGres(node, o.use, j, count))
		}
	}
	return share
}

// pickGres takes count of the node's j-th generic resource, the lowest free devices first.
func pickGres(node *model.NodeConfig, use *model.NodeUse, j int, count int64) model.GresShare {
	gres := &node.Gres[j]
	share := model.GresShare{Name: gres.Name, Type: gres.Type, Count: count}
	first := firstDevice(node, j)
	for index := first; index < first+len(gres.Files) && int64(len(share.Indexes)) < count; index++ {
		if len(use.Gres) == 0 || !slices.Contains(use.Gres[j].Indexes, index) {
			share.Indexes = append(share.Indexes, index)
		}
	}
	return share
}

func firstDevice(node *model.NodeConfig, j int) (index int) {
	for _, earlier := range node.Gres[:j] {
		if earlier.Name == node.Gres[j].Name {
			index += len(earlier.Files)
		}
	}
	return index
}
