package wizard

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"text/tabwriter"

	"cluster/configgen"
	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Found is a host that has been probed.
type Found struct {
	inventory.Host
	Hostname string // its own idea of its name
	System   string // its distribution and architecture
	Hardware configgen.Facts
	Err      error
}

func (f Found) hasGPUs() bool { return len(f.Hardware.GPUs) > 0 }

// describe sums up the host, or says why it could not be probed.
func (f Found) describe() string {
	if f.Err != nil {
		return paint(red, printable(f.Err.Error()))
	}
	text := fmt.Sprintf("%s\t%d CPUs\t%.1f GiB", printable(f.System), f.Hardware.CPUs, float64(f.Hardware.Memory)/1024)
	if gpus := f.Hardware.GPUs; len(gpus) > 0 {
		kind := gpus[0].Type()
		if slices.ContainsFunc(gpus, func(g configgen.GPU) bool { return g.Type() != kind }) {
			kind = "mixed GPUs"
		}
		text += fmt.Sprintf("\t%d x %s", len(gpus), kind)
	}
	return text
}

// printFound shows a line for each kind of host.
func printFound(w io.Writer, hosts []Found) {
	var kinds []string
	members := map[string][]string{}
	for _, h := range hosts {
		kind := h.describe()
		if members[kind] == nil {
			kinds = append(kinds, kind)
		}
		members[kind] = append(members[kind], h.Name)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, kind := range kinds {
		fmt.Fprintf(table, "  %s\t%s\n", hostlist.Compress(members[kind]), kind)
	}
	table.Flush()
	fmt.Fprintln(w)
}

// nameHosts names the hosts that were given by address: as they name themselves, or else node1, node2...
func nameHosts(hosts []Found) {
	own := func(h Found) string {
		if _, err := netip.ParseAddr(h.Name); err != nil {
			return h.Name
		}
		short, _, _ := strings.Cut(h.Hostname, ".")
		return short
	}
	uses := map[string]int{"localhost": 1}
	for _, h := range hosts {
		uses[strings.ToLower(own(h))]++
	}
	next := 0
	for i, h := range hosts {
		name, err := inventory.ParseHostName(own(h))
		if h.Err != nil || name == h.Name {
			continue
		}
		for taken := err != nil || uses[strings.ToLower(name)] > 1; taken; taken = uses[name] > 0 {
			next++
			name = fmt.Sprint("node", next)
		}
		hosts[i].Name = name
	}
}

// layout is the administrator's choice of what runs where.
type layout struct {
	controller string
	compute    []string
	login      []string
	separate   bool // the hosts with GPUs get a partition of their own
	users      string
	shareHome  bool
}

// proposeController picks the first host without GPUs.
func proposeController(hosts []Found) string {
	return hosts[max(slices.IndexFunc(hosts, func(h Found) bool { return !h.hasGPUs() }), 0)].Name
}

// propose makes the controller the login host. It runs no jobs unless it has GPUs or the cluster is too small to spare it.
func propose(hosts []Found, controller string) layout {
	l := layout{controller: controller, login: []string{controller}, separate: true}
	for _, h := range hosts {
		if h.Name != controller || len(hosts) <= 2 || h.hasGPUs() {
			l.compute = append(l.compute, h.Name)
		}
	}
	return l
}

// byGPUs divides the compute hosts.
func (l layout) byGPUs(hosts []Found) (without, with []string) {
	for _, h := range hosts {
		switch {
		case !slices.Contains(l.compute, h.Name):
		case h.hasGPUs():
			with = append(with, h.Name)
		default:
			without = append(without, h.Name)
		}
	}
	return without, with
}

// inventory puts the answers together. A host that was given no role becomes a login host.
func (l layout) inventory(name string, ssh inventory.SSH, hosts []Found) *inventory.Inventory {
	inv := &inventory.Inventory{Name: name, SSH: ssh}
	for _, f := range hosts {
		h := inventory.Host{Name: f.Name, Address: f.Address, SSH: ssh}
		if h.Name == l.controller {
			h.Roles |= inventory.Controller | inventory.Dbd
		}
		if slices.Contains(l.compute, h.Name) {
			h.Roles |= inventory.Compute
		}
		if slices.Contains(l.login, h.Name) || h.Roles == 0 {
			h.Roles |= inventory.Login
		}
		inv.Hosts = append(inv.Hosts, h)
	}
	inv.Partitions = []inventory.Partition{{Name: inventory.DefaultPartition, Default: true}}
	if without, with := l.byGPUs(hosts); l.separate && without != nil && with != nil {
		inv.Partitions[0].Nodes = without
		inv.Partitions = append(inv.Partitions, inventory.Partition{Name: model.GPU, Nodes: with})
	}
	for _, user := range splitWords(l.users) {
		inv.Users = append(inv.Users, inventory.User{Name: user})
	}
	if l.shareHome {
		inv.Shared = []inventory.Share{{Path: "/home", Server: l.controller}}
	}
	return inv
}

func splitWords(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
