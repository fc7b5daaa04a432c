package slurmconf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Limits on partitions.
const (
	maxPartitions        = 10_000
	maxPartitionPriority = 65533
)

var partitionKeys = lazyTable(partitionRows)

func partitionRows() []key[*model.Partition] {
	type p = *model.Partition
	lacking := func(name, preset string) key[p] { return inert[p](NotActedOn, name, preset) }
	return []key[p]{
		acted("PartitionName", "", setPartitionName),
		acted("AllocNodes", "ALL", setAllocNodes),
		acted("AllowAccounts", "ALL", func(p p, v string) error { return setAllowed(&p.AllowAccounts, strings.ToLower(v)) }),
		acted("AllowGroups", "ALL", func(p p, v string) error { return setAllowed(&p.AllowGroups, v) }),
		acted("AllowQos", "ALL", func(p p, v string) error { return setAllowed(&p.AllowQOS, strings.ToLower(v)) }),
		acted("Alternate", "", func(p p, v string) error { return setText(&p.Alternate, choose(strings.EqualFold(v, "NONE"), "", v)) }),
		lacking("CpuBind", ""),
		acted("Default", "NO", func(p p, v string) error { return setBool(&p.Default, v) }),
		acted("DefaultTime", "NONE", func(p p, v string) error {
			return setParsed(&p.DefaultTime, choose(strings.EqualFold(v, "NONE"), "0", v), model.ParseTimeLimit)
		}),
		acted("DefCpuPerGPU", "", func(p p, v string) error { return setNumber(&p.DefCPUsPerGPU, v, 0, maxCPUs) }),
		acted("DefMemPerCPU", "", func(p p, v string) error { return setMemory(&p.DefaultMemory, v, model.PerCPU) }),
		acted("DefMemPerGPU", "", func(p p, v string) error { return setSize(&p.DefMemPerGPU, v) }),
		acted("DefMemPerNode", "", func(p p, v string) error { return setMemory(&p.DefaultMemory, v, model.PerNode) }),
		acted("DenyAccounts", "", func(p p, v string) error { return setList(&p.DenyAccounts, strings.ToLower(v)) }),
		acted("DenyQos", "", func(p p, v string) error { return setList(&p.DenyQOS, strings.ToLower(v)) }),
		acted("DisableRootJobs", "NO", func(p p, v string) error { return setBool(&p.DisableRootJobs, v) }),
		lacking("ExclusiveTopo", "NO"),
		acted("ExclusiveUser", "NO", func(p p, v string) error { return setBool(&p.ExclusiveUser, v) }),
		acted("GraceTime", "0", func(p p, v string) error { return setSeconds(&p.GraceTime, v) }),
		acted("Hidden", "NO", func(p p, v string) error { return setBool(&p.Hidden, v) }),
		acted("JobDefaults", "", setJobDefaults),
		acted("LLN", "NO", func(p p, v string) error { return setBool(&p.LeastLoaded, v) }),
		acted("MaxCPUsPerNode", "UNLIMITED", func(p p, v string) error { return setLimit(&p.MaxCPUsPerNode, v) }),
		lacking("MaxCPUsPerSocket", "UNLIMITED"),
		acted("MaxMemPerCPU", "", func(p p, v string) error { return setMemory(&p.MaxMemory, v, model.PerCPU) }),
		acted("MaxMemPerNode", "", func(p p, v string) error { return setMemory(&p.MaxMemory, v, model.PerNode) }),
		acted("MaxNodes", "UNLIMITED", func(p p, v string) error { return setLimit(&p.MaxNodes, v) }),
		acted("MaxTime", "UNLIMITED", func(p p, v string) error { return setParsed(&p.MaxTime, v, model.ParseTimeLimit) }),
		acted("MinNodes", "0", func(p p, v string) error { return setNumber(&p.MinNodes, v, 0, math.MaxInt32) }),
		acted("Nodes", "", func(p p, v string) error { return setText(&p.Nodes, strings.TrimSpace(v)) }),
		acted("OverSubscribe", "NO", setOverSubscribe).or("Shared"),
		acted("OverTimeLimit", "NONE", setPartitionOverTime),
		lacking("PowerDownOnIdle", "NO"),
		acted("PreemptMode", "", func(p p, v string) error { return setPreemptMode(&p.PreemptMode, v) }),
		acted("Priority", "", func(p p, v string) error {
			err := setNumber(&p.PriorityTier, v, 0, maxPartitionPriority)
			p.PriorityJobFactor = p.PriorityTier
			return err
		}),
		acted("PriorityJobFactor", "1", func(p p, v string) error { return setNumber(&p.PriorityJobFactor, v, 0, maxPartitionPriority) }),
		acted("PriorityTier", "1", func(p p, v string) error { return setNumber(&p.PriorityTier, v, 0, maxPartitionPriority) }),
		acted("QOS", "", func(p p, v string) error { return setText(&p.QOS, strings.ToLower(v)) }),
		lacking("ReqResv", "NO"),
		lacking("ResumeTimeout", ""),
		acted("RootOnly", "NO", func(p p, v string) error { return setBool(&p.RootOnly, v) }),
		lacking("SelectTypeParameters", ""),
		acted("State", "UP", func(p p, v string) error { return setChoice(&p.State, v, "UP", "DOWN", "DRAIN", "INACTIVE") }),
		lacking("SuspendTime", "INFINITE"),
		lacking("SuspendTimeout", ""),
		acted("TRESBillingWeights", "", setBillingWeights),
	}
}

