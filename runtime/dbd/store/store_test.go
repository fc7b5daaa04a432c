package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"cluster/runtime/dbd/store"
	"cluster/runtime/dbd/storetest"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func TestSQLite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Database {
		folder := filepath.Join(t.TempDir(), "it's a ?folder#%41")
		db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.Join(folder, store.FileName)}).String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return storetest.Database{SQL: db, Open: func() (*store.Store, error) { return store.Open(t.Context(), folder) }}
	})
}

func TestWhatOnlyRunsAJobIsNotStored(t *testing.T) {
	folder := t.TempDir()
	s, err := store.Open(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	job := &model.Job{Script: "secret", Env: "secret", Spec: &model.JobSpec{Comment: "public"}}
	stored := errors.Join(s.Append(t.Context(), &wire.Outbox{Records: []model.Record{{Job: job}}}), s.Close())
	content, err := os.ReadFile(filepath.Join(folder, store.FileName))
	if err := errors.Join(stored, err); err != nil || bytes.Contains(content, []byte("secret")) || !bytes.Contains(content, []byte("public")) {
		t.Errorf("the file must hold the comment and neither hash: %v", err)
	}
}
