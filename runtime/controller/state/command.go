// Package state is the controller's deterministic state machine: equal commands in equal order give equal
// states. It has no clock, randomness, network or files; times and IDs arrive inside commands.
package state

import "cluster/runtime/model"

//go:generate go tool msgp -o codec_gen.go -io=false -tests=false

// Format is the version of the commands and snapshots that this build writes and reads. Field numbers
// follow the rules of package model.
const Format = 1

// Command is one entry of the log. At most one of the fields after Actor is set. With none, it only recalls
// the result of an earlier command with its Request, and fails with CodeProtocol if there was none.
type Command struct {
	Format  uint16     `msg:"1,omitempty"`
	Now     model.Time `msg:"2,omitempty"`
	Request []byte     `msg:"3,omitempty"` // a model.RequestID if the command must happen once, however often it is sent
	Actor   Actor      `msg:"4,omitempty"`

	Configure      *Configure               `msg:"5,omitempty"`
	Submit         *Submit                  `msg:"6,omitempty"`
	Start          *Start                   `msg:"7,omitempty"`
	AddStep        *AddStep                 `msg:"8,omitempty"`
	Finish         *Finish                  `msg:"9,omitempty"`
	ChangeJobs     *ChangeJobs              `msg:"10,omitempty"`
	Report         *Report                  `msg:"11,omitempty"`
	UpdateNodes    *model.NodeUpdate        `msg:"12,omitempty"`
	LoseNodes      *LoseNodes               `msg:"13,omitempty"`
	SetPartition   *SetPartition            `msg:"14,omitempty"`
	Tick           *Tick                    `msg:"15,omitempty"`
	TrimOutbox     *TrimOutbox              `msg:"16,omitempty"`
	CancelStep     *CancelStep              `msg:"17,omitempty"`
	EndExhausted   *EndExhausted            `msg:"18,omitempty"`
	ClearUsage     *ClearUsage              `msg:"19,omitempty"`
	EndProlog      *EndProlog               `msg:"20,omitempty"`
	Reserve        *model.ReservationChange `msg:"21,omitempty"`
	ChangeAccounts *ChangeAccounts          `msg:"22,omitempty"`
}

// Actor is who asked for a command.
type Actor struct {
	UID      model.UID        `msg:"1,omitempty"`
	Name     string           `msg:"2,omitempty"`
	Admin    bool             `msg:"3,omitempty"`
	Delegate bool             `msg:"4,omitempty"` // Admin comes from a level in the accounts, not from being root or SlurmUser
	Level    model.AdminLevel `msg:"5,omitempty"`
	Trusted  bool             `msg:"6,omitempty"` // the request comes from a login or controller host
}

// Configure replaces the configuration, and with it what scontrol changed of partitions, weights and features.
type Configure struct {
	Config      *model.Config `msg:"1,omitempty"`
	Incarnation string        `msg:"2,omitempty"` // taken only by a state that has none
}

// Submit queues a job that has passed admission.
type Submit struct {
	Job     *model.Job     `msg:"1,omitempty"`
	Payload *model.Payload `msg:"2,omitempty"`
}

// Start carries the scheduler's decisions. Each is checked, and dropped if it no longer holds.
type Start struct {
	Epoch     uint64          `msg:"1,omitempty"` // of the View that they were made on
	Decisions []Decision      `msg:"2,omitempty"`
	Victims   []Victim        `msg:"3,omitempty"` // these and Reclaim are carried out before Decisions
	Reclaim   []model.Attempt `msg:"4,omitempty"` // jobs to resume, whose lent CPUs are free again
}

// Decision starts one job, or one of an array's waiting tasks.
type Decision struct {
	Job        model.JobID    `msg:"1,omitempty"`
	Revision   uint32         `msg:"2,omitempty"`
	Task       model.TaskID   `msg:"3,omitempty"` // NoTask unless the record stands for waiting tasks
	Partition  string         `msg:"4,omitempty"`
	TimeLimit  model.Duration `msg:"5,omitempty"`
	NodeList   string         `msg:"6,omitempty"`
	Shares     []model.Share  `msg:"7,omitempty"`
	Priority   uint32         `msg:"8,omitempty"`
	Backfilled bool           `msg:"9,omitempty"`
}

// Victim is a job to preempt for the sake of one that is queued.
type Victim struct {
	Attempt model.Attempt     `msg:"1,omitempty"`
	For     model.JobID       `msg:"2,omitempty"`
	Mode    model.PreemptMode `msg:"3,omitempty"`
	Grace   model.Duration    `msg:"4,omitempty"`
}

