package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	// serialBits is the low part of a job's key. The rest is the id of its source.
	serialBits = 44
	// never stands for a time that has not come, and is later than any that can be asked for.
	never = model.Time(1 << 47)
	// batchPosition puts the batch step before the numbered ones.
	batchPosition = -1
)

// Cursor returns how far the outbox of a cluster's newest incarnation has been stored.
func (s *Store) Cursor(ctx context.Context, cluster string) (cursor wire.Cursor, err error) {
	q := new(query).add(`SELECT incarnation, last_sequence FROM sources WHERE cluster = ? ORDER BY id DESC LIMIT 1`, cluster)
	err = s.readers.each(ctx, q, []any{&cursor.Incarnation, &cursor.Sequence}, func() {})
	return cursor, err
}

// Append stores an outbox's records and its cursor, both or neither, and returns once they are on disk.
func (s *Store) Append(ctx context.Context, outbox *wire.Outbox) error {
	err := transact(ctx, s.writer.DB, func(tx *sql.Tx) error {
		source, err := saveSource(tx, outbox)
		if err != nil {
			return err
		}
		w := &recordWriter{cluster: outbox.Cluster.Name, source: source}
		if w.jobs, err = tx.Prepare(`REPLACE INTO jobs (id, cluster, job_id, array_id, task, uid, state,
			submitted, eligible, started, ended, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`); err != nil {
			return err
		}
		if w.steps, err = tx.Prepare(`REPLACE INTO steps (job, position, record) VALUES (?, ?, ?)`); err != nil {
			return err
		}
		for i := range outbox.Records {
			if err := w.write(&outbox.Records[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("store %d records: %w", len(outbox.Records), err)
	}
	return nil
}

func saveSource(tx *sql.Tx, outbox *wire.Outbox) (id int64, err error) {
	cluster, cursor, tracked := outbox.Cluster.Name, outbox.Cursor, strings.Join(outbox.Cluster.TrackedTRES, " ")
	err = tx.QueryRow(`SELECT id FROM sources WHERE cluster = ? AND incarnation = ?`, cluster, cursor.Incarnation).Scan(&id)
	if err == nil {
		_, err = tx.Exec(`UPDATE sources SET last_sequence = ?, tracked_tres = ? WHERE id = ?`, cursor.Sequence, tracked, id)
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	result, err := tx.Exec(`INSERT INTO sources (cluster, incarnation, last_sequence, tracked_tres) VALUES (?, ?, ?, ?)`,
		cluster, cursor.Incarnation, cursor.Sequence, tracked)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

type recordWriter struct {
	cluster     string
	source      int64
	jobs, steps *sql.Stmt
	buffer      []byte
}

func (w *recordWriter) write(record *model.Record) error {
	id := w.source<<serialBits | int64(record.Serial)
	switch {
	case record.Job != nil:
		return w.writeJob(id, *record.Job)
	case record.Step != nil:
		return w.writeStep(id, *record.Step)
	}
	return errors.New("a record is of a kind that this release does not know")
}

func (w *recordWriter) writeStep(id int64, step model.Step) (err error) {
	position := int64(step.ID)
	if step.ID == model.BatchStep {
		position = batchPosition
	}
	step.Shares = slices.Clone(step.Shares)
	for i := range step.Shares {
		step.Shares[i].Ranks = nil
	}
	if w.buffer, err = step.MarshalMsg(w.buffer[:0]); err == nil {
		_, err = w.steps.Exec(id, position, w.buffer)
	}
	return err
}

// writeJob leaves out what serves only to run the job. It also clears the times that are only forecasts, so
// that whoever reads the record can take them all as facts.
func (w *recordWriter) writeJob(id int64, job model.Job) (err error) {
	var spec model.JobSpec
	if job.Spec != nil {
		spec = *job.Spec
	}
	spec.Args, spec.Process = nil, model.Process{}
	job.Spec, job.Script, job.Env = &spec, "", ""
	if job.State == model.Pending || len(job.Shares) == 0 {
		job.Started = 0
	}
	if !job.State.Final() && job.State != model.Requeued {
		job.Ended = 0
	}
	var arrayID, task sql.NullInt64
	if job.Array != nil {
		arrayID = sql.NullInt64{Int64: int64(job.Array.ID), Valid: true}
		task = sql.NullInt64{Int64: int64(job.Array.Task), Valid: true}
	}
	if w.buffer, err = job.MarshalMsg(w.buffer[:0]); err == nil {
		_, err = w.jobs.Exec(id, w.cluster, int64(job.ID), arrayID, task, int64(job.Owner.UID), int64(job.State),
			int64(job.Submitted), orNever(job.Eligible), orNever(job.Started), orNever(job.Ended), w.buffer)
	}
	return err
}

func orNever(t model.Time) int64 {
	if t == 0 {
		return int64(never)
	}
	return int64(t)
}
