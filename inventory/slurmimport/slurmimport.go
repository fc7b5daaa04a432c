// Package slurmimport describes an existing Slurm site as an inventory.
package slurmimport

import (
	"fmt"
	"slices"
	"strings"

	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

// Result is an inventory, and what the administrator must know about it.
type Result struct {
	Text    []byte   // a valid cluster.yaml
	Dropped []string // each key that was left out, with its place and the reason
	Decide  []string // what is left to check or choose
}

// fallbackName names a cluster whose own name is missing or cannot be used.
const fallbackName = "cluster"

type importer struct {
	Result
	inv    inventory.Inventory
	lines  []slurmconf.Line // slurm.conf without the dropped keys
	config *model.Config    // what they mean
}

// Import reads slurm.conf, the files that it includes and the gres.conf beside it.
func Import(path string) (Result, error) {
	files, err := slurmconf.Read(path)
	if err != nil {
		return Result{}, err
	}
	return convert(files)
}

func convert(files slurmconf.Files) (Result, error) {
	var im importer
	files.Slurm = im.sift(files.Slurm, slurmconf.Line.Section)
	files.Gres = im.sift(files.Gres, func(slurmconf.Line) slurmconf.Section { return slurmconf.GresSection })
	im.lines = files.Slurm
	im.inv.Name = im.clusterName()
	if _, named := im.value("ClusterName"); !named {
		files.Slurm = append(files.Slurm, slurmconf.Line{Settings: []model.Setting{{Key: "ClusterName", Value: fallbackName}}})
	}
	config, warnings, err := files.Config()
	if err != nil {
		return Result{}, err
	}
	if len(config.Nodes) == 0 {
		return Result{}, fmt.Errorf("%s defines no nodes; if they register themselves, add NodeName lines for them to a copy", files.Name)
	}
	// The reader cannot know that the installer finds the devices which gres.conf lacks.
	warnings = slices.DeleteFunc(warnings, func(w string) bool { return strings.Contains(w, " of gpu, but gres.conf names ") })
	im.config, im.Decide = config, append(im.Decide, warnings...)
	im.addNodes()
	im.addDaemons()
	im.addPartitions()
	im.addSettings()
	im.Text = inventory.Write(&im.inv)
	if _, err := inventory.Parse(inventory.DefaultFile, im.Text); err != nil {
		return Result{}, fmt.Errorf("%s holds what an inventory cannot:\n%w", files.Name, err)
	}
	return im.Result, nil
}

func (im *importer) decide(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(im.Decide, note) {
		im.Decide = append(im.Decide, note)
	}
}

// value returns the last value of a key that applies to the whole cluster.
func (im *importer) value(key string) (string, bool) {
	for _, line := range slices.Backward(im.lines) {
		if value, ok := line.Value(key); ok && line.Section() == slurmconf.ClusterSection {
			return value, true
		}
	}
	return "", false
}

func (im *importer) clusterName() string {
	written, _ := im.value("ClusterName")
	name, err := inventory.ParseClusterName(written)
	if err != nil {
		im.decide("ClusterName %.80q %v, so the cluster is named %q", written, err, fallbackName)
		return fallbackName
	}
	return name
}

func (im *importer) addSettings() {
	for _, line := range im.lines {
		if line.Section() == slurmconf.ClusterSection {
			im.inv.Settings = merge(im.inv.Settings, line)
		}
	}
	if s := im.config.Settings; s.TrackMemory && s.DefaultMemory.Size == 0 {
		im.decide("a job that asks for no memory got a whole node's, and will get its CPUs' share; " +
			"\"DefMemPerCPU: 0\" under settings brings the old rule back")
	}
	im.decide("job IDs start again at %d, so new jobs would overwrite people's slurm-ID.out; "+
		"set FirstJobId under settings to the NEXT_JOB_ID of \"scontrol show config\"", im.config.Settings.FirstJobID)
	im.inv.Mail = inventory.Mail{Server: im.config.Settings.MailServer, From: im.config.Settings.MailFrom}
}

// merge returns settings with the further keys of a line in place of earlier values of them.
func merge(settings []inventory.Setting, line slurmconf.Line) []inventory.Setting {
	settings = slices.Clone(settings)
	for _, s := range line.Settings {
		if _, elsewhere := inventory.Source(line.Section(), s.Key); elsewhere {
			continue
		}
		rival := func(old inventory.Setting) bool { return old.Key == inventory.Rival(s.Key) }
		settings = slices.DeleteFunc(settings, func(old inventory.Setting) bool { return old.Key == s.Key })
		switch {
		case s.Value == "" || s.Key == "State" && strings.EqualFold(s.Value, "UP"):
		case strings.HasPrefix(s.Key, "Allow") && strings.EqualFold(s.Value, "ALL"):
		case (strings.HasPrefix(s.Key, "Deny") || s.Key == "PropagateResourceLimits") && slices.ContainsFunc(settings, rival):
			// Slurm heeds the rivals of these, whatever the order.
		default:
			settings = append(slices.DeleteFunc(settings, rival), inventory.Setting{Key: s.Key, Value: s.Value})
		}
	}
	return settings
}

func (im *importer) addPartitions() {
	var defaults []inventory.Setting
	defaultNodes := ""
	for _, line := range im.lines {
		if line.Section() != slurmconf.PartitionSection {
			continue
		}
		settings := merge(defaults, line)
		nodes, listed := line.Value("Nodes")
		if !listed {
			nodes = defaultNodes
		}
		if strings.EqualFold(line.Settings[0].Value, "DEFAULT") {
			defaults, defaultNodes = settings, nodes
			continue
		}
		p := partition(im.config.Partitions[len(im.inv.Partitions)], settings)
		if strings.EqualFold(nodes, "ALL") {
			p.Nodes = nil
		}
		im.inv.Partitions = append(im.inv.Partitions, p)
	}
	if len(im.inv.Partitions) == 0 {
		im.inv.Partitions = []inventory.Partition{{Name: inventory.DefaultPartition}}
	}
	if !slices.ContainsFunc(im.inv.Partitions, func(p inventory.Partition) bool { return p.Default }) {
		im.inv.Partitions[0].Default = true
		im.decide("no partition was the default; %s is now", im.inv.Partitions[0].Name)
	}
}

func partition(from model.Partition, settings []inventory.Setting) inventory.Partition {
	p := inventory.Partition{Name: from.Name, Default: from.Default, DefaultTime: from.DefaultTime, Settings: settings}
	if from.MaxTime != model.Unlimited {
		p.MaxTime = from.MaxTime
	}
	nodes, _ := hostlist.Expand(from.Nodes)
	p.Nodes = append([]string{}, nodes...)
	return p
}
