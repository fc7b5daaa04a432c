package wire

import "cluster/runtime/model"

// ListPriorities asks for the priorities of the waiting jobs that pass a filter. The replies are
// PriorityLists, at least one.
type ListPriorities struct {
	Filter      model.JobFilter `msg:"1"`
	WeightsOnly bool            `msg:"2,omitempty"`
}

// Op implements Request.
func (*ListPriorities) Op() Op { return OpListPriorities }

// PriorityList is a part of the reply to ListPriorities. Only the first part has the fields after Jobs.
type PriorityList struct {
	Jobs        []JobPriority         `msg:"1,omitempty"`
	Weights     model.PriorityWeights `msg:"2"`
	Multifactor bool                  `msg:"3,omitempty"` // if not, there are no Jobs
	Cluster     string                `msg:"4,omitempty"`
}

// JobPriority is a job's priority in one of its partitions.
type JobPriority struct {
	ID        model.JobID           `msg:"1,omitempty"`
	Partition string                `msg:"2,omitempty"`
	User      string                `msg:"3,omitempty"`
	Account   string                `msg:"4,omitempty"`
	QOS       string                `msg:"5,omitempty"`
	Nice      int32                 `msg:"6,omitempty"`
	Priority  uint32                `msg:"7,omitempty"`
	Factors   model.PriorityFactors `msg:"8"` // zero if an administrator has fixed the priority
}

// MeasureStep asks a node what a running step has used there so far. The reply is StepMeasure.
type MeasureStep struct {
	Attempt model.Attempt `msg:"1,omitempty"`
	Step    model.StepID  `msg:"2,omitempty"`
}

// Op implements Request.
func (*MeasureStep) Op() Op { return OpMeasureStep }

// StepMeasure is a step's usage on one node, and its processes there.
type StepMeasure struct {
	Tasks *model.TaskUsage `msg:"1,omitempty"` // nil before they have started
	PIDs  []int            `msg:"2,omitempty"`
}

// GetStatistics asks for the controller's counters. The reply is Statistics.
type GetStatistics struct{}

// Op implements Request.
func (*GetStatistics) Op() Op { return OpGetStatistics }

// ResetStatistics sets the controller's counters to zero. The reply is Done.
type ResetStatistics struct{}

// Op implements Request.
func (*ResetStatistics) Op() Op { return OpResetStatistics }

// Statistics is what the controller has counted. Jobs, Passes and Backfill start anew at midnight UTC, and
// the rest with the controller; all of them on ResetStatistics.
type Statistics struct {
	Cluster    string         `msg:"1,omitempty"`
	Now        model.Time     `msg:"2,omitempty"`
	Since      model.Time     `msg:"3,omitempty"`
	Serving    int            `msg:"4,omitempty"` // requests under way, less those that wait for a job or stay open
	Unstored   int            `msg:"5,omitempty"` // accounting records that dbd has not taken yet
	Pending    int            `msg:"6,omitempty"`
	Running    int            `msg:"7,omitempty"`
	Jobs       JobCounts      `msg:"8,omitempty"`
	Backfilled int            `msg:"9,omitempty"` // Jobs.Backfilled, past midnights too
	Passes     Passes         `msg:"10,omitempty"`
	Backfill   Passes         `msg:"11,omitempty"` // the passes that left a job waiting, under sched/backfill
	ByOp       []RequestCount `msg:"12,omitempty"`
	ByUser     []RequestCount `msg:"13,omitempty"`
}

// JobCounts counts what has happened to jobs, each task of an array as one.
type JobCounts struct {
	Submitted  int `msg:"1,omitempty"`
	Started    int `msg:"2,omitempty"`
	Backfilled int `msg:"3,omitempty"`
	Completed  int `msg:"4,omitempty"` // ended by themselves or at a limit, with any status
	Cancelled  int `msg:"5,omitempty"`
	Failed     int `msg:"6,omitempty"` // with a node
}

// Passes sums up scheduling passes.
type Passes struct {
	Count       int        `msg:"1,omitempty"`
	Last        model.Time `msg:"2,omitempty"`
	LastMicros  int64      `msg:"3,omitempty"`
	MaxMicros   int64      `msg:"4,omitempty"`
	TotalMicros int64      `msg:"5,omitempty"`
	LastDepth   int        `msg:"6,omitempty"` // jobs examined
	TotalDepth  int        `msg:"7,omitempty"`
	LastQueue   int        `msg:"8,omitempty"` // jobs queued, once for each of their partitions
	TotalQueue  int        `msg:"9,omitempty"`
}

// RequestCount sums up the requests of one operation or user.
type RequestCount struct {
	ID     uint32 `msg:"1,omitempty"` // an Op or a UID
	Name   string `msg:"2,omitempty"`
	Count  int64  `msg:"3,omitempty"`
	Micros int64  `msg:"4,omitempty"`
}
