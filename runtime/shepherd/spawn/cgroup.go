package spawn

import (
	"os"
	"path/filepath"
)

// Cgroup is an open set of cgroups for processes to start in. Moving a running process instead would wait
// several milliseconds for a lock in the kernel.
type Cgroup struct {
	unified *os.File   // a version 2 folder to fork into
	members []*os.File // files to which the child adds itself
}

// OpenCgroup opens a version 2 cgroup, unless it is empty, and any number of version 1 cgroups.
func OpenCgroup(unified string, legacy []string) (group *Cgroup, err error) {
	group = new(Cgroup)
	if unified != "" {
		group.unified, err = os.Open(unified)
	}
	for _, folder := range legacy {
		if err == nil {
			err = group.addMember(filepath.Join(folder, "tasks")) // a thread that moves only itself needs no lock
		}
	}
	if err != nil {
		group.Close()
		return nil, err
	}
	return group, nil
}

// Close frees the open files.
func (g *Cgroup) Close() {
	if g.unified != nil {
		_ = g.unified.Close()
	}
	for _, file := range g.members {
		_ = file.Close()
	}
}

func (g *Cgroup) addMember(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		g.members = append(g.members, file)
	}
	return err
}

// joinLate makes children add themselves to the version 2 cgroup, rather than be forked into it.
func (g *Cgroup) joinLate() error {
	folder := g.unified
	defer folder.Close()
	g.unified = nil
	return g.addMember(filepath.Join(folder.Name(), "cgroup.procs"))
}
