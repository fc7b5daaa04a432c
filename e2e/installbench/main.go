// Installbench times cluster init on lab hosts, beside an Ansible playbook that installs Debian's Slurm. Both
// clocks stop when an ordinary user's srun has answered from every compute node. Run it as root, from the top
// of the project, after make build.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	fewHosts, manyHosts = 4, 32
	rounds              = 3
)

// timing is the seconds to the first job, and those of a run that has nothing to change.
type timing struct{ first, again float64 }

func main() {
	run := compare
	if os.Getenv("LAB_HOSTS") != "" {
		run = timeOurs
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "installbench:", err)
		os.Exit(1)
	}
}

func compare() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ours := func(hosts int) []string { return []string{"e2e/lab/with-hosts", "-n", strconv.Itoa(hosts), "--", self} }
	var results [3]timing
	for i, command := range [][]string{{"e2e/installbench/ansible-baseline/run"}, ours(fewHosts), ours(manyHosts)} {
		if results[i], err = median(command); err != nil {
			return err
		}
	}
	ansible, few, many := results[0], results[1], results[2]
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Installing (median of %d)\thosts\tto the first job\ta re-run\n", rounds)
	row := func(name string, hosts int, t timing, unit string) {
		fmt.Fprintf(table, "%s\t%d\t%.2f%s\t%.2f%s\n", name, hosts, t.first, unit, t.again, unit)
	}
	row("Ansible and Slurm", fewHosts, ansible, " s")
	row("cluster init", fewHosts, few, " s")
	row("  times as fast", fewHosts, timing{ansible.first / few.first, ansible.again / few.again}, "x")
	row("  per host", fewHosts, timing{few.first / fewHosts, few.again / fewHosts}, " s")
	row("cluster init", manyHosts, many, " s")
	row("  per host", manyHosts, timing{many.first / manyHosts, many.again / manyHosts}, " s")
	return table.Flush()
}

// median runs a command that boots fresh hosts and reports both runs.
func median(command []string) (timing, error) {
	report := regexp.MustCompile(`srun done at ([0-9.]+) s`)
	var seconds [2][]float64
	for range rounds {
		run := exec.Command(command[0], command[1:]...)
		run.Stderr = os.Stderr
		out, err := run.Output()
		matches := report.FindAllSubmatch(out, -1)
		if err != nil || len(matches) != len(seconds) {
			return timing{}, fmt.Errorf("%s: %w\n%s", run, err, out)
		}
		for i, match := range matches {
			value, _ := strconv.ParseFloat(string(match[1]), 64)
			seconds[i] = append(seconds[i], value)
		}
	}
	slices.Sort(seconds[0])
	slices.Sort(seconds[1])
	return timing{seconds[0][rounds/2], seconds[1][rounds/2]}, nil
}

// timeOurs runs inside the lab, and reports as the baseline does.
func timeOurs() error {
	hosts := strings.Fields(os.Getenv("LAB_HOSTS"))
	inventory := filepath.Join(os.Getenv("LAB_DIR"), "cluster.yaml")
	text := fmt.Sprintf("name: bench\nssh: {user: root, key: %s, known_hosts: %s}\nhosts:\n"+
		"  - {name: h1, roles: [controller, dbd, login]}\n  - {name: 'h[2-%d]', roles: [compute]}\n",
		os.Getenv("LAB_SSH_KEY"), os.Getenv("LAB_KNOWN_HOSTS"), len(hosts))
	if err := os.WriteFile(inventory, []byte(text), 0o600); err != nil {
		return err
	}
	for _, proof := range []string{"test job has run", "Nothing to change"} {
		start := time.Now()
		out, err := exec.Command("bin/cluster", "init", "--yes", "-f", inventory).CombinedOutput()
		if err != nil || !strings.Contains(string(out), proof) {
			return fmt.Errorf("cluster init: %w\n%s", err, out)
		}
		installed := time.Since(start)
		out, err = exec.Command("ssh", "-F", os.Getenv("LAB_SSH_CONFIG"), os.Getenv("LAB_USER")+"@h1",
			fmt.Sprintf("timeout 120 srun -N%d hostname", len(hosts)-1)).CombinedOutput()
		if err != nil || len(strings.Fields(string(out))) != len(hosts)-1 {
			return fmt.Errorf("srun: %w\n%s", err, out)
		}
		fmt.Printf("init %.3f s, srun done at %.3f s\n", installed.Seconds(), time.Since(start).Seconds())
	}
	return nil
}
