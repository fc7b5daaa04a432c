package sacct

import (
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/usagefields"
	"cluster/runtime/model"
)

type (
	field    = format.Field[*row]
	appender = func([]byte, *row) []byte
)

// fields returns every field, in alphabetical order.
func fields() format.Table[*row] {
	table := slices.Concat(identityFields(), resourceFields(), timeFields(), outcomeFields(), usageFields(), emptyFields())
	slices.SortFunc(table, func(a, b field) int { return compareFolded(a.Name, b.Name) })
	return table
}

// compareFolded orders names of ASCII letters without regard to case, and without copying them.
func compareFolded(a, b string) int {
	for i := range min(len(a), len(b)) {
		if difference := int(a[i]|' ') - int(b[i]|' '); difference != 0 {
			return difference
		}
	}
	return len(a) - len(b)
}

// ofJob leaves a field empty on the lines of steps.
func ofJob(add appender) appender {
	return func(b []byte, r *row) []byte {
		if r.step != nil {
			return b
		}
		return add(b, r)
	}
}

// ofStep leaves a field empty on the lines of jobs.
func ofStep(add appender) appender {
	return func(b []byte, r *row) []byte {
		if r.step == nil {
			return b
		}
		return add(b, r)
	}
}

func jobText(text func(*model.Job) string) appender {
	return ofJob(func(b []byte, r *row) []byte { return append(b, text(r.job)...) })
}

func number[N describe.Integer](value func(*row) N) appender {
	return func(b []byte, r *row) []byte { return describe.AppendInt(b, value(r)) }
}

func duration(value func(*row) model.Duration) appender {
	return func(b []byte, r *row) []byte { return value(r).Append(b) }
}

func moment(value func(*row) model.Time) appender {
	return func(b []byte, r *row) []byte { return r.clock.Append(b, value(r), "Unknown") }
}

func processorTime(micros func(*row) int64) appender {
	return func(b []byte, r *row) []byte { return appendCPU(b, micros(r)) }
}

func stream(pattern func(model.IO) string) appender {
	return ofJob(func(b []byte, r *row) []byte { return appendPath(b, r.job, pattern(streams(r.job)), r.expandPatterns) })
}

func identityFields() []field {
	return []field{
		{Name: "JobID", Width: -12, Help: "the job or step, with array tasks as ARRAY_INDEX", Append: appendJobID},
		{Name: "JobIDRaw", Width: -12, Help: "the job or step, with array tasks by their own IDs", Append: appendRawID},
		{Name: "JobName", Width: 10, Help: "the name of the job or step", Append: format.Text(func(r *row) string {
			return either(r, r.job.Spec.Name, func(step *model.Step) string { return step.Name })
		})},
		{Name: "Cluster", Width: 10, Help: "the cluster's name", Append: format.Text(func(r *row) string { return r.cluster.Name })},
		{Name: "DBIndex", Width: -21, Help: "the key of the job's record in the database", Append: number(func(r *row) int64 { return r.index })},
		{Name: "SLUID", Width: 14, Help: "DBIndex in base 32", Append: appendSLUID},
		{Name: "AssocID", Width: 7, Help: "the ID of the job's association", Append: number(func(r *row) uint32 { return r.job.AssocID })},
		{Name: "QOSRAW", Width: 6, Help: "the ID of the quality of service", Append: ofJob(number(func(r *row) uint32 { return r.job.QOSID }))},
		{Name: "User", Width: 9, Help: "the owner's name", Append: jobText(func(j *model.Job) string { return j.Owner.User })},
		{Name: "UID", Width: 6, Help: "the owner's ID", Append: ofJob(number(func(r *row) model.UID { return r.job.Owner.UID }))},
		{Name: "Group", Width: 9, Help: "the group's name", Append: jobText(func(j *model.Job) string { return j.Owner.Group })},
		{Name: "GID", Width: 6, Help: "the group's ID", Append: ofJob(number(func(r *row) model.GID { return r.job.Owner.GID }))},
		{Name: "Account", Width: 10, Help: "the account that was named", Append: format.Text(func(r *row) string { return r.job.Spec.Account })},
		{Name: "QOS", Width: 10, Help: "the quality of service", Append: jobText((*model.Job).QOS)},
		{Name: "QOSREQ", Width: 10, Help: "the quality of service that was asked for", Append: jobText(func(j *model.Job) string { return j.Spec.QOS })},
		{Name: "WCKey", Width: 10, Help: "the value of --wckey", Append: jobText(func(j *model.Job) string { return j.Spec.WCKey })},
		{Name: "Comment", Width: 14, Help: "the value of --comment", Append: jobText(func(j *model.Job) string { return j.Spec.Comment })},
		{Name: "AdminComment", Width: 15, Help: "an administrator's comment", Append: jobText(func(j *model.Job) string { return j.AdminComment })},
		{Name: "Extra", Width: 14, Help: "the value of --extra", Append: jobText(func(j *model.Job) string { return j.Spec.Extra })},
		{Name: "WorkDir", Width: 20, Help: "the working folder", Append: jobText(func(j *model.Job) string { return j.Spec.WorkDir })},
		{Name: "SubmitLine", Width: 20, Help: "the command that made the job or step", Append: format.Text(func(r *row) string {
			return either(r, r.job.Spec.SubmitLine, func(step *model.Step) string { return step.SubmitLine })
		})},
		{Name: "StdIn", Width: 20, Help: "a batch job's input file", Append: stream(func(io model.IO) string { return io.Stdin })},
		{Name: "StdOut", Width: 20, Help: "a batch job's output file", Append: stream(func(io model.IO) string { return io.Stdout })},
		{Name: "StdErr", Width: 20, Help: "a batch job's error file, if it named one", Append: stream(func(io model.IO) string { return io.Stderr })},
	}
}

