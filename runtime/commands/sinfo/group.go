package sinfo

import (
	"slices"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// group is a line of the table: nodes that the printed fields do not tell apart.
type group struct {
	partition   *model.Partition  // that of the first node found
	position    int               // of that partition in the configuration
	preemptMode model.PreemptMode // of that partition
	nodes       []*model.Node     // none on the line of a partition with no node to show
	first       *model.Node       // the first node found, or a blank one
	clock       *describe.Clock
}

// grouping tells when two nodes with different values of a field go on different lines.
type grouping uint8

const (
	summed       grouping = iota // never: the field adds up or lists its nodes
	byPartition                  // unless reasons are listed
	byNode                       // always
	byExactValue                 // under --exact; otherwise the field shows a range
)

// keyFields returns a layout whose text is equal for the nodes that share a line.
func keyFields(o *options, layout format.Layout[*group]) (key format.Layout[*group]) {
	for _, family := range families() {
		if family.grouping == summed || family.grouping == byPartition && o.reasons || family.grouping == byExactValue && !o.exact {
			continue
		}
		for i := range family.fields {
			if field := &family.fields[i]; layout.Has(field.Name) {
				key = append(key, format.Column[*group]{Field: field, Suffix: "\x00"})
			}
		}
	}
	return key
}

// groupNodes makes the lines of the table, in the order of the configuration.
func groupNodes(o *options, list *wire.NodeList, layout format.Layout[*group], clock *describe.Clock) (groups []*group) {
	keyLayout, byKey := keyFields(o, layout), map[string]*group{}
	everyPartition := !o.perNode && (layout.Has("Partition") || layout.Has("PartitionName"))
	var key []byte
	for position, info := range list.Partitions {
		if !o.showsPartition(&info) {
			continue
		}
		before := len(groups)
		single := group{partition: info.Partition, position: position, preemptMode: info.PreemptMode, clock: clock}
		for _, i := range info.Nodes {
			single.first, single.nodes = list.Nodes[i], list.Nodes[i:i+1:i+1]
			if !o.showsNode(single.first) {
				continue
			}
			key = keyLayout.AppendRow(key[:0], &single)
			if found := byKey[string(key)]; found != nil && !o.perNode {
				found.nodes = append(found.nodes, single.first)
			} else {
				groups = append(groups, new(single))
				byKey[string(key)] = groups[len(groups)-1]
			}
		}
		if len(groups) == before && everyPartition {
			single.first, single.nodes = &model.Node{Config: &model.NodeConfig{}}, nil
			groups = append(groups, new(single))
		}
	}
	for _, g := range groups {
		slices.SortFunc(g.nodes, func(a, b *model.Node) int { return hostlist.Compare(a.Config.Name, b.Config.Name) })
		g.nodes = slices.Compact(g.nodes)
	}
	return groups
}

func (o *options) showsPartition(info *wire.PartitionInfo) bool {
	if o.partitions != nil {
		return slices.Contains(o.partitions, info.Partition.Name)
	}
	return o.all || info.Visible
}

func (o *options) showsNode(node *model.Node) bool {
	return (o.nodes == nil || o.nodes[node.Config.Name]) &&
		(!o.dead || node.NotResponding) && (!o.responding || !node.NotResponding) &&
		(o.states == nil || o.states.match(describe.StateOf(node)))
}
