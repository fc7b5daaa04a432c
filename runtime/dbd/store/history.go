package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// History hands emit the jobs and steps of one cluster that a request selects, in order. If sees is set, it
// must pass each job as well.
func (s *Store) History(ctx context.Context, cluster string, request *wire.History, now model.Time,
	sees func(*model.Job) bool, emit func(wire.HistoryEntry) error,
) error {
	match := newMatcher(request, sees)
	return s.eachPage(ctx, candidates(request, cluster, now), func(page []int64) error {
		jobs, err := s.readPage(ctx, page, match)
		for i := 0; err == nil && i < len(page); i++ {
			if job := jobs[page[i]]; job != nil {
				err = job.emit(page[i], match, emit)
			}
		}
		return err
	})
}

// found is a job that has passed, with all of its steps if they are wanted.
type found struct {
	record    []byte
	steps     [][]byte
	onlySteps []model.StepID
}

func (s *Store) readPage(ctx context.Context, page []int64, match *matcher) (map[int64]*found, error) {
	var id int64
	var record []byte
	columns := []any{&id, &record}
	jobs := make(map[int64]*found, len(page))
	for _, id := range page {
		jobs[id] = new(found)
	}
	q := new(query).add(`SELECT id, record FROM jobs WHERE id`).amongKeys(page)
	err := s.readers.each(ctx, q, columns, func() {
		if job := jobs[id]; job != nil {
			job.record = record
		}
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(jobs, func(_ int64, job *found) bool { return job.record == nil })
	if match.needsRecord() {
		if err := dropFailing(jobs, match); err != nil {
			return nil, err
		}
	}
	if !match.request.Steps || len(jobs) == 0 {
		return jobs, nil
	}
	q = new(query).add(`SELECT job, record FROM steps WHERE job`).amongKeys(slices.Collect(maps.Keys(jobs))).add(` ORDER BY job, place`)
	return jobs, s.readers.each(ctx, q, columns, func() {
		if job := jobs[id]; job != nil {
			job.steps = append(job.steps, record)
		}
	})
}

func dropFailing(jobs map[int64]*found, match *matcher) error {
	for id, f := range jobs {
		var job model.Job
		if _, err := job.UnmarshalMsg(f.record); err != nil {
			return fmt.Errorf("decode the job with key %d: %w", id, err)
		}
		var passes bool
		if f.onlySteps, passes = match.job(&job); !passes {
			delete(jobs, id)
		}
	}
	return nil
}

func (f *found) emit(id int64, match *matcher, emit func(wire.HistoryEntry) error) error {
	if err := emit(wire.HistoryEntry{Job: f.record, Index: id, OnlySteps: match.request.Steps && len(f.onlySteps) > 0}); err != nil {
		return err
	}
	for _, record := range f.steps {
		if passes, err := match.step(record, f.onlySteps); err != nil {
			return fmt.Errorf("decode a step of the job with key %d: %w", id, err)
		} else if !passes {
			continue
		}
		if err := emit(wire.HistoryEntry{Step: record}); err != nil {
			return err
		}
	}
	return nil
}
