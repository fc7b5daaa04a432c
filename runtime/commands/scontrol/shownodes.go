package scontrol

import (
	"cmp"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// shownNode is a node with the names of its partitions.
type shownNode struct {
	*model.Node // nil if a name was asked for that no node has
	name        string
	partitions  []string
}

// visibleNodes leaves out the nodes whose partitions are all hidden from the caller.
func visibleNodes(list *wire.NodeList, all bool) (nodes []shownNode) {
	partitions, visible := make([][]string, len(list.Nodes)), make([]bool, len(list.Nodes))
	for _, info := range list.Partitions {
		for _, i := range info.Nodes {
			partitions[i] = append(partitions[i], info.Partition.Name)
			visible[i] = visible[i] || info.Visible
		}
	}
	for i, node := range list.Nodes {
		if all || visible[i] || len(partitions[i]) == 0 {
			nodes = append(nodes, shownNode{node, node.Config.Name, partitions[i]})
		}
	}
	return nodes
}

func (s *session) showNodes(names *string) error {
	var list wire.NodeList
	if err := s.Client.Call(&wire.ListNodes{}, &list); err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_node error", err))
	}
	nodes := visibleNodes(&list, s.all)
	if names != nil {
		wanted, err := hostlist.Expand(*names)
		if err != nil {
			return s.unlessQuiet(rawf("unable to parse node list %s", *names))
		}
		nodes = pickNodes(nodes, wanted)
	}
	if s.json {
		var known []*model.Node
		for _, node := range nodes {
			if node.Node != nil {
				known = append(known, node.Node)
			}
		}
		return slurmjson.Nodes(s.Command, &list, known)
	}
	if err := s.count(len(list.Nodes)); err != nil {
		return err
	}
	if len(nodes) == 0 && names == nil {
		return s.remark("No nodes in the system")
	}
	return s.printNodes(nodes, &list.Cluster)
}

// pickNodes returns the named nodes in the order given.
func pickNodes(nodes []shownNode, names []string) (picked []shownNode) {
	byName := make(map[string]shownNode, len(nodes))
	for _, node := range nodes {
		byName[node.name] = node
	}
	for _, name := range names {
		node := byName[name]
		node.name = name
		picked = append(picked, node)
	}
	return picked
}

func (s *session) printNodes(nodes []shownNode, cluster *wire.Cluster) (failure error) {
	p := page{session: s}
	for _, node := range nodes {
		if node.Node != nil {
			p.node(node, cluster)
		} else if failure = errFailed; !s.quiet {
			p.add("Node %s not found\n", node.name)
		}
	}
	return cmp.Or(p.flush(), failure)
}

// node adds a node's record.
func (p *page) node(node shownNode, cluster *wire.Cluster) {
	p.nodeHardware(node.Node)
	config, facts := node.Config, &node.Facts
	p.line("State=%s ThreadsPerCore=%d TmpDisk=%d Weight=%d Owner=%s MCS_label=N/A",
		describe.StateOf(node.Node), config.ThreadsPerCore, config.TmpDisk, config.Weight, p.nodeOwner(node.Node))
	p.lineIf("Partitions=%s ", strings.Join(node.partitions, ","))
	p.line("BootTime=%s SlurmdStartTime=%s", p.time(facts.Booted, "None"), p.time(facts.DaemonStarted, "None"))
	p.line("LastBusyTime=%s ResumeAfterTime=None", p.time(node.LastBusy, "Unknown"))
	configured, used := describe.ConfiguredTRES(node.Node), describe.UsedTRES(node.Node)
	p.line("CfgTRES=%s", describe.TRESStyle{Tracked: cluster.TrackedTRES, Billing: true}.Append(nil, &configured))
	p.line("AllocTRES=%s", describe.TRESStyle{Tracked: cluster.TrackedTRES}.Append(nil, &used))
	p.line("CurrentWatts=0 AveWatts=0")
	p.line("")
	if p.lineIf("Reason=%s", node.Reason); node.Reason != "" && node.ReasonAt != 0 {
		p.add(" [%s@%s]", node.ReasonUser, p.time(node.ReasonAt, ""))
	}
	p.lineIf("Comment=%s", node.Comment)
	p.lineIf("Extra=%s", node.Extra)
	p.lineIf("ReservationName=%s", node.Reservation)
	p.end()
}

func (p *page) nodeHardware(node *model.Node) {
	config, facts := node.Config, &node.Facts
	if p.add("NodeName=%s ", config.Name); facts.Arch != "" {
		p.add("Arch=%s ", facts.Arch)
	}
	p.add("CoresPerSocket=%d ", config.CoresPerSocket)
	p.line("CPUAlloc=%d CPUEfctv=%d CPUTot=%d CPULoad=%s",
		node.Used.CPUs.Count(), config.CPUs, config.CPUs, describe.AppendLoad(nil, node.Load.Hundredths))
	features := describe.AppendList(nil, config.Features, describe.Null)
	p.line("AvailableFeatures=%s", features)
	p.line("ActiveFeatures=%s", features)
	p.line("Gres=%s", orNull(string(describe.AppendNodeGres(nil, config))))
	if p.details {
		if p.line("GresDrain=N/A"); len(config.Gres) > 0 {
			p.line("GresUsed=%s", describe.AppendGresUsed(nil, node))
		}
	}
	p.line("NodeAddr=%s NodeHostName=%s ", config.Address, config.Hostname)
	if version := describe.NodeVersion(node); version != "" {
		p.add("Version=%s", version)
	}
	p.lineIf("OS=%s ", facts.OS)
	p.line("RealMemory=%d AllocMem=%d FreeMem=%s Sockets=%d Boards=%d",
		config.RealMemory, node.Used.Memory, numberOr(node.Load.FreeMemory, "N/A"), config.Sockets, config.Boards)
	p.lineIf("MemSpecLimit=%s", string(numberOr(config.MemSpecLimit, "")))
}

// nodeOwner names the user whose jobs keep all others off a node.
func (s *session) nodeOwner(node *model.Node) string {
	if node.Used.OwnerOnly == 0 {
		return "N/A"
	}
	uid := node.Used.Owner.String()
	name := uid
	if users, err := s.Users(uid); err == nil {
		name = cmp.Or(users[0].User, uid)
	}
	return name + "(" + uid + ")"
}
