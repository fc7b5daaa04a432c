package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations returns the statements that lead from each version of the schema to the next. Released
// entries never change.
func migrations() [][]string {
	return [][]string{{
		// A source is one incarnation of one cluster, with how far its outbox has been stored.
		`CREATE TABLE sources (
			id INTEGER PRIMARY KEY,
			cluster TEXT NOT NULL,
			incarnation TEXT NOT NULL,
			last_sequence INTEGER NOT NULL,
			tracked_tres TEXT NOT NULL,
			UNIQUE (cluster, incarnation))`,
		// The id joins a source's id and a serial. A time that has not come is stored as never.
		`CREATE TABLE jobs (
			id INTEGER PRIMARY KEY,
			cluster TEXT NOT NULL,
			job_id INTEGER NOT NULL,
			array_id INTEGER,
			task INTEGER,
			uid INTEGER NOT NULL,
			state INTEGER NOT NULL,
			submitted INTEGER NOT NULL,
			eligible INTEGER NOT NULL,
			started INTEGER NOT NULL,
			ended INTEGER NOT NULL,
			record BLOB NOT NULL)`,
		`CREATE INDEX jobs_by_id ON jobs (job_id)`,
		`CREATE INDEX jobs_by_array ON jobs (array_id, task) WHERE array_id IS NOT NULL`,
		`CREATE INDEX jobs_by_user ON jobs (uid, ended, eligible)`,
		`CREATE INDEX jobs_by_end ON jobs (ended, eligible)`,
		// The batch step has position -1, and any other its ID.
		`CREATE TABLE steps (
			job INTEGER NOT NULL,
			position INTEGER NOT NULL,
			record BLOB NOT NULL,
			PRIMARY KEY (job, position)) WITHOUT ROWID`,
	}}
}

func migrate(ctx context.Context, db *sql.DB) error {
	return transact(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.Exec(`CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)`); err != nil {
			return err
		}
		var version int
		if err := tx.QueryRow(`SELECT COALESCE(MAX(version), 0) FROM schema_versions`).Scan(&version); err != nil {
			return err
		}
		all := migrations()
		if version > len(all) {
			return fmt.Errorf("a later release wrote it: its schema has version %d, and this one knows %d", version, len(all))
		}
		for ; version < len(all); version++ {
			for _, statement := range all[version] {
				if _, err := tx.Exec(statement); err != nil {
					return fmt.Errorf("move to schema version %d: %w", version+1, err)
				}
			}
			if _, err := tx.Exec(`INSERT INTO schema_versions VALUES (?)`, version+1); err != nil {
				return err
			}
		}
		return nil
	})
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	// A transaction is left to finish: cancelling one costs the connection.
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}
