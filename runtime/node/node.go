// Package node is the daemon of a compute host. It takes jobs from the controller and steps from srun, hands
// each batch script and step to a shepherd, and reports how they end.
//
// It keeps nothing that it cannot learn again from the spool and the controller, so it may be killed at any
// moment. One mutex guards its state and is never held across a wait; each step that runs has a goroutine.
package node

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cluster/runtime/daemon"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/shepherd/link"
	"cluster/runtime/shepherd/spool"
	"cluster/runtime/wire"
)

// Options are the node daemon's own.
type Options struct {
	// LocalBootID, if set, makes this a node of a local cluster, which shares its machine: it believes the
	// configuration, confines nothing, starts shepherds by itself, and kills its jobs when it stops.
	LocalBootID string
	// JobSocket is the relay that a local cluster's jobs use; by default the node's own.
	JobSocket string
	// JobPath is the folder of the commands, for a local cluster's jobs that do not inherit PATH.
	JobPath string
	// Shepherd is the path of cluster-shepherd; by default it lies beside this program.
	Shepherd string
}

// Declare adds the options to a command line.
func (o *Options) Declare(flags *flag.FlagSet) {
	flags.StringVar(&o.LocalBootID, "local-boot-id", "", "be a node of a local cluster, whose run has this `ID`")
	flags.StringVar(&o.JobSocket, "job-socket", "", "in a local cluster, the `socket` of the relay that jobs use")
	flags.StringVar(&o.JobPath, "job-path", "", "in a local cluster, the `folder` of the commands that jobs use")
}

func (o *Options) local() bool { return o.LocalBootID != "" }

type node struct {
	*daemon.Env
	options  Options
	bootID   string
	started  time.Time
	spool    spool.Folder
	pool     *pool
	confiner func() *confiner
	// lifetime ends when the steps' goroutines are to leave their shepherds.
	lifetime context.Context
	steps    sync.WaitGroup

	mutex     sync.Mutex
	setup     *wire.Setup
	host      *link.Host // follows from setup
	attempts  map[model.Attempt]*attempt
	forgotten []model.Attempt // the latest, so that a late srun need not wait for their Start
	arrived   chan struct{}   // closed and replaced when attempts changes while someone waits; else nil
	unsent    wire.Reports
	news      chan struct{} // signals unsent
	stopping  bool

	reconfigured chan struct{} // signals setup
}

// Run serves until ctx ends. On an installed host, jobs go on without it.
func (o Options) Run(ctx context.Context, env *daemon.Env) error {
	lifetime, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	n, err := open(ctx, lifetime, o, env)
	if err != nil {
		return err
	}
	defer n.pool.close()
	defer n.steps.Wait()
	defer leave()
	if err := n.recover(); err != nil {
		return fmt.Errorf("find the steps of the last daemon: %w", err)
	}
	if err := n.pool.warm(); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var session sync.WaitGroup
	session.Go(func() {
		n.checkHealth(ctx) // before any job can come
		session.Go(func() { n.keepHealthy(ctx) })
		n.keepSession(ctx)
	})
	env.Ready()
	err = env.Serve(ctx, func(user model.UID, host string) bool { return n.hasJob(ctx, user, host) }, n.handle)
	stop()
	session.Wait()
	if o.local() {
		n.killAll()
	}
	return err
}

func open(ctx, lifetime context.Context, options Options, env *daemon.Env) (n *node, err error) {
	n = &node{
		Env: env, options: options, started: time.Now(), spool: spool.Folder(env.Root.Spool()), lifetime: lifetime,
		attempts: map[model.Attempt]*attempt{}, news: make(chan struct{}, 1), reconfigured: make(chan struct{}, 1),
	}
	if n.bootID, err = bootID(&options); err != nil {
		return nil, err
	}
	if err := n.spool.Make(); err != nil {
		return nil, err
	}
	if options.Shepherd == "" {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		options.Shepherd = filepath.Join(filepath.Dir(self), paths.ShepherdProgram)
	}
	holder := 0
	if !options.local() {
		if holder, err = awaitHolder(ctx, n.spool); err != nil {
			return nil, err
		}
	}
	n.confiner = sync.OnceValue(func() *confiner { return newConfiner(holder, n.Log) })
	n.pool = newPool(options.Shepherd, n.spool, !options.local(), n.Log)
	setup := &wire.Setup{Settings: env.Config.Settings}
	for _, config := range env.Config.Nodes {
		if config.Name == env.Host {
			setup.Node = config
		}
	}
	n.configure(setup)
	return n, nil
}

func (n *node) configure(setup *wire.Setup) {
	settings := &setup.Settings
	n.setup = setup
	signal(n.reconfigured)
	n.host = &link.Host{
		Cluster: settings.ClusterName, Node: n.Host, BootID: n.bootID, Gres: setup.Node.Gres, Conf: n.Root.SlurmConf(),
		KillWait: settings.KillWait, JobFileAppend: settings.JobFileAppend, PropagateLimits: settings.PropagateLimits,
		Socket: n.options.JobSocket, CommandFolder: n.options.JobPath, GatherInterval: settings.GatherInterval,
		TaskProlog: settings.Hooks.TaskProlog, TaskEpilog: settings.Hooks.TaskEpilog,
	}
	if n.options.local() && n.host.Socket == "" {
		n.host.Socket = n.Root.Socket()
	}
}

func (n *node) currentSetup() *wire.Setup {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.setup
}

func (n *node) confines() bool { return !n.options.local() && n.currentSetup().Settings.Confine }

// killAll ends every job as if the node had failed, and waits for its processes.
func (n *node) killAll() {
	const patience = 10 * time.Second
	var ends []<-chan struct{}
	n.mutex.Lock()
	n.stopping = true
	for _, a := range n.attempts {
		a.end(model.NodeFail)
		for _, s := range a.running {
			s.notify()
			ends = append(ends, s.done)
		}
	}
	n.mutex.Unlock()
	giveUp := time.After(patience)
	for _, done := range ends {
		select {
		case <-done:
		case <-giveUp:
			n.Log.Error("some processes cannot be killed")
			return
		}
	}
}

// signal leaves a note on a channel with room for one.
func signal(note chan<- struct{}) {
	select {
	case note <- struct{}{}:
	default:
	}
}
