package installer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cluster/installer/agent"
	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

const drainPoll = 250 * time.Millisecond

// Drain keeps new jobs off the nodes. Running jobs go on.
func (s *Session) Drain(ctx context.Context, inv *inventory.Inventory, nodes []string, reason string) error {
	return s.updateNodes(ctx, inv, nodes, model.NodeUpdate{State: model.NodeDrain, Reason: &reason}, nil)
}

// Down ends the nodes' jobs now. Those that may be requeued start again elsewhere.
func (s *Session) Down(ctx context.Context, inv *inventory.Inventory, nodes []string, reason string) error {
	return s.updateNodes(ctx, inv, nodes, model.NodeUpdate{State: model.NodeDown, Reason: &reason}, nil)
}

// Resume returns nodes to service. It passes over those that are in service.
func (s *Session) Resume(ctx context.Context, inv *inventory.Inventory, nodes []string) error {
	inService := func(node *model.Node) bool { return !node.Down && !node.Drain && !node.Fail }
	return s.updateNodes(ctx, inv, nodes, model.NodeUpdate{State: model.NodeResume}, inService)
}

func (s *Session) updateNodes(ctx context.Context, inv *inventory.Inventory, names []string, update model.NodeUpdate, skip func(*model.Node) bool) error {
	controller, err := s.controller(ctx, inv)
	if err != nil {
		return err
	}
	nodes, err := findNodes(ctx, controller, names)
	if err != nil {
		return err
	}
	if unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return nodes[name] != nil }); len(unknown) > 0 {
		return fmt.Errorf("%s: not a compute node of the cluster; `cluster status` lists them", hostlist.Compress(unknown))
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return skip != nil && skip(nodes[name]) })
	if len(names) == 0 {
		return nil
	}
	update.Nodes = strings.Join(names, ",")
	if _, err := agent.UpdateNodes.Call(ctx, controller.agent, update); err != nil {
		return fmt.Errorf("%s: %w", hostlist.Compress(names), err)
	}
	return nil
}

// Nodes returns those of the named hosts that the controller has as compute nodes.
func (s *Session) Nodes(ctx context.Context, inv *inventory.Inventory, names []string) ([]string, error) {
	controller, err := s.controller(ctx, inv)
	if err != nil {
		return nil, err
	}
	nodes, err := findNodes(ctx, controller, names)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return nodes[name] == nil }), err
}

// AwaitIdle waits until no job is left on the nodes. It calls waiting whenever the busy ones change.
func (s *Session) AwaitIdle(ctx context.Context, inv *inventory.Inventory, nodes []string, waiting func(busy []string)) error {
	controller, err := s.controller(ctx, inv)
	if err != nil {
		return err
	}
	var before []string
	for {
		busy, err := busyNodes(ctx, controller, nodes)
		if ctx.Err() != nil {
			return ErrInterrupted
		} else if err != nil || len(busy) == 0 {
			return err
		} else if !slices.Equal(busy, before) {
			waiting(busy)
		}
		before = busy
		select {
		case <-ctx.Done():
		case <-time.After(drainPoll):
		}
	}
}

func findNodes(ctx context.Context, controller *target, names []string) (map[string]*model.Node, error) {
	list, err := agent.ListNodes.Call(ctx, controller.agent, agent.None{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w; see `cluster doctor`", controller.Name, err)
	}
	nodes := map[string]*model.Node{}
	for _, node := range list.Nodes {
		if slices.Contains(names, node.Config.Name) {
			nodes[node.Config.Name] = node
		}
	}
	return nodes, nil
}

// busyNodes passes over a node that is down: its jobs have ended or been requeued, though it may never confirm that.
func busyNodes(ctx context.Context, controller *target, names []string) ([]string, error) {
	nodes, err := findNodes(ctx, controller, names)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return nodes[name] == nil || nodes[name].Used.Jobs == 0 || nodes[name].Down
	}), err
}

// FormerHost describes a host that the cluster has or once had, for want of its entry in the inventory.
func (s *Session) FormerHost(ctx context.Context, inv *inventory.Inventory, name string) (inventory.Host, error) {
	controller, err := s.controller(ctx, inv)
	if err != nil {
		return inventory.Host{}, err
	}
	known, err := readRecord(ctx, controller)
	if err != nil {
		return inventory.Host{}, err
	}
	host := inventory.Host{Name: name, SSH: inv.SSH}
	if recorded, found := known.Hosts[name]; found {
		host.Address = recorded.Facts.Address.String()
	} else if address, found := known.Former[name]; found {
		host.Address = address.String()
	} else {
		return host, fmt.Errorf("%s: not a host of the inventory or of the cluster; `cluster status` lists them", name)
	}
	return host, nil
}
