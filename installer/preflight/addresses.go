package preflight

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

// NameToResolve returns the name whose addresses ChooseAddresses needs, or "" if the inventory gives an IP address.
func NameToResolve(name, address string) string {
	if _, err := netip.ParseAddr(address); err == nil {
		return ""
	}
	return cmp.Or(address, name)
}

// ChooseAddresses sets each host's IP. It asks resolveHere only about a name that the host itself cannot
// resolve to one of its own addresses.
func (s *Survey) ChooseAddresses(resolveHere func(name string) []netip.Addr) {
	const setAddress = "set its address in the inventory to one that the other hosts can reach"
	alone := len(s.Inventory.Hosts) == 1
	for _, host := range s.Hosts {
		host.IP = chooseAddress(host, resolveHere)
		switch {
		case !host.IP.IsValid() && alone:
			host.IP = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		case !host.IP.IsValid():
			s.report(Problem, host, setAddress, "its name resolves to none of its addresses %v", host.Facts.Addresses)
		case host.IP.IsLoopback() && !alone:
			s.report(Problem, host, setAddress+", and put this one in ssh.host", "%s is a loopback address", host.IP)
		}
		if own := host.Facts.Resolved[host.Name]; len(own) > 0 && own[0].IsLoopback() && host.IP.IsGlobalUnicast() {
			s.report(Note, host, "", "its name resolves to %s on the host itself, which the new entries in /etc/hosts mend", own[0])
		}
	}
	addresses, withAddress := groups(s.Hosts, func(h *Host) netip.Addr { return h.IP })
	for _, address := range addresses {
		if len(withAddress[address]) > 1 {
			s.Findings.Add(Problem, withAddress[address], fmt.Sprintf("they have the same address %s", address), "give each its own address in the inventory")
		}
	}
}

func chooseAddress(host *Host, resolveHere func(string) []netip.Addr) netip.Addr {
	name := NameToResolve(host.Name, host.Address)
	if name == "" {
		return netip.MustParseAddr(host.Address).Unmap()
	}
	own := host.Facts.Addresses
	firstOwn := func(candidates []netip.Addr) netip.Addr {
		if i := slices.IndexFunc(candidates, func(a netip.Addr) bool { return slices.Contains(own, a) }); i >= 0 {
			return candidates[i]
		}
		return netip.Addr{}
	}
	if address := firstOwn(host.Facts.Resolved[name]); address.IsValid() {
		return address
	}
	if address := firstOwn(resolveHere(name)); address.IsValid() {
		return address
	}
	if v4 := slices.DeleteFunc(slices.Clone(own), netip.Addr.Is6); len(v4) == 1 {
		return v4[0]
	} else if len(own) == 1 {
		return own[0]
	}
	return netip.Addr{}
}
