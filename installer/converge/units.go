package converge

import (
	"fmt"
	"slices"
	"strings"

	"cluster/configgen"
	"cluster/installer/facts"
	"cluster/installer/tool"
)

const nfsServerUnit = "nfs-server.service"

func systemctl(verb string, units ...string) error {
	return tool.Do("systemctl", append(strings.Fields(verb+" --"), units...)...)
}

// retireOtherSlurm stops the services of the installation that ours replaces. Its packages and state stay.
func (r *Run) retireOtherSlurm() error {
	if !r.goal.ReplaceSlurm {
		return nil
	}
	for _, unit := range []string{"slurmd", "slurmctld", "slurmdbd", "slurmrestd", "sackd", "munge"} {
		unit += ".service"
		if tool.Do("systemctl", "cat", "--", unit) == nil {
			r.change(Change{Verb: "stop and disable", Subject: unit}, func() error { return systemctl("disable --now", unit) })
		}
	}
	return nil
}

func (r *Run) stopUnwantedUnits() error {
	var wanted []string
	for _, unit := range r.goal.Units {
		wanted = append(wanted, unit.Name)
	}
	asked := slices.Clone(r.manifest.Units) // no other unit of ours can be running
	if r.goal.NFSServer {
		asked = append(asked, nfsServerUnit)
	}
	states, err := tool.UnitStates(asked)
	if err != nil {
		return err
	}
	r.active = map[string]bool{}
	for unit, state := range states {
		r.active[unit] = state == "active"
	}
	unwanted := exclude(r.manifest.Units, wanted...)
	r.manifest.Units = include(r.manifest.Units, wanted...)
	if len(unwanted) == 0 {
		return nil
	}
	r.change(Change{Verb: "stop", Subject: shortNames(unwanted)}, func() error {
		// systemctl refuses to stop a unit whose file an interrupted run has removed.
		running := slices.DeleteFunc(slices.Clone(unwanted), func(unit string) bool {
			return states[unit] == "inactive" || states[unit] == "failed" || states[unit] == "unknown"
		})
		if len(running) > 0 {
			if err := systemctl("stop", running...); err != nil {
				return err
			}
		}
		_ = systemctl("reset-failed", unwanted...) // fails for those that are no longer loaded
		r.manifest.Units = exclude(r.manifest.Units, unwanted...)
		return nil
	})
	return nil
}

func (r *Run) startUnits() error {
	if r.goal.NFSServer && !r.active[nfsServerUnit] {
		r.changeAtStart(Change{Verb: "start", Subject: "the NFS server"}, func() error { return systemctl("enable --now", nfsServerUnit) })
	}
	moved := r.manifest.Endpoints != r.goal.Endpoints
	var stopped, stale []string
	for _, unit := range r.goal.Units {
		if unit.Daemon && moved {
			r.need(Restart(unit.Name))
		}
		switch {
		case !r.active[unit.Name] && unit.Mounts != "":
			r.changeAtStart(Change{Verb: "mount", Subject: unit.Mounts}, func() error { return mount(unit) })
		case !r.active[unit.Name]:
			stopped = append(stopped, unit.Name)
		case unit.Daemon && r.needs(Restart(unit.Name)):
			stale = append(stale, unit.Name)
		}
	}
	if len(stale) > 0 {
		r.changeAtStart(Change{Verb: "restart", Subject: shortNames(stale)}, func() error { return run("restart", stale) })
	}
	if len(stopped) > 0 {
		r.changeAtStart(Change{Verb: "start", Subject: shortNames(stopped)}, func() error { return run("start", stopped) })
	}
	if r.needs(Reconfigure) && r.active[string(configgen.ControllerUnit)] && !r.goal.Remove {
		r.describe(Change{Verb: "reconfigure", Subject: "the controller; running jobs go on"})
	}
	return nil
}

// run starts or restarts units. It tries twice, because systemd refuses a unit that has lately failed often,
// and its older releases remember that a unit was missing.
func run(verb string, units []string) error {
	if systemctl(verb, units...) == nil {
		return nil
	}
	_ = systemctl("daemon-reload")
	_ = systemctl("reset-failed", units...)
	err := systemctl(verb, units...)
	if err == nil {
		return nil
	}
	args := []string{"--no-pager", "--quiet", "--output=cat", "--lines=8"}
	for _, unit := range units {
		args = append(args, "--unit="+unit)
	}
	journal, _ := tool.Run("journalctl", args...)
	return fmt.Errorf("%w; the journal ends with:\n%s", err, strings.TrimSpace(journal))
}

func mount(unit Unit) error {
	folder, err := facts.ReadFolder(unit.Mounts)
	if err != nil {
		return err
	} else if len(folder.Entries) > 0 {
		return fmt.Errorf("that would hide %s; move them away", strings.Join(folder.Entries, ", "))
	}
	// The unit itself waits for its server for ever.
	if err := tool.Do("timeout", "90", "systemctl", "start", "--", unit.Name); err != nil {
		return fmt.Errorf("%w; check that the server is up and that TCP port 2049 is open", err)
	}
	return nil
}

func shortNames(units []string) string {
	return strings.ReplaceAll(strings.Join(units, ", "), ".service", "")
}
