package controller

import (
	"iter"
	"slices"
	"strings"

	"cluster/runtime/controller/site"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// partBytes is the size, by Msgsize's generous estimate, at which a long reply is sent on.
const partBytes = 256 << 10

func clusterOf(view *state.View) wire.Cluster {
	return wire.Cluster{Name: view.Site.Settings.ClusterName, TrackedTRES: view.Site.Settings.TrackedTRES}
}

func countKnown(view *state.View, refs []model.JobRef) (known int) {
	for _, ref := range refs {
		if view.Known(ref) {
			known++
		}
	}
	return known
}

func (c *call) listJobs(request *wire.ListJobs) error {
	if err := checkRefs(request.Filter.Jobs...); err != nil {
		return err
	}
	presenter := c.presenter(request.Forecast)
	view := presenter.view
	part, size := wire.JobList{Known: countKnown(view, request.Filter.Jobs), Cluster: clusterOf(view)}, 0
	for selection := range c.visible(view, &request.Filter, request.Hidden) {
		if size >= partBytes {
			if err := c.stream.Send(&part); err != nil {
				return err
			}
			part, size = wire.JobList{Jobs: part.Jobs[:0]}, 0
		}
		job := presenter.present(selection)
		part.Jobs, size = append(part.Jobs, job), size+job.Msgsize()
	}
	return c.stream.Queue(&part)
}

func allAmong(list string, names []string) bool {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}

// visible yields the records that pass a filter, less those in partitions that are hidden from the caller,
// unless the caller asks for those or names jobs.
func (c *call) visible(view *state.View, filter *model.JobFilter, withHidden bool) iter.Seq[state.Selection] {
	var hidden []string
	for _, p := range view.Site.Partitions {
		if !withHidden && len(filter.Jobs) == 0 && !c.sees(p) {
			hidden = append(hidden, p.Name)
		}
	}
	sight := c.sight(view)
	return func(yield func(state.Selection) bool) {
		for selection := range view.Filter(filter) {
			if !sight.Sees(selection.Job.Owner.UID, selection.Job.Spec.Account) {
				continue
			}
			if (hidden == nil || !allAmong(selection.Job.Partition, hidden)) && !yield(selection) {
				return
			}
		}
	}
}

func (c *call) sees(p *site.Partition) bool {
	return c.who.Operator() || !p.Hidden && (len(p.AllowGroups) == 0 || c.inGroups(model.Owner{UID: c.who.UID}, p.AllowGroups))
}

func (c *call) listSteps(request *wire.ListSteps) error {
	if err := checkRefs(request.Filter.Jobs...); err != nil {
		return err
	}
	view := c.view()
	part, size := wire.StepList{Known: countKnown(view, request.Filter.Jobs), Cluster: clusterOf(view)}, 0
	for selection := range c.visible(view, &request.Filter, request.Hidden) {
		if !selection.Job.Active() {
			continue
		}
		entry := wire.JobSteps{Job: selection.Job}
		for step := range view.Steps(selection.Job.ID) {
			if namesStep(request.Filter.Jobs, selection.Job, step.ID) {
				entry.Steps = append(entry.Steps, step)
			}
		}
		if len(entry.Steps) == 0 {
			continue
		}
		if size >= partBytes {
			if err := c.stream.Send(&part); err != nil {
				return err
			}
			part, size = wire.StepList{}, 0
		}
		part.Jobs, size = append(part.Jobs, entry), size+entry.Msgsize()
	}
	return c.stream.Queue(&part)
}

// namesStep reports whether references that select a job also cover one of its steps.
func namesStep(refs []model.JobRef, job *model.Job, id model.StepID) bool {
	return len(refs) == 0 || slices.ContainsFunc(refs, func(ref model.JobRef) bool {
		ofJob := ref.ID == job.ID && ref.Tasks == nil ||
			job.Array != nil && ref.ID == job.Array.ID && (ref.Tasks == nil || ref.Tasks.Has(job.Array.Task))
		return ofJob && (ref.Step == nil || *ref.Step == id)
	})
}
