package controller

import (
	"context"
	"time"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Bounds on one reply to dbd.
const (
	outboxRecords = 16384
	outboxBytes   = 8 << 20
)

func (c *call) readOutbox(request *wire.ReadOutbox) error {
	view, outdated := c.ledger.View()
	after := view.OutboxBase
	head := func() uint64 { return view.OutboxBase + uint64(len(view.Outbox)) }
	// A cursor beyond the head is from before the controller was restored, and says nothing about these records.
	if cursor := request.Cursor; cursor.Incarnation == view.Incarnation && cursor.Sequence <= head() {
		after = max(after, cursor.Sequence)
		c.stored.Store(after)
	}
	if request.Wait {
		ctx, cancel := context.WithTimeout(c.ctx, wire.OutboxWait.Std())
		defer cancel()
		c.ctx = ctx
		for after == head() && c.await(outdated, nil) == nil {
			view, outdated = c.ledger.View()
		}
	}
	after = max(after, view.OutboxBase)
	records, taken := latest(view.Outbox[after-view.OutboxBase:])
	outbox := &wire.Outbox{
		Cluster: clusterOf(view), Head: head(), Records: records, Now: model.TimeOf(time.Now()),
		Cursor: wire.Cursor{Incarnation: view.Incarnation, Sequence: after + uint64(taken)},
	}
	for i := range records {
		if job := records[i].Job; job != nil {
			records[i].Job = withIDs(job, view.Site.Accounts)
		}
	}
	if request.Parents {
		outbox.Parents = map[string]string{}
		for association := range view.Site.Accounts.Tree {
			if association.Parent != "" {
				outbox.Parents[association.Key.Account] = association.Parent
			}
		}
	}
	return c.stream.Queue(outbox)
}

// withIDs returns a copy of a job that has the numbers of its association and QOS.
func withIDs(job *model.Job, book *accounts.Book) *model.Job {
	job = new(*job)
	if association := book.Find(accounts.KeyOf(job, job.Partition)); association != nil && job.Spec.Account != "" {
		job.AssocID = association.ID
	}
	if qos := book.QOS(job.QOS()); qos != nil {
		job.QOSID = qos.ID
	}
	return job
}

// latest takes records from the start of a list, as many as a reply holds, and returns the last version of
// each job and step among them. A short job leaves one row to write, not one for each of its states.
func latest(all []model.Record) (records []model.Record, taken int) {
	type key struct {
		serial model.Serial
		step   model.StepID
		isStep bool
		since  model.Time // of a capacity
	}
	at, size := map[key]int{}, 0
	for ; taken < min(len(all), outboxRecords) && size < outboxBytes; taken++ {
		record := all[taken]
		k := key{serial: record.Serial, isStep: record.Step != nil}
		if k.isStep {
			k.step = record.Step.ID
		} else if record.Capacity != nil {
			k.since = record.Capacity.Since
		}
		if i, seen := at[k]; seen {
			size -= records[i].Msgsize()
			records[i] = record
		} else {
			at[k], records = len(records), append(records, record)
		}
		size += record.Msgsize()
	}
	return records, taken
}
