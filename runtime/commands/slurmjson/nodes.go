package slurmjson

import (
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Nodes prints the document of scontrol show node, for some of the nodes of all.
func Nodes(c *cli.Command, all *wire.NodeList, nodes []*model.Node) error {
	partitions := map[*model.Node][]string{}
	for _, info := range all.Partitions {
		for _, i := range info.Nodes {
			partitions[all.Nodes[i]] = append(partitions[all.Nodes[i]], info.Partition.Name)
		}
	}
	items := each(nodes, func(from *model.Node) *node { return nodeOf(from, partitions[from], all.Cluster.TrackedTRES) })
	return begin(c, all.Cluster.Name, "nodes", items, "No nodes to dump").updated().end()
}

func nodeOf(from *model.Node, partitions, tracked []string) *node {
	config, used := from.Config, describe.UsedTRES(from)
	return &node{
		Name: config.Name, Address: config.Address, Hostname: config.Hostname, Port: config.Port,
		Architecture: from.Facts.Arch, OperatingSystem: from.Facts.OS, Version: describe.NodeVersion(from),
		BootTime: set(from.Facts.Booted), SlurmdStartTime: set(from.Facts.DaemonStarted), LastBusy: set(from.LastBusy),
		Boards: config.Boards, Sockets: config.Sockets, Cores: config.CoresPerSocket, Threads: config.ThreadsPerCore,
		CPUs: config.CPUs, EffectiveCPUs: config.CPUs, RealMemory: config.RealMemory, SpecializedMemory: config.MemSpecLimit,
		TemporaryDisk: config.TmpDisk, Weight: config.Weight, Partitions: list(partitions...),
		Features: list(config.Features...), ActiveFeatures: list(config.Features...),
		Gres: string(describe.AppendNodeGres(nil, config)), GresUsed: string(describe.AppendGresUsed(nil, from)), GresDrained: "N/A",
		State: describe.StateOf(from).Words(), NextStateAfterReboot: list("INVALID"), Comment: from.Comment, Extra: from.Extra,
		Reservation: from.Reservation,
		Reason:      from.Reason, ReasonChangedAt: set(from.ReasonAt), ReasonSetByUser: from.ReasonUser,
		CPULoad: from.Load.Hundredths, FreeMem: unsetIfZero(from.Load.FreeMemory),
		AllocCPUs: used.CPUs, AllocIdleCPUs: config.CPUs - used.CPUs, AllocMemory: used.Memory,
		TRES:     tresText(tracked, true, describe.ConfiguredTRES(from)),
		TRESUsed: tresText(tracked, false, used), TRESWeighted: whole(used.CPUs),
	}
}

// NodeGroup is a line of sinfo: nodes of a partition that are in the same state. It may have none.
type NodeGroup struct {
	Partition wire.PartitionInfo
	Nodes     []*model.Node
}

// NodeGroups prints the document of sinfo.
func NodeGroups(c *cli.Command, all *wire.NodeList, groups []NodeGroup) error {
	partitions := map[*model.Partition]partition{}
	for _, info := range all.Partitions {
		partitions[info.Partition] = partitionOf(all, info)
	}
	return begin(c, all.Cluster.Name, "sinfo", each(groups, func(from NodeGroup) *nodeGroup {
		g := &nodeGroup{Partition: partitions[from.Partition.Partition]}
		g.setTotals(from.Nodes)
		g.Node.State, g.CPUs.PerNode.Max = describe.Unknown.Words(), set(0)
		if len(from.Nodes) > 0 {
			g.setShared(from.Nodes[0])
			g.CPUs.PerNode.Max = g.Partition.Maximums.CPUsPerNode
		}
		return g
	}), "").end()
}

func (g *nodeGroup) setTotals(nodes []*model.Node) {
	nodeTally, cpuTally := describe.TallyOf(nodes)
	g.Nodes.tally, g.CPUs.tally = tally(nodeTally), tally(cpuTally)
	g.Nodes.Nodes = make([]string, len(nodes))
	for i, node := range nodes {
		g.Nodes.Nodes[i] = node.Config.Name
	}
	g.CPUs.span = spanOf(nodes, func(n *model.Node) int { return n.Config.CPUs })
	g.CPUs.Load = spanOf(nodes, func(n *model.Node) int { return n.Load.Hundredths })
	g.Sockets = spanOf(nodes, func(n *model.Node) int { return n.Config.Sockets })
	g.Cores = spanOf(nodes, func(n *model.Node) int { return n.Config.CoresPerSocket })
	g.Threads = spanOf(nodes, func(n *model.Node) int { return n.Config.ThreadsPerCore })
	g.Disk = spanOf(nodes, func(n *model.Node) model.MiB { return n.Config.TmpDisk })
	g.Weight = spanOf(nodes, func(n *model.Node) uint32 { return n.Config.Weight })
	g.Memory.span = spanOf(nodes, func(n *model.Node) model.MiB { return n.Config.RealMemory })
	free := spanOf(nodes, func(n *model.Node) model.MiB { return n.Load.FreeMemory })
	g.Memory.Free.Minimum, g.Memory.Free.Maximum = set(free.Minimum), set(free.Maximum)
}

// setShared fills in what all the nodes of a group have alike.
func (g *nodeGroup) setShared(node *model.Node) {
	features := strings.Join(node.Config.Features, ",")
	g.Port, g.Node.State, g.Comment, g.Extra = node.Config.Port, describe.StateOf(node).Words(), node.Comment, node.Extra
	g.Features.Total, g.Features.Active = features, features
	g.Gres.Total, g.Gres.Used = string(describe.AppendNodeGres(nil, node.Config)), string(describe.AppendGresUsed(nil, node))
	g.Reason.Description, g.Reason.Time, g.Reason.User = node.Reason, node.ReasonAt, node.ReasonUser
	g.Memory.Allocated, g.ResourceSpec.Memory = node.Used.Memory, node.Config.MemSpecLimit
}

func spanOf[N describe.Integer](nodes []*model.Node, value func(*model.Node) N) span {
	least, greatest := describe.Span(nodes, value)
	return span{int64(least), int64(greatest)}
}
