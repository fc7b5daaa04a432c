package converge

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"cluster/installer/tool"
)

// firewall is firewalld or ufw. A rule is a port such as 6817/udp, or the address of a trusted peer.
type firewall interface {
	fmt.Stringer
	// holds returns those of the rules that are in force.
	holds(rules []string) ([]string, error)
	// set adds or removes rules, both now and for later boots.
	set(rules []string, allowed bool) error
}

func (r *Run) openFirewall() error {
	wall, err := r.activeFirewall()
	if wall == nil || err != nil {
		return err
	}
	wanted := slices.Clone(r.goal.Firewall.Ports)
	for _, peer := range r.goal.Firewall.Peers {
		wanted = append(wanted, peer.String())
	}
	unwanted := exclude(r.manifest.Rules, wanted...)
	if len(unwanted) > 0 {
		r.change(Change{Verb: "close", Subject: describeRules(wall, unwanted)}, func() error {
			err := wall.set(unwanted, false)
			if err == nil {
				r.manifest.Rules = exclude(r.manifest.Rules, unwanted...)
			}
			return err
		})
	}
	held, err := wall.holds(wanted)
	if missing := exclude(wanted, held...); len(missing) > 0 {
		r.manifest.Rules = include(r.manifest.Rules, missing...)
		r.change(Change{Verb: "open", Subject: describeRules(wall, missing)}, func() error { return wall.set(missing, true) })
	}
	return err
}

func isPort(rule string) bool { return strings.Contains(rule, "/") }

func describeRules(wall firewall, rules []string) string {
	parts := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !isPort(rule) })
	if peers := len(rules) - len(parts); peers > 0 {
		parts = append(parts, fmt.Sprintf("all traffic from %d of the compute hosts", peers))
	}
	return fmt.Sprintf("%s for %s", wall, strings.Join(parts, ", "))
}

func (r *Run) activeFirewall() (firewall, error) {
	if conf, _ := os.ReadFile(r.path("/etc/ufw/ufw.conf")); bytes.Contains(conf, []byte("\nENABLED=yes")) && tool.Exists("ufw") {
		return ufw{}, nil
	}
	if _, err := os.Stat(r.path("/usr/bin/firewall-cmd")); err != nil {
		return nil, nil //nolint:nilerr // it is not installed
	}
	states, err := tool.UnitStates([]string{"firewalld.service"})
	if err != nil || states["firewalld.service"] != "active" {
		return nil, err
	}
	if r.manifest.Zone == "" && !r.goal.Remove {
		if r.manifest.Zone, err = zoneOf(r.goal.Firewall.Address); err != nil {
			return nil, err
		}
	}
	return firewalld{r.manifest.Zone}, nil
}

// zoneOf returns the zone that decides on traffic to one of the host's addresses.
func zoneOf(address netip.Addr) (string, error) {
	devices, _ := net.Interfaces()
	for _, device := range devices {
		addresses, _ := device.Addrs()
		if slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), address.String()+"/") }) {
			if zone, err := tool.Run("firewall-cmd", "--get-zone-of-interface="+device.Name); err == nil {
				return strings.TrimSpace(zone), nil
			}
		}
	}
	zone, err := tool.Run("firewall-cmd", "--get-default-zone")
	return strings.TrimSpace(zone), err
}

type firewalld struct{ zone string }

func (firewalld) String() string { return "firewalld" }

func richRule(peer string) string {
	family := "ipv4"
	if strings.Contains(peer, ":") {
		family = "ipv6"
	}
	return fmt.Sprintf(`rule family="%s" source address="%s" accept`, family, peer)
}

func (f firewalld) holds(rules []string) ([]string, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	listing, err := tool.Run("firewall-cmd", "--zone="+f.zone, "--list-all")
	words := strings.Fields(listing)
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
		if isPort(rule) {
			return !slices.Contains(words, rule)
		}
		return !strings.Contains(listing, richRule(rule))
	}), err
}

// set does without --reload, which would drop the rules that others have added for this boot only.
func (f firewalld) set(rules []string, allowed bool) error {
	option := "--remove-"
	if allowed {
		option = "--add-"
	}
	var ports, peers []string
	for _, rule := range rules {
		if isPort(rule) {
			ports = append(ports, option+"port="+rule)
		} else {
			peers = append(peers, option+"rich-rule="+richRule(rule))
		}
	}
	// The lasting rules come first, since holds sees only the others. One call takes one kind of rule.
	for _, scope := range [][]string{{"--permanent", "--zone=" + f.zone}, {"--zone=" + f.zone}} {
		for _, options := range [][]string{ports, peers} {
			if len(options) == 0 {
				continue
			}
			if err := tool.Do("firewall-cmd", slices.Concat(scope, options)...); err != nil {
				return err
			}
		}
	}
	return nil
}

type ufw struct{}

func (ufw) String() string { return "ufw" }

func ufwRule(rule string) string {
	if isPort(rule) {
		return "allow " + rule
	}
	return "allow from " + rule
}

func (ufw) holds(rules []string) ([]string, error) {
	listing, err := tool.Run("ufw", "show", "added")
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
		return !strings.Contains(listing, "ufw "+ufwRule(rule)+"\n") && !strings.Contains(listing, "ufw "+ufwRule(rule)+" comment ")
	}), err
}

func (ufw) set(rules []string, allowed bool) error {
	for _, rule := range rules {
		args := strings.Fields(ufwRule(rule))
		if !allowed {
			args = append([]string{"delete"}, args...)
		}
		if err := tool.Do("ufw", args...); err != nil {
			return err
		}
	}
	return nil
}
