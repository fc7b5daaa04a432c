package converge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cluster/installer/tool"
)

// originals keeps what was on the host before the installer replaced it. It goes back when ours is removed.
const originals = BackupFolder + "/original"

func (r *Run) editsFolder() string {
	return BackupFolder + "/edited-" + r.began.UTC().Format("20060102-150405")
}

func (r *Run) backUp() error {
	for path, folder := range r.backups {
		kept := r.path(folder + path)
		if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
			return err
		}
		if err := tool.Do("cp", "-a", "--remove-destination", "--", r.path(path), kept); err != nil {
			return fmt.Errorf("back up %s: %w", path, err)
		}
		if err := tool.Do("sync", "-f", filepath.Dir(kept)); err != nil {
			return fmt.Errorf("back up %s: %w", path, err)
		}
	}
	return nil
}

// uninstall removes one of our files, and puts back what it had replaced. The backup stays, so that doing
// this twice does no harm.
func (r *Run) uninstall(path string) error {
	err := os.Remove(r.path(path))
	if _, missing := os.Lstat(r.path(originals + path)); missing == nil {
		err = tool.Do("cp", "-a", "--", r.path(originals+path), r.path(path))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(r.manifest.Files, path)
	return nil
}
