package sinfo

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

func stateFields() []field {
	state := func(text func(describe.NodeState, []byte) []byte) func([]byte, *group) []byte {
		return func(b []byte, g *group) []byte {
			if len(g.nodes) == 0 {
				return append(b, "n/a"...)
			}
			return text(describe.StateOf(g.first), b)
		}
	}
	byState := func(a, b *group) int { return cmp.Compare(describe.StateOf(a.first), describe.StateOf(b.first)) }
	bySetter := func(a, b *group) int { return cmp.Compare(a.setterID(), b.setterID()) }
	return []field{
		{Letter: 't', Name: "StateCompact", Header: "STATE", Help: "the nodes' state, in short",
			Append: state(describe.NodeState.AppendShort), Compare: byState},
		{Letter: 'T', Name: "StateLong", Header: "STATE", Help: "their state", Append: state(describe.NodeState.AppendLong), Compare: byState},
		{Name: "StateComplete", Header: "STATECOMPLETE", Help: "their state with all its flags",
			Append: state(func(s describe.NodeState, b []byte) []byte { return append(b, strings.ToLower(s.String())...) })},
		{Letter: 'E', Name: "Reason", Header: "REASON", Help: "why they are out of service",
			Append:  func(b []byte, g *group) []byte { return describe.AppendOr(b, g.first.Reason, "none") },
			Compare: func(a, b *group) int { return strings.Compare(a.first.Reason, b.first.Reason) }},
		{Letter: 'H', Name: "TimeStamp", Header: "TIMESTAMP", Help: "when that reason was set",
			Append:  func(b []byte, g *group) []byte { return g.clock.Append(b, g.first.ReasonAt, "Unknown") },
			Compare: func(a, b *group) int { return cmp.Compare(a.first.ReasonAt, b.first.ReasonAt) }},
		{Letter: 'u', Name: "User", Header: "USER", Help: "who set it", Compare: bySetter,
			Append: func(b []byte, g *group) []byte { return describe.AppendOr(b, g.first.ReasonUser, "Unknown") }},
		{Letter: 'U', Name: "UserLong", Header: "USER", Help: "who set it, with their number", Append: appendSetter, Compare: bySetter},
		{Name: "AllocMem", Header: "ALLOCMEM", Help: "the mebibytes that jobs hold on each",
			Append: func(b []byte, g *group) []byte { return describe.AppendInt(b, g.first.Used.Memory) }},
		{Name: "GresUsed", Header: "GRES_USED", Help: "the generic resources that jobs hold on each",
			Append: func(b []byte, g *group) []byte {
				return describe.OrElse(describe.AppendGresUsed(b, g.first), len(b), describe.Null)
			}},
		{Letter: 'i', Name: "Reservation", Header: "RESERVATION", Help: "the reservation that has the nodes now",
			Append: format.Text(func(g *group) string { return g.first.Reservation })},
	}
}

func labelFields() []field {
	features := func(b []byte, g *group) []byte { return describe.AppendList(b, g.first.Config.Features, describe.Null) }
	byFeatures := func(a, b *group) int { return slices.Compare(a.first.Config.Features, b.first.Config.Features) }
	return []field{
		{Letter: 'n', Name: "NodeHost", Header: "HOSTNAMES", Overflows: only("HOSTNAMES"), Help: "their host name",
			Append:  func(b []byte, g *group) []byte { return append(b, g.first.Config.Hostname...) },
			Compare: func(a, b *group) int { return hostlist.Compare(a.first.Config.Hostname, b.first.Config.Hostname) }},
		{Letter: 'o', Name: "NodeAddr", Header: "NODE_ADDR", Overflows: only("NODE_ADDR"), Help: "their address",
			Append:  func(b []byte, g *group) []byte { return append(b, g.first.Config.Address...) },
			Compare: func(a, b *group) int { return hostlist.Compare(a.first.Config.Address, b.first.Config.Address) }},
		{Letter: 'f', Name: "Features", Header: "AVAIL_FEATURES", Help: "their features", Append: features, Compare: byFeatures},
		{Letter: 'b', Name: "features_act", Header: "ACTIVE_FEATURES", Help: "the same as Features", Append: features, Compare: byFeatures},
		{Letter: 'G', Name: "Gres", Header: "GRES", Help: "the generic resources of each",
			Append: func(b []byte, g *group) []byte {
				return describe.OrElse(describe.AppendNodeGres(b, g.first.Config), len(b), describe.Null)
			}},
		{Name: "Comment", Header: "COMMENT", Help: "an administrator's comment",
			Append: func(b []byte, g *group) []byte { return describe.AppendOr(b, g.first.Comment, describe.Null) }},
		{Name: "Extra", Header: "EXTRA", Help: "an administrator's further text",
			Append: func(b []byte, g *group) []byte { return describe.AppendOr(b, g.first.Extra, describe.Null) }},
	}
}

