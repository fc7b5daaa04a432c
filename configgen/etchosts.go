package configgen

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	hostsBegin    = "# BEGIN cluster: generated from the inventory by \"cluster apply\"\n"
	hostsEnd      = "# END cluster\n"
	hostsDisabled = "# disabled by cluster: "
)

// hostsLine is an entry of /etc/hosts.
type hostsLine struct {
	address netip.Addr
	names   []string // the first is the canonical one
}

func parseHostsLine(line string) hostsLine {
	entry, _, _ := strings.Cut(line, "#")
	fields := strings.Fields(entry)
	if len(fields) < 2 {
		return hostsLine{}
	}
	address, _ := netip.ParseAddr(fields[0])
	return hostsLine{address, fields[1:]}
}

// selfAlias reports whether the line gives only a host's own names a loopback address, as Debian's installer does.
func (l hostsLine) selfAlias() bool {
	return l.address.IsLoopback() && !slices.ContainsFunc(l.names, func(name string) bool { return strings.Contains(name, "localhost") })
}

// EtcHosts returns a host's /etc/hosts with a block at the top for the hosts of the cluster that it lacks. A
// second entry would make "hostname -i" print the address twice. A line that gives one of them a loopback address
// is commented out, since MPI programs would announce that address; its other names move to the block.
func (c *Config) EtcHosts(existing []byte) []byte {
	addresses := map[string]netip.Addr{}
	for _, host := range c.inv.Hosts {
		if ip, err := netip.ParseAddr(c.address(host)); err == nil && !ip.IsLoopback() && host.Name != "localhost" {
			addresses[host.Name] = ip
		}
	}
	var block, rest strings.Builder
	known := map[string][]string{}   // the names that a host went by, so that "hostname -f" stays as it was
	first := map[string]netip.Addr{} // what the lines that stay in force make of each name
	for line := range strings.Lines(string(WithoutHostsBlock(existing))) {
		entry := parseHostsLine(line)
		disable := entry.selfAlias() && slices.ContainsFunc(entry.names, func(name string) bool { return addresses[name].IsValid() })
		for _, name := range entry.names {
			if !disable && !first[name].IsValid() {
				first[name] = entry.address
			}
			if ip, ours := addresses[name]; ours && (entry.address == ip || disable) {
				known[name] = append(known[name], entry.names...)
			}
		}
		if disable {
			rest.WriteString(hostsDisabled)
		}
		rest.WriteString(line)
	}
	for _, host := range c.inv.Hosts {
		ip, ok := addresses[host.Name]
		var names []string
		for _, name := range append(known[host.Name], host.Name) {
			anotherHost := name != host.Name && addresses[name].IsValid()
			served := first[host.Name] == ip && first[name].IsValid()
			if !anotherHost && !served && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if ok && names != nil {
			block.WriteString(ip.String() + " " + strings.Join(names, " ") + "\n")
		}
	}
	if block.Len() == 0 {
		return []byte(rest.String())
	}
	return []byte(hostsBegin + block.String() + hostsEnd + rest.String())
}

// WithoutHostsBlock undoes EtcHosts. If the block has lost its last line, nothing marks what is ours, so its entries stay.
func WithoutHostsBlock(existing []byte) []byte {
	var kept, block []byte
	inside := false
	for line := range strings.Lines(string(existing)) {
		switch {
		case strings.TrimSpace(line) == strings.TrimSpace(hostsBegin):
			kept, block, inside = append(kept, block...), nil, true
		case strings.TrimSpace(line) == strings.TrimSpace(hostsEnd):
			block, inside = nil, false
		case inside:
			block = append(block, line...)
		default:
			kept = append(kept, strings.TrimPrefix(line, hostsDisabled)...)
		}
	}
	return append(kept, block...)
}
