package state

import (
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// tasksOf returns how many jobs a record stands for.
func tasksOf(job *model.Job) int {
	if job.Array == nil {
		return 1
	}
	return max(job.Array.Waiting.Count(), 1)
}

// countChange counts the start or end, if any, that leads from one record of a job to the next.
func countChange(counts *wire.JobCounts, old, job *model.Job) {
	switch {
	case old != nil && (old.State == job.State || old.State.Final()):
	case job.State == model.Running && (old == nil || old.State == model.Pending):
		if counts.Started++; job.Backfilled {
			counts.Backfilled++
		}
	case job.State == model.Cancelled:
		counts.Cancelled += tasksOf(job)
	case job.State == model.NodeFail:
		counts.Failed++
	case job.State.Final() && job.State != model.Requeued:
		counts.Completed += tasksOf(job)
	}
}

// Census counts the jobs that wait and those that run, each task of an array as one.
func (v *View) Census() (pending, running int) {
	for job := range v.Jobs() {
		switch job.State {
		case model.Pending:
			pending += tasksOf(job)
		case model.Running:
			running++
		}
	}
	return pending, running
}

// QueueLength counts the records that wait for the scheduler, once for each of their partitions.
func (v *View) QueueLength() int { return v.queue.Len() }
