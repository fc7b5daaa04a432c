package controller

import (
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
	view, hidden := presenter.view, []string(nil)
	if !request.Hidden && len(request.Filter.Jobs) == 0 {
		hidden = c.hiddenPartitions(view)
	}
	part, size := wire.JobList{Known: countKnown(view, request.Filter.Jobs), Cluster: clusterOf(view)}, 0
	for selection := range view.Filter(&request.Filter) {
		if hidden != nil && allAmong(selection.Job.Partition, hidden) {
			continue
		}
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

func (c *call) hiddenPartitions(view *state.View) (names []string) {
	for _, p := range view.Site.Partitions {
		if !c.sees(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (c *call) sees(p *site.Partition) bool {
	return c.who.Admin || !p.Hidden && (len(p.AllowGroups) == 0 || c.inGroups(model.Owner{UID: c.who.UID}, p.AllowGroups))
}

func (c *call) listSteps(request *wire.ListSteps) error {
	if err := checkRefs(request.Filter.Jobs...); err != nil {
		return err
	}
	view := c.view()
	part, size := wire.StepList{Known: countKnown(view, request.Filter.Jobs), Cluster: clusterOf(view)}, 0
	for selection := range view.Filter(&request.Filter) {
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
