package srun

import (
	"context"
	"errors"
	"io"
	"sync"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// lease is the stream to the controller that holds an allocation or a step. It outlives restarts of the relay
// and the controller.
type lease[T any] struct {
	news  chan *T       // the controller's messages, up to the one that grants the request
	done  chan struct{} // closed when the stream is over
	err   error         // why, unless the controller ended it in good order; set before done
	close func()        // gives up the stream at once

	mu       sync.Mutex
	call     *client.Call
	finished bool
	farewell *model.ExitStatus
}

// terms is what differs between the kinds of lease.
type terms[T any] struct {
	request wire.Request
	granted func(*T) bool
	// resume returns the request that takes up the lease after a message, or nil if there is nothing to name yet.
	resume func(*T) wire.Request
}

type message[T any] interface {
	*T
	wire.Receivable
}

func hold[T any, P message[T]](c *client.Client, t terms[T]) *lease[T] {
	ctx, cancel := context.WithCancel(context.Background())
	l := &lease[T]{news: make(chan *T), done: make(chan struct{}), close: cancel}
	go func() {
		defer close(l.done)
		if l.err = keep[T, P](ctx, c, l, t); errors.Is(l.err, io.EOF) {
			l.err = nil
		}
	}()
	return l
}

// keep reads the stream, and opens it again whenever it breaks.
func keep[T any, P message[T]](ctx context.Context, c *client.Client, l *lease[T], t terms[T]) error {
	first := new(T)
	call, err := c.Open(t.request, P(first))
	var resume wire.Request
	granted := false
	for err == nil {
		l.adopt(call)
		stop := context.AfterFunc(ctx, call.Close)
		for news := first; err == nil; err = call.Receive(P(news)) {
			if !granted {
				granted, resume = t.granted(news), t.resume(news)
				select {
				case l.news <- news:
				case <-ctx.Done():
				}
			}
			news = new(T)
		}
		stop()
		call.Close()
		for broken := call; passing(err) && ctx.Err() == nil && (resume != nil || !l.isFinished()); {
			if first = new(T); resume != nil {
				call, err = c.Open(resume, P(first))
			} else {
				call, err = c.Again(broken, t.request, P(first))
			}
		}
	}
	return err
}

// passing reports whether a stream failed in a way that a restarted daemon mends.
func passing(err error) bool {
	code := model.CodeOf(err)
	return errors.Is(err, wire.ErrBroken) || code == model.CodeUnavailable || code == model.CodeInterrupted
}

func (l *lease[T]) adopt(call *client.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.call = call
	l.sayFarewell()
}

func (l *lease[T]) isFinished() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.finished
}

// finish ends our side of the stream, after a job's exit status. Without one it cancels what the lease holds.
func (l *lease[T]) finish(exit *model.ExitStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished, l.farewell = true, exit
	l.sayFarewell()
}

// sayFarewell leaves errors to the reader, which will resume the stream and call it again.
func (l *lease[T]) sayFarewell() {
	if !l.finished || l.call == nil {
		return
	}
	if l.farewell != nil {
		_ = l.call.Queue(l.farewell)
	}
	_ = l.call.End(nil)
}
