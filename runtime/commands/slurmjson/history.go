package slurmjson

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// PastRun is what sacct has worked out about a job or step.
type PastRun struct {
	Step               *model.Step // nil for a job
	State              model.JobState
	Exit               model.ExitStatus
	Started, Ended     model.Time
	Elapsed, Suspended model.Duration
	Usage              model.Usage
	Held               model.TRES
	CancelledBy        string
	Layout             string
}

// PastJob is a job of the history.
type PastJob struct {
	PastRun
	Cluster *wire.Cluster
	Job     *model.Job
	Planned model.Duration
	Files   [2]model.IO // as patterns, and expanded
	Steps   []PastRun
}

// History prints the document of sacct. If jobs fails, the document is left unfinished.
func History(c *cli.Command, jobs func(yield func(*PastJob) bool) error) (err error) {
	var cluster string
	d := begin(c, "", "jobs", func(yield func(*pastJob) bool) {
		err = jobs(func(from *PastJob) bool {
			cluster = cmp.Or(cluster, from.Cluster.Name)
			return yield(pastJobOf(from))
		})
	}, "")
	if err = cmp.Or(d.err, err); err != nil {
		return err
	}
	d.cluster = cluster
	return d.end()
}

func pastJobOf(from *PastJob) *pastJob {
	job, spec := from.Job, from.Job.Spec
	to := &pastJob{
		Account: spec.Account, AllocationNodes: cmp.Or(len(job.Shares), job.Requested.Nodes), Array: pastArrayOf(job.Array),
		Cluster: from.Cluster.Name, Constraints: spec.Resources.Constraint, DerivedExitCode: exitCodeOf(job.DerivedExit),
		Time: pastTimeOf(from), ExitCode: exitCodeOf(from.Exit), Extra: spec.Extra, FailedNode: job.FailedNode, Group: job.Owner.Group,
		JobID: job.ID, Name: spec.Name, Licenses: spec.Licenses, Nodes: cmp.Or(job.NodeList, "None assigned"), Partition: job.Partition,
		Hold: job.Hold != model.NotHeld, Priority: set(job.Priority), QOS: job.QOS(), QOSReq: spec.QOS,
		KillRequestUser: from.CancelledBy, RestartCnt: job.Restarts, SubmitLine: spec.SubmitLine, User: job.Owner.User,
		Stdin: from.Files[0].Stdin, Stdout: from.Files[0].Stdout, Stderr: from.Files[0].Stderr, WorkingDirectory: spec.WorkDir,
		StdinExpanded: from.Files[1].Stdin, StdoutExpanded: from.Files[1].Stdout, StderrExpanded: from.Files[1].Stderr,
		Flags: flags(flag{"STARTED_ON_SCHEDULE", job.Started != 0 && !job.Backfilled},
			flag{"STARTED_ON_BACKFILL", job.Backfilled}, flag{"START_RECEIVED", true}),
		Steps: make([]pastStep, len(from.Steps)),
	}
	to.Comment.Administrator, to.Comment.Job, to.Comment.System = job.AdminComment, spec.Comment, job.Failure
	to.Association.Account, to.Association.Cluster = spec.Account, from.Cluster.Name
	to.Association.User, to.Association.ID = job.Owner.User, job.AssocID
	to.Required.CPUs = job.Requested.CPUs
	to.Required.MemoryPerCPU, to.Required.MemoryPerNode = memoryPer(job.Memory, true), memoryPer(job.Memory, false)
	to.Reservation.Name, to.WCKey.WCKey = spec.Reservation, spec.WCKey
	to.State.Current, to.State.Reason = list(from.State.String()), job.Blocked.String()
	to.TRES.Allocated, to.TRES.Requested = tresAmounts(from.Cluster, &from.Held, true), tresAmounts(from.Cluster, &job.Requested, true)
	for i := range from.Steps {
		to.Steps[i].set(from, &from.Steps[i])
	}
	return to
}

func pastArrayOf(array *model.Array) (to pastArray) {
	if array == nil {
		return to
	}
	to.JobID, to.Limits.Max.Running.Tasks = array.ID, array.Throttle
	if array.Task != model.NoTask {
		to.TaskID = set(array.Task)
		return to
	}
	var mask big.Int
	for task := range array.Waiting.All() {
		mask.SetBit(&mask, int(task), 1)
	}
	to.Task = fmt.Sprintf("0x%X", &mask)
	return to
}