func sizeFields() []field {
	sockets := size('X', "Sockets", "SOCKETS", "the sockets of each", func(n *model.Node) int { return n.Config.Sockets })
	cores := size('Y', "Cores", "CORES", "the cores of each socket", func(n *model.Node) int { return n.Config.CoresPerSocket })
	threads := size('Z', "Threads", "THREADS", "the threads of each core", func(n *model.Node) int { return n.Config.ThreadsPerCore })
	return []field{
		size('c', "CPUs", "CPUS", "the CPUs of each", func(n *model.Node) int { return n.Config.CPUs }),
		size('m', "Memory", "MEMORY", "the mebibytes of memory of each", func(n *model.Node) model.MiB { return n.Config.RealMemory }),
		size('d', "Disk", "TMP_DISK", "the mebibytes of temporary disk space of each", func(n *model.Node) model.MiB { return n.Config.TmpDisk }),
		size('w', "Weight", "WEIGHT", "their weight; the lightest get jobs first", func(n *model.Node) uint32 { return n.Config.Weight }),
		sockets, cores, threads,
		{Letter: 'z', Name: "SocketCoreThread", Header: "S:C:T", Help: "Sockets, Cores and Threads together",
			Append: func(b []byte, g *group) []byte {
				return threads.Append(append(cores.Append(append(sockets.Append(b, g), ':'), g), ':'), g)
			},
			Compare: func(a, b *group) int {
				return cmp.Or(sockets.Compare(a, b), cores.Compare(a, b), threads.Compare(a, b))
			}},
	}
}

// size declares a field that prints the least value among a line's nodes, with a plus sign if others are greater.
func size[N describe.Integer](letter byte, name, header, help string, value func(*model.Node) N) field {
	return field{
		Letter: letter, Name: name, Header: header, Help: help, Compare: byLeast(value),
		Append: func(b []byte, g *group) []byte {
			least, greatest := describe.Span(g.nodes, value)
			if b = describe.AppendInt(b, least); greatest > least {
				b = append(b, '+')
			}
			return b
		},
	}
}

func byLeast[N cmp.Ordered](value func(*model.Node) N) func(a, b *group) int {
	return func(a, b *group) int {
		x, _ := describe.Span(a.nodes, value)
		y, _ := describe.Span(b.nodes, value)
		return cmp.Compare(x, y)
	}
}

func daemonFields() []field {
	load := func(n *model.Node) int { return n.Load.Hundredths }
	free := func(n *model.Node) int { return int(n.Load.FreeMemory) }
	return []field{
		{Letter: 'O', Name: "CPUsLoad", Header: "CPU_LOAD", Help: "their load average", Compare: byLeast(load),
			Append: func(b []byte, g *group) []byte { return appendSample(b, g, load, describe.AppendLoad) }},
		{Letter: 'e', Name: "FreeMem", Header: "FREE_MEM", Help: "the mebibytes that their kernel reports as free", Compare: byLeast(free),
			Append: func(b []byte, g *group) []byte { return appendSample(b, g, free, describe.AppendInt) }},
		{Letter: 'v', Name: "Version", Header: "VERSION", Help: "the version of their daemon",
			Append: func(b []byte, g *group) []byte { return describe.AppendOr(b, describe.NodeVersion(g.first), "N/A") }},
		{Name: "Port", Header: "PORT", Help: "the port of their daemon",
			Append: func(b []byte, g *group) []byte { return describe.AppendInt(b, g.first.Config.Port) }},
	}
}

