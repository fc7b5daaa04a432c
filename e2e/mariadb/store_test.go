//go:build e2e

package mariadb

import (
	"strings"
	"sync"
	"testing"

	"cluster/runtime/dbd/store"
	"cluster/runtime/dbd/storetest"
)

func TestStore(t *testing.T) {
	s := newServer(t)
	storetest.Run(t, func(t *testing.T) storetest.Database {
		as, folder := s.newDatabase(t), t.TempDir()
		return storetest.Database{SQL: s.root(t, as.Database), Open: func() (*store.Store, error) { return store.OpenMariaDB(t.Context(), folder, as) }}
	})
	t.Run("clusters start at once, on the socket", func(t *testing.T) {
		as := s.newDatabase(t)
		as.Server = s.socket()
		var clusters sync.WaitGroup
		for range 4 {
			clusters.Go(func() {
				if db, err := store.OpenMariaDB(t.Context(), t.TempDir(), as); err != nil {
					t.Error(err)
				} else {
					_ = db.Close()
				}
			})
		}
		clusters.Wait()
	})
	t.Run("few rows are read", func(t *testing.T) { fewRowsAreRead(t, s) })
	t.Run("refusals", func(t *testing.T) {
		wrong, plain := s.newDatabase(t), s.newDatabase(t)
		wrong.Password, plain.TLS = "hunter2", true
		if _, err := store.OpenMariaDB(t.Context(), t.TempDir(), wrong); err == nil ||
			!strings.Contains(err.Error(), "Access denied") || strings.Contains(err.Error(), wrong.Password) {
			t.Errorf("a wrong password gives %v", err)
		}
		if _, err := store.OpenMariaDB(t.Context(), t.TempDir(), plain); err == nil || !strings.Contains(err.Error(), "TLS") {
			t.Errorf("a server without TLS gives %v", err)
		}
	})
}
