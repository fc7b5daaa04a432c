// Package local runs a whole cluster on this machine for the length of one command: the real daemons, each a
// process of its own, speaking QUIC on the loopback interface.
package local

import (
	"path/filepath"

	"cluster/runtime/paths"
)

// Options says what to run.
type Options struct {
	// Conf is a slurm.conf, with any gres.conf beside it. Its hosts and ports are replaced. Without it, the
	// cluster in Dir keeps its configuration, and a new one gets four nodes.
	Conf string
	// Dir keeps the cluster's state and logs. Without it they are temporary.
	Dir string
	// Command is the program to run and its arguments. Without it, the user's shell runs.
	Command []string
}

// The statuses that Run returns with an error, as env(1) and other wrappers do.
const (
	StatusNotStarted    = 125
	StatusCannotExecute = 126
	StatusNotFound      = 127
)

// MaxNodes is the most nodes of a local cluster, each of which is a process.
const MaxNodes = 1000

// Dir is the folder of a local cluster. Its daemons are named controller, dbd, relay and node-NAME.
type Dir string

func (d Dir) join(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Head is the root of the host that runs the controller, dbd and the relay.
func (d Dir) Head() paths.Root { return paths.Root(d.join("hosts", "head")) }

// PidFile holds the process ID of a daemon while it runs.
func (d Dir) PidFile(daemon string) string { return d.join("run", daemon+".pid") }

// LogFile holds what a daemon has logged.
func (d Dir) LogFile(daemon string) string { return d.join("log", daemon+".log") }
