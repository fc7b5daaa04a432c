// Package controller is the daemon that keeps the queue, starts jobs and watches the nodes.
//
// Every change is a command of package state, committed through package ledger. What lives here is kept in
// memory only: connections, the scheduler's loop, and the effects that follow a commit on the leader.
package controller

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cluster/auth"
	"cluster/runtime/controller/ledger"
	"cluster/runtime/controller/state"
	"cluster/runtime/daemon"
	"cluster/runtime/mail"
	"cluster/runtime/model"
)

// controller lasts as long as the process.
type controller struct {
	env        *daemon.Env
	authority  *auth.Authority
	ledger     *ledger.Ledger
	mail       *mail.Queue
	started    model.Time
	statistics statistics
	leader     atomic.Pointer[leader] // nil while it does not lead
}

// leader is the controller during one term of leadership.
type leader struct {
	*controller
	ctx           context.Context
	links         *links
	leases        *leases
	watchers      watchers
	planner       *planner
	hooks         hookQueues
	stepLocks     [64]sync.Mutex // by job ID: a job's steps are laid out one at a time
	partitionLock sync.Mutex     // a change to a partition starts from the one before
	stored        atomic.Uint64  // the newest accounting record that dbd has
}

// Run serves until ctx ends.
func Run(ctx context.Context, env *daemon.Env) (err error) {
	c := &controller{env: env, mail: mail.NewQueue(env.Log), started: now()}
	c.statistics.reset(c.started)
	if count := len(env.Config.Settings.Controllers); count > 1 {
		return fmt.Errorf("slurm.conf names %d controllers, and this release runs one", count)
	}
	if c.authority, err = auth.LoadAuthority(env.Root); err != nil {
		return err
	}
	c.ledger, err = ledger.Open(env.Root.ControllerState(), env.Log, func(view *state.View, effects state.Effects) {
		if l := c.leader.Load(); l != nil {
			l.carryOut(view, &effects)
		}
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.ledger.Close()) }()

	env.LevelOf = c.levelOf
	ctx, stop := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop(nil)
	serving.Go(func() { c.mail.Run(ctx) })
	return c.follow(ctx, sync.OnceFunc(func() {
		env.Ready()
		serving.Go(func() { stop(env.Serve(ctx, c.hasJob, c.handle)) })
	}))
}

// follow leads whenever Raft says so, and calls ready each time that it has begun to.
func (c *controller) follow(ctx context.Context, ready func()) error {
	resign := func() {}
	defer func() { resign() }()
	for {
		select {
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		case err := <-c.ledger.Failure():
			return err
		case leading := <-c.ledger.Leadership():
			resign()
			if !leading {
				continue
			}
			if err := c.takeOver(); err != nil {
				c.env.Log.Error("cannot take over", "error", err)
				continue
			}
			resign = c.lead(ctx)
			ready()
		}
	}
}

// takeOver brings the state up to date with the log, and with slurm.conf if that has changed.
func (c *controller) takeOver() error {
	if err := c.ledger.CatchUp(); err != nil {
		return err
	}
	config := c.env.CurrentConfig()
	if stored := c.view().Config; stored != nil && bytes.Equal(encode(stored), encode(config)) {
		_, err := c.ledger.Commit(&state.Command{Tick: &state.Tick{}})
		return err
	}
	return c.configure(config)
}

func encode(config *model.Config) []byte {
	encoded, _ := config.MarshalMsg(nil) // cannot fail: the generated encoders only append
	return encoded
}

func (c *controller) configure(config *model.Config) error {
	_, err := c.ledger.Commit(&state.Command{
		Actor: state.Actor{Name: "root"}, Configure: &state.Configure{Config: config, Incarnation: rand.Text()},
	})
	return err
}

// lead starts a term's goroutines, and returns the function that stops them.
func (c *controller) lead(ctx context.Context) (resign func()) {
	ctx, cancel := context.WithCancel(ctx)
	l := &leader{controller: c, ctx: ctx, links: newLinks(), leases: newLeases(c.view()), planner: newPlanner()}
	l.hooks = newHookQueues()
	before := c.view()
	c.leader.Store(l)
	var loops sync.WaitGroup
	loops.Go(l.schedule)
	loops.Go(l.keepHouse)
	loops.Go(func() { l.runHooks(before) })
	l.planner.wake()
	return sync.OnceFunc(func() {
		c.leader.Store(nil)
		cancel()
		loops.Wait()
	})
}

// carryOut does what follows from a batch of commands.
func (l *leader) carryOut(view *state.View, effects *state.Effects) {
	if effects.Schedule {
		l.planner.wake()
	}
	l.links.deliver(effects)
	l.statistics.countJobs(effects.Jobs)
	l.watchers.wake(effects.Changed)
	l.hooks.post(view, effects)
	for _, m := range effects.Mail {
		if m.Array == nil {
			l.mail.Post(view.Site.Settings, m.Job, m.Event)
			continue
		}
		result := mail.ArrayResult{MinCode: m.Array.MinCode, MaxCode: m.Array.MaxCode, MaxSignal: m.Array.MaxSignal}
		l.mail.PostArray(view.Site.Settings, m.Job, m.Event, result)
	}
}

func (c *controller) view() *state.View {
	view, _ := c.ledger.View()
	return view
}

func (c *controller) hasJob(user model.UID, host string) bool {
	for job := range c.view().JobsOn(host) {
		if job.Owner.UID == user {
			return true
		}
	}
	return false
}

func now() model.Time { return model.TimeOf(time.Now()) }
