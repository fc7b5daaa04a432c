// Package sdiag is the command that shows the controller's counters.
package sdiag

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

type options struct {
	reset, json bool
	parser      string
	clusters    string
	rank        func(wire.RequestCount) int64 // the lowest first
}

func table() *getopt.Table[options] {
	type o = *options
	sort := func(rank func(wire.RequestCount) int64) func(o, string) error {
		return func(o o, _ string) error { o.rank = rank; return nil }
	}
	return &getopt.Table[options]{Options: []getopt.Option[options]{
		{Short: 'a', Long: "all", Help: "print the counters (the default)", Set: func(o o, _ string) error { o.reset = false; return nil }},
		{Short: 'r', Long: "reset", Help: "set them to zero; for administrators", Set: func(o o, _ string) error { o.reset = true; return nil }},
		{Short: 'i', Long: "sort-by-id", Help: "sort requests by their number, not their count",
			Set: sort(func(r wire.RequestCount) int64 { return int64(r.ID) })},
		{Short: 't', Long: "sort-by-time", Help: "by their total time", Set: sort(func(r wire.RequestCount) int64 { return -r.Micros })},
		{Short: 'T', Long: "sort-by-time2", Help: "by their mean time",
			Set: sort(func(r wire.RequestCount) int64 { return -describe.Mean(r.Micros, r.Count) })},
		{Long: "json", Arg: "PARSER", Optional: true, Help: "print JSON", Set: func(o o, v string) error { o.json, o.parser = true, v; return nil }},
		{Long: "yaml", Arg: "PARSER", Optional: true, Refused: "use --json, whose output is also valid YAML"},
		{Short: 'M', Long: "cluster clusters", Arg: "NAME", Env: "SLURM_CLUSTERS", Help: "this cluster's name",
			Set: func(o o, v string) error { o.clusters = v; return nil }},
		{Short: 'h', Long: "help", Help: "print this help", Show: getopt.ShowHelp},
		{Long: "usage", Help: "print a short summary of the options", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Help: "print the version", Show: getopt.ShowVersion},
	}}
}

// Main runs sdiag and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes the options.
func Manual() cli.Manual { return cli.Manual{Options: table().Describe()} }

func run(c *cli.Command) error {
	o := options{rank: func(r wire.RequestCount) int64 { return -r.Count }}
	if operands, err := cli.Parse(c, table(), &o); err != nil {
		return err
	} else if len(operands) > 0 {
		return getopt.SyntaxError("unexpected argument '" + operands[0] + "'")
	} else if o.parser == slurmjson.ListParsers {
		return write(c, slurmjson.Parsers)
	}
	if err := slurmjson.CheckParser(o.parser); err != nil {
		return err
	} else if _, err := c.CheckClusters(o.clusters); err != nil {
		return err
	}
	if o.reset {
		if err := c.Client.Call(&wire.ResetStatistics{}, &wire.Done{}); err != nil {
			return cli.Refusal("slurm_reset_statistics", err)
		}
		return write(c, "Reset scheduling statistics\n")
	}
	var s wire.Statistics
	if err := c.Client.Call(&wire.GetStatistics{}, &s); err != nil {
		return cli.Refusal("slurm_get_statistics", err)
	}
	for i := range s.ByOp {
		s.ByOp[i].Name = describe.OpName(wire.Op(s.ByOp[i].ID))
	}
	for _, list := range [...][]wire.RequestCount{s.ByOp, s.ByUser} {
		slices.SortFunc(list, func(a, b wire.RequestCount) int {
			return cmp.Or(cmp.Compare(o.rank(a), o.rank(b)), cmp.Compare(a.ID, b.ID))
		})
	}
	if o.json {
		return slurmjson.Statistics(c, &s)
	}
	return write(c, overview(&s)+mainPasses(&s)+backfill(&s)+requests(&s))
}

func write(c *cli.Command, text string) error {
	_, err := io.WriteString(c.Stdout, text)
	return err
}

func moment(t model.Time) string {
	if t == 0 {
		return "N/A"
	}
	return fmt.Sprintf("%s (%d)", t.Std().Format("Mon Jan 02 15:04:05 2006"), int64(t))
}

// overview has Slurm's lines on agents, which are zero: orders go straight into each node's stream.
func overview(s *wire.Statistics) string {
	rule := strings.Repeat("*", 55)
	return fmt.Sprintf(`%s
sdiag output at %s
Data since      %s
%s
Server thread count:  %d
RPC queue enabled:    0
Agent queue size:     0
Agent count:          0
Agent thread count:   0
DBD Agent queue size: %d

Jobs submitted: %d
Jobs started:   %d
Jobs completed: %d
Jobs canceled:  %d
Jobs failed:    %d

Job states ts:  %s
Jobs pending:   %d
Jobs running:   %d
`, rule, moment(s.Now), moment(s.Since), rule, s.Serving, s.Unstored,
		s.Jobs.Submitted, s.Jobs.Started, s.Jobs.Completed, s.Jobs.Cancelled, s.Jobs.Failed, moment(s.Now), s.Pending, s.Running)
}

func mainPasses(s *wire.Statistics) string {
	p := &s.Passes
	return fmt.Sprintf(`
Main schedule statistics (microseconds):
	Last cycle:   %d
	Max cycle:    %d
	Total cycles: %d
	Mean cycle:   %d
	Mean depth cycle:  %d
	Cycles per minute: %d
	Last queue length: %d
`, p.LastMicros, p.MaxMicros, p.Count, describe.Mean(p.TotalMicros, p.Count), describe.Mean(p.TotalDepth, p.Count),
		describe.PassesPerMinute(s), p.LastQueue)
}

func backfill(s *wire.Statistics) string {
	p := &s.Backfill
	depth := describe.Mean(p.TotalDepth, p.Count)
	return fmt.Sprintf(`
Backfilling stats
	Total backfilled jobs (since last slurm start): %d
	Total backfilled jobs (since last stats cycle start): %d
	Total backfilled heterogeneous job components: 0
	Total cycles: %d
	Last cycle when: %s
	Last cycle: %d
	Max cycle:  %d
	Mean cycle: %d
	Last depth cycle: %d
	Last depth cycle (try sched): %d
	Depth Mean: %d
	Depth Mean (try depth): %d
	Last queue length: %d
	Queue length mean: %d
`, s.Backfilled, s.Jobs.Backfilled, p.Count, moment(p.Last), p.LastMicros, p.MaxMicros, describe.Mean(p.TotalMicros, p.Count),
		p.LastDepth, p.LastDepth, depth, depth, p.LastQueue, describe.Mean(p.TotalQueue, p.Count))
}

func requests(s *wire.Statistics) string {
	var text []byte
	add := func(title, label string, list []wire.RequestCount) {
		text = append(text, "\nRemote Procedure Call statistics by "+title+"\n"...)
		for _, r := range list {
			text = fmt.Appendf(text, "\t"+label+" count:%-6d ave_time:%-6d total_time:%d\n", r.Name, r.ID, r.Count, describe.Mean(r.Micros, r.Count), r.Micros)
		}
	}
	add("message type", "%-40s(%5d)", s.ByOp)
	add("user", "%-16s(%8d)", s.ByUser)
	return string(text) + "\nPending RPC statistics\n\tNo pending RPCs\n"
}
