package converge

import (
	"bytes"
	"errors"
	"os"
	"syscall"

	"cluster/configgen"
	"cluster/installer/facts"
	"cluster/installer/tool"
)

const exportProgram = "exportfs" //nolint:misspell // that is its name

// editHosts replaces /etc/hosts, which stays the administrator's file.
func (r *Run) editHosts() error {
	const path = facts.HostsPath
	edit := r.goal.Hosts
	if bytes.Equal(edit.Before, edit.After) {
		return nil
	}
	r.change(Change{Verb: "update", Subject: path, Diff: diff(path, edit.Before, edit.After)}, func() error {
		if now, _ := os.ReadFile(r.path(path)); !bytes.Equal(now, edit.Before) {
			return errors.New("someone has changed it since the plan was made; run again")
		}
		r.written = append(r.written, r.path(path))
		err := r.writeFile(Entry{Path: path, Mode: 0o644, Content: edit.After})
		if errors.Is(err, syscall.EBUSY) { // containers have it mounted from outside
			return os.WriteFile(r.path(path), edit.After, 0o644)
		}
		return err
	})
	return nil
}

// installPackages fetches the distribution's NFS programs, the only thing that needs a package repository.
func (r *Run) installPackages() error {
	var debian []string
	if r.goal.NFSServer && !tool.Exists(exportProgram) {
		debian = append(debian, "nfs-kernel-server")
	}
	if r.goal.NFSClient && !tool.Exists("mount.nfs") {
		debian = append(debian, "nfs-common")
	}
	if len(debian) == 0 {
		return nil
	}
	r.change(Change{Verb: "install", Subject: "the distribution's NFS packages"}, func() error {
		switch r.goal.Family {
		case facts.RedHat:
			return tool.Do("dnf", "install", "--assumeyes", "--quiet", "nfs-utils")
		case facts.Debian:
			stale := tool.Do("apt-get", "update", "-qq")
			args := []string{"install", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"}
			if err := tool.Do("apt-get", append(args, debian...)...); err != nil {
				return errors.Join(stale, err)
			}
			return nil
		}
		return errors.New("the distribution is unknown; install them by hand, and run again")
	})
	return nil
}

// act does the pending actions that must come before the units start. Those that only tune the host may be
// refused, as they are in a container.
func (r *Run) act() error {
	if r.needs(LoadSysctl) && !r.goal.Remove {
		_ = tool.Do("/usr/lib/systemd/systemd-sysctl", configgen.SysctlPath) // doctor tells if the buffers stayed small
	}
	if r.needs(ReloadLogind) {
		_ = tool.Do("systemctl", "kill", "--kill-who=main", "--signal=HUP", "systemd-logind.service") // fails if it is not running
	}
	if r.needs(AllowNFSHomes) && hasSELinux() && !r.goal.Remove {
		if err := tool.Do("setsebool", "-P", "use_nfs_home_dirs", "on"); err != nil {
			r.notes = append(r.notes, "SELinux may refuse SSH keys in shared homes: "+err.Error())
		}
	}
	if r.needs(ReloadSystemd) {
		if err := tool.Do("systemctl", "daemon-reload"); err != nil {
			return err
		}
	}
	if r.needs(ExportFolders) && tool.Exists(exportProgram) {
		return tool.Do(exportProgram, "-ra")
	}
	return nil
}
