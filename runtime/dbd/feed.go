package dbd

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/transport"
	"cluster/runtime/wire"
)

const (
	// pullPause lets records gather between background pulls. A short job's then share one transaction with
	// many others, and only its last state is written.
	pullPause = 250 * time.Millisecond
	// pullTimeout is what a background pull may take beyond the controller's own wait.
	pullTimeout = 30 * time.Second
	// controllerPatience is how long a query waits for each answer of the controller before it does without.
	controllerPatience = 2 * time.Second
	// heardPrecision is how often the store learns that a quiet cluster is still there.
	heardPrecision = 5 * model.Minute
)

// feed copies the controller's outbox into the store. The background loop and queries pull side by side.
type feed struct {
	controller *transport.Client
	store      *store.Store
	log        *slog.Logger

	mutex   sync.Mutex // held while storing
	cursor  wire.Cursor
	tracked []string
	parents map[string]string
	heard   model.Time
}

func (f *feed) run(ctx context.Context) {
	for failure := ""; ctx.Err() == nil; {
		outbox, err := f.pull(ctx, wire.ReadOutbox{Wait: true, Parents: true}, wire.OutboxWait.Std()+pullTimeout)
		if err == nil {
			failure = ""
		} else if ctx.Err() == nil && !controllerAway(err) && err.Error() != failure {
			failure = err.Error()
			f.log.Error("cannot record the controller's jobs", "error", err)
		}
		if err == nil && f.behind(outbox) {
			continue
		}
		pause(ctx, pullPause)
	}
}

// catchUp stores all that the controller had when it was called, if need be with its tree of accounts.
func (f *feed) catchUp(ctx context.Context, parents bool) error {
	var first *wire.Outbox
	for first == nil || f.behind(first) {
		outbox, err := f.pullPatiently(ctx, wire.ReadOutbox{Parents: parents})
		if err != nil {
			return err
		}
		if first == nil || first.Cursor.Incarnation != outbox.Cursor.Incarnation || outbox.Head < first.Head {
			first = outbox
		}
	}
	return nil
}

// pullPatiently retries, since a connection that breaks may have led to a controller that is already back.
func (f *feed) pullPatiently(ctx context.Context, request wire.ReadOutbox) (*wire.Outbox, error) {
	for giveUp := time.Now().Add(controllerPatience); ; {
		outbox, err := f.pull(ctx, request, time.Until(giveUp))
		if !controllerAway(err) || ctx.Err() != nil || time.Now().After(giveUp) {
			return outbox, err
		}
		time.Sleep(controllerPatience / 100)
	}
}

func controllerAway(err error) bool {
	return errors.Is(err, wire.ErrBroken) || model.CodeOf(err) == model.CodeUnavailable
}

func (f *feed) position() wire.Cursor {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.cursor
}

func (f *feed) behind(outbox *wire.Outbox) bool {
	cursor := f.position()
	return cursor.Incarnation != outbox.Cursor.Incarnation || cursor.Sequence < outbox.Head
}

// pull reads one batch, and stores it unless another pull has got there first.
func (f *feed) pull(ctx context.Context, request wire.ReadOutbox, timeout time.Duration) (*wire.Outbox, error) {
	request.Cursor = f.position()
	outbox := new(wire.Outbox)
	callCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := f.controller.Call(callCtx, &request, outbox); err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	maps.DeleteFunc(outbox.Parents, func(name, parent string) bool { return f.parents[name] == parent })
	if f.cursor != request.Cursor { // its records are there already, but perhaps not its accounts
		outbox.Cursor, outbox.Records = f.cursor, nil
	}
	if f.cursor == outbox.Cursor && len(outbox.Parents) == 0 && slices.Equal(f.tracked, outbox.Cluster.TrackedTRES) &&
		outbox.Now.Sub(f.heard) < heardPrecision {
		return outbox, nil
	}
	if err := f.store.Append(ctx, outbox); err != nil {
		return nil, err
	}
	f.cursor, f.tracked, f.heard = outbox.Cursor, outbox.Cluster.TrackedTRES, outbox.Now
	maps.Copy(f.parents, outbox.Parents)
	return outbox, nil
}
