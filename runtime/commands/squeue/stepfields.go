package squeue

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

type stepField = format.Field[*stepRow]

func stepFields() format.Table[*stepRow] {
	return slices.Concat(stepIdentityFields(), stepRunFields(), stepTRESFields(), unusedStepFields())
}

func stepIdentityFields() []stepField {
	return []stepField{
		{Letter: 'i', Name: "StepId", Header: "STEPID", Help: "the step's ID: 12.0, 12_3.batch",
			Append: func(b []byte, r *stepRow) []byte {
				return append(append(append(b, r.job.ShownID()...), '.'), r.ID.String()...)
			},
			Compare: func(a, b *stepRow) int { return cmp.Or(cmp.Compare(a.job.ID, b.job.ID), cmp.Compare(a.ID, b.ID)) }},
		{Name: "JobId", Header: "JOB_ID", Help: "its job's own number",
			Append: func(b []byte, r *stepRow) []byte { return describe.AppendInt(b, r.job.ID) }},
		{Name: "ArrayJobId", Header: "ARRAY_JOB_ID", Help: "the ID of its job's array, or 0",
			Append: func(b []byte, r *stepRow) []byte {
				return describe.AppendInt(b, cmp.Or(r.job.Array, &model.Array{}).ID)
			}},
		{Name: "ArrayTaskId", Header: "ARRAY_TASK_ID", Help: "its job's index in its array",
			Append: func(b []byte, r *stepRow) []byte { return appendTasks(b, &jobRow{Job: r.job, in: r.in}) }},
		{Letter: 'j', Name: "StepName", Header: "NAME", Help: "its name",
			Append:  func(b []byte, r *stepRow) []byte { return append(b, r.Name...) },
			Compare: func(a, b *stepRow) int { return strings.Compare(a.Name, b.Name) }},
		{Letter: 'P', Name: "Partition", Header: "PARTITION", Help: "its job's partition",
			Append:  func(b []byte, r *stepRow) []byte { return append(b, r.job.Partition...) },
			Compare: func(a, b *stepRow) int { return strings.Compare(a.job.Partition, b.job.Partition) }},
		{Letter: 'u', Name: "UserName", Header: "USER", Help: "its owner",
			Append:  func(b []byte, r *stepRow) []byte { return append(b, r.job.Owner.User...) },
			Compare: func(a, b *stepRow) int { return strings.Compare(a.job.Owner.User, b.job.Owner.User) }},
		{Letter: 'U', Name: "UserId", Header: "UID", Help: "its owner's number",
			Append:  func(b []byte, r *stepRow) []byte { return describe.AppendInt(b, r.job.Owner.UID) },
			Compare: func(a, b *stepRow) int { return cmp.Compare(a.job.Owner.UID, b.job.Owner.UID) }},
		{Name: "Cluster", Header: "CLUSTER", Help: "the cluster's name",
			Append: func(b []byte, r *stepRow) []byte { return append(b, r.in.cluster.Name...) }},
	}
}

func stepRunFields() []stepField {
	return []stepField{
		{Name: "StepState", Header: "STATE", Help: "its state",
			Append: func(b []byte, r *stepRow) []byte { return append(b, describe.StepState(r.job, r.Step).String()...) }},
		{Letter: 'S', Name: "StartTime", Header: "START_TIME", Help: "when it started",
			Append:  func(b []byte, r *stepRow) []byte { return r.in.appendTime(b, r.Started) },
			Compare: func(a, b *stepRow) int { return cmp.Compare(a.Started, b.Started) }},
		{Letter: 'M', Name: "TimeUsed", Header: "TIME", Help: "how long ago it started", Overflows: isNumeric,
			Append:  func(b []byte, r *stepRow) []byte { return max(r.in.Now.Sub(r.Started), 0).AppendShort(b) },
			Compare: func(a, b *stepRow) int { return cmp.Compare(b.Started, a.Started) }},
		{Letter: 'l', Name: "TimeLimit", Header: "TIME_LIMIT", Help: "its own time limit", Overflows: isNumeric,
			Append:  func(b []byte, r *stepRow) []byte { return r.limit().AppendShort(b) },
			Compare: func(a, b *stepRow) int { return cmp.Compare(a.limit(), b.limit()) }},
		{Letter: 'N', Name: "Nodes", Header: "NODELIST", Help: "its nodes", Overflows: always,
			Append:  func(b []byte, r *stepRow) []byte { return append(b, r.NodeList...) },
			Compare: func(a, b *stepRow) int { return compareNodes(a.Shares, b.Shares) }},
		{Letter: 'A', Name: "NumTasks", Header: "TASKS", Help: "its number of tasks",
			Append: func(b []byte, r *stepRow) []byte { return describe.AppendInt(b, r.Tasks) }},
		{Name: "NumCPUs", Header: "NUM_CPUS", Help: "its CPUs; 0 for a script",
			Append: func(b []byte, r *stepRow) []byte { return describe.AppendInt(b, describe.StepTRES(r.Step).CPUs) }},
		{Name: "CPUFreq", Header: "CPU_FREQ", Help: "always as in Slurm when no frequency was asked for",
			Append: func(b []byte, r *stepRow) []byte {
				if r.ID == model.BatchStep {
					return append(b, "0-0:0"...)
				}
				return append(b, "Unknown-Unknown:Unknown"...)
			}},
	}
}

// stepTRESFields has Slurm's headers, which do not all fit their fields.
func stepTRESFields() []stepField {
	of := func(text func([]byte, *model.Resources) []byte) func([]byte, *stepRow) []byte {
		return func(b []byte, r *stepRow) []byte {
			if r.Asked == nil {
				return append(b, describe.Null...)
			}
			return describe.OrElse(text(b, r.Asked), len(b), describe.Null)
		}
	}
	per := func(per model.Per) func([]byte, *stepRow) []byte {
		return of(func(b []byte, asked *model.Resources) []byte { return describe.AppendTRESPer(b, asked, per) })
	}
	return []stepField{
		{Name: "tres-per-step", Aliases: "tres-per-job", Header: "TRES_PER_STEP", Help: "its generic resources in all", Append: per(model.PerJob)},
		{Letter: 'b', Name: "tres-per-node", Aliases: "gres", Header: "TRES_PER_JOB", Help: "its generic resources on each node", Append: per(model.PerNode)},
		{Name: "tres-per-socket", Header: "TRES_PER_SOCKET", Help: "its generic resources on each socket", Append: per(model.PerSocket)},
		{Name: "tres-per-task", Header: "TRES_PER_TASK", Help: "the CPUs and generic resources of each task", Append: per(model.PerTask)},
		{Name: "cpus-per-tres", Header: "CPUS_PER_TRES", Help: "its CPUs for each GPU", Append: of(describe.AppendCPUsPerTRES)},
		{Name: "mem-per-tres", Header: "MEM_PER_TRES", Help: "its mebibytes for each GPU", Append: of(describe.AppendMemPerTRES)},
		{Name: "tres-bind", Header: "TRES_BIND", Help: "how its tasks are bound to generic resources", Append: of(describe.AppendTRESBind)},
	}
}

func (r *stepRow) limit() model.Duration { return cmp.Or(r.TimeLimit, model.Unlimited) }
