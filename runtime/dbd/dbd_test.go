package dbd_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"cluster/auth"
	"cluster/runtime/client"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/dbd"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/wire"
)

// outbox plays the controller's part. It hands out two records at a time, drops those that dbd says it has,
// and never wakes a waiting read: so a record arrives only because a query made dbd catch up.
type outbox struct {
	mutex       sync.Mutex
	incarnation string
	dropped     uint64
	records     []model.Record
}

func (o *outbox) submit(ids ...model.JobID) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, id := range ids {
		job := &model.Job{ID: id, Spec: &model.JobSpec{}, Submitted: model.Time(id), Eligible: 1}
		o.records = append(o.records, model.Record{Serial: model.Serial(o.dropped) + model.Serial(len(o.records)), Job: job})
	}
}

func (o *outbox) serve(ctx context.Context, _ *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
	var request wire.ReadOutbox
	if err := stream.Receive(&request); err != nil {
		return err
	} else if request.Wait {
		<-ctx.Done()
		return ctx.Err()
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if cursor := request.Cursor; cursor.Incarnation == o.incarnation && cursor.Sequence > o.dropped {
		o.records, o.dropped = o.records[cursor.Sequence-o.dropped:], cursor.Sequence
	}
	batch := o.records[:min(2, len(o.records))]
	return stream.Queue(&wire.Outbox{
		Cluster: wire.Cluster{Name: "test"},
		Cursor:  wire.Cursor{Incarnation: o.incarnation, Sequence: o.dropped + uint64(len(batch))},
		Head:    o.dropped + uint64(len(o.records)),
		Records: batch,
	})
}

func expect(t *testing.T, cluster *daemontest.Cluster, when string, want ...model.JobID) {
	var got []model.JobID
	commands := client.New(func(string) string { return cluster.Root(daemontest.Head).Socket() })
	err := client.List(commands, &wire.History{Duplicates: true}, func(part *wire.HistoryPart) error {
		for _, entry := range part.Entries {
			var job model.Job
			if _, err := job.UnmarshalMsg(entry.Job); err != nil {
				return err
			}
			got = append(got, job.ID)
		}
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %v, %v; want %v", when, got, err, want)
	}
}

func TestEachRecordIsThereOnceThroughRestarts(t *testing.T) {
	const head = daemontest.Head
	cluster, controller := daemontest.New(t), &outbox{incarnation: "first"}
	cluster.Start(head, daemon.Relay, relay.Run)
	stopController := cluster.Serve(head, daemon.Controller, controller.serve)
	stopDbd := cluster.Start(head, daemon.Dbd, dbd.Run)
	expect(t, cluster, "at first")

	controller.submit(1, 2, 3, 4, 5)
	var queries sync.WaitGroup
	for range 8 {
		queries.Go(func() { expect(t, cluster, "right after submitting", 1, 2, 3, 4, 5) })
	}
	queries.Wait()

	stopDbd()
	controller.submit(6)
	cluster.Start(head, daemon.Dbd, dbd.Run)
	expect(t, cluster, "after dbd was down", 1, 2, 3, 4, 5, 6)

	stopController()
	expect(t, cluster, "without a controller", 1, 2, 3, 4, 5, 6)

	controller = &outbox{incarnation: "second"}
	controller.submit(1)
	cluster.Serve(head, daemon.Controller, controller.serve)
	expect(t, cluster, "after the controller lost its state", 1, 1, 2, 3, 4, 5, 6)
}
