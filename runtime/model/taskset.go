package model

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// TaskSet is an immutable set of array indexes, as rising runs that do not interleave.
type TaskSet []TaskRun

// TaskRun is the indexes First, First+Step and so on up to Last, which is one of them. Step is at least 1.
type TaskRun struct {
	First TaskID `msg:"1,omitempty"`
	Last  TaskID `msg:"2,omitempty"`
	Step  TaskID `msg:"3,omitempty"`
}

// MaxTaskID is the highest index that an array may have, whatever MaxArraySize says.
const MaxTaskID TaskID = 4_000_000

// ErrTaskSet reports text that is not a list of array indexes.
var ErrTaskSet = errors.New("not a list of array indexes such as 1,3,10-20:2")

// ParseTaskSet reads a list such as 1,3,10-20:2. Its ranges may name 2*MaxTaskID indexes, repeats included.
func ParseTaskSet(text string) (TaskSet, error) {
	var runs TaskSet
	for part := range strings.SplitSeq(text, ",") {
		run, ok := parseTaskRun(part)
		if !ok {
			return nil, ErrTaskSet
		}
		runs = append(runs, run)
	}
	if len(runs) == 1 {
		return runs, nil
	}
	if runs.Count() > 2*int(MaxTaskID) {
		return nil, ErrTaskSet
	}
	tasks := slices.Collect(runs.All())
	slices.Sort(tasks)
	return TaskSetOf(slices.Values(slices.Compact(tasks))), nil
}

func parseTaskRun(text string) (TaskRun, bool) {
	ok := true
	number := func(digits string) TaskID {
		n, err := strconv.ParseUint(digits, 10, 32)
		ok = ok && err == nil && TaskID(n) <= MaxTaskID
		return TaskID(n)
	}
	first, rest, isRange := strings.Cut(text, "-")
	run := TaskRun{First: number(first), Step: 1}
	run.Last = run.First
	if isRange {
		last, step, hasStep := strings.Cut(rest, ":")
		run.Last = number(last)
		if hasStep {
			run.Step = number(step)
		}
	}
	if !ok || run.Step == 0 || run.Last < run.First {
		return TaskRun{}, false
	}
	run.Last -= (run.Last - run.First) % run.Step
	return run, true
}

// TaskSetOf collects strictly rising indexes.
func TaskSetOf(tasks iter.Seq[TaskID]) (set TaskSet) {
	for task := range tasks {
		if n := len(set); n > 0 {
			if run := &set[n-1]; run.First == run.Last || task-run.Last == run.Step {
				run.Step, run.Last = task-run.Last, task
				continue
			}
		}
		set = append(set, TaskRun{First: task, Last: task, Step: 1})
	}
	return set
}

// Count returns the number of indexes.
func (s TaskSet) Count() (n int) {
	for _, run := range s {
		n += int((run.Last-run.First)/run.Step) + 1
	}
	return n
}

// All yields the indexes in rising order.
func (s TaskSet) All() iter.Seq[TaskID] {
	return func(yield func(TaskID) bool) {
		for _, run := range s {
			for task := run.First; task <= run.Last; task += run.Step {
				if !yield(task) {
					return
				}
			}
		}
	}
}

func (s TaskSet) find(task TaskID) (int, bool) {
	i, _ := slices.BinarySearchFunc(s, task, func(run TaskRun, task TaskID) int { return cmp.Compare(run.Last, task) })
	return i, i < len(s) && task >= s[i].First && (task-s[i].First)%s[i].Step == 0
}

// Has reports whether task is in the set.
func (s TaskSet) Has(task TaskID) bool { _, found := s.find(task); return found }

// Without returns the set less one index.
func (s TaskSet) Without(task TaskID) TaskSet {
	i, found := s.find(task)
	if !found {
		return s
	}
	run, rest := s[i], append(make(TaskSet, 0, len(s)+1), s[:i]...)
	if task > run.First {
		rest = append(rest, TaskRun{First: run.First, Last: task - run.Step, Step: run.Step})
	}
	if task < run.Last {
		rest = append(rest, TaskRun{First: task + run.Step, Last: run.Last, Step: run.Step})
	}
	return append(rest, s[i+1:]...)
}

// Filter returns the indexes that keep accepts.
func (s TaskSet) Filter(keep func(TaskID) bool) TaskSet {
	return TaskSetOf(func(yield func(TaskID) bool) {
		for task := range s.All() {
			if keep(task) && !yield(task) {
				return
			}
		}
	})
}

// Valid reports whether a set that came from outside keeps the invariants that the methods rely on.
func (s TaskSet) Valid() bool {
	for i, run := range s {
		if run.Step == 0 || run.Step > MaxTaskID || run.First > run.Last || run.Last > MaxTaskID ||
			(run.Last-run.First)%run.Step != 0 || i > 0 && run.First <= s[i-1].Last {
			return false
		}
	}
	return true
}

// String lists the indexes as Slurm does: 1-3,7, and FIRST-LAST:STEP for a long, evenly spaced set.
func (s TaskSet) String() string {
	if len(s) == 1 && s[0].Step == 1 && s[0].Last > s[0].First {
		return s[0].First.String() + "-" + s[0].Last.String()
	}
	if len(s) == 1 && s.Count() > 5 && s[0].Last-s[0].First > 10 {
		return s[0].First.String() + "-" + s[0].Last.String() + ":" + s[0].Step.String()
	}
	return string(AppendRanges(nil, s.All()))
}

// WaitingText lists the waiting tasks with the throttle: 4-9%2.
func (a *Array) WaitingText() string {
	if a.Throttle == 0 {
		return a.Waiting.String()
	}
	return a.Waiting.String() + "%" + strconv.Itoa(a.Throttle)
}
