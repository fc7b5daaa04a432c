package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// migrations returns the statements that lead from each version of the schema to the next. Released
// entries never change. MariaDB commits each statement by itself, so each must be safe to repeat.
func migrations() [][]string {
	return [][]string{{
		// A source is one incarnation of one cluster, with how far its outbox has been stored, and when.
		`CREATE TABLE IF NOT EXISTS sources (
			id {key},
			cluster {name} NOT NULL,
			incarnation {name} NOT NULL,
			last_sequence BIGINT NOT NULL,
			heard BIGINT NOT NULL,
			tracked_tres {bytes} NOT NULL,
			UNIQUE (cluster, incarnation)) {table}`,
		// The id joins a source's id and a serial. A time that has not come is stored as never. The columns from
		// eligible to usage_key serve the usage reports, which may outlive the record.
		`CREATE TABLE IF NOT EXISTS jobs (
			id {key},
			cluster {name} NOT NULL,
			job_id BIGINT NOT NULL,
			array_id BIGINT,
			task BIGINT,
			uid BIGINT NOT NULL,
			state SMALLINT NOT NULL,
			submitted BIGINT NOT NULL,
			eligible BIGINT NOT NULL,
			started BIGINT NOT NULL,
			ended BIGINT NOT NULL,
			stopped BIGINT NOT NULL,
			paused BIGINT NOT NULL,
			tasks BIGINT NOT NULL,
			usage_key BIGINT NOT NULL,
			folded_name {bytes},
			record {bytes}) {table}`,
		`CREATE INDEX IF NOT EXISTS jobs_by_id ON jobs (job_id)`,
		`CREATE INDEX IF NOT EXISTS jobs_by_array ON jobs (array_id, task) {only arrays}`,
		`CREATE INDEX IF NOT EXISTS jobs_by_user ON jobs (uid, ended, eligible)`,
		`CREATE INDEX IF NOT EXISTS jobs_by_end ON jobs (ended, eligible, started, stopped, paused, tasks, usage_key)`,
		// The batch step has place -1, and any other its ID.
		`CREATE TABLE IF NOT EXISTS steps (
			job BIGINT NOT NULL,
			place BIGINT NOT NULL,
			record {bytes} NOT NULL,
			PRIMARY KEY (job, place)) {keyed table}`,
		`CREATE TABLE IF NOT EXISTS usage_keys (
			id {counted},
			hash {hash} NOT NULL UNIQUE,
			record {bytes} NOT NULL) {table}`,
		`CREATE TABLE IF NOT EXISTS capacities (
			cluster {name} NOT NULL,
			since BIGINT NOT NULL,
			record {bytes} NOT NULL,
			PRIMARY KEY (cluster, since)) {keyed table}`,
		// An account that has been deleted keeps its last place in the tree.
		`CREATE TABLE IF NOT EXISTS accounts (
			cluster {name} NOT NULL,
			name {name} NOT NULL,
			parent {name} NOT NULL,
			PRIMARY KEY (cluster, name)) {keyed table}`,
	}}
}

// table names a table and all of its columns.
type table struct{ name, columns string }

func (t table) width() int { return strings.Count(t.columns, ",") + 1 }

func jobsTable() table {
	return table{"jobs", `id, usage_key, cluster, job_id, array_id, task, uid, state, submitted, eligible, started, ended,
		stopped, paused, tasks, folded_name, record`}
}
func stepsTable() table      { return table{"steps", `job, place, record`} }
func capacitiesTable() table { return table{"capacities", `cluster, since, record`} }
func accountsTable() table   { return table{"accounts", `cluster, name, parent`} }

func (s *Store) migrate(ctx context.Context) error {
	// A transaction keeps to one connection, which is what holds the lock.
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		if s.dialect.lock == "" {
			return s.migrateIn(tx)
		}
		var granted bool
		if err := tx.QueryRowContext(ctx, s.dialect.lock).Scan(&granted); err != nil {
			return err
		} else if !granted {
			return errors.New("another cluster is still changing its schema")
		}
		err := s.migrateIn(tx)
		_, unlockErr := tx.Exec(s.dialect.unlock)
		return errors.Join(err, unlockErr)
	})
}

func (s *Store) migrateIn(tx *sql.Tx) error {
	if _, err := tx.Exec(s.dialect.words.Replace(`CREATE TABLE IF NOT EXISTS schema_versions (version {key}) {table}`)); err != nil {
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
			if _, err := tx.Exec(s.dialect.words.Replace(statement)); err != nil {
				return fmt.Errorf("move to schema version %d: %w", version+1, err)
			}
		}
		if _, err := tx.Exec(`INSERT INTO schema_versions VALUES (?)`, version+1); err != nil {
			return err
		}
	}
	return nil
}