func resourceFields() []field {
	return []field{
		{Name: "Partition", Width: 10, Help: "the partition, or the candidates", Append: jobText(func(j *model.Job) string { return j.Partition })},
		{Name: "Priority", Width: 10, Help: "the priority", Append: ofJob(number(func(r *row) uint32 { return r.job.Priority }))},
		{Name: "Reservation", Width: 20, Help: "the reservation", Append: jobText(func(j *model.Job) string { return j.Spec.Reservation })},
		{Name: "Constraints", Width: 19, Help: "the features asked for", Append: jobText(func(j *model.Job) string { return j.Spec.Resources.Constraint })},
		{Name: "Licenses", Width: 10, Help: "the licenses asked for", Append: jobText(func(j *model.Job) string { return j.Spec.Licenses })},
		{Name: "AllocCPUS", Width: 10, Help: "the CPUs held", Append: number((*row).allocatedCPUs)},
		{Name: "NCPUS", Width: 10, Help: "the same as AllocCPUS", Append: number((*row).allocatedCPUs)},
		{Name: "ReqCPUS", Width: 8, Help: "the CPUs asked for", Append: number((*row).requestedCPUs)},
		{Name: "AllocNodes", Width: 10, Help: "how many nodes were held", Append: number(func(r *row) int { return len(r.shares()) })},
		{Name: "NNodes", Width: 8, Help: "how many nodes were held, or else asked for", Append: number((*row).nodes)},
		{Name: "ReqNodes", Width: 8, Help: "how many nodes were asked for", Append: number((*row).requestedNodes)},
		{Name: "NodeList", Width: 15, Help: "the nodes held", Append: func(b []byte, r *row) []byte {
			return describe.AppendOr(b, either(r, r.job.NodeList, func(step *model.Step) string { return step.NodeList }), "None assigned")
		}},
		{Name: "NTasks", Width: 8, Help: "a step's tasks", Append: ofStep(number(func(r *row) int { return r.step.Tasks }))},
		{Name: "Layout", Width: 9, Help: "how a step's tasks were dealt to its nodes", Append: ofStep(appendLayout)},
		{Name: "ReqMem", Width: 10, Help: "the memory asked for, on all nodes", Append: ofJob(func(b []byte, r *row) []byte {
			return r.unit.AppendSize(b, r.job.Requested.Memory)
		})},
		{Name: "AllocTRES", Width: 10, Help: "the resources held", Append: func(b []byte, r *row) []byte { return r.appendTRES(b, r.allocated()) }},
		{Name: "ReqTRES", Width: 10, Help: "the resources asked for", Append: ofJob(func(b []byte, r *row) []byte { return r.appendTRES(b, r.job.Requested) })},
	}
}

