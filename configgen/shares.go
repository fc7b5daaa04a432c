package configgen

import (
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"cluster/inventory"
	"cluster/templates"
)

// mounterUnit starts a host's mount units at boot.
const mounterUnit Unit = "cluster-mounts.service"

// Mounts returns the units that mount the shared folders on a host.
func Mounts(inv *inventory.Inventory, host inventory.Host) []Unit {
	var units []Unit
	for _, share := range inv.Shared {
		if share.Server != host.Name {
			units = append(units, MountUnit(share.Path))
		}
	}
	return units
}

// MountUnit returns the name that systemd demands of the unit that mounts a folder.
func MountUnit(path string) Unit { return Unit(unit.UnitNamePathEscape(path) + ".mount") }

func (c *Config) generateShares(set templates.Set) error {
	served := map[string][]string{}
	for _, share := range c.inv.Shared {
		served[share.Server] = append(served[share.Server], share.Path)
		server, _ := c.inv.Host(share.Server)
		address := c.address(server)
		if strings.Contains(address, ":") {
			address = "[" + address + "]"
		}
		mount, err := set.Fill("share.mount", inventory.Share{Path: share.Path, Server: address})
		if err != nil {
			return err
		}
		c.content[MountUnit(share.Path).Path()] = mount
	}
	for server, paths := range served {
		var clients []string
		for _, host := range c.inv.Hosts {
			if host.Name != server {
				clients = append(clients, c.address(host))
			}
		}
		exports, err := set.Fill("exports", struct{ Paths, Clients []string }{paths, clients})
		if err != nil {
			return err
		}
		c.exports[server] = exports
	}
	return c.generateMounters(set)
}

func (c *Config) generateMounters(set templates.Set) (err error) {
	for _, host := range c.inv.Hosts {
		var paths []string
		for _, share := range c.inv.Shared {
			if share.Server != host.Name {
				paths = append(paths, share.Path)
			}
		}
		if paths == nil {
			continue
		}
		if c.mounters[host.Name], err = set.Fill(string(mounterUnit), paths); err != nil {
			return err
		}
	}
	return nil
}
