package model

// StepSpec is what srun asks of its job's allocation.
type StepSpec struct {
	Name             string    `msg:"1,omitempty"`
	Resources        Resources `msg:"2,omitempty"`
	TimeLimit        Duration  `msg:"3,omitempty"`
	Exact            bool      `msg:"4,omitempty"` // only the CPUs asked for, not all of the job's on each node
	Overlap          bool      `msg:"5,omitempty"` // it neither waits for other steps nor makes them wait
	ExternalLauncher bool      `msg:"6,omitempty"` // an MPI launcher's daemons: they overlap, and see all that the job holds
	NoGres           bool      `msg:"7,omitempty"` // --gres=none
	Relative         *int      `msg:"8,omitempty"` // the position of its first node in the job
	SubmitLine       string    `msg:"9,omitempty"`
}

// Step is the controller's record of a batch script or of one srun.
type Step struct {
	Attempt      Attempt            `msg:"1,omitempty"`
	ID           StepID             `msg:"2,omitempty"`
	Name         string             `msg:"3,omitempty"`
	State        JobState           `msg:"4,omitempty"` // Running until every node has released it
	Ending       JobState           `msg:"5,omitempty"` // the worst end that a node has reported; Pending if none
	Overlap      bool               `msg:"6,omitempty"`
	TimeLimit    Duration           `msg:"7,omitempty"` // zero: the job's
	Started      Time               `msg:"8,omitempty"`
	Ended        Time               `msg:"9,omitempty"`
	NodeList     string             `msg:"10,omitempty"`
	Shares       []Share            `msg:"11,omitempty"`
	Tasks        int                `msg:"12,omitempty"`
	CPUsPerTask  int                `msg:"13,omitempty"`
	Distribution DistributionMethod `msg:"14,omitempty"` // never DistributeDefault
	Exit         ExitStatus         `msg:"15,omitempty"`
	Usage        Usage              `msg:"16,omitempty"`
	SubmitHost   string             `msg:"17,omitempty"`
	SubmitLine   string             `msg:"18,omitempty"`
	Cancel       bool               `msg:"19,omitempty"` // its nodes have been told to kill it
	SharedMemory bool               `msg:"20,omitempty"` // it asked for no memory: its Shares give the job's, which it keeps from no other step
	Asked        *Resources         `msg:"21,omitempty"` // what srun asked for; nil for a script
	CancelledBy  *UID               `msg:"22,omitempty"` // who cancelled this step alone
}

// Usage is what processes consumed.
type Usage struct {
	UserMicros   int64      `msg:"1,omitempty"`
	SystemMicros int64      `msg:"2,omitempty"`
	MaxRSSBytes  int64      `msg:"3,omitempty"`
	MaxRSSNode   string     `msg:"4,omitempty"`
	Tasks        *TaskUsage `msg:"5,omitempty"` // nil if no task has started
}

// Add counts the usage of more processes.
func (u *Usage) Add(more Usage) {
	u.UserMicros += more.UserMicros
	u.SystemMicros += more.SystemMicros
	u.Tasks = u.Tasks.Plus(more.Tasks)
	if more.MaxRSSBytes > u.MaxRSSBytes {
		u.MaxRSSBytes, u.MaxRSSNode = more.MaxRSSBytes, more.MaxRSSNode
	}
}

// StepResult is a node's report that its part of a step is over and that none of its processes is left.
type StepResult struct {
	Attempt Attempt `msg:"1,omitempty"`
	Step    StepID  `msg:"2,omitempty"`
	// State is Completed when the tasks ended by themselves, whatever their status. Otherwise it is
	// Cancelled (on an order, or because srun went away), Timeout, OutOfMemory, Failed (it could not
	// start) or NodeFail (its shepherd was lost).
	State   JobState   `msg:"3,omitempty"`
	Exit    ExitStatus `msg:"4,omitempty"` // the worst among the node's tasks
	Failure string     `msg:"5,omitempty"` // why it could not start
	Ended   Time       `msg:"6,omitempty"`
	Usage   Usage      `msg:"7,omitempty"`
}
