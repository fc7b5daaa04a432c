package model

import "strconv"

// Job is the controller's record of a job. One record stands for all the tasks of an array that have not
// been singled out, by starting or by a change to some of them.
type Job struct {
	ID       JobID    `msg:"1,omitempty"`
	Restarts uint32   `msg:"2,omitempty"`
	Owner    Owner    `msg:"3,omitempty"`
	Spec     *JobSpec `msg:"4,omitempty"` // never nil; the tasks of an array share it
	Array    *Array   `msg:"5,omitempty"` // nil unless the job is an array or one of its tasks

	State      JobState     `msg:"6,omitempty"`
	Completing bool         `msg:"7,omitempty"` // State is final (or Requeued), but some node has not released the job yet
	Reason     Reason       `msg:"8,omitempty"`
	Detail     string       `msg:"9,omitempty"`  // shown instead of Reason's name when set
	Failure    string       `msg:"10,omitempty"` // why the job could not start; shown as its SystemComment
	Hold       Hold         `msg:"11,omitempty"`
	Priority   uint32       `msg:"12,omitempty"` // as shown: zero while held
	Depends    Dependencies `msg:"13"`           // those not met yet

	Partition string   `msg:"14,omitempty"` // the candidates while pending, then the one that it runs in
	TimeLimit Duration `msg:"15,omitempty"` // with the partition's default applied
	Memory    Memory   `msg:"16,omitempty"` // with the cluster's default applied
	Requeue   bool     `msg:"17,omitempty"`
	Requested TRES     `msg:"18,omitempty"`
	Tasks     int      `msg:"19,omitempty"` // the number of tasks, given or implied

	Submitted   Time     `msg:"20,omitempty"`
	Eligible    Time     `msg:"21,omitempty"` // zero while held or waiting for a dependency
	Started     Time     `msg:"22,omitempty"` // while pending, the expected start if one is known
	Ended       Time     `msg:"23,omitempty"` // while running, the end of its time limit; zero if it has none
	SuspendedAt Time     `msg:"24,omitempty"` // the last suspension or resumption
	Suspended   Duration `msg:"25,omitempty"` // time spent suspended, up to SuspendedAt

	NodeList     string      `msg:"26,omitempty"` // the nodes of Shares, as a host list
	Shares       []Share     `msg:"27,omitempty"` // in node order; the first runs the script
	NextStep     StepID      `msg:"28,omitempty"`
	Exit         ExitStatus  `msg:"29,omitempty"`
	DerivedExit  ExitStatus  `msg:"30,omitempty"` // the worst among its numbered steps
	CancelledBy  *UID        `msg:"31,omitempty"`
	FailedNode   string      `msg:"32,omitempty"`
	AdminComment string      `msg:"33,omitempty"`
	Script       Hash        `msg:"34,omitempty"`
	Env          Hash        `msg:"35,omitempty"`
	Serial       Serial      `msg:"36,omitempty"`
	Revision     uint32      `msg:"37,omitempty"` // counts changes by users, so that a plan made before one is dropped
	Mailed       MailType    `msg:"38,omitempty"` // the time limit warnings sent for this attempt
	NextStepNode int         `msg:"39,omitempty"` // the position in Shares from which the next step looks for nodes
	Closed       Time        `msg:"40,omitempty"` // when it left the queue, from which MinJobAge counts
	Planned      string      `msg:"41,omitempty"` // while pending, the nodes that it is expected to get; filled in only in replies
	LeastNodes   int         `msg:"42,omitempty"` // while pending, how many of its partitions' largest nodes would hold its tasks
	Aged         bool        `msg:"43,omitempty"` // it has been eligible for PriorityMaxAge
	Preemption   *Preemption `msg:"44,omitempty"` // under PreemptSuspend, its CPUs are lent to other jobs
	Backfilled   bool        `msg:"45,omitempty"` // it started ahead of a job that waited
	Charge       *Charge     `msg:"46,omitempty"` // nil until it starts
	Stopped      bool        `msg:"47,omitempty"` // while running: its steps were sent SIGSTOP, and no SIGCONT since
	RequeueHold  bool        `msg:"48,omitempty"` // it is being requeued by requeuehold
	Claims       bool        `msg:"49,omitempty"` // jobs have been preempted for it, so it goes before the rest of its tier
	Configuring  bool        `msg:"50,omitempty"` // while running: PrologSlurmctld has not ended, and its nodes have not been told of it
	PrologFailed bool        `msg:"51,omitempty"` // it is being requeued and held for that
	Blocked      Reason      `msg:"52,omitempty"` // the last thing that it waited for, other than its turn
	AssocID      uint32      `msg:"53,omitempty"` // this and QOSID are filled in only for the accounting database
	QOSID        uint32      `msg:"54,omitempty"`
}

