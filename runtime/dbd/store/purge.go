package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"cluster/runtime/model"
)

// Purge deletes what a cluster need keep no longer. Ages count from the end of the job, and a job's steps go
// with it. Its usage stays until both it and the job are too old.
func (s *Store) Purge(ctx context.Context, cluster string, keep model.Retention, now time.Time) error {
	jobs := keep.Jobs.Cutoff(now)
	steps, usage := max(keep.Steps.Cutoff(now), jobs), min(keep.Usage.Cutoff(now), jobs)
	for _, pass := range []struct {
		before          model.Time
		left, statement string
	}{
		{steps, ` AND EXISTS (SELECT 1 FROM steps WHERE job = id)`, `DELETE FROM steps WHERE job`},
		{usage, ``, `DELETE FROM jobs WHERE id`},
		{jobs, ` AND record IS NOT NULL`, `UPDATE jobs SET record = NULL, folded_name = NULL WHERE id`},
	} {
		if pass.before == 0 {
			continue
		}
		old := new(query).add(`SELECT id FROM jobs WHERE ended < ? AND cluster = ?`+pass.left, int64(pass.before), cluster)
		err := s.eachPage(ctx, old, func(page []int64) error { // in short transactions, between which records are stored
			q := new(query).add(pass.statement).among(page)
			_, err := s.writer.ExecContext(ctx, q.text.String(), q.args...)
			return err
		})
		if err != nil {
			return fmt.Errorf("purge the history: %w", err)
		}
	}
	if usage == 0 {
		return nil
	}
	return s.purgeCapacities(ctx, cluster, usage)
}

// purgeCapacities moves the start of a cluster's reports up to a time, so that none shows as idle what has
// been forgotten.
func (s *Store) purgeCapacities(ctx context.Context, cluster string, before model.Time) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		var last sql.NullInt64
		if err := tx.QueryRow(lastCapacity, cluster, int64(before)).Scan(&last); err != nil || !last.Valid {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM capacities WHERE cluster = ? AND since < ?`, cluster, last.Int64); err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE capacities SET since = ? WHERE cluster = ? AND since = ?`, int64(before), cluster, last.Int64)
		return err
	})
}
