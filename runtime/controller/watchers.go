package controller

import (
	"sync"

	"cluster/runtime/model"
)

// watchers wakes the requests that wait for a job to change.
type watchers struct {
	lock  sync.Mutex
	byJob map[model.JobID]map[chan struct{}]bool
}

// watch returns a channel that delivers after each change to a job. Changes in quick succession merge.
func (w *watchers) watch(id model.JobID) (changed <-chan struct{}, stop func()) {
	c := make(chan struct{}, 1)
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.byJob == nil {
		w.byJob = map[model.JobID]map[chan struct{}]bool{}
	}
	if w.byJob[id] == nil {
		w.byJob[id] = map[chan struct{}]bool{}
	}
	w.byJob[id][c] = true
	return c, func() {
		w.lock.Lock()
		defer w.lock.Unlock()
		if delete(w.byJob[id], c); len(w.byJob[id]) == 0 {
			delete(w.byJob, id)
		}
	}
}

func (w *watchers) wake(ids []model.JobID) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, id := range ids {
		for c := range w.byJob[id] {
			signal(c)
		}
	}
}
