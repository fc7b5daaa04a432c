// Package dbd is the daemon that keeps the history of jobs and steps. It pulls the controller's outbox into
// a database, and answers sacct from there.
package dbd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"cluster/auth"
	"cluster/runtime/daemon"
	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// partBytes is the size at which a part of a reply is sent.
const partBytes = 128 << 10

type server struct {
	cluster string
	store   *store.Store
	feed    *feed
}

// Run serves until ctx ends.
func Run(ctx context.Context, env *daemon.Env) error {
	db, err := store.Open(ctx, env.Root.DbdState())
	if err != nil {
		return err
	}
	defer db.Close()
	s := &server{
		cluster: env.Config.Settings.ClusterName,
		store:   db,
		feed:    &feed{controller: env.Controller(), store: db, log: env.Log},
	}
	if s.feed.cursor, err = db.Cursor(ctx, s.cluster); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.feed.run(ctx) })
	env.Ready()
	return env.Serve(ctx, nil, s.handle)
}

func (s *server) handle(ctx context.Context, _ *auth.Principal, header *wire.Header, stream *wire.Stream) error {
	if header.Op != wire.OpHistory {
		return model.CodeNotSupported.With(fmt.Sprintf("dbd does not serve operation %d", header.Op))
	}
	request := new(wire.History)
	if err := stream.Receive(request); err != nil {
		return err
	}
	// The history is worth having without the newest records, and the feed logs why they are missing.
	_ = s.feed.catchUp(ctx)
	clusters, err := s.store.Clusters(ctx)
	if err != nil {
		return err
	}
	if len(request.Clusters) == 0 {
		request.Clusters = []string{s.cluster}
	}
	clusters = slices.DeleteFunc(clusters, func(cluster wire.Cluster) bool {
		return !request.AllClusters && !slices.ContainsFunc(request.Clusters, func(name string) bool { return strings.EqualFold(name, cluster.Name) })
	})
	if len(clusters) == 0 {
		return stream.Queue(new(wire.HistoryPart))
	}
	for _, cluster := range clusters {
		if err := s.answer(ctx, cluster, request, stream); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) answer(ctx context.Context, cluster wire.Cluster, request *wire.History, stream *wire.Stream) error {
	part, size := &wire.HistoryPart{Cluster: cluster}, 0
	err := s.store.History(ctx, cluster.Name, request, model.TimeOf(time.Now()), func(entry wire.HistoryEntry) error {
		part.Entries = append(part.Entries, entry)
		if size += len(entry.Job) + len(entry.Step); size < partBytes {
			return nil
		}
		err := stream.Send(part)
		part.Entries, size = part.Entries[:0], 0
		return err
	})
	if err != nil {
		return err
	}
	return stream.Queue(part)
}
