// Package configgen turns an inventory and the facts about its hosts into the files that those hosts need.
// It reads and writes nothing, and equal inputs give equal bytes.
package configgen

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"cluster/inventory"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/slurmconf"
	"cluster/templates"
)

// The files that are not units or Slurm's own.
const (
	SysctlPath  = "/etc/sysctl.d/60-cluster.conf"
	LogindPath  = "/etc/systemd/logind.conf.d/60-cluster.conf"
	ExportsPath = "/etc/exports.d/cluster.exports"
)

// File is a file to install, owned by root.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Config is the generated configuration of a cluster.
type Config struct {
	SlurmConf []byte
	GresConf  []byte
	Runtime   *model.Config // what the daemons will make of the two
	Warnings  []string      // where the inventory and the hosts disagree

	inv      *inventory.Inventory
	facts    map[string]Facts
	content  map[string][]byte // by path: the files that are the same wherever they are needed
	exports  map[string][]byte // by server
	mounters map[string][]byte // by client
}

// Generate makes the files of a cluster. The facts are keyed by host name; a compute host that has none, and whose
// CPUs the inventory does not give, is left out of slurm.conf. The units run the programs in programDir.
func Generate(inv *inventory.Inventory, facts map[string]Facts, programDir string) (*Config, error) {
	if !path.IsAbs(programDir) || strings.ContainsFunc(programDir, needsQuoting) {
		return nil, fmt.Errorf("the program folder %q must be an absolute path of plain characters", programDir)
	}
	set, err := templates.Load()
	if err != nil {
		return nil, err
	}
	c := &Config{inv: inv, facts: facts, content: map[string][]byte{}, exports: map[string][]byte{}, mounters: map[string][]byte{}}
	if err := c.generateSlurm(set); err != nil {
		return nil, err
	}
	if err := c.generateUnits(set, programDir); err != nil {
		return nil, err
	}
	if err := c.generateShares(set); err != nil {
		return nil, err
	}
	return c, nil
}

// GresConfPath returns where gres.conf is installed.
func GresConfPath() string { return slurmconf.GresPath(paths.Installed.SlurmConf()) }

// Files returns the files of one host. Their contents are shared, and must not be changed.
func (c *Config) Files(host inventory.Host) []File {
	const mode = 0o644
	files := []File{{paths.Installed.SlurmConf(), mode, c.SlurmConf}, {GresConfPath(), mode, c.GresConf}}
	names := []string{SysctlPath}
	if host.Has(inventory.Compute) {
		names = append(names, LogindPath)
	}
	for _, unit := range append(Services(host), Mounts(c.inv, host)...) {
		names = append(names, unit.Path())
	}
	for _, name := range names {
		files = append(files, File{name, mode, c.content[name]})
	}
	if exports, ok := c.exports[host.Name]; ok {
		files = append(files, File{ExportsPath, mode, exports})
	}
	if mounter := c.mounters[host.Name]; mounter != nil {
		files = append(files, File{mounterUnit.Path(), mode, mounter})
	}
	return files
}

// address returns where the other hosts reach one.
func (c *Config) address(host inventory.Host) string {
	if ip := c.facts[host.Name].Address; ip.IsValid() {
		return ip.Unmap().WithZone("").String()
	}
	return cmp.Or(host.Address, host.Name)
}

func (c *Config) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// needsQuoting reports whether a character of a path could mean something to systemd or in slurm.conf.
func needsQuoting(c rune) bool {
	return !isAlphanumeric(c) && !strings.ContainsRune("/._+-", c)
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
