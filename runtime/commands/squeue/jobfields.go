package squeue

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

type jobField = format.Field[*jobRow]

// notApplicable is what squeue prints for most numbers and times that are not set.
const notApplicable = "N/A"

func jobFields() format.Table[*jobRow] {
	return slices.Concat(
		identityFields(), labelFields(), stateFields(), timeFields(), durationFields(), fileFields(),
		allocationFields(), requestFields(), geometryFields(), tresFields(), unusedFields())
}

func identityFields() []jobField {
	return []jobField{
		{Letter: 'i', Name: "JobArrayId", Header: "JOBID", Help: "the job's ID as users write it: 12, 12_3 or 12_[4-9%2]",
			Append: appendShownID, Compare: func(a, b *jobRow) int { return compareIDs(a.Job, b.Job) }},
		{Letter: 'A', Name: "JobId", Header: "JOBID", Help: "the job's own number, which differs for each started task of an array",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.ID) }},
		{Letter: 'F', Name: "ArrayJobId", Header: "ARRAY_JOB_ID", Help: "the ID of its array, or else its own",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, arrayID(r.Job)) }},
		{Letter: 'K', Name: "ArrayTaskId", Header: "ARRAY_TASK_ID", Help: "its index in its array, or those that wait", Append: appendTasks},
		{Letter: 'u', Name: "UserName", Header: "USER", Help: "its owner",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.Owner.User...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.Owner.User, b.Owner.User) }},
		{Letter: 'U', Name: "UserId", Header: "UID", Help: "its owner's number",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Owner.UID) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.Owner.UID, b.Owner.UID) }},
		{Letter: 'g', Name: "GroupName", Header: "GROUP", Help: "the group that it runs as",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.Owner.Group...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.Owner.Group, b.Owner.Group) }},
		{Letter: 'G', Name: "GroupId", Header: "GROUP", Help: "that group's number",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Owner.GID) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.Owner.GID, b.Owner.GID) }},
		{Name: "Cluster", Header: "CLUSTER", Help: "the cluster's name",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.in.cluster.Name...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.in.cluster.Name, b.in.cluster.Name) }},
		{Name: "AllocNodes", Header: "ALLOC_NODES", Help: "the host that it was submitted from",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.SubmitHost) }},
		{Name: "AllocSID", Header: "ALLOC_SID", Help: "the session that it was submitted from",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Spec.SessionID) }},
		{Name: "BatchFlag", Header: "BATCH_FLAG", Help: "1 if it has a script",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendBit(b, r.Spec.Batch) }},
	}
}

func labelFields() []jobField {
	return []jobField{
		{Letter: 'j', Name: "Name", Header: "NAME", Help: "its name",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.Spec.Name...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.Spec.Name, b.Spec.Name) }},
		{Letter: 'P', Name: "Partition", Header: "PARTITION", Help: "its partition, or those that it may run in",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.partition...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.partition, b.partition) }},
		{Letter: 'a', Name: "Account", Header: "ACCOUNT", Help: "its account",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.Account) }},
		{Letter: 'q', Name: "QOS", Help: "its quality of service",
			Append: func(b []byte, r *jobRow) []byte { return append(b, r.QOS()...) }},
		{Letter: 'v', Name: "Reservation", Header: "RESERVATION", Help: "its reservation",
			Append:  func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.Reservation) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.Spec.Reservation, b.Spec.Reservation) }},
		{Letter: 'w', Name: "WCKey", Header: "WCKEY", Help: "its workload characterization key",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.WCKey) }},
		{Letter: 'k', Name: "Comment", Header: "COMMENT", Help: "its owner's comment",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.Comment) }},
		{Name: "admin_comment", Header: "ADMIN_COMMENT", Help: "an administrator's comment",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.AdminComment) }},
		{Name: "system_comment", Header: "SYSTEM_COMMENT", Help: "why it could not start",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Failure) }},
	}
}

