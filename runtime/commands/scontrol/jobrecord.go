package scontrol

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// job adds a job's record.
func (p *page) job(job *model.Job, cluster *wire.Cluster) {
	p.jobIdentity(job)
	p.jobTimes(job)
	p.jobSize(job, cluster)
	p.jobDemands(job)
	p.jobFiles(job)
	p.jobOptions(job)
	p.line("")
	p.end()
}

func (p *page) jobIdentity(job *model.Job) {
	spec, owner := job.Spec, &job.Owner
	p.add("JobId=%s ", job.ID)
	if array := job.Array; array != nil {
		tasks := []byte(array.Task.String())
		if array.Task == model.NoTask {
			tasks = describe.AppendWaiting(nil, array, describe.TaskListLimit(p.Getenv))
		}
		if p.add("ArrayJobId=%s ArrayTaskId=%s ", array.ID, tasks); array.Throttle > 0 {
			p.add("ArrayTaskThrottle=%d ", array.Throttle)
		}
	}
	p.add("JobName=%s", spec.Name)
	p.line("UserId=%s(%d) GroupId=%s(%d) MCS_label=N/A", owner.User, owner.UID, owner.Group, owner.GID)
	p.line("Priority=%d Nice=%d Account=%s QOS=%s", job.Priority, spec.Nice, orNull(spec.Account), job.QOS())
	p.line("JobState=%s Reason=%s Dependency=%s",
		job.ShownState(), strings.ReplaceAll(job.ShownReason(), " ", "_"), orNull(job.Depends.String()))
	p.lineIf("FailedNode=%s", job.FailedNode)
	requeue := job.Requeue || !spec.Batch && spec.Requeue.Or(true) // Slurm shows it for jobs that it cannot apply to
	p.line("Requeue=%s Restarts=%d BatchFlag=%s Reboot=0 ExitCode=%s", bit(requeue), job.Restarts, bit(spec.Batch), job.Exit)
	if p.details {
		p.line("DerivedExitCode=%s", job.DerivedExit)
	}
}

func (p *page) jobTimes(job *model.Job) {
	const unknown = "Unknown"
	now, spec := p.clock.Now, job.Spec
	timeMin := "N/A"
	if spec.TimeMin != 0 {
		timeMin = spec.TimeMin.String()
	}
	accrues := job.Eligible
	if !spec.Batch && job.Started == job.Submitted {
		accrues = 0 // the job never waited
	}
	var ranBefore model.Duration
	if job.SuspendedAt != 0 {
		ranBefore = job.SuspendedAt.Sub(job.Started) - job.Suspended
	}
	scheduler := "Main"
	if job.Backfilled {
		scheduler = "Backfill"
	}
	p.line("RunTime=%s TimeLimit=%s TimeMin=%s", job.Elapsed(now), job.TimeLimit, timeMin)
	p.line("SubmitTime=%s EligibleTime=%s", p.time(job.Submitted, unknown), p.time(job.Eligible, unknown))
	p.line("AccrueTime=%s", p.time(accrues, unknown))
	p.line("StartTime=%s EndTime=%s Deadline=%s",
		p.time(describe.StartTime(job, now), unknown), p.time(describe.EndTime(job, now), unknown), p.time(spec.Deadline, "N/A"))
	if at := describe.PreemptTime(job); at != 0 {
		p.line("PreemptEligibleTime=%s PreemptTime=%s", p.time(job.Started, "None"), p.time(at, "None"))
	}
	p.line("SuspendTime=%s SecsPreSuspend=%d LastSchedEval=%s Scheduler=%s",
		p.time(job.SuspendedAt, "None"), ranBefore, p.time(describe.LastScheduled(job), unknown), scheduler)
}