func pastTimeOf(from *PastJob) pastJobTime {
	t := pastJobTime{
		Elapsed: from.Elapsed, Eligible: from.Job.Eligible, End: from.Ended, Planned: set(from.Planned), Start: from.Started,
		Submission: from.Job.Submitted, Suspended: from.Suspended, Limit: minutes(from.Job.TimeLimit),
	}
	t.System, t.Total, t.User = cpuTimes(&from.Usage)
	return t
}

func cpuTimes(usage *model.Usage) (system, total, user cpuTime) {
	split := func(micros int64) cpuTime { return cpuTime{micros / 1e6, micros % 1e6} }
	return split(usage.SystemMicros), split(usage.SystemMicros + usage.UserMicros), split(usage.UserMicros)
}

func (s *pastStep) set(job *PastJob, from *PastRun) {
	step := from.Step
	s.Time.Elapsed, s.Time.Start, s.Time.End, s.Time.Suspended = from.Elapsed, set(from.Started), set(from.Ended), from.Suspended
	s.Time.System, s.Time.Total, s.Time.User = cpuTimes(&from.Usage)
	s.ExitCode, s.State, s.KillRequestUser = exitCodeOf(from.Exit), list(from.State.String()), from.CancelledBy
	s.Nodes.Count, s.Nodes.Range, s.Nodes.List = len(step.Shares), step.NodeList, []string{}
	for i := range step.Shares {
		s.Nodes.List = append(s.Nodes.List, step.Shares[i].Node)
	}
	s.Tasks.Count, s.Task.Distribution, s.CPU.Governor = step.Tasks, from.Layout, "Unknown"
	s.Step.ID, s.Step.Name = job.Job.ID.String()+"."+step.ID.String(), step.Name
	s.TRES.Allocated = tresAmounts(job.Cluster, &from.Held, false)
	s.TRES.Requested, s.TRES.Consumed = tresUsages(step)
}

func tresUsages(step *model.Step) (in, out tresUsage) {
	in = tresUsage{list[tresExtreme](), list[tresExtreme](), list[tresAmount](), list[tresAmount]()}
	out = in
	if tasks := step.Usage.Tasks; tasks != nil && step.State != model.Running {
		in.add("cpu", &tasks.CPU, tasks.Count, 1000) // Slurm counts milliseconds
		in.add("mem", &tasks.RSS, tasks.Count, 1)
		in.add("fs/disk", &tasks.Read, tasks.Count, 1)
		in.add("vmem", &tasks.VMSize, tasks.Count, 1)
		in.add("pages", &tasks.Pages, tasks.Count, 1)
		out.add("fs/disk", &tasks.Written, tasks.Count, 1)
	}
	return in, out
}

func (u *tresUsage) add(tres string, spread *model.Spread, tasks int, unit int64) {
	extreme := func(reading model.Reading) tresExtreme {
		return tresExtreme{amountOf(nil, tres, reading.Value/unit), reading.Task, reading.Node}
	}
	u.Max, u.Min = append(u.Max, extreme(spread.Max)), append(u.Min, extreme(spread.Min))
	u.Average = append(u.Average, amountOf(nil, tres, spread.Total/unit/int64(max(tasks, 1))))
	u.Total = append(u.Total, amountOf(nil, tres, spread.Total/unit))
}

// firstTrackedID is where Slurm starts to number the resources that are not built in.
const firstTrackedID = 1001

func amountOf(tracked []string, tres string, count int64) tresAmount {
	amount := tresAmount{ID: slices.Index(model.BuiltInTRES(), tres) + 1, Count: count}
	if amount.Type, amount.Name, _ = strings.Cut(tres, "/"); amount.ID == 0 {
		amount.ID = firstTrackedID + slices.Index(tracked, tres)
	}
	return amount
}

func tresAmounts(cluster *wire.Cluster, tres *model.TRES, billing bool) []tresAmount {
	amounts := []tresAmount{}
	for _, name := range append(model.BuiltInTRES(), cluster.TrackedTRES...) {
		if count := tres.Count(name); count != 0 && (billing || name != "billing") {
			amounts = append(amounts, amountOf(cluster.TrackedTRES, name, count))
		}
	}
	return amounts
}
