package slurmconf

import (
	"slices"
	"strings"

	"cluster/runtime/model"
)

// nodeSetLine is a NodeSet line.
type nodeSetLine struct{ name, nodes, feature string }

var nodeSetKeys = lazyTable(func() []key[*nodeSetLine] {
	return []key[*nodeSetLine]{
		acted("NodeSet", "", func(l *nodeSetLine, v string) error { return setText(&l.name, v) }),
		acted("Feature", "", func(l *nodeSetLine, v string) error { return setText(&l.feature, v) }),
		acted("Nodes", "", func(l *nodeSetLine, v string) error { return setText(&l.nodes, v) }),
	}
})

func (l *loader) addNodeSet(line Line) error {
	var set nodeSetLine
	if err := nodeSetKeys().applyLine(l, &set, line); err != nil {
		return err
	}
	if err := l.checkNewName(set.name); err != nil {
		return line.wrap(err)
	}
	if set.feature != "" {
		set.nodes += ",feature{" + set.feature + "}"
	}
	names, err := l.selectNodes(set.nodes)
	l.nodeSets[set.name] = names
	return l.report(line.Position, err)
}

// selectNodes returns, in order, the nodes of a list that may also hold ALL, node sets and feature{NAME}.
func (l *loader) selectNodes(list string) ([]string, error) {
	items, err := l.expand(list)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, item := range items {
		selected, isSet := l.nodeSets[item]
		feature, byFeature := strings.CutPrefix(item, "feature{")
		switch {
		case isSet:
			err = l.spend(len(selected))
		case byFeature:
			feature = strings.TrimSuffix(feature, "}")
			selected, err = l.nodesWhere(func(n *model.NodeConfig) bool { return slices.Contains(n.Features, feature) })
		case strings.EqualFold(item, "ALL"):
			selected, err = l.nodesWhere(func(*model.NodeConfig) bool { return true })
		default:
			selected, err = l.knownNodes(item)
		}
		if err != nil {
			return nil, err
		}
		names = append(names, selected...)
	}
	return uniqueSorted(names), nil
}

func (l *loader) nodesWhere(keep func(*model.NodeConfig) bool) (names []string, err error) {
	for i := range l.config.Nodes {
		if keep(&l.config.Nodes[i]) {
			names = append(names, l.config.Nodes[i].Name)
		}
	}
	return names, l.spend(len(l.config.Nodes))
}
