package node

import (
	"errors"
	"time"

	"cluster/runtime/hook"
	"cluster/runtime/jobenv"
	"cluster/runtime/model"
)

// errProlog is why the steps of a job whose prolog has failed do not start.
var errProlog = errors.New("the prolog failed")

// hooks is how far an attempt's prolog and epilog have got. The node's mutex guards it.
type hooks struct {
	prolog        chan struct{} // nil until the prolog starts, and closed when it has ended
	prologOver    bool          // this daemon or an earlier one has run it
	epilogStarted bool
	busy          bool // one of the two runs
	failures      []model.HookFailure
}

// hookSet describes a run of programs on this node. The caller holds the mutex.
func (n *node) hookSet(patterns []string, context string, job *model.Job) hook.Set {
	host := &jobenv.Host{Cluster: n.host.Cluster, Node: n.Host, Gres: n.host.Gres, Conf: n.host.Conf, Socket: n.host.Socket}
	return hook.Set{
		Patterns: patterns, Conf: n.host.Conf, Timeout: n.setup.Settings.Hooks.Timeout.Std(),
		Env: jobenv.ForHook(context, host, n.host.CommandFolder, job),
	}
}

// startProlog starts an attempt's prolog, if it has one that has not been started. The caller holds the mutex.
func (n *node) startProlog(a *attempt) {
	patterns := n.setup.Settings.Hooks.Prolog
	if len(patterns) == 0 || a.hooks.prolog != nil || a.hooks.prologOver {
		a.hooks.prologOver = a.hooks.prolog == nil || a.hooks.prologOver
		return
	}
	a.hooks.prolog = make(chan struct{})
	n.runHook(a, n.hookSet(patterns, "prolog_slurmd", a.job), false)
}

// awaitProlog returns once a step may start.
func (n *node) awaitProlog(a *attempt) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if ended := a.hooks.prolog; ended != nil && !a.hooks.prologOver {
		n.mutex.Unlock()
		select {
		case <-ended:
		case <-n.lifetime.Done():
		}
		n.mutex.Lock()
	}
	if len(a.hooks.failures) > 0 {
		return errProlog
	}
	return n.lifetime.Err()
}

// heldByHooks reports whether an attempt that has ended must stay for a hook, and starts its epilog when that
// is due. The caller holds the mutex.
func (n *node) heldByHooks(a *attempt) bool {
	patterns := n.setup.Settings.Hooks.Epilog
	if len(patterns) == 0 || a.hooks.busy || a.hooks.epilogStarted || a.released || a.job == nil || n.stopping {
		return a.hooks.busy
	}
	job := *a.job
	job.Exit, job.DerivedExit, job.Ended = a.control.Exit, a.control.DerivedExit, model.TimeOf(time.Now())
	for id, s := range a.steps { // the controller may not have heard of these yet
		if id == model.BatchStep {
			job.Exit = s.result.Exit
		} else {
			job.DerivedExit = job.DerivedExit.Worse(s.result.Exit)
		}
	}
	a.hooks.epilogStarted = true
	n.runHook(a, n.hookSet(patterns, "epilog_slurmd", &job), true)
	return true
}

// runHook runs a prolog or epilog in the background. One that the daemon's end cuts short is left to the next.
func (n *node) runHook(a *attempt, set hook.Set, epilog bool) {
	a.hooks.busy = true
	n.steps.Go(func() {
		err := set.Run(n.lifetime)
		if n.lifetime.Err() != nil {
			return
		}
		n.mutex.Lock()
		defer n.mutex.Unlock()
		if err != nil {
			n.Log.Error("a prolog or epilog failed", "job", a.id.Job, "error", err)
			failure := model.HookFailure{Attempt: a.id, Epilog: epilog}
			a.hooks.failures, n.unsent.Failures = append(a.hooks.failures, failure), append(n.unsent.Failures, failure)
			signal(n.news)
		}
		if a.hooks.busy = false; !epilog {
			a.hooks.prologOver = true
			close(a.hooks.prolog)
		}
		n.settle(a)
	})
}
