// Package preflight judges the facts of all hosts together, before anything changes, and chooses what must be
// the same on all of them. It reads and writes nothing.
package preflight

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// Severity tells what a finding means for the work.
type Severity string

// The severities.
const (
	Problem Severity = "problem" // nothing is changed until it is solved
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is something that the administrator should know about some hosts.
type Finding struct {
	Severity Severity `json:"severity"`
	Hosts    []string `json:"hosts,omitempty"`
	Text     string   `json:"text"`
	Remedy   string   `json:"remedy,omitempty"`
}

func (f Finding) String() string {
	text := f.Text
	if len(f.Hosts) > 0 {
		text = hostlist.Compress(f.Hosts) + ": " + text
	}
	if f.Remedy != "" {
		text += "\n    remedy: " + f.Remedy
	}
	return facts.Printable(string(f.Severity) + ": " + text)
}

// Findings is a list in which hosts with the same finding share an item.
type Findings []Finding

// Add notes a finding.
func (fs *Findings) Add(severity Severity, hosts []string, text, remedy string) {
	i := slices.IndexFunc(*fs, func(f Finding) bool { return f.Severity == severity && f.Text == text && f.Remedy == remedy })
	if i < 0 {
		*fs = append(*fs, Finding{severity, slices.Clone(hosts), text, remedy})
		return
	}
	for _, host := range hosts {
		if !slices.Contains((*fs)[i].Hosts, host) {
			(*fs)[i].Hosts = append((*fs)[i].Hosts, host)
		}
	}
}

// Count returns how many findings have the severity.
func (fs Findings) Count(severity Severity) (count int) {
	for _, finding := range fs {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Sorted returns the findings with the gravest last, where a terminal leaves them in view.
func (fs Findings) Sorted() Findings {
	rank := func(f Finding) int { return slices.Index([]Severity{Note, Warning, Problem}, f.Severity) }
	return slices.SortedStableFunc(slices.Values(fs), func(a, b Finding) int { return cmp.Compare(rank(a), rank(b)) })
}

// Host is a host that answered.
type Host struct {
	inventory.Host
	Facts     *facts.Host
	Installed *converge.Membership // nil if nothing is
	// IP is where the other hosts reach it. ChooseAddresses sets it.
	IP netip.Addr
}

// Survey is a cluster under judgement.
type Survey struct {
	Inventory *inventory.Inventory
	Hosts     []*Host // those that answered
	// ReplaceExisting is the administrator's choice to replace another Slurm or MUNGE installation.
	ReplaceExisting bool
	Findings        Findings
}

// Replaces reports whether the host has another installation that is to be replaced.
func (s *Survey) Replaces(host *Host) bool {
	return s.ReplaceExisting && host.Installed == nil && len(host.Facts.Slurm) > 0
}

func (s *Survey) report(severity Severity, host *Host, remedy, format string, args ...any) {
	s.Findings.Add(severity, []string{host.Name}, fmt.Sprintf(format, args...), remedy)
}

// groups returns the names of the hosts for each key but the zero one, in the order of their first hosts.
func groups[K comparable](hosts []*Host, key func(*Host) K) (keys []K, names map[K][]string) {
	names = map[K][]string{}
	for _, host := range hosts {
		var zero K
		if k := key(host); k != zero {
			if names[k] == nil {
				keys = append(keys, k)
			}
			names[k] = append(names[k], host.Name)
		}
	}
	return keys, names
}
