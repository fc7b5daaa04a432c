// Package inventory reads, checks, writes and edits cluster.yaml, the administrator's description of a cluster.
package inventory

import (
	"cmp"
	"slices"

	"cluster/runtime/model"
)

// DefaultFile is the inventory that commands read unless told otherwise.
const DefaultFile = "cluster.yaml"

// FormatVersion is the newest format that this release reads, and the one it writes.
const FormatVersion = 1

// Inventory is a checked cluster.yaml, with ranges expanded and defaults filled in.
type Inventory struct {
	Name       string
	SSH        SSH         // the top-level section; each Host holds its merged copy
	Hosts      []Host      // in the order of the file
	Partitions []Partition // at least one, and exactly one is the default
	Users      []User
	Shared     []Share
	Mail       Mail
	Database   *Database // nil: the history is in SQLite
	Settings   []Setting
}

// Host is one machine. The hardware fields are zero where the file leaves them to be discovered.
type Host struct {
	Name    string
	Address string // how other hosts reach it: an IP address or DNS name; empty if Name resolves
	Roles   Roles
	SSH     SSH

	CPUs           int
	Sockets        int
	CoresPerSocket int
	ThreadsPerCore int
	Memory         model.MiB
	Gres           []Gres // nil: discover GPUs; empty: offer none
	Features       []string
	Settings       []Setting // further keys of its NodeName line
}

// SSH tells how to log in to a host. Zero fields are left to ssh_config and its defaults.
// Load makes the paths absolute.
type SSH struct {
	Host       string // what to connect to, where that is not the host's address
	User       string
	Port       uint16
	Key        string
	KnownHosts string
	Config     string // an ssh_config file to read in place of the user's, as with ssh -F
}

// Gres is a generic resource, such as two GPUs of one type.
type Gres struct {
	Name  string
	Type  string
	Count int64
	Files []string // its devices, Count of them; a GPU without any gets discovered ones
}

// Partition is a named set of compute hosts.
type Partition struct {
	Name        string
	Nodes       []string // nil: every compute host
	Default     bool
	MaxTime     model.Duration // zero: not set
	DefaultTime model.Duration // zero: not set
	Settings    []Setting      // further keys of its PartitionName line
}

// User is a person to create on every host.
type User struct {
	Name    string
	UID     model.UID // zero: the installer chooses
	SSHKeys []string  // lines for authorized_keys: a type, a key and perhaps a comment
}

// Share is a folder that one host exports over NFS and the others mount at the same path.
type Share struct {
	Path   string
	Server string // a host's name
}

// Mail tells how job notices are sent.
type Mail struct {
	Server string // HOST:PORT of an SMTP server
	From   string
}

// Setting is a key of slurm.conf, in Slurm's spelling, and its value.
type Setting struct {
	Key   string
	Value string
}

// Has reports whether the host has the role.
func (h Host) Has(role Roles) bool { return h.Roles&role != 0 }

// SSHTarget returns the name or address to give to ssh.
func (h Host) SSHTarget() string { return cmp.Or(h.SSH.Host, h.Address, h.Name) }

// Host finds a host by its name.
func (inv *Inventory) Host(name string) (Host, bool) {
	i := slices.IndexFunc(inv.Hosts, func(h Host) bool { return h.Name == name })
	if i < 0 {
		return Host{}, false
	}
	return inv.Hosts[i], true
}

// With returns the hosts that have the role. A checked inventory has one Controller, one Dbd and some Compute.
func (inv *Inventory) With(role Roles) []Host {
	var hosts []Host
	for _, h := range inv.Hosts {
		if h.Has(role) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// Names returns the names of hosts.
func Names(hosts []Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}
