//go:build e2e

// Package wizard tests the installer's questions and live view through a pseudo-terminal.
package wizard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cluster/e2e/lab"
)

const (
	enter     = "\r"
	down      = "\x1b[B"
	interrupt = "\x03"
	focus     = "┃ " // the bar beside the question that takes the keys
)

// begin starts cluster init, and answers up to the probe.
func begin(l *lab.Lab, hosts string) *terminal {
	term := start(l.T, l.Command("init"))
	term.answer(focus+"Hosts", hosts+enter)
	term.answer(focus+"Cluster name", "Physics"+enter)
	term.answer(focus+"SSH user", lab.Admin+enter)
	term.answer(focus+"SSH key", os.Getenv("LAB_SSH_KEY")+enter)
	term.answer(focus+"SSH port", enter)
	return term
}

// withOwnKnownHosts puts an ssh on the PATH whose configuration has an empty known_hosts, so that the files of
// whoever runs the test stay as they are.
func withOwnKnownHosts(l *lab.Lab) {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		l.T.Fatal(err)
	}
	config := l.WriteFile("ssh_config", "UserKnownHostsFile "+l.WriteFile("known_hosts", "")+"\n")
	if err := os.Chmod(l.WriteFile("ssh", "#!/bin/sh\nexec "+ssh+" -F "+config+" \"$@\"\n"), 0o700); err != nil {
		l.T.Fatal(err)
	}
	l.T.Setenv("PATH", l.Dir+":"+os.Getenv("PATH"))
}

func TestWizard(t *testing.T) {
	lab.Run(t, lab.Options{}, func(l *lab.Lab) {
		withOwnKnownHosts(l)
		l.Root("h4", "rm /etc/sudoers.d/*; usermod -s /bin/false "+lab.Admin).OK()
		l.Step("without a terminal it does not ask", func(l *lab.Lab) { l.Cluster("init").Fails("there is no cluster.yaml") })
		l.Step("leaving writes nothing", leave)
		l.Step("from the first question to the plan", interview)
		l.Step("from the inventory to a job", install)
	})
}

func leave(l *lab.Lab) {
	term := start(l.T, l.Command("init"))
	term.answer(focus+"Hosts", "h[1-"+enter)
	term.answer("* ", interrupt) // the mark of a refused answer
	term.expect("nothing was changed")
	if _, err := os.Stat(filepath.Join(l.Dir, "cluster.yaml")); term.status() == 0 || err == nil {
		l.T.Fatal("it succeeded, or left an inventory")
	}
}

func interview(l *lab.Lab) {
	term := begin(l, "h[1-2] "+l.Address("h3")+" h4")
	for range l.Hosts {
		term.answer("Trust it?", "y"+enter)
	}
	term.expect("Debian GNU/Linux 12", "CPUs", "GiB", "h4")
	term.answer("Go on without h4", down+down+enter)
	term.answer(focus+"Controller", enter)
	term.answer(focus+"Compute hosts", enter)
	term.answer(focus+"Login hosts", enter)
	term.answer(focus+"People to create", "alice"+enter)
	term.answer(focus+"Home folders", enter)
	term.expect("Wrote cluster.yaml")
	term.answer("Go ahead?", "n"+enter)
	if term.status() == 0 {
		l.T.Error("it succeeded though the plan was declined")
	}
	l.Root("h1", "test -e /etc/slurm").Fails()
	text := l.ReadFile("cluster.yaml")
	for _, want := range []string{
		"name: physics\n", "  user: admin\n", "  - name: alice\n", "# shared:\n",
		"  - name: h1\n    roles: [controller, dbd, login]\n  - name: h2\n    roles: [compute]\n" +
			"  - name: h3\n    address: " + l.Address("h3") + "\n    roles: [compute]\n\n",
	} {
		if !strings.Contains(text, want) {
			l.T.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func install(l *lab.Lab) {
	term := start(l.T, l.Command("init"))
	term.answer("Go ahead?", "y"+enter)
	term.expect("✓ h2  verify")
	if status := term.status(); status != 0 || !strings.Contains(term.raw(), "\x1b[3A") {
		l.T.Fatalf("exit status %d, or the three rows were never redrawn:\n%q", status, term.raw())
	}
	l.Root("h1", "su - alice -c 'srun -N2 hostname' | sort").Is("h2 h3")
}