func timeFields() []field {
	return []field{
		{Name: "Submit", Width: 19, Help: "when it was submitted", Append: moment(func(r *row) model.Time { return either(r, r.job.Submitted, stepStart) })},
		{Name: "Eligible", Width: 19, Help: "when it could first start", Append: moment(func(r *row) model.Time { return either(r, r.job.Eligible, stepStart) })},
		{Name: "Start", Width: 19, Help: "when it started", Append: appendStart},
		{Name: "End", Width: 19, Help: "when it ended", Append: moment(func(r *row) model.Time { return r.ended })},
		{Name: "Elapsed", Width: 10, Help: "how long it ran", Append: duration((*row).elapsed)},
		{Name: "ElapsedRaw", Width: 10, Help: "Elapsed in seconds", Append: number((*row).elapsed)},
		{Name: "Suspended", Width: 10, Help: "how long the job was suspended", Append: duration((*row).suspended)},
		{Name: "CPUTime", Width: 10, Help: "Elapsed times AllocCPUS", Append: duration((*row).cpuTime)},
		{Name: "CPUTimeRAW", Width: 10, Help: "CPUTime in seconds", Append: number((*row).cpuTime)},
		{Name: "Planned", Width: 10, Help: "how long it waited while eligible", Append: ofJob(duration((*row).planned))},
		{Name: "PlannedCPU", Width: 10, Help: "Planned times ReqCPUS", Append: ofJob(duration((*row).plannedCPU))},
		{Name: "PlannedCPURAW", Width: 13, Help: "PlannedCPU in seconds", Append: ofJob(number((*row).plannedCPU))},
		{Name: "Timelimit", Width: 10, Help: "the time limit", Append: ofJob(appendTimeLimit)},
		{Name: "TimelimitRaw", Width: 10, Help: "Timelimit in minutes", Append: ofJob(appendRawTimeLimit)},
	}
}

func outcomeFields() []field {
	return []field{
		{Name: "State", Width: 10, Help: "the state, with who cancelled the job", Append: appendState},
		{Name: "ExitCode", Width: 8, Help: "the exit status and signal", Append: format.Text(func(r *row) string { return r.exit().String() })},
		{Name: "DerivedExitCode", Width: 15, Help: "the worst ExitCode of the numbered steps", Append: jobText(func(j *model.Job) string { return j.DerivedExit.String() })},
		{Name: "Reason", Width: 22, Help: "the last thing that the job waited for, other than its turn", Append: jobText(func(j *model.Job) string { return j.Blocked.String() })},
		{Name: "Flags", Width: 19, Help: "whether the job started in its turn or by backfill", Append: ofJob(appendFlags)},
		{Name: "Restarts", Width: 8, Help: "how often it was requeued before", Append: ofJob(number(func(r *row) uint32 { return r.job.Restarts }))},
		{Name: "FailedNode", Width: 8, Help: "the node whose failure ended it", Append: jobText(func(j *model.Job) string { return j.FailedNode })},
		{Name: "SystemComment", Width: 15, Help: "why it could not start", Append: jobText(func(j *model.Job) string { return j.Failure })},
	}
}

func usageFields() []field {
	total := func(r *row) int64 { return r.usage.UserMicros + r.usage.SystemMicros }
	return append([]field{
		{Name: "UserCPU", Width: 10, Help: "processor time in user mode", Append: processorTime(func(r *row) int64 { return r.usage.UserMicros })},
		{Name: "SystemCPU", Width: 10, Help: "processor time in the kernel", Append: processorTime(func(r *row) int64 { return r.usage.SystemMicros })},
		{Name: "TotalCPU", Width: 10, Help: "UserCPU plus SystemCPU", Append: processorTime(total)},
	}, usagefields.Table(consumption)...)
}

// consumption has tasks only on the line of a step that has ended, and so has reported its usage.
func consumption(r *row) usagefields.Source {
	source := usagefields.Source{Unit: r.unit, NoConvert: r.noConvert}
	if r.step != nil && r.step.State != model.Running {
		source.Tasks = r.step.Usage.Tasks
	}
	return source
}

// emptyFields are Slurm's fields for what is not recorded here. They keep their columns, so that a script
// which asks for them beside others goes on working.
func emptyFields() (table []field) {
	nothing := format.Fixed[*row]("")
	for _, group := range [...]struct {
		width int
		names string
	}{
		{8, "ReservationId"}, {10, "AveCPUFreq"}, {12, "McsLabel"}, {14, "ConsumedEnergy"}, {16, "BlockID"}, {17, "ConsumedEnergyRaw"}, {19, "Container"},
	} {
		for name := range strings.FieldsSeq(group.names) {
			table = append(table, field{Name: name, Width: group.width, Help: "not recorded: always empty", Append: nothing})
		}
	}
	for name, width := range map[string]int{"ReqCPUFreq": 10, "ReqCPUFreqGov": 13, "ReqCPUFreqMax": 13, "ReqCPUFreqMin": 13} {
		table = append(table, field{Name: name, Width: width, Help: "Unknown, or 0 for a script: no frequency can be asked for", Append: appendFrequency})
	}
	return append(table, field{Name: "WCKeyID", Width: 10, Help: "0: WCKeys are not registered", Append: ofJob(format.Fixed[*row]("0"))})
}
