package controller

import (
	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func (c *call) submit(request *wire.Submit) error {
	request.Spec.Batch = true
	switch payload := &request.Payload; {
	case len(payload.Script) > model.MaxScriptBytes || len(payload.Env) > model.MaxEnvBytes:
		return model.CodeTooLarge.Err()
	case request.TestOnly:
		return c.testOnly(request)
	case len(payload.Script) == 0:
		return model.CodeScriptMissing.Err()
	}
	id, err := c.enqueue(&request.Spec, request.As, &request.Payload)
	if err != nil {
		return err
	}
	return c.stream.Queue(&wire.Submitted{ID: id, Cluster: c.view().Site.Settings.ClusterName})
}

// enqueue admits a job and commits it. Admission stays outside the log, so that replaying it under other
// rules can never refuse a job that was acknowledged.
func (c *call) enqueue(spec *model.JobSpec, as *wire.Caller, payload *model.Payload) (model.JobID, error) {
	if result, found, err := c.recall(); found || err != nil {
		return result.Job, err
	}
	job, err := c.admit(spec, as)
	if err != nil {
		return 0, err
	}
	result, err := c.commit(&state.Command{Submit: &state.Submit{Job: job, Payload: payload}})
	return result.Job, err
}

func (c *call) admit(spec *model.JobSpec, as *wire.Caller) (*model.Job, error) {
	submitter, err := c.who.Submitter(as)
	if err != nil {
		return nil, err
	}
	owner := c.env.Users.Owner(c.ctx, submitter.UID, submitter.GID)
	view := c.view()
	by := admission.Submitter{Admin: c.who.Operator(), InGroups: c.inGroups, Reservation: view.Reservation(spec.Reservation)}
	return admission.Admit(view.Site, spec, owner, by, now())
}

func (l *leader) inGroups(owner model.Owner, groups []string) bool {
	for _, name := range groups {
		group, err := l.env.Users.Group(l.ctx, name)
		if err == nil && group.Group != "" && l.env.Users.InGroup(l.ctx, owner.UID, group.GID) {
			return true
		}
	}
	return false
}

func (c *call) testOnly(request *wire.Submit) error {
	job, err := c.admit(&request.Spec, request.As)
	if err != nil {
		return err
	}
	view := c.view()
	if _, err := view.ResolveDependencies(job.Depends); err != nil {
		return err
	}
	if err := view.CheckSubmitLimits(job, nil, now()); err != nil {
		return err
	}
	job.ID = view.NextJobID()
	forecast, code := scheduler.Try(c.input(view), job)
	if code != model.CodeOK {
		return code.Err()
	}
	return c.stream.Queue(&wire.Submitted{ID: job.ID, Cluster: view.Site.Settings.ClusterName, Forecast: &wire.Forecast{
		Start: forecast.Start, CPUs: model.TotalOf(forecast.Shares).CPUs, NodeList: forecast.NodeList, Partition: forecast.Partition,
	}})
}

func (c *call) waitJob(request *wire.WaitJob) error {
	changed, stop := c.watchers.watch(request.ID)
	defer stop()
	for {
		view := c.view()
		tally, isArray := view.Tally(request.ID)
		switch job := view.Job(request.ID); {
		case job != nil && !c.sight(view).Sees(job.Owner.UID, job.Spec.Account):
			return model.CodeAccessDenied.Err()
		case isArray && tally.Unfinished == 0:
			return c.stream.Queue(&wire.JobEnded{State: tally.WorstState, Exit: tally.WorstExit})
		case !isArray && job == nil:
			return model.CodeInvalidJobID.Err()
		case !isArray && job.Finished():
			return c.stream.Queue(&wire.JobEnded{State: job.State, Exit: job.Exit})
		}
		if err := c.await(changed, nil); err != nil {
			return err
		}
	}
}

// findOwn returns the one job that a reference means, if the caller may act on it.
func (c *call) findOwn(view *state.View, ref model.JobRef) (*model.Job, error) {
	if err := checkRefs(ref); err != nil {
		return nil, err
	}
	job := view.One(ref)
	if job == nil {
		return nil, model.CodeInvalidJobID.Err()
	}
	if !c.who.MayActOn(job) {
		return nil, model.CodeAccessDenied.Err()
	}
	return job, nil
}

// checkRefs refuses references that no command would send, before they reach the state.
func checkRefs(refs ...model.JobRef) error {
	tasks := 0
	for _, ref := range refs {
		if !ref.Tasks.Valid() {
			return model.CodeInvalidArray.Err()
		}
		if tasks += ref.Tasks.Count(); tasks > 2*int(model.MaxTaskID) {
			return model.CodeTooLarge.Err()
		}
	}
	return nil
}

func (c *call) getScript(request *wire.GetScript) error {
	view := c.view()
	job, err := c.findOwn(view, request.Job)
	if err != nil {
		return err
	}
	if !job.Spec.Batch {
		return model.CodeScriptMissing.Err()
	}
	return c.stream.Queue(&model.Payload{Script: view.Payload(job).Script})
}

func (c *call) changeJobs(request *wire.ChangeJobs) error {
	if err := checkRefs(request.Filter.Jobs...); err != nil {
		return err
	}
	if err := c.checkReservationGroups(request); err != nil {
		return err
	}
	if !c.who.Trusted() { // the state knows owners, but not what a host may do in their names
		for selection := range c.view().Filter(&request.Filter) {
			if job := selection.Job; job.Owner.UID == c.who.UID && !job.Finished() && !c.who.MayActOn(job) {
				return model.CodeAccessDenied.Err()
			}
		}
	}
	result, err := c.commit(&state.Command{
		Actor: state.Actor{Name: c.userName()}, ChangeJobs: &state.ChangeJobs{Filter: request.Filter, Change: request.Change},
	})
	if err != nil {
		return err
	}
	return c.stream.Queue(&wire.JobsChanged{Errors: result.Errors, Matched: result.Matched})
}
