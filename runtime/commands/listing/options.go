// Package listing is what squeue and sinfo have in common: the options that shape their tables, the lines
// above a table, and printing it again at an interval.
package listing

import (
	"io"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/slurmjson"
)

// Options is the shared part of the command line. A pointer is nil unless its option was given.
type Options struct {
	Letters   *string // -o
	Names     *string // -O
	Sort      *string
	Long      bool
	NoHeader  bool
	NoConvert bool
	Verbose   bool
	JSON      bool

	clusters string
	interval time.Duration
	help     func() string // a text to print in place of the table
}

// Dialect is how one command's shared options differ from the other's.
type Dialect struct {
	FormatEnv, NamesEnv, SortEnv string
	BadInterval                  func(value string) error
	LetterHelp, NameHelp         func() string
	States                       func() []string
}

// Declare returns the shared options for a command that keeps them where shared finds them.
func Declare[T any](d Dialect, shared func(*T) *Options) []getopt.Option[T] {
	common := append(d.outputOptions(), d.otherOptions()...)
	options := make([]getopt.Option[T], len(common))
	for i := range common {
		o := &common[i]
		options[i] = getopt.Option[T]{
			Short: o.Short, Long: o.Long, Arg: o.Arg, Optional: o.Optional, Env: o.Env, Help: o.Help,
			Refused: o.Refused, Show: o.Show,
		}
		if o.Set != nil {
			options[i].Set = func(all *T, value string) error { return o.Set(shared(all), value) }
		}
	}
	return options
}

func (d Dialect) outputOptions() []getopt.Option[Options] {
	return []getopt.Option[Options]{
		{Short: 'o', Long: "format", Arg: "FORMAT", Env: d.FormatEnv, Help: "the fields to print, each %[.][WIDTH]LETTER, or %all",
			Set: func(o *Options, v string) error { o.Letters = &v; return nil }},
		{Short: 'O', Long: "Format", Arg: "LIST", Env: d.NamesEnv, Help: "the fields to print, each NAME[:[.][WIDTH][SUFFIX]]",
			Set: func(o *Options, v string) error { o.Names = &v; return nil }},
		{Short: 'i', Long: "iterate", Arg: "SECONDS", Help: "print again at this interval", Set: d.setInterval},
		{Long: "json", Arg: "PARSER", Optional: true, Help: "print all fields as JSON", Set: setJSON},
		{Short: 'l', Long: "long", Help: "print more fields",
			Set: func(o *Options, _ string) error { o.Long = true; return nil }},
		{Long: "noconvert", Help: "print sizes in mebibytes",
			Set: func(o *Options, _ string) error { o.NoConvert = true; return nil }},
		{Short: 'h', Long: "noheader", Help: "print no header",
			Set: func(o *Options, _ string) error { o.NoHeader = true; return nil }},
		{Short: 'S', Long: "sort", Arg: "KEYS", Env: d.SortEnv, Help: "sort by the letters of these fields, each after - to reverse it",
			Set: func(o *Options, v string) error { o.Sort = &v; return nil }},
		{Short: 'v', Long: "verbose", Help: "print the time above the table",
			Set: func(o *Options, _ string) error { o.Verbose = true; return nil }},
		{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --json, whose output is also valid YAML"},
	}
}

func (d Dialect) otherOptions() []getopt.Option[Options] {
	show := func(text func() string) func(*Options, string) error {
		return func(o *Options, _ string) error { o.help = text; return nil }
	}
	return []getopt.Option[Options]{
		{Short: 'M', Long: "clusters cluster", Arg: "LIST", Env: "SLURM_CLUSTERS", Help: "this cluster's name, or all",
			Set: func(o *Options, v string) error { o.clusters = v; return nil }},
		OutsideFederation[Options]("federation"),
		OutsideFederation[Options]("local"),
		{Long: "help", Help: "print this help", Show: getopt.ShowHelp},
		{Long: "helpformat", Help: "list the letters of --format", Set: show(d.LetterHelp)},
		{Long: "helpFormat", Help: "list the names of --Format", Set: show(d.NameHelp)},
		{Long: "helpstate", Help: "list the states of --states",
			Set: show(func() string { return strings.Join(d.States(), "\n") + "\n" })},
		{Long: "usage", Help: "print a short summary of the options", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Help: "print the version", Show: getopt.ShowVersion},
	}
}

// OutsideFederation declares an option that changes nothing on a cluster that is in no federation.
func OutsideFederation[T any](long string) getopt.Option[T] {
	return getopt.Option[T]{
		Long: long, Help: "no effect, as in Slurm outside a federation", Set: func(*T, string) error { return nil },
	}
}

func (d Dialect) setInterval(o *Options, value string) error {
	seconds, err := strconv.ParseUint(value, 10, 31)
	if err != nil || seconds == 0 {
		return d.BadInterval(value)
	}
	o.interval = time.Duration(seconds) * time.Second
	return nil
}

func setJSON(o *Options, parser string) error {
	o.JSON = true
	if parser == slurmjson.ListParsers {
		o.help = func() string { return slurmjson.Parsers }
		return nil
	}
	return slurmjson.CheckParser(parser)
}

// Check prints the help that an option asked for, which ends the command, and refuses a conflict of options.
func (o *Options) Check(c *cli.Command) error {
	if o.help != nil {
		if _, err := io.WriteString(c.Stdout, o.help()); err != nil {
			return err
		}
		return cli.Status(0)
	}
	if o.Letters != nil && o.Long {
		return cli.Fatal("Options -o(--format) and -l(--long) are mutually exclusive. Please remove one and retry.")
	}
	return nil
}

// Split splits a list at its commas. It never returns nil, so that an empty list differs from none.
func Split(list string) []string {
	return append([]string{}, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
}
