package srun

import (
	"errors"
	"fmt"
	"time"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// errInterrupted reports a signal that came while srun waited for resources.
var errInterrupted = errors.New("interrupted")

// How srun and salloc word the refusal of a job.
const (
	srunFailed   = "Unable to allocate resources"
	sallocFailed = "Job submit/allocate failed"
)

// allocate asks for a job of the command's own, and waits until it runs.
func (s *session) allocate() (*lease[model.Job], *model.Job, error) {
	failed := srunFailed
	if s.salloc {
		failed = sallocFailed
	}
	if err := s.o.CheckEmpty(); err != nil {
		return nil, nil, joboptions.Refused(failed, err)
	}
	spec := s.o.Spec
	spec.IO = model.IO{}
	running := func(job *model.Job) bool { return job.State == model.Running || job.State == model.Suspended }
	t := terms[model.Job]{
		request: &wire.Allocate{Spec: spec, Immediate: s.o.Step.Immediate == 1},
		granted: running,
		resume:  func(job *model.Job) wire.Request { return &wire.Allocate{Resume: job.ID} },
	}
	l := hold(s.c.Client, t)
	var queued, last *model.Job
	job, err := wait(s, l, t, func(job *model.Job) {
		if last = job; queued != nil || job.State != model.Pending {
			return
		}
		if queued = job; job.Hold != model.NotHeld {
			s.notef("%s", model.CodeJobHeld)
		}
		if s.salloc {
			s.notef("Pending job allocation %s", job.ID)
		}
		s.notef("job %s queued and waiting for resources", job.ID)
	})
	switch {
	case err == nil && queued != nil:
		s.notef("job %s has been allocated resources", job.ID)
		fallthrough
	case err == nil:
		return l, job, nil
	case errors.Is(err, errInterrupted):
		if queued != nil {
			s.notef("Job allocation %s has been revoked", queued.ID)
		}
		return nil, nil, cli.Status(joboptions.ErrorStatus(s.c))
	case model.CodeOf(err) == model.CodeNodesBusy:
		failed = srunFailed
	case last != nil && last.State == model.Cancelled && s.salloc:
		s.notef("Job allocation %s has been revoked.", last.ID)
		s.notef("Job has been cancelled")
	case last != nil && last.State == model.Cancelled:
		s.notef("Job has been cancelled")
	}
	return nil, nil, s.whenBusy(joboptions.Refused(failed, err))
}

// createStep asks for a step, and waits until the job has room for it.
func (s *session) createStep(job model.JobRef, spec model.StepSpec) (*lease[wire.StepEvent], *wire.StepEvent, error) {
	t := terms[wire.StepEvent]{
		request: &wire.CreateStep{Job: job, Spec: spec, Immediate: s.o.Step.Immediate == 1},
		granted: func(event *wire.StepEvent) bool { return event.Grant != nil },
		resume: func(event *wire.StepEvent) wire.Request {
			step, err := granted(event)
			if err != nil {
				return nil
			}
			return &wire.CreateStep{Job: model.JobRef{ID: step.Attempt.Job}, Resume: &step.ID}
		},
	}
	l := hold(s.c.Client, t)
	waited := false
	// Steps that queue behind each other are normal, so only a long wait is worth a line.
	notice := time.AfterFunc(time.Minute, func() {
		s.notef("Job %s step creation temporarily disabled, retrying (%s)", job, model.CodeNodesBusy)
	})
	event, err := wait(s, l, t, func(*wire.StepEvent) { waited = true })
	noticed := !notice.Stop()
	if err != nil {
		return nil, nil, s.explain(job, &spec, waited, err)
	}
	if step, err := granted(event); err == nil && noticed {
		s.notef("Step created for StepId=%s.%s", step.Attempt.Job, step.ID)
	}
	if asked := spec.Resources.CPUsPerTask; event.Job != nil && !spec.ExternalLauncher {
		if has := event.Job.Spec.Resources.CPUsPerTask; has > 0 && asked > has {
			s.notef("Job step's --cpus-per-task value exceeds that of job (%d > %d). Job step may never run.", asked, has)
		}
	}
	return l, event, nil
}

// granted returns the step of an event's grant.
func granted(event *wire.StepEvent) (*model.Step, error) {
	if event.Grant == nil || event.Job == nil {
		return nil, model.CodeProtocol.Err()
	}
	step := new(model.Step)
	_, err := step.UnmarshalMsg(event.Grant.Step)
	return step, err
}

// wait returns the message that grants a lease, and shows waiting those before it. After an error the lease
// has been given up.
func wait[T any](s *session, l *lease[T], t terms[T], waiting func(*T)) (granted *T, err error) {
	var expired <-chan time.Time
	if s.o.Step.Immediate > 1 {
		expired = time.After(s.o.Step.Immediate.Std())
	}
	for err == nil {
		select {
		case news := <-l.news:
			if t.granted(news) {
				return news, nil
			}
			waiting(news)
		case <-l.done:
			if err = l.err; err == nil {
				err = model.CodeAlreadyDone.Err()
			}
		case <-expired:
			err = model.CodeNodesBusy.Err()
		case <-s.signals:
			err = errInterrupted
		}
	}
	defer l.close()
	l.finish(nil)
	for giveUp := time.After(time.Second); ; {
		select {
		case <-l.news:
			continue
		case <-l.done:
		case <-giveUp:
		}
		return nil, err
	}
}

// await waits for the controller to end a lease, so that whatever srun's caller does next finds the resources
// free. A controller that stays away longer ends the lease by itself.
func (s *session) await(done <-chan struct{}) {
	patience := wire.LeaseGrace.Std()
	if s.hurried {
		patience = time.Second
	}
	select {
	case <-done:
		return
	case <-s.signals:
	case <-time.After(patience):
	}
	s.hurried = true
}

func (s *session) whenBusy(err error) error {
	if model.CodeOf(err) == model.CodeNodesBusy {
		return cli.WithStatus(joboptions.StatusFrom(s.c, "SLURM_EXIT_IMMEDIATE"), err)
	}
	return err
}

// explain words the refusal of a step.
func (s *session) explain(ref model.JobRef, spec *model.StepSpec, waited bool, err error) error {
	switch code := model.CodeOf(err); {
	case errors.Is(err, errInterrupted):
		s.notef("Cancelled pending job step")
		return fmt.Errorf("Unable to create step for job %s: %s", ref, model.CodeAlreadyDone)
	case !waited && !s.ownsJob() && (code == model.CodeInvalidJobID || code == model.CodeJobPending || code == model.CodeAlreadyDone):
		if code == model.CodeAlreadyDone {
			s.c.Errorf("Slurm job %s has expired", ref)
		} else {
			s.c.Errorf("Unable to confirm allocation for job %s: %s", ref, code)
		}
		return cli.Raw(fmt.Sprintf("%s: Check SLURM_JOB_ID environment variable. Expired or invalid job %s", s.c.Name, ref))
	case code == model.CodeNodeConfigUnavailable:
		if job := s.lookUp(ref); job != nil {
			if err := s.checkNodeCount(len(job.Shares), spec); err != nil {
				return err
			}
		}
	}
	return s.whenBusy(fmt.Errorf("Unable to create step for job %s: %w", ref, err))
}

func (s *session) checkNodeCount(allocated int, spec *model.StepSpec) error {
	asked, source := max(spec.Resources.MinNodes, 1), "--nodes"
	if s.o.Inherited("nodes") {
		source = "SLURM_JOB_NUM_NODES"
	}
	if asked > allocated {
		return fmt.Errorf("Only allocated %d nodes asked for %d", allocated, asked)
	} else if spec.Relative != nil && *spec.Relative+asked > allocated {
		return fmt.Errorf("--relative and %s option incompatible with count of allocated nodes (%d+%d>%d)",
			source, *spec.Relative, asked, allocated)
	}
	return nil
}

// impatient returns a client for questions whose answers srun can do without.
func (s *session) impatient() *client.Client { return &client.Client{Socket: s.c.Client.Socket} }

// lookUp returns a job as it is now, or nil if the controller does not say.
func (s *session) lookUp(ref model.JobRef) *model.Job {
	var list wire.JobList
	request := &wire.ListJobs{Filter: model.JobFilter{Jobs: []model.JobRef{ref}}, Hidden: true}
	if s.impatient().Call(request, &list) != nil || len(list.Jobs) == 0 {
		return nil
	}
	return list.Jobs[0]
}
