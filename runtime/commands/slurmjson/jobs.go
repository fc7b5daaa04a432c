package slurmjson

import (
	"cmp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// noThreadSpec is what Slurm prints as the thread_spec of a job that has none.
const noThreadSpec = 32766

// Jobs prints the document of squeue and of scontrol show job.
func Jobs(c *cli.Command, cluster wire.Cluster, jobs []*model.Job) error {
	layouts, err := loadLayouts(c, jobs)
	if err != nil {
		return err
	}
	clock, _ := describe.NewClock(c.Getenv) // only for the time: JSON has no time formats
	items := each(jobs, func(from *model.Job) *job {
		to := &job{Cluster: cluster.Name, Profile: list("NOT_SET"), ThreadSpec: noThreadSpec, Flags: jobFlags(from)}
		to.setIdentity(from)
		to.setLabels(from)
		to.setState(from)
		to.setTimes(from, clock.Now)
		to.setRequest(from)
		to.setTRES(from, cluster.TrackedTRES)
		to.JobResources = resourcesOf(from, layouts)
		return to
	})
	return begin(c, cluster.Name, "jobs", items, "Zero jobs to dump").member("last_backfill", zero{}).updated().end()
}

// JobStates prints the document of squeue --only-job-state, which has an item for each task of an array.
func JobStates(c *cli.Command, cluster wire.Cluster, jobs []*model.Job) error {
	return begin(c, cluster.Name, "jobs", func(yield func(jobState) bool) {
		for _, job := range jobs {
			state := stateWords(job)
			if job.Array == nil || job.Array.Task != model.NoTask {
				if !yield(jobState{job.ShownID(), state}) {
					return
				}
				continue
			}
			for task := range job.Array.Waiting.All() {
				if !yield(jobState{job.Array.ID.String() + "_" + task.String(), state}) {
					return
				}
			}
		}
	}, "").end()
}

func (j *job) setIdentity(from *model.Job) {
	j.JobID, j.ArrayJobID, j.ArrayMaxTasks = from.ID, set(0), set(0)
	if array := from.Array; array != nil {
		j.ArrayJobID, j.ArrayMaxTasks = set(array.ID), set(array.Throttle)
		if array.Task == model.NoTask {
			j.ArrayTaskString = array.WaitingText()
		} else {
			j.ArrayTaskID = set(array.Task)
		}
	}
	j.UserID, j.UserName, j.GroupID, j.GroupName = from.Owner.UID, from.Owner.User, from.Owner.GID, from.Owner.Group
	j.PreemptTime = set(describe.PreemptTime(from))
	spec, streams := from.Spec, describe.Streams(from)
	j.AllocatingNode, j.BatchFlag, j.Command, j.CurrentWorkingDirectory = spec.SubmitHost, spec.Batch, spec.Command, spec.WorkDir
	j.StandardInput = describe.StreamPath(from, streams.Stdin)
	j.StandardOutput = describe.StreamPath(from, streams.Stdout)
	j.StandardError = describe.StreamPath(from, streams.Stderr)
}

func (j *job) setLabels(from *model.Job) {
	spec := from.Spec
	j.Name, j.Partition, j.Account, j.QOS = spec.Name, from.Partition, spec.Account, from.QOS()
	j.ResvName, j.WCKey, j.Licenses = spec.Reservation, spec.WCKey, spec.Licenses
	j.Comment, j.Extra, j.AdminComment, j.SystemComment = spec.Comment, spec.Extra, from.AdminComment, from.Failure
	j.MailUser = cmp.Or(spec.MailUser, from.Owner.User)
	on := func(event model.MailType, word string) flag { return flag{word, spec.MailType&event != 0} }
	j.MailType = flags(
		on(model.MailBegin, "BEGIN"), on(model.MailEnd, "END"), on(model.MailFail, "FAIL"), on(model.MailRequeue, "REQUEUE"),
		on(model.MailTimeLimit, "TIME=100%"), on(model.MailTime90, "TIME=90%"), on(model.MailTime80, "TIME=80%"),
		on(model.MailTime50, "TIME=50%"), on(model.MailStageOut, "STAGE_OUT"), on(model.MailArrayTasks, "ARRAY_TASKS"),
		on(model.MailInvalidDepend, "INVALID_DEPENDENCY"))
}

func (j *job) setState(from *model.Job) {
	j.JobState, j.StateReason, j.StateDescription = stateWords(from), from.Reason.String(), from.Detail
	j.Hold, j.Priority, j.Nice = from.Hold != model.NotHeld, set(from.Priority), from.Spec.Nice
	j.Dependency, j.Requeue, j.RestartCnt = from.Depends.String(), from.Requeue, from.Restarts
	j.ExitCode, j.DerivedExitCode = exitCodeOf(from.Exit), exitCodeOf(from.DerivedExit)
	j.Nodes, j.BatchHost, j.FailedNode = describe.NodeList(from), from.BatchHost(), from.FailedNode
	j.ScheduledNodes = from.Planned
	j.NodeCount, j.MaxNodes = set(describe.NodeCount(from)), set(describe.MaxNodes(from))
	j.CPUs, j.Tasks = set(describe.CPUCount(from)), unsetIfZero(from.Tasks)
}

func (j *job) setTimes(from *model.Job, now model.Time) {
	j.SubmitTime, j.EligibleTime, j.AccrueTime = set(from.Submitted), set(from.Eligible), set(from.Eligible)
	j.StartTime, j.EndTime = set(describe.StartTime(from, now)), set(describe.EndTime(from, now))
	j.Deadline, j.LastSchedEvaluation = set(from.Spec.Deadline), set(describe.LastScheduled(from))
	j.TimeLimit, j.TimeMinimum = minutes(from.TimeLimit), set(from.Spec.TimeMin/model.Minute)
	j.SuspendTime, j.PreSusTime = set(from.SuspendedAt), set(0)
	if from.SuspendedAt != 0 {
		j.PreSusTime = set(from.SuspendedAt.Sub(from.Started) - from.Suspended)
	}
}

func (j *job) setRequest(from *model.Job) {
	asked := &from.Spec.Resources
	j.RequiredNodes, j.ExcludedNodes, j.Contiguous = asked.NodeList, asked.Exclude, asked.Contiguous
	j.Features, j.Prefer = asked.Constraint, asked.Prefer
	j.SocketsPerNode, j.CoresPerSocket = unsetIfZero(asked.SocketsPerNode), unsetIfZero(asked.CoresPerSocket)
	j.ThreadsPerCore, j.CPUsPerTask = unsetIfZero(asked.ThreadsPerCore), set(max(asked.CPUsPerTask, 1))
	j.TasksPerCore, j.TasksPerSocket = infiniteIfZero(asked.TasksPerCore), infiniteIfZero(asked.TasksPerSocket)
	j.TasksPerNode, j.TasksPerTRES = set(asked.TasksPerNode), set(asked.TasksPerGPU)
	j.MemoryPerCPU, j.MemoryPerNode = memoryPer(from.Memory, true), memoryPer(from.Memory, false)
	j.MinimumCPUsPerNode, j.MinimumTmpDiskPerNode = set(describe.MinCPUsPerNode(from)), set(asked.TmpDisk)
	sharing := describe.OverSubscribe(from)
	j.Shared = flags(flag{"none", sharing == "NO"}, flag{"oversubscribe", sharing == "YES"}, flag{"user", sharing == "USER"})
}

func (j *job) setTRES(from *model.Job, tracked []string) {
	asked, allocated := &from.Spec.Resources, from.Allocated()
	per := func(per model.Per) string { return string(describe.AppendTRESPer(nil, asked, per)) }
	j.TRESPerJob, j.TRESPerNode, j.TRESPerSocket, j.TRESPerTask = per(model.PerJob), per(model.PerNode), per(model.PerSocket), per(model.PerTask)
	j.CPUsPerTRES = string(describe.AppendCPUsPerTRES(nil, asked))
	j.MemoryPerTRES = string(describe.AppendMemPerTRES(nil, asked))
	j.TRESBind = string(describe.AppendTRESBind(nil, asked))
	j.TRESReqStr, j.TRESAllocStr = tresText(tracked, true, from.Requested), tresText(tracked, true, allocated)
	j.BillableTRES.Set, j.BillableTRES.Number = allocated.CPUs > 0, whole(allocated.CPUs)
	j.GresDetail = []string{}
	if len(allocated.Gres) > 0 && from.Active() {
		j.GresDetail = slices.Collect(each(from.Shares, func(share model.Share) string {
			return string(describe.AppendGresShares(nil, share.Gres))
		}))
	}
}

func stateWords(job *model.Job) []string {
	state := job.State
	if state == model.Requeued {
		state = model.Pending
	}
	return flags(flag{state.String(), true}, flag{model.Completing.String(), job.Completing},
		flag{model.Configuring.String(), job.ShownState() == model.Configuring})
}

func jobFlags(job *model.Job) []string {
	spec, asked := job.Spec, &job.Spec.Resources
	return flags(
		flag{"KILL_INVALID_DEPENDENCY", spec.KillOnInvalidDep == model.Yes},
		flag{"NO_KILL_INVALID_DEPENDENCY", spec.KillOnInvalidDep == model.No},
		flag{"SPREAD_JOB", asked.Spread},
		flag{"PREFER_MINIMUM_NODE_COUNT", asked.UseMinNodes},
		flag{"EXACT_TASK_COUNT_REQUESTED", asked.Tasks > 0},
		flag{"EXACT_CPU_COUNT_REQUESTED", asked.CPUsPerTask > 0},
		flag{"JOB_WAS_RUNNING", job.Active()},
		flag{"EXACT_MEMORY_REQUESTED", asked.Memory.Per == model.PerNode || asked.Memory.Per == model.PerCPU},
		flag{"USING_DEFAULT_ACCOUNT", spec.Account == ""},
		flag{"USING_DEFAULT_PARTITION", spec.Partition == ""},
		flag{"USING_DEFAULT_QOS", spec.QOS == ""},
		flag{"USING_DEFAULT_WCKEY", spec.WCKey == ""},
		flag{"DEPENDENT", len(job.Depends.List) > 0},
		flag{"PARTITION_ASSIGNED", spec.Partition == ""})
}

func exitCodeOf(exit model.ExitStatus) (code exitCode) {
	switch {
	case exit.Signal != 0:
		code.Status, code.Signal.ID = list("SIGNALED"), set(exit.Signal)
		code.Signal.Name = strings.TrimPrefix(unix.SignalName(syscall.Signal(exit.Signal)), "SIG")
	case exit.Code != 0:
		code.Status, code.ReturnCode = list("ERROR"), set(exit.Code)
	default:
		code.Status, code.ReturnCode = list("SUCCESS"), set(0)
	}
	return code
}
