// Package ledger keeps the controller's state on a Raft log: a command is on disk before it is applied, and
// applied before it is answered.
package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// trailingLogs is how many entries stay in the log behind a snapshot.
const trailingLogs = 256

// Ledger is the replicated state machine. Its methods may be called from several goroutines.
type Ledger struct {
	raft    *raft.Raft
	log     *wal.WAL
	machine *machine
}

// Open loads the state in dir, or starts an empty one there. After each batch of commands, onApply gets the
// new view and the batch's effects; it runs before the commands are answered, and must not block.
func Open(dir string, logger *slog.Logger, onApply func(*state.View, state.Effects)) (*Ledger, error) {
	raftLogger := hclog.FromStandardLogger(slog.NewLogLogger(logger.Handler(), slog.LevelError), &hclog.LoggerOptions{Level: hclog.Error})
	logDir := filepath.Join(dir, "log")
	if err := os.MkdirAll(logDir, 0o700); err != nil {
		return nil, err
	}
	// The log is compacted up to the newest snapshot, so an older one could not be brought up to date.
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, raftLogger)
	if err != nil {
		return nil, fmt.Errorf("open the snapshots in %s: %w", dir, err)
	}
	l := &Ledger{machine: newMachine(onApply)}
	if l.log, err = wal.Open(logDir, wal.WithLogger(raftLogger)); err != nil {
		return nil, fmt.Errorf("open the log in %s: %w", logDir, err)
	}
	if err := l.start(snapshots, raftLogger); err != nil {
		return nil, errors.Join(fmt.Errorf("load the state in %s: %w", dir, err), l.log.Close())
	}
	return l, nil
}

func (l *Ledger) start(snapshots raft.SnapshotStore, logger hclog.Logger) (err error) {
	config := raft.DefaultConfig()
	config.Logger = logger
	config.BatchApplyCh, config.MaxAppendEntries = true, 1024
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = 20*time.Second, 1<<16, trailingLogs
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = time.Second, time.Second, 500*time.Millisecond
	if config.LocalID, err = l.serverID(); err != nil {
		return err
	}
	if err := l.checkWhole(snapshots); err != nil {
		return err
	}
	address, transport := raft.NewInmemTransport(raft.ServerAddress(config.LocalID)) // a lone voter sends nothing
	if exists, err := hasEntries(l.log, snapshots); err != nil {
		return err
	} else if !exists {
		if err := l.bootstrap(raft.Server{ID: config.LocalID, Address: address}); err != nil {
			return err
		}
	}
	// The cache saves reading back from disk what is about to be applied.
	cache, err := raft.NewLogCache(64, l.log)
	if err != nil {
		return err
	}
	if l.raft, err = raft.NewRaft(config, l.machine, cache, l.log, snapshots, transport); err != nil {
		return err
	}
	// Shortening the timeout makes a follower check it at once, so the lone voter need not sit out the first.
	timers := l.raft.ReloadableConfig()
	timers.HeartbeatTimeout = config.LeaderLeaseTimeout
	return l.raft.ReloadConfig(timers)
}

// serverID names this voter by a stored random word, so that its host may be renamed.
func (l *Ledger) serverID() (raft.ServerID, error) {
	key := []byte("ServerID")
	id, err := l.log.Get(key)
	if err == nil && len(id) == 0 {
		id = []byte(rand.Text())
		err = l.log.Set(key, id)
	}
	return raft.ServerID(id), err
}

func hasEntries(log raft.LogStore, snapshots raft.SnapshotStore) (bool, error) {
	last, err := log.LastIndex()
	if err != nil || last > 0 {
		return true, err
	}
	list, err := snapshots.List()
	return len(list) > 0, err
}

// bootstrap writes the first entry. raft.BootstrapCluster stores the term before the entry, and a crash
// between the two would leave a state that it refuses to bootstrap and that can elect nobody.
func (l *Ledger) bootstrap(voter raft.Server) error {
	members := raft.EncodeConfiguration(raft.Configuration{Servers: []raft.Server{voter}})
	return l.log.StoreLog(&raft.Log{Index: 1, Type: raft.LogConfiguration, Data: members})
}

// checkWhole refuses a state with a piece missing, rather than start with jobs lost.
func (l *Ledger) checkWhole(snapshots raft.SnapshotStore) error {
	list, listErr := snapshots.List()
	first, firstErr := l.log.FirstIndex()
	if err := errors.Join(listErr, firstErr); err != nil {
		return err
	}
	switch {
	case first > 1 && (len(list) == 0 || list[0].Index+1 < first):
		return errors.New("the snapshot that the log continues is missing or damaged: restore the folder from a backup")
	case first == 0 && len(list) > 0:
		return errors.New("the log that follows the snapshot is missing: restore the folder from a backup")
	}
	return nil
}

// Leadership delivers true when this controller becomes the leader and false when it ceases to be. Only
// the latest change is kept.
func (l *Ledger) Leadership() <-chan bool { return l.raft.LeaderCh() }

// CatchUp waits until a new leader has applied everything that was committed before.
func (l *Ledger) CatchUp() error { return l.raft.Barrier(0).Error() }

// Failure delivers the error after which the state machine cannot go on.
func (l *Ledger) Failure() <-chan error { return l.machine.failure }

// View returns the latest state, and a channel that is closed when there is a later one.
func (l *Ledger) View() (*state.View, <-chan struct{}) {
	latest := l.machine.latest.Load()
	return latest.view, latest.outdated
}

// Commit stamps a command with the time, logs it and applies it. The error is the command's refusal, or
// CodeUnavailable or CodeInterrupted.
func (l *Ledger) Commit(command *state.Command) (state.Result, error) {
	command.Format, command.Now = state.Format, model.TimeOf(time.Now())
	entry, err := command.MarshalMsg(nil)
	if err != nil {
		return state.Result{}, err
	}
	future := l.raft.Apply(entry, 0)
	if err := future.Error(); errors.Is(err, raft.ErrNotLeader) {
		return state.Result{}, model.CodeUnavailable.Err()
	} else if err != nil {
		return state.Result{}, model.CodeInterrupted.With("the controller could not write its log: " + err.Error())
	}
	result, _ := future.Response().(state.Result)
	if result.Err != nil {
		return result, result.Err
	}
	return result, nil
}

// Close takes a snapshot, so that the next start, perhaps of a newer release, has no log to replay.
func (l *Ledger) Close() error {
	err := l.raft.Snapshot().Error()
	if errors.Is(err, raft.ErrNothingNewToSnapshot) {
		err = nil
	}
	return errors.Join(err, l.raft.Shutdown().Error(), l.log.Close())
}
