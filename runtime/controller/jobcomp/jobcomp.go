// Package jobcomp writes the log of JobCompType=jobcomp/filetxt: a line for each run of a job that has ended.
package jobcomp

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

// Append adds the jobs' lines. It opens the file anew each time, so the file may be rotated without notice.
func Append(settings *model.Settings, jobs []*model.Job) error {
	var lines []byte
	for _, job := range jobs {
		lines = appendLine(lines, settings, job)
	}
	file, err := os.OpenFile(settings.Hooks.CompletionLog, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

func appendLine(b []byte, settings *model.Settings, job *model.Job) []byte {
	spec, owner, tres := job.Spec, &job.Owner, job.Allocated()
	limit, nodes, cluster := "UNLIMITED", "(null)", "unknown"
	if job.TimeLimit < model.Unlimited {
		limit = strconv.FormatInt(int64((job.TimeLimit+model.Minute-1)/model.Minute), 10)
	}
	if job.NodeList != "" {
		nodes = job.NodeList
	}
	if spec.Account != "" { // Slurm takes the cluster's name from the job's association
		cluster = settings.ClusterName
	}
	b = fmt.Appendf(b, "JobId=%s UserId=%s(%s) GroupId=%s(%s) Name=%s JobState=%s Partition=%s TimeLimit=%s ",
		job.ID, owner.User, owner.UID, owner.Group, owner.GID, oneLine(spec.Name), job.State, job.Partition, limit)
	b = fmt.Appendf(b, "StartTime=%s EndTime=%s NodeList=%s NodeCnt=%d ProcCnt=%d WorkDir=%s ReservationName=%s Tres=",
		date(job.Started), date(job.Ended), nodes, len(job.Shares), tres.CPUs, oneLine(spec.WorkDir), oneLine(spec.Reservation))
	b = describe.TRESStyle{Tracked: settings.TrackedTRES, Billing: true}.Append(b, &tres)
	b = fmt.Appendf(b, " Account=%s QOS=%s WcKey=%s Cluster=%s SubmitTime=%s EligibleTime=%s",
		oneLine(spec.Account), oneLine(job.QOS()), oneLine(spec.WCKey), cluster, date(job.Submitted), date(job.Eligible))
	if job.Array != nil && job.Array.Task != model.NoTask {
		b = fmt.Appendf(b, " ArrayJobId=%s ArrayTaskId=%s", job.Array.ID, job.Array.Task)
	}
	return fmt.Appendf(b, " DerivedExitCode=%s ExitCode=%s \n", job.DerivedExit, job.Exit)
}

func date(t model.Time) string {
	if t == 0 {
		return "Unknown"
	}
	return t.Std().Format("2006-01-02T15:04:05")
}

// oneLine keeps a user's text from starting a record of its own.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}
