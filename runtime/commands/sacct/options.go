package sacct

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/history"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

type options struct {
	now     time.Time
	request wire.History
	style   style

	users, groups []string
	allUsers      bool
	from          *model.Time
	minTime       model.Duration
	maxTime       model.Duration

	formats                []string
	brief, long            bool
	parsable               format.Parsable
	delimiter              string
	noHeader, helpFormat   bool
	expandArrays, truncate bool
	json, listParsers      bool
	verbose                bool
}

type (
	option = getopt.Option[options]
	setter = func(*options, string) error
)

func table() *getopt.Table[options] {
	const notStored = "scripts and environments are not kept in the history"
	return &getopt.Table[options]{Options: append(append(selectingOptions(), printingOptions()...),
		option{Short: 'B', Long: "batch-script", Refused: notStored},
		option{Long: "env-vars", Refused: notStored},
		option{Short: 'c', Long: "completion", Refused: "there is no job completion log"},
		option{Short: 'f', Long: "file", Arg: "FILE", Refused: "there is no job completion log"},
		option{Long: "federation", Refused: "there are no federations"},
		option{Long: "whole-hetjob", Arg: "yes|no", Optional: true, Refused: "there are no heterogeneous jobs"},
		option{Long: "use-local-uid", Refused: "a user has the same ID on every host"},
		option{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --json, which YAML readers take"},
		option{Short: 'h', Long: "help", Show: getopt.ShowHelp},
		option{Long: "usage", Show: getopt.ShowUsage},
		option{Short: 'V', Long: "version", Show: getopt.ShowVersion},
	)}
}

func selectingOptions() []option {
	return []option{
		{Short: 'j', Long: "jobs", Arg: "LIST", Help: "only these jobs, array tasks (12_3) or steps (12.0), from any time", Set: setJobs},
		{Short: 'a', Long: "allusers", Help: "the jobs of all users", Set: flag(func(o *options) *bool { return &o.allUsers })},
		{Short: 'u', Long: "user uid", Arg: "LIST", Help: "the jobs of these users", Set: list(func(o *options) *[]string { return &o.users })},
		{Short: 'g', Long: "group gid", Arg: "LIST", Help: "only the jobs of these groups", Set: list(func(o *options) *[]string { return &o.groups })},
		{Short: 'S', Long: "starttime", Arg: "TIME", Help: "the start of the window: by default midnight, or now with --state", Set: setFrom},
		{Short: 'E', Long: "endtime", Arg: "TIME", Help: "the end of the window: by default now, or its start with --state", Set: setUntil},
		{Short: 's', Long: "state", Arg: "LIST", Help: "only the jobs that were in these states during the window", Set: setStates},
		{Long: "name", Arg: "LIST", Help: "only the jobs with these names", Set: list(func(o *options) *[]string { return &o.request.Filter.Names })},
		{Short: 'r', Long: "partition", Arg: "LIST", Help: "only the jobs in these partitions", Set: list(func(o *options) *[]string { return &o.request.Filter.Partitions })},
		{Short: 'A', Long: "accounts", Arg: "LIST", Help: "only the jobs of these accounts", Set: list(func(o *options) *[]string { return &o.request.Filter.Accounts })},
		{Short: 'q', Long: "qos", Arg: "LIST", Help: "only the jobs with these qualities of service", Set: list(func(o *options) *[]string { return &o.request.Filter.QOS })},
		{Short: 'W', Long: "wckeys", Arg: "LIST", Help: "only the jobs with these WCKeys", Set: list(func(o *options) *[]string { return &o.request.Filter.WCKeys })},
		{Short: 'C', Long: "constraints", Arg: "LIST", Help: "only the jobs that asked for all these features", Set: list(func(o *options) *[]string { return &o.request.Constraints })},
		{Short: 'x', Long: "associations", Arg: "LIST", Help: "only the jobs of the associations with these IDs", Set: setAssociations},
		{Short: 'R', Long: "reason", Arg: "LIST", Help: "only the jobs with one of these as their Reason", Set: list(func(o *options) *[]string { return &o.request.Reasons })},
		{Short: 'F', Long: "flags", Arg: "LIST", Help: "only the jobs that SchedMain or SchedBackfill started", Set: setFlags},
		{Short: 'N', Long: "nodelist", Arg: "HOSTS", Help: "only the jobs and steps that ran on one of these nodes", Set: setNodes},
		{Short: 'i', Long: "nnodes", Arg: "MIN[-MAX]", Help: "only the jobs that held so many nodes", Set: count(func(o *options) *wire.Range { return &o.request.Nodes })},
		{Short: 'I', Long: "ncpus", Arg: "MIN[-MAX]", Help: "only the jobs that held so many CPUs", Set: count(func(o *options) *wire.Range { return &o.request.CPUs })},
		{Short: 'k', Long: "timelimit-min", Arg: "TIME", Help: "only the jobs with this time limit", Set: limit(func(o *options) *model.Duration { return &o.minTime })},
		{Short: 'K', Long: "timelimit-max", Arg: "TIME", Help: "widen --timelimit-min to a range", Set: limit(func(o *options) *model.Duration { return &o.maxTime })},
		{Short: 'M', Long: "clusters", Arg: "LIST", Help: "the jobs of these clusters, or of all", Set: list(func(o *options) *[]string { return &o.request.Clusters })},
		{Short: 'L', Long: "allclusters", Help: "the jobs of all clusters in the database", Set: flag(func(o *options) *bool { return &o.request.AllClusters })},
		{Long: "local", Help: "no other members of a federation, which is always so", Set: func(*options, string) error { return nil }},
		{Short: 'D', Long: "duplicates", Help: "every run of a requeued job, not only the last", Set: flag(func(o *options) *bool { return &o.request.Duplicates })},
		{Short: 'X', Long: "allocations", Help: "no steps", Set: func(o *options, _ string) error { o.request.Steps = false; return nil }},
	}
}

func printingOptions() []option {
	parsable := func(form format.Parsable) setter {
		return func(o *options, _ string) error { o.parsable = form; return nil }
	}
	return []option{
		{Short: 'o', Long: "format fields", Arg: "LIST", Help: "the fields, each as NAME[%[-]WIDTH]; the default is in SACCT_FORMAT", Set: list(func(o *options) *[]string { return &o.formats })},
		{Short: 'e', Long: "helpformat help-fields", Help: "list the fields", Set: flag(func(o *options) *bool { return &o.helpFormat })},
		{Short: 'b', Long: "brief", Help: "add JobID, State and ExitCode to the fields", Set: flag(func(o *options) *bool { return &o.brief })},
		{Short: 'l', Long: "long", Help: "add the fields on usage", Set: flag(func(o *options) *bool { return &o.long })},
		{Short: 'n', Long: "noheader", Help: "no titles", Set: flag(func(o *options) *bool { return &o.noHeader })},
		{Short: 'p', Long: "parsable", Help: "a delimiter after each field", Set: parsable(format.Terminated)},
		{Short: 'P', Long: "parsable2", Help: "a delimiter between the fields", Set: parsable(format.Separated)},
		{Long: "json", Arg: "PARSER", Optional: true, Help: "JSON, in the schema v0.0.42", Set: setJSON},
		{Long: "delimiter", Arg: "TEXT", Help: "the delimiter, instead of |", Set: func(o *options, text string) error { o.delimiter = text; return nil }},
		{Long: "units", Arg: "K|M|G|T|P", Help: "the unit of sizes", Set: setUnit},
		{Long: "noconvert", Help: "sizes in the units that they are kept in", Set: flag(func(o *options) *bool { return &o.style.noConvert })},
		{Long: "array", Help: "a line for each waiting task of an array", Set: flag(func(o *options) *bool { return &o.expandArrays })},
		{Long: "expand-patterns", Help: "file names instead of their patterns", Set: flag(func(o *options) *bool { return &o.style.expandPatterns })},
		{Short: 'T', Long: "truncate", Help: "cut start and end times to the window", Set: flag(func(o *options) *bool { return &o.truncate })},
		{Short: 'v', Long: "verbose", Help: "say which window is used", Set: flag(func(o *options) *bool { return &o.verbose })},
	}
}

func flag(target func(*options) *bool) setter {
	return func(o *options, _ string) error { *target(o) = true; return nil }
}

func list(target func(*options) *[]string) setter {
	return func(o *options, text string) error {
		*target(o) = append(*target(o), history.Items(text)...)
		return nil
	}
}

func count(target func(*options) *wire.Range) setter {
	return func(o *options, text string) error {
		least, most, err := spelling.ParseNodeCount(text)
		*target(o) = wire.Range{Min: int64(least), Max: int64(most)}
		return err
	}
}

func limit(target func(*options) *model.Duration) setter {
	return func(o *options, text string) (err error) {
		if *target(o), err = model.ParseTimeLimit(text); err != nil {
			return cli.Fatal("Invalid time limit specification")
		}
		return nil
	}
}

func setJobs(o *options, text string) error {
	for _, item := range model.SplitJobRefs(strings.Trim(text, `"'`)) {
		job, step, _ := strings.Cut(item, ".")
		if step == "extern" || step == "interactive" { // Slurm's names for steps that do not exist here
			item = job + "." + strconv.Itoa(1<<31-1)
		}
		ref, err := model.ParseJobRef(item)
		id, _, _ := strings.Cut(job, "_")
		if _, idErr := model.ParseJobRef(id); idErr != nil {
			return cli.Fatal("Bad job/step specified: " + item)
		} else if _, jobErr := model.ParseJobRef(job); jobErr != nil {
			return cli.Fatal("Bad job array element specified: " + id)
		} else if err != nil {
			return cli.Fatal("Bad step specified: " + id)
		}
		o.request.Filter.Jobs = append(o.request.Filter.Jobs, ref)
	}
	return nil
}

func setStates(o *options, text string) error {
	for _, name := range history.Items(text) {
		state, known := model.ParseJobState(name)
		if !known {
			return cli.Fatal(fmt.Sprintf("unrecognized job state value '%s'", name))
		}
		o.request.Filter.States = append(o.request.Filter.States, state)
	}
	return nil
}

func setFrom(o *options, text string) error {
	from, err := parseTime(o, text)
	o.from = &from
	return err
}

func setUntil(o *options, text string) error {
	until, err := parseTime(o, text)
	o.request.Until = max(until, 1) // zero would mean now
	return err
}

func parseTime(o *options, text string) (model.Time, error) {
	moment, err := spelling.ParsePastTime(text, o.now)
	if err != nil {
		return 0, cli.Raw(err.Error())
	}
	return moment, nil
}

func setNodes(o *options, text string) error {
	nodes, err := hostlist.Expand(text)
	o.request.Filter.Nodes = append(o.request.Filter.Nodes, nodes...)
	return err
}

func setUnit(o *options, text string) error {
	var known bool
	if o.style.unit, known = describe.ParseUnit(text); !known {
		return cli.Raw(fmt.Sprintf("sacct: error: Invalid unit type '%.1s'. Possible options are 'KMGTP'\nsacct: fatal: Invalid unit type", text))
	}
	return nil
}

func setJSON(o *options, parser string) error {
	if o.json, o.listParsers = true, parser == slurmjson.ListParsers; o.listParsers {
		return nil
	}
	return slurmjson.CheckParser(parser)
}

func setAssociations(o *options, text string) error {
	for _, item := range history.Items(text) {
		id, err := strconv.ParseUint(item, 10, 32)
		if err != nil {
			return cli.Fatal("Invalid association id: " + item)
		}
		o.request.Associations = append(o.request.Associations, uint32(id))
	}
	return nil
}

func setFlags(o *options, text string) error {
	for _, item := range history.Items(strings.ToLower(text)) {
		switch item {
		case "schedmain", "schedsubmit": // one scheduler does the work of both
			o.request.Schedulers |= wire.ByMain
		case "schedbackfill":
			o.request.Schedulers |= wire.ByBackfill
		default:
			return errors.New("str_2_job_flags: Invalid job flag " + item)
		}
	}
	return nil
}
