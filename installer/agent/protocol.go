// Package agent is the installer's hand on a host: the cluster program itself, run there as root, taking
// requests on its standard input. It lasts for one command of the administrator, and listens on no port.
//
// Requests and replies are JSON values, one request at a time.
package agent

import (
	"encoding/json"
	"time"

	"cluster/auth"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Subcommand is the hidden subcommand of cluster that runs the agent.
const Subcommand = "agent"

// greeting is the agent's first line. Its number is the protocol's version.
const greeting = "cluster-agent 1"

const (
	heartbeatInterval = 10 * time.Second
	// heartbeatTimeout is how long an agent, and so its lock, outlives an installer that has vanished.
	heartbeatTimeout = time.Minute
)

// request without an Op is a heartbeat, and has no reply.
type request struct {
	Op   string          `json:"op,omitempty"`
	Body json.RawMessage `json:"body,omitempty"`
}

type reply struct {
	Error string          `json:"error,omitempty"`
	Body  json.RawMessage `json:"body,omitempty"`
}

// Op is an operation that takes a Q and gives an A.
type Op[Q, A any] string

// None stands for no argument or no result.
type None struct{}

// The operations of every host's agent.
const (
	// Lock keeps other installers off the host until the agent ends. It takes a description of the holder.
	Lock    Op[string, None]             = "lock"
	Inspect Op[facts.Query, *Inspection] = "inspect"
	// Lookup finds users and groups by name or number.
	Lookup Op[[]string, facts.Accounts] = "lookup"
	// Prepare, Configure, Start and Settle are the steps of a converge.Run.
	Prepare   Op[*converge.Goal, converge.Plan] = "prepare"
	Configure Op[None, None]                    = "configure"
	Start     Op[None, []string]                = "start"
	Settle    Op[converge.Action, None]         = "settle"
	// Knock returns the daemons that cannot be reached from this host.
	Knock      Op[[]Daemon, []Daemon]          = "knock"
	UnitStates Op[[]string, map[string]string] = "unit-states"
	ReadLog    Op[LogQuery, []LogEntry]        = "read-log"

	openUploads Op[None, None]      = "open-uploads"
	readClock   Op[None, time.Time] = "read-clock"
)

// The operations of the controller's agent.
const (
	// ReadRecord returns the content of RecordPath, or nothing before the first install.
	ReadRecord  Op[None, []byte]                 = "read-record"
	Issue       Op[IssueRequest, *Issued]        = "issue"
	Reconfigure Op[None, None]                   = "reconfigure"
	ListNodes   Op[None, *wire.NodeList]         = "list-nodes"
	UpdateNodes Op[model.NodeUpdate, None]       = "update-nodes"
	CountJobs   Op[None, Queue]                  = "count-jobs"
	NextJobID   Op[None, model.JobID]            = "next-job-id"
	TestNodes   Op[[]string, map[string]Outcome] = "test-nodes"
)

// RecordPath is where a controller keeps the installer's record of the cluster.
const RecordPath = converge.StateFolder + "/record.json"

// The contents that an agent holds for converge.Entry.Held, and never sends.
const (
	HeldHostKey = "host-key"
	HeldCAKey   = "ca-key"
)

// Inspection is the state of a host.
type Inspection struct {
	Facts       *facts.Host
	Installed   *converge.Membership // nil if nothing is
	Request     []byte               // for a certificate for the host's key, which is made if there is none
	Certificate []byte               // the one that it has, if any
}

// IssueRequest asks for the credentials of some hosts.
type IssueRequest struct {
	Cluster string
	Hosts   []Applicant
	Revoked auth.Revocations // so far
	Revoke  []string         // from now on
}

// Applicant is a host that needs a certificate, unless the one that it has is right.
type Applicant struct {
	Name                 string
	Roles                auth.Roles
	Request, Certificate []byte
}

// Issued is the answer to an IssueRequest.
type Issued struct {
	CACertificate []byte
	SharedKey     []byte
	Revoked       auth.Revocations
	Certificates  map[string][]byte // by host
}

// Daemon names one daemon of the cluster.
type Daemon struct {
	Service wire.Service
	Host    string
}

// Queue counts the unfinished jobs, and each task of an array as one.
type Queue struct {
	Running int `json:"running"`
	Pending int `json:"pending"`
}

// Outcome tells how the test job on a node went. Both fields are empty if it ran.
type Outcome struct {
	Skipped string // why no job could be tried
	Failure string
}

// LogQuery selects from a host's journal.
type LogQuery struct {
	Units []string
	Lines int    // the last so many; zero for all
	Since string // as journalctl takes it
	After string // a LogEntry.Cursor
}

// LogEntry is a line of the journal.
type LogEntry struct {
	Time    time.Time
	Unit    string
	Message string
	Cursor  string
}
