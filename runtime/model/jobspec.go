package model

// JobSpec is what a user asked for, before the cluster's defaults.
type JobSpec struct {
	Name             string    `msg:"1,omitempty"`
	Partition        string    `msg:"2,omitempty"` // a comma-separated list; empty for the default
	Account          string    `msg:"3,omitempty"`
	QOS              string    `msg:"4,omitempty"`
	Reservation      string    `msg:"5,omitempty"`
	WCKey            string    `msg:"6,omitempty"`
	Comment          string    `msg:"7,omitempty"`
	Extra            string    `msg:"8,omitempty"`
	Resources        Resources `msg:"9,omitempty"`
	Licenses         string    `msg:"10,omitempty"` // as typed: matlab,ansys:3
	TimeLimit        Duration  `msg:"11,omitempty"`
	TimeMin          Duration  `msg:"12,omitempty"`
	Begin            Time      `msg:"13,omitempty"`
	Deadline         Time      `msg:"14,omitempty"`
	Array            string    `msg:"15,omitempty"` // as typed: 1-100%5
	Dependency       string    `msg:"16,omitempty"` // as typed: afterok:12
	KillOnInvalidDep Choice    `msg:"17,omitempty"`
	Requeue          Choice    `msg:"18,omitempty"`
	NoKill           bool      `msg:"19,omitempty"` // the job outlives the failure of one of its nodes
	Hold             bool      `msg:"20,omitempty"`
	Nice             int32     `msg:"21,omitempty"`
	Priority         uint32    `msg:"22,omitempty"` // set by an administrator
	Warning          Warning   `msg:"23,omitempty"`
	MailUser         string    `msg:"24,omitempty"`
	MailType         MailType  `msg:"25,omitempty"`
	Batch            bool      `msg:"26,omitempty"` // it has a script; otherwise srun holds the allocation
	Command          string    `msg:"27,omitempty"` // the script's absolute path, for display; empty for --wrap and standard input
	Args             []string  `msg:"28,omitempty"` // the script's arguments
	SubmitLine       string    `msg:"29,omitempty"`
	WorkDir          string    `msg:"30,omitempty"`
	SubmitHost       string    `msg:"31,omitempty"`
	SessionID        int       `msg:"32,omitempty"`
	IO               IO        `msg:"33,omitempty"`
	Process          Process   `msg:"34"`
	LoginEnv         bool      `msg:"35,omitempty"` // start from the owner's login environment, with the payload's variables on top
	TimeGranted      bool      `msg:"36,omitempty"` // an administrator set TimeLimit, so it may exceed the partition's MaxTime
	Detached         bool      `msg:"37,omitempty"` // salloc --no-shell: once it runs, it needs no command to hold it
}

// Payload is the bulk of a batch job. The controller stores each part once, by its hash.
type Payload struct {
	Script []byte `msg:"1,omitempty"`
	// Env holds NAME=VALUE entries, each ended by a NUL. It includes the variables that only the command
	// knows (SLURM_SUBMIT_DIR, SLURM_EXPORT_ENV); the node adds those that follow from the Job.
	Env []byte `msg:"2,omitempty"`
}

// Limits on a job's parts. They are far above real use, and the commands and the controller both check them.
const (
	MaxScriptBytes = 4 << 20
	MaxEnvBytes    = 4 << 20
	MaxSpecBytes   = 1 << 20
)

// Choice is an option that may be on, off or left to the cluster.
type Choice uint8

// The values of a Choice.
const (
	Unchosen Choice = iota
	Yes
	No
)

// Or returns the choice, or fallback if none was made.
func (c Choice) Or(fallback bool) bool { return c == Yes || c == Unchosen && fallback }

// Warning is a signal to send some time before the time limit (--signal).
type Warning struct {
	Signal    Signal   `msg:"1,omitempty"`
	Before    Duration `msg:"2,omitempty"`
	BatchOnly bool     `msg:"3,omitempty"` // to the batch shell, rather than to the steps
}

// IO names the files of the standard streams, as patterns such as slurm-%j.out, relative to the working
// folder. An empty name means the default.
type IO struct {
	Stdin  string `msg:"1,omitempty"`
	Stdout string `msg:"2,omitempty"`
	Stderr string `msg:"3,omitempty"`
	Append Choice `msg:"4,omitempty"`
}

// Process is what a task inherits from the command that asked for it, besides its environment.
type Process struct {
	Umask  uint32          `msg:"1,omitempty"`
	Limits []ResourceLimit `msg:"2,omitempty"`
	// Chosen tells that the user picked Limits with --propagate, so that all of them apply, whatever
	// Settings.PropagateLimits says.
	Chosen bool `msg:"3,omitempty"`
}

// ResourceLimit is a soft limit of setrlimit(2).
type ResourceLimit struct {
	Resource int    `msg:"1,omitempty"`
	Soft     uint64 `msg:"2,omitempty"`
}

// MailType is a set of events that a job's owner wants mail about.
type MailType uint16

// The events of --mail-type, in the order that scontrol lists them.
const (
	MailArrayTasks MailType = 1 << iota
	MailInvalidDepend
	MailBegin
	MailEnd
	MailFail
	MailRequeue
	MailStageOut
	MailTime50
	MailTime80
	MailTime90
	MailTimeLimit
)

// MailNames returns the names of the MailType bits, lowest first.
func MailNames() []string {
	return []string{
		"ARRAY_TASKS", "INVALID_DEPEND", "BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT",
		"TIME_LIMIT_50", "TIME_LIMIT_80", "TIME_LIMIT_90", "TIME_LIMIT",
	}
}
