package state

import (
	"cmp"
	"slices"

	"cluster/runtime/model"
)

type outcome uint8

const (
	unfulfilled outcome = iota
	met
	failed
)

// ResolveDependencies checks that the jobs depended on exist, and marks those that are whole arrays. A job
// that is no longer known has ended, but nobody can tell how.
func (v *View) ResolveDependencies(deps model.Dependencies) (model.Dependencies, error) {
	resolved := model.Dependencies{Any: deps.Any}
	seen := map[model.Dependency]bool{}
	for _, dep := range deps.List {
		_, isArray := v.Tally(dep.Job)
		if isArray && dep.Task == model.NoTask {
			dep.Task = model.EveryTask
		} else if !isArray && dep.Task == model.EveryTask {
			dep.Task = model.NoTask
		}
		needsResult := dep.Kind == model.AfterOK || dep.Kind == model.AfterNotOK || dep.Kind == model.AfterCorr
		if needsResult && dep.Task != model.EveryTask && v.target(dep) == nil {
			return model.Dependencies{}, model.CodeDependency.Err()
		}
		if !seen[dep] {
			seen[dep], resolved.List = true, append(resolved.List, dep)
		}
	}
	return resolved, nil
}

// target returns the one record that a dependency names, or nil.
func (v *View) target(dep model.Dependency) *model.Job {
	if dep.Task == model.NoTask {
		return v.Job(dep.Job)
	}
	return v.Task(dep.Job, dep.Task)
}

// circular reports whether waiting for deps would make a job wait for itself.
func (v *View) circular(job *model.Job, deps model.Dependencies) bool {
	seen := map[model.JobID]bool{}
	for open := slices.Clone(deps.List); len(open) > 0; open = open[1:] {
		ref := model.JobRef{ID: open[0].Job}
		if task := open[0].Task; task != model.NoTask && task != model.EveryTask {
			ref.Tasks = model.TaskSet{{First: task, Last: task, Step: 1}}
		}
		for other := range v.Select(ref) {
			if other.Job.ID == job.ID {
				return true
			}
			if !seen[other.Job.ID] {
				seen[other.Job.ID], open = true, append(open, other.Job.Depends.List...)
			}
		}
	}
	return false
}

// putWithDependencies stores a pending job whose dependencies are new.
func (s *State) putWithDependencies(job *model.Job) {
	corresponds := func(dep model.Dependency) bool { return dep.Kind == model.AfterCorr }
	if !isWaitingTasks(job) || !slices.ContainsFunc(job.Depends.List, corresponds) {
		s.review(job, nil)
		s.watch(job)
		s.putReviewed(job)
		return
	}
	// The tasks whose counterparts have finished go first: the rest are judged by the other array as a whole.
	s.watch(job)
	s.putPending(job)
	for _, dep := range job.Depends.List {
		if corresponds(dep) {
			for _, id := range slices.Collect(under(s.tasks, dep.Job)) {
				s.pairUp(job.ID, s.Job(id))
			}
		}
	}
	s.reviewAndPut(job.ID, nil)
}

func (s *State) watch(job *model.Job) {
	for _, dep := range job.Depends.List {
		if dep.Kind != model.Singleton {
			s.dependents.Insert(pairOf(dep.Job, job.ID))
		}
	}
}

// putReviewed stores a pending job, or cancels it if it can never start and was not to be left waiting.
func (s *State) putReviewed(job *model.Job) {
	old := s.Job(job.ID)
	s.putPending(job)
	if !neverSatisfied(job.Depends) {
		return
	}
	if old == nil || !neverSatisfied(old.Depends) {
		s.mail(job, model.MailInvalidDepend)
	}
	if job.Spec.KillOnInvalidDep.Or(s.Site.Settings.KillInvalidDepend) {
		s.end(edit(job), model.Cancelled, model.ReasonDependencyNeverSatisfied)
	}
}

func neverSatisfied(deps model.Dependencies) bool {
	if deps.Any {
		return len(deps.List) > 0 && !slices.ContainsFunc(deps.List, func(d model.Dependency) bool { return !d.Failed })
	}
	return slices.ContainsFunc(deps.List, func(d model.Dependency) bool { return d.Failed })
}

