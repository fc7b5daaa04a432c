package dbd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// The sizes at which a part of a reply is sent.
const (
	partBytes = 64 << 10
	partRows  = 1024
)

func (s *server) handle(ctx context.Context, who *auth.Principal, header *wire.Header, stream *wire.Stream) error {
	switch header.Op {
	case wire.OpHistory:
		return s.history(ctx, who, stream)
	case wire.OpReadUsage:
		return s.usage(ctx, who, stream)
	}
	return model.CodeNotSupported.With(fmt.Sprintf("dbd does not serve operation %d", header.Op))
}

// clusters catches up with the controller, and returns the named clusters that are in the database.
func (s *server) clusters(ctx context.Context, names []string, all, withAccounts bool) ([]wire.Cluster, error) {
	// The history is worth having without the newest records, and the feed logs why they are missing.
	_ = s.feed.catchUp(ctx, withAccounts)
	clusters, err := s.store.Clusters(ctx)
	if len(names) == 0 {
		names = []string{s.cluster}
	}
	return slices.DeleteFunc(clusters, func(cluster wire.Cluster) bool {
		return !all && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, cluster.Name) })
	}), err
}

func (s *server) history(ctx context.Context, who *auth.Principal, stream *wire.Stream) error {
	request := new(wire.History)
	if err := stream.Receive(request); err != nil {
		return err
	}
	var sees func(*model.Job) bool
	if sight := s.sight(ctx, who, model.PrivateJobs); sight != nil {
		sees = func(job *model.Job) bool { return sight.Sees(job.Owner.UID, job.Spec.Account) }
	}
	clusters, err := s.clusters(ctx, request.Clusters, request.AllClusters, false)
	if err == nil && len(clusters) == 0 {
		return stream.Queue(new(wire.HistoryPart))
	}
	for i := 0; err == nil && i < len(clusters); i++ {
		err = s.sendHistory(ctx, clusters[i], request, sees, stream)
	}
	return err
}

func (s *server) sendHistory(ctx context.Context, cluster wire.Cluster, request *wire.History, sees func(*model.Job) bool, stream *wire.Stream) error {
	part, size := &wire.HistoryPart{Cluster: cluster}, 0
	err := s.store.History(ctx, cluster.Name, request, model.TimeOf(time.Now()), sees, func(entry wire.HistoryEntry) error {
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

func (s *server) usage(ctx context.Context, who *auth.Principal, stream *wire.Stream) error {
	request := new(wire.ReadUsage)
	if err := stream.Receive(request); err != nil {
		return err
	}
	sight := s.sight(ctx, who, model.PrivateUsage)
	hidden := func(row wire.UsageRow) bool { return !sight.Sees(row.Key.Owner.UID, row.Key.Account) }
	clusters, err := s.clusters(ctx, request.Clusters, request.AllClusters, true)
	if err == nil && len(clusters) == 0 {
		return stream.Queue(new(wire.UsagePart))
	}
	for i := 0; err == nil && i < len(clusters); i++ {
		err = s.sendUsage(ctx, clusters[i], request, hidden, stream)
	}
	return err
}

func (s *server) sendUsage(ctx context.Context, cluster wire.Cluster, request *wire.ReadUsage, hidden func(wire.UsageRow) bool, stream *wire.Stream) error {
	rows, totals, err := s.store.Usage(ctx, cluster, request.From, request.Until, model.TimeOf(time.Now()))
	if err != nil {
		return err
	}
	parents, err := s.store.Parents(ctx, cluster.Name)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, hidden)
	first := &wire.UsagePart{Cluster: cluster, Totals: totals, Parents: map[string]string{}}
	for i := range rows { // only the accounts that the rows need, which hides the others as well
		for name := rows[i].Key.Account; parents[name] != "" && first.Parents[name] == ""; name = parents[name] {
			first.Parents[name] = parents[name]
		}
	}
	if err := stream.Queue(first); err != nil {
		return err
	}
	for some := range slices.Chunk(rows, partRows) {
		if err := stream.Send(&wire.UsagePart{Rows: some}); err != nil {
			return err
		}
	}
	return nil
}
