package controller

import (
	"context"
	"sync"

	"cluster/runtime/controller/jobcomp"
	"cluster/runtime/controller/state"
	"cluster/runtime/hook"
	"cluster/runtime/jobenv"
	"cluster/runtime/model"
)

// mostHooks is how many of PrologSlurmctld, and as many of EpilogSlurmctld, run at once.
const mostHooks = 64

// jobQueue holds jobs for a worker. It has at most an entry for each job that the state has had, and shares
// the state's records.
type jobQueue struct {
	lock sync.Mutex
	jobs []*model.Job
	due  chan struct{}
}

func newJobQueue() *jobQueue { return &jobQueue{due: make(chan struct{}, 1)} }

func (q *jobQueue) post(jobs ...*model.Job) {
	if len(jobs) == 0 {
		return
	}
	q.lock.Lock()
	q.jobs = append(q.jobs, jobs...)
	q.lock.Unlock()
	signal(q.due)
}

// serve passes on the jobs in batches, the last of them after ctx has ended.
func (q *jobQueue) serve(ctx context.Context, work func([]*model.Job)) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-q.due:
		}
		q.lock.Lock()
		jobs := q.jobs
		q.jobs = nil
		q.lock.Unlock()
		if len(jobs) > 0 {
			work(jobs)
		}
	}
}

// hookQueues are the jobs that wait for the controller's prolog, its epilog and the completion log.
type hookQueues struct{ prologs, epilogs, completions *jobQueue }

func newHookQueues() hookQueues { return hookQueues{newJobQueue(), newJobQueue(), newJobQueue()} }

func (h hookQueues) post(view *state.View, effects *state.Effects) {
	h.prologs.post(effects.Configuring...)
	if len(effects.Ended) > 0 && len(view.Site.Settings.Hooks.ControllerEpilog) > 0 {
		h.epilogs.post(effects.Ended...)
	}
	if len(effects.Ended) > 0 && view.Site.Settings.Hooks.CompletionLog != "" {
		h.completions.post(effects.Ended...)
	}
}

// runHooks serves the queues until the term ends. It starts again the prologs that the last term left.
func (l *leader) runHooks(unfinished *state.View) {
	for job := range unfinished.Jobs() {
		if job.Configuring && !job.Completing && job.Active() {
			l.hooks.prologs.post(job)
		}
	}
	var workers sync.WaitGroup
	workers.Go(func() { l.sideBySide(l.hooks.prologs, l.runProlog) })
	workers.Go(func() { l.sideBySide(l.hooks.epilogs, l.runEpilog) })
	l.hooks.completions.serve(l.ctx, func(jobs []*model.Job) {
		if err := jobcomp.Append(l.view().Site.Settings, jobs); err != nil {
			l.env.Log.Error("cannot write the job completion log", "jobs", len(jobs), "error", err)
		}
	})
	workers.Wait()
}

func (l *leader) sideBySide(queue *jobQueue, run func(*model.Job)) {
	var running sync.WaitGroup
	defer running.Wait()
	turns := make(chan struct{}, mostHooks)
	queue.serve(l.ctx, func(jobs []*model.Job) {
		for _, job := range jobs {
			if turns <- struct{}{}; l.ctx.Err() != nil {
				<-turns
				return
			}
			running.Go(func() { run(job); <-turns })
		}
	})
}

func (l *leader) runProlog(job *model.Job) {
	failed := !l.runHook(l.view().Site.Settings.Hooks.ControllerProlog, "prolog_slurmctld", job)
	if l.ctx.Err() != nil {
		return
	}
	if _, err := l.ledger.Commit(&state.Command{EndProlog: &state.EndProlog{Attempt: job.Attempt(), Failed: failed}}); err != nil {
		l.env.Log.Error("cannot record the end of a prolog", "job", job.ID, "error", err)
	}
}

func (l *leader) runEpilog(job *model.Job) {
	if len(job.Shares) > 0 {
		l.runHook(l.view().Site.Settings.Hooks.ControllerEpilog, "epilog_slurmctld", job)
	}
}

// runHook reports whether the programs succeeded.
func (l *leader) runHook(patterns []string, context string, job *model.Job) bool {
	settings := l.view().Site.Settings
	host := &jobenv.Host{Cluster: settings.ClusterName, Conf: l.env.Root.SlurmConf(), Socket: l.env.Root.Socket()}
	set := hook.Set{Patterns: patterns, Conf: host.Conf, Timeout: settings.Hooks.Timeout.Std(), Env: jobenv.ForHook(context, host, "", job)}
	err := set.Run(l.ctx)
	if err != nil {
		l.env.Log.Error("a prolog or epilog failed", "job", job.ID, "error", err)
	}
	return err == nil
}
