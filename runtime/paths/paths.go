// Package paths names the files of an installed host.
package paths

import "path/filepath"

// Root is the folder that a host's files lie under: "/" on an installed host, and a folder of its own for
// each host of a local cluster.
type Root string

// Installed is the Root of an installed host.
const Installed Root = "/"

// SocketVariable names the environment variable that points commands to a relay other than the host's.
const SocketVariable = "CLUSTER_SOCKET"

// The UDP ports of the daemons, unless slurm.conf sets others.
const (
	ControllerPort = 6817
	NodePort       = 6818
	DbdPort        = 6819
)

func (r Root) join(path string) string { return filepath.Join(string(r), path) }

// SlurmConf is the configuration, with gres.conf beside it. It is the same on every host.
func (r Root) SlurmConf() string { return r.join("etc/slurm/slurm.conf") }

// Socket is where the relay listens for commands.
func (r Root) Socket() string { return r.join("run/cluster/relay.sock") }

// ControllerState is the folder of the controller's log and snapshots.
func (r Root) ControllerState() string { return r.join("var/lib/slurm/controller") }

// DbdState is the folder of the accounting database.
func (r Root) DbdState() string { return r.join("var/lib/slurm/dbd") }

// DbdLogin tells dbd how to reach MariaDB, with the password. Without it dbd uses SQLite.
func (r Root) DbdLogin() string { return r.join("etc/slurm/mariadb.json") }

// Spool is the node daemon's folder.
func (r Root) Spool() string { return r.join("var/spool/slurmd") }

// CACertificate is the certificate of the authority that signs the hosts' certificates.
func (r Root) CACertificate() string { return r.join("etc/slurm/ca.crt") }

// CAKey is the authority's private key, which only controllers have.
func (r Root) CAKey() string { return r.join("etc/slurm/ca/ca.key") }

// HostCertificate names this host and its roles.
func (r Root) HostCertificate() string { return r.join("etc/slurm/host.crt") }

// HostKey is this host's private key.
func (r Root) HostKey() string { return r.join("etc/slurm/host.key") }

// SharedKey is the key that all hosts hold, where MUNGE expects it.
func (r Root) SharedKey() string { return r.join("etc/munge/munge.key") }

// SharedKeyCopy is SharedKey for the daemons that run as slurm.
func (r Root) SharedKeyCopy() string { return r.join("etc/slurm/munge.key") }

// Revocations lists the hosts that were removed. It is the same on every host.
func (r Root) Revocations() string { return r.join("etc/slurm/revoked") }

// The programs of a release, which lie in one folder.
const (
	AdminProgram    = "cluster"
	DaemonProgram   = "clusterd"
	CommandsProgram = "cluster-commands"
	ShepherdProgram = "cluster-shepherd"
)

// Commands returns the names under which CommandsProgram is linked.
func Commands() []string {
	return []string{
		"sacct", "sacctmgr", "salloc", "sbatch", "scancel", "scontrol", "sdiag", "seff", "sinfo", "sprio", "squeue", "sreport", "srun", "sshare", "sstat",
	}
}
