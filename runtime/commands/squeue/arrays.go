package squeue

import (
	"slices"
	"strings"

	"cluster/runtime/model"
)

// waiting reports whether a record stands for the waiting tasks of an array.
func waiting(job *model.Job) bool { return job.Array != nil && job.Array.Task == model.NoTask }

// presentArrays rewrites the records of waiting tasks the way that Slurm lists them. Tasks that were asked
// for by index have no throttle, and one alone has no brackets. Otherwise the record takes in the array's
// other pending tasks, unless each is to have its own line.
func presentArrays(jobs []*model.Job, o *options, refs []model.JobRef) []*model.Job {
	indexed, hosts := map[model.JobID]bool{}, map[model.JobID]*model.Job{}
	for _, ref := range refs {
		indexed[ref.ID] = indexed[ref.ID] || ref.Tasks != nil
	}
	for _, job := range jobs {
		if !waiting(job) {
			continue
		}
		array := job.Array
		if indexed[array.ID] || o.onlyState {
			array.Throttle = 0
		}
		if indexed[array.ID] && array.Waiting.Count() == 1 {
			array.Task = array.Waiting[0].First
		}
		if !indexed[array.ID] && !o.perTask {
			hosts[array.ID] = job
		}
	}
	return foldTasks(jobs, hosts)
}

// foldTasks moves each pending task that has a record of its own into the host of its array, if they have
// the same name and partition. The host then lists the reasons of all, and no throttle.
func foldTasks(jobs []*model.Job, hosts map[model.JobID]*model.Job) []*model.Job {
	folded := map[*model.Job][]model.TaskID{}
	jobs = slices.DeleteFunc(jobs, func(job *model.Job) bool {
		if job.Array == nil || waiting(job) || job.ShownState() != model.Pending {
			return false
		}
		host := hosts[job.Array.ID]
		if host == nil || host.State != model.Pending || host.Spec.Name != job.Spec.Name || host.Partition != job.Partition {
			return false
		}
		if reasons := host.ShownReason(); !strings.Contains(","+reasons+",", ","+job.ShownReason()+",") {
			host.Detail = reasons + "," + job.ShownReason()
		}
		folded[host] = append(folded[host], job.Array.Task)
		return true
	})
	for host, tasks := range folded {
		tasks = slices.AppendSeq(tasks, host.Array.Waiting.All())
		slices.Sort(tasks)
		host.Array.Waiting, host.Array.Throttle = model.TaskSetOf(slices.Values(tasks)), 0
	}
	return jobs
}
