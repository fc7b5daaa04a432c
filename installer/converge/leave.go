package converge

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"cluster/installer/facts"
	"cluster/installer/tool"
	"cluster/runtime/paths"
	"cluster/runtime/shepherd/spool"
)

// leave removes what no entry stands for. The manifest goes last, so that an interrupted removal can be repeated.
func (r *Run) leave() error {
	if !r.goal.Remove {
		return nil
	}
	history := paths.Installed.DbdState()
	if !r.goal.KeepHistory {
		r.removeTree(history, "the job history in "+history)
	}
	if r.goal.KeepHistory && r.goal.NextJobID != 0 {
		// Before the controller stops: a repeated reset would have no one to ask.
		r.configure = slices.Insert(r.configure, 0, func() error { return facts.NoteNextJobID(r.host.Root, r.goal.NextJobID) })
	}
	if r.manifest.Cluster == "" {
		r.start = append(r.start, func() error { r.removeEmpty(filepath.Dir(history)); return nil })
		return nil
	}
	r.removeTree(paths.Installed.ControllerState(), "the queue in "+paths.Installed.ControllerState())
	r.removeSpool()
	r.removeTree(ProgramRoot, "the programs")
	r.start = append(r.start, func() error {
		// The slurm user's number may go to someone else. systemd hands the folder back when dbd next starts.
		if os.Chown(r.path(history), os.Geteuid(), os.Getegid()) == nil {
			return os.Chmod(r.path(history), 0o700)
		}
		return nil
	})
	r.removeAccounts()
	r.changeAtStart(Change{Verb: "remove", Subject: "the installer's records"}, r.removeTraces)
	return nil
}

func (r *Run) removeTree(folder, subject string) {
	if _, err := os.Lstat(r.path(folder)); err == nil {
		r.changeAtStart(Change{Verb: "remove", Subject: subject}, func() error { return os.RemoveAll(r.path(folder)) })
	}
}

// removeSpool leaves what another Slurm has in the same folder.
func (r *Run) removeSpool() {
	folder := spool.Folder(r.path(paths.Installed.Spool()))
	if _, err := os.Lstat(string(folder)); err != nil {
		return
	}
	r.changeAtStart(Change{Verb: "remove", Subject: "the node's files in " + paths.Installed.Spool()}, func() error {
		for _, path := range folder.Contents() {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
		r.removeEmpty(paths.Installed.Spool())
		return nil
	})
}

func (r *Run) removeTraces() error {
	if hasSELinux() && tool.Exists("semanage") {
		_ = tool.Do("semanage", "fcontext", "--delete", "--ftype", "f", programPattern) // fails if there is no such rule
	}
	if err := os.Remove(r.path(manifestPath)); err != nil {
		return err
	}
	// The originals are back in their places. Folders that hold anything, such as other backups, stay.
	if err := os.RemoveAll(r.path(originals)); err != nil {
		return err
	}
	r.removeEmpty(append(r.manifest.Folders, filepath.Dir(paths.Installed.DbdState()), StateFolder, BackupFolder)...)
	return nil
}

func (r *Run) removeEmpty(folders ...string) {
	slices.Sort(folders)
	for _, folder := range slices.Backward(folders) {
		_ = syscall.Rmdir(r.path(folder))
	}
}
