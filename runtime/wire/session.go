package wire

import "cluster/runtime/model"

// NodeSession registers a node. For as long as the stream lasts, the controller sends Orders and the node
// sends Reports.
//
// Both sides may repeat themselves, and after a reconnect both do: the controller sends a Start for every
// job that it has on the node and that is missing from Held, a Control for all of them, and a Forget for
// the rest of Held. The node sends each result and release that it has not been told to forget.
//
// If Facts.BootID has changed, the controller takes the results that came with the registration and then
// fails every other job that it had on the node. So a node need not sync its spool to run nothing twice.
type NodeSession struct {
	Name    string          `msg:"1,omitempty"`
	Facts   model.NodeFacts `msg:"2,omitempty"`
	Held    []model.Attempt `msg:"3,omitempty"` // every attempt in the node's spool
	Reports Reports         `msg:"4,omitempty"` // all that is waiting to be reported
}

// Op implements Request.
func (*NodeSession) Op() Op { return OpNodeSession }

// HeartbeatInterval is the longest that a node goes without sending Reports.
const HeartbeatInterval = 30 * model.Second

// Orders is a batch of orders, to be carried out in turn.
type Orders struct {
	Orders []Order `msg:"1,omitempty"`
}

// Order has one field set.
type Order struct {
	Setup   *Setup       `msg:"1,omitempty"`
	Start   *Start       `msg:"2,omitempty"`
	Control *Control     `msg:"3,omitempty"`
	Signal  *SignalOrder `msg:"4,omitempty"`
	// Forget drops an attempt from the spool, after killing whatever is left of it. The node reports
	// nothing more about it.
	Forget *model.Attempt `msg:"5,omitempty"`
}

// Setup is a session's first order, and comes again when the configuration changes.
type Setup struct {
	Settings model.Settings   `msg:"1,omitempty"`
	Node     model.NodeConfig `msg:"2,omitempty"`
}

// Start gives the node its share of a job. A node ignores it for an attempt that it holds already.
type Start struct {
	Job     *model.Job     `msg:"1,omitempty"`
	Payload *model.Payload `msg:"2,omitempty"` // only for the node that runs the script
	Control Control        `msg:"3,omitempty"`
}

// Control is how an attempt should be on the node. For an attempt that the node does not hold, End is
// answered with a release.
type Control struct {
	Attempt   model.Attempt `msg:"1,omitempty"`
	Deadline  model.Time    `msg:"2,omitempty"` // when its time is up; zero for never
	Suspended bool          `msg:"3,omitempty"`
	// End, unless Pending, is the state that the job is ending in: Requeued, Cancelled, Timeout and so on.
	// The node starts no more steps, ends those that run, and then reports the attempt released.
	End model.JobState `msg:"4,omitempty"`
	// Cancel lists steps to kill. The node reports a result for each, even for one that never reached
	// it, and will not launch it later.
	Cancel      []model.StepID   `msg:"5,omitempty"`
	Limit       model.Time       `msg:"6,omitempty"` // when its time limit is reached, which is before Deadline by OverTimeLimit; zero for Deadline
	Exit        model.ExitStatus `msg:"7,omitempty"` // with End: this and DerivedExit are the job's, for the epilog
	DerivedExit model.ExitStatus `msg:"8,omitempty"`
}

// SignalOrder sends a signal to a job's processes. It is not repeated after a reconnect.
type SignalOrder struct {
	Attempt model.Attempt     `msg:"1,omitempty"`
	Step    *model.StepID     `msg:"2,omitempty"` // nil: the steps that Scope covers
	Signal  model.Signal      `msg:"3,omitempty"`
	Scope   model.SignalScope `msg:"4,omitempty"`
}

// Reports is a batch of news from a node. The controller takes Results before Released.
//
// The end of a batch script ends the job: its node ends the job's other steps there without waiting for an
// order, so that a short job's result and release travel together.
type Reports struct {
	Results  []model.StepResult  `msg:"1,omitempty"`
	Released []model.Attempt     `msg:"2,omitempty"` // nothing of these is left on the node
	Load     *model.NodeLoad     `msg:"3,omitempty"`
	Failures []model.HookFailure `msg:"4,omitempty"` // taken before the rest
}
