package preflight

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/mod/semver"

	"cluster/installer/facts"
	"cluster/inventory"
	"cluster/runtime/version"
)

const (
	// neededBytes has room for two versions of the programs, or for a queue to start with.
	neededBytes    = 200 << 20
	ampleStateDisk = 2 << 30
	// Time limits are counted on the nodes from the controller's clock.
	notableSkew = 2 * time.Second
	harmfulSkew = time.Minute
)

// CheckHosts judges everything that needs no choice to have been made.
func (s *Survey) CheckHosts() {
	for _, host := range s.Hosts {
		s.checkSystem(host)
		s.checkMembership(host)
		s.checkOtherSlurm(host)
		s.checkDisks(host)
		s.checkShares(host)
	}
	s.checkTwins()
	s.checkClocks()
	s.checkPeople()
	s.checkHomes()
}

func (s *Survey) checkSystem(host *Host) {
	if !host.Facts.Systemd {
		s.report(Problem, host, "use a host that boots with systemd", "systemd is not running")
	}
	system := host.Facts.OS
	major, _, _ := strings.Cut(system.Version, ".")
	number, err := strconv.Atoi(major)
	oldest := map[string]int{"debian": 12, "ubuntu": 22, "rocky": 8, "almalinux": 8, "rhel": 8, "centos": 8}
	if system.Family() == "" || err == nil && number < oldest[system.ID] {
		s.report(Warning, host, "if something fails, use Rocky 8 to 10 or Debian 12 or 13", "%q is not a supported distribution", system.Pretty)
	}
}

func (s *Survey) checkMembership(host *Host) {
	const takeOut = "correct the inventory, or first take the host out of that cluster with `cluster remove-node` or `cluster reset`"
	installed, controller := host.Installed, s.Inventory.With(inventory.Controller)[0].Name
	switch {
	case installed == nil:
	case installed.Cluster != s.Inventory.Name:
		s.report(Problem, host, takeOut, "it belongs to the cluster %q", installed.Cluster)
	case installed.Host != host.Name:
		s.report(Problem, host, takeOut, "it was installed under the name %q", installed.Host)
	case installed.Controller != controller:
		s.report(Problem, host, fmt.Sprintf("give the controller role back to %s, or start afresh with `cluster reset`", installed.Controller),
			"its controller is %s, and the queue and keys cannot be moved to %s", installed.Controller, controller)
	case semver.Compare("v"+installed.Version, "v"+version.Release) > 0:
		s.report(Problem, host, "use that release's cluster program", "it runs %s, which is later than this program's %s", installed.Version, version.Release)
	}
}

func (s *Survey) checkOtherSlurm(host *Host) {
	if host.Installed != nil || len(host.Facts.Slurm) == 0 {
		return
	}
	files := strings.Join(host.Facts.Slurm, ", ")
	if s.ReplaceExisting {
		s.report(Note, host, "", "the existing Slurm or MUNGE (%s) will be stopped, and each file that is replaced backed up", files)
		return
	}
	s.report(Problem, host, "remove it, or pass --replace-existing to stop it and back up each file that is replaced",
		"Slurm or MUNGE is already installed (%s)", files)
}

func (s *Survey) checkDisks(host *Host) {
	for _, folder := range []string{facts.ProgramDisk, facts.StateDisk} {
		free, severity := host.Facts.FreeBytes[folder], Warning
		if free < neededBytes && host.Installed == nil {
			severity = Problem
		}
		keepsState := folder == facts.StateDisk && host.Has(inventory.Controller|inventory.Dbd)
		if free < neededBytes || keepsState && free < ampleStateDisk {
			s.report(severity, host, "free some disk space there", "only %s are free under %s", humanize.IBytes(free), folder)
		}
	}
}

func (s *Survey) checkTwins() {
	ids, withID := groups(s.Hosts, func(h *Host) string { return h.Facts.MachineID })
	for _, id := range ids {
		if len(withID[id]) > 1 {
			s.Findings.Add(Problem, withID[id], "they have the same machine ID, so they are one machine or clones of one",
				"correct the addresses; on a clone, empty /etc/machine-id, delete /var/lib/dbus/machine-id and reboot")
		}
	}
	names, withName := groups(s.Hosts, func(h *Host) string { return h.Facts.Hostname })
	for _, name := range names {
		if len(withName[name]) > 1 {
			s.Findings.Add(Warning, withName[name], fmt.Sprintf("they have the same host name %q, so MPI would take them for one machine", name),
				"run `hostnamectl set-hostname NAME` on each")
		}
	}
}

func (s *Survey) checkClocks() {
	i := slices.IndexFunc(s.Hosts, func(h *Host) bool { return h.Has(inventory.Controller) })
	if i < 0 {
		return
	}
	reference := s.Hosts[i].Facts
	for _, host := range s.Hosts {
		skew := (host.Facts.ClockAhead - reference.ClockAhead).Abs()
		certain, severity := skew-host.Facts.ClockError-reference.ClockError, Warning
		if certain > harmfulSkew && host.Installed == nil {
			severity = Problem
		}
		if certain > notableSkew {
			s.report(severity, host, "keep the clocks in step with chrony or systemd-timesyncd",
				"its clock is %s off the controller's, which shifts time limits", skew.Round(time.Second))
		}
	}
}

// CheckPorts finds other programs on the UDP ports that a host's daemons need.
func (s *Survey) CheckPorts(host *Host, ports []uint16) {
	for _, port := range ports {
		ours := host.Installed != nil && slices.Contains(host.Installed.Ports, port)
		if !ours && slices.Contains(host.Facts.UDPPorts, port) {
			s.report(Problem, host, "stop that program (`ss -ulpn` names it), or set SlurmctldPort, SlurmdPort or AccountingStoragePort under settings",
				"UDP port %d is in use", port)
		}
	}
}
