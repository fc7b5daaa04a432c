package controller

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// maxCountedUsers bounds the table of requests by user. Further users are left out of it.
const maxCountedUsers = 10_000

// statistics is what sdiag shows. The zero value is ready for reset.
type statistics struct {
	serving atomic.Int64

	lock   sync.Mutex
	counts wire.Statistics
	byOp   map[uint32]wire.RequestCount
	byUser map[uint32]wire.RequestCount
}

func (s *statistics) reset(at model.Time) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.counts = wire.Statistics{Since: at, Backfilled: s.counts.Backfilled}
	s.byOp, s.byUser = map[uint32]wire.RequestCount{}, map[uint32]wire.RequestCount{}
}

// update changes the counters of the present day.
func (s *statistics) update(change func(*wire.Statistics)) {
	const day = model.Time(24 * model.Hour)
	s.lock.Lock()
	defer s.lock.Unlock()
	if midnight := now() / day * day; midnight > s.counts.Since {
		s.counts = wire.Statistics{Since: midnight, Backfilled: s.counts.Backfilled}
	}
	change(&s.counts)
}

func (s *statistics) countJobs(more wire.JobCounts) {
	if more == (wire.JobCounts{}) {
		return
	}
	s.update(func(counts *wire.Statistics) {
		jobs := &counts.Jobs
		jobs.Submitted += more.Submitted
		jobs.Started += more.Started
		jobs.Backfilled += more.Backfilled
		jobs.Completed += more.Completed
		jobs.Cancelled += more.Cancelled
		jobs.Failed += more.Failed
		counts.Backfilled += more.Backfilled
	})
}

func (s *statistics) countPass(in *scheduler.Input, plan *scheduler.Plan, took time.Duration) {
	add := func(p *wire.Passes) {
		p.Count, p.Last = p.Count+1, in.Now
		p.LastMicros, p.LastDepth, p.LastQueue = took.Microseconds(), plan.Examined, in.View.QueueLength()
		p.MaxMicros, p.TotalMicros = max(p.MaxMicros, p.LastMicros), p.TotalMicros+p.LastMicros
		p.TotalDepth, p.TotalQueue = p.TotalDepth+p.LastDepth, p.TotalQueue+p.LastQueue
	}
	s.update(func(counts *wire.Statistics) {
		if add(&counts.Passes); in.Depth > 0 && len(plan.Verdicts) > 0 {
			add(&counts.Backfill)
		}
	})
}

// serve counts a request while it carries it out. One that stays open is counted as it comes, with no time.
func (s *statistics) serve(c *call) error {
	if op := c.header.Op; op == wire.OpWaitJob || op == wire.OpAllocate || op == wire.OpCreateStep ||
		op == wire.OpNodeSession || op == wire.OpReadOutbox {
		s.countRequest(c, 0)
		return c.dispatch()
	}
	s.serving.Add(1)
	defer s.serving.Add(-1)
	start := time.Now()
	err := c.dispatch()
	s.countRequest(c, time.Since(start))
	return err
}

func (s *statistics) countRequest(c *call, took time.Duration) {
	add := func(table map[uint32]wire.RequestCount, id uint32) {
		if old, found := table[id]; found || len(table) < maxCountedUsers {
			table[id] = wire.RequestCount{ID: id, Count: old.Count + 1, Micros: old.Micros + took.Microseconds()}
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	add(s.byOp, uint32(c.header.Op))
	add(s.byUser, uint32(c.who.UID))
}

func (c *call) getStatistics(*wire.GetStatistics) error {
	var reply wire.Statistics
	s, view := &c.statistics, c.view()
	s.update(func(counts *wire.Statistics) {
		reply = *counts
		reply.ByOp, reply.ByUser = slices.Collect(maps.Values(s.byOp)), slices.Collect(maps.Values(s.byUser))
	})
	for i := range reply.ByUser {
		reply.ByUser[i].Name = c.env.Users.Owner(c.ctx, model.UID(reply.ByUser[i].ID), 0).User
	}
	reply.Cluster, reply.Now, reply.Serving = view.Site.Settings.ClusterName, now(), int(s.serving.Load())
	if last := view.OutboxBase + uint64(len(view.Outbox)); last > c.stored.Load() {
		reply.Unstored = min(int(last-c.stored.Load()), len(view.Outbox))
	}
	reply.Pending, reply.Running = view.Census()
	return c.stream.Queue(&reply)
}

func (c *call) resetStatistics(*wire.ResetStatistics) error {
	c.statistics.reset(now())
	return c.stream.Queue(&wire.Done{})
}
