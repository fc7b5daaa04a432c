package inventory

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cluster/runtime/slurmconf"
)

// Limits on an inventory.
const (
	MaxFileSize = 4 << 20
	MaxHosts    = 50_000

	maxNames = 1_000_000 // in all of its host lists together
	maxText  = 4 * MaxFileSize
)

// ReadFile returns the text of an inventory, without reading far past MaxFileSize.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the inventory: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the inventory: %w", err)
	}
	return text, nil
}

// Load reads and checks the inventory in a file.
func Load(path string) (*Inventory, error) {
	text, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse checks the text of an inventory. Its error is a Mistakes. The path goes into messages, and relative paths
// in the text start from its folder.
func Parse(path string, text []byte) (*Inventory, error) {
	f, err := parse(path, text)
	return f.inventory, err
}

// file is an inventory with the text and the tree that it came from.
type file struct {
	path      string
	doc       document
	root      *node
	inventory *Inventory
}

// reader holds the state of one reading.
type reader struct {
	path     string
	inv      Inventory
	mistakes Mistakes
	anchors  map[string]*node
	misspelt map[string]bool // the keys that a wrong one was taken to mean
	hosts    map[string]hostEntry
	// vague tells that a mistake has left the set of hosts or their roles in doubt, so that checks against
	// them would report it again in other words.
	vague bool

	names, spent, merged, guesses int // the work done so far, against the limits
	overrun                       bool
}

func parse(path string, text []byte) (file, error) {
	r := &reader{path: path, anchors: map[string]*node{}, misspelt: map[string]bool{}, hosts: map[string]hostEntry{}}
	if len(text) > MaxFileSize {
		r.failAt(1, "the file is larger than %d MiB, the limit for an inventory", MaxFileSize>>20)
		return file{}, r.mistakes
	}
	doc, err := newDocument(text)
	if err != nil {
		r.failAt(1, "not text: %v", err)
		return file{}, r.mistakes
	}
	root := r.tree(doc)
	if root != nil && r.knownVersion(root) {
		r.readInventory(root)
	}
	if len(r.mistakes) > 0 {
		slices.SortStableFunc(r.mistakes, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
		return file{}, r.mistakes
	}
	return file{path, doc, root, &r.inv}, nil
}

func (r *reader) fail(n *node, format string, args ...any) { r.failAt(n.at.line, format, args...) }

func (r *reader) failAt(line int, format string, args ...any) {
	if r.full() {
		return
	}
	if m := (Mistake{r.path, line, fmt.Sprintf(format, args...)}); !slices.Contains(r.mistakes, m) {
		r.mistakes = append(r.mistakes, m)
	}
}

// full reports whether further mistakes go unreported.
func (r *reader) full() bool { return r.overrun || len(r.mistakes) >= maxMistakes }

func (r *reader) overLimit(n *node, format string, args ...any) {
	r.fail(n, "the inventory is too large: "+format, args...)
	r.overrun = true
}

// each reads the items of a list.
func (r *reader) each(n *node, read func(*node)) {
	for _, item := range n.elements() {
		if item.kind != empty && !r.full() {
			read(item)
		}
	}
}

func (r *reader) knownVersion(root *node) bool {
	n := root.get("version")
	if n == nil || n.kind == empty {
		return true
	}
	version, ok := read(r, "version", n, between[int](1, 1<<20))
	if version > FormatVersion {
		r.fail(n, "this inventory has format version %d, and this release of cluster reads up to %d; upgrade cluster", version, FormatVersion)
		return false
	}
	return ok
}

func (r *reader) readInventory(root *node) {
	later := func(*node) {} // these sections refer to each other, so they are read in a fixed order below
	r.section(root, "the inventory", []field{
		value(r, "name", &r.inv.Name, ParseClusterName),
		{"version", later},
		{"ssh", func(n *node) { r.section(n, "ssh", r.sshFields(&r.inv.SSH)) }},
		{"hosts", later},
		{"partitions", later},
		{"users", r.readUsers},
		{"shared", later},
		{"mail", r.readMail},
		{"database", r.readDatabase},
		{"settings", func(n *node) { r.inv.Settings = r.readSettings(n, slurmconf.ClusterSection) }},
	})
	r.require(root, "the inventory", "name")
	r.require(root, "the inventory", "hosts")
	r.readHosts(root)
	r.readPartitions(root.get("partitions"))
	r.each(root.get("shared"), r.readShare)
}

func (r *reader) sshFields(into *SSH) []field {
	return []field{
		value(r, "user", &into.User, ParseLoginName),
		value(r, "port", &into.Port, between[uint16](1, 65535)),
		value(r, "key", &into.Key, r.localPath),
		value(r, "known_hosts", &into.KnownHosts, r.localPath),
		value(r, "config", &into.Config, r.localPath),
	}
}

// localPath makes a path on the administrator's machine absolute.
func (r *reader) localPath(text string) (string, error) {
	if _, err := parseLocalPath(text); err != nil {
		return "", err
	}
	return ResolvePath(r.path, text)
}

// ResolvePath makes a path from the ssh section absolute, given the path of the inventory.
func ResolvePath(inventory, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Abs(filepath.Join(filepath.Dir(inventory), path))
}

func (r *reader) readMail(n *node) {
	r.section(n, "mail", []field{
		value(r, "server", &r.inv.Mail.Server, parseMailServer),
		value(r, "from", &r.inv.Mail.From, parseMailAddress),
	})
}
