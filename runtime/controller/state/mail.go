package state

import "cluster/runtime/model"

// mail sends word of one event, if the job asks for it.
func (s *State) mail(job *model.Job, event model.MailType) {
	if job.Spec.MailType&event != 0 {
		mail := Mail{Job: job, Event: event}
		if job.Array != nil && job.Spec.MailType&model.MailArrayTasks == 0 && event&(model.MailEnd|model.MailFail) != 0 {
			tally, _ := s.Tally(job.Array.ID)
			mail.Array = &tally
		}
		s.effects.Mail = append(s.effects.Mail, mail)
	}
}

// mailProgress sends word of a start or an end: for an array, of its first start and its last end, unless it
// asks for mail about each task.
func (s *State) mailProgress(job *model.Job, started, finished bool) {
	started = started && job.State == model.Running
	if job.Array != nil && job.Spec.MailType&model.MailArrayTasks == 0 {
		tally, _ := s.Tally(job.Array.ID)
		started, finished = started && !tally.Begun, finished && tally.Unfinished == 0
		if started {
			tally.Begun = true
			s.arrays.Set(job.Array.ID, tally)
		}
		if job = edit(job); finished {
			job.State, job.Exit = tally.WorstState, tally.WorstExit
		}
	}
	switch {
	case started:
		s.mail(job, model.MailBegin)
	case finished && job.State != model.Completed && job.State != model.Cancelled && job.Spec.MailType&model.MailFail != 0:
		s.mail(job, model.MailFail)
	case finished:
		s.mail(job, model.MailEnd)
	}
	if finished && job.State == model.Timeout {
		s.mail(job, model.MailTimeLimit)
	}
}

// nextTimeWarning returns the next mail that a running job wants about its time limit, and when it is due.
func nextTimeWarning(job *model.Job) (model.Time, model.MailType) {
	wanted := job.Spec.MailType &^ job.Mailed
	for _, warning := range [...]struct {
		event   model.MailType
		percent model.Duration
	}{{model.MailTime50, 50}, {model.MailTime80, 80}, {model.MailTime90, 90}} {
		if wanted&warning.event != 0 && job.Ended != 0 {
			return job.Started.Add(job.Suspended + job.TimeLimit*warning.percent/100), warning.event
		}
	}
	return 0, 0
}
