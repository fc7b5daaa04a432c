package controller

import (
	"sync"
	"sync/atomic"
	"time"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/policy"
	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// planner holds what the scheduler's loop shares with requests.
type planner struct {
	due  chan struct{}
	last atomic.Pointer[pass]

	treeLock sync.Mutex
	tree     policy.Tree

	forecastLock sync.Mutex
	forecastView *state.View
	forecastTill time.Time
	forecasts    map[model.JobID]scheduler.Forecast
}

// pass is the outcome of a scheduling pass, published once the jobs that it started have been committed.
type pass struct {
	view     *state.View // nil before the first
	verdicts map[model.JobID]admission.Verdict
	outdated chan struct{}
}

func newPlanner() *planner {
	p := &planner{due: make(chan struct{}, 1)}
	p.last.Store(&pass{outdated: make(chan struct{})})
	return p
}

// fairShares lets passes and listings use the same fair shares for some seconds.
func (p *planner) fairShares(view *state.View, at model.Time) policy.Tree {
	p.treeLock.Lock()
	defer p.treeLock.Unlock()
	p.tree = p.tree.Renew(view, at)
	return p.tree
}

// wake asks for a pass. Events that come during one share the next.
func (p *planner) wake() { signal(p.due) }

// signal wakes whoever waits on a channel with room for one, unless that is pending already.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (l *leader) input(view *state.View) scheduler.Input {
	links, at := l.links.byPosition(view), now()
	in := scheduler.Input{
		View: view, Now: at, Link: func(i int) scheduler.Link { return links[i] }, InGroups: l.inGroups,
		Policy: policy.New(view, at, l.planner.fairShares),
	}
	if view.Site.Settings.Backfill {
		in.Depth = scheduler.DefaultDepth
	}
	return in
}

func (l *leader) schedule() {
	var cache scheduler.Cache
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-l.planner.due:
		}
		view := l.view()
		in := l.input(view)
		in.Cache = &cache
		start := time.Now()
		plan := scheduler.Run(in)
		l.statistics.countPass(&in, &plan, time.Since(start))
		if !plan.Empty() {
			if _, err := l.ledger.Commit(&state.Command{Start: &plan.Start}); err != nil {
				l.env.Log.Error("cannot start jobs", "error", err)
			}
		}
		close(l.planner.last.Swap(&pass{view: view, verdicts: plan.Verdicts, outdated: make(chan struct{})}).outdated)
	}
}

// forecast returns the expected starts. One that took long to work out serves for a hundred times as long,
// so that polling cannot keep a CPU busy with them.
func (l *leader) forecast(view *state.View) map[model.JobID]scheduler.Forecast {
	p := l.planner
	p.forecastLock.Lock()
	defer p.forecastLock.Unlock()
	if start := time.Now(); start.After(p.forecastTill) && (view != p.forecastView || start.Sub(p.forecastTill) > time.Second) {
		p.forecastView, p.forecasts = view, scheduler.Foresee(l.input(view))
		p.forecastTill = start
		if took := time.Since(start); took > time.Millisecond {
			p.forecastTill = start.Add(100 * took)
		}
	}
	return p.forecasts
}

// presenter adds to jobs what the scheduler knows of them and the log does not.
type presenter struct {
	view      *state.View
	pass      *pass
	explainer func() scheduler.Explainer
	forecasts func() map[model.JobID]scheduler.Forecast // nil if they are not wanted
}

func (l *leader) presenter(forecast bool) *presenter {
	p := &presenter{pass: l.planner.last.Load()}
	p.view = l.view() // after the pass, so that the jobs which it started are running in it
	p.explainer = sync.OnceValue(func() scheduler.Explainer { return scheduler.NewExplainer(l.input(p.view)) })
	if forecast {
		p.forecasts = sync.OnceValue(func() map[model.JobID]scheduler.Forecast { return l.forecast(p.view) })
	}
	return p
}

// judged reports whether the last pass saw a queued job as it is now.
func (p *presenter) judged(job *model.Job) bool {
	return p.pass.view == p.view || p.pass.view != nil && p.pass.view.Job(job.ID) == job
}

func (p *presenter) present(selection state.Selection) *model.Job {
	job := selection.Job
	waits := job.State == model.Pending && job.Hold == model.NotHeld
	if selection.Tasks == nil && !waits {
		return job
	}
	shown := *job
	if selection.Tasks != nil {
		shown.Array = new(*job.Array)
		shown.Array.Waiting = selection.Tasks
	}
	if waits {
		shown.Priority = p.explainer().Priority(job)
	}
	if !state.Queued(job) {
		return &shown
	}
	verdict, found := p.pass.verdicts[job.ID]
	if !found && p.judged(job) {
		verdict = p.explainer().Explain(job)
	}
	shown.Reason, shown.Detail = verdict.Reason, verdict.Detail
	if p.forecasts != nil {
		forecast := p.forecasts()[job.ID]
		shown.Started, shown.Planned = forecast.Start, forecast.NodeList
	}
	return &shown
}
