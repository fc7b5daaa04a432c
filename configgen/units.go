package configgen

import (
	"cluster/inventory"
	"cluster/templates"
)

// Unit is the name of a systemd unit.
type Unit string

// The services.
const (
	RelayUnit      Unit = "cluster-relay.service"
	ControllerUnit Unit = "cluster-controller.service"
	DbdUnit        Unit = "cluster-dbd.service"
	NodeUnit       Unit = "cluster-node.service"
	// JobsUnit holds the shepherds. Restarting it would kill the running jobs.
	JobsUnit Unit = "cluster-jobs.service"
)

// Path returns where the unit's file is installed.
func (u Unit) Path() string { return "/etc/systemd/system/" + string(u) }

// Services returns the services that a host runs. They may start in any order.
func Services(host inventory.Host) []Unit {
	units := []Unit{RelayUnit}
	if host.Has(inventory.Controller) {
		units = append(units, ControllerUnit)
	}
	if host.Has(inventory.Dbd) {
		units = append(units, DbdUnit)
	}
	if host.Has(inventory.Compute) {
		units = append(units, JobsUnit, NodeUnit)
	}
	return units
}

// AllServices returns every service that some host may run.
func AllServices() []Unit {
	return Services(inventory.Host{Roles: inventory.Controller | inventory.Dbd | inventory.Compute})
}

func (c *Config) generateUnits(set templates.Set, programDir string) error {
	data := struct {
		Programs      string
		MailByProgram bool
	}{programDir, c.inv.Mail.Server == ""}
	sources := map[string]string{SysctlPath: "sysctl.conf", LogindPath: "logind.conf"}
	for _, unit := range AllServices() {
		sources[unit.Path()] = string(unit)
	}
	for path, source := range sources {
		content, err := set.Fill(source, data)
		if err != nil {
			return err
		}
		c.content[path] = content
	}
	return nil
}
