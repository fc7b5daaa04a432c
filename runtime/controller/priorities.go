package controller

import (
	"strings"

	"cluster/runtime/controller/priority"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// prioritiesPerPart is about partBytes.
const prioritiesPerPart = 2000

func (c *call) listPriorities(request *wire.ListPriorities) error {
	if err := checkRefs(request.Filter.Jobs...); err != nil {
		return err
	}
	in := c.input(c.view())
	s := in.View.Site
	part := wire.PriorityList{Weights: s.Settings.Weights, Multifactor: s.Settings.Multifactor, Cluster: s.Settings.ClusterName}
	if request.WeightsOnly || !part.Multifactor {
		return c.stream.Queue(&part)
	}
	for selection := range c.visible(in.View, &request.Filter, true) {
		job := selection.Job
		if job.State != model.Pending || job.Hold != model.NotHeld || job.Spec.Begin > in.Now {
			continue
		}
		if len(part.Jobs) >= prioritiesPerPart {
			if err := c.stream.Send(&part); err != nil {
				return err
			}
			part = wire.PriorityList{Jobs: part.Jobs[:0]}
		}
		standing := in.Policy.Standing(job)
		for name := range strings.SplitSeq(job.Partition, ",") {
			p := s.Partition(name)
			if p == nil {
				continue
			}
			row := wire.JobPriority{
				ID: job.ID, Partition: name, User: job.Owner.User, Account: job.Spec.Account, QOS: job.QOS(), Nice: job.Spec.Nice,
				Priority: priority.Shown(priority.Of(s, p, job, standing, in.Now)),
			}
			if job.Spec.Priority == 0 {
				row.Factors = priority.Factors(s, p, job, standing, in.Now)
			}
			part.Jobs = append(part.Jobs, row)
		}
	}
	return c.stream.Queue(&part)
}
