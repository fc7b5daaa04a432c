package squeue

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/listing"
)

// options is the command line. A list is nil unless its option was given; an empty one matches nothing.
type options struct {
	listing.Options

	accounts, licenses, names, partitions, qos, reservations, users []string
	jobs, steps, states, nodes                                      *string

	wantJobs, wantSteps   bool
	all, notMe            bool
	start, onlyState      bool
	perTask, perPartition bool
	expandPatterns        bool
}

type option = getopt.Option[options]

func table() *getopt.Table[options] {
	shared := listing.Declare(listing.Dialect{
		FormatEnv: "SQUEUE_FORMAT", NamesEnv: "SQUEUE_FORMAT2", SortEnv: "SQUEUE_SORT",
		BadInterval: func(value string) error { return cli.Raw("squeue: error: --iterate=" + value + "\n") },
		LetterHelp:  func() string { return jobFields().LetterHelp() },
		NameHelp:    func() string { return jobFields().NameHelp() },
		States:      stateNames,
	}, func(o *options) *listing.Options { return &o.Options })
	return &getopt.Table[options]{Options: slices.Concat(filterOptions(), outputOptions(), shared)}
}

func filterOptions() []option {
	return []option{
		{Short: 'A', Long: "accounts account", Arg: "LIST", Env: "SQUEUE_ACCOUNT", Help: "only jobs of these accounts",
			Set: func(o *options, v string) error { o.accounts = listing.Split(v); return nil }},
		{Short: 'a', Long: "all", Env: "SQUEUE_ALL", Help: "include jobs in hidden partitions",
			Set: func(o *options, _ string) error { o.all = true; return nil }},
		{Long: "hide", Help: "leave out jobs in hidden partitions (the default)",
			Set: func(o *options, _ string) error { o.all = false; return nil }},
		{Short: 'j', Long: "jobs job", Arg: "LIST", Optional: true, Help: "only these jobs, each JOB or JOB_INDEX",
			Set: func(o *options, v string) error { o.wantJobs, o.jobs = true, unlessEmpty(v); return nil }},
		{Short: 'L', Long: "licenses license", Arg: "LIST", Env: "SQUEUE_LICENSES", Help: "only jobs that ask for one of these licenses",
			Set: func(o *options, v string) error { o.licenses = listing.Split(v); return nil }},
		{Long: "me", Help: "only your own jobs",
			Set: func(o *options, _ string) error { o.users = []string{strconv.Itoa(os.Getuid())}; return nil }},
		{Long: "notme", Help: "only the jobs of others",
			Set: func(o *options, _ string) error { o.notMe = true; return nil }},
		{Short: 'n', Long: "name", Arg: "LIST", Env: "SQUEUE_NAMES", Help: "only jobs with these names, in any letter case",
			Set: func(o *options, v string) error { o.names = listing.Split(v); return nil }},
		{Short: 'w', Long: "nodelist node nodes", Arg: "HOSTS", Help: "only jobs on these nodes",
			Set: func(o *options, v string) error { o.nodes = &v; return nil }},
		{Short: 'p', Long: "partitions partition", Arg: "LIST", Env: "SQUEUE_PARTITION", Help: "only jobs in these partitions, hidden or not",
			Set: func(o *options, v string) error { o.partitions, o.all = listing.Split(v), true; return nil }},
		{Short: 'q', Long: "qos", Arg: "LIST", Env: "SQUEUE_QOS", Help: "only jobs with these qualities of service",
			Set: func(o *options, v string) error { o.qos = listing.Split(v); return nil }},
		{Short: 'R', Long: "reservation", Arg: "NAME", Help: "only jobs in this reservation",
			Set: func(o *options, v string) error { o.reservations = listing.Split(v); return nil }},
		{Short: 't', Long: "states state", Arg: "LIST", Env: "SQUEUE_STATES", Help: "only jobs in these states, or all; by default the unfinished",
			Set: func(o *options, v string) error { o.states = &v; return nil }},
		{Short: 's', Long: "steps", Arg: "LIST", Optional: true, Help: "list steps rather than jobs: all, or these, each JOB.STEP",
			Set: func(o *options, v string) error { o.wantSteps, o.steps = true, unlessEmpty(v); return nil }},
		{Short: 'u', Long: "user users", Arg: "LIST", Env: "SQUEUE_USERS", Help: "only jobs of these users, by name or number",
			Set: func(o *options, v string) error { o.users = listing.Split(v); return nil }},
	}
}

func outputOptions() []option {
	return []option{
		{Short: 'r', Long: "array", Env: "SQUEUE_ARRAY", Help: "one line for each waiting task of an array",
			Set: func(o *options, _ string) error { o.perTask = true; return nil }},
		{Long: "expand-patterns", Help: "fill in the file name patterns of StdIn, StdOut and StdErr",
			Set: func(o *options, _ string) error { o.expandPatterns = true; return nil }},
		{Long: "only-job-state", Help: "print only the ID and state of jobs",
			Set: func(o *options, _ string) error { o.onlyState = true; return nil }},
		{Short: 'P', Long: "priority", Env: "SQUEUE_PRIORITY",
			Help: "one line for each partition that a job waits in; the partition's tier counts when sorting by priority",
			Set:  func(o *options, _ string) error { o.perPartition = true; return nil }},
		{Long: "start", Help: "list pending jobs by their expected start",
			Set: func(o *options, _ string) error { o.start = true; return nil }},
		listing.OutsideFederation[options]("sibling"),
	}
}

func parseOptions(c *cli.Command) (*options, error) {
	o, table := &options{}, table()
	if err := table.ApplyEnv(o, c.Getenv); err != nil {
		return nil, err
	}
	envLetters, envNames := o.Letters, o.Names
	o.Letters, o.Names = nil, nil
	operands, err := cli.ParseArgs(c, table, o, c.Args)
	if err != nil {
		return nil, err
	}
	if operands = o.takeList(operands); len(operands) > 0 {
		c.Errorf("Unrecognized option: %s", operands[0])
		_, _ = io.WriteString(c.Stdout, table.Usage(c.Name))
		return nil, cli.Status(1)
	}
	if o.Letters != nil && o.Names != nil {
		return nil, errors.New("-o (--format) is incompatible with -O (--Format)")
	}
	if err := o.Check(c); err != nil {
		return nil, err
	}
	// A format from the environment gives way to any option that implies another.
	if o.Letters == nil && o.Names == nil && !o.Long && !o.start && !o.wantSteps {
		o.Letters, o.Names = envLetters, envNames
	}
	return o, nil
}

// takeList takes the first operand for -j or -s. Their lists are optional, so one that is not attached to
// its option arrives as an operand.
func (o *options) takeList(operands []string) (rest []string) {
	switch {
	case len(operands) == 0:
		return nil
	case o.wantJobs:
		o.jobs = &operands[0]
	case o.wantSteps:
		o.steps = &operands[0]
	default:
		return operands
	}
	return operands[1:]
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