// SetPartition applies the settings of scontrol create or update to p, all of them or none. It refuses
// what would have no effect. Nodes is left as text, but Nodes+= and Nodes-= change the list that p has.
// The result depends on the arguments alone, and the slices that p refers to are not written to.
func SetPartition(p *model.Partition, settings []model.Setting) error {
	changed := *p
	for _, setting := range settings {
		var err error
		if name := strings.TrimRight(setting.Key, "+-"); strings.EqualFold(name, "Nodes") {
			err = editNodes(&changed, setting.Key[len(name):]+setting.Value)
		} else {
			err = partitionKeys().apply(&changed, setting)
		}
		if err != nil {
			return err
		}
	}
	if changed.DefaultTime != p.DefaultTime && changed.DefaultTime > changed.MaxTime {
		return errors.New("DefaultTime is longer than MaxTime")
	}
	*p = changed
	return nil
}

// editNodes replaces p's nodes or, if list starts with a sign, adds and removes some: +n[1-2],-n3.
func editNodes(p *model.Partition, list string) error {
	edits, err := hostlist.Expand(list)
	if err != nil || len(edits) == 0 || !strings.ContainsAny(edits[0][:1], "+-") {
		p.Nodes = strings.TrimSpace(list)
		return err
	}
	names, err := hostlist.Expand(p.Nodes)
	removed, removing := map[string]bool{}, false
	for _, edit := range edits {
		name := strings.TrimLeft(edit, "+-")
		if name != edit {
			removing = edit[0] == '-'
		}
		names, removed[name] = append(names, name), removing
	}
	p.Nodes = hostlist.Compress(uniqueSorted(slices.DeleteFunc(names, func(name string) bool { return removed[name] })))
	return err
}

func setPartitionName(p *model.Partition, name string) error {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == ',' || r == ' ' || !unicode.IsPrint(r) }) {
		return errors.New("a partition needs a name, without commas or spaces")
	}
	p.Name = name
	return nil
}

func setAllowed(field *[]string, text string) error {
	return setList(field, choose(strings.EqualFold(text, "ALL"), "", text))
}

func setAllocNodes(p *model.Partition, text string) error {
	p.AllocNodes = choose(strings.EqualFold(text, "ALL"), "", text)
	_, err := hostlist.Expand(text)
	return err
}

