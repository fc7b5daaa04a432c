package state

import (
	"iter"
	"slices"

	"cluster/runtime/model"
)

// Selection is a record that a reference names.
type Selection struct {
	Job *model.Job
	// Tasks is set where only some of the record's waiting tasks are meant.
	Tasks model.TaskSet
}

// Known reports whether a reference's ID is a job's or an array's.
func (v *View) Known(ref model.JobRef) bool {
	_, isArray := v.Tally(ref.ID)
	return isArray || ref.Tasks == nil && v.Job(ref.ID) != nil
}

// Select yields the records that a reference names. An array's own record comes first.
func (v *View) Select(ref model.JobRef) iter.Seq[Selection] {
	return func(yield func(Selection) bool) {
		if job := v.Job(ref.ID); job != nil {
			if selection, ok := narrow(job, ref); ok && !yield(selection) {
				return
			}
		}
		if ref.Tasks.Count() == 1 {
			if id, found := v.tasks.Get(pairOf(ref.ID, ref.Tasks[0].First)); found && id != ref.ID {
				yield(Selection{Job: v.Job(id)})
			}
			return
		}
		for id := range under(v.tasks, ref.ID) {
			job := v.Job(id)
			if id != ref.ID && (ref.Tasks == nil || ref.Tasks.Has(job.Array.Task)) && !yield(Selection{Job: job}) {
				return
			}
		}
	}
}

func narrow(job *model.Job, ref model.JobRef) (Selection, bool) {
	switch {
	case ref.Tasks == nil:
		return Selection{Job: job}, true
	case job.Array == nil || job.Array.ID != ref.ID:
		return Selection{}, false
	case job.Array.Task != model.NoTask:
		return Selection{Job: job}, ref.Tasks.Has(job.Array.Task)
	}
	few, many := ref.Tasks, job.Array.Waiting
	if few.Count() > many.Count() {
		few, many = many, few
	}
	tasks := few.Filter(many.Has)
	return Selection{Job: job, Tasks: tasks}, len(tasks) > 0
}

// Filter yields the records that pass a filter, each once.
func (v *View) Filter(filter *model.JobFilter) iter.Seq[Selection] {
	return func(yield func(Selection) bool) {
		if len(filter.Jobs) == 0 {
			for job := range v.Jobs() {
				if filter.Match(job) && !yield(Selection{Job: job}) {
					return
				}
			}
			return
		}
		for _, selection := range v.selectAll(filter.Jobs) {
			if filter.Match(selection.Job) && !yield(selection) {
				return
			}
		}
	}
}

func (v *View) selectAll(refs []model.JobRef) (all []Selection) {
	at := map[model.JobID]int{}
	tasks := map[model.JobID][]model.TaskID{} // of the records that are named more than once
	for _, ref := range refs {
		for selection := range v.Select(ref) {
			id := selection.Job.ID
			if i, seen := at[id]; !seen {
				at[id], all = len(all), append(all, selection)
			} else if selection.Tasks == nil {
				all[i].Tasks = nil
			} else {
				tasks[id] = slices.AppendSeq(tasks[id], selection.Tasks.All())
			}
		}
	}
	for i, selection := range all {
		if more := tasks[selection.Job.ID]; more != nil && selection.Tasks != nil {
			more = slices.AppendSeq(more, selection.Tasks.All())
			slices.Sort(more)
			all[i].Tasks = model.TaskSetOf(slices.Values(slices.Compact(more)))
		}
	}
	return all
}

// One returns the single record that a reference means where one is needed, or nil.
func (v *View) One(ref model.JobRef) *model.Job {
	for selection := range v.Select(ref) {
		return selection.Job
	}
	return nil
}
