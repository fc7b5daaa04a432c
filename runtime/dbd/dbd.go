// Package dbd is the daemon that keeps the history of jobs and steps. It pulls the controller's outbox into
// a database, and answers sacct and sreport from there.
package dbd

import (
	"context"
	"sync"
	"time"

	"cluster/runtime/daemon"
	"cluster/runtime/dbd/login"
	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
)

const (
	// reopenPause keeps a daemon that is restarted at once from besieging MariaDB.
	reopenPause = 3 * time.Second
	// purgePeriod is how often the Purge keys are applied, and purgeCheck how soon a change to them is seen.
	purgePeriod = time.Hour
	purgeCheck  = time.Minute
)

type server struct {
	env     *daemon.Env
	cluster string
	store   *store.Store
	feed    *feed
}

// Run serves until ctx ends.
func Run(ctx context.Context, env *daemon.Env) error {
	db, err := open(ctx, env)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &server{
		env:     env,
		cluster: env.Config.Settings.ClusterName,
		store:   db,
		feed:    &feed{controller: env.Controller(), store: db, log: env.Log, parents: map[string]string{}},
	}
	if s.feed.cursor, err = db.Cursor(ctx, s.cluster); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.feed.run(ctx) })
	background.Go(func() { s.purge(ctx) })
	return env.Serve(ctx, nil, s.handle)
}

// open opens the database, and says that the daemon is ready.
func open(ctx context.Context, env *daemon.Env) (*store.Store, error) {
	as, err := login.Read(env.Root.DbdLogin())
	if err != nil {
		return nil, err
	} else if as == nil {
		db, err := store.Open(ctx, env.Root.DbdState())
		if err == nil {
			env.Ready()
		}
		return db, err
	}
	db, err := store.OpenMariaDB(ctx, env.Root.DbdState(), as)
	if err != nil {
		pause(ctx, reopenPause)
		return nil, err
	}
	env.Ready() // a long history takes longer to copy than systemd waits
	if adopted, err := db.Adopt(ctx); err != nil {
		_ = db.Close()
		return nil, err
	} else if adopted {
		env.Log.Info("moved the history from SQLite", "to", as.String())
	}
	return db, nil
}

func (s *server) purge(ctx context.Context) {
	var applied model.Retention
	for last := time.Now(); ctx.Err() == nil; pause(ctx, purgeCheck) {
		keep := s.env.CurrentConfig().Settings.Accounting.Keep
		if keep == applied && time.Since(last) < purgePeriod {
			continue
		}
		applied, last = keep, time.Now()
		if err := s.store.Purge(ctx, s.cluster, keep, last); err != nil && ctx.Err() == nil {
			s.env.Log.Error("cannot delete old records", "error", err)
		}
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
