package scontrol

import (
	"cmp"
	"os"
	"slices"
	"strconv"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// listJobs returns all the parts of a listing as one.
func (s *session) listJobs(request *wire.ListJobs) (all *wire.JobList, err error) {
	err = client.List(s.Client, request, func(part *wire.JobList) error {
		if all == nil {
			all = part
		} else {
			all.Jobs = append(all.Jobs, part.Jobs...)
		}
		return nil
	})
	return all, err
}

// findJobs returns the records that a reference names, which are none only for missing tasks of a known job.
func (s *session) findJobs(ref model.JobRef) (*wire.JobList, error) {
	list, err := s.listJobs(&wire.ListJobs{Filter: model.JobFilter{Jobs: []model.JobRef{ref}}, Hidden: true})
	if err == nil && list.Known == 0 {
		if ref.Tasks == nil {
			return list, model.CodeInvalidJobID.Err()
		}
		_, err = s.findJobs(model.JobRef{ID: ref.ID})
	}
	return list, err
}

func (s *session) showJobs(name *string) error {
	if name == nil {
		return s.showAllJobs()
	}
	ref, err := model.ParseJobRef(*name)
	if err != nil || ref.Step != nil || ref.Tasks.Count() > 1 {
		return s.unlessQuiet(cli.Refusal("scontrol_print_job error", model.CodeInvalidJobID.Err()))
	}
	list, err := s.findJobs(ref)
	if err == nil && slices.ContainsFunc(list.Jobs, inLine) { // only then is a forecast worth its cost
		list, err = s.listJobs(&wire.ListJobs{Filter: model.JobFilter{Jobs: []model.JobRef{ref}}, Hidden: true, Forecast: true})
	}
	if s.json && list != nil {
		return slurmjson.Jobs(s.Command, list.Cluster, list.Jobs)
	} else if err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_jobs error", err))
	} else if len(list.Jobs) == 0 {
		return s.notFound("Job", *name)
	}
	if job := list.Jobs[0]; ref.Tasks != nil && job.Array != nil {
		job.Array.Task = ref.Tasks[0].First
	}
	return s.printJobs(list)
}

// inLine reports whether a job waits only for resources.
func inLine(job *model.Job) bool {
	return job.State == model.Pending && (job.Reason == model.ReasonResources || job.Reason == model.ReasonPriority)
}

func (s *session) showAllJobs() error {
	list, err := s.listJobs(&wire.ListJobs{Hidden: s.all, Forecast: true})
	switch {
	case err != nil:
		return s.unlessQuiet(cli.Refusal("slurm_load_jobs error", err))
	case s.json:
		return slurmjson.Jobs(s.Command, list.Cluster, list.Jobs)
	}
	slices.SortFunc(list.Jobs, bySubmission)
	if err := s.printJobs(list); err != nil || len(list.Jobs) > 0 {
		return err
	}
	return s.remark("No jobs in the system")
}

// bySubmission orders jobs by the ID that they were submitted under, and an array's tasks by their indexes.
func bySubmission(a, b *model.Job) int {
	place := func(job *model.Job) uint64 {
		if job.Array == nil {
			return uint64(job.ID) << 32
		}
		return uint64(job.Array.ID)<<32 | uint64(job.Array.Task)
	}
	return cmp.Compare(place(a), place(b))
}

// pageBytes is how much text is collected before it is printed.
const pageBytes = 64 << 10

func (s *session) printJobs(list *wire.JobList) error {
	if err := s.count(len(list.Jobs)); err != nil {
		return err
	}
	p := page{session: s}
	for _, job := range list.Jobs {
		if p.job(job, &list.Cluster); len(p.text) > pageBytes {
			if err := p.flush(); err != nil {
				return err
			}
		}
	}
	return p.flush()
}

func (s *session) showCompleting([]string) error {
	list, err := s.listJobs(&wire.ListJobs{Filter: model.JobFilter{States: []model.JobState{model.Completing}}, Hidden: true})
	if err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_jobs error", err))
	}
	p := page{session: s}
	for _, job := range list.Jobs {
		p.add("JobId=%s EndTime=%s CompletingTime=%s Nodes(COMPLETING)=%s \n",
			job.ID, s.time(job.Ended, "Unknown"), max(s.clock.Now.Sub(job.Ended), 0), describe.NodeList(job))
	}
	return p.flush()
}

// waitJob never has to wait, since a job's nodes are ready when it starts. As in Slurm, a pending job fails it.
func (s *session) waitJob(args []string) error {
	id, err := strconv.ParseUint(args[0], 10, 32)
	if err != nil || id == 0 {
		return rawf("Invalid job_id %s", args[0])
	}
	switch job := s.recordOf(model.JobID(id)); {
	case job == nil:
		s.Infof("Problem running job %d", id)
	case job.State == model.Running || job.State == model.Suspended:
		s.Infof("Nodes are ready for job %d", id)
		return nil
	default:
		s.Infof("Job %d no longer running", id)
	}
	return errFailed
}

// recordOf returns the record with this very ID, or nil if it cannot be had.
func (s *session) recordOf(id model.JobID) *model.Job {
	if list, err := s.findJobs(model.JobRef{ID: id}); err == nil {
		for _, job := range list.Jobs {
			if job.ID == id {
				return job
			}
		}
	}
	return nil
}

func (s *session) write(args []string) error {
	switch {
	case abbreviates(args[0], "config"):
		return unsupported("write config", "slurm.conf is made from the inventory")
	case !abbreviates(args[0], "batch._script"):
		return rawf("invalid write argument:%s", args[0])
	case len(args) == 1:
		return rawf("too few arguments for keyword:write")
	}
	var payload model.Payload
	ref, err := model.ParseJobRef(args[1])
	if err != nil {
		err = model.CodeInvalidJobID.Err()
	} else {
		err = s.Client.Call(&wire.GetScript{Job: ref}, &payload)
	}
	if err != nil {
		s.Report(cli.Refusal("job script retrieval failed", asInvalidUser(err)))
		return nil // as Slurm does: epilogs call this for every job, with or without a script
	}
	file := "slurm-" + ref.ID.String() + ".sh"
	if len(args) == 3 {
		file = args[2]
	}
	if file == "-" {
		_, err := s.Stdout.Write(payload.Script)
		return err
	}
	if err := os.WriteFile(file, payload.Script, 0o666); err != nil {
		return rawf("failed to open file `%s`: %s", file, cli.Strerror(err))
	}
	return s.remark("batch script for job %s written to %s", ref.ID, file)
}
