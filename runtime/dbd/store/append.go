package store

import (
	"context"
	"crypto/sha256"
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
	// batchPlace puts the batch step before the numbered ones.
	batchPlace = -1
)

// Append stores an outbox's records and its cursor, both or neither, and returns once they are on disk.
// Storing them again changes nothing.
func (s *Store) Append(ctx context.Context, outbox *wire.Outbox) error {
	err := s.write(ctx, outbox.Cluster.Name, func(w *writer) error {
		if err := w.enter(outbox); err != nil {
			return err
		}
		for i := range outbox.Records {
			if err := w.write(&outbox.Records[i]); err != nil {
				return err
			}
		}
		for name, parent := range outbox.Parents {
			w.accounts.add(w.cluster, name, parent)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("store %d records: %w", len(outbox.Records), err)
	}
	return nil
}

// writer is a transaction on the rows of one cluster.
type writer struct {
	tx      *sql.Tx
	cluster string
	source  int64

	jobs, steps, capacities, accounts *batch

	usageKeys map[string]int64 // by their encoding
	findKey   *sql.Stmt
	scratch   []byte
}

func (s *Store) write(ctx context.Context, cluster string, work func(*writer) error) error {
	return s.writer.transact(ctx, func(tx *sql.Tx) error {
		into := func(t table) *batch {
			return &batch{tx: tx, table: t, mostRows: s.dialect.batchRows, prepared: map[int]*sql.Stmt{}}
		}
		w := &writer{
			tx: tx, cluster: cluster, usageKeys: map[string]int64{},
			jobs: into(jobsTable()), steps: into(stepsTable()), capacities: into(capacitiesTable()), accounts: into(accountsTable()),
		}
		if err := work(w); err != nil {
			return err
		}
		return errors.Join(w.jobs.flush(), w.steps.flush(), w.capacities.flush(), w.accounts.flush())
	})
}

func (w *writer) write(record *model.Record) error {
	id := w.source<<serialBits | int64(record.Serial)
	switch {
	case record.Job != nil:
		return w.writeJob(id, *record.Job)
	case record.Step != nil:
		return w.writeStep(id, *record.Step)
	case record.Capacity != nil:
		encoded, err := record.Capacity.MarshalMsg(nil)
		w.capacities.add(w.cluster, int64(record.Capacity.Since), encoded)
		return err
	}
	return errors.New("a record is of a kind that this release does not know")
}

func (w *writer) writeStep(id int64, step model.Step) (err error) {
	place := int64(step.ID)
	if step.ID == model.BatchStep {
		place = batchPlace
	}
	step.Shares, step.Asked = slices.Clone(step.Shares), nil
	for i := range step.Shares {
		step.Shares[i].Ranks = nil
	}
	w.scratch, err = step.MarshalMsg(w.scratch[:0])
	w.steps.add(id, place, slices.Clone(w.scratch))
	return err
}

// facts leaves out what serves only to run the job. It also clears the times that are only forecasts, so
// that whoever reads the record can take them all as facts.
func facts(job *model.Job) {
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
}

func (w *writer) writeJob(id int64, job model.Job) (err error) {
	facts(&job)
	var arrayID, task any
	tasks := int64(1)
	if job.Array != nil {
		if arrayID, task = int64(job.Array.ID), int64(job.Array.Task); job.Array.Task == model.NoTask {
			tasks = int64(job.Array.Waiting.Count())
		}
	}
	key := job.UsageKey(w.cluster)
	if w.scratch, err = key.MarshalMsg(w.scratch[:0]); err != nil {
		return err
	}
	usageKey, err := w.usageKey(w.scratch)
	if err != nil {
		return err
	}
	w.scratch, err = job.MarshalMsg(w.scratch[:0])
	w.jobs.add(id, usageKey, w.cluster, int64(job.ID), arrayID, task, int64(job.Owner.UID), int64(job.State),
		int64(job.Submitted), orNever(job.Eligible), orNever(job.Started), orNever(job.Ended),
		int64(job.Run(never).Stopped), int64(job.Suspended), tasks, foldedName(job.Spec.Name), slices.Clone(w.scratch))
	return err
}

// foldedName is never empty, which a driver might take for NULL.
func foldedName(name string) []byte { return append([]byte{'='}, strings.ToLower(name)...) }

// usageKey returns the id of an encoded model.UsageKey, which it stores if it is new.
func (w *writer) usageKey(encoded []byte) (id int64, err error) {
	if id, known := w.usageKeys[string(encoded)]; known {
		return id, nil
	}
	if w.findKey == nil {
		if w.findKey, err = w.tx.Prepare(`SELECT id FROM usage_keys WHERE hash = ?`); err != nil {
			return 0, err
		}
	}
	hash := sha256.Sum256(encoded)
	if err = w.findKey.QueryRow(hash[:]).Scan(&id); errors.Is(err, sql.ErrNoRows) {
		var result sql.Result
		if result, err = w.tx.Exec(`INSERT INTO usage_keys (hash, record) VALUES (?, ?)`, hash[:], encoded); err == nil {
			id, err = result.LastInsertId()
		}
	}
	w.usageKeys[string(encoded)] = id
	return id, err
}

func orNever(t model.Time) int64 {
	if t == 0 {
		return int64(never)
	}
	return int64(t)
}
