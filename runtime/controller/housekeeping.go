package controller

import (
	"errors"
	"time"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// reviewSeconds is how often the scheduler runs without an event, since age and usage reorder the queue.
const reviewSeconds = 30

// keepHouse does what only the passing of time brings about, at the start of each second.
func (l *leader) keepHouse() {
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
		}
		at := now()
		if view := l.view(); at%reviewSeconds == 0 && view.Site.Settings.Multifactor && view.HasQueue() {
			l.planner.wake()
		}
		if err := errors.Join(l.tick(at), l.checkUsage(at), l.checkNodes(at), l.expireLeases(at), l.trimOutbox()); err != nil {
			l.env.Log.Error("housekeeping failed", "error", err)
		}
	}
}

func (l *leader) tick(at model.Time) error {
	for due := l.view().NextDue; due != 0 && due <= min(at, now()); due = l.view().NextDue {
		if _, err := l.ledger.Commit(&state.Command{Tick: &state.Tick{}}); err != nil {
			return err
		}
	}
	return nil
}

func (l *leader) checkNodes(at model.Time) error {
	view := l.view()
	lost, changed := l.links.check(view, at)
	if changed {
		l.planner.wake()
	}
	if len(lost) == 0 {
		return nil
	}
	l.env.Log.Warn("nodes are not responding, and are now down", "nodes", lost)
	_, err := l.ledger.Commit(&state.Command{
		Actor: state.Actor{Name: view.Site.Settings.SlurmUser}, LoseNodes: &state.LoseNodes{Nodes: lost},
	})
	return err
}

func (l *leader) expireLeases(at model.Time) (err error) {
	for _, key := range l.leases.takeExpired(at) {
		err = errors.Join(err, l.abandon(key))
	}
	return err
}

func (l *leader) trimOutbox() error {
	stored := l.stored.Load()
	if stored <= l.view().OutboxBase {
		return nil
	}
	_, err := l.ledger.Commit(&state.Command{TrimOutbox: &state.TrimOutbox{Through: stored}})
	return err
}
