// Package sshare lists the fair shares of associations.
package sshare

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

type options struct {
	request                                          wire.ListShares
	format, clusters                                 string
	long, noHeader, partition, usersOnly, helpFormat bool
	parsable                                         format.Parsable
}

func table() *getopt.Table[options] {
	type option = getopt.Option[options]
	do := func(set func(*options, string)) func(*options, string) error {
		return func(o *options, value string) error { set(o, value); return nil }
	}
	list := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
	return &getopt.Table[options]{Options: []option{
		{Short: 'A', Long: "accounts", Arg: "LIST", Help: "only these accounts", Set: do(func(o *options, v string) {
			o.request.Accounts = append(o.request.Accounts, list(strings.ToLower(v))...)
		})},
		{Short: 'u', Long: "users", Arg: "LIST", Help: "these users, instead of you", Set: do(func(o *options, v string) {
			o.request.Users, o.request.AllUsers = append(o.request.Users, list(v)...), v == "-1"
		})},
		{Short: 'a', Long: "all", Help: "all users", Set: do(func(o *options, _ string) { o.request.AllUsers = true })},
		{Short: 'U', Long: "Users", Help: "leave out the accounts' own lines", Set: do(func(o *options, _ string) { o.usersOnly = true })},
		{Short: 'M', Long: "clusters", Arg: "LIST", Help: "must name this cluster", Set: do(func(o *options, v string) { o.clusters = v })},
		{Short: 'o', Long: "format", Arg: "FIELDS", Help: "the fields to print", Set: do(func(o *options, v string) { o.format += "," + v })},
		{Short: 'e', Long: "helpformat", Help: "list the fields", Set: do(func(o *options, _ string) { o.helpFormat = true })},
		{Short: 'l', Long: "long", Help: "more fields, with LevelFS", Set: do(func(o *options, _ string) { o.long = true })},
		{Short: 'm', Long: "partition", Help: "add the partition", Set: do(func(o *options, _ string) { o.partition = true })},
		{Short: 'n', Long: "noheader", Help: "print no header", Set: do(func(o *options, _ string) { o.noHeader = true })},
		{Short: 'h', Help: "as --noheader", Set: do(func(o *options, _ string) { o.noHeader = true })},
		{Short: 'p', Long: "parsable", Help: "end each field with a bar", Set: do(func(o *options, _ string) { o.parsable = format.Terminated })},
		{Short: 'P', Long: "parsable2", Help: "put a bar between fields", Set: do(func(o *options, _ string) { o.parsable = format.Separated })},
		{Short: 'v', Long: "verbose", Refused: "there is nothing more to tell"},
		{Long: "json", Arg: "PARSER", Optional: true, Refused: "use --parsable2"},
		{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --parsable2"},
		{Long: "help", Show: getopt.ShowHelp},
		{Long: "usage", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Show: getopt.ShowVersion},
	}}
}

// Manual describes the command.
func Manual() cli.Manual { return cli.Manual{Options: table().Describe()} }

// Main runs sshare.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

func run(c *cli.Command) error {
	o := new(options)
	if _, err := cli.Parse(c, table(), o); err != nil {
		return err
	}
	if o.helpFormat {
		_, err := io.WriteString(c.Stdout, fields().ReportHelp())
		return err
	}
	report, err := fields().ParseReport(o.fields())
	if err != nil {
		return err
	}
	if _, err := c.CheckClusters(o.clusters); err != nil {
		return err
	}
	report.Parsable = o.parsable
	o.request.TRES = slices.ContainsFunc(report.Columns, func(c format.Column[*row]) bool { return strings.Contains(c.Field.Name, "TRESR") })
	var r row
	depths := map[string]int{} // of what hangs from each account that is shown
	return client.List(c.Client, &o.request, func(part *wire.ShareList) error {
		var out []byte
		if part.Cluster.Name != "" {
			if r.cluster = part.Cluster; !o.noHeader {
				out = report.AppendHeader(out)
			}
		}
		for i := range part.Shares {
			a := part.Shares[i].Association
			if r.share, r.depth = &part.Shares[i], depths[a.Above()]; a.Key.User == "" && !o.usersOnly {
				depths[a.Key.Account] = r.depth + 1
			}
			if a.Key.User != "" || !o.usersOnly {
				out = report.AppendRow(out, &r)
			}
		}
		_, err := c.Stdout.Write(out)
		return err
	})
}

func (o *options) fields() string {
	start := "Account,User,"
	if o.partition {
		start += "Partition,"
	}
	switch {
	case o.format != "":
		return o.format
	case o.long:
		return start + "RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins"
	}
	return start + "RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
}

type row struct {
	share   *wire.FairShare
	cluster wire.Cluster
	depth   int
}

func decimal(f float64) string {
	if math.IsInf(f, 1) {
		return "inf"
	}
	return strconv.FormatFloat(f, 'f', 6, 64)
}

func whole(f float64) string { return strconv.FormatInt(int64(f), 10) }

func fields() format.Table[*row] {
	field := func(name string, width int, text func(*row) string) format.Field[*row] {
		return format.Field[*row]{Name: name, Width: width, Append: format.Text(text)}
	}
	return format.Table[*row]{
		field("Account", -20, func(r *row) string { return strings.Repeat(" ", r.depth) + r.share.Association.Key.Account }),
		field("Cluster", 10, func(r *row) string { return r.cluster.Name }),
		field("EffectvUsage", 13, func(r *row) string { return decimal(r.share.Effective) }),
		field("FairShare", 10, func(r *row) string { return only(r.share.Association.Key.User != "", decimal(r.share.FairShare)) }),
		field("GrpTRESMins", 30, func(r *row) string {
			return r.perTRES(func(_ int, name string) (int64, bool) { return r.share.Association.Limits.Get(model.GrpTRESMins, name) })
		}),
		field("GrpTRESRaw", 30, func(r *row) string { return r.minutes(r.share.UsedMinutes) }),
		field("ID", 6, func(r *row) string { return whole(float64(r.share.Association.ID)) }),
		field("LevelFS", 10, func(r *row) string {
			a := r.share.Association
			return only(r.belowRoot() && (a.Key.User != "" || a.Shares != model.SharesOfParent), decimal(r.share.Level))
		}),
		field("NormShares", 11, func(r *row) string { return decimal(r.share.Shares) }),
		field("NormUsage", 11, func(r *row) string { return only(r.belowRoot(), decimal(r.share.NormUsage)) }),
		field("Partition", 12, func(r *row) string { return r.share.Association.Key.Partition }),
		field("RawShares", 10, func(r *row) string {
			if r.share.Association.Shares == model.SharesOfParent {
				return "parent"
			}
			return only(r.belowRoot(), whole(float64(r.share.Association.Shares)))
		}),
		field("RawUsage", 11, func(r *row) string { return whole(r.share.Usage) }),
		field("TRESRunMins", 30, func(r *row) string { return r.minutes(r.share.RunMinutes) }),
		field("User", 10, func(r *row) string { return r.share.Association.Key.User }),
	}
}

func only(shown bool, text string) string {
	if shown {
		return text
	}
	return ""
}

func (r *row) belowRoot() bool { return r.share.Association.Above() != "" }

func (r *row) minutes(amounts []float64) string {
	return r.perTRES(func(i int, _ string) (int64, bool) {
		if i < len(amounts) {
			return int64(amounts[i]), true
		}
		return 0, true
	})
}

func (r *row) perTRES(amount func(i int, name string) (int64, bool)) string {
	var items []string
	for i, name := range append(model.BuiltInTRES(), r.cluster.TrackedTRES...) {
		if n, set := amount(i, name); set {
			items = append(items, name+"="+strconv.FormatInt(n, 10))
		}
	}
	return strings.Join(items, ",")
}
