package slurmimport

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

func (im *importer) addNodes() {
	described := im.described()
	uses := map[string]int{}
	for _, n := range im.config.Nodes {
		uses[strings.ToLower(n.Address)]++
	}
	var crowded, down, deviceless []string
	for _, n := range im.config.Nodes {
		host := im.computeHost(n)
		if described[n.Name] {
			host.CPUs, host.Sockets, host.CoresPerSocket, host.ThreadsPerCore = n.CPUs, n.Sockets, n.CoresPerSocket, n.ThreadsPerCore
		}
		if uses[strings.ToLower(n.Address)] > 1 {
			crowded = append(crowded, n.Name)
		} else if n.Address != n.Name {
			host.Address = n.Address
		}
		if n.State != model.NodeUnchanged {
			down = append(down, n.Name)
		}
		if slices.ContainsFunc(n.Gres, func(g model.Gres) bool { return g.Name == model.GPU && g.Files == nil }) {
			deviceless = append(deviceless, n.Name)
		}
		im.inv.Hosts = append(im.inv.Hosts, host)
	}
	if deviceless != nil {
		im.decide("gres.conf does not name every GPU of %s; the devices that the installer finds are used", hostlist.Compress(deviceless))
	}
	if crowded != nil {
		im.decide("%s share addresses, but a host runs one node; give each an address of its own", hostlist.Compress(crowded))
	}
	if down != nil {
		im.decide("slurm.conf keeps %s out of service, and the inventory does not; remove, or run \"cluster drain\"", hostlist.Compress(down))
	}
}

// described returns the nodes whose CPUs slurm.conf gives. Those of the others are left to be discovered.
func (im *importer) described() map[string]bool {
	described, byDefault := map[string]bool{}, false
	for _, line := range im.lines {
		if line.Section() != slurmconf.NodeSection {
			continue
		}
		given := byDefault || slices.ContainsFunc(line.Settings, func(s model.Setting) bool {
			return slices.Contains([]string{"CPUs", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore"}, s.Key)
		})
		if strings.EqualFold(line.Settings[0].Value, "DEFAULT") {
			byDefault = given
		}
		names, _ := hostlist.Expand(line.Settings[0].Value)
		for _, name := range names {
			described[name] = given
		}
	}
	return described
}

func (im *importer) computeHost(n model.NodeConfig) inventory.Host {
	host := inventory.Host{Name: n.Name, Roles: inventory.Compute}
	if n.RealMemory > 1 { // Slurm's default, which no job fits in
		host.Memory = n.RealMemory
	}
	for _, feature := range n.Features {
		if _, err := inventory.ParseFeature(feature); err != nil {
			im.decide("the feature %.80q is left out: %v", feature, err)
			continue
		}
		host.Features = append(host.Features, feature)
	}
	for _, g := range n.Gres {
		host.Gres = append(host.Gres, inventory.Gres{Name: g.Name, Type: g.Type, Count: g.Count, Files: g.Files})
	}
	set := func(key string, value, preset int64) {
		if value != preset {
			host.Settings = append(host.Settings, inventory.Setting{Key: key, Value: fmt.Sprint(value)})
		}
	}
	set("MemSpecLimit", int64(n.MemSpecLimit), 0)
	set("TmpDisk", int64(n.TmpDisk), 0)
	set("Weight", int64(n.Weight), 1)
	return host
}

// addDaemons gives out the other roles, and puts the hosts that run no jobs first.
func (im *importer) addDaemons() {
	nodes, settings := len(im.inv.Hosts), im.config.Settings
	controller := im.assign(settings.Controllers[0], "head", inventory.Controller|inventory.Login)
	for i, backup := range settings.Controllers[1:] {
		name := im.assign(backup, fmt.Sprint("backup", i+1), inventory.Login)
		im.decide("%s was a backup controller and is a login host now: this release runs one controller, "+
			"and failover between two would need a third host as tie-breaker", name)
	}
	im.assign(settings.Dbd, "accounting", inventory.Dbd)
	im.inv.Hosts = slices.Concat(im.inv.Hosts[nodes:], im.inv.Hosts[:nodes])
	if len(im.inv.Hosts) > 1 {
		im.decide("slurm.conf does not name login hosts; %s is one, add any others", controller)
	}
	for _, h := range im.inv.Hosts {
		ip, _ := netip.ParseAddr(h.Address)
		if len(im.inv.Hosts) > 1 && (h.SSHTarget() == "localhost" || ip.IsLoopback()) {
			im.decide("the other hosts cannot reach %s; give that host its real name and address", h.SSHTarget())
		}
	}
}

// assign gives roles to the host that a daemon ran on, which it adds if it is new, and returns its name.
func (im *importer) assign(daemon model.Host, unnamed string, roles inventory.Roles) string {
	short, _, _ := strings.Cut(daemon.Name, ".")
	_, notIP := netip.ParseAddr(daemon.Name)
	for _, same := range []func(inventory.Host) bool{
		func(h inventory.Host) bool { return strings.EqualFold(h.Name, daemon.Name) },
		func(h inventory.Host) bool { return strings.EqualFold(h.SSHTarget(), daemon.Address) },
		func(h inventory.Host) bool { return notIP != nil && strings.EqualFold(h.Name, short) },
	} {
		if i := slices.IndexFunc(im.inv.Hosts, same); i >= 0 {
			host := &im.inv.Hosts[i]
			if host.Roles |= roles; host.Address == "" && daemon.Address != daemon.Name && daemon.Address != host.Name {
				host.Address = daemon.Address
			}
			return host.Name
		}
	}
	host := inventory.Host{Name: daemon.Name, Roles: roles}
	if notIP == nil {
		host.Name = unnamed
		im.decide("%s has no name in slurm.conf, and is called %s here", daemon.Name, unnamed)
	}
	if daemon.Address != host.Name {
		host.Address = daemon.Address
	}
	im.inv.Hosts = append(im.inv.Hosts, host)
	return host.Name
}
