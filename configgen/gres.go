package configgen

import (
	"fmt"
	"slices"
	"strings"

	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// gres is a generic resource of a node.
type gres struct {
	inventory.Gres
	vendor Vendor // empty if it is not a GPU that was discovered
}

// chooseGres returns the discovered GPUs, or what the inventory lists in their place.
func (c *Config) chooseGres(host inventory.Host, facts Facts) ([]gres, error) {
	for _, gpu := range facts.GPUs {
		if !strings.HasPrefix(gpu.Device, "/dev/") || strings.ContainsFunc(gpu.Device, needsQuoting) {
			return nil, fmt.Errorf("%s reports a GPU at %.80q, which is not the name of a device", host.Name, gpu.Device)
		}
	}
	if host.Gres == nil {
		return groupGPUs(facts.GPUs), nil
	}
	free := slices.DeleteFunc(slices.Clone(facts.GPUs), func(gpu GPU) bool {
		return slices.ContainsFunc(host.Gres, func(g inventory.Gres) bool { return slices.Contains(g.Files, gpu.Device) })
	})
	chosen := make([]gres, len(host.Gres))
	for i, g := range host.Gres {
		if g.Name == model.GPU && g.Files == nil {
			if g.Files, free = takeDevices(free, g); g.Files == nil {
				c.warn("%s: the inventory gives it %s, but fewer GPUs were found", host.Name, g)
			}
		}
		chosen[i].Gres = g
		if at := slices.IndexFunc(facts.GPUs, func(gpu GPU) bool { return slices.Contains(g.Files, gpu.Device) }); at >= 0 {
			chosen[i].vendor = facts.GPUs[at].Vendor
		}
	}
	return chosen, nil
}

// takeDevices picks the devices of g, preferring cards whose model holds its type. It picks none if there are too few.
func takeDevices(free []GPU, g inventory.Gres) (files []string, rest []GPU) {
	if int64(len(free)) < g.Count {
		return nil, free
	}
	other := func(gpu GPU) bool { return !strings.Contains(gpu.Type(), strings.ToLower(g.Type)) }
	pool := slices.DeleteFunc(slices.Clone(free), other)
	if int64(len(pool)) < g.Count {
		pool = free
	}
	for _, gpu := range pool[:g.Count] {
		files = append(files, gpu.Device)
	}
	return files, slices.DeleteFunc(free, func(gpu GPU) bool { return slices.Contains(files, gpu.Device) })
}

func groupGPUs(gpus []GPU) []gres {
	var groups []gres
	for _, gpu := range gpus {
		i := slices.IndexFunc(groups, func(g gres) bool { return g.Type == gpu.Type() })
		if i < 0 {
			i, groups = len(groups), append(groups, gres{inventory.Gres{Name: model.GPU, Type: gpu.Type()}, gpu.Vendor})
		}
		groups[i].Count++
		groups[i].Files = append(groups[i].Files, gpu.Device)
	}
	return groups
}

// Type returns the name under which jobs ask for this kind of card: a100-sxm4-40gb for an NVIDIA A100-SXM4-40GB.
func (g GPU) Type() string {
	const longest = 64
	words := strings.FieldsFunc(strings.ToLower(g.Model), func(c rune) bool { return !isAlphanumeric(c) && c != '-' })
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"nvidia", "amd", "tesla", "geforce", "instinct"}, word)
	})
	name := strings.Trim(strings.Join(words, "_"), "-_")
	if name == "" || name[0] <= '9' { // a bare number would read as a count
		maker := string(NVIDIA)
		if g.Vendor == AMD {
			maker = string(AMD)
		}
		name = strings.TrimSuffix(maker+"_"+name, "_")
	}
	return name[:min(len(name), longest)]
}

// gresLines returns gres.conf. Resources that are only a count need no line.
func gresLines(nodes []node) []string {
	var lines []string
	for rest := nodes; len(rest) > 0; {
		tails := rest[0].gresTails()
		n := run(rest, func(other node) bool { return slices.Equal(other.gresTails(), tails) })
		for _, tail := range tails {
			lines = append(lines, "NodeName="+hostlist.Compress(names(rest[:n]))+tail)
		}
		rest = rest[n:]
	}
	return lines
}

func (n node) gresTails() []string {
	var tails []string
	for _, g := range n.gres {
		if len(g.Files) == 0 {
			continue
		}
		flags := map[Vendor]string{NVIDIA: "nvidia_gpu_env", AMD: "amd_gpu_env"}[g.vendor]
		tails = append(tails, " "+joinSettings(given(
			"Name", g.Name, "Type", g.Type, "File", hostlist.Compress(g.Files), "Flags", flags)))
	}
	return tails
}

// gresTypes returns the names of the resources that some node has.
func gresTypes(nodes []node) []string {
	var types []string
	for _, n := range nodes {
		for _, g := range n.gres {
			if !slices.Contains(types, g.Name) {
				types = append(types, g.Name)
			}
		}
	}
	slices.Sort(types)
	return types
}
