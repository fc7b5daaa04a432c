package slurmconf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// maxCPUs is the most CPUs that a node may have.
const maxCPUs = math.MaxUint16

// nodeLine is a NodeName line, on top of the NodeName=DEFAULT lines before it. Name, Hostname and Address are host lists.
type nodeLine struct {
	model.NodeConfig
	ports           string
	socketsPerBoard int
}

// node is one node while the files are being read.
type node struct {
	model.NodeConfig
	at        Position
	gresLines []*gresLine
}

var nodeKeys = lazyTable(func() []key[*nodeLine] {
	type n = *nodeLine
	lacking := func(name string) key[n] { return inert[n](NotActedOn, name, "") }
	return []key[n]{
		acted("NodeName", "", func(l n, v string) error { return setText(&l.Name, v) }),
		acted("NodeHostname", "", func(l n, v string) error { return setText(&l.Hostname, v) }),
		acted("NodeAddr", "", func(l n, v string) error { return setText(&l.Address, v) }),
		lacking("BcastAddr"),
		acted("Boards", "1", func(l n, v string) error { return setNumber(&l.Boards, v, 1, maxCPUs) }),
		lacking("Comment"),
		lacking("CoreSpecCount"),
		acted("CoresPerSocket", "1", func(l n, v string) error { return setNumber(&l.CoresPerSocket, v, 1, maxCPUs) }),
		lacking("CpuBind"),
		acted("CPUs", "", func(l n, v string) error { return setNumber(&l.CPUs, v, 1, maxCPUs) }).or("Procs"),
		inert[n](NotActedOn, "CpuSpecList", "(none)"), // 0 is a CPU here, and not a way to say none
		acted("Features", "", func(l n, v string) error { return setList(&l.Features, v) }).or("Feature"),
		acted("Gres", "", setNodeGres),
		acted("MemSpecLimit", "", func(l n, v string) error { return setSize(&l.MemSpecLimit, v) }),
		acted("Port", "", func(l n, v string) error { return setText(&l.ports, v) }),
		acted("RealMemory", "1", func(l n, v string) error { return setParsed(&l.RealMemory, v, model.ParseSize) }),
		acted("Reason", "", func(l n, v string) error { return setText(&l.Reason, v) }),
		lacking("RestrictedCoresPerGPU"),
		acted("Sockets", "", func(l n, v string) error { l.socketsPerBoard = 0; return setNumber(&l.Sockets, v, 1, maxCPUs) }),
		acted("SocketsPerBoard", "", func(l n, v string) error { return setNumber(&l.socketsPerBoard, v, 1, maxCPUs) }),
		acted("State", "UNKNOWN", setNodeState),
		acted("ThreadsPerCore", "1", func(l n, v string) error { return setNumber(&l.ThreadsPerCore, v, 1, maxCPUs) }),
		acted("TmpDisk", "", func(l n, v string) error { return setSize(&l.TmpDisk, v) }),
		lacking("TRESWeights"),
		acted("Weight", "1", func(l n, v string) error { return setNumber(&l.Weight, v, 0, math.MaxUint32) }),
	}
})

var downNodesKeys = lazyTable(func() []key[*nodeLine] {
	return []key[*nodeLine]{
		acted("DownNodes", "", func(l *nodeLine, v string) error { return setText(&l.Name, v) }),
		acted("Reason", "Set in slurm.conf", func(l *nodeLine, v string) error { return setText(&l.Reason, v) }),
		acted("State", "DOWN", setNodeState),
	}
})

func setNodeState(l *nodeLine, text string) error {
	switch strings.ToUpper(text) {
	case "UNKNOWN", "IDLE":
		l.State = model.NodeUnchanged
	case "DOWN":
		l.State = model.NodeDown
	case "DRAIN", "DRAINED":
		l.State = model.NodeDrain
	case "FAIL", "FAILING":
		l.State = model.NodeFailing
	case "FUTURE":
		l.State = model.NodeDown
		return caveat("not supported; the nodes start as DOWN")
	case "CLOUD":
		l.State = model.NodeUnchanged
		return caveat("not supported; nothing powers the nodes up")
	default:
		return errors.New("not one of UNKNOWN, DOWN, DRAIN, FAIL, FAILING")
	}
	return nil
}

func (l *loader) addNodes(line Line) error {
	parsed := l.nodeDefaults
	if err := nodeKeys().applyLine(l, &parsed, line); err != nil {
		return err
	}
	if strings.EqualFold(parsed.Name, "DEFAULT") {
		l.nodeDefaults = parsed
		return nil
	}
	if err := l.report(line.Position, parsed.settleTopology()); err != nil {
		return err
	}
	return l.report(line.Position, l.defineNodes(&parsed, line.Position))
}

