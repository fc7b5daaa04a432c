package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
)

// The folders whose disks must have room.
const (
	ProgramDisk = "/usr/local"
	StateDisk   = "/var"
)

// Folder describes a place where files may be shared.
type Folder struct {
	// Source is what is mounted on it or above it, if that comes from another machine.
	Source string
	// Mounted is set if it is a mount point.
	Mounted bool
	// Bound identifies the folder on its machine, if it is mounted from elsewhere on that machine, as in containers.
	Bound string
	// Entries names the first few things in it, unless it has a Source.
	Entries []string
}

// ReadFolder describes one folder, which need not exist.
func ReadFolder(path string) (Folder, error) {
	folders, err := readFolders([]string{path})
	return folders[path], err
}

func readFolders(paths []string) (map[string]Folder, error) {
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	folders := map[string]Folder{}
	for _, path := range paths {
		folders[path] = describeFolder(path, mounts)
	}
	return folders, nil
}

func describeFolder(path string, mounts []*mountinfo.Info) Folder {
	// A mount point is not touched if that can be helped: it hangs while its server is down.
	if !slices.ContainsFunc(mounts, func(m *mountinfo.Info) bool { return m.Mountpoint == path }) {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			path = real
		}
	}
	holder := &mountinfo.Info{}
	for _, mount := range mounts {
		if Within(path, mount.Mountpoint) && len(mount.Mountpoint) >= len(holder.Mountpoint) {
			holder = mount
		}
	}
	network := []string{"nfs", "nfs4", "autofs", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb3", "9p", "virtiofs", "vboxsf", "wekafs"}
	if slices.Contains(network, holder.FSType) || strings.HasPrefix(holder.FSType, "fuse.") {
		return Folder{Source: holder.Source, Mounted: holder.Mountpoint == path}
	}
	folder := Folder{Mounted: holder.Mountpoint == path}
	if folder.Mounted && holder.Root != "/" && holder.FSType != "btrfs" { // btrfs has a Root for each subvolume
		folder.Bound = fmt.Sprintf("%d:%d %s", holder.Major, holder.Minor, holder.Root)
	}
	if dir, err := os.Open(path); err == nil {
		names, _ := dir.Readdirnames(6)
		folder.Entries = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" })
		slices.Sort(folder.Entries)
		dir.Close()
	}
	return folder
}

// Within reports whether path is folder or lies below it.
func Within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func freeSpace() (map[string]uint64, error) {
	free := map[string]uint64{}
	for _, path := range []string{ProgramDisk, StateDisk} {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(path, &disk); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		free[path] = disk.Bavail * uint64(disk.Bsize)
	}
	return free, nil
}
