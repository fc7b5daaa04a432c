package model

import (
	"strconv"
	"strings"
	"syscall"
)

// JobID numbers a job. Zero means none.
type JobID uint32

func (id JobID) String() string { return strconv.FormatUint(uint64(id), 10) }

// TaskID is an index in a job array.
type TaskID uint32

// NoTask is what Slurm prints as the array index of a job that has none.
const NoTask TaskID = 0xfffffffe

func (id TaskID) String() string { return strconv.FormatUint(uint64(id), 10) }

// StepID numbers a step within its job, from zero.
type StepID uint32

// BatchStep is the step that runs a job's script. It sorts after the numbered steps.
const BatchStep StepID = 0xfffffffb

func (id StepID) String() string {
	if id == BatchStep {
		return "batch"
	}
	return strconv.FormatUint(uint64(id), 10)
}

// Attempt names one run of a job: a requeued job keeps its ID and counts a restart.
type Attempt struct {
	Job      JobID  `msg:"1,omitempty"`
	Restarts uint32 `msg:"2,omitempty"`
}

func (a Attempt) String() string {
	return a.Job.String() + "-" + strconv.FormatUint(uint64(a.Restarts), 10)
}

// UID is a numeric user ID.
type UID uint32

func (id UID) String() string { return strconv.FormatUint(uint64(id), 10) }

// GID is a numeric group ID.
type GID uint32

func (id GID) String() string { return strconv.FormatUint(uint64(id), 10) }

// RequestID is a random number that a command keeps across retries, so that its change happens once.
type RequestID [16]byte

// Owner is the account that a job runs as. A name that does not resolve holds the number as text.
type Owner struct {
	UID   UID    `msg:"1,omitempty"`
	GID   GID    `msg:"2,omitempty"`
	User  string `msg:"3,omitempty"`
	Group string `msg:"4,omitempty"`
}

// Signal is a Linux signal number.
type Signal uint8

// The signals that the controller itself treats specially.
const (
	SigKill Signal = 9
	SigTerm Signal = 15
	SigCont Signal = 18
	SigStop Signal = 19
)

// Description words a signal as strsignal(3) does.
func (s Signal) Description() string {
	const firstRealTime = 34
	if s >= firstRealTime {
		return "Real-time signal " + strconv.Itoa(int(s-firstRealTime))
	}
	text := syscall.Signal(s).String()
	return strings.ToUpper(text[:1]) + text[1:]
}

// ExitStatus tells how a process ended: with Code, or by Signal.
type ExitStatus struct {
	Code   uint8  `msg:"1,omitempty"`
	Signal Signal `msg:"2,omitempty"`
}

// String gives Slurm's CODE:SIGNAL form.
func (s ExitStatus) String() string {
	return strconv.Itoa(int(s.Code)) + ":" + strconv.Itoa(int(s.Signal))
}

// Shell gives the status as a shell reports it.
func (s ExitStatus) Shell() int {
	if s.Signal != 0 {
		return 128 + int(s.Signal)
	}
	return int(s.Code)
}

// Worse returns whichever status a shell would report as the higher.
func (s ExitStatus) Worse(other ExitStatus) ExitStatus {
	if other.Shell() > s.Shell() {
		return other
	}
	return s
}
