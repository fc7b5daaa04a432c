package wire

import "cluster/runtime/model"

// Submit queues a batch job. The reply is Submitted.
type Submit struct {
	Spec     model.JobSpec `msg:"1,omitempty"`
	Payload  model.Payload `msg:"2,omitempty"`
	As       *Caller       `msg:"3,omitempty"` // --uid and --gid, for root
	TestOnly bool          `msg:"4,omitempty"`
}

// Op implements Request.
func (*Submit) Op() Op { return OpSubmit }

// Submitted acknowledges a job that is on disk, or answers TestOnly.
type Submitted struct {
	ID       model.JobID `msg:"1,omitempty"`
	Cluster  string      `msg:"2,omitempty"`
	Forecast *Forecast   `msg:"3,omitempty"` // for TestOnly
}

// Forecast tells when and where a job would start.
type Forecast struct {
	Start     model.Time `msg:"1,omitempty"`
	CPUs      int        `msg:"2,omitempty"`
	NodeList  string     `msg:"3,omitempty"`
	Partition string     `msg:"4,omitempty"`
}

// WaitJob waits until a job, or every task of an array, has finished. The reply is JobEnded.
type WaitJob struct {
	ID model.JobID `msg:"1,omitempty"`
}

// Op implements Request.
func (*WaitJob) Op() Op { return OpWaitJob }

// JobEnded tells how a job ended; for an array, how its worst task did.
type JobEnded struct {
	State model.JobState   `msg:"1,omitempty"`
	Exit  model.ExitStatus `msg:"2,omitempty"`
}

// Allocate queues a job without a script, and holds it for as long as the stream is open.
//
// The controller sends the model.Job when it has to wait, when it starts, and when it ends; then it ends
// the stream. The client sends a model.ExitStatus to finish the job, and reads on to the end. If the
// client ends its side without one (the relay does so for a command that dies), the job is cancelled.
// After a broken stream the job is kept for LeaseGrace, in which the client calls again with Resume.
type Allocate struct {
	Spec      model.JobSpec `msg:"1,omitempty"`
	As        *Caller       `msg:"2,omitempty"`
	Immediate bool          `msg:"3,omitempty"` // refuse with CodeNodesBusy rather than wait
	Resume    model.JobID   `msg:"4,omitempty"`
}

// Op implements Request.
func (*Allocate) Op() Op { return OpAllocate }

// LeaseGrace is how long an allocation or step outlives a broken stream to its srun.
const LeaseGrace = 2 * model.Minute

// CreateStep makes a step in a running job, and holds it for as long as the stream is open.
//
// The controller sends a StepEvent without a Grant if the step has to wait for others, one with a Grant
// when it is made, and ends the stream once every node has released the step. If the client ends its side
// before that, the step is cancelled. A broken stream is resumed as for Allocate.
type CreateStep struct {
	Job       model.JobRef   `msg:"1,omitempty"`
	Spec      model.StepSpec `msg:"2,omitempty"`
	Immediate bool           `msg:"3,omitempty"`
	Resume    *model.StepID  `msg:"4,omitempty"`
}

// Op implements Request.
func (*CreateStep) Op() Op { return OpCreateStep }

// StepEvent tells srun of its step.
type StepEvent struct {
	Job    *model.Job `msg:"1,omitempty"`
	Grant  *Grant     `msg:"2,omitempty"`
	Prolog string     `msg:"3,omitempty"` // with Grant: SrunProlog
	Epilog string     `msg:"4,omitempty"` // with Grant: SrunEpilog
}

// Grant entitles a job's owner to launch one step on its nodes.
type Grant struct {
	Step      []byte `msg:"1,omitempty"` // an encoded model.Step
	Signature []byte `msg:"2,omitempty"`
}

// ListJobs asks for jobs. The replies are JobLists, at least one. Where the filter names only some of an
// array's waiting tasks, the record comes with Array.Waiting narrowed to them.
type ListJobs struct {
	Filter   model.JobFilter `msg:"1,omitempty"`
	Hidden   bool            `msg:"2,omitempty"` // include the jobs in hidden partitions
	Forecast bool            `msg:"3,omitempty"` // fill in Started and Planned of the queued jobs whose start can be foreseen
}

// Op implements Request.
func (*ListJobs) Op() Op { return OpListJobs }

// JobList is a part of the reply to ListJobs. Only the first part has the fields after Jobs.
type JobList struct {
	Jobs    []*model.Job `msg:"1,omitempty"`
	Known   int          `msg:"2,omitempty"` // how many of Filter.Jobs exist, whether or not they passed the rest of the filter
	Cluster Cluster      `msg:"3"`
}

// Cluster is what commands need to know of the configuration in order to print.
type Cluster struct {
	Name        string   `msg:"1,omitempty"`
	TrackedTRES []string `msg:"2,omitempty"`
}

// ListSteps asks for the running steps of the jobs that pass a filter. The replies are StepLists.
type ListSteps struct {
	Filter model.JobFilter `msg:"1,omitempty"`
	Hidden bool            `msg:"2,omitempty"` // include the steps in hidden partitions
}

// Op implements Request.
func (*ListSteps) Op() Op { return OpListSteps }

// StepList is a part of the reply to ListSteps. Only the first part has the fields after Jobs.
type StepList struct {
	Jobs    []JobSteps `msg:"1,omitempty"`
	Known   int        `msg:"2,omitempty"`
	Cluster Cluster    `msg:"3"`
}

// JobSteps is a job with some of its steps, in rising order of their IDs.
type JobSteps struct {
	Job   *model.Job    `msg:"1,omitempty"`
	Steps []*model.Step `msg:"2,omitempty"`
}

// GetScript asks for a job's script. The reply is a model.Payload without Env.
type GetScript struct {
	Job model.JobRef `msg:"1,omitempty"`
}

// Op implements Request.
func (*GetScript) Op() Op { return OpGetScript }

// ChangeJobs acts on the jobs that pass a filter; without Filter.Jobs, on the unfinished ones only. The
// reply is JobsChanged.
type ChangeJobs struct {
	Filter model.JobFilter `msg:"1,omitempty"`
	Change model.JobChange `msg:"2,omitempty"`
}

// Op implements Request.
func (*ChangeJobs) Op() Op { return OpChangeJobs }

// JobsChanged lists the jobs on which a change failed.
type JobsChanged struct {
	Errors  []model.JobError `msg:"1,omitempty"`
	Matched int              `msg:"2,omitempty"` // how many records passed the filter
}
