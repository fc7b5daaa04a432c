package installer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"cluster/installer/agent"
	"cluster/installer/converge"
	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/wire"
)

// verify proves the network paths of each newly installed host, and runs a job on each new node.
func (s *Session) verify(ctx context.Context, p *Plan) {
	up := alive(p.staying())
	fresh := those(up, func(t *target) bool { return slices.Contains(t.plan.Actions, converge.Verify) })
	if len(fresh) == 0 {
		return
	}
	for _, t := range fresh {
		s.report(Event{Host: t.Name, Phase: Verify})
	}
	isFresh := func(name string) bool {
		return slices.ContainsFunc(fresh, func(t *target) bool { return t.Name == name })
	}
	faults := map[string]error{}
	for _, broken := range p.knock(ctx, up, func(from, to string) bool { return isFresh(from) || isFresh(to) }) {
		blamed := broken.from
		if !isFresh(blamed) {
			blamed = broken.to.Host
		}
		if faults[blamed] == nil {
			faults[blamed] = fmt.Errorf("%s; %s", broken, pathRemedy)
		}
	}
	p.testNodes(ctx, those(fresh, func(t *target) bool { return t.Has(inventory.Compute) && faults[t.Name] == nil }), faults)
	each(fresh, func(t *target) {
		if t.err = faults[t.Name]; t.err == nil {
			_, t.err = agent.Settle.Call(ctx, t.agent, converge.Verify)
		}
		s.report(Event{Host: t.Name, Phase: Verify, Done: true, Err: t.err})
	})
}

func (p *Plan) testNodes(ctx context.Context, nodes []*target, faults map[string]error) {
	if len(nodes) == 0 {
		return
	}
	outcomes, err := agent.TestNodes.Call(ctx, p.controller.agent, namesOf(nodes))
	for _, t := range nodes {
		switch outcome := outcomes[t.Name]; {
		case err != nil:
			faults[t.Name] = fmt.Errorf("no test job could be run from %s: %w", p.controller.Name, err)
		case outcome.Failure != "":
			faults[t.Name] = errors.New(outcome.Failure + "; see `cluster logs` and `cluster doctor`")
		case outcome.Skipped != "":
			t.notes = append(t.notes, "no test job was run, because "+outcome.Skipped)
		default:
			p.tested = append(p.tested, t.Name)
		}
	}
	hostlist.Sort(p.tested)
}

const pathRemedy = "let that port through every firewall between them, and see `cluster logs`"

// brokenPath is a daemon that a host cannot reach.
type brokenPath struct {
	from    string
	to      agent.Daemon
	address string
	port    uint16
}

func (b brokenPath) String() string {
	daemon := [...]string{"controller", "dbd", "node daemon"}[b.to.Service]
	return fmt.Sprintf("no QUIC handshake from %s with the %s on %s (%s, UDP port %d)", b.from, daemon, b.to.Host, b.address, b.port)
}

// neededPaths lists the daemons that each host must reach. A compute host may need any other, but tries only
// the next, so that the work per host does not grow with the cluster.
func neededPaths(up []*target) map[string][]agent.Daemon {
	var central, nodes []agent.Daemon
	for _, t := range up {
		if t.Has(inventory.Controller) {
			central = append(central, agent.Daemon{Service: wire.ServiceController, Host: t.Name})
		}
		if t.Has(inventory.Dbd) {
			central = append(central, agent.Daemon{Service: wire.ServiceDbd, Host: t.Name})
		}
		if t.Has(inventory.Compute) {
			nodes = append(nodes, agent.Daemon{Service: wire.ServiceNode, Host: t.Name})
		}
	}
	needed, passed := map[string][]agent.Daemon{}, 0
	for _, t := range up {
		needed[t.Name] = slices.Clone(central)
		if t.Has(inventory.Compute) {
			passed++
		}
		if t.Has(inventory.Controller | inventory.Login) {
			needed[t.Name] = append(needed[t.Name], nodes...)
		} else if t.Has(inventory.Compute) {
			needed[t.Name] = append(needed[t.Name], nodes[passed%len(nodes)])
		}
	}
	return needed
}

// knock tries the needed paths between these hosts that matter, and returns the broken ones.
func (p *Plan) knock(ctx context.Context, up []*target, matters func(from, to string) bool) []brokenPath {
	needed := neededPaths(up)
	var mu sync.Mutex
	silent := map[string][]agent.Daemon{}
	each(up, func(t *target) {
		daemons := slices.DeleteFunc(needed[t.Name], func(d agent.Daemon) bool { return !matters(t.Name, d.Host) })
		failed, err := agent.Knock.Call(ctx, t.agent, daemons)
		if err != nil {
			failed = daemons
		}
		mu.Lock()
		defer mu.Unlock()
		silent[t.Name] = failed
	})
	var broken []brokenPath
	for _, t := range up {
		for _, daemon := range silent[t.Name] {
			broken = append(broken, brokenPath{t.Name, daemon, p.record.Hosts[daemon.Host].Facts.Address.String(), p.portOf(daemon)})
		}
	}
	return broken
}

func (p *Plan) portOf(daemon agent.Daemon) uint16 {
	config := p.Config.Runtime
	if daemon.Service == wire.ServiceDbd {
		return config.Settings.Dbd.Port
	}
	for _, node := range config.Nodes {
		if daemon.Service == wire.ServiceNode && node.Name == daemon.Host {
			return node.Port
		}
	}
	return config.Settings.Controllers[0].Port
}
