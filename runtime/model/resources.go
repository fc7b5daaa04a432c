package model

import "math"

// Resources is what a job or step asks for. A zero field was not asked for.
type Resources struct {
	MinNodes       int           `msg:"1,omitempty"`
	MaxNodes       int           `msg:"2,omitempty"` // equal to MinNodes after a plain -N COUNT
	Tasks          int           `msg:"3,omitempty"`
	TasksPerNode   int           `msg:"4,omitempty"`
	TasksPerSocket int           `msg:"5,omitempty"`
	TasksPerCore   int           `msg:"6,omitempty"`
	TasksPerGPU    int           `msg:"7,omitempty"`
	CPUsPerTask    int           `msg:"8,omitempty"`
	CPUsPerGPU     int           `msg:"9,omitempty"`
	MinCPUsPerNode int           `msg:"10,omitempty"`
	SocketsPerNode int           `msg:"11,omitempty"` // only nodes with at least this many
	CoresPerSocket int           `msg:"12,omitempty"` // only nodes with at least this many
	ThreadsPerCore int           `msg:"13,omitempty"` // only nodes with at least this many, and tasks use no more of each core
	Memory         Memory        `msg:"14,omitempty"`
	TmpDisk        MiB           `msg:"15,omitempty"`
	Gres           []GresRequest `msg:"16,omitempty"`
	NodeList       string        `msg:"17,omitempty"` // a host list that the allocation must include
	Exclude        string        `msg:"18,omitempty"` // a host list
	Constraint     string        `msg:"19,omitempty"`
	Prefer         string        `msg:"20,omitempty"`
	Exclusive      Exclusive     `msg:"21,omitempty"`
	Oversubscribe  bool          `msg:"22,omitempty"`
	Overcommit     bool          `msg:"23,omitempty"`
	Contiguous     bool          `msg:"24,omitempty"`
	Spread         bool          `msg:"25,omitempty"` // --spread-job
	UseMinNodes    bool          `msg:"26,omitempty"`
	Distribution   Distribution  `msg:"27,omitempty"`
	GresBind       string        `msg:"28,omitempty"` // as --tres-bind: gres/gpu:none. The GRES that it names are not divided among tasks
	NodeCounts     []int         `msg:"29,omitempty"` // rising; if set, the only counts from MinNodes to MaxNodes that will do
}

// MaxNodeCounts bounds Resources.NodeCounts, since the scheduler tries each.
const MaxNodeCounts = 256

// GPUs adds up the GPUs that are asked for on one basis, as far as a count can go.
func (r *Resources) GPUs(per Per) int {
	var count int64
	for _, gres := range r.Gres {
		if gres.Name == GPU && gres.Per == per {
			count = min(count+min(gres.Count, math.MaxInt32), math.MaxInt32)
		}
	}
	return int(count)
}

// Memory is a request for memory. Size zero per node means all of the node's.
type Memory struct {
	Size MiB `msg:"1,omitempty"`
	Per  Per `msg:"2,omitempty"`
}

// Per is what an amount is counted by.
type Per uint8

// The bases of an amount. PerNone marks one that was not asked for.
const (
	PerNone Per = iota
	PerNode
	PerCPU
	PerGPU
	PerJob
	PerTask
	PerSocket
)

// GresRequest asks for a generic resource, as gpu:a100:2 does. An empty Type takes any.
type GresRequest struct {
	Name     string `msg:"1,omitempty"`
	Type     string `msg:"2,omitempty"`
	Count    int64  `msg:"3,omitempty"`
	Per      Per    `msg:"4,omitempty"` // PerNode, PerJob, PerTask or PerSocket
	Implicit bool   `msg:"5,omitempty"` // no count was written, so it is shown without one
}

// GPU is the name of the generic resource that the --gpus options ask for.
const GPU = "gpu"

// Exclusive tells with whom a job will not share its nodes.
type Exclusive uint8

