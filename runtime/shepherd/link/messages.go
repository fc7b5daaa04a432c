// Package link is the protocol between the node daemon and its shepherds.
//
// A shepherd outlives the daemon that started it, upgrades included, so field numbers follow the rules of
// package model.
package link

import (
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

//go:generate go tool msgp -file . -o codec_gen.go -io=false -tests=false

// Order is a message to a shepherd, with one field set. A shepherd without a step ignores all but Run.
type Order struct {
	Run     *Assignment `msg:"1,omitempty"`
	Control *Control    `msg:"2,omitempty"`
	Signal  *Signal     `msg:"3,omitempty"`
	Attach  *Attach     `msg:"4,omitempty"`
}

// Assignment is a step's part on the node. It has Payload for the batch step, or else Step and Launch.
type Assignment struct {
	Job           *model.Job     `msg:"1,omitempty"`
	Payload       *model.Payload `msg:"2,omitempty"`
	Step          *model.Step    `msg:"3,omitempty"`
	Launch        *wire.Launch   `msg:"4,omitempty"`
	Session       uint64         `msg:"5,omitempty"` // as in wire.AttachStep
	LaunchAddress string         `msg:"6,omitempty"` // of srun's host
	Host          *Host          `msg:"7,omitempty"`
	User          *User          `msg:"8,omitempty"`
	Confinement   *Confinement   `msg:"9,omitempty"` // nil for none
	Control       Control        `msg:"10"`
}

// StepID returns the ID of the step.
func (a *Assignment) StepID() model.StepID {
	if a.Step == nil {
		return model.BatchStep
	}
	return a.Step.ID
}

// Host is what a shepherd needs to know of the node and the cluster.
type Host struct {
	Cluster         string         `msg:"1,omitempty"`
	Node            string         `msg:"2,omitempty"`
	BootID          string         `msg:"3,omitempty"`
	Gres            []model.Gres   `msg:"4,omitempty"`
	KillWait        model.Duration `msg:"5,omitempty"`
	JobFileAppend   bool           `msg:"6,omitempty"`
	PropagateLimits []int          `msg:"7,omitempty"`
	Conf            string         `msg:"8,omitempty"`  // the path of slurm.conf
	Socket          string         `msg:"9,omitempty"`  // in a local cluster: the relay's socket
	CommandFolder   string         `msg:"10,omitempty"` // in a local cluster: the folder of sbatch and the rest
	TaskProlog      string         `msg:"11,omitempty"`
	TaskEpilog      string         `msg:"12,omitempty"`
	GatherInterval  model.Duration `msg:"13,omitempty"`
}

// User is a job's owner as the node knows them.
type User struct {
	UID    model.UID   `msg:"1,omitempty"`
	GID    model.GID   `msg:"2,omitempty"`
	Groups []model.GID `msg:"3,omitempty"`
	Name   string      `msg:"4,omitempty"`
	Home   string      `msg:"5,omitempty"`
	Shell  string      `msg:"6,omitempty"`
}

// Confinement tells how to hold a step to its share.
type Confinement struct {
	CPUs        []int     `msg:"1,omitempty"` // by the kernel's numbers
	Unified     string    `msg:"2,omitempty"` // the version 2 cgroup to start in
	Legacy      []string  `msg:"3,omitempty"` // the version 1 cgroups to start in
	OOMFile     string    `msg:"4,omitempty"` // has a line "oom_kill COUNT"; empty if the kernel does not limit the memory
	WatchMemory model.MiB `msg:"5,omitempty"` // the limit that the shepherd has to enforce itself; zero for none
}

// Control is how the step should be.
type Control struct {
	Deadline  model.Time     `msg:"1,omitempty"` // when the job's time is up; zero for never
	WarnAt    model.Time     `msg:"2,omitempty"` // when the job's warning is due; zero for never
	Suspended bool           `msg:"3,omitempty"`
	End       model.JobState `msg:"4,omitempty"` // unless Pending: the job is ending so, and its processes get TERM and later KILL
	Cancel    bool           `msg:"5,omitempty"` // kill the step at once, unless it is ending already
	Abandon   bool           `msg:"6,omitempty"` // kill the step at once, and do not wait for srun
}

// Signal is a signal for the step's processes.
type Signal struct {
	Signal    model.Signal `msg:"1,omitempty"`
	TasksOnly bool         `msg:"2,omitempty"` // not for the processes that the tasks have started
}

// Attach comes with a socket, on which the shepherd answers a wire.AttachStep.
type Attach struct {
	Received uint64 `msg:"1,omitempty"`
	Measure  bool   `msg:"2,omitempty"` // answer a wire.MeasureStep instead
}

// Hello is a shepherd's first message on a connection. After it, the shepherd sends a Report for each step.
type Hello struct {
	PID int `msg:"1,omitempty"`
}

// Report says that a step is over and its result in the spool.
type Report struct {
	Result   model.StepResult `msg:"1"`
	Retiring bool             `msg:"2,omitempty"` // the shepherd takes no further step
}

// Start asks the holder to run a shepherd, to which it hands the connection.
type Start struct {
	Argv []string `msg:"1,omitempty"`
	Env  []string `msg:"2,omitempty"`
}
