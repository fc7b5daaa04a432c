package converge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cluster/installer/bundle"
)

func stampOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano()) }

func (i Installed) stamped(entry Entry, info fs.FileInfo) Installed {
	if entry.Kind == Program {
		i.Stamp = stampOf(info)
	}
	return i
}

func programDigest(path string, info fs.FileInfo, before Installed) (string, error) {
	if before.Stamp == stampOf(info) {
		return before.Digest, nil
	}
	return bundle.HashFile(path)
}

// installProgram moves an upload into place. Whatever runs the file that was there keeps its own copy.
func (r *Run) installProgram(entry Entry) error {
	upload := filepath.Join(r.host.Uploads, entry.SHA256)
	if err := r.setAttributes(entry, upload); err != nil {
		return err
	}
	file, err := os.Open(upload)
	if err != nil {
		return err
	}
	defer file.Close()
	synced := make(chan error)
	go func() { synced <- file.Sync() }()
	digest, err := bundle.HashFile(upload)
	if err := errors.Join(err, <-synced); err != nil {
		return err
	}
	if digest != entry.SHA256 {
		return fmt.Errorf("%s did not arrive as it was read; if it was being rebuilt, run again", filepath.Base(entry.Path))
	}
	return os.Rename(upload, r.path(entry.Path))
}

// prunePrograms removes the versions that are neither wanted nor running. One that cannot be removed now
// is tried again after the next change.
func (r *Run) prunePrograms() {
	folders, _ := filepath.Glob(r.path(ProgramRoot) + "/*")
	folders = exclude(folders, r.path(CurrentPrograms), r.path(ProgramRoot+"/"+r.goal.Version))
	if len(folders) == 0 {
		return
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, process := range processes {
		if program, err := os.Readlink(process); err == nil && strings.HasPrefix(program, r.path(ProgramRoot)) {
			folders = exclude(folders, filepath.Dir(program))
		}
	}
	for _, folder := range folders {
		_ = os.RemoveAll(folder)
	}
}
