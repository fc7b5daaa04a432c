package inventory

import (
	"fmt"
	"strings"

	"cluster/runtime/slurmconf"
)

// DefaultPartition names the partition of an inventory that lists none.
const DefaultPartition = "batch"

const maxPartitions = 1000

func (r *reader) readPartitions(n *node) {
	lines := map[string]int{}
	chosen := ""
	r.each(n, func(item *node) {
		p := r.readPartition(item)
		if line, ok := lines[p.Name]; ok && p.Name != "" {
			r.fail(item, "partition %s is already listed on line %d", p.Name, line)
		}
		if p.Default && chosen != "" {
			r.fail(item.get("default"), "partition %s is already the default", chosen)
		} else if p.Default {
			chosen = p.Name
		}
		lines[p.Name] = item.at.line
		if r.inv.Partitions = append(r.inv.Partitions, p); len(r.inv.Partitions) > maxPartitions {
			r.overLimit(item, "it has more than %d partitions", maxPartitions)
		}
	})
	if len(r.inv.Partitions) == 0 {
		r.inv.Partitions = []Partition{{Name: DefaultPartition, Default: true}}
	} else if chosen == "" {
		r.chooseDefault(n)
	}
}

// chooseDefault makes the first partition that does not decline it the default.
func (r *reader) chooseDefault(n *node) {
	i := 0
	r.each(n, func(item *node) {
		if i >= 0 && len(item.get("default").elements()) == 0 {
			r.inv.Partitions[i].Default, i = true, -1
		} else if i >= 0 {
			i++
		}
	})
	if i >= 0 && len(r.mistakes) == 0 {
		r.fail(n, "no partition is the default, so a job that names none could not run; give one \"default: true\"")
	}
}

func (r *reader) readPartition(n *node) Partition {
	var p Partition
	if n.kind == scalar {
		p.Name, _ = read(r, "partition", n, ParsePartitionName)
		return p
	}
	r.section(n, "a partition", []field{
		value(r, "name", &p.Name, ParsePartitionName),
		{"nodes", func(n *node) { p.Nodes = r.readMembers(n) }},
		value(r, "default", &p.Default, parseBool),
		value(r, "max_time", &p.MaxTime, parseTimeLimit),
		value(r, "default_time", &p.DefaultTime, parseTimeLimit),
		{"settings", func(n *node) { p.Settings = r.readSettings(n, slurmconf.PartitionSection) }},
	})
	r.require(n, "a partition", "name")
	if p.MaxTime != 0 && p.DefaultTime > p.MaxTime {
		r.fail(n.get("default_time"), "default_time is longer than max_time")
	}
	return p
}

func meansAll(n *node) bool {
	items := n.elements()
	return n == nil || n.kind == empty || len(items) == 1 && strings.EqualFold(items[0].text, "all")
}

func (r *reader) readMembers(n *node) []string {
	if meansAll(n) {
		return nil
	}
	var names []string
	r.ranges("nodes", &names, func(name string) (string, error) {
		host, err := r.findHost(name)
		if err == nil && !r.vague && !host.Has(Compute) {
			err = fmt.Errorf("%s does not have the role compute", name)
		}
		return host.Name, err
	}).read(n)
	members, seen := names[:0], make(map[string]bool, len(names))
	for _, name := range names {
		if !seen[name] {
			members, seen[name] = append(members, name), true
		}
	}
	return members
}
