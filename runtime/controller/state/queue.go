package state

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/tidwall/btree"

	"cluster/runtime/controller/priority"
	"cluster/runtime/model"
)

// queueKey is a job's place in the queue of one partition.
//
// The queue is divided into classes, within which the passing of time and changes of fair share move all
// priorities alike. So no job ever has to be sorted again, and the scheduler merges the classes.
type queueKey struct {
	class string // starts with the partition's name
	rank  float64
	Seniority
	job model.JobID
}

// Seniority orders jobs of equal priority.
type Seniority struct {
	submitted model.Time
	family    model.JobID
	task      model.TaskID
}

// SeniorityOf returns a job's seniority.
func SeniorityOf(job *model.Job) Seniority {
	seniority := Seniority{submitted: job.Submitted, family: job.Family()}
	if job.Array != nil {
		seniority.task = job.Array.Task
	}
	return seniority
}

// Compare is negative if a goes first.
func (a Seniority) Compare(b Seniority) int {
	return cmp.Or(cmp.Compare(a.submitted, b.submitted), cmp.Compare(a.family, b.family), cmp.Compare(a.task, b.task))
}

func (a queueKey) less(b queueKey) bool {
	switch {
	case a.class != b.class:
		return a.class < b.class
	case a.rank != b.rank:
		return a.rank > b.rank
	}
	return a.Compare(b.Seniority) < 0
}

// queueKeys depends only on the record and the Site, so that a key can be found again to remove it.
func (v *View) queueKeys(job *model.Job) iter.Seq[queueKey] {
	return func(yield func(queueKey) bool) {
		kind := []byte("---")
		for i, set := range [...]bool{job.Spec.Priority != 0, priority.Ageing(v.Site, job), job.Claims} {
			if set {
				kind[i] = '+'
			}
		}
		key := queueKey{Seniority: SeniorityOf(job), job: job.ID}
		for name := range strings.SplitSeq(job.Partition, ",") {
			if p := v.Site.Partition(name); p != nil {
				key.rank = priority.Rank(v.Site, p, job)
				key.class = name + "\x00" + string(kind) + job.Owner.UID.String() + "\x00" + job.Spec.Account + "\x00" +
					job.Spec.QOS + "\x00" + job.Spec.Reservation
				if !yield(key) {
					return
				}
			}
		}
	}
}

// Queue walks one class of the jobs that wait for nothing but the scheduler, best first. They have the same
// partition, owner, account, QOS and reservation.
type Queue struct {
	view  *View
	head  queueKey
	iter  btree.IterG[queueKey]
	begun bool
}

// Queues yields the classes of a partition's queue.
func (v *View) Queues(partition string) iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) {
		prefix := partition + "\x00"
		for from, more := (queueKey{class: prefix}), true; more; from.rank = math.Inf(-1) {
			more = false
			v.queue.Ascend(from, func(key queueKey) bool {
				from.class, more = key.class, strings.HasPrefix(key.class, prefix) && yield(&Queue{view: v, head: key})
				return false
			})
		}
	}
}

// Head returns the current job.
func (q *Queue) Head() *model.Job { return q.view.Job(q.head.job) }

// Next moves on, and reports whether there is another job.
func (q *Queue) Next() bool {
	if !q.begun {
		q.iter, q.begun = q.view.queue.Iter(), true
		q.iter.Seek(q.head)
	}
	if !q.iter.Next() || q.iter.Item().class != q.head.class {
		return false
	}
	q.head = q.iter.Item()
	return true
}

// HasQueue reports whether any job waits for the scheduler.
func (v *View) HasQueue() bool { return v.queue.Len() > 0 }

// Queued reports whether a job waits for nothing but the scheduler.
func Queued(job *model.Job) bool { return job.State == model.Pending && job.Reason == model.ReasonNone }
