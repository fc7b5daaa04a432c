package converge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

const manifestFormat = 1

// Manifest is a host's memory of what the installer has done to it.
type Manifest struct {
	Format int `json:"format"`
	Membership
	Files      map[string]Installed `json:"files"`                // files, links and programs, by path
	Folders    []string             `json:"folders,omitempty"`    // those that did not exist before
	Accounts   []string             `json:"accounts,omitempty"`   // the system users that did not exist before
	KeyOwners  []string             `json:"key_owners,omitempty"` // the people who were given SSH keys
	Units      []string             `json:"units,omitempty"`      // without those of the distribution
	Rules      []string             `json:"rules,omitempty"`      // those that the firewall did not have before
	Zone       string               `json:"zone,omitempty"`       // of firewalld
	Pending    []Action             `json:"pending,omitempty"`    // still to be done
	Unfinished bool                 `json:"unfinished,omitempty"` // a run has begun and not ended
}

// Installed describes a file as the installer left it.
type Installed struct {
	Digest string `json:"digest,omitempty"` // a SHA-256, or a link's target; empty until it is first written
	// Stamp is a program's size and time. While it holds, the program is not read again.
	Stamp string   `json:"stamp,omitempty"`
	Label string   `json:"label,omitempty"`
	Then  []Action `json:"then,omitempty"` // what becomes necessary when it goes
}

// ReadManifest returns the manifest of the host below root, or nil if nothing is installed there.
func ReadManifest(root string) (*Manifest, error) {
	path := filepath.Join(root, manifestPath)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	manifest := &Manifest{}
	if err := json.Unmarshal(text, manifest); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it, and apply with --replace-existing", path, err)
	}
	if manifest.Format > manifestFormat {
		return nil, fmt.Errorf("it was installed by a later release (%s); use that release's cluster", manifest.Version)
	}
	if manifest.Files == nil {
		manifest.Files = map[string]Installed{}
	}
	return manifest, nil
}

func (r *Run) saveManifest() error {
	if r.manifest.Cluster == "" { // only leftovers are being removed
		return nil
	}
	text, err := json.MarshalIndent(r.manifest, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.path(StateFolder), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(r.path(manifestPath), text, 0o600, renameio.WithTempDir(r.path(StateFolder)))
}

// include returns list with the items that it lacked.
func include[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// exclude returns a copy of list without the items.
func exclude[T comparable](list []T, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(items, item) })
}
