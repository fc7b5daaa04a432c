//go:build e2e

package hosts

import (
	"os"
	"strings"
	"testing"

	"cluster/e2e/lab"
)

func people(l *lab.Lab) string {
	return "users:\n  - name: alice\n    ssh_keys: [\"" + strings.TrimSpace(l.ReadFile(os.Getenv("LAB_SSH_KEY")+".pub")) + "\"]\n  - name: bob\n    uid: 4000\n"
}

func TestPreflight(t *testing.T) {
	lab.Run(t, lab.Options{Packages: []string{"libnss-extrausers"}}, func(l *lab.Lab) {
		// extrausers stands in for LDAP: its accounts are in no file that the installer reads.
		l.Root("h2", `set -e; sed -i '/^passwd:\|^group:/s/$/ extrausers/' /etc/nsswitch.conf
			printf 'remote:x:2001:2001::/:/bin/sh\nintruder:x:4000:4000::/:/bin/sh\n' >/var/lib/extrausers/passwd
			useradd --uid 1500 carol; sed -i 's/^10.* h2$/127.0.1.1 h2/' /etc/hosts`).OK()
		l.Root("h3", `set -e; useradd --uid 1501 carol; useradd --system munge; mkdir /etc/slurm /etc/munge
			echo theirs | tee /etc/slurm/slurm.conf >/etc/munge/munge.key
			printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/slurmd.service
			systemctl enable --now slurmd`).OK()
		l.Root("h4", `set -e; useradd --uid 777 munge; mount -t tmpfs -o mode=755 tmpfs /home
			systemd-run --unit squatter --socket-property=ListenDatagram=6818 sleep infinity
			echo `+l.Root("h1", "cat /etc/machine-id").OK()+` >/tmp/id; mount --bind /tmp/id /etc/machine-id`).OK()
		good := l.Inventory("root", "h[2-4]") + people(l)

		l.Step("all findings come at once, and nothing changes", func(l *lab.Lab) {
			l.WriteFile("cluster.yaml", good+"shared:\n  - path: /srv/data\n    server: h1\n")
			l.Root("h2", "mkdir /srv/data; touch /srv/data/precious").OK()
			unchanged(l, l.Hosts, func() {
				l.Cluster("init", "--yes").Fails("h[1,4]: they have the same machine ID", "h3: Slurm or MUNGE is already installed",
					"h4: UDP port 6818 is in use", "UID 4000 belongs to intruder", "carol has different UIDs (1500 on h2; 1501 on h3)",
					"/home is not shared", "h2: its name resolves to 127.0.1.1", "h2: mounting /srv/data would hide what is in it (precious)")
			})
		})
		l.Root("h2", "sed -i /intruder/d /var/lib/extrausers/passwd").OK()
		l.Root("h4", "umount /etc/machine-id; systemctl stop squatter.socket").OK()
		l.WriteFile("cluster.yaml", good)
		l.Cluster("init", "--yes", "--replace-existing").OK("test job has run on h[2-4]")

		l.Step("the mends are made", func(l *lab.Lab) {
			l.Root("h2", "getent hosts h2; busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager RemoveIPC").
				Is(l.Address("h2") + " h2 b false")
			l.Root("h3", "cd /var/lib/cluster/backup/original; cat etc/slurm/slurm.conf etc/munge/munge.key; systemctl is-active slurmd; id -u munge").
				Is("theirs theirs inactive " + l.Root("h4", "id -u munge").OK())
			l.As(lab.Admin, "h1", `ulimit -Sn 512; srun sh -c 'test "$(ulimit -n)" -gt 1024'`).OK()
		})
		l.Step("people have one UID, and their keys", checkPeople)
		l.Step("reset puts back what was replaced", func(l *lab.Lab) {
			l.Cluster("reset", "--yes").OK()
			l.Root("h3", "cat /etc/slurm/* /etc/munge/*; id -un munge; id -un alice").Is("theirs theirs munge alice")
			l.Root("h2", "getent hosts h2").Is("127.0.1.1 h2")
		})
	})
}

