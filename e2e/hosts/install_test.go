//go:build e2e

package hosts

import (
	"fmt"
	"strings"
	"testing"

	"cluster/e2e/lab"
)

// snapshot describes all that the installer may touch on a host, and which processes its daemons are.
func snapshot(l *lab.Lab, host string) string {
	l.T.Helper()
	return l.Root(host, `find /etc /usr/local /var/lib/cluster -printf '%p %i %C@ %u %g %m\n' 2>&1 | grep -Ev '^/usr/local(/lib)? ' | sort
		systemctl show --property=Id,MainPID 'cluster-*' | sort`).OK()
}

// unchanged runs act, and demands that the hosts are as before.
func unchanged(l *lab.Lab, hosts []string, act func()) {
	l.T.Helper()
	before := map[string]string{}
	for _, host := range hosts {
		before[host] = snapshot(l, host)
	}
	act()
	for _, host := range hosts {
		for line := range strings.Lines(snapshot(l, host) + "\n") {
			if !strings.Contains(before[host]+"\n", line) {
				l.T.Errorf("%s has changed: %s", host, line)
			}
		}
	}
}

func runThreeNodeJob(l *lab.Lab) (id string) {
	l.T.Helper()
	id = l.As(lab.Admin, "h1", `printf '#!/bin/sh\n#SBATCH -N3\nsrun hostname\n' >job.sh && sbatch --parsable --wait job.sh`).OK()
	l.As(lab.Admin, "h1", "sort slurm-"+id+".out").Is("h2 h3 h4")
	l.As(lab.Admin, "h1", "stat -c %U slurm-"+id+".out").Is(lab.Admin)
	awaitState(l, id, "COMPLETED")
	return id
}

func awaitState(l *lab.Lab, job, state string) {
	l.T.Helper()
	l.Await(fmt.Sprintf("job %s to be %s", job, state), func() bool {
		return strings.TrimSpace(l.As(lab.Admin, "h1", "sacct -nXP -o State -j "+job).Stdout) == state
	})
}

func TestInstallRunAndReboot(t *testing.T) {
	lab.Run(t, lab.Options{}, func(l *lab.Lab) {
		l.Root("h2", "useradd --uid 601 --no-user-group first").OK()
		l.Root("h3", "groupadd --gid 602 second").OK()
		l.WriteFile("cluster.yaml", l.Inventory("root", "h[2-4]"))
		l.Cluster("init", "--yes").OK("test job has run on h[2-4]", "srun -N3 hostname")
		job := runThreeNodeJob(l)

		l.Step("accounts, owners and modes", checkInstalledFiles)
		l.Step("a second run changes nothing", func(l *lab.Lab) {
			unchanged(l, l.Hosts, func() { l.Cluster("init", "--yes").OK("Nothing to change.") })
		})
		l.Step("an acknowledged job survives a killed controller", func(l *lab.Lab) {
			ids := l.Root("h1", `for i in $(seq 50); do sbatch --parsable --hold -J kept --wrap true; done
				systemctl kill --signal=KILL cluster-controller`).OK()
			l.Root("h1", "squeue -h -n kept -S i -o %i").Is(strings.Join(strings.Fields(ids), " "))
			l.Root("h1", "scancel -n kept").OK()
		})
		l.Step("everything survives a reboot of every host", func(l *lab.Lab) {
			held := l.As(lab.Admin, "h1", "sbatch --parsable --hold --wrap true").OK()
			l.Reboot(l.Hosts...)
			awaitState(l, job, "COMPLETED")
			l.As(lab.Admin, "h1", "scontrol release "+held).OK()
			awaitState(l, held, "COMPLETED")
			runThreeNodeJob(l)
			l.Cluster("init", "--yes").OK("Nothing to change.")
		})
	})
}

