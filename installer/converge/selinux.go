package converge

import (
	"bytes"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"cluster/installer/tool"
)

// programPattern matches the files below ProgramRoot. SELinux would take them for libraries, which systemd
// may not start as services.
const programPattern = ProgramRoot + "/[^/]+/.+"

func hasSELinux() bool {
	_, err := os.Stat("/sys/fs/selinux/enforce")
	return err == nil
}

func restoreLabels(args ...string) error {
	if !hasSELinux() || !tool.Exists("restorecon") {
		return nil
	}
	return tool.Do("restorecon", args...)
}

// relabel gives the files that were written the labels of their places.
func (r *Run) relabel() error {
	if len(r.written) == 0 {
		return nil
	}
	return restoreLabels(r.written...)
}

func (r *Run) labelPrograms() error {
	var programs []string
	labelled := len(r.plan.Uploads) == 0
	for _, entry := range r.goal.Entries {
		if entry.Kind == Program {
			programs = append(programs, r.path(entry.Path))
			labelled = labelled && labelledAsProgram(r.path(entry.Path))
		}
	}
	if labelled || !hasSELinux() {
		return nil
	}
	r.changeAtStart(Change{Verb: "label", Subject: "the programs for SELinux"}, func() error {
		err := tool.Do("semanage", "fcontext", "--add", "--ftype", "f", "--type", "bin_t", programPattern)
		if err != nil && !strings.Contains(err.Error(), "already defined") {
			r.notes = append(r.notes, "after a relabelling of its disk, `cluster apply` must label the programs again: "+err.Error())
		}
		return tool.Do("chcon", append([]string{"--type", "bin_t", "--"}, programs...)...)
	})
	return nil
}

func labelledAsProgram(path string) bool {
	var label [256]byte
	n, err := unix.Getxattr(path, "security.selinux", label[:])
	return err == nil && bytes.Contains(label[:n], []byte(":bin_t:"))
}
