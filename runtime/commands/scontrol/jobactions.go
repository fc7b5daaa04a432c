package scontrol

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// jobList is an argument that names jobs.
type jobList struct {
	text  string
	refs  []model.JobRef
	valid bool
}

// parseJobList reads a list such as 12,13_2,14_[1-3],[20-25].
func parseJobList(text string) jobList {
	list := jobList{text: text}
	for _, item := range model.SplitJobRefs(text) {
		words := []string{item}
		if strings.Contains(item, "[") && !strings.Contains(item, "_") {
			var err error
			if words, err = hostlist.Expand(item); err != nil {
				return jobList{text: text}
			}
		}
		for _, word := range words {
			ref, err := model.ParseJobRef(word)
			if err != nil || ref.Step != nil || len(list.refs) >= hostlist.MaxNames {
				return jobList{text: text}
			}
			list.refs = append(list.refs, ref)
		}
	}
	list.valid = true
	return list
}

// isHold reports whether an action is one of those that take job names.
func isHold(action model.JobAction) bool {
	return action == model.ActionHold || action == model.ActionUserHold || action == model.ActionRelease
}

// actOnJobs carries out hold, release, requeue, suspend and their kin.
func (s *session) actOnJobs(action model.JobAction, args []string) error {
	request := wire.ChangeJobs{Change: model.JobChange{Action: action}}
	requeues := action == model.ActionRequeue || action == model.ActionRequeueHold
	var lists []jobList
	for _, arg := range args {
		key, value, assigns := strings.Cut(arg, "=")
		switch {
		case requeues && abbreviates(arg, "incomplete"):
			request.Filter.States = []model.JobState{model.Running, model.Suspended}
		case requeues && abbreviates(key, "state") && abbreviates(value, "specialexit se"):
			return unsupported("State=SpecialExit", "use requeuehold alone")
		case assigns && isHold(action) && abbreviates(key, "name jobname"):
			list, err := s.jobsNamed(value, nil)
			if err != nil {
				return err
			}
			lists = append(lists, list)
		case assigns && abbreviates(key, "job jobid"):
			lists = append(lists, parseJobList(value))
		default:
			lists = append(lists, parseJobList(arg))
		}
	}
	return s.changeJobs(&request, lists)
}

// jobsNamed lists the unfinished jobs that have a name, of all users or of some.
func (s *session) jobsNamed(name string, users []model.UID) (jobList, error) {
	list := jobList{text: name, valid: true}
	found, err := s.listJobs(&wire.ListJobs{Filter: model.JobFilter{Names: []string{name}, Users: users}, Hidden: true})
	if err != nil {
		return list, s.unlessQuiet(cli.Refusal("slurm_load_jobs error", err))
	}
	for _, job := range found.Jobs {
		if !job.State.Final() {
			list.refs = append(list.refs, job.Ref())
		}
	}
	return list, nil
}

// changeJobs makes one request for all the lists, and reports on each as Slurm does with a request for each job.
func (s *session) changeJobs(request *wire.ChangeJobs, lists []jobList) error {
	for _, list := range lists {
		request.Filter.Jobs = append(request.Filter.Jobs, list.refs...)
	}
	report := jobReport{session: s, change: &request.Change, unreported: map[model.JobID][]model.JobError{}}
	if len(request.Filter.Jobs) > 0 { // without any, the filter would select every job
		var reply wire.JobsChanged
		if err := s.Client.Call(request, &reply); err != nil {
			for _, ref := range request.Filter.Jobs {
				reply.Errors = append(reply.Errors, model.JobError{Job: ref, Code: model.CodeOf(err)})
			}
		}
		for _, failure := range s.asNamed(request.Filter.Jobs, reply.Errors) {
			report.unreported[failure.Job.ID] = append(report.unreported[failure.Job.ID], failure)
		}
	}
	for _, list := range lists {
		report.onList(list)
	}
	for _, id := range slices.Sorted(maps.Keys(report.unreported)) {
		report.onTasks(model.JobRef{ID: id}, report.unreported[id], false)
	}
	if report.failed {
		return errFailed
	}
	return nil
}

