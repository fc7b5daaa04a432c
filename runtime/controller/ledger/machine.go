package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// machine adapts the state to raft.BatchingFSM. Raft calls its methods from one goroutine.
type machine struct {
	state   *state.State
	onApply func(*state.View, state.Effects)
	latest  atomic.Pointer[published]
	stopped error // set by an entry that cannot be read; no later one may be applied without it
	failure chan error
}

type published struct {
	view     *state.View
	outdated chan struct{}
}

func newMachine(onApply func(*state.View, state.Effects)) *machine {
	m := &machine{state: state.New(), onApply: onApply, failure: make(chan error, 1)}
	m.publish()
	return m
}

func (m *machine) publish() (*state.View, state.Effects) {
	view, effects := m.state.Publish()
	if old := m.latest.Swap(&published{view: view, outdated: make(chan struct{})}); old != nil {
		close(old.outdated)
	}
	return view, effects
}

func (m *machine) Apply(entry *raft.Log) any { return m.ApplyBatch([]*raft.Log{entry})[0] }

func (m *machine) ApplyBatch(entries []*raft.Log) []any {
	results := make([]any, len(entries))
	for i, entry := range entries {
		if entry.Type == raft.LogCommand {
			results[i] = m.apply(entry)
		}
	}
	m.onApply(m.publish())
	return results
}

func (m *machine) apply(entry *raft.Log) state.Result {
	if m.stopped == nil {
		var command state.Command
		_, err := command.UnmarshalMsg(entry.Data)
		if err == nil && command.Format <= state.Format {
			return m.state.Apply(&command)
		}
		if err == nil {
			err = fmt.Errorf("it has format %d, and this release reads up to %d: install the newer release again", command.Format, state.Format)
		}
		m.stopped = fmt.Errorf("read entry %d of the log: %w", entry.Index, err)
		m.failure <- m.stopped
	}
	return state.Result{Err: model.CodeUnavailable.With(m.stopped.Error())}
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	if m.stopped != nil {
		return nil, m.stopped
	}
	return snapshot{m.state.Snapshot(m.latest.Load().view)}, nil
}

func (m *machine) Restore(source io.ReadCloser) error {
	defer source.Close()
	restored, err := state.Restore(bufio.NewReaderSize(source, 1<<20))
	if err != nil {
		return err
	}
	m.state = restored
	m.publish()
	return nil
}

type snapshot struct{ *state.Snapshot }

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := s.Write(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
