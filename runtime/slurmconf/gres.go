package slurmconf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Limits on one node's generic resources.
const (
	maxGresPerNode = 256
	maxDevices     = 1024 // of one line of gres.conf
)

// setNodeGres reads a node's Gres=NAME[:TYPE][:no_consume][:COUNT],...
func setNodeGres(l *nodeLine, text string) error {
	l.Gres = nil
	var left []string
	items := splitList(text)
	if len(items) > maxGresPerNode {
		return fmt.Errorf("more than %d entries", maxGresPerNode)
	}
	for _, item := range items {
		fields := strings.Split(item, ":")
		gres := model.Gres{Name: fields[0], Count: 1}
		if count, err := parseCount(fields[len(fields)-1]); err == nil && len(fields) > 1 {
			gres.Count, fields = count, fields[:len(fields)-1]
		}
		if last := len(fields) - 1; last > 0 && strings.EqualFold(fields[last], "no_consume") {
			left, fields = append(left, "no_consume"), fields[:last]
		}
		if len(fields) > 2 || checkName(gres.Name) != nil || len(fields) == 2 && checkName(fields[1]) != nil {
			return fmt.Errorf("%.60q is not of the form NAME[:TYPE]:COUNT", item)
		}
		gres.Type = strings.Join(fields[1:], "")
		if gres.Name == "mps" || gres.Name == "shard" {
			left = append(left, "tying "+gres.Name+" to GPUs")
		}
		if err := l.addGres(gres); err != nil {
			return err
		}
	}
	return withoutEffect(left)
}

func (l *nodeLine) addGres(gres model.Gres) error {
	for i, other := range l.Gres {
		switch {
		case other.Name != gres.Name:
		case other.Type == gres.Type:
			l.Gres[i].Count += gres.Count
			return nil
		case other.Type == "" || gres.Type == "":
			return fmt.Errorf("%s appears both with and without a type", gres.Name)
		}
	}
	if gres.Count > 0 {
		l.Gres = append(l.Gres, gres)
	}
	return nil
}

// gresLine is a line of gres.conf.
type gresLine struct {
	model.Gres
	at       Position
	nodes    string
	envFlags bool // its Flags choose EnvVars, perhaps none
}

var gresKeys = lazyTable(func() []key[*gresLine] {
	type g = *gresLine
	return []key[g]{
		acted("NodeName", "", func(l g, v string) error { return setText(&l.nodes, v) }),
		inert[g](NotActedOn, "AutoDetect", "off"),
		acted("Count", "", func(l g, v string) error { return setParsed(&l.Count, v, parseCount) }),
		inert[g](NotActedOn, "Cores", "(any)").or("CPUs"),
		acted("File", "", setGresFiles).or("Files"),
		acted("Flags", "", setGresFlags),
		inert[g](NotActedOn, "Links", "").or("Link"),
		inert[g](NotActedOn, "MultipleFiles", ""),
		acted("Name", "", func(l g, v string) error { return setText(&l.Name, v) }),
		acted("Type", "", func(l g, v string) error { return setText(&l.Type, v) }),
	}
})

func setGresFiles(l *gresLine, text string) (err error) {
	if l.Files, err = hostlist.Expand(text); len(l.Files) > maxDevices {
		return fmt.Errorf("more than %d files", maxDevices)
	}
	if slices.ContainsFunc(l.Files, func(file string) bool { return file[0] != '/' }) {
		return errors.New("not an absolute path")
	}
	return err
}

// gpuVariables returns the flags of gres.conf that select an environment variable, and those variables.
func gpuVariables() (flags, variables []string) {
	return []string{"nvidia_gpu_env", "amd_gpu_env", "intel_gpu_env", "opencl_env"},
		[]string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL"}
}

