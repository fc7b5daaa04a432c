package wire

import "cluster/runtime/model"

// History asks dbd for jobs past and present. The replies are HistoryParts, at least one. Each cluster's jobs
// come in the order of their submission, and the tasks of an array by index.
//
// A job must have been eligible between From and Until. With Filter.Jobs it is enough that it existed then,
// and with Filter.States it must have been in one of those states then.
type History struct {
	Filter       model.JobFilter `msg:"1"` // Names match in any letter case; Nodes and the steps in Jobs also select steps
	From         model.Time      `msg:"2,omitempty"`
	Until        model.Time      `msg:"3,omitempty"` // zero: now
	Clusters     []string        `msg:"4,omitempty"` // empty: dbd's own
	AllClusters  bool            `msg:"5,omitempty"`
	Steps        bool            `msg:"6,omitempty"`
	Duplicates   bool            `msg:"7,omitempty"` // every attempt and every use of a job ID, not only the last
	Groups       []model.GID     `msg:"8,omitempty"`
	Constraints  []string        `msg:"9,omitempty"` // the job asked for all of them
	Nodes        Range           `msg:"10,omitempty"`
	CPUs         Range           `msg:"11,omitempty"`
	TimeLimit    Range           `msg:"12,omitempty"` // in seconds
	Associations []uint32        `msg:"13,omitempty"`
	Reasons      []string        `msg:"14,omitempty"` // names of Job.Blocked, in any letter case
	Schedulers   Schedulers      `msg:"15,omitempty"` // if any, only the jobs that they started
}

// Op implements Request.
func (*History) Op() Op { return OpHistory }

// Schedulers is a set of the ways in which a job can have started.
type Schedulers uint8

// The members of Schedulers.
const (
	ByMain Schedulers = 1 << iota
	ByBackfill
)

// SchedulerOf tells how a job of the history started. It is empty if the job has not.
func SchedulerOf(job *model.Job) Schedulers {
	switch {
	case job.Started == 0:
		return 0
	case job.Backfilled:
		return ByBackfill
	}
	return ByMain
}

// Range is the numbers from Min to Max. The zero Range holds all numbers.
type Range struct {
	Min int64 `msg:"1,omitempty"`
	Max int64 `msg:"2,omitempty"`
}

// Holds reports whether n is in the range.
func (r Range) Holds(n int64) bool { return r == Range{} || r.Min <= n && n <= r.Max }

// HistoryPart is a part of the reply to History. A job's steps follow it, and may go on in the next part.
type HistoryPart struct {
	Cluster Cluster        `msg:"1"`
	Entries []HistoryEntry `msg:"2,omitempty"`
}

// HistoryEntry has either Job or Step, encoded as dbd stores them.
type HistoryEntry struct {
	Job       []byte `msg:"1,omitempty"` // a model.Job
	Step      []byte `msg:"2,omitempty"` // a model.Step
	Index     int64  `msg:"3,omitempty"` // of a job: its key in the database
	OnlySteps bool   `msg:"4,omitempty"` // of a job: it is here only because some of its steps were asked for
}