// asNamed restates the failures of array tasks that were named by job IDs of their own.
func (s *session) asNamed(refs []model.JobRef, failures []model.JobError) []model.JobError {
	if len(failures) == 0 {
		return nil
	}
	named := make(map[model.JobID]bool, len(refs))
	for _, ref := range refs {
		named[ref.ID] = true
	}
	for i, failure := range failures {
		if named[failure.Job.ID] {
			continue
		}
		if list, err := s.findJobs(failure.Job); err == nil && len(list.Jobs) == 1 && named[list.Jobs[0].ID] {
			failures[i].Job = model.JobRef{ID: list.Jobs[0].ID}
		}
	}
	return failures
}

// jobReport prints the failures of one change.
type jobReport struct {
	*session
	change     *model.JobChange
	unreported map[model.JobID][]model.JobError
	failed     bool
}

func (r *jobReport) say(format string, args ...any) {
	if r.failed = true; !r.quiet {
		r.Report(rawf(format, args...))
	}
}

func (r *jobReport) onList(list jobList) {
	last := model.CodeOK
	if !list.valid {
		last = model.CodeInvalidJobID
		r.say("%s for job %s", last, list.text)
	}
	for _, ref := range list.refs {
		var failures []model.JobError
		r.unreported[ref.ID] = slices.DeleteFunc(r.unreported[ref.ID], func(failure model.JobError) bool {
			if ref.Covers(failure.Job) {
				failures = append(failures, failure)
			}
			return ref.Covers(failure.Job)
		})
		if len(failures) > 0 {
			last = cmp.Or(r.onJob(ref, failures), last)
		}
	}
	if last != model.CodeOK && isHold(r.change.Action) {
		r.say("slurm_suspend error: %s", last)
	}
}

// onJob reports on one reference. It returns the code if the job was refused as a whole, not task by task.
func (r *jobReport) onJob(ref model.JobRef, failures []model.JobError) model.Code {
	code, action := failures[0].Code, r.change.Action
	forbidden := code == model.CodeAccessDenied && (action == model.ActionSuspend || action == model.ActionResume)
	if failures[0].Job.Tasks != nil && !forbidden {
		r.onTasks(ref, failures, action != model.ActionUpdate)
		return model.CodeOK
	}
	if update := r.change.Update; update != nil && update.ArrayThrottle != nil && code == model.CodeInvalidArray {
		r.Errorf("Update of ArrayTaskThrottle is only allowed on ArrayJobId")
		code = model.CodeNotSupported
	}
	r.say("%s for job %s", code, ref)
	return code
}

// onTasks prints a line for each outcome among an array's tasks, which may include success.
func (r *jobReport) onTasks(ref model.JobRef, failures []model.JobError, withSuccess bool) {
	tasks := map[model.Code][]model.TaskID{}
	failed := map[model.TaskID]bool{}
	for _, failure := range failures {
		for task := range failure.Job.Tasks.All() {
			tasks[failure.Code], failed[task] = append(tasks[failure.Code], task), true
		}
	}
	if withSuccess && tasks[model.CodeUnavailable] == nil {
		if list, err := r.findJobs(ref); err == nil {
			for _, job := range list.Jobs {
				for task := range job.Ref().Tasks.All() {
					if !failed[task] {
						tasks[model.CodeOK] = append(tasks[model.CodeOK], task)
					}
				}
			}
		}
	}
	for _, indexes := range tasks {
		slices.Sort(indexes)
	}
	for _, code := range slices.SortedFunc(maps.Keys(tasks), func(a, b model.Code) int { return cmp.Compare(tasks[a][0], tasks[b][0]) }) {
		r.say("%s_%s: %s", ref.ID, model.AppendRanges(nil, slices.Values(slices.Compact(tasks[code]))), code)
	}
}
