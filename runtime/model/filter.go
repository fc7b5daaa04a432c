package model

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// JobRef names jobs as users write them: 12, 12_3, 12_[1-4], 12.0. The ID of an array names all of it.
type JobRef struct {
	ID    JobID   `msg:"1,omitempty"`
	Tasks TaskSet `msg:"2,omitempty"` // nil unless indexes were given
	Step  *StepID `msg:"3,omitempty"`
}

// ErrJobRef reports text that does not name a job.
var ErrJobRef = errors.New("not a job ID")

// ParseJobRef reads one reference.
func ParseJobRef(text string) (JobRef, error) {
	text, step, hasStep := strings.Cut(text, ".")
	job, tasks, hasTasks := strings.Cut(text, "_")
	id, err := strconv.ParseUint(job, 10, 32)
	if err != nil || id == 0 {
		return JobRef{}, ErrJobRef
	}
	ref := JobRef{ID: JobID(id)}
	if hasTasks && tasks != "*" {
		if len(tasks) > 2 && tasks[0] == '[' && tasks[len(tasks)-1] == ']' {
			tasks, _, _ = strings.Cut(tasks[1:len(tasks)-1], "%")
		}
		if ref.Tasks, err = ParseTaskSet(tasks); err != nil {
			return JobRef{}, ErrJobRef
		}
	}
	if step == BatchStep.String() {
		ref.Step = new(BatchStep)
	} else if hasStep {
		n, err := strconv.ParseUint(step, 10, 31)
		if err != nil {
			return JobRef{}, ErrJobRef
		}
		ref.Step = new(StepID(n))
	}
	return ref, nil
}

// SplitJobRefs splits a list of references at the commas and spaces outside brackets.
func SplitJobRefs(text string) []string {
	inside := false
	var parts []string
	start := 0
	for i, c := range text + "," {
		if c == '[' || c == ']' {
			inside = c == '['
		} else if (c == ',' || c == ' ') && (!inside || i == len(text)) {
			if i > start {
				parts = append(parts, text[start:i])
			}
			start = i + 1
		}
	}
	return parts
}

// Ref names exactly this record: a job, one task of an array, or the tasks that wait.
func (j *Job) Ref() JobRef {
	switch {
	case j.Array == nil:
		return JobRef{ID: j.ID}
	case j.Array.Task == NoTask:
		return JobRef{ID: j.Array.ID, Tasks: j.Array.Waiting}
	}
	return JobRef{ID: j.Array.ID, Tasks: TaskSetOf(slices.Values([]TaskID{j.Array.Task}))}
}

// Covers reports whether r names some of what other does. Of other's tasks it tests only the first.
func (r JobRef) Covers(other JobRef) bool {
	return r.ID == other.ID && (r.Tasks == nil || len(other.Tasks) == 0 || r.Tasks.Has(other.Tasks[0].First))
}

func (r JobRef) String() string {
	text := r.ID.String()
	if r.Tasks.Count() == 1 {
		text += "_" + r.Tasks.String()
	} else if len(r.Tasks) > 0 {
		text += "_[" + r.Tasks.String() + "]"
	}
	if r.Step != nil {
		text += "." + r.Step.String()
	}
	return text
}

// JobFilter selects jobs. A job must pass each field that is set, by matching one of its values.
type JobFilter struct {
	Jobs         []JobRef   `msg:"1,omitempty"` // empty: all jobs
	States       []JobState `msg:"2,omitempty"` // compared with Job.ShownState
	Users        []UID      `msg:"3,omitempty"`
	Names        []string   `msg:"4,omitempty"`
	Partitions   []string   `msg:"5,omitempty"`
	Accounts     []string   `msg:"6,omitempty"`
	QOS          []string   `msg:"7,omitempty"`
	Reservations []string   `msg:"8,omitempty"`
	WCKeys       []string   `msg:"9,omitempty"`
	Licenses     []string   `msg:"10,omitempty"`
	Nodes        []string   `msg:"11,omitempty"` // node names, not host lists
	IgnoreCase   bool       `msg:"12,omitempty"` // of Names, Accounts and QOS
	WholeList    bool       `msg:"13,omitempty"` // Partitions must equal a pending job's whole list, not one of its members
}

// Match tests every field but Jobs, which whoever holds the jobs looks up in its index.
func (f *JobFilter) Match(job *Job) bool {
	return allows(f.States, job.ShownState()) && allows(f.Users, job.Owner.UID) &&
		f.allowsName(f.Names, job.Spec.Name) && f.allowsPartition(job.Partition) &&
		f.allowsName(f.Accounts, job.Spec.Account) && f.allowsName(f.QOS, job.QOS()) &&
		allows(f.Reservations, job.Spec.Reservation) && allows(f.WCKeys, job.Spec.WCKey) &&
		(len(f.Licenses) == 0 || slices.ContainsFunc(job.Requested.Licenses, func(l License) bool {
			return slices.Contains(f.Licenses, l.Name)
		})) &&
		(len(f.Nodes) == 0 || slices.ContainsFunc(job.Shares, func(s Share) bool {
			return slices.Contains(f.Nodes, s.Node)
		}))
}

func (f *JobFilter) allowsName(wanted []string, name string) bool {
	return allows(wanted, name) ||
		f.IgnoreCase && slices.ContainsFunc(wanted, func(other string) bool { return strings.EqualFold(other, name) })
}

func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func (f *JobFilter) allowsPartition(list string) bool {
	if f.WholeList {
		return allows(f.Partitions, list)
	}
	for value := range strings.SplitSeq(list, ",") {
		if allows(f.Partitions, value) {
			return true
		}
	}
	return false
}
