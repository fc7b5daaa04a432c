// Package scontrol shows and changes jobs, nodes, partitions and the configuration.
package scontrol

import (
	"errors"
	"fmt"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/slurmjson"
)

// Main runs scontrol and returns its exit status.
func Main(c *cli.Command) int {
	s := &session{Command: c}
	words, err := cli.Parse(c, table(), &s.options)
	if err == nil {
		_, err = c.CheckClusters(s.clusters)
	}
	if err != nil {
		return c.Exit(err)
	}
	if s.listParsers {
		return c.Exit(s.printf("%s", slurmjson.Parsers))
	}
	if s.clock, err = describe.NewClock(c.Getenv); err != nil {
		c.Report(err)
	}
	if len(words) == 0 {
		return s.converse()
	}
	return c.Exit(s.do(words))
}

// Manual describes scontrol.
func Manual() cli.Manual {
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{
		verbs().list("Commands", "Command"),
		entities().list("What `show` prints", "Entity"),
		jobKeys().list("Keys of `update JobId=`", "Key"),
		nodeKeys().list("Keys of `update NodeName=`", "Key"),
		partitionKeys().list("Keys of `create` and `update PartitionName=`", "Key"),
		reservationKeys().list("Keys of `create` and `update ReservationName=`", "Key"),
		reservationFlags().list("Flags of a reservation", "Flag"),
	}}
}

// session is one run of scontrol, which may carry out many commands.
type session struct {
	*cli.Command
	options
	clock describe.Clock
	ended bool // by quit or exit
}

type options struct {
	all, details, oneLine bool
	quiet, verbose        bool
	json, listParsers     bool
	clusters              string
}

func table() *getopt.Table[options] {
	return &getopt.Table[options]{Operands: "[COMMAND [ARGUMENT...]]", Options: []getopt.Option[options]{
		{Short: 'a', Long: "all", Env: "SCONTROL_ALL", Help: "include hidden partitions, with their nodes and jobs",
			Set: func(o *options, _ string) error { o.all = true; return nil }},
		{Short: 'M', Long: "cluster clusters", Arg: "NAME", Env: "SLURM_CLUSTERS", Help: "this cluster's name, or all",
			Set: func(o *options, v string) error { o.clusters = v; return nil }},
		{Short: 'd', Long: "details", Help: "show more of jobs and nodes",
			Set: func(o *options, _ string) error { o.details = true; return nil }},
		{Long: "federation", Refused: noFederation},
		{Short: 'F', Long: "future", Refused: "no node has the state FUTURE"},
		{Short: 'h', Long: "help", Show: getopt.ShowHelp},
		{Long: "hide", Help: "undo --all and --details",
			Set: func(o *options, _ string) error { o.all, o.details = false, false; return nil }},
		{Long: "json", Arg: "PARSER", Optional: true, Help: "print JSON, where the command has such a form", Set: setJSON},
		{Long: "local", Help: "only this cluster, which is the only one",
			Set: func(*options, string) error { return nil }},
		{Short: 'o', Long: "oneliner", Help: "print each record on one line",
			Set: func(o *options, _ string) error { o.oneLine = true; return nil }},
		{Short: 'Q', Long: "quiet", Help: "leave out most messages",
			Set: func(o *options, _ string) error { o.quiet, o.verbose = true, false; return nil }},
		{Long: "sibling", Refused: noFederation},
		{Short: 'u', Long: "uid", Arg: "USER", Refused: "run scontrol as that user, with sudo -u"},
		{Long: "usage", Show: getopt.ShowHelp},
		{Short: 'v', Long: "verbose", Help: "count the records of a listing",
			Set: func(o *options, _ string) error { o.quiet, o.verbose = false, true; return nil }},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
		{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --json"},
	}}
}

func setJSON(o *options, parser string) error {
	if o.json, o.listParsers = true, parser == slurmjson.ListParsers; o.listParsers {
		return nil
	}
	return slurmjson.CheckParser(parser)
}

// errFailed ends a command whose messages are already printed.
const errFailed = cli.Status(1)

// printf writes to standard output.
func (s *session) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(s.Stdout, format, args...)
	return err
}

// remark prints a line on standard output, unless --quiet forbids it.
func (s *session) remark(format string, args ...any) error {
	if s.quiet {
		return nil
	}
	return s.printf(format+"\n", args...)
}

// notFound says on standard output, as Slurm does, that something does not exist, and fails.
func (s *session) notFound(kind, name string) error {
	if err := s.remark("%s %s not found", kind, name); err != nil {
		return err
	}
	return errFailed
}

// unlessQuiet keeps a failure, but drops its message under --quiet.
func (s *session) unlessQuiet(err error) error {
	if err != nil && s.quiet {
		return errFailed
	}
	return err
}

// rawf returns an error that is printed without the command's name.
func rawf(format string, args ...any) error { return cli.Raw(fmt.Sprintf(format, args...)) }

// unsupported refuses a part of Slurm by name.
func unsupported(name, why string) error { return errors.New(name + " is not supported: " + why) }
