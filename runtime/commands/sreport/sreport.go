// Package sreport is the command that reports what the clusters' resources were used for.
package sreport

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/history"
)

// options are the settings that last from one command to the next.
type options struct {
	clusters    []string
	allClusters bool
	tres        []string
	unit        unit
	parsable    format.Parsable
	noHeader    bool
}

func table() *getopt.Table[options] {
	always := func(*options, string) error { return nil }
	parsable := func(form format.Parsable) func(*options, string) error {
		return func(o *options, _ string) error { o.parsable = form; return nil }
	}
	return &getopt.Table[options]{Options: []getopt.Option[options]{
		{Short: 'a', Long: "all_clusters", Help: "all clusters in the database", Set: func(o *options, _ string) error { o.allClusters = true; return nil }},
		{Short: 'M', Long: "cluster clusters", Arg: "LIST", Help: "these clusters; the default is in SREPORT_CLUSTER",
			Set: func(o *options, text string) error { o.clusters = history.Items(text); return nil }},
		{Short: 'T', Long: "tres", Arg: "LIST", Help: "these resources, or ALL, instead of CPUs; the default is in SREPORT_TRES",
			Set: func(o *options, text string) error { o.tres = history.Items(text); return nil }},
		{Short: 't', Arg: "UNIT", Help: "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer", Set: setUnit},
		{Short: 'n', Long: "noheader", Help: "no titles", Set: func(o *options, _ string) error { o.noHeader = true; return nil }},
		{Short: 'p', Long: "parsable", Help: "a bar after each field", Set: parsable(format.Terminated)},
		{Short: 'P', Long: "parsable2", Help: "a bar between the fields", Set: parsable(format.Separated)},
		{Short: 'Q', Long: "quiet", Help: "no messages but errors, which is always so", Set: always},
		{Long: "local", Help: "no other members of a federation, which is always so", Set: always},
		{Short: 'v', Long: "verbose", Refused: "there is nothing more to tell"},
		{Long: "federation", Refused: "there are no federations"},
		{Short: 'h', Long: "help", Show: getopt.ShowHelp},
		{Long: "usage", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
	}}
}

// Main runs sreport.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes sreport's options and reports.
func Manual() cli.Manual {
	list := cli.List{Title: "Reports", Columns: []string{"Report", "Conditions, besides " + commonConditions}}
	for _, r := range reports() {
		list.Rows = append(list.Rows, []string{"`" + r.family + " " + r.name + "`", r.conditions})
	}
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{list}}
}

func run(c *cli.Command) error {
	o := &options{clusters: history.Items(c.Getenv("SREPORT_CLUSTER")), tres: history.Items(c.Getenv("SREPORT_TRES")), unit: minutes()}
	words, err := cli.Parse(c, table(), o)
	switch {
	case errors.Is(err, cli.Status(0)) && (slices.Contains(c.Args, "-h") || slices.Contains(c.Args, "--help")):
		_, err = io.WriteString(c.Stdout, reportsHelp())
		return err
	case err != nil:
		return err
	case len(words) > 0:
		return o.do(c, words)
	}
	return o.converse(c)
}

// converse reads commands from standard input.
func (o *options) converse(c *cli.Command) error {
	var failure error
	for lines := bufio.NewScanner(c.Stdin); ; {
		if _, err := io.WriteString(c.Stdout, "sreport: "); err != nil {
			return err
		} else if !lines.Scan() {
			_, err := io.WriteString(c.Stdout, "\n")
			return cmp.Or(err, lines.Err(), failure)
		}
		if words := strings.Fields(lines.Text()); len(words) == 0 {
			continue
		} else if abbreviates(words[0], "exit", 1) || abbreviates(words[0], "quit", 4) {
			return failure
		} else if err := o.do(c, words); err != nil {
			c.Report(err)
			failure = cli.Status(1)
		}
	}
}

func reportsHelp() string {
	text := "\nReports, each of which takes " + commonConditions + ":\n"
	for _, r := range reports() {
		text += strings.TrimRight(fmt.Sprintf("  %-34s %s", r.family+" "+r.name, r.conditions), " ") + "\n"
	}
	return text
}

// abbreviates reports whether a word is the start of a name, in any letter case, and long enough.
func abbreviates(word, name string, least int) bool {
	return len(word) >= least && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

// do carries out one command.
func (o *options) do(c *cli.Command, words []string) (err error) {
	is := func(name string, least int) bool { return abbreviates(words[0], name, least) }
	switch {
	case len(words) < 2 && (is("cluster", 2) || is("job", 1) || is("user", 1) || is("reservation", 2) || is("time", 1)):
		return cli.Raw("too few arguments for keyword:" + words[0])
	case is("cluster", 2) || is("job", 1) || is("user", 1):
		return o.report(c, words, time.Now())
	case is("reservation", 2):
		return cli.Raw("sreport: error: reservation reports are not supported: past reservations are not recorded")
	case is("time", 1):
		return setUnit(o, words[1])
	case is("nonparsable", 4):
		o.parsable = format.Aligned
	case is("parsable", 8):
		o.parsable = format.Terminated
	case is("parsable2", 9):
		o.parsable = format.Separated
	case is("help", 1):
		_, err = io.WriteString(c.Stdout, table().Help(c.Name)+reportsHelp())
	case is("version", 4):
		if _, err = cli.ParseArgs(c, table(), o, []string{"-V"}); errors.Is(err, cli.Status(0)) {
			return nil
		}
	case !is("quiet", 4) && !is("quit", 4) && !is("exit", 1):
		return cli.Raw("invalid keyword: " + words[0])
	}
	return err
}
