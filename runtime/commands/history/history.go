// Package history reads jobs and their steps from dbd, for sacct, seff and sreport.
package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Entry is one attempt of a job.
type Entry struct {
	Cluster   *wire.Cluster
	Index     int64 // its key in the database
	Job       model.Job
	Steps     []model.Step
	OnlySteps bool // it is here only because some of its steps were asked for
}

// Each hands use the jobs that a request selects, in order. An entry is good only until use returns.
func Each(c *client.Client, request *wire.History, use func(*Entry) error) error {
	var entry Entry
	flush := func() error {
		if entry.Cluster == nil {
			return nil
		}
		return use(&entry)
	}
	err := client.List(c, request, func(part *wire.HistoryPart) (err error) {
		for _, item := range part.Entries {
			if item.Job == nil {
				entry.Steps = append(entry.Steps, model.Step{})
				_, err = entry.Steps[len(entry.Steps)-1].UnmarshalMsg(item.Step)
			} else if err := flush(); err != nil {
				return err
			} else {
				entry = Entry{Cluster: &part.Cluster, Index: item.Index, OnlySteps: item.OnlySteps, Steps: entry.Steps[:0]}
				if _, err = entry.Job.UnmarshalMsg(item.Job); err != nil {
					return fmt.Errorf("decode a job of the history: %w", err)
				}
			}
			if err != nil {
				return fmt.Errorf("decode a step of the history: %w", err)
			}
		}
		return nil
	})
	if err != nil {
		return Explain(err)
	}
	return flush()
}

// Explain gives Slurm's wording to the error of a request that did not reach dbd.
func Explain(err error) error {
	if model.CodeOf(err) == model.CodeUnavailable {
		return errors.New("Problem talking to the database: Connection refused") //nolint:staticcheck // Slurm's wording
	}
	return err
}

// AllClusters reports whether a list of clusters stands for all of them.
func AllClusters(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "all") || name == "-1" })
}

// Items splits a list at its commas. As in Slurm, the whole may stand in quotes.
func Items(text string) []string {
	return strings.FieldsFunc(strings.Trim(text, `"'`), func(c rune) bool { return c == ',' })
}

// Usage adds up what the job's steps consumed.
func (e *Entry) Usage() (total model.Usage) {
	for i := range e.Steps {
		total.Add(e.Steps[i].Usage)
	}
	return total
}

// Exit follows Slurm for a job that was ended from outside: how its script died shows only on the batch step.
func Exit(job *model.Job) model.ExitStatus {
	switch job.State {
	case model.Cancelled, model.Timeout, model.Preempted, model.Requeued:
		return model.ExitStatus{}
	case model.NodeFail:
		return model.ExitStatus{Code: 1}
	}
	return job.Exit
}
