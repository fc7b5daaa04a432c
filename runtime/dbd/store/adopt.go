package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// MovedSuffix is added to the name of an SQLite database whose content has gone to MariaDB.
const MovedSuffix = ".moved"

// Adopt copies into a store on MariaDB the SQLite database in its folder, if there is one, and then sets that
// file aside. It may be repeated after an interruption, provided that nothing was appended in between.
func (s *Store) Adopt(ctx context.Context) (adopted bool, err error) {
	path := filepath.Join(s.folder, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	old, err := Open(ctx, s.folder)
	if err != nil {
		return false, err
	}
	if err := errors.Join(s.copySources(ctx, old), old.Close()); err != nil {
		return false, fmt.Errorf("copy %s to MariaDB: %w", path, err)
	}
	return true, os.Rename(path, path+MovedSuffix)
}

func (s *Store) copySources(ctx context.Context, old *Store) error {
	ids, err := old.readers.keys(ctx, new(query).add(`SELECT id FROM sources ORDER BY heard, id`))
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.copySource(ctx, old, ids[i])
	}
	return err
}

func (s *Store) copySource(ctx context.Context, old *Store, oldID int64) error {
	var outbox wire.Outbox
	var tracked string
	q := new(query).add(`SELECT cluster, incarnation, last_sequence, heard, tracked_tres FROM sources WHERE id = ?`, oldID)
	columns := []any{&outbox.Cluster.Name, &outbox.Cursor.Incarnation, &outbox.Cursor.Sequence, &outbox.Now, &tracked}
	err := old.readers.each(ctx, q, columns, func() { outbox.Cluster.TrackedTRES = strings.Fields(tracked) })
	if err != nil {
		return err
	}
	cluster := outbox.Cluster.Name
	capacities, capacitiesErr := old.capacities(ctx, cluster, 0, never)
	for i := range capacities {
		outbox.Records = append(outbox.Records, model.Record{Capacity: &capacities[i]})
	}
	outbox.Parents, err = old.Parents(ctx, cluster)
	if err = errors.Join(err, capacitiesErr); err != nil {
		return err
	} else if err = s.Append(ctx, &outbox); err != nil {
		return err
	}
	q = new(query).add(`SELECT id FROM jobs WHERE id BETWEEN ? AND ? ORDER BY id`, oldID<<serialBits, (oldID+1)<<serialBits-1)
	return old.eachPage(ctx, q, func(page []int64) error {
		return s.write(ctx, cluster, func(w *writer) error {
			if err := w.enter(&outbox); err != nil {
				return err
			}
			return w.copyJobs(ctx, old, page, (w.source-oldID)<<serialBits)
		})
	})
}

// copyJobs copies the rows of some jobs and of their steps, with shift added to their keys.
func (w *writer) copyJobs(ctx context.Context, old *Store, page []int64, shift int64) error {
	var id, place int64
	var record []byte
	var failure error
	rest := make([]any, jobsTable().width()-2)
	columns := []any{&id, &record}
	for i := range rest {
		columns = append(columns, &rest[i])
	}
	selected := strings.Replace(jobsTable().columns, `usage_key`, `(SELECT record FROM usage_keys WHERE usage_keys.id = usage_key)`, 1)
	jobsErr := old.readers.each(ctx, new(query).add(`SELECT `+selected+` FROM jobs WHERE id`).among(page), columns, func() {
		usageKey, err := w.usageKey(record)
		failure = errors.Join(failure, err)
		w.jobs.add(append([]any{id + shift, usageKey}, rest...)...)
	})
	q := new(query).add(`SELECT job, place, record FROM steps WHERE job`).among(page)
	stepsErr := old.readers.each(ctx, q, []any{&id, &place, &record}, func() { w.steps.add(id+shift, place, record) })
	return errors.Join(failure, jobsErr, stepsErr)
}
