package configgen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cluster/inventory"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
	"cluster/templates"
)

// section is a part of slurm.conf under one comment.
type section struct {
	Comment string
	Lines   []string
}

func (c *Config) generateSlurm(set templates.Set) error {
	nodes, err := c.nodes()
	if err != nil {
		return err
	}
	slices.SortFunc(nodes, func(a, b node) int { return hostlist.Compare(a.Name, b.Name) })
	sections := append(c.settingSections(nodes),
		section{"Nodes. RealMemory is a little under what was found, and MemSpecLimit is kept back for the system.", nodeLines(nodes)},
		section{"Partitions.", c.partitionLines(nodes)})
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.Lines) == 0 })
	if c.SlurmConf, err = set.Fill("slurm.conf", struct{ Sections []section }{sections}); err != nil {
		return err
	}
	if c.GresConf, err = set.Fill("gres.conf", gresLines(nodes)); err != nil {
		return err
	}
	return c.load()
}

func (c *Config) settingSections(nodes []node) []section {
	controller, dbd := c.inv.With(inventory.Controller)[0], c.inv.With(inventory.Dbd)[0]
	types, tracked := gresTypes(nodes), ""
	if slices.Contains(types, model.GPU) {
		tracked = "gres/" + model.GPU
	}
	defaults := func(comment string, keysAndValues ...string) section {
		return section{comment, settingLines(unlessSet(given(keysAndValues...), c.inv.Settings))}
	}
	return []section{
		defaults("The cluster and its daemons.",
			"ClusterName", c.inv.Name, "SlurmctldHost", c.withAddress(controller), "SlurmUser", "slurm",
			"AccountingStorageType", "accounting_storage/slurmdbd", "AccountingStorageHost", c.withAddress(dbd)),
		defaults("Jobs share nodes, and each gets cores and memory of its own.",
			"SelectType", "select/cons_tres", "SelectTypeParameters", selectParameters(c.inv.Settings)),
		defaults("The kernel holds a job to its CPUs, memory and GPUs.", "TaskPlugin", "task/cgroup"),
		defaults("A job that asks for no memory gets its CPUs' share, in MiB, not a whole node's.",
			"DefMemPerCPU", number(defaultMemory(nodes, c.inv.Settings))),
		defaults("A job that its partition could never run is refused when it is submitted.", "EnforcePartLimits", "ALL"),
		defaults("A user joins this account with a first job, and gets an equal share. Limits and QOS set with sacctmgr hold.",
			"EnrollAccount", enrollAccount(c.inv.Settings), "AccountingStorageEnforce", "limits,qos"),
		defaults("Those who have used less go first; then a higher QOS, and those who have waited longer.",
			"PriorityWeightFairShare", "10000", "PriorityWeightQOS", "10000", "PriorityWeightAge", "1000"),
		defaults("A node that was down returns to service when it is back.", "ReturnToService", "2"),
		defaults("Job arrays may have indexes up to a million.", "MaxArraySize", "1000001"),
		defaults("Jobs get the node's high limits on locked memory and open files, not the login shell's.",
			"PropagateResourceLimitsExcept", "MEMLOCK,NOFILE"),
		defaults("Generic resources; their devices are in gres.conf.",
			"GresTypes", strings.Join(types, ","), "AccountingStorageTRES", tracked),
		defaults("Job IDs go on from the history that a reset has kept.", "FirstJobId", c.firstJobID(dbd)),
		defaults("Job notices.", "MailServer", c.inv.Mail.Server, "MailFrom", c.inv.Mail.From),
		{`From "settings" in the inventory.`, settingLines(c.inv.Settings)},
	}
}

// enrollAccount returns the account that newcomers join. A site that enforces associations itself means to
// keep them out, so it gets none.
func enrollAccount(settings []inventory.Setting) string {
	if value, ok := lookup(settings, "AccountingStorageEnforce"); ok && !strings.EqualFold(value, "none") {
		return ""
	}
	return "users"
}

// firstJobID keeps new jobs from hiding the old ones in sacct, and from overwriting their slurm-ID.out. IDs wrap
// around to the first, so it gives up where that would leave few of them.
func (c *Config) firstJobID(dbd inventory.Host) string {
	const highest = 60_000_000 // of the 67,043,328 that there are by default
	next := c.facts[dbd.Name].NextJobID
	if _, limited := lookup(c.inv.Settings, "MaxJobId"); limited || next > highest {
		return ""
	}
	return number(int(next))
}

// selectParameters returns the SelectTypeParameters in force, which whole nodes need none of.
func selectParameters(settings []inventory.Setting) string {
	if value, ok := lookup(settings, "SelectTypeParameters"); ok {
		return value
	}
	if value, _ := lookup(settings, "SelectType"); strings.HasSuffix(strings.ToLower(value), "linear") {
		return ""
	}
	return "CR_Core_Memory"
}

