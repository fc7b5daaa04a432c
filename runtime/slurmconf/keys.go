package slurmconf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cluster/runtime/model"
	"cluster/runtime/spelling"
)

// Section is a kind of line, each of which has its own keys.
type Section uint8

// The sections. GresSection is any line of gres.conf.
const (
	ClusterSection Section = iota
	NodeSection
	PartitionSection
	NodeSetSection
	DownNodesSection
	FrontendSection
	GresSection
)

// Section tells the kind of a line of slurm.conf, which follows from its first key.
func (l Line) Section() Section {
	switch strings.ToLower(l.Settings[0].Key) {
	case "nodename":
		return NodeSection
	case "partitionname":
		return PartitionSection
	case "nodeset":
		return NodeSetSection
	case "downnodes":
		return DownNodesSection
	case "frontendname":
		return FrontendSection
	}
	return ClusterSection
}

// Support tells what the runtime does with a key.
type Support uint8

// The levels of support.
const (
	Unknown    Support = iota
	ActedOn            // it takes effect
	NotActedOn         // it asks for a feature of Slurm that the runtime lacks
	Unneeded           // it configures Slurm's own plumbing, which the runtime does not have
	Obsolete           // only older releases of Slurm know it
)

// KeyInfo describes a key.
type KeyInfo struct {
	Name    string // in Slurm's spelling
	Support Support
	Default string // as it would be written; empty if there is none
	aliases []string
}

// Keys lists the keys of a section.
func Keys(section Section) []KeyInfo {
	switch section {
	case NodeSection:
		return nodeKeys().infos
	case PartitionSection:
		return partitionKeys().infos
	case NodeSetSection:
		return nodeSetKeys().infos
	case DownNodesSection:
		return downNodesKeys().infos
	case FrontendSection:
		return []KeyInfo{{Name: "FrontendName", Support: NotActedOn}}
	case GresSection:
		return gresKeys().infos
	}
	return clusterKeys().infos
}

// Classify looks a key up, in any letter case and under any of its names. Support is Unknown if there is none.
func Classify(section Section, name string) KeyInfo {
	keys := Keys(section)
	if i := find(keys, name); i >= 0 {
		return keys[i]
	}
	return KeyInfo{Name: name}
}

func find(keys []KeyInfo, name string) int {
	matches := func(known string) bool { return len(known) == len(name) && strings.EqualFold(known, name) }
	return slices.IndexFunc(keys, func(k KeyInfo) bool { return matches(k.Name) || slices.ContainsFunc(k.aliases, matches) })
}

func isKey(name string) bool {
	for section := range GresSection + 1 {
		if Classify(section, name).Support != Unknown {
			return true
		}
	}
	return false
}

// A key is a row of a section's table. T is what the section's lines fill in.
type key[T any] struct {
	KeyInfo
	set  func(T, string) error // nil unless the key is acted on
	show func(value string, from T) string
}

func acted[T any](name, preset string, set func(T, string) error) key[T] {
	return key[T]{KeyInfo: KeyInfo{Name: name, Support: ActedOn, Default: preset}, set: set}
}

func inert[T any](support Support, name, preset string) key[T] {
	return key[T]{KeyInfo: KeyInfo{Name: name, Support: support, Default: preset}}
}

func (k key[T]) or(aliases ...string) key[T] {
	k.aliases = aliases
	return k
}

// A caveat is what a parser returns when it has done what it can with a value, but not all that was asked.
// It is a warning in a file, and a refusal in scontrol.
type caveat string

func (c caveat) Error() string { return string(c) }

func isCaveat(err error) bool {
	_, ok := errors.AsType[caveat](err)
	return ok
}

func (k key[T]) apply(target T, value string) error {
	var err error
	switch {
	case k.Support == ActedOn:
		err = k.set(target, value)
	case k.Support == Obsolete:
		err = caveat("Slurm 24.11 no longer has this key; it has no effect")
	case strings.EqualFold(value, k.Default) || isOff(value) && (isOff(k.Default) || k.Support == Unneeded):
	case k.Support == Unneeded:
		err = caveat("the runtime does not need this key; it has no effect")
	default:
		err = caveat("not supported; it has no effect")
	}
	if err != nil {
		return fmt.Errorf("%s=%.80s: %w", k.Name, value, err)
	}
	return nil
}

// isOff reports whether a value asks for nothing.
func isOff(value string) bool {
	value = strings.ToLower(value)
	return slices.Contains([]string{"", "0", "no", "none", "off"}, value) || strings.HasSuffix(value, "/none")
}

// A table holds the keys of a section.
type table[T any] struct {
	rows  []key[T]
	infos []KeyInfo
}

// lazyTable builds a table on first use, so that programs pay nothing for it as they start.
func lazyTable[T any](rows func() []key[T]) func() *table[T] {
	return sync.OnceValue(func() *table[T] {
		t := &table[T]{rows: rows()}
		for _, row := range t.rows {
			t.infos = append(t.infos, row.KeyInfo)
		}
		return t
	})
}

func (t *table[T]) lookup(name string) (key[T], error) {
	if i := find(t.infos, name); i >= 0 {
		return t.rows[i], nil
	}
	var names []string
	for _, info := range t.infos {
		if info.Support != Obsolete {
			names = append(names, info.Name)
		}
	}
	if closest := spelling.Closest(name, names); closest != "" {
		return key[T]{}, fmt.Errorf("unknown key %.60q; did you mean %s?", name, closest)
	}
	return key[T]{}, fmt.Errorf("unknown key %.60q", name)
}

func (t *table[T]) apply(target T, setting model.Setting) error {
	k, err := t.lookup(setting.Key)
	if err != nil {
		return err
	}
	return k.apply(target, setting.Value)
}

// applyDefaults gives target the default of every key that is acted on.
func (t *table[T]) applyDefaults(target T) {
	for _, k := range t.rows {
		if k.set == nil || k.Default == "" {
			continue
		}
		if err := k.set(target, k.Default); err != nil {
			panic("bad default of " + k.Name + ": " + err.Error())
		}
	}
}

// applyLine applies a whole line, turning caveats into warnings.
func (t *table[T]) applyLine(l *loader, target T, line Line) error {
	for _, setting := range line.Settings {
		if err := l.report(line.Position, t.apply(target, setting)); err != nil {
			return err
		}
	}
	return nil
}
