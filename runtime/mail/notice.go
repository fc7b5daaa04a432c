package mail

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"cluster/runtime/model"
)

// A notice is one event of one job.
type notice struct {
	settings *model.Settings
	job      model.Job
	event    model.MailType
	array    ArrayResult
	at       time.Time
	tries    int
}

func (n *notice) send(ctx context.Context) error {
	recipients, err := n.recipients()
	if err != nil {
		return err
	}
	if n.settings.MailServer != "" {
		return n.sendBySMTP(ctx, recipients)
	}
	return n.sendByProgram(ctx, recipients)
}

// recipients returns the job's addresses. It refuses whatever mail(1) would take for an option, a file or a
// pipe, and whatever could end a header.
func (n *notice) recipients() (addresses []string, err error) {
	const most = 100
	list := n.job.Spec.MailUser
	if list == "" {
		list = n.job.Owner.User
	}
	for address := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !isAddress(address) {
			return nil, fmt.Errorf("%.80q is not a mail address or a user name", address)
		}
		if !strings.Contains(address, "@") && n.settings.MailDomain != "" {
			address += "@" + n.settings.MailDomain
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 || len(addresses) > most {
		return nil, fmt.Errorf("%.80q does not hold from 1 to %d addresses", list, most)
	}
	return addresses, nil
}

func isAddress(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	local, domain, qualified := strings.Cut(text, "@")
	return len(text) <= 254 && local != "" && strings.Contains(plain, local[:1]) &&
		strings.Trim(local, plain+".+-='") == "" && strings.Trim(domain, plain+".-") == "" && qualified == (domain != "")
}

// wholeArray reports whether the notice speaks of an array rather than of one job or task.
func (n *notice) wholeArray() bool {
	return n.job.Array != nil && (n.job.Spec.MailType&model.MailArrayTasks == 0 || n.job.Array.Task == model.NoTask)
}

func (n *notice) ended() bool { return n.event == model.MailEnd || n.event == model.MailFail }

// eventName gives the event in Slurm's words.
func (n *notice) eventName() string {
	return map[model.MailType]string{
		model.MailBegin: "Began", model.MailEnd: "Ended", model.MailFail: "Failed", model.MailRequeue: "Requeued",
		model.MailInvalidDepend: "Invalid dependency", model.MailStageOut: "StageOut/Teardown",
		model.MailTimeLimit: "Reached time limit", model.MailTime90: "Reached 90% of time limit",
		model.MailTime80: "Reached 80% of time limit", model.MailTime50: "Reached 50% of time limit",
	}[n.event]
}

func (n *notice) queuedTime() model.Duration { return max(n.job.Started.Sub(n.job.Submitted), 0) }

func (n *notice) runTime() model.Duration { return n.job.Elapsed(model.TimeOf(n.at)) }

// subject gives Slurm's subject, which mail filters match on, as one line.
func (n *notice) subject() string {
	job := &n.job
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.500s", job.Spec.Name))
	what := "Job_id=" + job.ID.String()
	if n.wholeArray() {
		what = fmt.Sprintf("Array Summary Job_id=%v_* (%v)", job.Array.ID, job.Array.ID)
	} else if job.Array != nil {
		what = fmt.Sprintf("Array Task Job_id=%s (%v)", job.ShownID(), job.ID)
	}
	return "Slurm " + what + " Name=" + name + " " + n.eventName() + n.outcome()
}

// outcome gives the end of the subject.
func (n *notice) outcome() string {
	switch {
	case n.wholeArray() && n.ended():
		return n.array.String()
	case n.wholeArray() || n.event == model.MailInvalidDepend:
		return ""
	case n.event == model.MailBegin:
		return fmt.Sprintf(", Queued time %v", n.queuedTime())
	case n.ended() && (n.job.Exit.Signal == 0 || n.job.State != model.Failed):
		return fmt.Sprintf(", Run time %v, %v, ExitCode %d", n.runTime(), n.job.State, n.job.Exit.Code)
	case n.ended():
		return fmt.Sprintf(", Run time %v, %v", n.runTime(), n.job.State)
	}
	return fmt.Sprintf(", Run time %v", n.runTime())
}

// String gives the result as it ends a subject.
func (r ArrayResult) String() string {
	state := "Mixed"
	switch {
	case r.MaxSignal != 0:
		return fmt.Sprintf(", Mixed, MaxSignal [%d]", r.MaxSignal)
	case r.MaxCode == 0:
		state = "COMPLETED"
	case r.MinCode > 0:
		state = "FAILED"
	}
	return fmt.Sprintf(", %s, ExitCode [%d-%d]", state, r.MinCode, r.MaxCode)
}
