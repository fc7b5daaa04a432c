package scontrol

import (
	"cmp"
	"fmt"
	"slices"

	"cluster/runtime/client"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func (s *session) showSteps(name *string) error {
	var wanted model.JobRef
	var request wire.ListSteps
	if name != nil {
		var err error
		if wanted, err = model.ParseJobRef(*name); err != nil {
			return fmt.Errorf("scontrol_print_step: slurm_get_job_steps(%s) failed: JobID can not be zero", *name)
		}
		request.Filter.Jobs = []model.JobRef{{ID: wanted.ID, Tasks: wanted.Tasks}}
	}
	list, err := s.listSteps(&request, wanted.Step)
	switch {
	case err != nil:
		return s.unlessQuiet(fmt.Errorf("scontrol_print_step: slurm_get_job_steps() failed: %w", err))
	case s.json:
		return slurmjson.Steps(s.Command, list.Cluster, list.Jobs)
	case len(list.Jobs) == 0 && name == nil:
		return s.remark("No job steps in the system")
	case len(list.Jobs) == 0 && wanted.Step == nil:
		return s.notFound("Job step", *name+".")
	case len(list.Jobs) == 0:
		return s.notFound("Job step", *name)
	}
	p := page{session: s}
	for _, entry := range list.Jobs {
		for _, step := range entry.Steps {
			p.step(entry.Job, step, &list.Cluster)
		}
	}
	return p.flush()
}

// listSteps returns the jobs that have steps, or the one step wanted, with the batch step first.
func (s *session) listSteps(request *wire.ListSteps, wanted *model.StepID) (*wire.StepList, error) {
	var all wire.StepList
	err := client.List(s.Client, request, func(part *wire.StepList) error {
		if part.Cluster.Name != "" {
			all.Cluster = part.Cluster
		}
		for _, entry := range part.Jobs {
			entry.Steps = slices.DeleteFunc(entry.Steps, func(step *model.Step) bool { return wanted != nil && step.ID != *wanted })
			if last := len(entry.Steps) - 1; last > 0 && entry.Steps[last].ID == model.BatchStep {
				entry.Steps = slices.Concat(entry.Steps[last:], entry.Steps[:last])
			}
			if len(entry.Steps) > 0 {
				all.Jobs = append(all.Jobs, entry)
			}
		}
		return nil
	})
	slices.SortFunc(all.Jobs, func(a, b wire.JobSteps) int { return bySubmission(a.Job, b.Job) })
	return &all, err
}

// step adds a step's record.
func (p *page) step(job *model.Job, step *model.Step, cluster *wire.Cluster) {
	total := describe.StepTRES(step)
	p.add("StepId=%s.%s UserId=%d StartTime=%s TimeLimit=%s",
		job.ShownID(), step.ID, job.Owner.UID, p.time(step.Started, "Unknown"), cmp.Or(step.TimeLimit, model.Unlimited))
	p.line("State=%s Partition=%s NodeList=%s", describe.StepState(job, step), job.Partition, step.NodeList)
	p.line("Nodes=%d CPUs=%d Tasks=%d Name=%s Network=(null)", len(step.Shares), total.CPUs, max(step.Tasks, 1), step.Name)
	p.line("TRES=%s", orNull(string(describe.TRESStyle{Tracked: cluster.TrackedTRES}.Append(nil, &total))))
	p.line("ResvPorts=(null)")
	p.line("CPUFreqReq=Default")
	if step.ID == model.BatchStep {
		p.line("SrunHost:Pid=(null):0")
	} else {
		p.add(" Dist=%s", describe.StepDistribution(step))
		p.line("SrunHost:Pid=%s:0", orNull(step.SubmitHost))
	}
	if step.Asked != nil {
		p.tresRequests(step.Asked, "Step")
	}
	p.end()
}
