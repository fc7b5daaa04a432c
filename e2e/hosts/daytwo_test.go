//go:build e2e

package hosts

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cluster/e2e/lab"
	"cluster/installer"
)

// startJob starts a job on a node, which runs until finish is called and must then complete.
func startJob(l *lab.Lab, node string) (finish func()) {
	l.T.Helper()
	id := l.As(lab.Admin, "h1", "sbatch --parsable --no-requeue -w "+node+
		` --wrap 'touch started.$SLURM_JOB_ID; until test -e finish.$SLURM_JOB_ID; do sleep 0.1; done; srun true'`).OK()
	l.Await("the job to start", func() bool { return l.As(lab.Admin, "h1", "test -e started."+id).Status == 0 })
	return func() {
		l.T.Helper()
		l.As(lab.Admin, "h1", "squeue -h -o %T -j "+id+"; touch finish."+id).Is("RUNNING")
		awaitState(l, id, "COMPLETED")
	}
}

func nodeState(l *lab.Lab, node string) string {
	l.T.Helper()
	return l.Root("h1", "sinfo -hN -o %T -n "+node).OK()
}

func TestDayTwo(t *testing.T) {
	lab.Run(t, lab.Options{}, func(l *lab.Lab) {
		pristine := l.Root("h4", listSystem).OK()
		l.WriteFile("cluster.yaml", "# Kept as written.\n"+l.Inventory("root", "h[2-3]")+"settings:\n  KillWait: 17 # seconds\n")
		l.Cluster("init", "--yes").OK()
		l.Step("apply changes the configuration under a job", changeConfiguration)
		l.Step("apply notices hand edits", mendHandEdits)
		l.Step("another build replaces the programs under a job", replaceBuild)
		l.Step("status, doctor, logs and config", report)
		l.Step("drain and resume", drainAndResume)
		l.Step("add-node and remove-node", func(l *lab.Lab) {
			addAndRemove(l)
			l.Root("h4", listSystem).Is(strings.Join(strings.Fields(pristine), " "))
		})
		l.Step("from the controller, with only the inventory", func(l *lab.Lab) {
			inventory := strings.NewReplacer(os.Getenv("LAB_SSH_KEY"), "key", os.Getenv("LAB_KNOWN_HOSTS"), "known").Replace(l.ReadFile("cluster.yaml"))
			for name, text := range map[string]string{"cluster.yaml": inventory, "key": l.ReadFile(os.Getenv("LAB_SSH_KEY")), "known": l.ReadFile(os.Getenv("LAB_KNOWN_HOSTS"))} {
				l.Root("h1", "umask 077; cat >"+name+" <<'END'\n"+text+"END").OK()
			}
			l.Root("h1", "cluster apply").Is("Nothing to change.")
		})
		l.Step("reset keeps the history unless told otherwise", reset)
	})
}

// listSystem shows what the installer adds to a host. Debian's tools keep a copy of the account files.
const listSystem = `find /etc /usr/local /var/lib /var/spool -path /var/lib/systemd -prune -o ! -name '*-' ! -name .pwd.lock -print | sort
	cat /etc/hosts /etc/passwd /etc/group; systemctl list-units --all --no-legend 'cluster-*'`

func editInventory(l *lab.Lab, old, replacement string) {
	l.T.Helper()
	text := l.ReadFile("cluster.yaml")
	if !strings.Contains(text, old) {
		l.T.Fatalf("%q is not in the inventory:\n%s", old, text)
	}
	l.WriteFile("cluster.yaml", strings.Replace(text, old, replacement, 1))
}

func changeConfiguration(l *lab.Lab) {
	finish := startJob(l, "h2")
	editInventory(l, "KillWait: 17", "KillWait: 19")
	unchanged(l, l.Hosts[:3], func() { l.Cluster("apply", "--dry-run").OK("On h[1-3]:", "-KillWait=17", "+KillWait=19") })
	const daemons = "systemctl show -P MainPID 'cluster-*' | sort"
	before := l.Root("h1", daemons).OK() + l.Root("h2", daemons).OK()
	l.Cluster("apply", "--yes").OK()
	l.Root("h3", "scontrol show config | grep ^KillWait").Is("KillWait = 19 sec")
	if l.Root("h1", daemons).OK()+l.Root("h2", daemons).OK() != before {
		l.T.Error("a daemon was restarted")
	}
	finish()
}

