package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Cursor returns how far the outbox of a cluster's present incarnation has been stored.
func (s *Store) Cursor(ctx context.Context, cluster string) (cursor wire.Cursor, err error) {
	q := new(query).add(`SELECT incarnation, last_sequence FROM sources WHERE cluster = ? ORDER BY heard DESC, id DESC LIMIT 1`, cluster)
	err = s.readers.each(ctx, q, []any{&cursor.Incarnation, &cursor.Sequence}, func() {})
	return cursor, err
}

// Clusters returns the clusters that have been stored, by name.
func (s *Store) Clusters(ctx context.Context) ([]wire.Cluster, error) {
	var name, tracked string
	latest := map[string]wire.Cluster{}
	err := s.readers.each(ctx, new(query).add(`SELECT cluster, tracked_tres FROM sources ORDER BY heard, id`), []any{&name, &tracked},
		func() { latest[name] = wire.Cluster{Name: name, TrackedTRES: strings.Fields(tracked)} })
	return slices.SortedFunc(maps.Values(latest), func(a, b wire.Cluster) int { return strings.Compare(a.Name, b.Name) }), err
}

// Parents returns the parent of each account that a cluster has had.
func (s *Store) Parents(ctx context.Context, cluster string) (map[string]string, error) {
	var name, parent string
	parents := map[string]string{}
	q := new(query).add(`SELECT name, parent FROM accounts WHERE cluster = ?`, cluster)
	return parents, s.readers.each(ctx, q, []any{&name, &parent}, func() { parents[name] = parent })
}

// enter finds or makes the source of an outbox, and stores its cursor.
func (w *writer) enter(outbox *wire.Outbox) error {
	cursor, tracked := outbox.Cursor, strings.Join(outbox.Cluster.TrackedTRES, " ")
	err := w.tx.QueryRow(`SELECT id FROM sources WHERE cluster = ? AND incarnation = ?`, w.cluster, cursor.Incarnation).Scan(&w.source)
	if err == nil {
		_, err = w.tx.Exec(`UPDATE sources SET last_sequence = ?, heard = ?, tracked_tres = ? WHERE id = ?`,
			cursor.Sequence, int64(outbox.Now), tracked, w.source)
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if err := w.abandonLastSource(); err != nil {
		return err
	}
	// Of two clusters that take the same id at once, one fails and tries again.
	if err := w.tx.QueryRow(`SELECT COALESCE(MAX(id), 0) + 1 FROM sources`).Scan(&w.source); err != nil {
		return err
	}
	_, err = w.tx.Exec(`INSERT INTO sources (id, cluster, incarnation, last_sequence, heard, tracked_tres) VALUES (?, ?, ?, ?, ?, ?)`,
		w.source, w.cluster, cursor.Incarnation, cursor.Sequence, int64(outbox.Now), tracked)
	return err
}

// abandonLastSource cancels what the cluster's previous incarnation left unfinished, as of when it was last
// heard from. Nothing else would ever end those jobs and steps.
func (w *writer) abandonLastSource() error {
	var source int64
	var heard model.Time
	err := w.tx.QueryRow(`SELECT id, heard FROM sources WHERE cluster = ? ORDER BY heard DESC, id DESC LIMIT 1`, w.cluster).Scan(&source, &heard)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	// A job that ended within the last day may have been completing, with steps that had not.
	const unsettled = ` WHERE ended >= ? AND jobs.id >> ? = ? AND jobs.record IS NOT NULL`
	args := []any{int64(heard.Add(-24 * model.Hour)), serialBits, source}
	steps, err := w.records(`SELECT job, steps.record FROM jobs CROSS JOIN steps ON job = jobs.id`+unsettled, args)
	if err != nil {
		return err
	}
	jobs, err := w.records(`SELECT id, record FROM jobs`+unsettled+` AND ended = ?`, append(args, int64(never)))
	for i := 0; err == nil && i < len(steps); i++ {
		err = w.abandonStep(steps[i], heard)
	}
	for i := 0; err == nil && i < len(jobs); i++ {
		err = w.abandonJob(jobs[i], heard)
	}
	return err
}

type stored struct {
	id     int64
	record []byte
}

func (w *writer) records(text string, args []any) (all []stored, err error) {
	rows, err := w.tx.Query(text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var row stored
		err = rows.Scan(&row.id, &row.record)
		all = append(all, row)
	}
	return all, errors.Join(err, rows.Err())
}

func (w *writer) abandonStep(row stored, at model.Time) error {
	var step model.Step
	if _, err := step.UnmarshalMsg(row.record); err != nil || step.State != model.Running {
		return err
	}
	step.State, step.Ended = model.Cancelled, max(at, step.Started)
	return w.writeStep(row.id, step)
}

func (w *writer) abandonJob(row stored, at model.Time) error {
	var job model.Job
	if _, err := job.UnmarshalMsg(row.record); err != nil {
		return err
	}
	job.Ended = max(at, job.Submitted, job.Started, job.SuspendedAt)
	if job.State == model.Suspended {
		job.Suspended += job.Ended.Sub(job.SuspendedAt)
	}
	job.State, job.Failure = model.Cancelled, "the cluster began again without this job"
	return w.writeJob(row.id, job)
}
