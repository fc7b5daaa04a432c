package installer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cluster/installer/preflight"
	"cluster/inventory"
)

// Doctor runs the preflight, compares the hosts with the inventory, and tries the running cluster.
func (s *Session) Doctor(ctx context.Context, inv *inventory.Inventory) (preflight.Findings, error) {
	p, err := s.examine(ctx, inv, intent{mode: readOnly})
	if err != nil {
		return nil, err
	}
	sound := p.Findings.Count(preflight.Problem) == 0
	// The hosts that failed come back below, as problems.
	p.Findings = slices.DeleteFunc(p.Findings, func(f preflight.Finding) bool {
		return slices.ContainsFunc(p.targets, func(t *target) bool { return t.err != nil && t.err.Error() == f.Text })
	})
	if sound {
		if err := s.compare(ctx, p); err != nil {
			return nil, err
		}
	}
	status := statusOf(ctx, inv, p.targets)
	for i, t := range p.targets {
		diagnoseHost(&p.Findings, t, &status.Hosts[i])
		if status.Hosts[i].Node != nil {
			diagnoseNode(&p.Findings, &status.Hosts[i])
		}
	}
	if status.Error != "" && p.controller.Installed != nil {
		p.Findings.Add(preflight.Problem, []string{p.controller.Name}, "the controller does not answer: "+status.Error,
			"see `cluster logs --daemon controller`")
	}
	if p.Config != nil {
		p.diagnosePaths(ctx, status)
	}
	return p.Findings, interruption(ctx)
}

func diagnoseHost(findings *preflight.Findings, t *target, status *HostStatus) {
	report := func(severity preflight.Severity, remedy, format string, args ...any) {
		findings.Add(severity, []string{t.Name}, fmt.Sprintf(format, args...), remedy)
	}
	if t.err != nil {
		report(preflight.Problem, "", "%v", t.err)
		return
	} else if t.Installed == nil {
		report(preflight.Note, "run `cluster init`", "nothing is installed yet")
		return
	}
	for _, daemon := range slices.Sorted(maps.Keys(status.Daemons)) {
		if state := status.Daemons[daemon]; state != "active" {
			report(preflight.Problem, "`cluster logs --daemon "+daemon+"` tells why, and `cluster apply` starts it", "cluster-%s is %s", daemon, state)
		}
	}
	for _, change := range t.plan.Changes {
		if change.HandEdit {
			report(preflight.Warning, "put the change in the inventory; `cluster apply` restores the file", "%s was changed by hand", change.Subject)
		} else if change.Verb != "start" {
			report(preflight.Warning, "`cluster apply --dry-run` shows how, and `cluster apply` mends it", "it differs from the inventory")
		}
	}
	if buffer := t.Facts.UDPBuffer; buffer > 0 && buffer < wantedUDPBuffer {
		report(preflight.Note, fmt.Sprintf("set net.core.rmem_max and net.core.wmem_max to %d; for a container, on the machine that runs it", wantedUDPBuffer),
			"UDP buffers are limited to %d bytes, which slows large srun output", buffer)
	}
}

func diagnoseNode(findings *preflight.Findings, host *HostStatus) {
	hosts := []string{host.Name}
	switch node := host.Node.node; {
	case node.Unknown() || node.NotResponding:
		findings.Add(preflight.Problem, hosts, "the controller does not hear from this node", "see `cluster logs --daemon node`")
	case !node.Usable() && node.Automatic:
		findings.Add(preflight.Problem, hosts, "the controller has taken it out of service: "+node.Reason, "mend the cause, and run `cluster resume`")
	case !node.Usable():
		findings.Add(preflight.Note, hosts, "it was taken out of service: "+node.Reason, "`cluster resume` returns it")
	}
	host.remarkOnLimits(findings)
}

// diagnosePaths leaves out the hosts with a stopped daemon, whose paths would only repeat that finding.
func (p *Plan) diagnosePaths(ctx context.Context, status *Status) {
	var running []*target
	for i, t := range p.targets {
		stopped := slices.ContainsFunc(slices.Collect(maps.Values(status.Hosts[i].Daemons)), func(state string) bool { return state != "active" })
		if t.err == nil && t.Installed != nil && !stopped {
			running = append(running, t)
		}
	}
	for _, broken := range p.knock(ctx, running, func(_, _ string) bool { return true }) {
		p.Findings.Add(preflight.Problem, nil, broken.String(), pathRemedy)
	}
}