func mendHandEdits(l *lab.Lab) {
	l.Root("h2", "echo '# mine' >>/etc/slurm/slurm.conf; chmod 644 /etc/munge/munge.key; rm /usr/local/bin/squeue").OK()
	l.Root("h3", "systemctl disable --now cluster-node; cd /usr/local/lib/cluster/current; rm cluster; echo broken >cluster; chmod +x cluster").OK()
	l.Cluster("doctor").Fails("h2: /etc/slurm/slurm.conf was changed by hand", "h3: cluster-node is inactive", "remedy:")
	out := l.Cluster("apply", "--yes").OK("edited by hand", "-# mine", "/usr/local/bin/squeue (it was deleted by hand)", "start cluster-node")
	if strings.Contains(out, "On h1") {
		l.T.Errorf("h1 had no edit:\n%s", out)
	}
	l.Root("h2", "cat /var/lib/cluster/backup/*/etc/slurm/slurm.conf /etc/slurm/slurm.conf | grep -c mine; stat -c %a /etc/munge/munge.key; squeue -h").Is("1 400")
	l.Root("h3", "cluster --version >/dev/null && systemctl is-enabled cluster-node").Is("enabled")
	l.Cluster("apply").Is("Nothing to change.")
}

func replaceBuild(l *lab.Lab) {
	finish := startJob(l, "h2")
	const running = "readlink /proc/$(systemctl show -P MainPID cluster-node)/exe"
	before := l.Root("h2", running).OK()
	copyPrograms(l)
	other := filepath.Join(os.Getenv("LAB_HOME"), "programs")
	l.Do(exec.Command("sh", "-c", `echo >>"$0/clusterd"`, other)).OK()
	l.Do(exec.Command(other+"/cluster", "apply", "--yes", "-f", filepath.Join(l.Dir, "cluster.yaml"))).OK("the programs, version", "restart cluster-relay, cluster-node")
	if after := l.Root("h2", running).OK(); after == before {
		l.T.Errorf("the node daemon still runs %s", after)
	}
	finish()
	l.Cluster("apply", "--yes").OK()
	l.Root("h2", running).Is(before)
	l.Root("h1", "ls /usr/local/lib/cluster").Is(filepath.Base(filepath.Dir(before)) + " current")
}

func report(l *lab.Lab) {
	finish := startJob(l, "h3")
	l.As(lab.Admin, "h1", "sbatch --hold -J held --array=1-5 --wrap true").OK()
	l.Cluster("status").OK("relay,controller,dbd", "Debian GNU/Linux 13", "1 running and 5 pending")
	var status installer.Status
	if err := json.Unmarshal([]byte(l.Cluster("status", "--json").OK()), &status); err != nil {
		l.T.Fatal(err)
	}
	if h3 := status.Hosts[2]; h3.Name != "h3" || h3.Node.Jobs != 1 || h3.Daemons["node"] != "active" || status.Queue.Pending != 5 {
		l.T.Errorf("status: %+v", status)
	}
	l.As(lab.Admin, "h1", "scancel -n held").OK()
	finish()

	l.Cluster("doctor").OK("No problem was found.")
	if logs := l.Cluster("logs", "h[1-2]", "--daemon", "relay").OK(" h1 relay: ", " h2 relay: "); strings.Contains(logs, " h3 relay: ") || strings.Contains(logs, " node: ") {
		l.T.Errorf("logs shows too much:\n%s", logs)
	}
	if l.Cluster("config", "slurm.conf").OK() != l.Root("h3", "cat /etc/slurm/slurm.conf").OK() {
		l.T.Error("config does not print the installed slurm.conf")
	}
	l.Cluster("config").OK("==> /etc/slurm/gres.conf <==", "cluster-node.service")
	followLogs(l)
	l.Cluster("__complete", "drain", "").OK("h2\nh3")
}

