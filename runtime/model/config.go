package model

// Config is a cluster's configuration, as read from slurm.conf and gres.conf, with the defaults filled in.
type Config struct {
	Settings   Settings     `msg:"1,omitempty"`
	Nodes      []NodeConfig `msg:"2,omitempty"` // in natural order of their names, which is the order that jobs get them in
	Partitions []Partition  `msg:"3,omitempty"`
	// PartitionDefaults is what PartitionName=DEFAULT left, and what scontrol create starts from.
	PartitionDefaults Partition `msg:"4,omitempty"`
	// Shown lists the settings for scontrol show config, in Slurm's spelling and order.
	Shown []Setting `msg:"5,omitempty"`
}

// Setting is a key of slurm.conf and its value.
type Setting struct {
	Key   string `msg:"1,omitempty"`
	Value string `msg:"2,omitempty"`
}

// Host is a machine that runs a daemon.
type Host struct {
	Name    string `msg:"1,omitempty"`
	Address string `msg:"2,omitempty"`
	Port    uint16 `msg:"3,omitempty"`
}

// Settings holds the keys of slurm.conf that apply to the whole cluster.
type Settings struct {
	ClusterName       string            `msg:"1,omitempty"`
	Controllers       []Host            `msg:"2,omitempty"` // SlurmctldHost and SlurmctldPort
	Dbd               Host              `msg:"3,omitempty"` // AccountingStorageHost and AccountingStoragePort
	SlurmUser         string            `msg:"4,omitempty"`
	FirstJobID        JobID             `msg:"5,omitempty"`
	MaxJobID          JobID             `msg:"6,omitempty"`
	MaxJobCount       int               `msg:"7,omitempty"`
	MaxArraySize      int               `msg:"8,omitempty"` // one more than the highest index
	MaxStepCount      int               `msg:"9,omitempty"`
	MinJobAge         Duration          `msg:"10,omitempty"` // zero: finished jobs stay for ever
	KillWait          Duration          `msg:"11,omitempty"`
	OverTimeLimit     Duration          `msg:"12,omitempty"`
	SlurmdTimeout     Duration          `msg:"13,omitempty"`
	ReturnToService   int               `msg:"15,omitempty"`
	JobRequeue        bool              `msg:"16,omitempty"`
	JobFileAppend     bool              `msg:"17,omitempty"`
	KillInvalidDepend bool              `msg:"18,omitempty"` // DependencyParameters=kill_invalid_depend
	EnforcePartLimits EnforcePartLimits `msg:"19,omitempty"`
	WholeNodes        bool              `msg:"20,omitempty"` // SelectType=select/linear
	WholeCores        bool              `msg:"21,omitempty"` // CR_Core: a job gets all the threads of its cores
	TrackMemory       bool              `msg:"22,omitempty"` // CR_*_Memory
	LeastLoaded       bool              `msg:"23,omitempty"` // CR_LLN
	DefaultMemory     Memory            `msg:"24,omitempty"` // DefMemPerCPU or DefMemPerNode
	MaxMemory         Memory            `msg:"25,omitempty"` // MaxMemPerCPU or MaxMemPerNode
	DefMemPerGPU      MiB               `msg:"26,omitempty"`
	DefCPUsPerGPU     int               `msg:"27,omitempty"`
	Multifactor       bool              `msg:"28,omitempty"` // PriorityType=priority/multifactor
	GresTypes         []string          `msg:"29,omitempty"`
	TrackedTRES       []string          `msg:"30,omitempty"` // AccountingStorageTRES beyond the built-in ones: gres/gpu, license/matlab
	Licenses          []License         `msg:"31,omitempty"`
	PropagateLimits   []int             `msg:"32,omitempty"` // the RLIMIT_ numbers that PropagateResourceLimits[Except] leaves
	Confine           bool              `msg:"33,omitempty"` // TaskPlugin has task/cgroup: hold jobs to their CPUs and memory
	MailProg          string            `msg:"35,omitempty"`
	MailDomain        string            `msg:"36,omitempty"`
	MailServer        string            `msg:"37,omitempty"` // HOST:PORT of an SMTP server, used instead of MailProg
	MailFrom          string            `msg:"38,omitempty"`
	Weights           PriorityWeights   `msg:"39"`
	Backfill          bool              `msg:"40,omitempty"` // SchedulerType=sched/backfill
	PreemptType       PreemptType       `msg:"41,omitempty"`
	PreemptMode       PreemptMode       `msg:"42,omitempty"`
	PreemptExemptTime Duration          `msg:"43,omitempty"`
	Accounting        Accounting        `msg:"44,omitempty"`
	Hooks             Hooks             `msg:"45"`
	GatherInterval    Duration          `msg:"46,omitempty"` // JobAcctGatherFrequency; zero: tasks are measured only on request and at their end
}

