package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/slurmconf"
	"cluster/runtime/spelling"
)

const (
	maxCPUs     = 65533 // Slurm counts a node's CPUs in 16 bits
	maxFeatures = 256
)

// hostEntry tells where a host is, in the inventory and in the file.
type hostEntry struct{ index, line int }

func (r *reader) readHosts(root *node) {
	r.each(root.get("hosts"), r.readHostGroup)
	if r.vague = r.vague || len(r.inv.Hosts) == 0; r.vague {
		return
	}
	r.checkRoles(root.keys[root.index("hosts")])
	owners := map[string]string{}
	for _, h := range r.inv.Hosts {
		if owner, taken := owners[strings.ToLower(h.Address)]; taken && h.Address != "" {
			r.failAt(r.lineOf(h), "%s and %s have the same address, %s", owner, h.Name, h.Address)
		}
		owners[strings.ToLower(h.Address)] = h.Name
	}
}

func (r *reader) lineOf(h Host) int { return r.hosts[strings.ToLower(h.Name)].line }

// readHostGroup reads one entry of hosts, which a range makes several hosts.
func (r *reader) readHostGroup(n *node) {
	host := Host{SSH: r.inv.SSH}
	var names, addresses, targets []string
	var roles []Roles
	before := len(r.mistakes)
	r.section(n, "a host", append([]field{
		r.ranges("name", &names, ParseHostName),
		r.ranges("address", &addresses, ParseAddress),
		words(r, "roles", &roles, parseRole),
		{"ssh", func(n *node) {
			r.section(n, "ssh", append(r.sshFields(&host.SSH), r.ranges("host", &targets, ParseAddress)))
		}},
	}, r.nodeFields(&host)...))
	r.require(n, "a host", "name")
	r.require(n, "a host", "roles")
	for _, role := range roles {
		host.Roles |= role
	}
	if len(names) == 0 || host.Roles == 0 || len(r.mistakes) > before && len(roles) < len(n.get("roles").elements()) {
		r.vague = true
		if len(r.mistakes) == before && len(r.misspelt) == 0 {
			r.fail(n, "a host needs a name and a role")
		}
	}
	r.checkHardware(n, host)
	if len(targets) == 1 {
		targets = slices.Repeat(targets, len(names))
	}
	addresses = r.oneEach(n.get("address"), addresses, names)
	targets = r.oneEach(n.get("ssh").get("host"), targets, names)
	for i, name := range names {
		host.Name, host.Address, host.SSH.Host = name, addresses[i], targets[i]
		r.addHost(n.get("name"), host)
	}
}

// nodeFields returns the keys that describe a compute host.
func (r *reader) nodeFields(host *Host) []field {
	count := between[int](1, maxCPUs)
	return []field{
		value(r, "cpus", &host.CPUs, count),
		value(r, "sockets", &host.Sockets, count),
		value(r, "cores_per_socket", &host.CoresPerSocket, count),
		value(r, "threads_per_core", &host.ThreadsPerCore, count),
		value(r, "memory", &host.Memory, parseMemory),
		{"gres", func(n *node) { host.Gres = r.readGres(n) }},
		words(r, "features", &host.Features, ParseFeature),
		{"settings", func(n *node) { host.Settings = r.readSettings(n, slurmconf.NodeSection) }},
	}
}

// oneEach returns an address for each name, empty where there is none.
func (r *reader) oneEach(n *node, addresses, names []string) []string {
	if len(addresses) == len(names) {
		return addresses
	}
	if len(addresses) > 0 && len(names) > 0 {
		r.fail(n, "%d names need as many addresses, not %d", len(names), len(addresses))
	}
	return make([]string, len(names))
}

func (r *reader) addHost(n *node, host Host) {
	key := strings.ToLower(host.Name)
	if earlier, ok := r.hosts[key]; ok {
		r.fail(n, "host %s is already listed on line %d", host.Name, earlier.line)
		return
	}
	if len(r.inv.Hosts) == MaxHosts {
		r.overLimit(n, "it has more than %d hosts", MaxHosts)
		return
	}
	r.hosts[key] = hostEntry{len(r.inv.Hosts), n.at.line}
	r.inv.Hosts = append(r.inv.Hosts, host)
}

// findHost looks a host up in any letter case. It returns a zero Host and no error where that is in doubt.
func (r *reader) findHost(name string) (Host, error) {
	if entry, ok := r.hosts[strings.ToLower(name)]; ok {
		return r.inv.Hosts[entry.index], nil
	}
	if r.vague {
		return Host{}, nil
	}
	if r.guesses += len(r.inv.Hosts); r.guesses <= maxNames {
		if best := spelling.Closest(name, Names(r.inv.Hosts)); best != "" {
			return Host{}, fmt.Errorf("%.80s is not under \"hosts\"; did you mean %q?", name, best)
		}
	}
	return Host{}, fmt.Errorf("%.80s is not under \"hosts\"", name)
}

func (r *reader) checkHardware(n *node, host Host) {
	if !host.Has(Compute) && !r.vague {
		for _, f := range r.nodeFields(&Host{}) {
			if value := n.get(f.key); len(value.elements()) > 0 {
				r.fail(value, "%s applies only to a host with the role compute", f.key)
			}
		}
	}
	if len(host.Features) > maxFeatures {
		r.fail(n.get("features"), "a host has at most %d features", maxFeatures)
	}
	if err := checkTopology(host); err != nil {
		r.fail(cmp.Or(n.get("cpus"), n), "%v", err)
	}
}

func checkTopology(h Host) error {
	cores := max(h.Sockets, 1) * max(h.CoresPerSocket, 1)
	threads := cores * max(h.ThreadsPerCore, 1)
	complete := h.Sockets > 0 && h.CoresPerSocket > 0
	switch {
	case threads > maxCPUs:
		return fmt.Errorf("a host has at most %d CPUs", maxCPUs)
	case h.CPUs == 0 || h.CPUs == threads || complete && h.CPUs == cores:
		return nil
	case h.CPUs%threads != 0 || complete && h.ThreadsPerCore > 0:
		return errors.New("cpus must be sockets x cores_per_socket, or that x threads_per_core")
	}
	return nil
}

// checkRoles sees that the cluster has what it needs, and gives the dbd role to the controller if no host has it.
func (r *reader) checkRoles(hosts *node) {
	controllers, dbds := r.inv.With(Controller), r.inv.With(Dbd)
	switch {
	case len(controllers) == 0:
		r.fail(hosts, "no host has the role controller")
	case len(controllers) > 1:
		r.failAt(r.lineOf(controllers[1]), "%s and %s both have the role controller; "+
			"this release has no failover, so a cluster has exactly one", controllers[0].Name, controllers[1].Name)
	case len(dbds) == 0:
		r.inv.Hosts[r.hosts[strings.ToLower(controllers[0].Name)].index].Roles |= Dbd
	}
	if len(dbds) > 1 {
		r.failAt(r.lineOf(dbds[1]), "%s and %s both have the role dbd; a cluster has one job history", dbds[0].Name, dbds[1].Name)
	}
	if !slices.ContainsFunc(r.inv.Hosts, func(h Host) bool { return h.Has(Compute) }) {
		r.fail(hosts, "no host has the role compute, so no job could run")
	}
}
