// Package sprio is the command that shows what the priorities of waiting jobs are made of.
package sprio

import (
	"cmp"
	"errors"
	"slices"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/listing"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

type options struct {
	request                    wire.ListPriorities
	users                      []string
	format, sort, clusters     string
	long, normalized, noHeader bool
}

func table() *getopt.Table[options] {
	type o = *options
	return &getopt.Table[options]{Options: []getopt.Option[options]{
		{Short: 'j', Long: "jobs job", Arg: "LIST", Optional: true, Help: "only these jobs; the list may also be the operand", Set: setJobs},
		{Short: 'p', Long: "partition", Arg: "LIST", Help: "only these partitions",
			Set: func(o o, v string) error { o.request.Filter.Partitions = listing.Split(v); return nil }},
		{Short: 'u', Long: "user users", Arg: "LIST", Help: "only these users' jobs",
			Set: func(o o, v string) error { o.users = listing.Split(v); return nil }},
		{Short: 'o', Long: "format", Arg: "FORMAT", Env: "SPRIO_FORMAT", Help: "the fields to print, each %[.][WIDTH]LETTER",
			Set: func(o o, v string) error { o.format = v; return nil }},
		{Short: 'l', Long: "long", Help: "print all factors, also those without a weight", Set: func(o o, _ string) error { o.long = true; return nil }},
		{Short: 'n', Long: "norm", Help: "print the factors without their weights", Set: func(o o, _ string) error { o.normalized = true; return nil }},
		{Short: 'h', Long: "noheader", Help: "print no header", Set: func(o o, _ string) error { o.noHeader = true; return nil }},
		{Short: 'S', Long: "sort", Arg: "KEYS", Help: "sort by the letters of these fields, each after - to reverse it",
			Set: func(o o, v string) error { o.sort = v; return nil }},
		{Short: 'w', Long: "weights", Help: "print the weights in place of the jobs", Set: func(o o, _ string) error { o.request.WeightsOnly = true; return nil }},
		{Short: 'M', Long: "clusters cluster", Arg: "NAME", Env: "SLURM_CLUSTERS", Help: "this cluster's name",
			Set: func(o o, v string) error { o.clusters = v; return nil }},
		listing.OutsideFederation[options]("federation"),
		listing.OutsideFederation[options]("local"),
		listing.OutsideFederation[options]("sibling"),
		{Short: 'v', Long: "verbose", Refused: "there is nothing more to report"},
		{Long: "help", Help: "print this help", Show: getopt.ShowHelp},
		{Long: "usage", Help: "print a short summary of the options", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Help: "print the version", Show: getopt.ShowVersion},
	}}
}

func setJobs(o *options, list string) error {
	for _, text := range listing.Split(list) {
		ref, err := model.ParseJobRef(text)
		if err != nil || ref.Step != nil {
			return errors.New("Invalid job id: " + text) //nolint:staticcheck // Slurm's wording
		}
		o.request.Filter.Jobs = append(o.request.Filter.Jobs, ref)
	}
	return nil
}

// Main runs sprio and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes the options and fields.
func Manual() cli.Manual {
	list := cli.List{Title: "Fields", Columns: []string{"`-o` letter", "Header", "Meaning"}}
	for _, doc := range fields().Docs() {
		list.Rows = append(list.Rows, []string{"`%" + string(doc.Letter) + "`", doc.Header, doc.Help})
	}
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{list}}
}

func run(c *cli.Command) error {
	var o options
	operands, err := cli.Parse(c, table(), &o)
	for _, operand := range operands {
		err = cmp.Or(err, setJobs(&o, operand))
	}
	if err != nil {
		return err
	}
	if _, err := c.CheckClusters(o.clusters); err != nil {
		return err
	}
	list, rows, err := o.fetch(c)
	if err != nil {
		return err
	} else if !list.Multifactor {
		return cli.Raw("You are not running a supported priority plugin\n(priority/basic).\nOnly 'priority/multifactor' is supported.")
	}
	return o.print(c, list, rows)
}

// fetch returns the first part of the reply, and the lines of the table.
func (o *options) fetch(c *cli.Command) (first *wire.PriorityList, rows []row, err error) {
	filter := &o.request.Filter
	if o.users != nil {
		users, err := c.Users(o.users...)
		if err != nil {
			return nil, nil, err
		}
		for i, user := range users {
			if user.User == "" {
				c.Errorf("Invalid user: %s\n", o.users[i])
			} else {
				filter.Users = append(filter.Users, user.UID)
			}
		}
	}
	request := o.request
	request.WeightsOnly = request.WeightsOnly || o.users != nil && filter.Users == nil
	err = client.List(c.Client, &request, func(part *wire.PriorityList) error {
		first = cmp.Or(first, part)
		for i := range part.Jobs {
			if len(filter.Partitions) == 0 || slices.Contains(filter.Partitions, part.Jobs[i].Partition) {
				rows = append(rows, row{&part.Jobs[i], first})
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, cli.Refusal("Couldn't get priority factors from controller", err)
	}
	return first, rows, nil
}

func (o *options) print(c *cli.Command, list *wire.PriorityList, rows []row) error {
	fields := fields()
	layout, invalid := fields.ParseLetters(cmp.Or(o.format, o.standardFormat(&list.Weights)))
	for _, letter := range invalid {
		c.Errorf("Invalid job format specification: %s", letter)
	}
	order, invalid := fields.ParseOrder(o.sort + ",i")
	if len(invalid) > 0 {
		return errors.New("Invalid sort specification: " + invalid[0]) //nolint:staticcheck // Slurm's wording
	}
	slices.SortStableFunc(rows, order.Compare)
	if o.request.WeightsOnly {
		rows = []row{{list: list}}
	}
	printer := format.NewPrinter(c.Stdout, layout)
	if !o.noHeader {
		printer.Header()
	}
	for _, r := range rows {
		printer.Row(r)
	}
	return printer.Flush()
}

// standardFormat has the factors that have a weight, or under --long all.
func (o *options) standardFormat(weights *model.PriorityWeights) string {
	text := "%.15i %9r"
	add := func(wanted bool, weighted, normalized string) {
		if wanted && o.normalized {
			text += normalized
		} else if wanted {
			text += weighted
		}
	}
	add(o.long || o.users != nil, " %.8u", " %.8u")
	add(o.long, " %.8o", " %.8o")
	add(true, " %.10Y %.10S", " %10y")
	for _, f := range factors() {
		add(o.long && f.letter == 'q', " %.10n", " %10n")
		add(o.long || f.weight(weights) != 0, " %.10"+string(f.capital()), " %10"+string(f.letter))
	}
	add(o.long, " %.11N", "")
	add(o.long || len(weights.TRES) > 0, " %.20T", " %20t")
	return text
}