func stateFields() []jobField {
	return []jobField{
		{Letter: 't', Name: "StateCompact", Header: "ST", Help: "the code of its state",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.code...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.code, b.code) }},
		{Letter: 'T', Name: "State", Header: "STATE", Help: "its state",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.ShownState().String()...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.ShownState().String(), b.ShownState().String()) }},
		{Letter: 'r', Name: "Reason", Header: "REASON", Help: "why it waits, or why it ended",
			Append: func(b []byte, r *jobRow) []byte { return append(b, r.ShownReason()...) }},
		{Letter: 'R', Name: "ReasonList", Header: "NODELIST(REASON)", Help: "the reason if it waits or has failed, or else its nodes", Overflows: isNoReason,
			Append: appendReasonOrNodes},
		{Letter: 'E', Name: "Dependency", Header: "DEPENDENCY", Help: "its dependencies that are not met",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Depends.String()) }},
		{Letter: 'Q', Name: "PriorityLong", Header: "PRIORITY", Help: "its priority", Compare: comparePriorities,
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Priority) }},
		{Letter: 'p', Name: "Priority", Header: "PRIORITY", Help: "its priority as a fraction of the highest possible", Compare: comparePriorities,
			Append: func(b []byte, r *jobRow) []byte {
				return strconv.AppendFloat(b, float64(r.Priority)/math.MaxUint32, 'f', 14, 64)
			}},
		{Letter: 'y', Name: "Nice", Header: "NICE", Help: "how far its priority is lowered",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Spec.Nice) }},
		{Name: "Requeue", Header: "REQUEUE", Help: "1 if it may be requeued",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendBit(b, r.Requeue) }},
		{Name: "RestartCnt", Header: "RESTART_COUNT", Help: "how often it was requeued",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Restarts) }},
		{Name: "exit_code", Header: "EXIT_CODE", Help: "its exit code and signal",
			Append: func(b []byte, r *jobRow) []byte { return append(b, r.Exit.String()...) }},
		{Name: "DerivedEC", Header: "DERIVED_EC", Help: "the worst exit code and signal of its steps",
			Append: func(b []byte, r *jobRow) []byte { return append(b, r.DerivedExit.String()...) }},
	}
}

func fileFields() []jobField {
	return []jobField{
		{Letter: 'o', Name: "Command", Header: "COMMAND", Help: "its script or program",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.Command) }},
		{Letter: 'Z', Name: "WorkDir", Header: "WORK_DIR", Help: "its working folder",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.WorkDir) }},
		{Name: "StdIn", Header: "STDIN", Help: "the file of its standard input",
			Append: func(b []byte, r *jobRow) []byte { return r.appendFile(b, describe.Streams(r.Job).Stdin) }},
		{Name: "StdOut", Header: "STDOUT", Help: "the file of its standard output",
			Append: func(b []byte, r *jobRow) []byte { return r.appendFile(b, describe.Streams(r.Job).Stdout) }},
		{Name: "StdErr", Header: "STDERR", Help: "the file of its standard error, if it has its own",
			Append: func(b []byte, r *jobRow) []byte { return r.appendFile(b, r.Spec.IO.Stderr) }},
	}
}

func orNull(b []byte, text string) []byte { return describe.AppendOr(b, text, describe.Null) }

// These are for Field.Overflows: Slurm does not cut a duration or a list of nodes that is justified right.
func always([]byte) bool          { return true }
func isNumeric(text []byte) bool  { return text[0] >= '0' && text[0] <= '9' }
func isNoReason(text []byte) bool { return text[0] != '(' }

func appendShownID(b []byte, r *jobRow) []byte {
	b = describe.AppendInt(b, arrayID(r.Job))
	switch {
	case r.Array == nil:
		return b
	case waiting(r.Job):
		return append(appendTasks(append(b, "_["...), r), ']')
	}
	return appendTasks(append(b, '_'), r)
}

func appendTasks(b []byte, r *jobRow) []byte {
	switch {
	case r.Array == nil:
		return append(b, notApplicable...)
	case waiting(r.Job):
		return describe.AppendWaiting(b, r.Array, r.in.taskListLimit)
	}
	return describe.AppendInt(b, r.Array.Task)
}

func appendReasonOrNodes(b []byte, r *jobRow) []byte {
	switch r.ShownState() {
	case model.Pending, model.Failed, model.Timeout, model.OutOfMemory, model.Deadline:
		return append(append(append(b, '('), r.ShownReason()...), ')')
	}
	return append(b, describe.NodeList(r.Job)...)
}

func (r *jobRow) appendFile(b []byte, pattern string) []byte {
	switch {
	case pattern == "":
		return append(b, describe.Null...)
	case r.in.expandPatterns:
		return append(b, describe.StreamPath(r.Job, pattern)...)
	case !strings.HasPrefix(pattern, "/"):
		b = append(append(b, r.Spec.WorkDir...), '/')
	}
	return append(b, pattern...)
}