func (c *Config) withAddress(host inventory.Host) string {
	if address := c.address(host); address != host.Name {
		return host.Name + "(" + address + ")"
	}
	return host.Name
}

// nodeLines gives neighbours that are alike one line.
func nodeLines(nodes []node) []string {
	var lines []string
	for rest := nodes; len(rest) > 0; {
		tail := rest[0].tail()
		group := rest[:run(rest, func(other node) bool { return other.tail() == tail })]
		addresses := make([]string, len(group))
		for i, n := range group {
			addresses[i] = n.address
		}
		if slices.Equal(addresses, names(group)) {
			addresses = nil
		}
		head := given("NodeName", hostlist.Compress(names(group)), "NodeAddr", hostlist.Compress(addresses))
		lines, rest = append(lines, joinSettings(head)+" "+tail), rest[len(group):]
	}
	return lines
}

// tail returns the node's line but for its name and address.
func (n node) tail() string {
	gres := make([]string, len(n.gres))
	for i, g := range n.gres {
		gres[i] = g.String()
	}
	ours := given("CPUs", number(n.cpus), "Sockets", number(n.sockets), "CoresPerSocket", number(n.coresPerSocket),
		"ThreadsPerCore", number(n.threadsPerCore), "RealMemory", number(n.memory), "MemSpecLimit", number(n.reserve),
		"Gres", strings.Join(gres, ","), "Features", strings.Join(n.Features, ","))
	return joinSettings(append(unlessSet(ours, n.Settings), n.Settings...))
}

func (c *Config) partitionLines(nodes []node) []string {
	position := make(map[string]int, len(nodes))
	for i, n := range nodes {
		position[n.Name] = i
	}
	common := defaultMemory(nodes, c.inv.Settings)
	lines := make([]string, len(c.inv.Partitions))
	for i, p := range c.inv.Partitions {
		list, members := "ALL", nodes
		if p.Nodes != nil {
			members = nil
			for _, name := range p.Nodes {
				if at, ok := position[name]; ok {
					members = append(members, nodes[at])
				}
			}
			slices.SortFunc(members, func(a, b node) int { return cmp.Compare(position[a.Name], position[b.Name]) })
			list = hostlist.Compress(names(members))
		}
		line := append(given("PartitionName", p.Name), inventory.Setting{Key: "Nodes", Value: list})
		if p.Default {
			line = append(line, given("Default", "YES")...)
		}
		line = append(line, given("MaxTime", limit(p.MaxTime), "DefaultTime", limit(p.DefaultTime))...)
		settings := slices.Concat(p.Settings, c.inv.Settings)
		if own := defaultMemory(members, settings); own != common {
			line = append(line, unlessSet(given("DefMemPerCPU", number(own)), settings)...)
		}
		lines[i] = joinSettings(append(line, p.Settings...))
	}
	return lines
}

// given takes keys and values in turn, and keeps those that have a value.
func given(keysAndValues ...string) []inventory.Setting {
	var settings []inventory.Setting
	for i := 0; i < len(keysAndValues); i += 2 {
		if keysAndValues[i+1] != "" {
			settings = append(settings, inventory.Setting{Key: keysAndValues[i], Value: keysAndValues[i+1]})
		}
	}
	return settings
}

// unlessSet drops the defaults that the administrator has set, or has set a rival of.
func unlessSet(defaults, settings []inventory.Setting) []inventory.Setting {
	return slices.DeleteFunc(defaults, func(d inventory.Setting) bool {
		return slices.ContainsFunc(settings, func(s inventory.Setting) bool { return s.Key == d.Key || s.Key == inventory.Rival(d.Key) })
	})
}

func settingLines(settings []inventory.Setting) []string {
	lines := make([]string, len(settings))
	for i, s := range settings {
		lines[i] = s.String()
	}
	return lines
}

func joinSettings(settings []inventory.Setting) string {
	return strings.Join(settingLines(settings), " ")
}

// run returns how many nodes at the start satisfy same, which the first is taken to do.
func run(nodes []node, same func(node) bool) int {
	n := 1
	for n < len(nodes) && same(nodes[n]) {
		n++
	}
	return n
}

func names(nodes []node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.Name
	}
	return all
}

func number[T ~int | ~int64](n T) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

func limit(d model.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

// load reads the result as the daemons will.
func (c *Config) load() error {
	runtime, warnings, err := slurmconf.Parse(string(c.SlurmConf), string(c.GresConf))
	if err != nil {
		return fmt.Errorf("the inventory gives a configuration that cannot be used: %w", err)
	}
	c.Runtime, c.Warnings = runtime, append(c.Warnings, warnings...)
	return nil
}
