package controller

import (
	"errors"
	"io"
	"slices"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/steplayout"
	"cluster/runtime/wire"
)

// farewell is what an srun says at the end of a stream that holds something.
type farewell struct {
	said chan struct{} // closed once the rest is set
	exit model.ExitStatus
	err  error // io.EOF if srun left without a status; anything else if it may come back
}

// listen waits in the background for srun's farewell. The transport ends the wait when the handler returns.
func (c *call) listen() *farewell {
	f := &farewell{said: make(chan struct{})}
	go func() {
		f.err = c.stream.Receive(&f.exit)
		close(f.said)
	}()
	return f
}

// until waits for a change or a pass, and reports false instead once srun has said farewell.
func (c *call) until(f *farewell, changed, passed <-chan struct{}) (bool, error) {
	select {
	case <-changed:
	case <-passed:
	case <-f.said:
		return false, nil
	case <-c.leader.ctx.Done():
		return false, model.CodeInterrupted.Err()
	}
	return true, nil
}

func (c *call) allocate(request *wire.Allocate) (err error) {
	id := request.Resume
	if id == 0 {
		request.Spec.Batch = false
		if id, err = c.enqueue(&request.Spec, request.As, nil); err != nil {
			return err
		}
	}
	job := c.view().Job(id)
	if job == nil || job.Spec.Batch {
		return model.CodeInvalidJobID.Err()
	}
	if !c.who.MayActOn(job) {
		return model.CodeAccessDenied.Err()
	}
	key := leaseKey{job.Attempt(), wholeJob}
	release := c.leases.hold(key)
	defer func() { release(err == nil) }()

	f := c.listen()
	if over, err := c.followJob(id, request.Immediate, f); over || err != nil {
		if model.CodeOf(err) == model.CodeNodesBusy {
			return errors.Join(err, c.abandon(key))
		}
		return err
	}
	if errors.Is(f.err, io.EOF) {
		return c.abandon(key)
	} else if f.err != nil {
		return f.err
	}
	if _, err := c.ledger.Commit(&state.Command{Finish: &state.Finish{Job: id, Exit: &f.exit}}); err != nil {
		return err
	}
	if job := c.view().Job(id); job != nil {
		return c.stream.Queue(job)
	}
	return nil
}

// followJob tells srun of its job until that is over, or until srun says farewell.
func (c *call) followJob(id model.JobID, immediate bool, f *farewell) (over bool, err error) {
	changed, stop := c.watchers.watch(id)
	defer stop()
	told := model.JobStateCount
	for more := true; more && err == nil; {
		presenter := c.presenter(false)
		job := presenter.view.Job(id)
		var passed <-chan struct{}
		switch {
		case job == nil:
			return true, model.CodeInvalidJobID.Err()
		case job.State.Final():
			return true, c.stream.Queue(job)
		case job.Configuring: // srun hears of it once its nodes have
		case job.State == told || job.State == model.Suspended && told == model.Running:
		case state.Queued(job) && !presenter.judged(job):
			passed = presenter.pass.outdated
		case job.State == model.Pending && immediate:
			return true, model.CodeNodesBusy.Err()
		default:
			told = job.State
			// If this fails, srun's side has ended too, and its farewell tells how.
			_ = c.stream.Send(presenter.present(state.Selection{Job: job}))
		}
		more, err = c.until(f, changed, passed)
	}
	return false, err
}

func (c *call) createStep(request *wire.CreateStep) (err error) {
	job, err := c.findOwn(c.view(), request.Job)
	if err != nil {
		return err
	}
	changed, stop := c.watchers.watch(job.ID)
	defer stop()
	f := c.listen()
	id, err := c.stepFor(request, job.ID, f, changed)
	if err != nil {
		return err
	}
	view := c.view()
	step := view.Step(job.ID, id)
	if step == nil || id == model.BatchStep {
		return model.CodeAlreadyDone.Err()
	}
	key := leaseKey{step.Attempt, id}
	release := c.leases.hold(key)
	defer func() { release(err == nil) }()

	grant, err := c.authority.Grant(step)
	if err != nil {
		return err
	}
	hooks := &view.Site.Settings.Hooks
	_ = c.stream.Send(&wire.StepEvent{Job: view.Job(job.ID), Prolog: hooks.SrunProlog, Epilog: hooks.SrunEpilog, Grant: grant}) // as in followJob
	for more := true; more; {
		if step = c.view().Step(job.ID, id); step == nil || step.Attempt != key.attempt {
			return nil
		}
		if more, err = c.until(f, changed, nil); err != nil {
			return err
		}
	}
	if f.err != nil && !errors.Is(f.err, io.EOF) {
		return f.err
	}
	return c.abandon(key)
}

// stepFor returns the step that srun resumes, or adds one as soon as the job has room for it.
func (c *call) stepFor(request *wire.CreateStep, job model.JobID, f *farewell, changed <-chan struct{}) (model.StepID, error) {
	if request.Resume != nil {
		return *request.Resume, nil
	}
	if request.Spec.Msgsize() > model.MaxSpecBytes {
		return 0, model.CodeTooLarge.Err()
	}
	if result, found, err := c.recall(); found || err != nil {
		return result.Step, err
	}
	for told := false; ; told = true {
		id, err := c.addStep(job, &request.Spec)
		if code := model.CodeOf(err); request.Immediate || code != model.CodeNodesBusy && code != model.CodeDisabled {
			return id, err
		}
		if !told {
			_ = c.stream.Send(&wire.StepEvent{Job: c.view().Job(job)}) // as in followJob
		}
		if more, err := c.until(f, changed, nil); err != nil || !more {
			return 0, model.CodeInterrupted.Err()
		}
	}
}

func (c *call) addStep(id model.JobID, spec *model.StepSpec) (model.StepID, error) {
	lock := &c.stepLocks[int(id)%len(c.stepLocks)]
	lock.Lock()
	defer lock.Unlock()
	view := c.view()
	job := view.Job(id)
	if err := view.StepRefusal(job); err != nil {
		return 0, err
	}
	running := slices.DeleteFunc(slices.Collect(view.Steps(id)), func(step *model.Step) bool { return step.ID == model.BatchStep })
	step, err := steplayout.Place(job, running, spec)
	if err != nil {
		return 0, err
	}
	step.Attempt, step.ID, step.SubmitHost, step.SubmitLine = job.Attempt(), job.NextStep, c.who.Host, spec.SubmitLine
	step.Asked = &spec.Resources
	result, err := c.commit(&state.Command{AddStep: &state.AddStep{Step: step, NextNode: steplayout.NextNode(job, step)}})
	return result.Step, err
}
