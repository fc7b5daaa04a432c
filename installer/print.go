package installer

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/preflight"
	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// Print writes the findings and the changes, each change once under all the hosts that share it. Without
// withDiffs, only hand edits come with a diff.
func (p *Plan) Print(w io.Writer, withDiffs bool) {
	PrintFindings(w, p.Findings)
	if p.Empty() {
		fmt.Fprintln(w, "Nothing to change.")
		return
	}
	var changes []converge.Change
	hosts := map[converge.Change][]string{}
	for _, t := range p.changing() {
		for _, change := range t.plan.Changes {
			if !withDiffs && !change.HandEdit {
				change.Diff = ""
			}
			if hosts[change] == nil {
				changes = append(changes, change)
			}
			hosts[change] = append(hosts[change], t.Name)
		}
	}
	var headings []string
	lines := map[string]string{}
	slices.SortStableFunc(changes, func(a, b converge.Change) int { return len(hosts[b]) - len(hosts[a]) })
	for _, change := range changes {
		slices.SortFunc(hosts[change], hostlist.Compare)
		heading := hostlist.Compress(hosts[change])
		if lines[heading] == "" {
			headings = append(headings, heading)
		}
		lines[heading] += describeChange(change)
	}
	for _, heading := range headings {
		fmt.Fprintf(w, "On %s:\n%s", heading, facts.Printable(lines[heading]))
	}
}

func describeChange(change converge.Change) string {
	var text strings.Builder
	fmt.Fprintf(&text, "  %s %s", change.Verb, change.Subject)
	if change.HandEdit && change.Verb == "create" {
		text.WriteString(" (it was deleted by hand)")
	} else if change.HandEdit {
		fmt.Fprintf(&text, " (it was edited by hand; see %s afterwards)", converge.BackupFolder)
	}
	text.WriteString("\n")
	for line := range strings.Lines(change.Diff) {
		text.WriteString("    " + line)
	}
	return text.String()
}

// PrintFindings writes findings, the gravest last.
func PrintFindings(w io.Writer, findings preflight.Findings) {
	for _, finding := range findings.Sorted() {
		fmt.Fprintln(w, finding)
	}
}

// PrintOutcome writes what came to light while a plan was applied.
func PrintOutcome(w io.Writer, p *Plan) {
	PrintFindings(w, p.Findings)
	if len(p.tested) > 0 {
		fmt.Fprintf(w, "An unprivileged test job has run on %s.\n", hostlist.Compress(p.tested))
	}
}

// PrintNextSteps tells what to try on a cluster that a plan has installed.
func PrintNextSteps(w io.Writer, p *Plan) {
	door := append(p.inv.With(inventory.Login), p.controller.Host.Host)[0]
	nodes := len(p.inv.With(inventory.Compute))
	for _, partition := range p.inv.Partitions {
		if partition.Default && partition.Nodes != nil {
			nodes = len(partition.Nodes)
		}
	}
	fmt.Fprintf(w, `The cluster %q is ready. Log in to %s and try:

    sinfo
    srun -N%d hostname
    sbatch --wrap 'sleep 20'; squeue
    sacct

From here, `+"`cluster status`"+` shows how it is doing, and `+"`cluster apply`"+` takes up changes to the inventory.
`, p.inv.Name, door.Name, min(nodes, 4))
}
