package facts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"cluster/runtime/model"
	"cluster/runtime/paths"
)

// historyNote lies beside a job history that has outlived its cluster.
type historyNote struct {
	Format    int         `json:"format"`
	NextJobID model.JobID `json:"next_job_id"`
}

func historyNotePath() string { return filepath.Join(paths.Installed.DbdState(), "reset.json") }

// NoteNextJobID records where the job history below root leaves off, if there is one.
func NoteNextJobID(root string, id model.JobID) error {
	path := filepath.Join(root, historyNotePath())
	text, err := json.Marshal(historyNote{Format: 1, NextJobID: id})
	if err == nil {
		err = renameio.WriteFile(path, text, 0o644, renameio.WithTempDir(filepath.Dir(path)))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// readNextJobID returns zero if no reset has left a note.
func readNextJobID(root fs.FS) model.JobID {
	var note historyNote
	_ = json.Unmarshal([]byte(readText(root, strings.TrimPrefix(historyNotePath(), "/"))), &note)
	return note.NextJobID
}
