package model

// Hooks are the administrator's programs that run around jobs. A list holds paths or glob patterns.
type Hooks struct {
	Prolog           []string    `msg:"1,omitempty"`
	Epilog           []string    `msg:"2,omitempty"`
	ControllerProlog []string    `msg:"3,omitempty"` // PrologSlurmctld
	ControllerEpilog []string    `msg:"4,omitempty"` // EpilogSlurmctld
	Timeout          Duration    `msg:"5,omitempty"` // for each of the four above; zero for none
	PrologAtStart    bool        `msg:"6,omitempty"` // PrologFlags=Alloc: a node does not wait for the job's first step
	TaskProlog       string      `msg:"7,omitempty"`
	TaskEpilog       string      `msg:"8,omitempty"`
	SrunProlog       string      `msg:"9,omitempty"`
	SrunEpilog       string      `msg:"10,omitempty"`
	HealthCheck      HealthCheck `msg:"11,omitempty"`
	CompletionLog    string      `msg:"12,omitempty"` // the file of jobcomp/filetxt; empty for none
}

// HealthCheck is a program that each node runs at intervals.
type HealthCheck struct {
	Program      string   `msg:"1,omitempty"`
	Interval     Duration `msg:"2,omitempty"` // zero: never
	NotIdle      bool     `msg:"3,omitempty"` // this and the next two name the states in which a node skips it
	NotMixed     bool     `msg:"4,omitempty"`
	NotAllocated bool     `msg:"5,omitempty"`
	Cycle        bool     `msg:"6,omitempty"` // the nodes take turns, rather than run it together
}

// HookFailure is a node's report that a job's prolog or epilog has failed there.
type HookFailure struct {
	Attempt Attempt `msg:"1,omitempty"`
	Epilog  bool    `msg:"2,omitempty"`
}
