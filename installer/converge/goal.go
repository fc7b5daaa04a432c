// Package converge brings the host that it runs on to a wanted state. It first lists the differences, each
// with the act that removes it, and then either describes them or carries them out.
//
// A manifest on the host lists what was installed, so that hand edits show and unwanted things go. It also
// lists the actions that a change has made necessary, before that change is made, so that the next run
// finishes what an interrupted one began.
package converge

import (
	"io/fs"
	"net/netip"

	"cluster/installer/facts"
	"cluster/runtime/model"
)

// The installer's own places on a host.
const (
	// ProgramRoot holds a folder for each version, and the link CurrentPrograms.
	ProgramRoot     = "/usr/local/lib/cluster"
	CurrentPrograms = ProgramRoot + "/current"
	// CommandFolder is on every user's PATH.
	CommandFolder = "/usr/local/bin"
	// StateFolder holds the manifest and the backups, and on a controller the cluster's record.
	StateFolder  = "/var/lib/cluster"
	BackupFolder = StateFolder + "/backup"
	manifestPath = StateFolder + "/manifest.json"
)

// Membership tells which part of which cluster a host is.
type Membership struct {
	Cluster    string   `json:"cluster"`
	Host       string   `json:"host"`
	Controller string   `json:"controller"`
	Version    string   `json:"version"`         // of the programs
	Ports      []uint16 `json:"ports,omitempty"` // the UDP ports of its daemons
	// Endpoints lists the addresses that the daemons read only when they start.
	Endpoints string `json:"endpoints"`
}

// Goal is all that a host should have. What an earlier goal had and this one lacks is removed.
type Goal struct {
	Membership
	// Remove makes the host leave the cluster. The goal then has nothing else but Hosts and these three.
	Remove      bool
	KeepHistory bool
	NextJobID   model.JobID // is noted beside the history that is kept

	ReplaceSlurm bool // stop the services of another Slurm or MUNGE installation
	Family       facts.Family
	NFSServer    bool
	NFSClient    bool
	Accounts     []Account
	Entries      []Entry // each folder before what is in it
	Hosts        Edit    // of /etc/hosts
	Firewall     Firewall
	Units        []Unit
}

// Edit is a change to a file that belongs to someone else.
type Edit struct{ Before, After []byte }

// Account is a user with its primary group.
type Account struct {
	Name  string
	UID   model.UID
	Group string
	GID   model.GID
	Home  string
	// Person is set for an account to log in to, which is never removed.
	Person bool
	// KeepsHome is set on the hosts that are to make the person's home and put SSHKeys there.
	KeepsHome bool
	SSHKeys   []string
}

// Kind is what an Entry puts at its path.
type Kind string

// The kinds of entries.
const (
	Folder  Kind = "folder"
	Place   Kind = "place" // a folder whose owner and mode are the administrator's business
	File    Kind = "file"
	Link    Kind = "link"
	Program Kind = "program"
)

// Entry is one path on the host.
type Entry struct {
	Kind         Kind
	Path         string
	Owner, Group string // empty for root
	Mode         fs.FileMode
	Content      []byte // of a File
	Held         string // names a File's content that the host holds, and the installer never sees
	Target       string // of a Link
	SHA256       string // of a Program, which is uploaded under this name

	Label string   // if set, plans show this in place of the path, and no content
	Then  []Action // what becomes necessary when it changes
}

// Unit is a systemd unit that must be active.
type Unit struct {
	Name   string
	Daemon bool   // it may be restarted
	Mounts string // the folder that it mounts
}

// Firewall is the traffic that must pass, if the host has firewalld or ufw turned on.
type Firewall struct {
	Address netip.Addr   // the host's own, which tells firewalld's zone
	Ports   []string     // such as 6817/udp
	Peers   []netip.Addr // all traffic from these
}

// Action is something to do after files have changed.
type Action string

// The actions, apart from Restart.
const (
	ReloadSystemd Action = "reload-systemd"
	LoadSysctl    Action = "load-sysctl"
	ReloadLogind  Action = "reload-logind"
	ExportFolders Action = "export-folders"
	AllowNFSHomes Action = "allow-nfs-homes"
	// Reconfigure and Verify need the rest of the cluster, so the installer does them and then calls Settle.
	Reconfigure Action = "reconfigure"
	Verify      Action = "verify"
)

// Restart is the action of restarting a unit that runs.
func Restart(unit string) Action { return Action("restart " + unit) }

// Change describes one difference between a host and its goal.
type Change struct {
	Verb     string // create, update, remove, start and so on
	Subject  string
	HandEdit bool // someone changed what the installer had put there
	Diff     string
}

// Plan is what it takes to reach a goal.
type Plan struct {
	Changes []Change
	Uploads []string // the SHA256 of each program that the host lacks
	Notes   []string // on what will stay as it is, though it should not
	Actions []Action // all that will be pending once the files have changed
}