// EnforcePartLimits tells when a job beyond its partitions' limits is refused, rather than left pending.
type EnforcePartLimits uint8

// The values of EnforcePartLimits.
const (
	EnforceNo EnforcePartLimits = iota
	EnforceAny
	EnforceAll
)

// Partition is a named set of nodes, with its limits.
type Partition struct {
	Name              string          `msg:"1,omitempty"`
	Nodes             string          `msg:"2,omitempty"` // a host list, with ALL and node sets expanded
	Default           bool            `msg:"3,omitempty"`
	Hidden            bool            `msg:"4,omitempty"`
	State             PartitionState  `msg:"5,omitempty"`
	DefaultTime       Duration        `msg:"6,omitempty"` // zero: MaxTime
	MaxTime           Duration        `msg:"7,omitempty"` // Unlimited if there is none
	MinNodes          int             `msg:"8,omitempty"`
	MaxNodes          int             `msg:"9,omitempty"`  // zero: unlimited
	MaxCPUsPerNode    int             `msg:"10,omitempty"` // zero: unlimited
	DefaultMemory     Memory          `msg:"11,omitempty"`
	MaxMemory         Memory          `msg:"12,omitempty"`
	DefMemPerGPU      MiB             `msg:"13,omitempty"`
	DefCPUsPerGPU     int             `msg:"14,omitempty"`
	AllowGroups       []string        `msg:"15,omitempty"` // empty: all
	AllowAccounts     []string        `msg:"16,omitempty"`
	DenyAccounts      []string        `msg:"17,omitempty"`
	AllowQOS          []string        `msg:"18,omitempty"`
	DenyQOS           []string        `msg:"19,omitempty"`
	AllocNodes        string          `msg:"20,omitempty"` // a host list of the hosts that may submit; empty: all
	RootOnly          bool            `msg:"21,omitempty"`
	DisableRootJobs   bool            `msg:"22,omitempty"`
	ExclusiveUser     bool            `msg:"23,omitempty"`
	Exclusive         bool            `msg:"24,omitempty"` // OverSubscribe=EXCLUSIVE
	LeastLoaded       bool            `msg:"25,omitempty"` // LLN
	PriorityTier      uint16          `msg:"26,omitempty"`
	PriorityJobFactor uint16          `msg:"27,omitempty"`
	OverTimeLimit     *Duration       `msg:"28,omitempty"` // nil: the cluster's
	GraceTime         Duration        `msg:"29,omitempty"`
	Alternate         string          `msg:"30,omitempty"`
	PreemptMode       PreemptMode     `msg:"31,omitempty"`
	QOS               string          `msg:"32,omitempty"` // whose limits bind all of its jobs
	BillingWeights    []BillingWeight `msg:"33,omitempty"`
	BillingText       string          `msg:"34,omitempty"` // TRESBillingWeights as written
}

// PartitionState tells whether a partition takes jobs, and whether it starts them.
type PartitionState uint8

// The states of a partition.
const (
	PartitionUp PartitionState = iota
	PartitionDown
	PartitionDrain
	PartitionInactive
)

func (s PartitionState) String() string { return [...]string{"UP", "DOWN", "DRAIN", "INACTIVE"}[s&3] }

// Accepts reports whether jobs may be submitted.
func (s PartitionState) Accepts() bool { return s == PartitionUp || s == PartitionDown }

// Schedules reports whether queued jobs may start.
func (s PartitionState) Schedules() bool { return s == PartitionUp || s == PartitionDrain }