// followLogs waits for a line that is logged after the command has started, and wants each line once.
func followLogs(l *lab.Lab) {
	follow := l.Command("logs", "h2", "--daemon", "relay", "--follow")
	out, err := follow.StdoutPipe()
	if err != nil || follow.Start() != nil {
		l.T.Fatalf("logs --follow does not start (%v)", err)
	}
	seen := map[string]bool{}
	for lines := bufio.NewScanner(out); lines.Scan(); seen[lines.Text()] = true {
		if len(seen) == 0 {
			l.Root("h2", "systemctl kill --signal=KILL cluster-relay").OK()
		} else if seen[lines.Text()] {
			l.T.Errorf("logs --follow repeats %q", lines.Text())
		} else if strings.Contains(lines.Text(), "status=9/KILL") {
			_ = follow.Process.Signal(os.Interrupt)
		}
	}
	if err := follow.Wait(); err != nil {
		l.T.Errorf("logs --follow: %v", err)
	}
}

func drainAndResume(l *lab.Lab) {
	l.Cluster("drain", "h2").Fails("--reason")
	l.Cluster("drain", "h9", "--reason", "x").Fails("h9: not a compute node")
	finish := startJob(l, "h2")
	const reason = `fan "3"; $(reboot)`
	drained := l.Begin(l.Command("drain", "h2", "--reason", reason, "--wait"))
	l.Await("h2 to be draining", func() bool { return nodeState(l, "h2") == "draining" })
	l.Root("h1", "sinfo -hR -o %E").Is(reason)
	finish()
	drained().OK("Waiting for the jobs on h2", "No job is left on h2")
	l.Cluster("resume", "h[2-3]").OK()
	l.As(lab.Admin, "h1", "srun -w h2 hostname").Is("h2")
}

func addAndRemove(l *lab.Lab) {
	original := l.ReadFile("cluster.yaml")
	stale := l.WriteFile("stale.yaml", original)
	l.Cluster("add-node", "gone", "--address", "10.77.0.250", "--yes").Fails("gone: unreachable")
	for range 2 {
		l.Cluster("add-node", "node4", "--address", l.Address("h4"), "--features", "new", "--yes").OK()
	}
	l.As(lab.Admin, "h1", "srun -C new hostname; getent hosts node4").Is("h4 " + l.Address("h4") + " node4")
	l.Cluster("apply", "--yes", "-f", stale).Fails("node4: it is in the cluster, but not in this inventory")

	finish := startJob(l, "node4")
	removed := l.Begin(l.Command("remove-node", "node4", "--yes"))
	l.Await("node4 to be draining", func() bool { return nodeState(l, "node4") == "draining" })
	finish()
	removed().OK("Removed node4")
	if now := l.ReadFile("cluster.yaml"); now != original {
		l.T.Errorf("the inventory has become:\n%s", now)
	}
	l.Root("h1", "sinfo -hN -o %N; grep -c ^node4 /etc/slurm/revoked").Is("h2 h3 1")
}

func reset(l *lab.Lab) {
	const history = "sacct -anXP -o JobName --name remembered"
	l.As(lab.Admin, "h1", "srun -J remembered true; "+history).Is("remembered")
	oldID := l.As(lab.Admin, "h1", "sbatch --parsable --hold --wrap true").OK()
	startJob(l, "h2")
	l.Cluster("reset").Fails("1 running and 1 pending jobs will be lost", "--yes")
	l.Cluster("reset", "--yes").OK()
	l.Root("h2", "pgrep -a -f 'finish[.]|^/usr/local/lib/cluster|[s]lurm_script'; test ! -e /var/spool/slurmd").Is("")
	l.Root("h1", "ls -d /etc/slurm /etc/munge /usr/local/bin/* /usr/local/lib/cluster /var/lib/cluster /var/lib/slurm/* 2>/dev/null; getent passwd slurm munge; pgrep cluster; true").Is("/var/lib/slurm/dbd")
	l.Cluster("init", "--yes").OK()
	l.As(lab.Admin, "h1", "squeue -h; "+history).Is("remembered")
	l.As(lab.Admin, "h1", "srun sh -c 'test $SLURM_JOB_ID -gt "+oldID+"'").OK()
	l.Cluster("reset", "--yes").OK()
	l.Cluster("reset", "--yes", "--delete-history").OK("remove the job history")
	l.Root("h1", "test ! -e /var/lib/slurm -a ! -e /var/lib/cluster").OK()
	l.Cluster("reset", "--yes").OK("Nothing to change.")
}