// The values of --exclusive.
const (
	ExclusiveNone Exclusive = iota
	ExclusiveNode
	ExclusiveUser
)

// Distribution tells how tasks are dealt to nodes.
type Distribution struct {
	Method DistributionMethod `msg:"1,omitempty"`
	Plane  int                `msg:"2,omitempty"` // the block size of DistributePlane
	Hosts  []string           `msg:"3,omitempty"` // the node of each task under DistributeArbitrary
	Pack   bool               `msg:"4,omitempty"` // under DistributeBlock, fill each node before the next
}

// DistributionMethod is the first part of --distribution.
type DistributionMethod uint8

// The methods of --distribution.
const (
	DistributeDefault DistributionMethod = iota
	DistributeBlock
	DistributeCyclic
	DistributePlane
	DistributeArbitrary
)

// License is a number of one kind of license: asked for, configured or in use.
type License struct {
	Name  string `msg:"1,omitempty"`
	Count int64  `msg:"2,omitempty"`
}

// Share is the part of one node that a job or step holds.
type Share struct {
	Node     string      `msg:"1,omitempty"`
	CPUs     CPUSet      `msg:"2,omitempty"`
	Threads  int         `msg:"3,omitempty"` // of a job: how many threads of each core its tasks use
	Memory   MiB         `msg:"4,omitempty"`
	Gres     []GresShare `msg:"5,omitempty"`
	Tasks    int         `msg:"6,omitempty"` // of a job: the tasks that a plain srun puts here
	Ranks    []int       `msg:"7,omitempty"` // of a step: the ranks of its tasks here
	Released bool        `msg:"8,omitempty"` // the node has reported that nothing of it is left
	CoreCPUs int         `msg:"9,omitempty"` // of a job: how many CPUs make one of the node's cores
}

// GresShare is an amount of one type of generic resource on one node.
type GresShare struct {
	Name    string `msg:"1,omitempty"`
	Type    string `msg:"2,omitempty"`
	Count   int64  `msg:"3,omitempty"`
	Indexes []int  `msg:"4,omitempty"` // for devices: positions among all of the node's devices of this Name
}

// TRES totals the trackable resources of a request or an allocation.
type TRES struct {
	CPUs     int         `msg:"1,omitempty"`
	Memory   MiB         `msg:"2,omitempty"`
	Nodes    int         `msg:"3,omitempty"`
	Gres     []GresShare `msg:"4,omitempty"` // one for each name and type, without Indexes
	Licenses []License   `msg:"5,omitempty"`
	Billing  *float64    `msg:"6,omitempty"` // by TRESBillingWeights; nil: one for each CPU
}

// TotalOf adds up shares.
func TotalOf(shares []Share) TRES {
	total := TRES{Nodes: len(shares)}
	for i := range shares {
		total.CPUs += shares[i].CPUs.Count()
		total.Memory += shares[i].Memory
		for _, gres := range shares[i].Gres {
			total.AddGres(gres.Name, gres.Type, gres.Count)
		}
	}
	return total
}

// AddNode counts what a node has, though not the node itself.
func (t *TRES) AddNode(config *NodeConfig) {
	t.CPUs += config.CPUs
	t.Memory += config.RealMemory
	for _, gres := range config.Gres {
		t.AddGres(gres.Name, gres.Type, gres.Count)
	}
}

// AddGres counts more of a generic resource.
func (t *TRES) AddGres(name, gresType string, count int64) {
	for i := range t.Gres {
		if t.Gres[i].Name == name && t.Gres[i].Type == gresType {
			t.Gres[i].Count += count
			return
		}
	}
	t.Gres = append(t.Gres, GresShare{Name: name, Type: gresType, Count: count})
}

// CountGres adds up the generic resources of one name. An empty gresType takes all types.
func CountGres(shares []GresShare, name, gresType string) (count int64) {
	for i := range shares {
		if shares[i].Name == name && (gresType == "" || shares[i].Type == gresType) {
			count += shares[i].Count
		}
	}
	return count
}
