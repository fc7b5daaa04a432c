package state

import (
	"cmp"

	"github.com/tidwall/btree"

	"cluster/runtime/model"
)

// edit returns a copy of a record, to change and put.
func edit(job *model.Job) *model.Job {
	changed := *job
	return &changed
}

// put stores a new or changed record. Every change to a job passes here, which keeps the indexes, the
// array's tally, the accounting and the dependents in step with it.
func (s *State) put(job *model.Job) {
	noteBlocked(job)
	old, _ := s.jobs.Set(job.ID, job)
	started := job.State != model.Pending && (old == nil || old.State == model.Pending)
	finished := job.Finished() && (old == nil || !old.Finished())
	if finished {
		job.Closed = s.now
		s.noteEnd(job)
	}
	s.reindex(old, job)
	countChange(&s.effects.Jobs, old, job)
	s.Usage.Charge(old, job, s.terms(s.now))
	if old != nil && live(old) && live(job) && (old.Ended != job.Ended || old.State != job.State || old.Preemption != job.Preemption) {
		for i := range job.Shares { // a node's record stands for its future too, which the scheduler keeps by it
			s.changeNode(job.Shares[i].Node, func(*model.Node) {})
		}
		s.effects.Schedule = true
	}
	s.Outbox = append(s.Outbox, model.Record{Serial: job.Serial, Job: job})
	s.effects.Changed = append(s.effects.Changed, job.ID)
	if job.Array != nil {
		s.count(old, job)
	}
	if started || finished {
		s.moved = append(s.moved, job)
	}
	if old != nil && old.Spec.Name != job.Spec.Name {
		s.moved = append(s.moved, old, job) // the singletons of both names
	} else if old != nil && old.Active() && job.State == model.Pending {
		s.moved = append(s.moved, job)
	}
	if job.Spec.MailType != 0 {
		s.mailProgress(job, started, finished)
	}
}

// purge drops a finished record.
func (s *State) purge(job *model.Job) {
	s.jobs.Delete(job.ID)
	s.reindex(job, nil)
	if job.Array != nil {
		s.count(job, nil)
	}
}

// reindex moves the indexes from one version of a record to the next. Either may be nil.
func (s *State) reindex(old, job *model.Job) {
	if old != nil && Queued(old) {
		for key := range s.queueKeys(old) {
			s.queue.Delete(key)
		}
		s.effects.Schedule = true
	}
	if job != nil && Queued(job) {
		s.enqueue(job)
	}
	if job != nil {
		include(s.lenders, job.ID, job.State == model.Suspended && job.Lends())
		include(s.licensees, job.ID, job.Active() && len(job.Requested.Licenses) > 0)
	}
	s.Usage.Count(old, job)
	move(s.timers, s.timerOf(old), s.timerOf(job))
	move(s.namesakes, namesakeOf(old), namesakeOf(job))
	if old == nil {
		s.retain(job, 1)
	} else if job == nil {
		s.retain(old, -1)
	}
	if job != nil && isTask(job) && (old == nil || !isTask(old)) {
		s.tasks.Set(pairOf(job.Array.ID, job.Array.Task), job.ID)
	} else if job == nil && isTask(old) {
		s.tasks.Delete(pairOf(old.Array.ID, old.Array.Task))
	}
}

// move replaces one key of a set by another. A zero key stands for none.
func move[K comparable](set interface {
	Set(K) (K, bool)
	Delete(K) (K, bool)
}, from, to K) {
	var none K
	if from != to && from != none {
		set.Delete(from)
	}
	if from != to && to != none {
		set.Set(to)
	}
}

func isTask(job *model.Job) bool { return job.Array != nil && job.Array.Task != model.NoTask }

// isWaitingTasks reports whether a record stands for tasks that have none of their own.
func isWaitingTasks(job *model.Job) bool { return job.Array != nil && job.Array.Task == model.NoTask }

func (s *State) enqueue(job *model.Job) {
	for key := range s.queueKeys(job) {
		s.queue.Set(key)
	}
	s.effects.Schedule = true
}

func include(set *btree.Set[model.JobID], id model.JobID, member bool) {
	if member {
		set.Insert(id)
	} else if set.Contains(id) {
		set.Delete(id)
	}
}

// retain counts a record in or out of the users of its script and environment.
func (s *State) retain(job *model.Job, change int) {
	for _, hash := range [...]model.Hash{job.Script, job.Env} {
		stored, found := s.blobs.Get(hash)
		if stored.jobs += change; found && stored.jobs > 0 {
			s.blobs.Set(hash, stored)
		} else if found {
			s.blobs.Delete(hash)
		}
	}
}

// count moves an array's tally from one version of a record to the next. Either may be nil.
func (s *State) count(old, job *model.Job) {
	id := cmp.Or(job, old).Array.ID
	tally, _ := s.arrays.Get(id)
	tally.add(old, -1)
	tally.add(job, 1)
	if job != nil && job.Finished() {
		tally.note(job.State, job.Exit)
	}
	if tally.Records == 0 {
		s.arrays.Delete(id)
		return
	}
	s.arrays.Set(id, tally)
	if tally.Unfinished == 0 {
		s.effects.Changed = append(s.effects.Changed, id)
	}
}

func (t *Tally) add(job *model.Job, sign int) {
	if job == nil {
		return
	}
	t.Records += sign
	if !job.Finished() {
		t.Unfinished += sign
	}
	if job.State == model.Pending {
		t.Pending += sign
	}
	if job.Active() {
		t.Active += sign
	}
}

// note takes in how a task ended.
func (t *Tally) note(state model.JobState, exit model.ExitStatus) {
	if t.WorstState == model.Pending {
		t.MinCode = exit.Code
	}
	t.MinCode, t.MaxCode, t.MaxSignal = min(t.MinCode, exit.Code), max(t.MaxCode, exit.Code), max(t.MaxSignal, exit.Signal)
	if state == model.Cancelled && exit.Signal == 0 {
		t.MaxSignal = max(t.MaxSignal, model.SigKill)
	}
	if t.WorstState == model.Pending || state != model.Completed {
		t.WorstState = state
	}
	t.WorstExit = t.WorstExit.Worse(exit)
}