// settle lets the jobs that have started or finished move those that wait for them, and so on in turn.
func (s *State) settle() {
	for len(s.moved) > 0 {
		moved := s.moved
		s.moved = nil
		s.wakeDependents(moved)
		for _, job := range moved {
			s.wakeNamesake(job)
		}
	}
}

// wakeDependents reviews each dependent once, however many of the jobs that it waits for have moved.
func (s *State) wakeDependents(moved []*model.Job) {
	var keys []pair // of a dependent and a job that it waits for
	for _, job := range moved {
		for _, target := range slices.Compact([]model.JobID{job.ID, job.Family()}) {
			for _, id := range s.dependentsOf(target) {
				s.pairUp(id, job)
				keys = append(keys, pairOf(id, target))
			}
		}
	}
	slices.Sort(keys)
	for keys = slices.Compact(keys); len(keys) > 0; {
		id := keys[0].first()
		var targets []model.JobID
		for ; len(keys) > 0 && keys[0].first() == id; keys = keys[1:] {
			targets = append(targets, model.JobID(keys[0])) // the second of the pair
		}
		s.reviewAndPut(id, targets)
		s.unwatch(id, targets)
	}
}

func (s *State) dependentsOf(target model.JobID) (ids []model.JobID) {
	s.dependents.Ascend(pairOf(target, uint32(0)), func(key pair) bool {
		if key.first() == target {
			ids = append(ids, model.JobID(key)) // the second of the pair
		}
		return key.first() == target
	})
	return ids
}

// unwatch forgets those of some sorted targets that a job no longer waits for.
func (s *State) unwatch(id model.JobID, targets []model.JobID) {
	awaited := make([]bool, len(targets))
	if job := s.Job(id); job != nil && job.State == model.Pending {
		for _, dep := range job.Depends.List {
			if i, found := slices.BinarySearch(targets, dep.Job); found && !dep.Failed {
				awaited[i] = true
			}
		}
	}
	for i, target := range targets {
		if !awaited[i] {
			s.dependents.Delete(pairOf(target, id))
		}
	}
}

// pairUp singles out the waiting task that, by aftercorr, follows a task that has finished.
func (s *State) pairUp(id model.JobID, other *model.Job) {
	job := s.Job(id)
	if job == nil || job.State != model.Pending || !isWaitingTasks(job) || !isTask(other) || !other.Finished() ||
		!job.Array.Waiting.Has(other.Array.Task) {
		return
	}
	follows := func(dep model.Dependency) bool { return dep.Kind == model.AfterCorr && dep.Job == other.Array.ID }
	if !slices.ContainsFunc(job.Depends.List, follows) {
		return
	}
	if job = s.singleOut(job, other.Array.Task); job != nil {
		s.review(job, nil)
		s.putReviewed(job)
	}
}

func (s *State) reviewAndPut(id model.JobID, targets []model.JobID) {
	old := s.Job(id)
	if old == nil || old.State != model.Pending || len(old.Depends.List) == 0 {
		return
	}
	switch job := edit(old); {
	case !s.review(job, targets):
	case len(job.Depends.List) > 0 && neverSatisfied(job.Depends) == neverSatisfied(old.Depends):
		// It waits as before. A record for the accounts would keep and send the whole list for each item met.
		s.jobs.Set(id, job)
		move(s.timers, s.timerOf(old), s.timerOf(job))
	default:
		s.putReviewed(job)
	}
}

// review judges a job's dependencies on some sorted targets, or all if that is nil, and reports whether any
// changed.
func (s *State) review(job *model.Job, targets []model.JobID) (changed bool) {
	old := job.Depends.List
	var left []model.Dependency // from the first change on
	for i, dep := range old {
		result := unfulfilled
		if _, concerned := slices.BinarySearch(targets, dep.Job); !dep.Failed && (targets == nil || concerned) {
			result = s.judge(job, &dep)
			dep.Failed = result == failed
		}
		if result == met && job.Depends.Any {
			job.Depends = model.Dependencies{}
			return true
		}
		if !changed && (result == met || dep != old[i]) {
			changed, left = true, append(make([]model.Dependency, 0, len(old)), old[:i]...)
		}
		if changed && result != met {
			left = append(left, dep)
		}
	}
	if changed {
		job.Depends.List = left
	}
	return changed
}

