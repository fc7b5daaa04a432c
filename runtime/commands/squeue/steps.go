package squeue

import (
	"cmp"
	"slices"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/listing"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// stepRow is a line of the table of steps.
type stepRow struct {
	*model.Step
	job *model.Job
	in  *setting
}

func listSteps(c *cli.Command, o *options, q *query) error {
	fields := stepFields()
	layout := parseLayout(c, o, fields, "job step", "%.15i %.8j %.9P %.8u %.9M %N")
	order, _ := fields.ParseOrder(*cmp.Or(o.Sort, new("P,i"))) // Slurm passes over other keys in silence
	return o.Run(c, func(page *listing.Page) error {
		list, err := loadSteps(c, o, q)
		if err != nil {
			return err
		}
		if o.JSON {
			return slurmjson.Steps(c, list.Cluster, list.Jobs)
		}
		rows := stepRows(list.Jobs, newSetting(c, o, page, list.Cluster))
		slices.SortStableFunc(rows, order.Compare)
		printer := listing.Start(page, layout)
		for _, row := range rows {
			printer.Row(row)
		}
		return printer.Flush()
	})
}

func loadSteps(c *cli.Command, o *options, q *query) (*wire.StepList, error) {
	all := &wire.StepList{}
	if q.nothing {
		return all, nil
	}
	err := client.List(c.Client, &wire.ListSteps{Filter: q.filter, Hidden: o.all}, func(part *wire.StepList) error {
		if part.Cluster.Name != "" {
			all.Cluster = part.Cluster
		}
		for _, job := range part.Jobs {
			if o.wanted(job.Job) {
				job.Steps = slices.DeleteFunc(job.Steps, func(step *model.Step) bool { return !q.onNodes(step) })
				all.Jobs = append(all.Jobs, job)
			}
		}
		return nil
	})
	if err != nil {
		return nil, cli.Refusal("slurm_get_job_steps error", err)
	}
	slices.SortFunc(all.Jobs, func(a, b wire.JobSteps) int { return compareIDs(a.Job, b.Job) })
	return all, nil
}

// onNodes applies --nodelist to a step. The controller applies it to the step's job.
func (q *query) onNodes(step *model.Step) bool {
	return q.filter.Nodes == nil ||
		slices.ContainsFunc(q.filter.Nodes, func(node string) bool { return model.ShareOn(step.Shares, node) >= 0 })
}

// stepRows lists each job's steps in the order that they were made, which puts its script first.
func stepRows(jobs []wire.JobSteps, in *setting) (rows []*stepRow) {
	for _, job := range jobs {
		first := len(rows)
		for _, step := range job.Steps {
			at := len(rows)
			if step.ID == model.BatchStep {
				at = first
			}
			rows = slices.Insert(rows, at, &stepRow{Step: step, job: job.Job, in: in})
		}
	}
	return rows
}
