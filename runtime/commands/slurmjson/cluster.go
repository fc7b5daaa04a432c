package slurmjson

import (
	"math"
	"slices"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Partitions prints the document of scontrol show partition, for some of the partitions of all.
func Partitions(c *cli.Command, all *wire.NodeList, partitions []wire.PartitionInfo) error {
	items := each(partitions, func(info wire.PartitionInfo) partition { return partitionOf(all, info) })
	return begin(c, all.Cluster.Name, "partitions", items, "No partitions to dump").updated().end()
}

func partitionOf(all *wire.NodeList, info wire.PartitionInfo) (p partition) {
	from, tres := info.Partition, describe.PartitionTRES(all.Nodes, info.Nodes)
	p.Name, p.Partition.State, p.Alternate, p.GraceTime = from.Name, list(from.State.String()), from.Alternate, from.GraceTime
	p.Nodes.AllowedAllocation, p.Nodes.Configured, p.Nodes.Total = from.AllocNodes, from.Nodes, tres.Nodes
	p.CPUs.Total, p.TRES.Configured = tres.CPUs, tresText(all.Cluster.TrackedTRES, true, tres)
	p.Accounts.Allowed, p.Accounts.Deny = strings.Join(from.AllowAccounts, ","), strings.Join(from.DenyAccounts, ",")
	p.QOS.Allowed, p.QOS.Deny = strings.Join(from.AllowQOS, ","), strings.Join(from.DenyQOS, ",")
	p.Groups.Allowed = strings.Join(from.AllowGroups, ",")
	p.Priority.JobFactor, p.Priority.Tier = from.PriorityJobFactor, from.PriorityTier
	p.Minimums.Nodes = from.MinNodes

	defaults, most := &p.Defaults, &p.Maximums
	defaults.Time = minutes(from.DefaultTime)
	defaults.MemoryPerCPU, most.MemoryPerCPU = packMemory(from.DefaultMemory), packMemory(from.MaxMemory)
	defaults.PartitionMemoryPerCPU, defaults.PartitionMemoryPerNode = memoryPer(from.DefaultMemory, true), memoryPer(from.DefaultMemory, false)
	most.PartitionMemoryPerCPU, most.PartitionMemoryPerNode = memoryPer(from.MaxMemory, true), memoryPer(from.MaxMemory, false)
	most.CPUsPerNode, most.CPUsPerSocket = infiniteIfZero(from.MaxCPUsPerNode), number{Infinite: true}
	most.Nodes, most.Time = infiniteIfZero(from.MaxNodes), minutes(from.MaxTime)
	if !from.Exclusive {
		most.Shares, most.Oversubscribe.Jobs = 1, 1
	}
	if limit := from.OverTimeLimit; limit != nil {
		most.OverTimeLimit = minutes(*limit)
		most.OverTimeLimit.Set = !most.OverTimeLimit.Infinite
	}
	return p
}

// packMemory gives the older form of a partition's memory, in which the sign bit means "per CPU".
func packMemory(memory model.Memory) int64 {
	if memory.Per == model.PerCPU {
		return math.MinInt64 | int64(memory.Size)
	}
	return int64(memory.Size)
}

// Licenses prints the document of scontrol show licenses.
func Licenses(c *cli.Command, cluster string, all *wire.LicenseList) error {
	items := make([]license, len(all.Total))
	for i, total := range all.Total {
		used := all.Used[i].Count
		items[i] = license{LicenseName: total.Name, Total: total.Count, Used: used, Free: max(total.Count-used, 0)}
		items[i].Reserved = int(describe.ReservedCount(all, total.Name))
	}
	return begin(c, cluster, "licenses", slices.Values(items), "").updated().end()
}

// Ping prints the document of scontrol ping, for a controller that answered.
func Ping(c *cli.Command, pong *wire.Pong, latency time.Duration) error {
	item := ping{Hostname: pong.Host, Pinged: "UP", Responding: true, Latency: latency.Microseconds(), Mode: "primary", Primary: true}
	return begin(c, pong.Cluster, "pings", slices.Values([]ping{item}), "").end()
}