func checkPeople(l *lab.Lab) {
	for _, host := range l.Hosts {
		l.As("alice", host, "id -u; id -u bob; stat -c %U:%a . .ssh/authorized_keys; ls .profile").Is("2002 4000 alice:700 alice:600 .profile")
	}
	l.As("alice", "h1", "srun -N3 id -un").Is("alice alice alice")
	l.As("alice", "h1", "echo '# her own' >>.ssh/authorized_keys").OK()
	l.Cluster("apply").OK("Nothing to change.")
	editInventory(l, people(l), "")
	l.Cluster("apply", "--yes").OK("the SSH keys of alice")
	l.Root("h1", "cat ~alice/.ssh/authorized_keys").Is("# her own")
	l.As("alice", "h4", "true").Fails("Permission denied")
}

// rockyLike turns a Debian 12 host with firewalld into a stand-in for Rocky 9.
const rockyLike = `set -e
rm /etc/os-release
printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"\nPRETTY_NAME="Rocky Linux 9.5 (Blue Onyx)"\n' >/etc/os-release
sed -i 's|secure_path=.*|secure_path=/sbin:/bin:/usr/sbin:/usr/bin|' /etc/sudoers
mount -t tmpfs -o noexec tmpfs /tmp
useradd --uid 991 chrony; useradd --uid 992 unbound
until firewall-cmd --state; do sleep 0.1; done`

func TestRockyLikeAndFirewalls(t *testing.T) {
	lab.Run(t, lab.Options{Suites: "bookworm", Packages: []string{"firewalld", "ufw"}}, func(l *lab.Lab) {
		l.Root("h1", rockyLike).OK()
		l.Root("h2", rockyLike).OK()
		l.Root("h3", "systemctl disable --now firewalld && ufw logging off && ufw allow 22/tcp && ufw --force enable").OK()
		l.Root("h4", "systemctl disable --now firewalld").OK()
		l.Root("h4", "nft add table inet site '{ chain in { type filter hook input priority 0; udp dport 6818 drop; }; }'").OK()
		l.WriteFile("cluster.yaml", l.Inventory(lab.Admin, "h[2-4]"))

		l.Step("a firewall that is not ours to open is named", func(l *lab.Lab) {
			l.Cluster("init", "--yes").Fails("open firewalld for 6817/udp, 6819/udp", "open ufw for 6818/udp",
				"no QUIC handshake from h1 with the node daemon on h4", "UDP port 6818")
			l.Root("h4", "nft delete table inet site").OK()
			l.Cluster("init", "--yes").OK("h4")
		})
		l.Step("jobs run, and compute hosts reach each other", func(l *lab.Lab) {
			l.Root("h2", "firewall-cmd --reload").OK()
			runThreeNodeJob(l)
			l.As(lab.Admin, "h1", "sudo scontrol ping && sudo cluster --version").OK()
			for _, host := range []string{"h2", "h3"} {
				l.Root(host, "systemd-run --socket-property=ListenStream=5000 sleep infinity").OK()
				l.Root("h4", "timeout 10 bash -c '</dev/tcp/"+host+"/5000'").OK()
			}
			l.Root("h1", "timeout 10 bash -c '</dev/tcp/h2/5000'").Fails("No route to host")
			l.Cluster("apply").Is("Nothing to change.")
		})
		l.Step("reset closes what was opened", func(l *lab.Lab) {
			l.Cluster("reset", "--yes").OK()
			l.Root("h2", "firewall-cmd --list-ports; firewall-cmd --permanent --list-rich-rules; find /usr/bin -lname '*cluster*'").Is("")
			l.Root("h3", "ufw show added | grep ^ufw").Is("ufw allow 22/tcp")
		})
	})
}
