package installer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cluster/auth"
	"cluster/installer/preflight"
	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// checkAbsent decides whether the work can go on without the hosts that failed. A first install needs them
// all, since the users' numbers must suit each of them.
func (p *Plan) checkAbsent(survey *preflight.Survey) {
	severity := preflight.Warning
	if p.controller.err != nil || p.controller.Installed == nil {
		severity = preflight.Problem
	}
	for _, t := range p.targets {
		if t.err != nil {
			survey.Findings.Add(severity, []string{t.Name}, t.err.Error(), "")
		}
	}
}

// checkDepartures guards against an inventory that is out of date, or that would cut off jobs or history.
func (p *Plan) checkDepartures(ctx context.Context, survey *preflight.Survey) {
	var retiring []string
	for _, name := range slices.Sorted(maps.Keys(p.record.Hosts)) {
		before, _ := auth.ParseRoles(p.record.Hosts[name].Roles...)
		host, listed := p.inv.Host(name)
		if !listed && !slices.Contains(namesOf(p.targets), name) {
			survey.Findings.Add(preflight.Problem, []string{name}, "it is in the cluster, but not in this inventory",
				"use the current inventory, or take the host out with `cluster remove-node`")
		} else if listed && before.Has(auth.Compute) && !host.Has(inventory.Compute) {
			retiring = append(retiring, name)
		}
		if before.Has(auth.Dbd) && !host.Has(inventory.Dbd) {
			survey.Findings.Add(preflight.Warning, []string{name}, "the job history so far stays on this host, and sacct will no longer show it", "")
		}
	}
	if len(retiring) == 0 {
		return
	}
	if busy, err := busyNodes(ctx, p.controller, retiring); err != nil {
		survey.Findings.Add(preflight.Problem, retiring, "it loses the compute role, and may have jobs: "+err.Error(), "start the controller")
	} else if len(busy) > 0 {
		survey.Findings.Add(preflight.Problem, busy, "it loses the compute role, but has jobs",
			fmt.Sprintf("cluster drain %s --reason retiring --wait", hostlist.Compress(busy)))
	}
}

// checkArrivals keeps an inventory that is out of date from handing the keys to a host that was removed.
func (p *Plan) checkArrivals(survey *preflight.Survey) {
	for _, t := range p.staying() {
		_, member := p.record.Hosts[t.Name]
		if _, removed := p.record.Revoked[t.Name]; removed && !member && !slices.Contains(p.joining, t.Name) {
			survey.Findings.Add(preflight.Problem, []string{t.Name}, "it was removed from the cluster, but this inventory still lists it",
				"use the current inventory, run `cluster remove-node` again, or take the host back with `cluster add-node`")
		}
		if p.controller.Installed == nil && t.Installed != nil && t.Installed.Cluster == p.inv.Name {
			survey.Findings.Add(preflight.Warning, []string{t.Name},
				"it is installed, but the controller is blank: the cluster starts afresh, with new keys and an empty queue", "")
		}
	}
}
