package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// lastCapacity finds when the capacity that holds at a time began.
const lastCapacity = `SELECT MAX(since) FROM capacities WHERE cluster = ? AND since <= ?`

// Usage tells what a cluster's jobs used in a window, and what became of its resources. It works from the
// jobs themselves, running ones included, so it is right up to now.
func (s *Store) Usage(ctx context.Context, cluster wire.Cluster, from, until, now model.Time) ([]wire.UsageRow, []wire.Utilization, error) {
	capacities, err := s.capacities(ctx, cluster.Name, from, until)
	if err != nil || len(capacities) == 0 || from > now {
		return nil, nil, err
	}
	from = max(from, capacities[0].Since)
	keys, err := s.usageKeys(ctx, cluster)
	if err != nil {
		return nil, nil, err
	}
	hours := newTimeline(from, min(until, now), trackedNames(cluster))
	var eligible, ended model.Time
	var run model.Run
	var tasks, key int64
	err = s.readers.each(ctx, usageQuery(from, until), []any{
		(*int64)(&eligible), (*int64)(&run.Started), (*int64)(&ended), (*int64)(&run.Stopped), (*int64)(&run.Paused), &tasks, &key,
	}, func() {
		tally := keys[key]
		if tally == nil { // of another cluster, or of a job that has only just come
			return
		}
		hours.wait(tally.amounts, tasks, eligible, min(run.Started, ended))
		if run.Stopped == never {
			run.Stopped = max(now, run.Started)
		}
		if run.Touches(from, until) {
			tally.Jobs++
			tally.Seconds += int64(run.Within(from, until))
			hours.run(tally.amounts, run)
		}
	})
	var rows []wire.UsageRow
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if keys[key].Jobs > 0 {
			rows = append(rows, keys[key].UsageRow)
		}
	}
	return rows, hours.utilization(capacities, rows), err
}

// usageQuery reads nothing but an index.
func usageQuery(from, until model.Time) *query {
	return new(query).add(`SELECT eligible, started, ended, stopped, paused, tasks, usage_key FROM jobs
		WHERE ended >= ? AND (eligible < ? OR started < ?)`, int64(from), int64(min(until, never)), int64(min(until, never)))
}

func trackedNames(cluster wire.Cluster) []string {
	return append([]string{"cpu", "mem", "billing"}, cluster.TrackedTRES...)
}

// tally is a row under construction.
type tally struct {
	wire.UsageRow
	amounts []int64 // of trackedNames
}

func (s *Store) usageKeys(ctx context.Context, cluster wire.Cluster) (map[int64]*tally, error) {
	var id int64
	var record []byte
	var damaged error
	keys, names := map[int64]*tally{}, trackedNames(cluster)
	err := s.readers.each(ctx, new(query).add(`SELECT id, record FROM usage_keys`), []any{&id, &record}, func() {
		t := new(tally)
		if _, err := t.Key.UnmarshalMsg(record); err != nil {
			damaged = fmt.Errorf("decode the usage key %d: %w", id, err)
		} else if t.Key.Cluster == cluster.Name {
			t.amounts, keys[id] = amountsOf(&t.Key.Held, names), t
		}
	})
	return keys, errors.Join(err, damaged)
}

func amountsOf(tres *model.TRES, names []string) []int64 {
	amounts := make([]int64, len(names))
	for i, name := range names {
		amounts[i] = tres.Count(name)
	}
	return amounts
}

// capacities returns those that hold during a window, in order.
func (s *Store) capacities(ctx context.Context, cluster string, from, until model.Time) (all []model.Capacity, err error) {
	var since int64
	var record []byte
	var damaged error
	q := new(query).add(`SELECT since, record FROM capacities WHERE cluster = ? AND since < ?`, cluster, int64(until)).
		add(` AND since >= COALESCE((`+lastCapacity+`), 0) ORDER BY since`, cluster, int64(from))
	err = s.readers.each(ctx, q, []any{&since, &record}, func() {
		var capacity model.Capacity
		if _, err := capacity.UnmarshalMsg(record); err != nil {
			damaged = fmt.Errorf("decode the capacity since %d: %w", since, err)
		}
		capacity.Since = model.Time(since)
		all = append(all, capacity)
	})
	return all, errors.Join(err, damaged)
}
