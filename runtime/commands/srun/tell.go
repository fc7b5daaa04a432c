package srun

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// failure is the tasks of one node that failed in the same way.
type failure struct {
	node, cause string
	ranks       []int
}

// noteFailure keeps a task's failure for a moment, so that those that fail together take one line.
func (s *step) noteFailure(node string, event *wire.TaskEvent) {
	cause := fmt.Sprintf("Exited with exit code %d", event.Exit.Code)
	if event.OutOfMemory {
		cause = "Out Of Memory"
	} else if event.Exit.Signal != 0 {
		name := syscall.Signal(event.Exit.Signal).String()
		cause = strings.ToUpper(name[:1]) + name[1:]
	}
	i := slices.IndexFunc(s.failures, func(f failure) bool { return f.node == node && f.cause == cause })
	if i < 0 {
		i, s.failures = len(s.failures), append(s.failures, failure{node: node, cause: cause})
	}
	s.failures[i].ranks = append(s.failures[i].ranks, event.Rank)
	if s.tellAt == nil {
		s.tellAt = time.After(100 * time.Millisecond)
	}
}

func (s *step) tellFailures() {
	for _, f := range s.failures {
		s.c.Errorf("%s: %s: %s", f.node, taskList(f.ranks), f.cause)
	}
	s.failures, s.tellAt = nil, nil
}

// taskList names tasks as "task 0" or "tasks 0-2,5".
func taskList(ranks []int) string {
	slices.Sort(ranks)
	word := "tasks "
	if len(ranks) == 1 {
		word = "task "
	}
	return string(model.AppendRanges([]byte(word), slices.Values(ranks)))
}

func (s *step) tellStates() {
	var running, exited []int
	for rank, over := range s.exited {
		if over {
			exited = append(exited, rank)
		} else {
			running = append(running, rank)
		}
	}
	if len(running) > 0 {
		s.notef("%s %s: running", s, taskList(running))
	}
	if len(exited) > 0 {
		s.notef("%s %s: exited", s, taskList(exited))
	}
}

func (s *step) tellAborted() {
	if s.aborted {
		return
	}
	s.aborted = true
	const slack = 2
	howLong := ""
	var config wire.ConfigList
	_ = s.impatient().Call(&wire.GetConfig{}, &config) // the message does without
	for _, setting := range config.Settings {
		if seconds, err := strconv.Atoi(strings.TrimSuffix(setting.Value, " sec")); setting.Key == "KillWait" && err == nil {
			howLong = fmt.Sprintf(" up to %d seconds", seconds+slack)
		}
	}
	s.notef("Job step aborted: Waiting%s for job step to finish.", howLong)
}
