package installer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cluster/installer/agent"
	"cluster/installer/preflight"
	"cluster/inventory"
	"cluster/runtime/model"
)

// PlanReset locks the hosts, and plans to remove all that was installed. People and their files stay.
func (s *Session) PlanReset(ctx context.Context, inv *inventory.Inventory, keepHistory bool) (*Plan, error) {
	p := &Plan{inv: inv, intent: intent{mode: locked}, targets: targetsOf(inv.Hosts)}
	p.controller = those(p.targets, isController)[0]
	if err := s.survey(ctx, inv, p.targets, locked); err != nil {
		return nil, err
	}
	var nextJobID model.JobID
	if p.controller.err == nil && p.controller.Installed != nil {
		p.warnOfLosses(ctx)
		var err error
		if nextJobID, err = agent.NextJobID.Call(ctx, p.controller.agent, agent.None{}); err != nil && keepHistory {
			p.Findings.Add(preflight.Warning, []string{p.controller.Name},
				"the controller does not answer, so the next cluster may use the job IDs of this one again",
				"set FirstJobId under settings before the next `cluster init`")
		}
	}
	each(p.targets, func(t *target) {
		if goal := removal(inv, t, keepHistory); goal != nil {
			goal.NextJobID = nextJobID
			t.plan, t.err = agent.Prepare.Call(ctx, t.agent, goal)
		} else {
			t.err = fmt.Errorf("it is %s of the cluster %q, so it is left alone", t.Installed.Host, t.Installed.Cluster)
		}
	})
	for _, t := range p.targets {
		if t.leaving = true; t.err != nil {
			p.Findings.Add(preflight.Warning, []string{t.Name}, t.err.Error(), "")
		}
	}
	return p, interruption(ctx)
}

// warnOfLosses asks the controller, but a broken one must not stand in the way of a reset.
func (p *Plan) warnOfLosses(ctx context.Context) {
	if queue, err := agent.CountJobs.Call(ctx, p.controller.agent, agent.None{}); err == nil && queue != (agent.Queue{}) {
		p.Findings.Add(preflight.Warning, nil, fmt.Sprintf("%d running and %d pending jobs will be lost", queue.Running, queue.Pending), "")
	}
	if known, err := readRecord(ctx, p.controller); err == nil {
		for _, name := range slices.Sorted(maps.Keys(known.Hosts)) {
			if _, listed := p.inv.Host(name); !listed {
				p.Findings.Add(preflight.Warning, []string{name}, "it is in the cluster but not in this inventory, so it will not be reset", "")
			}
		}
	}
}
