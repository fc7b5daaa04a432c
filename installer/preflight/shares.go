package preflight

import (
	"fmt"
	"slices"
	"strings"

	"cluster/installer/facts"
	"cluster/inventory"
)

// HomeFolder holds the homes of the people that the installer creates.
const HomeFolder = "/home"

func (s *Survey) checkShares(host *Host) {
	for _, share := range s.Inventory.Shared {
		folder := host.Facts.Folders[share.Path]
		switch {
		case share.Server == host.Name && folder.Source != "":
			s.report(Problem, host, "share it from the host that stores it, or leave it out of shared", "%s comes from %s", share.Path, folder.Source)
		case share.Server == host.Name:
		case folder.Mounted && host.Installed != nil && strings.HasSuffix(folder.Source, ":"+share.Path):
		case len(folder.Entries) > 0:
			s.report(Problem, host, fmt.Sprintf("move them to %s on %s, or out of %s (a login user's home: `usermod --move-home --home`)", share.Path, share.Server, share.Path),
				"mounting %s would hide what is in it (%s)", share.Path, strings.Join(folder.Entries, ", "))
		case folder.Mounted:
			s.report(Problem, host, "unmount it and take it out of /etc/fstab, or leave it out of shared", "something else is mounted on %s", share.Path)
		}
	}
}

// checkHomes looks for hosts where a job's output would land on a disk that its owner does not see.
func (s *Survey) checkHomes() {
	if slices.ContainsFunc(s.Inventory.Shared, func(share inventory.Share) bool { return facts.Within(HomeFolder, share.Path) }) {
		return
	}
	used := slices.DeleteFunc(slices.Clone(s.Hosts), func(h *Host) bool { return !h.Has(inventory.Login | inventory.Compute) })
	const fromServer = "server"
	disks, onDisk := groups(used, func(h *Host) string {
		if folder := h.Facts.Folders[HomeFolder]; folder.Source != "" {
			return fromServer
		} else if folder.Bound != "" {
			return "bound " + folder.Bound
		}
		return "host " + h.Name
	})
	disks = slices.DeleteFunc(disks, func(disk string) bool { return disk == fromServer })
	if len(disks) <= 1 { // the one disk left may be the server's
		return
	}
	var names []string
	for _, disk := range disks {
		names = append(names, onDisk[disk]...)
	}
	s.Findings.Add(Warning, names, HomeFolder+" is not shared, so a job's output stays on the node that ran it",
		"list it under shared in the inventory, or mount it from your file server")
}
