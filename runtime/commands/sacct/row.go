package sacct

import (
	"cmp"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/history"
	"cluster/runtime/filepattern"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// style is how values are printed.
type style struct {
	clock          describe.Clock
	unit           describe.Unit
	noConvert      bool
	taskListLimit  int
	expandPatterns bool
}

// row is the line of a job or of one of its steps.
type row struct {
	*style
	cluster *wire.Cluster
	index   int64
	job     *model.Job
	step    *model.Step // nil on the job's own line
	usage   model.Usage // of the step, or of all the job's steps

	started, ended model.Time // zero if they have not happened
}

func (r *row) shares() []model.Share {
	if r.step != nil {
		return r.step.Shares
	}
	return r.job.Shares
}

func (r *row) allocated() model.TRES {
	if r.step != nil {
		return model.TotalOf(r.step.Shares)
	}
	return r.job.Allocated()
}

func (r *row) allocatedCPUs() (count int) {
	shares := r.shares()
	for i := range shares {
		count += shares[i].CPUs.Count()
	}
	return count
}

func (r *row) requestedCPUs() int {
	if r.step != nil {
		return r.allocatedCPUs()
	}
	return r.job.Requested.CPUs
}

func (r *row) requestedNodes() int {
	if r.step != nil {
		return len(r.step.Shares)
	}
	return r.job.Requested.Nodes
}

func (r *row) nodes() int { return cmp.Or(len(r.shares()), r.requestedNodes()) }

func (r *row) state() model.JobState {
	if r.step == nil || r.step.State == model.Running && r.job.State == model.Suspended {
		return r.job.State
	}
	return r.step.State
}

// suspended counts only the present suspension of a numbered step: the job's earlier ones may have missed it.
func (r *row) suspended() (total model.Duration) {
	if r.step == nil || r.step.ID == model.BatchStep {
		total = r.job.Suspended
	}
	if r.state() == model.Suspended {
		total += max(r.clock.Now.Sub(r.job.SuspendedAt), 0)
	}
	return total
}

func (r *row) elapsed() model.Duration {
	if r.started == 0 {
		return 0
	}
	return max(cmp.Or(r.ended, r.clock.Now).Sub(r.started)-r.suspended(), 0)
}

func (r *row) cpuTime() model.Duration { return r.elapsed() * model.Duration(r.allocatedCPUs()) }

// planned is how long the job waited while it was eligible.
func (r *row) planned() model.Duration {
	if r.job.Eligible == 0 {
		return 0
	}
	return max(cmp.Or(r.job.Started, r.job.Ended, r.clock.Now).Sub(r.job.Eligible), 0)
}

func (r *row) plannedCPU() model.Duration { return r.planned() * model.Duration(r.requestedCPUs()) }

func (r *row) exit() model.ExitStatus {
	if r.step != nil {
		return r.step.Exit
	}
	return history.Exit(r.job)
}

func (r *row) cancelledBy() *model.UID {
	if r.state() != model.Cancelled {
		return nil
	}
	return either(r, r.job.CancelledBy, func(step *model.Step) *model.UID { return step.CancelledBy })
}

// either returns the job's value on its own line, and otherwise what ofStep takes from the step.
func either[T any](r *row, ofJob T, ofStep func(*model.Step) T) T {
	if r.step != nil {
		return ofStep(r.step)
	}
	return ofJob
}

func stepStart(step *model.Step) model.Time { return step.Started }

func appendJobID(b []byte, r *row) []byte {
	array := r.job.Array
	if array == nil {
		return appendRawID(b, r)
	}
	b = append(describe.AppendInt(b, array.ID), '_')
	if array.Task == model.NoTask {
		return append(describe.AppendWaiting(append(b, '['), array, r.taskListLimit), ']')
	}
	return appendStepID(describe.AppendInt(b, array.Task), r)
}

func appendRawID(b []byte, r *row) []byte { return appendStepID(describe.AppendInt(b, r.job.ID), r) }

func appendStepID(b []byte, r *row) []byte {
	if r.step == nil {
		return b
	}
	return append(append(b, '.'), r.step.ID.String()...)
}

func appendState(b []byte, r *row) []byte {
	b = append(b, r.state().String()...)
	if by := r.cancelledBy(); by != nil {
		b = describe.AppendInt(append(b, " by "...), *by)
	}
	return b
}

func appendStart(b []byte, r *row) []byte {
	if r.ended != 0 {
		return r.clock.Append(b, r.started, "None")
	}
	return r.clock.Append(b, r.started, "Unknown")
}

func appendFlags(b []byte, r *row) []byte {
	names := [...]string{wire.ByMain: "SchedMain,", wire.ByBackfill: "SchedBackfill,"}
	return append(append(b, names[wire.SchedulerOf(r.job)]...), "StartReceived"...)
}

// appendSLUID appends the key of the job's record in Crockford's base 32, as Slurm does.
func appendSLUID(b []byte, r *row) []byte {
	b = append(b, 's')
	for shift := 60; shift >= 0; shift -= 5 {
		b = append(b, "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[r.index>>shift&31])
	}
	return b
}

// appendFrequency appends the CPU frequency that was asked for, which none can be.
func appendFrequency(b []byte, r *row) []byte {
	if r.step != nil && r.step.ID == model.BatchStep {
		return append(b, '0')
	}
	return append(b, "Unknown"...)
}

func appendLayout(b []byte, r *row) []byte {
	names := [...]string{
		model.DistributeDefault: "Unknown", model.DistributeBlock: "Block", model.DistributeCyclic: "Cyclic",
		model.DistributePlane: "Plane", model.DistributeArbitrary: "Arbitrary",
	}
	if r.step.ID == model.BatchStep || int(r.step.Distribution) >= len(names) {
		return append(b, names[model.DistributeDefault]...)
	}
	return append(b, names[r.step.Distribution]...)
}

func appendTimeLimit(b []byte, r *row) []byte {
	if r.job.TimeLimit == 0 {
		return append(b, "Partition_Limit"...)
	}
	return r.job.TimeLimit.Append(b)
}

func appendRawTimeLimit(b []byte, r *row) []byte {
	if limit := r.job.TimeLimit; limit > 0 && limit < model.Unlimited {
		return describe.AppendInt(b, limit/model.Minute)
	}
	return appendTimeLimit(b, r)
}

func (r *row) appendTRES(b []byte, tres model.TRES) []byte {
	return describe.TRESStyle{Tracked: r.cluster.TrackedTRES, Billing: r.step == nil, Sorted: true, Unit: r.unit}.Append(b, &tres)
}

// appendCPU appends processor time. Under an hour it has milliseconds: MM:SS.mmm.
func appendCPU(b []byte, micros int64) []byte {
	seconds, millis := model.Duration(micros/1e6), micros/1e3%1e3
	if seconds >= model.Hour || millis == 0 {
		return seconds.Append(b)
	}
	start := len(b)
	b = seconds.Append(b)
	b = append(b[:start], b[start+len("00:"):]...)
	return append(b, '.', byte('0'+millis/100), byte('0'+millis/10%10), byte('0'+millis%10))
}

// streams returns the patterns of a batch job's files. Like Slurm, it has one for errors only if the job named it.
func streams(job *model.Job) model.IO {
	patterns := filepattern.BatchIO(job)
	patterns.Stderr = job.Spec.IO.Stderr
	return patterns
}

// appendPath appends the file of one of a batch job's streams.
func appendPath(b []byte, job *model.Job, pattern string, expand bool) []byte {
	switch {
	case !job.Spec.Batch || pattern == "":
		return b
	case expand:
		values := filepattern.Values{Job: job, Step: model.BatchStep, Node: job.BatchHost()}
		return append(b, filepattern.Path(pattern, job.Spec.WorkDir, values)...)
	case pattern[0] != '/':
		b = append(append(b, job.Spec.WorkDir...), '/')
	}
	return append(b, pattern...)
}