// AddStep adds a step that was laid out when its ID was the job's next.
type AddStep struct {
	Step     *model.Step `msg:"1,omitempty"`
	NextNode int         `msg:"2,omitempty"` // the job's NextStepNode afterwards
}

// CancelStep kills a step whose srun is gone.
type CancelStep struct {
	Attempt model.Attempt `msg:"1,omitempty"`
	Step    model.StepID  `msg:"2,omitempty"`
}

// Finish ends a job that srun holds: with a status, or by cancelling it.
type Finish struct {
	Job  model.JobID       `msg:"1,omitempty"`
	Exit *model.ExitStatus `msg:"2,omitempty"`
}

// ChangeJobs acts on the jobs that pass a filter.
type ChangeJobs struct {
	Filter model.JobFilter `msg:"1"`
	Change model.JobChange `msg:"2,omitempty"`
}

// Report carries news from a node. Facts are there when it registers.
type Report struct {
	Node     string              `msg:"1,omitempty"`
	Facts    *model.NodeFacts    `msg:"2,omitempty"`
	Results  []model.StepResult  `msg:"3,omitempty"`
	Released []model.Attempt     `msg:"4,omitempty"`
	Failures []model.HookFailure `msg:"5,omitempty"`
}

// EndProlog tells how a job's PrologSlurmctld went.
type EndProlog struct {
	Attempt model.Attempt `msg:"1,omitempty"`
	Failed  bool          `msg:"2,omitempty"`
}

// LoseNodes marks nodes down for not responding.
type LoseNodes struct {
	Nodes []string `msg:"1,omitempty"`
}

// SetPartition creates or replaces a partition, or with a nil Partition deletes it.
type SetPartition struct {
	Name      string           `msg:"1,omitempty"`
	Partition *model.Partition `msg:"2,omitempty"`
}

// ChangeAccounts makes all of its changes or none.
type ChangeAccounts struct {
	Changes []model.AccountChange `msg:"1,omitempty"`
	DryRun  bool                  `msg:"2,omitempty"`
}

// EndExhausted ends running jobs whose association or QOS has used up its minutes.
type EndExhausted struct {
	Attempts []model.Attempt `msg:"1,omitempty"`
}

// ClearUsage begins a new PriorityUsageResetPeriod.
type ClearUsage struct{}

// AccountsHead is the part of a snapshot that comes before the entries of the accounts.
type AccountsHead struct {
	LastAssociation uint32     `msg:"1,omitempty"`
	LastQOS         uint32     `msg:"2,omitempty"`
	Cleared         model.Time `msg:"3,omitempty"`
}

// Tick does what has fallen due.
type Tick struct{}

// TrimOutbox drops the accounting records that dbd has stored.
type TrimOutbox struct {
	Through uint64 `msg:"1,omitempty"`
}

// Result is a command's answer.
type Result struct {
	Err      *model.Error          `msg:"1,omitempty"`
	Job      model.JobID           `msg:"2,omitempty"`
	Step     model.StepID          `msg:"3,omitempty"`
	Errors   []model.JobError      `msg:"4,omitempty"`
	Matched  int                   `msg:"5,omitempty"`
	Name     string                `msg:"6,omitempty"` // of a reservation
	Accounts *model.AccountOutcome `msg:"7,omitempty"`
}

// Reply is a remembered result.
type Reply struct {
	Key    string     `msg:"1,omitempty"` // the request's ID and its user
	At     model.Time `msg:"2,omitempty"`
	Result Result     `msg:"3"`
}

// Tally sums up the records of one array.
type Tally struct {
	Records    int              `msg:"1,omitempty"`
	Unfinished int              `msg:"2,omitempty"`
	Pending    int              `msg:"3,omitempty"`
	Active     int              `msg:"4,omitempty"`
	WorstState model.JobState   `msg:"5,omitempty"` // Pending until a task has finished; then Completed until one fails
	WorstExit  model.ExitStatus `msg:"6,omitempty"`
	Begun      bool             `msg:"7,omitempty"` // some task has started
	MinCode    uint8            `msg:"8,omitempty"`
	MaxCode    uint8            `msg:"9,omitempty"`
	MaxSignal  model.Signal     `msg:"10,omitempty"` // a task that was cancelled before it ran counts as killed
}
