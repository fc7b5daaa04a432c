package installer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"cluster/configgen"
	"cluster/installer/agent"
	"cluster/installer/facts"
	"cluster/installer/preflight"
	"cluster/inventory"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

// Status is the state of a cluster at a glance.
type Status struct {
	Cluster string       `json:"cluster"`
	Hosts   []HostStatus `json:"hosts"`
	Queue   *agent.Queue `json:"queue"`           // nil if the controller does not answer
	Error   string       `json:"error,omitempty"` // why it does not
}

// HostStatus is the state of one host.
type HostStatus struct {
	Name      string            `json:"name"`
	Roles     []string          `json:"roles"`
	Reachable bool              `json:"reachable"`
	Error     string            `json:"error,omitempty"`
	System    string            `json:"system,omitempty"`
	Arch      string            `json:"arch,omitempty"`
	Version   string            `json:"version,omitempty"` // empty if nothing is installed
	Daemons   map[string]string `json:"daemons,omitempty"` // systemd's word for each of its units
	Node      *NodeStatus       `json:"node,omitempty"`

	host inventory.Host
}

// NodeStatus is the controller's view of a compute host.
type NodeStatus struct {
	State       string   `json:"state"` // as sinfo says it
	Reason      string   `json:"reason,omitempty"`
	Jobs        int      `json:"jobs"`
	CPUs        int      `json:"cpus"`
	NotEnforced []string `json:"not_enforced,omitempty"`

	node *model.Node
}

// Status looks at every host and asks the controller. What does not answer is part of the result.
func (s *Session) Status(ctx context.Context, inv *inventory.Inventory) (*Status, error) {
	targets := targetsOf(inv.Hosts)
	if err := s.survey(ctx, inv, targets, readOnly); err != nil {
		return nil, err
	}
	return statusOf(ctx, inv, targets), interruption(ctx)
}

func statusOf(ctx context.Context, inv *inventory.Inventory, targets []*target) *Status {
	status := &Status{Cluster: inv.Name, Hosts: make([]HostStatus, len(targets))}
	byName := map[string]*HostStatus{}
	for i, t := range targets {
		status.Hosts[i] = HostStatus{Name: t.Name, Roles: t.Roles.Names(), host: t.Host.Host}
		byName[t.Name] = &status.Hosts[i]
	}
	each(targets, func(t *target) { t.err = byName[t.Name].fill(ctx, t) })
	for _, t := range targets {
		if t.err != nil {
			byName[t.Name].Error = t.err.Error()
		}
	}
	controller := those(targets, isController)[0]
	if controller.err != nil {
		status.Error = controller.Name + " cannot be reached"
	} else if controller.Installed == nil {
		status.Error = "nothing is installed on " + controller.Name
	} else if err := status.askController(ctx, controller, byName); err != nil {
		status.Error = err.Error()
	}
	return status
}

func (h *HostStatus) fill(ctx context.Context, t *target) error {
	h.Reachable, h.System, h.Arch = true, t.Facts.OS.Pretty, string(t.Facts.Arch)
	if t.Installed == nil {
		return nil
	}
	var units []string
	for _, unit := range configgen.Services(h.host) {
		units = append(units, string(unit))
	}
	states, err := agent.UnitStates.Call(ctx, t.agent, units)
	h.Version, h.Daemons = t.Installed.Version, map[string]string{}
	for unit, state := range states {
		h.Daemons[daemonName(unit)] = state
	}
	return err
}

// daemonName returns "relay" for cluster-relay.service.
func daemonName(unit string) string {
	return strings.TrimPrefix(strings.TrimSuffix(unit, ".service"), "cluster-")
}

func (s *Status) askController(ctx context.Context, controller *target, hosts map[string]*HostStatus) error {
	list, err := agent.ListNodes.Call(ctx, controller.agent, agent.None{})
	if err != nil {
		return err
	}
	for _, node := range list.Nodes {
		if host := hosts[node.Config.Name]; host != nil {
			host.Node = &NodeStatus{
				State: string(describe.StateOf(node).AppendLong(nil)), Reason: node.Reason, Jobs: node.Used.Jobs,
				CPUs: node.Config.CPUs, NotEnforced: node.Facts.Unenforced, node: node,
			}
		}
	}
	queue, err := agent.CountJobs.Call(ctx, controller.agent, agent.None{})
	if err == nil {
		s.Queue = &queue
	}
	return err
}

// Print writes the status as a table, with remarks below it.
func (s *Status) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tROLES\tSYSTEM\tVERSION\tDAEMONS\tNODE")
	var remarks preflight.Findings
	for _, host := range s.Hosts {
		node := "-"
		if host.Node != nil {
			node = host.Node.State
			if host.Node.Reason != "" {
				node += fmt.Sprintf(" (%s)", host.Node.Reason)
			}
			host.remarkOnLimits(&remarks)
		}
		fmt.Fprint(table, facts.Printable(fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\n", host.Name, strings.Join(host.Roles, ","),
			cmp.Or(host.System, "-"), cmp.Or(host.Version, "-"), host.daemons(), node)))
		if host.Error != "" {
			remarks.Add(preflight.Problem, []string{host.Name}, host.Error, "")
		}
	}
	table.Flush()
	if s.Queue != nil {
		fmt.Fprintf(w, "\nCluster %s: %d running and %d pending jobs.\n", s.Cluster, s.Queue.Running, s.Queue.Pending)
	} else {
		fmt.Fprintf(w, "\nCluster %s: the queue is unknown: %s.\n", s.Cluster, s.Error)
	}
	PrintFindings(w, remarks)
}

func (h *HostStatus) remarkOnLimits(findings *preflight.Findings) {
	for _, control := range h.Node.NotEnforced {
		findings.Add(preflight.Warning, []string{h.Name}, "not enforced: "+control,
			"let systemd delegate that cgroup controller; a container may not be able to")
	}
}

func (h *HostStatus) daemons() string {
	if !h.Reachable {
		return "unreachable"
	} else if h.Version == "" {
		return "not installed"
	}
	var words []string
	for _, unit := range configgen.Services(h.host) {
		word := daemonName(string(unit))
		if state := h.Daemons[word]; state != "active" {
			word += "(" + state + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ",")
}
