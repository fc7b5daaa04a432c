// Package slurmconf reads slurm.conf and gres.conf, with the syntax and defaults of Slurm 24.11.
//
// Each kind of line has one table of keys, which drives parsing, defaults, warnings and scontrol show config.
// Whatever a file asks for and does not get becomes a warning or an error that gives the file and line.
package slurmconf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// maxExpansion bounds the names that all the host lists of a configuration stand for, repeats included.
const maxExpansion = 16 * hostlist.MaxNames

// Files is a configuration as it is written.
type Files struct {
	Name  string // of slurm.conf, for errors that concern no single line
	Slurm []Line
	Gres  []Line
}

// Load reads slurm.conf and the gres.conf beside it, if there is one. It also returns warnings.
func Load(path string) (*model.Config, []string, error) {
	files, err := Read(path)
	if err != nil {
		return nil, nil, err
	}
	return files.Config()
}

// Parse is Load for the text of the two files.
func Parse(slurmConf, gresConf string) (*model.Config, []string, error) {
	slurm, slurmErr := ParseLines("slurm.conf", slurmConf)
	gres, gresErr := ParseLines("gres.conf", gresConf)
	if err := errors.Join(slurmErr, gresErr); err != nil {
		return nil, nil, err
	}
	return Files{Name: "slurm.conf", Slurm: slurm, Gres: gres}.Config()
}

// Read reads the lines of slurm.conf and of the gres.conf beside it, without checking their keys.
func Read(path string) (files Files, err error) {
	files.Name = path
	if files.Slurm, err = ReadLines(path); err != nil {
		return files, err
	}
	gresPath := GresPath(path)
	if _, err := os.Lstat(gresPath); errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	files.Gres, err = ReadLines(gresPath)
	return files, err
}

// GresPath returns the path of the gres.conf that goes with a slurm.conf.
func GresPath(slurmConf string) string { return filepath.Join(filepath.Dir(slurmConf), "gres.conf") }

// CheckSetting checks one key of ClusterSection and its value. The warning is empty if it takes full effect.
func CheckSetting(setting model.Setting) (warning string, err error) {
	if err = newCluster().set(setting); isCaveat(err) {
		return err.Error(), nil
	}
	return "", err
}

// A loader holds a configuration while it is being built.
type loader struct {
	cluster  *cluster
	config   model.Config
	warnings []string
	warned   map[string]bool
	expanded int

	nodeDefaults nodeLine
	nodes        map[string]*node
	nodeSets     map[string][]string
}

// Config interprets the files. It also returns warnings.
func (f Files) Config() (*model.Config, []string, error) {
	l := &loader{cluster: newCluster(), warned: map[string]bool{}, nodes: map[string]*node{}, nodeSets: map[string][]string{}}
	each := func(section Section, add func(Line) error) func() error {
		return func() error { return eachLine(f.Slurm, section, add) }
	}
	// A line may refer to what a later line of another kind defines, so the kinds are read in turn.
	for _, step := range []func() error{
		each(ClusterSection, l.addSettings),
		func() error { return l.report(Position{File: f.Name}, l.cluster.finish()) },
		l.startDefaults,
		each(NodeSection, l.addNodes),
		each(DownNodesSection, l.addDownNodes),
		func() error { return l.addGresConf(f.Gres) },
		l.finishNodes,
		each(NodeSetSection, l.addNodeSet),
		each(PartitionSection, l.addPartition),
		each(FrontendSection, func(line Line) error { return l.report(line.Position, withoutEffect([]string{"FrontendName"})) }),
	} {
		if err := step(); err != nil {
			return nil, nil, err
		}
	}
	l.cluster.placeDbd(l.config.Nodes)
	l.cluster.nodeCount = len(l.config.Nodes)
	config := l.config
	config.Settings, config.Shown = l.cluster.Settings, l.cluster.shownSettings()
	return &config, l.warnings, nil
}

func eachLine(lines []Line, section Section, add func(Line) error) error {
	for _, line := range lines {
		if line.Section() != section {
			continue
		}
		if err := add(line); err != nil {
			return err
		}
	}
	return nil
}

// report keeps a caveat as a warning, and returns any other error with its position.
func (l *loader) report(at Position, err error) error {
	if err == nil {
		return nil
	}
	if err = at.wrap(err); !isCaveat(err) {
		return err
	}
	if warning := err.Error(); !l.warned[warning] {
		l.warned[warning] = true
		l.warnings = append(l.warnings, warning)
	}
	return nil
}

func (l *loader) warn(at Position, format string, args ...any) {
	_ = l.report(at, caveat(fmt.Sprintf(format, args...)))
}

func (l *loader) addSettings(line Line) error {
	for _, setting := range line.Settings {
		if err := l.report(line.Position, l.cluster.set(setting)); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) startDefaults() error {
	nodeKeys().applyDefaults(&l.nodeDefaults)
	partitionKeys().applyDefaults(&l.config.PartitionDefaults)
	l.config.PartitionDefaults.DisableRootJobs = l.cluster.disableRootJobs
	return nil
}

// expand expands a host list, within the limit on the configuration as a whole.
func (l *loader) expand(list string) ([]string, error) {
	names, err := hostlist.Expand(list)
	if err != nil {
		return nil, err
	}
	return names, l.spend(len(names))
}

func (l *loader) spend(names int) error {
	if l.expanded += names; l.expanded > maxExpansion {
		return fmt.Errorf("the configuration's lists stand for more than %d names in all", maxExpansion)
	}
	return nil
}

// uniqueSorted sorts names in place and drops repeats.
func uniqueSorted(names []string) []string {
	hostlist.Sort(names)
	return slices.Compact(names)
}
