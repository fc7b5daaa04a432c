// Package site indexes what a cluster is made of: its settings, nodes and partitions.
package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cluster/runtime/controller/accounts"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Site is immutable. Nodes are known by their position in Nodes.
type Site struct {
	Settings   *model.Settings
	Nodes      []*model.NodeConfig
	Partitions []*Partition
	Accounts   *accounts.Book
	// CPUs counts those of all nodes.
	CPUs int
	// TopJobFactor is the highest PriorityJobFactor of any partition.
	TopJobFactor uint16
	// Features are those of all nodes, sorted.
	Features []string

	positions map[string]int
}

// Partition is a partition with its nodes.
type Partition struct {
	*model.Partition
	Accounts *accounts.Book // the site's
	// Position is its place in Site.Partitions.
	Position int
	// Total is what its nodes have, and the cluster's licenses.
	Total model.TRES
	// Positions are its nodes, rising.
	Positions []int
	// Members are the same in the order that jobs get them: by weight, then by position.
	Members []int
	// MemoryLimit is its MaxMemory, or else the cluster's.
	MemoryLimit model.Memory
	// MostCPUs is how many CPUs its largest node has.
	MostCPUs int
	member   []bool
}

// New indexes nodes and partitions. Names in a partition that are no node's are left out of it.
func New(settings *model.Settings, nodes []*model.NodeConfig, partitions []*model.Partition) *Site {
	s := &Site{Settings: settings, Nodes: nodes, positions: map[string]int{}}
	features := map[string]bool{}
	for i, node := range nodes {
		s.positions[node.Name] = i
		s.CPUs += node.CPUs
		for _, feature := range node.Features {
			features[feature] = true
		}
	}
	s.Features = slices.Sorted(maps.Keys(features))
	for _, config := range partitions {
		p := &Partition{Partition: config, Position: len(s.Partitions), MemoryLimit: cmp.Or(config.MaxMemory, settings.MaxMemory), member: make([]bool, len(nodes))}
		p.Positions, _ = s.Resolve(config.Nodes)
		p.Members = slices.Clone(p.Positions)
		for _, i := range p.Members {
			p.member[i], p.MostCPUs = true, max(p.MostCPUs, nodes[i].CPUs)
			p.Total.CPUs, p.Total.Memory = p.Total.CPUs+nodes[i].CPUs, p.Total.Memory+nodes[i].RealMemory
			for _, gres := range nodes[i].Gres {
				p.Total.AddGres(gres.Name, gres.Type, gres.Count)
			}
		}
		p.Total.Nodes, p.Total.Licenses = len(p.Members), settings.Licenses
		s.TopJobFactor = max(s.TopJobFactor, config.PriorityJobFactor)
		slices.SortStableFunc(p.Members, func(a, b int) int { return cmp.Compare(nodes[a].Weight, nodes[b].Weight) })
		s.Partitions = append(s.Partitions, p)
	}
	return s.WithAccounts(accounts.New())
}

// WithAccounts returns the same site with other accounts.
func (s *Site) WithAccounts(book *accounts.Book) *Site {
	next := *s
	next.Accounts, next.Partitions = book, make([]*Partition, len(s.Partitions))
	for i, p := range s.Partitions {
		next.Partitions[i] = new(*p)
		next.Partitions[i].Accounts = book
	}
	return &next
}

// Position finds a node by name.
func (s *Site) Position(name string) (int, bool) {
	i, found := s.positions[name]
	return i, found
}

// Resolve returns the positions of the nodes of a host list, or of ALL, rising and without repeats, and
// whether the list was well formed and every name in it known.
func (s *Site) Resolve(list string) (positions []int, ok bool) {
	if list == "" {
		return nil, true
	}
	if strings.EqualFold(list, "ALL") {
		for i := range s.Nodes {
			positions = append(positions, i)
		}
		return positions, true
	}
	names, err := hostlist.Expand(list)
	ok = err == nil
	for _, name := range names {
		if i, found := s.positions[name]; found {
			positions = append(positions, i)
		} else {
			ok = false
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions), ok
}

// HostList names the nodes at positions.
func (s *Site) HostList(positions []int) string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = s.Nodes[position].Name
	}
	return hostlist.Compress(names)
}

// Partition finds a partition by name, or the default one for "". It returns nil if there is none.
func (s *Site) Partition(name string) *Partition {
	for _, p := range s.Partitions {
		if p.Name == name || name == "" && p.Default {
			return p
		}
	}
	return nil
}

// Has reports whether the node at a position is a member.
func (p *Partition) Has(position int) bool { return p.member[position] }
