package describe

import (
	"cmp"
	"slices"
	"strconv"

	"cluster/runtime/filepattern"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// shown returns the shares that a job is shown with. Until it has finished, those are the ones that it
// still holds: a completing job gives them up one by one, and a running one may outlive a node.
func shown(job *model.Job) []model.Share {
	released := func(share model.Share) bool { return share.Released }
	if !job.Active() || !slices.ContainsFunc(job.Shares, released) {
		return job.Shares
	}
	return slices.DeleteFunc(slices.Clone(job.Shares), released)
}

// NodeCount returns how many nodes a job needs at least, holds or held.
func NodeCount(job *model.Job) int {
	if len(job.Shares) == 0 {
		return max(job.Requested.Nodes, job.LeastNodes, 1)
	}
	return len(shown(job))
}

// CPUCount returns how many CPUs a job needs, holds or held.
func CPUCount(job *model.Job) (count int) {
	if len(job.Shares) == 0 {
		return job.Requested.CPUs
	}
	for _, share := range shown(job) {
		count += share.CPUs.Count()
	}
	return count
}

// MinCPUsPerNode returns the fewest CPUs that a job can use on a node.
func MinCPUsPerNode(job *model.Job) int {
	asked := &job.Spec.Resources
	return max(asked.MinCPUsPerNode, max(asked.CPUsPerTask, 1)*max(asked.TasksPerNode, 1))
}

// OverSubscribe tells whether a job shares its resources: OK, YES, NO or USER.
func OverSubscribe(job *model.Job) string {
	switch asked := &job.Spec.Resources; {
	case asked.Exclusive == model.ExclusiveNode:
		return "NO"
	case asked.Exclusive == model.ExclusiveUser:
		return "USER"
	case asked.Oversubscribe && len(job.Shares) == 0:
		return "YES"
	}
	return "OK"
}

// StartTime returns when a job started or is expected to, or zero.
func StartTime(job *model.Job, now model.Time) model.Time {
	switch {
	case job.State != model.Pending:
		return cmp.Or(job.Started, job.Ended)
	case job.Started != 0:
		return max(job.Started, now)
	case job.Eligible > now:
		return job.Eligible
	}
	return 0
}

// EndTime returns when a job ended or is expected to, or zero.
func EndTime(job *model.Job, now model.Time) model.Time {
	if job.State != model.Pending {
		return job.Ended
	}
	if start := StartTime(job, now); start != 0 && job.TimeLimit < model.Unlimited {
		return start.Add(job.TimeLimit)
	}
	return 0
}

// TaskListLimit returns the length to which lists of array indexes are cut: SLURM_BITSTR_LEN, or 64.
// Zero means no limit.
func TaskListLimit(getenv func(string) string) int {
	limit, err := strconv.Atoi(getenv("SLURM_BITSTR_LEN"))
	if err != nil || limit < 0 {
		return 64
	}
	return limit
}

// AppendWaiting appends an array's waiting tasks and its throttle: 4-9%2. A list that comes near limit is cut,
// and ends in three dots.
func AppendWaiting(b []byte, array *model.Array, limit int) []byte {
	const dots = "..."
	tasks := array.Waiting.String()
	if limit > 0 && len(tasks) > limit-len(dots) {
		tasks = tasks[:max(limit-1-len(dots), 0)] + dots
	}
	b = append(b, tasks...)
	if array.Throttle > 0 {
		b = AppendInt(append(b, '%'), array.Throttle)
	}
	return b
}

// NodeList returns the nodes that a job holds or held, or "" if it has not started.
func NodeList(job *model.Job) string {
	shares := shown(job)
	if len(shares) == len(job.Shares) {
		return job.NodeList
	}
	names := make([]string, len(shares))
	for i := range shares {
		names[i] = shares[i].Node
	}
	return hostlist.Compress(names)
}

// MaxNodes returns the most nodes that a job will take, or zero if it has started or names no limit.
func MaxNodes(job *model.Job) int {
	if len(job.Shares) > 0 {
		return 0
	}
	return job.Spec.Resources.MaxNodes
}

// LastScheduled returns when the scheduler started a job, or else when it took the job in.
func LastScheduled(job *model.Job) model.Time {
	if len(job.Shares) > 0 {
		return job.Started
	}
	return job.Submitted
}

// Streams returns the patterns of the files of a job's script, with the defaults. A job without a script
// has none.
func Streams(job *model.Job) model.IO {
	if !job.Spec.Batch {
		return model.IO{}
	}
	return filepattern.BatchIO(job)
}

// StreamPath fills in a pattern of Streams as the job's script sees it.
func StreamPath(job *model.Job, pattern string) string {
	if pattern == "" {
		return ""
	}
	return filepattern.Path(pattern, job.Spec.WorkDir, filepattern.Values{Job: job, Step: model.BatchStep, Node: job.BatchHost()})
}

// StepState returns the state that a step is shown in.
func StepState(job *model.Job, step *model.Step) model.JobState {
	if step.State == model.Running && job.State == model.Suspended && step.ID != model.BatchStep {
		return model.Suspended
	}
	return step.State
}

// StepTRES totals what a step holds. As in Slurm's queue, a script holds nothing of its own.
func StepTRES(step *model.Step) model.TRES {
	if step.ID == model.BatchStep {
		return model.TRES{}
	}
	return model.TotalOf(step.Shares)
}

// StepDistribution names the way that a step's tasks were dealt to its nodes.
func StepDistribution(step *model.Step) string {
	names := [...]string{"Unknown", "Block", "Cyclic", "Plane", "Arbitrary"}
	if step.ID == model.BatchStep || int(step.Distribution) >= len(names) {
		return names[model.DistributeDefault]
	}
	return names[step.Distribution]
}
