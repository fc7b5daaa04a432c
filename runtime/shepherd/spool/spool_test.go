package spool

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func newFolder(t *testing.T) Folder {
	folder := Folder(t.TempDir())
	must(t, folder.Make())
	return folder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A crash of the host can leave any part of a file.
func TestEveryPrefixOfAFile(t *testing.T) {
	folder, attempt := newFolder(t), model.Attempt{Job: 12, Restarts: 1}
	record := Record{Version: Version, Job: &model.Job{ID: 12, Restarts: 1, NodeList: "n1"}, BootID: "boot", Shepherd: 99, Session: 5}
	result := &model.StepResult{Attempt: attempt, Step: model.BatchStep, State: model.Timeout}
	path := folder.path(attempt, model.BatchStep)
	writer, err := folder.Begin(model.BatchStep, record)
	must(t, err)
	begun, err := os.Stat(path)
	must(t, err)
	must(t, writer.Finish(result))
	whole, err := os.Stat(path)
	must(t, err)

	for size := whole.Size(); size >= 0; size-- {
		must(t, os.Truncate(path, size))
		want := Entry{Attempt: attempt, Step: model.BatchStep}
		if size >= begun.Size() {
			want.Record = record
		}
		if size == whole.Size() {
			want.Result = result
		}
		if got, err := folder.List(); err != nil || !reflect.DeepEqual(got, []Entry{want}) {
			t.Fatalf("with %d bytes: %+v, %v", size, got, err)
		}
	}
}

func TestFormatOneOpens(t *testing.T) {
	const file = "\x01\x00\x00\x00\x0d\x83\xa11\x01\xa12\x81\xa11\x0c\xa14\x63" + "\x01\x00\x00\x00\x04\x81\xa13\x03"
	folder := newFolder(t)
	must(t, os.WriteFile(folder.steps()+"/12-0.3", []byte(file), 0o600))
	entry, err := folder.Read(model.Attempt{Job: 12}, 3)
	must(t, err)
	if entry.Record.Job.ID != 12 || entry.Record.Shepherd != 99 || entry.Result.State != model.Completed {
		t.Errorf("read %+v", entry)
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	folder := newFolder(t)
	file, err := os.Create(folder.steps() + "/12-0.3")
	must(t, err)
	defer file.Close()
	must(t, wire.NewStream(file).Send(&Record{Version: Version + 1}))
	if _, err := folder.List(); err == nil || !strings.Contains(err.Error(), "has format 2") {
		t.Errorf("List: %v", err)
	}
}