func (p *page) jobSize(job *model.Job, cluster *wire.Cluster) {
	spec, asked := job.Spec, &job.Spec.Resources
	p.line("Partition=%s AllocNode:Sid=%s:%d", job.Partition, spec.SubmitHost, spec.SessionID)
	p.line("ReqNodeList=%s ExcNodeList=%s", orNull(asked.NodeList), orNull(asked.Exclude))
	if p.line("NodeList=%s", describe.NodeList(job)); job.Planned != "" {
		p.add(" SchedNodeList=%s", job.Planned)
	}
	p.lineIf("BatchHost=%s", job.BatchHost())

	p.line("NumNodes=%s", nodeCounts(job))
	tasks := job.Tasks
	if job.State != model.Pending && len(job.Shares) == 0 {
		tasks = asked.Tasks
	}
	p.add(" NumCPUs=%d NumTasks=%s CPUs/Task=%d ReqB:S:C:T=0:0:%s:%s", describe.CPUCount(job), numberOr(tasks, "N/A"),
		max(asked.CPUsPerTask, 1), numberOr(asked.CoresPerSocket, "*"), numberOr(asked.ThreadsPerCore, "*"))

	style, allocated := describe.TRESStyle{Tracked: cluster.TrackedTRES, Billing: true}, job.Allocated()
	p.line("ReqTRES=%s", style.Append(nil, &job.Requested))
	p.line("AllocTRES=%s", orNull(string(style.Append(nil, &allocated))))
	p.line("Socks/Node=%s NtasksPerN:B:S:C=%d:0:%s:%s CoreSpec=*",
		numberOr(asked.SocketsPerNode, "*"), asked.TasksPerNode, numberOr(asked.TasksPerSocket, "*"), numberOr(asked.TasksPerCore, "*"))
	if p.details && len(job.Shares) > 0 {
		p.line("JOB_GRES=%s", orNull(string(describe.AppendGresShares(nil, allocated.Gres))))
		p.jobShares(job.Shares)
	}
}

// nodeCounts returns the sizes that a job has or may get: 2, 2-4 or 2,4.
func nodeCounts(job *model.Job) []byte {
	if counts := job.Spec.Resources.NodeCounts; job.State == model.Pending && len(counts) > 0 {
		return model.AppendRanges(nil, slices.Values(counts))
	}
	text := describe.AppendInt(nil, describe.NodeCount(job))
	if most := mostNodes(job); most > 0 {
		text = describe.AppendInt(append(text, '-'), most)
	}
	return text
}

// mostNodes returns the upper end of a pending job's range of nodes, or zero if none is shown. Without -N,
// Slurm shows its own estimate as a range for a job that was submitted held, unless the job shapes its tasks.
func mostNodes(job *model.Job) int {
	asked := &job.Spec.Resources
	switch {
	case job.State != model.Pending:
		return 0
	case asked.MaxNodes > 0 && asked.Tasks > 0:
		return max(min(asked.MaxNodes, asked.Tasks), describe.NodeCount(job))
	case asked.MaxNodes > 0:
		return max(asked.MaxNodes, describe.NodeCount(job))
	case !job.Spec.Hold || job.Hold == model.NotHeld || job.Restarts > 0:
		return 0
	case asked.CPUsPerTask > 0 || asked.TasksPerNode > 0 || asked.TasksPerSocket > 0 || asked.TasksPerCore > 0:
		return 0
	}
	return describe.NodeCount(job)
}

// jobShares adds a line for each run of nodes on which a job holds the same.
func (p *page) jobShares(shares []model.Share) {
	var nodes []string
	for i := range shares {
		share := &shares[i]
		gres := describe.AppendGresShares(nil, share.Gres)
		nodes = append(nodes, share.Node)
		if i+1 < len(shares) {
			next := &shares[i+1]
			if slices.Equal(next.CPUs, share.CPUs) && next.Memory == share.Memory &&
				slices.Equal(describe.AppendGresShares(nil, next.Gres), gres) {
				continue
			}
		}
		p.line("  Nodes=%s CPU_IDs=%s Mem=%d GRES=%s", hostlist.Compress(nodes), share.CPUs, share.Memory, gres)
		nodes = nodes[:0]
	}
}

