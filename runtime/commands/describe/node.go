package describe

import (
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/version"
)

// NodeState is the state of a node as users see it: one base state and any flags. Its numeric order is the
// order that sinfo sorts states in.
type NodeState uint16

// The base states.
const (
	Unknown NodeState = iota
	Down
	Idle
	Allocated
	Mixed
)

// The flags.
const (
	Reserved NodeState = 8 << iota
	Drain
	Completing
	NotResponding
	Fail
	Maintenance
)

// StateOf returns a node's state.
func StateOf(node *model.Node) NodeState {
	state := Mixed
	switch {
	case node.Down:
		state = Down
	case node.Unknown():
		state = Unknown
	case node.Used.Jobs <= node.Completing:
		state = Idle
	case node.Used.CPUs.Count() >= node.Config.CPUs:
		state = Allocated
	}
	return state | Drain.when(node.Drain) | Completing.when(node.Completing > 0) |
		NotResponding.when(node.NotResponding) | Fail.when(node.Fail) | Reserved.when(node.Reserved) | Maintenance.when(node.Maintenance)
}

func (s NodeState) when(condition bool) NodeState {
	if condition {
		return s
	}
	return 0
}

// Base returns the state without its flags.
func (s NodeState) Base() NodeState { return s & (Reserved - 1) }

// Has reports whether any of the flags is set.
func (s NodeState) Has(flags NodeState) bool { return s&flags != 0 }

// Busy reports whether the node has jobs, running or completing.
func (s NodeState) Busy() bool { return s.Base() >= Allocated || s.Has(Completing) }

// Words lists the base state and the flags: IDLE, DRAIN.
func (s NodeState) Words() []string {
	words := []string{[Reserved]string{"UNKNOWN", "DOWN", "IDLE", "ALLOCATED", "MIXED"}[s.Base()]}
	for _, flag := range [...]struct {
		bit  NodeState
		word string
	}{{Completing, "COMPLETING"}, {Drain, "DRAIN"}, {Fail, "FAIL"}, {Maintenance, "MAINTENANCE"}, {Reserved, "RESERVED"}, {NotResponding, "NOT_RESPONDING"}} {
		if s.Has(flag.bit) {
			words = append(words, flag.word)
		}
	}
	return words
}

// String gives the form of scontrol: IDLE+DRAIN.
func (s NodeState) String() string { return strings.Join(s.Words(), "+") }

// AppendLong appends the form of sinfo's %T: drained, down*, allocated+.
func (s NodeState) AppendLong(b []byte) []byte {
	long, _ := s.names()
	return s.appendSuffix(append(b, long...))
}

// AppendShort appends the form of sinfo's %t: drain, down*, alloc+.
func (s NodeState) AppendShort(b []byte) []byte {
	_, short := s.names()
	return s.appendSuffix(append(b, short...))
}

func (s NodeState) names() (long, short string) {
	switch base := s.Base(); {
	case s.Has(Maintenance) && !s.Has(Drain) && base != Down && base < Allocated:
		return "maint", "maint"
	case s.Has(Drain) && s.Busy():
		return "draining", "drng"
	case s.Has(Drain):
		return "drained", "drain"
	case s.Has(Fail) && s.Busy():
		return "failing", "failg"
	case s.Has(Fail):
		return "fail", "fail"
	case base == Down:
		return "down", "down"
	case base == Allocated:
		return "allocated", "alloc"
	case s.Has(Completing):
		return "completing", "comp"
	case base == Idle && s.Has(Reserved):
		return "reserved", "resv"
	case base == Idle:
		return "idle", "idle"
	case base == Mixed:
		return "mixed", "mix"
	}
	return "unknown", "unk"
}

func (s NodeState) appendSuffix(b []byte) []byte {
	switch long, _ := s.names(); {
	case s.Has(Maintenance) && long != "maint":
		return append(b, '$')
	case s.Has(NotResponding):
		return append(b, '*')
	case s&^Reserved == Allocated|Completing:
		return append(b, '+')
	}
	return b
}

// PartitionOverSubscribe returns a partition's OverSubscribe setting.
func PartitionOverSubscribe(partition *model.Partition) string {
	if partition.Exclusive {
		return "EXCLUSIVE"
	}
	return "NO"
}

// NodeVersion returns the release of Slurm that a node's daemon stands for, or "" if it has never registered.
func NodeVersion(node *model.Node) string {
	if node.Facts.Version == "" {
		return ""
	}
	return version.Slurm
}

// AppendJobDefaults appends a partition's defaults for jobs with GPUs: DefCpuPerGPU=2,DefMemPerGPU=4096.
func AppendJobDefaults(b []byte, partition *model.Partition) []byte {
	start := len(b)
	if partition.DefCPUsPerGPU > 0 {
		b = AppendInt(append(b, "DefCpuPerGPU="...), partition.DefCPUsPerGPU)
	}
	if partition.DefMemPerGPU > 0 {
		b = AppendInt(append(comma(b, start), "DefMemPerGPU="...), partition.DefMemPerGPU)
	}
	return b
}
