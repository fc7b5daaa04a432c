package converge

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"

	"cluster/installer/facts"
)

// maxCompared bounds what is read of a file that should be one of ours.
const maxCompared = 64 << 20

// present is what lies at a path now.
type present struct {
	info    fs.FileInfo // nil if there is nothing
	content []byte
	digest  string
}

func (r *Run) placeEntries() error {
	for _, entry := range r.goal.Entries {
		if entry.Held != "" {
			if entry.Content = r.host.Held[entry.Held]; entry.Content == nil {
				return fmt.Errorf("this host holds no content for %s", entry.Path)
			}
		}
		place := r.placeFile
		if entry.Kind == Folder || entry.Kind == Place {
			place = r.placeFolder
		}
		if err := place(entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) placeFolder(entry Entry) error {
	if entry.Kind == Place {
		if folder, err := facts.ReadFolder(r.path(entry.Path)); err != nil || folder.Source != "" {
			return err
		}
	}
	info, err := os.Stat(r.path(entry.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.claimFolders(entry.Path)
		r.change(Change{Verb: "create", Subject: entry.subject()}, func() error {
			return cmp.Or(os.MkdirAll(r.path(entry.Path), 0o755), r.setAttributes(entry, r.path(entry.Path)))
		})
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s must be a folder; move it away", entry.Path)
	case entry.Kind == Folder:
		r.mendAttributes(entry, info)
	}
	return nil
}

func (r *Run) placeFile(entry Entry) error {
	before, ours := r.manifest.Files[entry.Path]
	now, err := r.look(entry.Path, entry.Kind, before)
	if err != nil {
		return err
	}
	after := Installed{Digest: entry.digest(), Label: entry.Label, Then: entry.Then}
	if now.digest == after.Digest {
		r.manifest.Files[entry.Path] = after.stamped(entry, now.info)
		if entry.Kind != Link {
			r.mendAttributes(entry, now.info)
		}
		return nil
	}

	change := Change{Verb: "update", Subject: entry.subject(), HandEdit: before.Digest != "" && before.Digest != now.digest}
	switch {
	case now.info == nil:
		change.Verb = "create"
		r.claimFolders(filepath.Dir(entry.Path))
	case !ours:
		change.Verb, change.Subject = "back up and replace", entry.Path
		r.backups[entry.Path] = originals
	case change.HandEdit && entry.Kind != Program:
		r.backups[entry.Path] = r.editsFolder()
	}
	if change.HandEdit {
		change.Subject = entry.Path
	}
	if entry.Kind == File && entry.Label == "" {
		change.Diff = diff(entry.Path, now.content, entry.Content)
	} else if entry.Kind == Program {
		r.plan.Uploads = include(r.plan.Uploads, entry.SHA256)
	}
	r.manifest.Files[entry.Path] = Installed{Digest: before.Digest, Label: entry.Label, Then: entry.Then}
	if !ours && now.info == nil && strings.HasSuffix(entry.Path, ".service") {
		// systemd reads a new service when it is first asked for it, and a reload is the dearest step of an install.
		r.need(exclude(entry.Then, ReloadSystemd)...)
	} else {
		r.need(entry.Then...)
	}
	r.change(change, func() error { return r.install(entry, after) })
	return nil
}

func (r *Run) look(path string, kind Kind, before Installed) (present, error) {
	full := r.path(path)
	info, err := os.Lstat(full)
	now := present{info: info, digest: "other"}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return present{}, nil
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%s must not be a folder; move it away", path)
	case info.Mode()&fs.ModeSymlink != 0:
		now.digest, err = os.Readlink(full)
	case !info.Mode().IsRegular():
	case kind == Program:
		now.digest, err = programDigest(full, info, before)
	case info.Size() <= maxCompared:
		now.content, err = os.ReadFile(full)
		now.digest = digestOf(now.content)
	}
	return now, err
}

func (r *Run) install(entry Entry, after Installed) error {
	full := r.path(entry.Path)
	err := os.MkdirAll(filepath.Dir(full), 0o755)
	if err != nil {
		return err
	}
	switch entry.Kind {
	case Link:
		err = renameio.Symlink(entry.Target, full)
	case Program:
		err = r.installProgram(entry)
	default:
		err = r.writeFile(entry)
	}
	if err != nil {
		return err
	}
	info, err := os.Lstat(full)
	if err != nil {
		return err
	}
	r.manifest.Files[entry.Path] = after.stamped(entry, info)
	r.written = append(r.written, full)
	return nil
}

// writeFile makes the file beside its target, which gives it the right SELinux label, and readable by its
// owner only until it has its final owner.
func (r *Run) writeFile(entry Entry) error {
	full := r.path(entry.Path)
	file, err := renameio.NewPendingFile(full, renameio.WithTempDir(filepath.Dir(full)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(entry.Content); err != nil {
		return err
	}
	if err := r.setAttributes(entry, file.Name()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// owner returns the numbers of an entry's owner and group. Root stands for whoever runs this.
func (r *Run) owner(entry Entry) (uid, gid int) {
	uid, gid = os.Geteuid(), os.Getegid()
	for _, account := range r.goal.Accounts {
		if account.Name == entry.Owner {
			uid = int(account.UID)
		}
		if account.Name == entry.Group {
			gid = int(account.GID)
		}
	}
	return uid, gid
}

func (r *Run) setAttributes(entry Entry, path string) error {
	uid, gid := r.owner(entry)
	if err := os.Chown(path, uid, gid); err != nil {
		return err
	}
	return os.Chmod(path, entry.Mode)
}

func (r *Run) mendAttributes(entry Entry, info fs.FileInfo) {
	uid, gid := r.owner(entry)
	stat := info.Sys().(*syscall.Stat_t)
	if int(stat.Uid) == uid && int(stat.Gid) == gid && info.Mode()&^fs.ModeDir == entry.Mode {
		return
	}
	subject := fmt.Sprintf("%s to %s:%s, mode %04o", entry.Path, cmp.Or(entry.Owner, "root"), cmp.Or(entry.Group, "root"), entry.Mode)
	r.change(Change{Verb: "set", Subject: subject}, func() error { return r.setAttributes(entry, r.path(entry.Path)) })
}

// claimFolders notes the folders that will have to be made for path to exist.
func (r *Run) claimFolders(path string) {
	if _, err := os.Lstat(r.path(path)); errors.Is(err, fs.ErrNotExist) {
		r.claimFolders(filepath.Dir(path))
		r.manifest.Folders = include(r.manifest.Folders, path)
	}
}

func (r *Run) removeUnwantedEntries() error {
	for _, path := range slices.Sorted(maps.Keys(r.manifest.Files)) {
		before := r.manifest.Files[path]
		if slices.ContainsFunc(r.goal.Entries, func(e Entry) bool { return e.Path == path }) {
			continue
		} else if facts.Within(path, ProgramRoot) { // it may still be running: see prunePrograms
			delete(r.manifest.Files, path)
			continue
		}
		now, err := r.look(path, File, before)
		if err != nil {
			return err
		}
		change := Change{Verb: "remove", Subject: cmp.Or(before.Label, path)}
		// Keys that the daemons have renewed are not worth keeping, and must not outlive the cluster.
		if now.info != nil && before.Digest != "" && before.Digest != now.digest && before.Label == "" {
			change.HandEdit, r.backups[path] = true, r.editsFolder()
		}
		r.need(before.Then...)
		r.change(change, func() error { return r.uninstall(path) })
	}
	return nil
}

func (e Entry) subject() string { return cmp.Or(e.Label, e.Path) }

func (e Entry) digest() string {
	if e.Kind == File {
		return digestOf(e.Content)
	}
	return cmp.Or(e.SHA256, e.Target)
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func diff(path string, before, after []byte) string {
	if bytes.IndexByte(before, 0) >= 0 {
		return ""
	}
	return udiff.Unified(path, path, string(before), string(after))
}