// judge decides one dependency. For a delay that has begun to run, it sets Due.
func (s *State) judge(job *model.Job, dep *model.Dependency) outcome {
	if dep.Kind == model.Singleton {
		return s.judgeSingleton(job)
	}
	progress := s.progressOf(job, *dep)
	switch {
	case dep.Kind == model.After && dep.Due == 0 && progress.started == 0:
		return unfulfilled
	case dep.Kind == model.After:
		if dep.Due = cmp.Or(dep.Due, progress.started.Add(dep.Delay)); dep.Due > s.now {
			return unfulfilled
		}
		return met
	case !progress.finished:
		return unfulfilled
	case dep.Kind == model.AfterAny || dep.Kind == model.AfterBurstBuffer || progress.ok != (dep.Kind == model.AfterNotOK):
		return met
	}
	return failed
}

// progress is how far the job or jobs of a dependency have come.
type progress struct {
	started  model.Time
	finished bool
	ok       bool
}

func (s *State) progressOf(job *model.Job, dep model.Dependency) progress {
	if dep.Kind == model.AfterCorr && dep.Task == model.EveryTask && isTask(job) && s.Task(dep.Job, job.Array.Task) != nil {
		dep.Task = job.Array.Task
	}
	if tally, found := s.Tally(dep.Job); found && dep.Task == model.EveryTask {
		p := progress{finished: tally.Unfinished == 0, ok: tally.WorstState == model.Completed}
		if tally.Pending == 0 {
			p.started = s.now
		}
		return p
	}
	other := s.target(dep)
	if other == nil || other.ID == job.ID && other.Serial == job.Serial && !isWaitingTasks(other) {
		return progress{started: 1, finished: true} // gone long ago
	}
	p := progress{finished: other.Finished(), ok: other.State == model.Completed}
	if other.State != model.Pending {
		p.started = other.Started
	}
	return p
}

// namesake orders one user's unfinished jobs of one name: those that have started, then the oldest.
type namesake struct {
	user    model.UID
	name    string
	pending bool
	family  model.JobID
	job     model.JobID
}

func namesakeOf(job *model.Job) namesake {
	if job == nil || job.Finished() {
		return namesake{}
	}
	return namesake{job.Owner.UID, job.Spec.Name, job.State == model.Pending, job.Family(), job.ID}
}

func (a namesake) less(b namesake) bool {
	switch {
	case a.user != b.user:
		return a.user < b.user
	case a.name != b.name:
		return a.name < b.name
	case a.pending != b.pending:
		return b.pending
	}
	return pairOf(a.family, a.job) < pairOf(b.family, b.job)
}

// firstNamesakes calls visit for a job's unfinished namesakes in order, until it returns false.
func (s *State) firstNamesakes(job *model.Job, visit func(namesake) bool) {
	s.namesakes.Ascend(namesake{user: job.Owner.UID, name: job.Spec.Name}, func(other namesake) bool {
		return other.user == job.Owner.UID && other.name == job.Spec.Name && visit(other)
	})
}

func (s *State) judgeSingleton(job *model.Job) outcome {
	if job.Hold != model.NotHeld {
		return unfulfilled
	}
	result := met
	s.firstNamesakes(job, func(other namesake) bool {
		if other.family != job.Family() && (!other.pending || other.family < job.Family()) {
			result = unfulfilled
		}
		return other.family == job.Family() && !other.pending
	})
	return result
}

// wakeNamesake reviews the submission that has become the first of a job's name.
func (s *State) wakeNamesake(job *model.Job) {
	var ids []model.JobID
	var first model.JobID
	s.firstNamesakes(job, func(other namesake) bool {
		first = cmp.Or(first, other.family)
		next := other.family == first && len(s.Job(other.job).Depends.List) > 0
		if next {
			ids = append(ids, other.job)
		}
		return next
	})
	for _, id := range ids {
		s.reviewAndPut(id, nil)
	}
}
