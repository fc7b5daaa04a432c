package describe

import (
	"cmp"
	"strconv"

	"cluster/runtime/filepattern"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// NodeCount returns how many nodes a job needs at least, holds or held. While it is completing, only the
// nodes that have not released it count.
func NodeCount(job *model.Job) (count int) {
	switch {
	case len(job.Shares) == 0:
		return max(job.Requested.Nodes, job.LeastNodes, 1)
	case !job.Completing:
		return len(job.Shares)
	}
	for i := range job.Shares {
		if !job.Shares[i].Released {
			count++
		}
	}
	return count
}

// CPUCount returns how many CPUs a job needs, holds or held, by the rules of NodeCount.
func CPUCount(job *model.Job) (count int) {
	if len(job.Shares) == 0 {
		return job.Requested.CPUs
	}
	for i := range job.Shares {
		if share := &job.Shares[i]; !job.Completing || !share.Released {
			count += share.CPUs.Count()
		}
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

// NodeList returns the nodes that NodeCount counts, or "" if the job has not started.
func NodeList(job *model.Job) string {
	if !job.Completing {
		return job.NodeList
	}
	var held []string
	for i := range job.Shares {
		if !job.Shares[i].Released {
			held = append(held, job.Shares[i].Node)
		}
	}
	return hostlist.Compress(held)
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
