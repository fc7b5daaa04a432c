package converge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"cluster/installer/facts"
)

// The lines around our part of a person's authorized_keys.
const (
	keysBegin = "# BEGIN cluster: these keys come from the inventory\n"
	keysEnd   = "# END cluster\n"
)

// furnishHomes makes people's homes and keeps their SSH keys. It waits for Start, when shared folders are
// mounted and the first hosts have already made the homes that all of them see.
func (r *Run) furnishHomes() error {
	if r.goal.Remove {
		return nil // people stay, and so does their way in
	}
	former := slices.Clone(r.manifest.KeyOwners)
	for _, account := range r.goal.Accounts {
		former = exclude(former, account.Name)
		if !account.KeepsHome {
			continue
		}
		user, exists := r.host.Accounts.User(account.Name)
		if !exists {
			user = facts.User{Name: account.Name, UID: account.UID, GID: account.GID, Home: account.Home}
		}
		if _, err := os.Lstat(r.path(user.Home)); errors.Is(err, fs.ErrNotExist) {
			r.changeAtStart(Change{Verb: "create", Subject: user.Home}, func() error { return r.makeHome(user) })
		}
		r.keepKeys(user, account.SSHKeys)
	}
	for _, name := range former {
		if user, exists := r.host.Accounts.User(name); exists {
			r.keepKeys(user, nil)
		}
	}
	return nil
}

func (r *Run) makeHome(user facts.User) error {
	home := r.path(user.Home)
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(home, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; if it is on a file server, make it there", err)
	}
	if err := os.Chown(home, int(user.UID), int(user.GID)); err != nil {
		return errors.Join(err, os.Remove(home))
	}
	skeleton := r.path("/etc/skel")
	if _, err := os.Stat(skeleton); err == nil {
		if err := asUser(user, func() error { return os.CopyFS(home, os.DirFS(skeleton)) }); err != nil {
			return err
		}
	}
	return restoreLabels("-R", home)
}

func (r *Run) keepKeys(user facts.User, keys []string) {
	if len(keys) == 0 && !slices.Contains(r.manifest.KeyOwners, user.Name) {
		return
	}
	r.manifest.KeyOwners = include(r.manifest.KeyOwners, user.Name)
	path := r.path(filepath.Join(user.Home, ".ssh/authorized_keys"))
	var text []byte
	// Whatever is wrong with one person's file must not hold up the host.
	if err := asUser(user, func() (err error) { text, err = readOwnFile(path); return err }); err != nil {
		r.plan.Notes = append(r.plan.Notes, fmt.Sprintf("the SSH keys of %s are left alone: %v", user.Name, err))
		return
	}
	if bytes.Equal(text, withKeys(text, keys)) {
		return
	}
	r.changeAtStart(Change{Verb: "update", Subject: "the SSH keys of " + user.Name}, func() error {
		if err := asUser(user, func() error { return writeKeys(path, keys) }); err != nil {
			r.notes = append(r.notes, fmt.Sprintf("the SSH keys of %s were left alone: %v", user.Name, err))
			return nil
		}
		return restoreLabels("-R", filepath.Dir(path))
	})
}

func writeKeys(path string, keys []string) error {
	text, err := readOwnFile(path)
	if err != nil || bytes.Equal(text, withKeys(text, keys)) { // another host may have done it
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil { // the person's own link stays one
		path = target
	} else if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, withKeys(text, keys), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// readOwnFile reads a file that a user controls, and that may therefore be a pipe or have no end.
func readOwnFile(path string) ([]byte, error) {
	const limit = 4 << 20
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a plain file of at most 4 MiB", path)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// withKeys returns authorized_keys with our part replaced, and the person's own keys as they were.
func withKeys(text []byte, keys []string) []byte {
	block := ""
	if len(keys) > 0 {
		block = keysBegin + strings.Join(keys, "\n") + "\n" + keysEnd
	}
	if before, rest, found := strings.Cut(string(text), keysBegin); found {
		if _, after, found := strings.Cut(rest, keysEnd); found {
			return []byte(before + block + after)
		}
		return []byte(block + before + rest)
	}
	return []byte(block + string(text))
}
