package scancel

import (
	"bufio"
	"fmt"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// target is a job record, or one of its steps, that scancel is about to act on.
type target struct {
	ref model.JobRef
	job *model.Job
}

// choose works out the jobs one by one, for the modes that name each, ask about each or act on steps.
func (s *cancellation) choose() ([]model.JobRef, error) {
	if !s.strict && len(s.filter.Jobs) > 0 {
		for _, ref := range s.filter.Jobs {
			if !s.ctld {
				s.Infof("%s", s.announcement(ref.String(), false))
			}
		}
		return s.filter.Jobs, nil
	}
	targets, err := s.findTargets()
	if err != nil {
		return nil, cli.Refusal("slurm_load_jobs error", err)
	}
	if len(targets) == 0 && s.verbosity > 0 && s.filters() != "" {
		s.Errorf("No active jobs match ALL job filters, including: %s", s.filters())
	}
	var chosen []model.JobRef
	answers := bufio.NewScanner(s.Stdin)
	for _, t := range targets {
		if t.ref.Step != nil && t.job.State == model.Pending || s.interactive && !s.confirm(t, answers) {
			continue
		}
		if s.verbosity > 0 {
			s.Infof("%s", s.announcement(t.ref.String(), t.ref.Step != nil))
		}
		chosen = append(chosen, t.ref)
	}
	return chosen, nil
}

// findTargets returns the unfinished jobs that pass the filter, and reports the named ones that are missing.
func (s *cancellation) findTargets() (targets []target, err error) {
	if len(s.filter.Jobs) == 0 {
		jobs, err := s.unfinished(s.filter)
		for _, job := range jobs {
			targets = append(targets, target{job.Ref(), job})
		}
		return targets, err
	}
	for _, ref := range s.filter.Jobs {
		jobs, err := s.unfinished(model.JobFilter{Jobs: []model.JobRef{{ID: ref.ID, Tasks: ref.Tasks}}})
		if err != nil {
			return nil, err
		}
		if len(jobs) == 0 {
			s.missing(ref)
		}
		for _, job := range jobs {
			if s.filter.Match(job) {
				t := target{job.Ref(), job}
				t.ref.Step = ref.Step
				targets = append(targets, t)
			}
		}
	}
	return targets, nil
}

func (s *cancellation) unfinished(filter model.JobFilter) (jobs []*model.Job, err error) {
	err = client.List(s.Client, &wire.ListJobs{Filter: filter, Hidden: true}, func(list *wire.JobList) error {
		for _, job := range list.Jobs {
			if !job.State.Final() {
				jobs = append(jobs, job)
			}
		}
		return nil
	})
	return jobs, err
}

// confirm asks until the answer is yes or no. The end of the input means no.
func (s *cancellation) confirm(t target, answers *bufio.Scanner) bool {
	key := "job_id"
	if t.ref.Step != nil {
		key = "step_id"
	}
	for {
		_, _ = fmt.Fprintf(s.Stdout, "Cancel %s=%s name=%s partition=%s [y/n]? ", key, t.ref, t.job.Spec.Name, t.job.Partition)
		if !answers.Scan() {
			return false
		}
		switch (answers.Text() + " ")[0] {
		case 'y', 'Y':
			return true
		case 'n', 'N':
			return false
		}
	}
}
