package sinfo

import (
	"errors"
	"slices"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/listing"
	"cluster/runtime/hostlist"
)

// options is the command line. A filter is nil unless its option was given; an empty one matches nothing.
type options struct {
	listing.Options

	partitions       []string
	nodes            map[string]bool
	states           *stateFilter
	all              bool
	dead, responding bool

	exact, perNode, summarize bool
	reasons, reservations     bool
}

type option = getopt.Option[options]

func table() *getopt.Table[options] {
	shared := listing.Declare(listing.Dialect{
		FormatEnv: "SINFO_FORMAT", SortEnv: "SINFO_SORT",
		BadInterval: func(value string) error { return errors.New("Error: invalid entry for --iterate=" + value) },
		LetterHelp:  func() string { return fields().LetterHelp() },
		NameHelp:    func() string { return fields().NameHelp() },
		States:      stateNames,
	}, func(o *options) *listing.Options { return &o.Options })
	return &getopt.Table[options]{Options: slices.Concat(filterOptions(), outputOptions(), shared)}
}

func filterOptions() []option {
	return []option{
		{Short: 'a', Long: "all", Env: "SINFO_ALL", Help: "include hidden partitions, and those closed to your groups",
			Set: func(o *options, _ string) error { o.all = true; return nil }},
		{Long: "hide", Help: "leave those out (the default)",
			Set: func(o *options, _ string) error { o.all = false; return nil }},
		{Short: 'd', Long: "dead", Help: "only nodes that do not respond",
			Set: func(o *options, _ string) error { o.dead = true; return nil }},
		{Short: 'F', Long: "future", Help: "include nodes in the state FUTURE, which no node here can be in",
			Set: func(*options, string) error { return nil }},
		{Short: 'n', Long: "nodes", Arg: "HOSTS", Help: "only these nodes", Set: setNodes},
		{Short: 'p', Long: "partition partitions", Arg: "LIST", Env: "SINFO_PARTITION", Help: "only these partitions, hidden or not",
			Set: func(o *options, v string) error { o.partitions = listing.Split(v); return nil }},
		{Short: 'r', Long: "responding", Help: "only nodes that respond",
			Set: func(o *options, _ string) error { o.responding = true; return nil }},
		{Short: 't', Long: "states", Arg: "LIST", Help: "only nodes in one of these states, or in all of those joined by &",
			Set: func(o *options, v string) (err error) { o.states, err = parseStates(v); return err }},
	}
}

func outputOptions() []option {
	return []option{
		{Short: 'e', Long: "exact", Help: "put nodes on one line only if their sizes are equal too",
			Set: func(o *options, _ string) error { o.exact = true; return nil }},
		{Short: 'R', Long: "list-reasons", Help: "list why nodes are out of service",
			Set: func(o *options, _ string) error { o.reasons = true; return nil }},
		{Short: 'N', Long: "Node", Help: "one line for each node in each partition",
			Set: func(o *options, _ string) error { o.perNode = true; return nil }},
		{Short: 'T', Long: "reservation", Help: "list reservations rather than nodes",
			Set: func(o *options, _ string) error { o.reservations = true; return nil }},
		{Short: 's', Long: "summarize", Help: "one line for each partition",
			Set: func(o *options, _ string) error { o.summarize = true; return nil }},
	}
}

func setNodes(o *options, list string) error {
	names, err := hostlist.Expand(list)
	if err != nil {
		return errors.New("'" + list + "' invalid entry for --nodes")
	}
	o.nodes = make(map[string]bool, len(names))
	for _, name := range names {
		o.nodes[name] = true
	}
	return nil
}

func parseOptions(c *cli.Command) (*options, error) {
	var env options
	table := table()
	if err := table.ApplyEnv(&env, c.Getenv); err != nil {
		return nil, err
	}
	o := env
	o.Letters, o.partitions, o.all = nil, nil, false
	if _, err := cli.ParseArgs(c, table, &o, c.Args); err != nil { // Slurm passes over operands
		return nil, err
	}
	if err := o.Check(c); err != nil {
		return nil, err
	}
	if o.all && o.partitions != nil {
		return nil, errors.New("Conflicting options, -a and -p, specified. Please choose one or the other.") //nolint:staticcheck // Slurm's wording
	}
	// A setting from the environment gives way to any option that implies another.
	if !o.all && o.partitions == nil {
		o.all, o.partitions = env.all, env.partitions
	}
	if o.Letters == nil && !o.summarize && !o.perNode && !o.reasons {
		o.Letters = env.Letters
	}
	if o.reasons && o.states == nil {
		o.states = outOfService()
	}
	return &o, nil
}
