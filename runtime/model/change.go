package model

// JobChange is something to do to selected jobs.
type JobChange struct {
	Action JobAction   `msg:"1,omitempty"`
	Signal Signal      `msg:"2,omitempty"` // for ActionSignal
	Scope  SignalScope `msg:"3,omitempty"` // for ActionSignal
	Update *JobUpdate  `msg:"4,omitempty"` // for ActionUpdate
}

// JobAction is a verb of scancel or scontrol.
type JobAction uint8

// The actions. ActionCancel and ActionSignal honour a step in a JobRef. SIGKILL for a whole job cancels it.
const (
	ActionCancel JobAction = iota
	ActionSignal
	ActionHold // an administrator's hold, when an administrator holds another user's job
	ActionUserHold
	ActionRelease
	ActionRequeue
	ActionRequeueHold
	ActionSuspend
	ActionResume
	ActionUpdate
)

// SignalScope tells which of a job's processes get a signal.
type SignalScope uint8

// The scopes of scancel.
const (
	ScopeSteps SignalScope = iota // the tasks of the numbered steps
	ScopeBatch                    // the batch shell alone
	ScopeFull                     // the steps, the batch shell and its children
)

// JobUpdate holds the fields of scontrol update JobId=. A nil field stays as it is.
type JobUpdate struct {
	Name           *string        `msg:"1,omitempty"`
	Partition      *string        `msg:"2,omitempty"`
	Account        *string        `msg:"3,omitempty"`
	QOS            *string        `msg:"4,omitempty"`
	Reservation    *string        `msg:"5,omitempty"`
	WCKey          *string        `msg:"6,omitempty"`
	Comment        *string        `msg:"7,omitempty"`
	AdminComment   *string        `msg:"8,omitempty"`
	Extra          *string        `msg:"9,omitempty"`
	Dependency     *string        `msg:"10,omitempty"`
	Licenses       *string        `msg:"11,omitempty"`
	TimeLimit      *Duration      `msg:"12,omitempty"`
	TimeLimitDelta *Duration      `msg:"13,omitempty"` // TimeLimit=+30 or TimeLimit=-30
	TimeMin        *Duration      `msg:"14,omitempty"`
	EndTime        *Time          `msg:"15,omitempty"`
	Begin          *Time          `msg:"16,omitempty"`
	Deadline       *Time          `msg:"17,omitempty"`
	Nice           *int32         `msg:"18,omitempty"`
	Priority       *uint32        `msg:"19,omitempty"`
	Requeue        *bool          `msg:"20,omitempty"`
	ArrayThrottle  *int           `msg:"21,omitempty"`
	MailUser       *string        `msg:"22,omitempty"`
	MailType       *MailType      `msg:"23,omitempty"`
	WorkDir        *string        `msg:"24,omitempty"`
	Stdin          *string        `msg:"25,omitempty"`
	Stdout         *string        `msg:"26,omitempty"`
	Stderr         *string        `msg:"27,omitempty"`
	MinNodes       *int           `msg:"28,omitempty"`
	MaxNodes       *int           `msg:"29,omitempty"`
	CPUs           *int           `msg:"30,omitempty"` // NumCPUs
	Tasks          *int           `msg:"31,omitempty"`
	TasksPerNode   *int           `msg:"32,omitempty"`
	CPUsPerTask    *int           `msg:"33,omitempty"`
	MinCPUsPerNode *int           `msg:"34,omitempty"`
	Memory         *Memory        `msg:"35,omitempty"`
	TmpDisk        *MiB           `msg:"36,omitempty"`
	Gres           *[]GresRequest `msg:"37,omitempty"` // replaces the requests per node
	NodeList       *string        `msg:"38,omitempty"`
	Exclude        *string        `msg:"39,omitempty"`
	Constraint     *string        `msg:"40,omitempty"`
	Prefer         *string        `msg:"41,omitempty"`
	Contiguous     *bool          `msg:"42,omitempty"`
	Oversubscribe  *bool          `msg:"43,omitempty"`
	SocketsPerNode *int           `msg:"44,omitempty"`
	CoresPerSocket *int           `msg:"45,omitempty"`
	ThreadsPerCore *int           `msg:"46,omitempty"`
}

// JobError is the failure of a change on one job.
type JobError struct {
	Job  JobRef `msg:"1,omitempty"`
	Code Code   `msg:"2,omitempty"`
}

// NodeUpdate holds the fields of scontrol update NodeName=. A nil field stays as it is.
type NodeUpdate struct {
	Nodes    string          `msg:"1,omitempty"` // a host list, or ALL
	State    NodeStateChange `msg:"2,omitempty"`
	Reason   *string         `msg:"3,omitempty"`
	Comment  *string         `msg:"4,omitempty"`
	Extra    *string         `msg:"5,omitempty"`
	Weight   *uint32         `msg:"6,omitempty"`
	Features *[]string       `msg:"7,omitempty"`
}