func setJobDefaults(p *model.Partition, text string) (err error) {
	p.DefCPUsPerGPU, p.DefMemPerGPU = 0, 0
	for _, item := range splitList(text) {
		switch name, value, _ := strings.Cut(strings.ToLower(item), "="); name {
		case "defcpupergpu":
			err = setNumber(&p.DefCPUsPerGPU, value, 0, maxCPUs)
		case "defmempergpu":
			err = setSize(&p.DefMemPerGPU, value)
		default:
			err = errors.New("only DefCpuPerGPU and DefMemPerGPU may be listed")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func setOverSubscribe(p *model.Partition, text string) error {
	mode, count, _ := strings.Cut(strings.ToUpper(text), ":")
	p.Exclusive = mode == "EXCLUSIVE"
	switch mode {
	case "NO", "EXCLUSIVE":
		return nil
	case "YES", "FORCE":
		if count == "1" {
			return nil
		}
		return caveat("not supported; jobs do not share CPUs")
	}
	return errors.New("not one of NO, EXCLUSIVE, YES, FORCE")
}

func setPartitionOverTime(p *model.Partition, text string) error {
	if strings.EqualFold(text, "NONE") {
		p.OverTimeLimit = nil
		return nil
	}
	p.OverTimeLimit = new(model.Duration)
	return setParsed(p.OverTimeLimit, text, model.ParseTimeLimit)
}

func (l *loader) addPartition(line Line) error {
	p := l.config.PartitionDefaults
	if err := partitionKeys().applyLine(l, &p, line); err != nil {
		return err
	}
	names, err := l.selectNodes(p.Nodes)
	if err != nil {
		return line.wrap(err)
	}
	p.Nodes = hostlist.Compress(names)
	if strings.EqualFold(p.Name, "DEFAULT") {
		if p.Default {
			l.warn(line.Position, "Default=YES has no effect on PartitionName=DEFAULT")
		}
		p.Name, p.Default = "", false
		l.config.PartitionDefaults = p
		return nil
	}
	l.resolveConflicts(&p, line)
	return l.report(line.Position, l.appendPartition(p))
}

// resolveConflicts settles the keys that contradict each other as Slurm does, with a warning.
func (l *loader) resolveConflicts(p *model.Partition, line Line) {
	if p.DefaultTime > p.MaxTime {
		l.warn(line.Position, "DefaultTime is longer than MaxTime, which is used instead")
		p.DefaultTime = 0
	}
	if len(p.AllowAccounts) > 0 && len(p.DenyAccounts) > 0 {
		l.warn(line.Position, "DenyAccounts has no effect beside AllowAccounts")
		p.DenyAccounts = nil
	}
	if len(p.AllowQOS) > 0 && len(p.DenyQOS) > 0 {
		l.warn(line.Position, "DenyQos has no effect beside AllowQos")
		p.DenyQOS = nil
	}
	for _, pair := range []string{"DefMemPer", "MaxMemPer"} {
		perCPU, _ := line.Value(pair + "CPU")
		if perNode, _ := line.Value(pair + "Node"); !isOff(perCPU) && !isOff(perNode) {
			l.warn(line.Position, "%sCPU and %sNode exclude each other; the later one is used", pair, pair)
		}
	}
}

func (l *loader) appendPartition(p model.Partition) (err error) {
	if len(l.config.Partitions) == maxPartitions {
		return fmt.Errorf("there are more than %d partitions", maxPartitions)
	}
	for i := range l.config.Partitions {
		other := &l.config.Partitions[i]
		if other.Name == p.Name {
			return fmt.Errorf("partition %s is already defined", p.Name)
		}
		if other.Default && p.Default {
			other.Default = false
			err = caveat(p.Name + " replaces " + other.Name + " as the default partition")
		}
	}
	l.config.Partitions = append(l.config.Partitions, p)
	return err
}
