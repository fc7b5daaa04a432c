package scontrol

import (
	"errors"
	"fmt"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// jobEdit collects the arguments of update JobId=.
type jobEdit struct {
	*session
	update model.JobUpdate
	jobs   *jobList    // nil until JobId is given
	users  []model.UID // narrows the jobs that JobName selects
}

func (s *session) updateJobs(args []string) error {
	edit := jobEdit{session: s}
	if err := edit.parse(args); err != nil {
		return err
	}
	if name := edit.update.Name; edit.jobs == nil && name != nil {
		edit.update.Name = nil
		if err := edit.selectByName(*name); err != nil {
			return err
		}
	}
	if edit.update == (model.JobUpdate{}) || edit.jobs == nil {
		return errNoChanges
	}
	request := wire.ChangeJobs{Change: model.JobChange{Action: model.ActionUpdate, Update: &edit.update}}
	return s.changeJobs(&request, []jobList{*edit.jobs})
}

// parse reads KEY=VALUE arguments, and pairs of arguments KEY VALUE.
func (e *jobEdit) parse(args []string) error {
	keys := jobKeys()
	for i := 0; i < len(args); i++ {
		a, complete := parseAssignment(args[i])
		k, err := keys.find(a.key)
		switch {
		case complete:
		case abbreviates(a.key, "ni.ce"):
			a.value = defaultNice
		case i+1 == len(args):
			return rawf("Invalid input: %s\nRequest aborted", a.word)
		default:
			i++
			a.value = args[i]
		}
		if err != nil {
			return err
		} else if k == nil {
			return unknownKey(a)
		} else if a.sign != "" && k.name() != "TimeLimit" {
			return noSign(a)
		}
		if err := k.do(e, a.sign+a.value); errors.Is(err, errInvalidValue) {
			return invalidValue(k.name(), a.value)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (e *jobEdit) selectByName(name string) error {
	list, err := e.jobsNamed(name, e.users)
	switch e.jobs = &list; {
	case err != nil || len(list.refs) > 0:
		return err
	case e.users != nil:
		return fmt.Errorf("No jobs with user ID %d and name '%s'", e.users[0], name)
	}
	return fmt.Errorf("No jobs with name '%s'", name)
}

func (e *jobEdit) setUser(name string) error {
	users, err := e.Users(name)
	if err != nil {
		return err
	} else if users[0].User == "" {
		return rawf("Invalid UserID: %s\nRequest aborted", name)
	}
	e.users = []model.UID{users[0].UID}
	return nil
}

// setTimeLimit reads a limit, or after a sign a change to the limit.
func (e *jobEdit) setTimeLimit(text string) error {
	sign := ""
	if text != "" && (text[0] == '+' || text[0] == '-') {
		sign, text = text[:1], text[1:]
	}
	limit, err := model.ParseTimeLimit(text)
	if err != nil || sign != "" && limit >= model.Unlimited {
		return errors.New("Invalid TimeLimit value")
	}
	if sign == "" {
		e.update.TimeLimit, e.update.TimeLimitDelta = &limit, nil
		return nil
	}
	if sign == "-" {
		limit = -limit
	}
	e.update.TimeLimit, e.update.TimeLimitDelta = nil, &limit
	return e.checkDelta(limit)
}

// checkDelta gives Slurm's reasons why a limit cannot be changed by an amount.
func (e *jobEdit) checkDelta(delta model.Duration) error {
	if e.jobs == nil {
		return errors.New("JobId must precede TimeLimit increment or decrement")
	} else if len(e.jobs.refs) != 1 {
		return nil
	}
	ref := e.jobs.refs[0]
	list, err := e.findJobs(ref)
	if err == nil && len(list.Jobs) == 0 {
		err = model.CodeInvalidJobID.Err()
	}
	switch {
	case err != nil:
		return fmt.Errorf("Could not load state information for job %s: %w", ref.ID, err)
	case len(list.Jobs) > 1:
		return errors.New("TimeLimit increment/decrement not supported for job arrays")
	case -delta > list.Jobs[0].TimeLimit:
		return fmt.Errorf("TimeLimit decrement larger than current time limit (%d > %d)",
			-delta/model.Minute, list.Jobs[0].TimeLimit/model.Minute)
	}
	return nil
}