func checkInstalledFiles(l *lab.Lab) {
	const common = "sha256sum /etc/slurm/slurm.conf /etc/slurm/ca.crt /etc/munge/munge.key"
	shared, keys := l.Root("h1", common).OK(), map[string]bool{}
	for _, host := range l.Hosts {
		l.Root(host, "for u in slurm munge; do id -u $u; id -g $u; done").Is("603 603 604 604")
		if l.Root(host, common).OK() != shared {
			l.T.Errorf("slurm.conf, the authority or the shared key differs on %s", host)
		}
		keys[l.Root(host, "sha256sum /etc/slurm/host.key").OK()] = true
		l.Root(host, "stat -Lc %U:%G:%a /etc/munge /etc/munge/munge.key /etc/slurm/slurm.conf /usr/local/bin/sbatch").
			Is("munge:munge:700 munge:munge:400 root:root:644 root:root:755")
		l.Root(host, `find /usr/local/lib/cluster ! -user root -o ! -type l -perm /022; find /usr/local/lib -name '.cluster*'`).Is("")
		l.As(lab.Admin, host, "find /etc/slurm /etc/munge /var/lib/cluster -name '*.key' -readable 2>/dev/null; cluster --version >/dev/null").Is("")
	}
	if len(keys) != len(l.Hosts) {
		l.T.Errorf("the hosts have %d different keys", len(keys))
	}
	l.Root("h1", "stat -c %U:%G:%a /etc/slurm/ca/ca.key /etc/slurm/host.key").Is("slurm:slurm:400 munge:slurm:440")
	l.Root("h2", "stat -c %U:%G:%a /etc/slurm/host.key; find /etc/slurm -name ca -o -name munge.key").Is("munge:munge:400")
	l.Root("h1", "for u in relay controller dbd; do ps -o user= -p $(systemctl show -P MainPID cluster-$u); done").Is("munge slurm slurm")
	l.Root("h1", "sacct -anXP -o User,State --name cluster-test").Is("nobody|COMPLETED nobody|COMPLETED nobody|COMPLETED")
}

// TestBadInputThenSudo meets each obstacle as a user with sudo, and installs once they are out of the way.
func TestBadInputThenSudo(t *testing.T) {
	lab.Run(t, lab.Options{}, func(l *lab.Lab) {
		good := l.Inventory(lab.Admin, "h[2-4]")
		refused := func(l *lab.Lab, inventory string, texts ...string) {
			l.T.Helper()
			l.WriteFile("cluster.yaml", inventory)
			l.Cluster("init", "--yes").Fails(texts...)
		}
		l.Root("h3", "echo 'Defaults use_pty' >/etc/sudoers.d/other").OK()
		unchanged(l, []string{"h1", "h2"}, func() {
			l.Step("a wrong inventory", func(l *lab.Lab) {
				refused(l, strings.Replace(good, "roles: [compute]", "rolse: [compute]", 1), "cluster.yaml:10:", "rolse", "roles")
			})
			l.Step("no terminal and no --yes", func(l *lab.Lab) {
				l.WriteFile("cluster.yaml", good)
				l.Cluster("init").Fails("create user slurm", "--yes")
			})
			l.Step("every failing host at once", func(l *lab.Lab) {
				l.Root("h3", "mv /etc/sudoers.d/admin /root/").OK()
				l.Root("h4", "rm /etc/ssh/ssh_host_ed25519_key* && ssh-keygen -A && systemctl restart ssh").OK()
				refused(l, good+"  - name: gone\n    address: 10.77.0.250\n    roles: [compute]\n",
					"h3: sudo refused admin", "/etc/sudoers.d", "h4: its host key has changed", "ssh-keygen -f", "gone: unreachable over SSH at 10.77.0.250:22")
				l.Cluster("init", "--yes", "--accept-new-host-keys").Fails("h4: its host key has changed")
			})
		})
		l.Root("h3", "mv /root/admin /etc/sudoers.d/").OK()
		forgetHostKey(l, "h4")
		refused(l, good, "h4: its host key is not in known_hosts", "SHA256:", "--accept-new-host-keys")
		l.Cluster("init", "--yes", "--accept-new-host-keys").OK("test job has run on h[2-4]")
		runThreeNodeJob(l)
		l.Step("the files do not belong to the login user", func(l *lab.Lab) {
			l.Root("h3", "find /usr/local /etc /var/lib -user admin; find /usr/local/lib -name '.cluster*'").Is("")
		})
		unchanged(l, l.Hosts, func() { l.Cluster("init", "--yes").OK("Nothing to change.") })
	})
}
