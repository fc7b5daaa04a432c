package ledger

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

func tryOpen(dir string) (*Ledger, error) {
	return Open(dir, slog.New(slog.DiscardHandler), func(*state.View, state.Effects) {})
}

func open(t *testing.T, dir string) *Ledger {
	t.Helper()
	l, err := tryOpen(dir)
	if err != nil {
		t.Fatal(err)
	}
	<-l.Leadership()
	if err := l.CatchUp(); err != nil {
		t.Fatal(err)
	}
	return l
}

// fill commits a configuration and jobs.
func fill(t *testing.T, l *Ledger, jobs int) {
	t.Helper()
	c, err := statetest.New("NodeName=n1\nPartitionName=all Nodes=ALL Default=YES\n", "")
	for range jobs {
		if err == nil {
			_, err = c.Submit(1, model.JobSpec{})
		}
	}
	for _, entry := range c.Log {
		var command state.Command
		if _, err = command.UnmarshalMsg(entry); err == nil {
			_, err = l.Commit(&command)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// crash stops the ledger without the snapshot that Close takes.
func crash(t *testing.T, l *Ledger) {
	t.Helper()
	if err := l.raft.Shutdown().Error(); err != nil {
		t.Fatal(err)
	}
	if err := l.log.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestJobsSurviveInSnapshotAndLog(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	fill(t, l, 3)
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	l = open(t, dir)
	fill(t, l, 2)
	crash(t, l)

	l = open(t, dir)
	defer l.Close()
	if view, _ := l.View(); view.JobCount() != 5 || len(view.Payload(view.Job(1)).Script) == 0 {
		t.Errorf("%d of 5 jobs are back", view.JobCount())
	}
}

func TestDamagedStateIsRefused(t *testing.T) {
	for name, damage := range map[string]func(dir string) error{
		"snapshot changed": func(dir string) error {
			files, _ := filepath.Glob(filepath.Join(dir, "snapshots", "*", "state.bin"))
			return os.WriteFile(files[0], []byte("junk"), 0o600)
		},
		"snapshot gone": func(dir string) error { return os.RemoveAll(filepath.Join(dir, "snapshots")) },
		"log gone":      func(dir string) error { return os.RemoveAll(filepath.Join(dir, "log")) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l := open(t, dir)
			fill(t, l, trailingLogs+1)
			if err := l.Close(); err != nil {
				t.Fatal(err)
			}
			if err := damage(dir); err != nil {
				t.Fatal(err)
			}
			if _, err := tryOpen(dir); err == nil || !strings.Contains(err.Error(), dir) {
				t.Errorf("got %v, want a refusal that names the folder", err)
			}
		})
	}
}

func TestEntryOfLaterFormatStopsTheMachine(t *testing.T) {
	l := open(t, t.TempDir())
	defer crash(t, l)
	entry, _ := (&state.Command{Format: state.Format + 1}).MarshalMsg(nil)
	if err := l.raft.Apply(entry, 0).Error(); err != nil {
		t.Fatal(err)
	}
	if err := <-l.Failure(); !strings.Contains(err.Error(), "newer release") {
		t.Error(err)
	}
	if _, err := l.Commit(&state.Command{Tick: &state.Tick{}}); model.CodeOf(err) != model.CodeUnavailable {
		t.Errorf("a later command: %v", err)
	}
}