// settleTopology derives the counts that the line leaves out. Where CPUs contradicts the others, they win, as in Slurm.
func (l *nodeLine) settleTopology() error {
	switch {
	case l.socketsPerBoard > 0:
		l.Sockets = l.Boards * l.socketsPerBoard
	case l.Sockets == 0:
		l.Sockets = max(l.CPUs/(l.CoresPerSocket*l.ThreadsPerCore), l.Boards)
	}
	if l.Sockets > maxCPUs || l.Cores()*l.ThreadsPerCore > maxCPUs {
		return fmt.Errorf("a node may have %d CPUs at most", maxCPUs)
	}
	written, threads := l.CPUs, l.Cores()*l.ThreadsPerCore
	if written == l.Cores() || written == threads {
		return nil
	}
	if l.CPUs = threads; written == 0 {
		return nil
	}
	return caveat(fmt.Sprintf("CPUs=%d does not match Sockets=%d CoresPerSocket=%d ThreadsPerCore=%d; using CPUs=%d",
		written, l.Sockets, l.CoresPerSocket, l.ThreadsPerCore, threads))
}

func (l *loader) defineNodes(line *nodeLine, at Position) error {
	names, err := l.expand(line.Name)
	switch {
	case err != nil:
		return err
	case len(names) == 0:
		return errors.New("NodeName is empty")
	case len(l.nodes)+len(names) > hostlist.MaxNames:
		return fmt.Errorf("there are more than %d nodes", hostlist.MaxNames)
	case line.MemSpecLimit > 0 && line.MemSpecLimit >= line.RealMemory:
		return errors.New("MemSpecLimit must be less than RealMemory")
	}
	if line.ports != "" && !strings.Contains(line.ports, "[") {
		line.ports = "[" + line.ports + "]"
	}
	hostnames, hostErr := l.perNode("NodeHostname", line.Hostname, len(names))
	addresses, addressErr := l.perNode("NodeAddr", line.Address, len(names))
	ports, portErr := l.perNode("Port", line.ports, len(names))
	if err := cmp.Or(hostErr, addressErr, portErr, l.spend(len(names)*(len(line.Gres)+len(line.Features)/8))); err != nil {
		return err
	}
	for i, name := range names {
		n := &node{NodeConfig: line.NodeConfig, at: at}
		n.Name, n.Hostname, n.Port = name, cmp.Or(hostnames[i], name), l.cluster.nodePort
		n.Address = cmp.Or(addresses[i], n.Hostname)
		if ports[i] != "" && setPort(&n.Port, ports[i]) != nil {
			return fmt.Errorf("%s is not a port", ports[i])
		}
		if err := l.checkNewName(name); err != nil {
			return err
		}
		l.nodes[name] = n
	}
	return nil
}

// perNode expands a list that has one entry for each of a line's nodes, one for all of them, or none.
func (l *loader) perNode(name, list string, nodes int) ([]string, error) {
	values, err := l.expand(list)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(values) == 0:
		return make([]string, nodes), nil
	case len(values) == 1:
		return slices.Repeat(values, nodes), nil
	case len(values) != nodes:
		return nil, fmt.Errorf("%s has %d entries, but NodeName has %d", name, len(values), nodes)
	}
	return values, nil
}

// checkNewName accepts a name for a node or node set.
func (l *loader) checkNewName(name string) error {
	if other := l.nodes[name]; other != nil {
		return fmt.Errorf("node %s is already defined at %v", name, other.at)
	}
	if _, taken := l.nodeSets[name]; taken || strings.EqualFold(name, "ALL") {
		return fmt.Errorf("the name %s is taken", name)
	}
	return checkName(name)
}

// knownNodes expands a list of nodes that must all be defined.
func (l *loader) knownNodes(list string) ([]string, error) {
	names, err := l.expand(list)
	for _, name := range names {
		if l.nodes[name] == nil {
			return nil, fmt.Errorf("no NodeName line defines %s", name)
		}
	}
	return names, err
}

func (l *loader) addDownNodes(line Line) error {
	var down nodeLine
	downNodesKeys().applyDefaults(&down)
	if err := downNodesKeys().applyLine(l, &down, line); err != nil {
		return err
	}
	names, err := l.knownNodes(down.Name)
	for _, name := range names {
		l.nodes[name].State, l.nodes[name].Reason = down.State, down.Reason
	}
	return l.report(line.Position, err)
}

func (l *loader) finishNodes() error {
	for _, name := range slices.SortedFunc(maps.Keys(l.nodes), hostlist.Compare) {
		l.settleGres(l.nodes[name])
		l.config.Nodes = append(l.config.Nodes, l.nodes[name].NodeConfig)
	}
	return nil
}
