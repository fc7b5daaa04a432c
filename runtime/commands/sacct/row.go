package sacct

import (
	"cmp"
	"strconv"

	"cluster/runtime/commands/describe"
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
	return describe.AllocatedTRES(r.job)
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

// exit follows Slurm for a job that was ended from outside: how its script died shows only on the batch step.
func (r *row) exit() model.ExitStatus {
	if r.step != nil {
		return r.step.Exit
	}
	switch r.job.State {
	case model.Cancelled, model.Timeout, model.Preempted, model.Requeued:
		return model.ExitStatus{}
	case model.NodeFail:
		return model.ExitStatus{Code: 1}
	}
	return r.job.Exit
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
	state := r.state()
	b = append(b, state.String()...)
	if by := r.job.CancelledBy; state == model.Cancelled && by != nil && r.step == nil {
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

// appendReason leaves out, as Slurm does, the reasons that every job has and those for its end.
func appendReason(b []byte, r *row) []byte {
	reason := r.job.Reason
	if reason == model.ReasonPriority || reason == model.ReasonResources || r.job.Started != 0 {
		reason = model.ReasonNone
	}
	return append(b, reason.String()...)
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

// appendMaxRSS counts in kibibytes, where other sizes start at mebibytes.
func appendMaxRSS(b []byte, r *row) []byte {
	const units = "KMGTP"
	size, unit := float64(r.usage.MaxRSSBytes>>10), 0
	switch {
	case r.noConvert || size == 0:
		return describe.AppendInt(b, r.usage.MaxRSSBytes)
	case r.unit == describe.AutoUnit && r.usage.MaxRSSBytes%(1<<20) == 0:
		return r.unit.AppendSize(b, model.MiB(r.usage.MaxRSSBytes>>20))
	case r.unit == describe.AutoUnit && size > 1024 && int64(size)%512 == 0:
		size, unit = size/1024, 1
	}
	for ; r.unit != describe.AutoUnit && units[unit] != byte(r.unit); unit++ {
		size /= 1024
	}
	decimals := 0
	if size != float64(int64(size)) {
		decimals = 2
	}
	return append(strconv.AppendFloat(b, size, 'f', decimals, 64), units[unit])
}

// appendPath appends the file of one of a batch job's streams.
func (r *row) appendPath(b []byte, pattern string) []byte {
	switch {
	case !r.job.Spec.Batch || pattern == "":
		return b
	case r.expandPatterns:
		values := filepattern.Values{Job: r.job, Step: model.BatchStep, Node: r.job.BatchHost()}
		return append(b, filepattern.Path(pattern, r.job.Spec.WorkDir, values)...)
	case pattern[0] != '/':
		b = append(append(b, r.job.Spec.WorkDir...), '/')
	}
	return append(b, pattern...)
}