// Hash identifies a stored script or environment by its SHA-256, as raw bytes.
type Hash string

// Array places a record in a job array.
type Array struct {
	ID       JobID   `msg:"1,omitempty"` // the array's own ID, which its last task to start keeps as its job ID
	Task     TaskID  `msg:"2,omitempty"` // NoTask while the record stands for Waiting
	Waiting  TaskSet `msg:"3,omitempty"` // the tasks that have no record of their own yet
	Throttle int     `msg:"4,omitempty"` // the most tasks that run at once; zero for no limit
	Count    int     `msg:"5,omitempty"` // this and the rest describe the array as submitted
	Min      TaskID  `msg:"6,omitempty"`
	Max      TaskID  `msg:"7,omitempty"`
	Step     TaskID  `msg:"8,omitempty"`
}

// Hold tells who keeps a job from starting.
type Hold uint8

// A user may release only a user's hold.
const (
	NotHeld Hold = iota
	HeldByUser
	HeldByAdmin
)

// Attempt names the job's current run.
func (j *Job) Attempt() Attempt { return Attempt{Job: j.ID, Restarts: j.Restarts} }

// Active reports whether the job holds resources.
func (j *Job) Active() bool { return j.State == Running || j.State == Suspended || j.Completing }

// Finished reports whether the job has left the queue for good.
func (j *Job) Finished() bool { return j.State.Final() && !j.Completing }

// ShownState is the state that squeue and scontrol print.
func (j *Job) ShownState() JobState {
	if j.Completing {
		return Completing
	}
	if j.Configuring && j.State == Running {
		return Configuring
	}
	if j.Stopped && j.State == Running {
		return Stopped
	}
	return j.State
}

// ShownReason is the reason that squeue and scontrol print.
func (j *Job) ShownReason() string {
	if j.Detail != "" {
		return j.Detail
	}
	if (j.Reason == ReasonRaisedSignal || j.Reason == ReasonJobLaunchFailure) && j.Exit.Signal != 0 {
		return ReasonRaisedSignal.String() + ":" + strconv.Itoa(int(j.Exit.Signal)) + "(" + j.Exit.Signal.Description() + ")"
	}
	return j.Reason.String()
}

// Elapsed returns how long the job has run, less the time it was suspended.
func (j *Job) Elapsed(now Time) Duration {
	switch j.State {
	case Pending:
		return 0
	case Running:
	case Suspended:
		now = j.SuspendedAt
	default:
		now = j.Ended
	}
	return max(now.Sub(j.Started)-j.Suspended, 0)
}

// BatchHost returns the node that runs the job's script, or "" if it has no nodes.
func (j *Job) BatchHost() string {
	if len(j.Shares) == 0 {
		return ""
	}
	return j.Shares[0].Node
}

// ShareOn returns the position of node among shares, or -1.
func ShareOn(shares []Share, node string) int {
	for i := range shares {
		if shares[i].Node == node {
			return i
		}
	}
	return -1
}

// ShownID is the job's ID as users write it: 12, 12_3, or 12_[4-9%2] for waiting tasks.
func (j *Job) ShownID() string {
	switch {
	case j.Array == nil:
		return j.ID.String()
	case j.Array.Task != NoTask:
		return j.Array.ID.String() + "_" + j.Array.Task.String()
	}
	return j.Array.ID.String() + "_[" + j.Array.WaitingText() + "]"
}

// DefaultQOS is the QOS of a job that names none.
const DefaultQOS = "normal"

// QOS returns the job's quality of service.
func (j *Job) QOS() string {
	if j.Spec.QOS == "" {
		return DefaultQOS
	}
	return j.Spec.QOS
}

// Family returns the ID that the job was submitted under: its array's, or its own.
func (j *Job) Family() JobID {
	if j.Array != nil {
		return j.Array.ID
	}
	return j.ID
}

// Lends reports whether the job has been suspended so that others may have its CPUs.
func (j *Job) Lends() bool { return j.Preemption != nil && j.Preemption.Mode == PreemptSuspend }