func (p *page) jobDemands(job *model.Job) {
	spec, asked := job.Spec, &job.Spec.Resources
	per := "Node"
	switch job.Memory.Per {
	case model.PerCPU:
		per = "CPU"
	case model.PerGPU:
		per = "TRES"
	}
	p.line("MinCPUsNode=%d MinMemory%s=%s MinTmpDiskNode=%s", describe.MinCPUsPerNode(job), per, job.Memory.Size, asked.TmpDisk)
	p.line("Features=%s DelayBoot=00:00:00", orNull(asked.Constraint))
	p.lineIf("Prefer=%s", asked.Prefer)
	p.lineIf("Reservation=%s", spec.Reservation)
	p.line("OverSubscribe=%s Contiguous=%s Licenses=%s Network=(null)",
		describe.OverSubscribe(job), bit(asked.Contiguous), orNull(spec.Licenses))
}

func (p *page) jobFiles(job *model.Job) {
	spec := job.Spec
	p.line("Command=%s", orNull(spec.Command))
	p.line("WorkDir=%s", spec.WorkDir)
	p.lineIf("AdminComment=%s ", job.AdminComment)
	p.lineIf("SystemComment=%s ", job.Failure)
	p.lineIf("Comment=%s ", spec.Comment)
	p.lineIf("Extra=%s ", spec.Extra)
	streams := describe.Streams(job)
	p.lineIf("StdErr=%s", describe.StreamPath(job, streams.Stderr))
	p.lineIf("StdIn=%s", describe.StreamPath(job, streams.Stdin))
	p.lineIf("StdOut=%s", describe.StreamPath(job, streams.Stdout))
}

// jobOptions adds the lines that only some jobs have.
func (p *page) jobOptions(job *model.Job) {
	spec, asked := job.Spec, &job.Spec.Resources
	var flags []string
	switch spec.KillOnInvalidDep {
	case model.Yes:
		flags = append(flags, "KillOInInvalidDependent=Yes") // Slurm's spelling
	case model.No:
		flags = append(flags, "KillOInInvalidDependent=No")
	}
	if asked.Spread {
		flags = append(flags, "SpreadJob=Yes")
	}
	p.lineIf("%s", strings.Join(flags, ","))
	shown := *asked
	if asked.TasksPerGPU > 0 {
		shown.GresBind = "" // the binding that this implies belongs to the steps
	}
	p.tresRequests(&shown, "Job")
	if spec.MailType != 0 {
		var events []string
		for i, name := range model.MailNames() {
			if spec.MailType&(1<<i) != 0 {
				events = append(events, name)
			}
		}
		p.line("MailUser=%s MailType=%s", cmp.Or(spec.MailUser, job.Owner.User), strings.Join(events, ","))
	}
	p.lineIf("NtasksPerTRES=%s", string(numberOr(asked.TasksPerGPU, "")))
}

// tresRequests adds the lines about generic resources of a "Job" or a "Step".
func (p *page) tresRequests(asked *model.Resources, whole string) {
	p.lineIf("CpusPerTres=%s", string(describe.AppendCPUsPerTRES(nil, asked)))
	p.lineIf("MemPerTres=%s", string(describe.AppendMemPerTRES(nil, asked)))
	p.lineIf("TresBind=%s", string(describe.AppendTRESBind(nil, asked)))
	p.lineIf("TresPer"+whole+"=%s", string(describe.AppendTRESPer(nil, asked, model.PerJob)))
	p.lineIf("TresPerNode=%s", string(describe.AppendTRESPer(nil, asked, model.PerNode)))
	p.lineIf("TresPerSocket=%s", string(describe.AppendTRESPer(nil, asked, model.PerSocket)))
	p.lineIf("TresPerTask=%s", string(describe.AppendTRESPer(nil, asked, model.PerTask)))
}