// appendSample appends the range of a measurement, in which a node that never reported counts as N/A.
func appendSample(b []byte, g *group, value func(*model.Node) int, text func([]byte, int) []byte) []byte {
	reported := slices.DeleteFunc(slices.Clone(g.nodes), (*model.Node).Unknown)
	least, greatest := describe.Span(reported, value)
	switch {
	case len(reported) == 0 && len(g.nodes) > 0:
		return append(b, "N/A"...)
	case len(reported) < len(g.nodes):
		return append(text(b, least), "-N/A"...)
	case greatest > least:
		return text(append(text(b, least), '-'), greatest)
	}
	return text(b, least)
}

func totalFields() []field {
	nodes := func(g *group) describe.Tally { nodes, _ := describe.TallyOf(g.nodes); return nodes }
	byAllocated := func(a, b *group) int { return cmp.Compare(nodes(a).Allocated, nodes(b).Allocated) }
	return []field{
		{Letter: 'N', Name: "NodeList", Header: "NODELIST", Overflows: only("NODELIST"), Help: "their names", Append: appendNodeList,
			Compare: func(a, b *group) int { return hostlist.Compare(a.lowestName(), b.lowestName()) }},
		{Letter: 'D', Name: "Nodes", Header: "NODES", Help: "their number",
			Append:  func(b []byte, g *group) []byte { return describe.AppendInt(b, len(g.nodes)) },
			Compare: func(a, b *group) int { return cmp.Compare(len(a.nodes), len(b.nodes)) }},
		{Letter: 'A', Name: "NodeAI", Header: "NODES(A/I)", Help: "how many are allocated and idle", Compare: byAllocated,
			Append: func(b []byte, g *group) []byte {
				return describe.AppendInt(append(describe.AppendInt(b, nodes(g).Allocated), '/'), nodes(g).Idle)
			}},
		{Letter: 'F', Name: "NodeAIOT", Header: "NODES(A/I/O/T)", Help: "how many are allocated, idle, out of service and in all",
			Append: func(b []byte, g *group) []byte { return nodes(g).Append(b) }, Compare: byAllocated},
		{Letter: 'C', Name: "CPUsState", Header: "CPUS(A/I/O/T)", Help: "the same of their CPUs",
			Append: func(b []byte, g *group) []byte { _, cpus := describe.TallyOf(g.nodes); return cpus.Append(b) }},
		{Letter: 'S', Name: "AllocNodes", Header: "ALLOCNODES", Help: "the hosts that may submit to the partition",
			Append: func(b []byte, g *group) []byte { return describe.AppendOr(b, g.partition.AllocNodes, "all") }},
		{Letter: 'V', Name: "Cluster", Header: "CLUSTER", Help: "always N/A, as in Slurm outside a federation", Append: format.Fixed[*group]("N/A")},
	}
}

// only lets a header overflow its column, as Slurm does with some.
func only(header string) func([]byte) bool {
	return func(text []byte) bool { return string(text) == header }
}

func appendNodeList(b []byte, g *group) []byte {
	names := make([]string, len(g.nodes))
	for i, node := range g.nodes {
		names[i] = node.Config.Name
	}
	return append(b, hostlist.Compress(names)...)
}

func (g *group) lowestName() string {
	if len(g.nodes) == 0 {
		return ""
	}
	return g.nodes[0].Config.Name
}

// setterID sorts the nodes that have no reason last.
func (g *group) setterID() model.UID {
	if g.first.ReasonUser == "" {
		return ^model.UID(0)
	}
	return g.first.ReasonUID
}

func appendSetter(b []byte, g *group) []byte {
	if g.first.ReasonUser == "" {
		return append(b, "Unknown"...)
	}
	return append(describe.AppendInt(append(append(b, g.first.ReasonUser...), '('), g.first.ReasonUID), ')')
}
