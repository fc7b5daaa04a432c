package sinfo

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

type field = format.Field[*group]

// family is the fields that group nodes in the same way.
type family struct {
	grouping grouping
	fields   []field
}

func families() []family {
	return []family{
		{byPartition, partitionFields()}, {byPartition, limitFields()}, {byNode, stateFields()}, {byNode, labelFields()},
		{byExactValue, sizeFields()}, {byExactValue, daemonFields()}, {summed, totalFields()},
	}
}

func fields() (table format.Table[*group]) {
	table = make(format.Table[*group], 0, 64)
	for _, family := range families() {
		table = append(table, family.fields...)
	}
	return table
}

func partitionFields() []field {
	byName := func(a, b *group) int { return strings.Compare(a.partition.Name, b.partition.Name) }
	return []field{
		{Letter: 'P', Name: "Partition", Header: "PARTITION", Help: "the partition, with * after the default one",
			Append: appendPartition, Compare: byName},
		{Letter: 'R', Name: "PartitionName", Header: "PARTITION", Help: "the partition",
			Append: func(b []byte, g *group) []byte { return append(b, g.partition.Name...) }, Compare: byName},
		{Letter: 'a', Name: "Available", Header: "AVAIL", Help: "the partition's state",
			Append:  func(b []byte, g *group) []byte { return append(b, availability(g.partition.State)...) },
			Compare: func(a, b *group) int { return cmp.Compare(b.partition.State, a.partition.State) }},
		{Letter: 'g', Name: "Groups", Header: "GROUPS", Help: "the groups that may use it",
			Append:  func(b []byte, g *group) []byte { return describe.AppendList(b, g.partition.AllowGroups, "all") },
			Compare: func(a, b *group) int { return slices.Compare(a.partition.AllowGroups, b.partition.AllowGroups) }},
		{Letter: 'r', Name: "Root", Header: "ROOT", Help: "whether only root may use it", Append: format.Text(rootOnly),
			Compare: func(a, b *group) int { return strings.Compare(rootOnly(a), rootOnly(b)) }},
		{Letter: 'h', Name: "OverSubscribe", Header: "OVERSUBSCRIBE", Help: "its OverSubscribe setting", Append: format.Text(overSubscribe),
			Compare: func(a, b *group) int { return strings.Compare(overSubscribe(a), overSubscribe(b)) }},
		{Letter: 'p', Name: "PriorityTier", Aliases: "Priority", Header: "PRIO_TIER", Help: "its tier",
			Append:  func(b []byte, g *group) []byte { return describe.AppendInt(b, g.partition.PriorityTier) },
			Compare: func(a, b *group) int { return cmp.Compare(a.partition.PriorityTier, b.partition.PriorityTier) }},
		{Letter: 'I', Name: "PriorityJobFactor", Header: "PRIO_JOB_FACTOR", Help: "its factor in the priority of jobs",
			Append: func(b []byte, g *group) []byte { return describe.AppendInt(b, g.partition.PriorityJobFactor) },
			Compare: func(a, b *group) int {
				return cmp.Compare(a.partition.PriorityJobFactor, b.partition.PriorityJobFactor)
			}},
		{Letter: 'M', Name: "PreemptMode", Header: "PREEMPT_MODE", Help: "what becomes of its jobs when they are preempted",
			Append:  format.Text(func(g *group) string { return g.preemptMode.String() }),
			Compare: func(a, b *group) int { return cmp.Compare(a.preemptMode, b.preemptMode) }},
	}
}

func limitFields() []field {
	return []field{
		{Letter: 'l', Name: "Time", Header: "TIMELIMIT", Help: "the partition's longest time limit",
			Append:  func(b []byte, g *group) []byte { return appendLimit(b, g.partition.MaxTime) },
			Compare: func(a, b *group) int { return cmp.Compare(a.partition.MaxTime, b.partition.MaxTime) }},
		{Letter: 'L', Name: "DefaultTime", Header: "DEFAULTTIME", Help: "its default time limit",
			Append:  func(b []byte, g *group) []byte { return appendLimit(b, g.partition.DefaultTime) },
			Compare: func(a, b *group) int { return cmp.Compare(a.partition.DefaultTime, b.partition.DefaultTime) }},
		{Letter: 's', Name: "Size", Header: "JOB_SIZE", Help: "the fewest and most nodes of a job", Append: appendJobSize,
			Compare: func(a, b *group) int {
				return cmp.Compare(cmp.Or(a.partition.MaxNodes, math.MaxInt), cmp.Or(b.partition.MaxNodes, math.MaxInt))
			}},
		{Letter: 'B', Name: "MaxCPUsPerNode", Header: "MAX_CPUS_PER_NODE", Help: "the most CPUs that its jobs use on a node",
			Append: func(b []byte, g *group) []byte {
				return describe.AppendIntOr(b, g.partition.MaxCPUsPerNode, "UNLIMITED")
			}},
	}
}

func appendPartition(b []byte, g *group) []byte {
	b = append(b, g.partition.Name...)
	if g.partition.Default {
		b = append(b, '*')
	}
	return b
}

func availability(state model.PartitionState) string {
	if state == model.PartitionInactive {
		return "inactive"
	}
	return strings.ToLower(state.String())
}

func rootOnly(g *group) string {
	if g.partition.RootOnly {
		return "yes"
	}
	return "no"
}

func overSubscribe(g *group) string { return describe.PartitionOverSubscribe(g.partition) }

func appendLimit(b []byte, limit model.Duration) []byte {
	switch {
	case limit == 0:
		return append(b, "n/a"...)
	case limit >= model.Unlimited:
		return append(b, "infinite"...)
	}
	return limit.AppendShort(b)
}

func appendJobSize(b []byte, g *group) []byte {
	least, most := max(g.partition.MinNodes, 1), g.partition.MaxNodes
	if b = describe.AppendInt(b, least); least == most {
		return b
	}
	return describe.AppendIntOr(append(b, '-'), most, "infinite")
}
