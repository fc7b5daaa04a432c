package model

import (
	"errors"
	"strconv"
	"strings"
)

// Dependencies is what a job waits for: all of List, or any one of it.
type Dependencies struct {
	List []Dependency `msg:"1,omitempty"`
	Any  bool         `msg:"2,omitempty"`
}

// Dependency is one condition on another job.
type Dependency struct {
	Kind   DependencyKind `msg:"1,omitempty"`
	Job    JobID          `msg:"2,omitempty"`
	Task   TaskID         `msg:"3,omitempty"` // NoTask for a plain job, EveryTask for a whole array
	Delay  Duration       `msg:"4,omitempty"` // for After
	Failed bool           `msg:"5,omitempty"` // it can never be met
	Due    Time           `msg:"6,omitempty"` // when Delay ends, once the other job has started
}

// EveryTask marks a dependency on all the tasks of an array.
const EveryTask TaskID = 0xffffffff

// MaxDependencies bounds the conditions of one job.
const MaxDependencies = 100_000

// DependencyKind is the word that starts a condition.
type DependencyKind uint8

// The kinds of --dependency.
const (
	After DependencyKind = iota
	AfterAny
	AfterOK
	AfterNotOK
	AfterCorr
	AfterBurstBuffer
	Singleton
)

func (k DependencyKind) String() string {
	names := [...]string{"after", "afterany", "afterok", "afternotok", "aftercorr", "afterburstbuffer", "singleton"}
	if int(k) >= len(names) {
		return "?"
	}
	return names[k]
}

// ErrDependency reports text that is not a list of dependencies.
var ErrDependency = errors.New("not a list of dependencies such as afterok:12:13,singleton")

// ParseDependencies reads the value of --dependency. An empty text and "0" mean none.
func ParseDependencies(text string) (Dependencies, error) {
	deps := Dependencies{Any: strings.Contains(text, "?")}
	if text == "" || text == "0" {
		return deps, nil
	}
	if deps.Any && strings.Contains(text, ",") {
		return Dependencies{}, ErrDependency
	}
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '?' }) {
		kind, targets := cutDependencyKind(clause)
		if kind == Singleton {
			deps.List = append(deps.List, Dependency{Kind: Singleton, Task: NoTask})
			continue
		}
		for target := range strings.SplitSeq(targets, ":") {
			dep, ok := parseDependencyTarget(kind, target)
			if !ok || len(deps.List) >= MaxDependencies {
				return Dependencies{}, ErrDependency
			}
			deps.List = append(deps.List, dep)
		}
	}
	return deps, nil
}

// cutDependencyKind takes a clause without a kind, such as a bare job ID, as afterany.
func cutDependencyKind(clause string) (DependencyKind, string) {
	word, targets, _ := strings.Cut(clause, ":")
	for kind := After; kind <= Singleton; kind++ {
		if strings.EqualFold(word, kind.String()) {
			return kind, targets
		}
	}
	return AfterAny, clause
}

func parseDependencyTarget(kind DependencyKind, text string) (Dependency, bool) {
	text = strings.TrimSuffix(strings.TrimSuffix(text, "(unfulfilled)"), "(failed)")
	text, delay, hasDelay := strings.Cut(text, "+")
	job, task, hasTask := strings.Cut(text, "_")
	ok := true
	number := func(digits string) uint64 {
		n, err := strconv.ParseUint(digits, 10, 31)
		ok = ok && err == nil
		return n
	}
	dep := Dependency{Kind: kind, Job: JobID(number(job)), Task: NoTask}
	if task == "*" {
		dep.Task = EveryTask
	} else if hasTask {
		dep.Task = TaskID(number(task))
	}
	if hasDelay {
		dep.Delay = Duration(number(delay)) * Minute
	}
	return dep, ok && dep.Job != 0
}

// String gives the form of squeue and scontrol, afterok:12(unfulfilled), or "" if there are none.
func (d Dependencies) String() string {
	var b strings.Builder
	for i, dep := range d.List {
		if i > 0 && d.Any {
			b.WriteByte('?')
		} else if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(dep.Kind.String())
		if dep.Kind != Singleton {
			b.WriteString(":" + dep.Job.String())
		}
		if dep.Task == EveryTask {
			b.WriteString("_*")
		} else if dep.Task != NoTask {
			b.WriteString("_" + dep.Task.String())
		}
		if dep.Delay > 0 {
			b.WriteString("+" + strconv.FormatInt(int64(dep.Delay/Minute), 10))
		}
		if dep.Failed {
			b.WriteString("(failed)")
		} else {
			b.WriteString("(unfulfilled)")
		}
	}
	return b.String()
}
