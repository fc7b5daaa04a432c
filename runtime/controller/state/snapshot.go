package state

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Snapshot is a state that can be written out while the state machine goes on.
type Snapshot struct {
	view    *View
	replies []Reply
}

// Snapshot captures the state. view must be the latest that Publish returned, with no command since.
func (s *State) Snapshot(view *View) *Snapshot {
	return &Snapshot{view: view, replies: slices.Clip(s.replies)}
}

// Write encodes the snapshot as frames of package wire, whose end frame proves it whole.
func (snap *Snapshot) Write(w io.Writer) (err error) {
	v := snap.view
	stream := wire.NewStream(struct {
		io.Reader
		io.Writer
	}{Writer: w})
	write := func(part Part) bool {
		if err == nil {
			err = stream.Send(&part)
		}
		return err == nil
	}
	head := &Head{
		Format: Format, Config: v.Config, Configured: v.Configured, Epoch: v.Epoch, Incarnation: v.Incarnation,
		Nodes: v.Nodes, Licenses: v.Licenses, LastJobID: v.LastJobID, LastSerial: v.LastSerial, OutboxBase: v.OutboxBase,
	}
	if v.Site != nil {
		head.Partitions = v.partitions()
	}
	write(Part{Head: head})
	v.writeAccounts(write)
	for _, r := range v.Reservations {
		write(Part{Reservation: r.Reservation})
	}
	v.blobs.Scan(func(hash model.Hash, b blob) bool { return write(Part{Blob: &Blob{Hash: hash, Data: b.data}}) })
	v.jobs.Scan(func(_ model.JobID, job *model.Job) bool { return write(Part{Job: job}) })
	v.steps.Scan(func(_ pair, step *model.Step) bool { return write(Part{Step: step}) })
	v.arrays.Scan(func(id model.JobID, t Tally) bool { return write(Part{Array: &ArrayPart{ID: id, Tally: t}}) })
	for i := range v.Outbox {
		write(Part{Record: &v.Outbox[i]})
	}
	for i := range snap.replies {
		write(Part{Reply: &snap.replies[i]})
	}
	if err != nil {
		return err
	}
	return stream.End(nil)
}

// Restore reads what a Snapshot wrote.
func Restore(r io.Reader) (*State, error) {
	s := New()
	stream := wire.NewStream(struct {
		io.Reader
		io.Writer
	}{Reader: r})
	for first := true; ; first = false {
		var part Part
		err := stream.Receive(&part)
		switch {
		case errors.Is(err, io.EOF) && !first:
			s.effects = Effects{}
			return s, nil
		case err != nil:
			return nil, fmt.Errorf("the snapshot is cut short or damaged: %w", err)
		case first != (part.Head != nil):
			return nil, errors.New("the snapshot does not start with its one head")
		case first && part.Head.Format > Format:
			return nil, fmt.Errorf("the snapshot has format %d, and this release reads up to %d: install the newer release again",
				part.Head.Format, Format)
		}
		s.restore(&part)
	}
}

func (s *State) restore(part *Part) {
	switch {
	case part.Head != nil && part.Head.Config != nil:
		h := part.Head
		s.Config, s.Configured, s.Incarnation, s.Nodes, s.Licenses = h.Config, h.Configured, h.Incarnation, h.Nodes, h.Licenses
		s.rebuildSite(h.Partitions)
		s.Epoch, s.LastJobID, s.LastSerial, s.OutboxBase = h.Epoch, h.LastJobID, h.LastSerial, h.OutboxBase
	case part.Accounts != nil || part.Entry != nil:
		s.restoreAccounts(part)
	case part.Reservation != nil:
		s.Reservations = append(s.Reservations, s.Site.Reserve(part.Reservation))
	case part.Blob != nil:
		s.blobs.Set(part.Blob.Hash, blob{data: part.Blob.Data})
	case part.Job != nil:
		s.restoreJob(part.Job)
	case part.Step != nil:
		s.steps.Set(pairOf(part.Step.Attempt.Job, part.Step.ID), part.Step)
	case part.Array != nil:
		s.arrays.Set(part.Array.ID, part.Array.Tally)
	case part.Record != nil:
		s.Outbox = append(s.Outbox, *part.Record)
	case part.Reply != nil:
		s.remember(*part.Reply)
	}
}

func (s *State) restoreJob(job *model.Job) {
	s.jobs.Load(job.ID, job)
	s.reindex(nil, job)
	if job.State == model.Pending {
		s.watch(job)
	}
	for i := range job.Shares {
		if !job.Shares[i].Released {
			s.nodeJobs.Set(nodeJob{job.Shares[i].Node, job.ID})
		}
	}
}
