// Package jobenv makes the environment of a batch script and of a step's tasks. It only computes.
//
// As in Slurm, a variable that an outer job left in the environment stays unless the new job sets it. The
// exception is the memory variables, which exclude each other: srun refuses to start with two of them.
package jobenv

import (
	"strconv"
	"strings"
)

// Vars is an environment that keeps the order in which its variables were first set.
type Vars struct {
	entries []string // NAME=VALUE, or empty after Unset
	index   map[string]int
}

// New returns an empty environment.
func New() *Vars {
	const usual = 128
	return &Vars{entries: make([]string, 0, usual), index: make(map[string]int, usual)}
}

// Merge sets the NAME=VALUE entries of block, each ended by a NUL.
func (v *Vars) Merge(block []byte) {
	for entry := range strings.SplitSeq(string(block), "\x00") {
		if name, _, found := strings.Cut(entry, "="); found && name != "" {
			v.put(name, entry)
		}
	}
}

// Get returns a variable's value, and whether it is set.
func (v *Vars) Get(name string) (string, bool) {
	i, found := v.index[name]
	if !found {
		return "", false
	}
	return v.entries[i][len(name)+1:], true
}

// Set sets a variable.
func (v *Vars) Set(name, value string) { v.put(name, name+"="+value) }

// Unset removes variables.
func (v *Vars) Unset(names ...string) {
	for _, name := range names {
		if i, found := v.index[name]; found {
			v.entries[i] = ""
			delete(v.index, name)
		}
	}
}

// List returns the NAME=VALUE entries.
func (v *Vars) List() []string {
	list := make([]string, 0, len(v.index))
	for _, entry := range v.entries {
		if entry != "" {
			list = append(list, entry)
		}
	}
	return list
}

func (v *Vars) put(name, entry string) {
	if i, found := v.index[name]; found {
		v.entries[i] = entry
		return
	}
	v.index[name] = len(v.entries)
	v.entries = append(v.entries, entry)
}

func (v *Vars) has(name string) bool { _, found := v.index[name]; return found }

func (v *Vars) setDefault(name, value string) {
	if !v.has(name) {
		v.Set(name, value)
	}
}

func (v *Vars) setInt(name string, value int) { v.Set(name, strconv.Itoa(value)) }

// setGiven sets a variable that stands for an option, if the option was given.
func (v *Vars) setGiven(name, value string) {
	if value != "" {
		v.Set(name, value)
	}
}

func (v *Vars) setGivenInt(name string, value int) {
	if value != 0 {
		v.setInt(name, value)
	}
}

func commaList(numbers []int) string {
	var list []byte
	for _, n := range numbers {
		list = append(strconv.AppendInt(list, int64(n), 10), ',')
	}
	return strings.TrimSuffix(string(list), ",")
}
