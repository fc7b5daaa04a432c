package scontrol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func (s *session) showPartitions(name *string) error {
	var list wire.NodeList
	if err := s.Client.Call(&wire.ListNodes{}, &list); err != nil {
		return s.unlessQuiet(cli.Refusal("slurm_load_partitions error", err))
	}
	shown := slices.DeleteFunc(slices.Clone(list.Partitions), func(info wire.PartitionInfo) bool { return !info.Visible && !s.all })
	visible := len(shown)
	shown = slices.DeleteFunc(shown, func(info wire.PartitionInfo) bool { return name != nil && info.Partition.Name != *name })
	if s.json {
		return slurmjson.Partitions(s.Command, &list, shown)
	}
	if err := s.count(visible); err != nil {
		return err
	}
	if len(shown) == 0 && name != nil {
		return s.notFound("Partition", *name)
	} else if len(shown) == 0 {
		return s.remark("No partitions in the system")
	}
	p := page{session: s}
	for _, info := range shown {
		p.partition(info, &list)
	}
	return p.flush()
}

const unlimited = "UNLIMITED"

// partition adds a partition's record.
func (p *page) partition(info wire.PartitionInfo, list *wire.NodeList) {
	part, total := info.Partition, describe.PartitionTRES(list.Nodes, info.Nodes)
	defaultTime, overTime := "NONE", "NONE"
	if part.DefaultTime != 0 {
		defaultTime = part.DefaultTime.String()
	}
	if over := part.OverTimeLimit; over != nil && *over >= model.Unlimited {
		overTime = unlimited
	} else if over != nil {
		overTime = fmt.Sprint(int64(*over / model.Minute))
	}
	p.add("PartitionName=%s", part.Name)
	p.line("AllowGroups=%s %s %s", describe.AppendList(nil, part.AllowGroups, "ALL"),
		access("Accounts", part.AllowAccounts, part.DenyAccounts), access("Qos", part.AllowQOS, part.DenyQOS))
	if p.line("AllocNodes=%s", cmp.Or(part.AllocNodes, "ALL")); part.Alternate != "" {
		p.add(" Alternate=%s", part.Alternate)
	}
	p.add(" Default=%s QoS=%s", yesNo(part.Default), cmp.Or(part.QOS, "N/A"))
	p.line("DefaultTime=%s DisableRootJobs=%s ExclusiveUser=%s ExclusiveTopo=NO GraceTime=%d Hidden=%s",
		defaultTime, yesNo(part.DisableRootJobs), yesNo(part.ExclusiveUser), part.GraceTime, yesNo(part.Hidden))
	p.line("MaxNodes=%s MaxTime=%s MinNodes=%d LLN=%s MaxCPUsPerNode=%s MaxCPUsPerSocket=UNLIMITED",
		numberOr(part.MaxNodes, unlimited), part.MaxTime, part.MinNodes, yesNo(part.LeastLoaded), numberOr(part.MaxCPUsPerNode, unlimited))
	p.line("Nodes=%s", orNull(part.Nodes))
	p.line("PriorityJobFactor=%d PriorityTier=%d RootOnly=%s ReqResv=NO OverSubscribe=%s",
		part.PriorityJobFactor, part.PriorityTier, yesNo(part.RootOnly), describe.PartitionOverSubscribe(part))
	p.line("OverTimeLimit=%s PreemptMode=%s", overTime, info.PreemptMode)
	p.line("State=%s TotalCPUs=%d TotalNodes=%d SelectTypeParameters=NONE", part.State, total.CPUs, len(info.Nodes))
	p.line("JobDefaults=%s", orNull(string(describe.AppendJobDefaults(nil, part))))
	p.line("Def%s Max%s", memoryLimit(part.DefaultMemory), memoryLimit(part.MaxMemory))
	style := describe.TRESStyle{Tracked: list.Cluster.TrackedTRES, Billing: true}
	total.Billing = part.Bill(&total, false)
	p.line("TRES=%s", orNull(string(style.Append(nil, &total))))
	if part.BillingText != "" {
		p.line("TRESBillingWeights=%s", part.BillingText)
	}
	p.end()
}

// access shows the list that is in force: a list of those allowed overrides one of those denied.
func access(kind string, allowed, denied []string) string {
	if len(allowed) == 0 && len(denied) > 0 {
		return "Deny" + kind + "=" + strings.Join(denied, ",")
	}
	return "Allow" + kind + "=" + cmp.Or(strings.Join(allowed, ","), "ALL")
}

func memoryLimit(memory model.Memory) string {
	key := "MemPerNode="
	if memory.Per == model.PerCPU {
		key = "MemPerCPU="
	}
	return key + string(numberOr(memory.Size, unlimited))
}
