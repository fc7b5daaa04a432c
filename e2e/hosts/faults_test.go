//go:build e2e

package hosts

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"cluster/e2e/lab"
)

// initUntil runs cluster init, and calls act as soon as it prints a line with the text.
func initUntil(l *lab.Lab, text string, act func(*os.Process)) {
	l.T.Helper()
	command := l.Command("init", "--yes")
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		l.T.Fatal(err)
	}
	seen := false
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if !seen && strings.Contains(lines.Text(), text) {
			seen = true
			act(command.Process)
		}
	}
	if _ = command.Wait(); !seen {
		l.T.Fatalf("init did not get to %q", text)
	}
}

func TestInterruptions(t *testing.T) {
	lab.Run(t, lab.Options{}, func(l *lab.Lab) {
		l.WriteFile("cluster.yaml", l.Inventory("root", "h[2-4]"))
		for phase, signal := range map[string]os.Signal{"On h": os.Interrupt, "upload done": os.Kill, "configure done": os.Interrupt, "start done": os.Kill} {
			l.Step("stopped at "+phase, func(l *lab.Lab) {
				initUntil(l, phase, func(installer *os.Process) { _ = installer.Signal(signal) })
				l.Cluster("init", "--yes").OK()
				l.Root("h1", "sacct -anXP -o NodeList -s COMPLETED -S now-1hour -E now --name cluster-test | sort -u; ls -A /usr/local/lib | grep cluster").Is("h2 h3 h4 cluster")
				l.Cluster("apply").Is("Nothing to change.")
				l.Cluster("reset", "--yes", "--delete-history").OK()
			})
		}
		l.Step("a host loses power during the install", func(l *lab.Lab) {
			initUntil(l, "h4: upload done", func(installer *os.Process) {
				l.Control("kill", "h4")
				l.Control("boot", "h4")
			})
			l.Cluster("init", "--yes").OK()
			runThreeNodeJob(l)
		})
		l.Step("two administrators", lockOut)
		l.Step("a dead host does not block the rest", workAroundDeadHost)
	})
}

func lockOut(l *lab.Lab) {
	l.WriteFile("cluster.yaml", l.ReadFile("cluster.yaml")+"settings:\n  KillWait: 21\n")
	first := l.Command("apply")
	terminal, err := pty.Start(first)
	if err != nil {
		l.T.Fatal(err)
	}
	defer terminal.Close()
	if _, err := bufio.NewReader(terminal).ReadString('?'); err != nil {
		l.T.Fatal(err)
	}
	l.Cluster("apply", "--yes").Fails("h1: locked by root@", "wait for that command")
	l.Cluster("apply", "--dry-run").OK("+KillWait=21")
	_ = first.Process.Kill()
	_ = first.Wait()
	l.Cluster("apply", "--yes").OK()
}

func workAroundDeadHost(l *lab.Lab) {
	stranded := l.As(lab.Admin, "h1", "sbatch --parsable --no-requeue -w h3 --wrap 'sleep infinity'").OK()
	awaitState(l, stranded, "RUNNING")
	l.Control("kill", "h3")
	editInventory(l, "KillWait: 21", "KillWait: 22")
	l.Cluster("apply", "--yes").Fails("h3: unreachable", "run the command again")
	l.Root("h4", "scontrol show config | grep ^KillWait; sinfo -hN -o %N").Is("KillWait = 22 sec h2 h3 h4")
	stale := l.WriteFile("stale.yaml", l.ReadFile("cluster.yaml"))
	l.Cluster("remove-node", "h3", "--yes", "--force").OK("Removed h3", "its files are still on it")
	awaitState(l, stranded, "NODE_FAIL")

	// It comes back with its keys and daemons, but is a stranger now.
	l.Control("boot", "h3")
	l.Await("h3 to be refused", func() bool {
		return strings.Contains(l.Root("h3", "journalctl -b -u cluster-node -o cat").OK(), "bad certificate")
	})
	l.Root("h1", "sinfo -hN -o %N").Is("h2 h4")
	l.Cluster("apply", "--yes", "-f", stale).Fails("h3: it was removed from the cluster")
	l.Cluster("remove-node", "h3", "--yes").OK("remove the programs")
	l.Root("h3", "test ! -e /etc/slurm").OK()
	l.Cluster("add-node", "h3", "--yes").OK("test job has run on h3")
	runThreeNodeJob(l)
}
