// Package mail tells users about their jobs, through an SMTP server or Slurm's MailProg.
package mail

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"cluster/runtime/model"
)

const (
	// capacity is the most notices that may wait, for a first try or a later one. More are dropped and logged.
	capacity = 50_000
	// senders is how many notices are under way at once, so that one slow delivery does not hold up the rest.
	senders = 4
	// tryTimeout bounds one try.
	tryTimeout = time.Minute
	// stopGrace is how long sending goes on once Run has been told to stop.
	stopGrace = 2 * time.Second
)

// Queue sends notices in the background. They are kept in memory only.
type Queue struct {
	log     *slog.Logger
	slots   chan struct{} // one for each notice held, so that a send on due never blocks
	due     chan *notice
	retries []time.Duration // the pause before each further try
}

// NewQueue returns a queue that sends nothing until Run is called.
func NewQueue(log *slog.Logger) *Queue {
	return &Queue{
		log:     log,
		slots:   make(chan struct{}, capacity),
		due:     make(chan *notice, capacity),
		retries: []time.Duration{5 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour},
	}
}

// ArrayResult sums up how the tasks of an array ended.
type ArrayResult struct {
	MinCode, MaxCode uint8
	MaxSignal        model.Signal // a cancelled task counts as killed
}

// Post queues a notice of one event, and never blocks. For a task of an array whose MailType lacks
// ARRAY_TASKS, the notice speaks of the whole array. Neither settings nor what job refers to may change later.
func (q *Queue) Post(settings *model.Settings, job *model.Job, event model.MailType) {
	q.PostArray(settings, job, event, ArrayResult{job.Exit.Code, job.Exit.Code, job.Exit.Signal})
}

// PostArray is Post for the end of a whole array. job is any of its tasks.
func (q *Queue) PostArray(settings *model.Settings, job *model.Job, event model.MailType, result ArrayResult) {
	select {
	case q.slots <- struct{}{}:
		q.due <- &notice{settings: settings, job: *job, event: event, array: result, at: time.Now()}
	default:
		q.log.Warn("mail dropped: too much is waiting", "job", job.ID, "limit", capacity)
	}
}

// Run sends until ctx ends, and then for a moment more while notices are due.
func (q *Queue) Run(ctx context.Context) {
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for n := q.next(ctx); n != nil && sending.Err() == nil; n = q.next(ctx) {
				q.try(sending, n)
			}
		})
	}
	<-ctx.Done()
	defer time.AfterFunc(stopGrace, abandon).Stop()
	group.Wait()
	if unsent := len(q.slots); unsent > 0 {
		q.log.Warn("stopping with mail unsent", "count", unsent)
	}
}

// next waits for a notice. It returns nil once ctx has ended and none is due.
func (q *Queue) next(ctx context.Context) *notice {
	select {
	case n := <-q.due:
		return n
	case <-ctx.Done():
	}
	select {
	case n := <-q.due:
		return n
	default:
		return nil
	}
}

// temporary marks a failure after which another try may succeed.
type temporary struct{ error }

func (q *Queue) try(ctx context.Context, n *notice) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	err := n.send(ctx)
	if _, again := errors.AsType[temporary](err); again && n.tries < len(q.retries) {
		pause := q.retries[n.tries]
		n.tries++
		q.log.Warn("mail delayed", "job", n.job.ID, "pause", pause, "error", err)
		time.AfterFunc(pause, func() { q.due <- n })
		return
	}
	if err != nil {
		q.log.Error("mail not sent", "job", n.job.ID, "error", err)
	}
	<-q.slots
}