func setGresFlags(l *gresLine, text string) error {
	flags, variables := gpuVariables()
	return eachOption(text, func(name string) bool {
		i := slices.Index(flags, name)
		if i >= 0 && !slices.Contains(l.EnvVars, variables[i]) {
			l.EnvVars = append(l.EnvVars, variables[i])
		}
		l.envFlags = l.envFlags || i >= 0 || name == "no_gpu_env"
		return i >= 0 || name == "no_gpu_env" || name == "countonly"
	})
}

func (l *loader) addGresConf(lines []Line) error {
	for _, line := range lines {
		parsed := &gresLine{at: line.Position}
		if err := gresKeys().applyLine(l, parsed, line); err != nil {
			return err
		}
		if _, detects := line.Value("AutoDetect"); detects && parsed.Name == "" {
			continue
		}
		if err := l.report(line.Position, l.attachGres(parsed)); err != nil {
			return err
		}
	}
	return nil
}

// attachGres hands a line to the nodes that it describes. Like Slurm, it passes over names that are no node's.
func (l *loader) attachGres(line *gresLine) error {
	shared := line.Name == "mps" || line.Name == "shard"
	switch {
	case line.Name == "":
		return errors.New("the line has no Name")
	case shared:
		return nil // their files are the GPUs', and slurm.conf has their counts
	case len(line.Files) > 0 && line.Count > 0 && line.Count != int64(len(line.Files)):
		return fmt.Errorf("the Count is %d, but File names %d devices", line.Count, len(line.Files))
	}
	names, err := l.expand(line.nodes)
	if line.nodes == "" {
		names = slices.Collect(maps.Keys(l.nodes))
	}
	if err := cmp.Or(err, l.spend(len(names)*max(len(line.Files), 1))); err != nil {
		return err
	}
	used := false
	for _, name := range uniqueSorted(names) {
		if n := l.nodes[name]; n != nil && slices.ContainsFunc(n.Gres, line.describes) {
			n.gresLines, used = append(n.gresLines, line), true
		}
	}
	if !used {
		return caveat("no node has this resource in its Gres= in slurm.conf; the line has no effect")
	}
	return nil
}

func (l *gresLine) describes(gres model.Gres) bool {
	return l.Name == gres.Name && (gres.Type == "" || l.Type == "" || strings.EqualFold(l.Type, gres.Type))
}

// settleGres gives a node's resources their devices. The counts of slurm.conf stand.
func (l *loader) settleGres(n *node) {
	n.Gres = slices.Clone(n.Gres) // the nodes of a line share it until now
	taken := map[*gresLine]int{}
	for i := range n.Gres {
		gres := &n.Gres[i]
		if !slices.Contains(l.cluster.GresTypes, gres.Name) {
			l.warn(n.at, "GresTypes lacks %s; it is added", gres.Name)
			l.cluster.GresTypes = append(l.cluster.GresTypes, gres.Name)
		}
		takeDevices(gres, n.gresLines, taken)
		if found := len(gres.Files); int64(found) < gres.Count && (found > 0 || gres.Name == model.GPU) {
			l.warn(n.at, "Gres has %d of %s, but gres.conf names %d devices; they are counted, but jobs are not told which to use",
				gres.Count, gres.Name, found)
			gres.Files, gres.EnvVars = nil, nil
		}
	}
}

// takeDevices gives gres up to Count of the lines' devices. taken counts those that each line has given.
func takeDevices(gres *model.Gres, lines []*gresLine, taken map[*gresLine]int) {
	envFlags := false
	for _, line := range lines {
		if !line.describes(*gres) {
			continue
		}
		free := line.Files[taken[line]:]
		free = free[:min(int64(len(free)), gres.Count-int64(len(gres.Files)))]
		gres.Files = append(gres.Files, free...)
		taken[line] += len(free)
		if line.envFlags && !envFlags {
			gres.EnvVars, envFlags = line.EnvVars, true
		}
	}
	if gres.Name != model.GPU {
		gres.EnvVars = nil
	} else if !envFlags {
		_, gres.EnvVars = gpuVariables()
	}
}
