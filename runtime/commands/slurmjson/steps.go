package slurmjson

import (
	"cmp"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Steps prints the document of squeue --steps and of scontrol show step.
func Steps(c *cli.Command, cluster wire.Cluster, jobs []wire.JobSteps) error {
	clock, _ := describe.NewClock(c.Getenv) // only for the time: JSON has no time formats
	return begin(c, cluster.Name, "steps", func(yield func(*step) bool) {
		for _, job := range jobs {
			for _, from := range job.Steps {
				if !yield(stepOf(job.Job, from, cluster, clock.Now)) {
					return
				}
			}
		}
	}, "").updated().end()
}

func stepOf(job *model.Job, from *model.Step, cluster wire.Cluster, now model.Time) *step {
	tres := describe.StepTRES(from)
	s := &step{
		ID: job.ID.String() + "." + from.ID.String(), Name: from.Name, Cluster: cluster.Name, Partition: job.Partition,
		User: job.Owner.User, State: list(describe.StepState(job, from).String()), SubmitLine: from.SubmitLine,
		Nodes: from.NodeList, NumberCPUs: tres.CPUs, NumberTasks: from.Tasks,
	}
	array := cmp.Or(job.Array, &model.Array{Task: model.NoTask})
	s.Array.JobID, s.Array.TaskID = array.ID, array.Task
	s.Time.Running, s.Time.Start = set(max(now.Sub(from.Started), 0)), set(from.Started)
	s.Time.Limit = minutes(cmp.Or(from.TimeLimit, model.Unlimited))
	s.TRES.Allocation = tresText(cluster.TrackedTRES, false, tres)
	if asked := from.Asked; asked != nil {
		per := func(per model.Per) string { return string(describe.AppendTRESPer(nil, asked, per)) }
		s.TRES.Per.Step, s.TRES.Per.Node = per(model.PerJob), per(model.PerNode)
		s.TRES.Per.Socket, s.TRES.Per.Task = per(model.PerSocket), per(model.PerTask)
		s.TRES.Per.CPU, s.TRES.Per.Memory = string(describe.AppendCPUsPerTRES(nil, asked)), string(describe.AppendMemPerTRES(nil, asked))
		s.TRES.Binding = string(describe.AppendTRESBind(nil, asked))
	}
	s.Srun.Host, s.Task.Distribution = from.SubmitHost, describe.StepDistribution(from)
	if frequency := &s.CPU.Frequency; from.ID == model.BatchStep {
		frequency.Min, frequency.Max, frequency.Governor = set(0), set(0), set(0)
	}
	return s
}
