// Package scancel cancels and signals jobs and steps.
package scancel

import (
	"errors"
	"slices"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Main runs scancel and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes scancel.
func Manual() cli.Manual { return cli.Manual{Options: table().Describe()} }

// cancellation is one run of scancel.
type cancellation struct {
	*cli.Command
	options
	filter model.JobFilter
	// strict makes it a failure to name a job that is unknown or over. Slurm is so whenever it does more
	// than cancel jobs by their IDs.
	strict bool
	status int
}

func run(c *cli.Command) error {
	s := cancellation{Command: c}
	if err := s.parse(); err != nil {
		return err
	}
	steps := slices.ContainsFunc(s.filter.Jobs, func(ref model.JobRef) bool { return ref.Step != nil })
	s.ctld = s.ctld && !s.interactive && !steps
	s.strict = !s.ctld && (s.filters() != "" || s.signal != 0 || s.batch || s.interactive || steps)

	request := wire.ChangeJobs{Filter: s.filter, Change: s.change()}
	if s.interactive || steps || s.verbosity > 0 {
		var err error
		if request.Filter.Jobs, err = s.choose(); err != nil {
			return err
		} else if len(request.Filter.Jobs) == 0 {
			return cli.Status(s.status)
		}
	}
	var reply wire.JobsChanged
	if err := c.Client.Call(&request, &reply); err != nil {
		return s.unanswered(err)
	}
	for _, failure := range asNamed(request.Filter.Jobs, &reply) {
		s.report(failure)
	}
	if s.ctld {
		return nil
	}
	return cli.Status(s.status)
}

func (s *cancellation) parse() error {
	if err := checkVariables(s.Command); err != nil {
		return err
	}
	operands, err := cli.Parse(s.Command, table(), &s.options)
	if err != nil {
		return err
	}
	jobs, err := parseJobs(operands)
	if err != nil {
		return err
	}
	if _, err := s.CheckClusters(s.clusters); err != nil {
		return err
	}
	if s.filter, err = buildFilter(s.Command, &s.options); err != nil {
		return err
	}
	if s.filter.Jobs = jobs; len(jobs) == 0 && s.filters() == "" {
		return errors.New("No job identification provided")
	}
	return nil
}

// unanswered words the failure of the whole request as Slurm does for the first call that it would make.
func (s *cancellation) unanswered(err error) error {
	if s.strict || len(s.filter.Jobs) == 0 {
		return cli.Refusal("slurm_load_jobs error", err)
	}
	for _, ref := range s.filter.Jobs {
		s.Errorf("Kill job error on job id %s: %s", ref, model.CodeOf(err))
	}
	return cli.Status(1)
}

func isGone(code model.Code) bool {
	return code == model.CodeInvalidJobID || code == model.CodeAlreadyDone || code == model.CodeJobFinished
}

// asNamed restates the failures on an array's records as one failure of the reference that named them. Tasks
// that are over count only if the request achieved nothing.
func asNamed(refs []model.JobRef, reply *wire.JobsChanged) (failures []model.JobError) {
	if len(reply.Errors) == 0 {
		return nil
	}
	byID := make(map[model.JobID][]int, len(reply.Errors))
	for i, ref := range refs {
		byID[ref.ID] = append(byID[ref.ID], i)
	}
	reported := map[int]bool{}
	for _, failure := range reply.Errors {
		candidates := byID[failure.Job.ID]
		at := slices.IndexFunc(candidates, func(i int) bool { return refs[i].Covers(failure.Job) })
		if at >= 0 && failure.Job.Step == nil && failure.Job.Tasks.Count() != refs[candidates[at]].Tasks.Count() {
			i := candidates[at]
			if reported[i] || isGone(failure.Code) && len(reply.Errors) < reply.Matched {
				continue
			}
			failure.Job, reported[i] = refs[i], true
		}
		failures = append(failures, failure)
	}
	return failures
}

// report prints the failure on one job or step, and raises the exit status.
func (s *cancellation) report(failure model.JobError) {
	job, code := failure.Job, failure.Code
	gone := isGone(code)
	switch {
	case job.Step != nil && (code == model.CodeAlreadyDone || gone && s.signal != 0):
		// A step may end at any moment, so a signal that misses one is no failure.
	case job.Step != nil:
		if job.Step = nil; code == model.CodeAccessDenied {
			code = model.CodeInvalidUser
		}
		s.Errorf("Kill job error on job step id %s: %s", job, code)
		s.status = max(s.status, statusOf(code))
	case gone && s.strict:
		if len(s.filter.Jobs) > 0 {
			s.missing(job)
		}
	case gone:
		if s.verbosity > 0 {
			s.Errorf("Kill job error on job id %s: %s", job, code)
		}
	default:
		if code == model.CodeJobPending || code == model.CodeJobSuspended || code == model.CodeJobNotRunning {
			code = model.CodeInTransition
		}
		s.Errorf("Kill job error on job id %s: %s", job, code)
		s.status = max(s.status, statusOf(code))
	}
}

// missing reports a job that was named, but is unknown or over.
func (s *cancellation) missing(ref model.JobRef) {
	s.status = max(s.status, 1)
	if s.verbosity < 0 {
		return
	}
	kind := "job"
	if ref.Step != nil {
		kind = "job step"
	}
	s.Errorf("Kill job error on %s id %s: %s", kind, ref, model.CodeInvalidJobID)
}

// statusOf returns the low byte of Slurm's number for an error, which its scancel exits with.
func statusOf(code model.Code) int {
	switch code {
	case model.CodeAccessDenied:
		return 210
	case model.CodeInvalidUser:
		return 218
	case model.CodeInvalidJobID:
		return 225
	case model.CodeInTransition:
		return 228
	}
	return 1
}
