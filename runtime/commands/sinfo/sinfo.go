// Package sinfo is the command that lists partitions and nodes.
package sinfo

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/listing"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/wire"
)

// Main runs sinfo and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes the options and fields.
func Manual() cli.Manual {
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{listing.FieldList("Fields", fields())}}
}

func run(c *cli.Command) error {
	o, err := parseOptions(c)
	if err != nil {
		return err
	}
	fields := fields()
	order := parseOrder(o, fields)
	layout, chosen := chosenLayout(c, o, fields)
	if !chosen {
		layout, _ = fields.ParseLetters(o.standardFormat())
	}
	return o.Run(c, func(page *listing.Page) error {
		if o.reservations {
			return printReservations(c, o, &page.Clock)
		}
		var list wire.NodeList
		if err := c.Client.Call(&wire.ListNodes{}, &list); err != nil {
			return cli.Refusal("slurm_load_partitions", err)
		}
		groups := groupNodes(o, &list, layout, &page.Clock)
		slices.SortStableFunc(groups, order.Compare)
		if o.JSON {
			return printJSON(c, &list, groups)
		}
		layout := layout
		if !chosen {
			layout = widenNames(layout, groups)
		}
		printer := listing.Start(page, layout)
		for _, g := range groups {
			printer.Row(g)
		}
		return printer.Flush()
	})
}

// chosenLayout reads the format that was asked for, if any. As in Slurm, an unknown field gets a complaint,
// and the table is printed without it.
func chosenLayout(c *cli.Command, o *options, fields format.Table[*group]) (layout format.Layout[*group], chosen bool) {
	var invalid []string
	switch {
	case o.JSON: // JSON has all the fields, and its nodes are grouped by these
		layout, _ = fields.ParseNames("Partition,StateComplete,Features,Gres,GresUsed,Comment,Extra,Reason,TimeStamp,AllocMem")
	case o.Names != nil && strings.EqualFold(*o.Names, "all"), o.Names == nil && o.Letters != nil && *o.Letters == "%all":
		layout = allFields(fields)
	case o.Names != nil:
		layout, invalid = fields.ParseNames(*o.Names)
		for _, name := range invalid {
			c.Errorf("Invalid job format specification: %s", name)
		}
	case o.Letters != nil:
		layout, invalid = fields.ParseLetters(*o.Letters)
		for _, letter := range invalid {
			c.Report(cli.Raw("Invalid node format specification: " + letter))
		}
	default:
		return nil, false
	}
	return layout, true
}

// allFields is the layout of %all, in which Slurm puts a space after each field that has a capital letter.
func allFields(fields format.Table[*group]) format.Layout[*group] {
	layout := fields.Lettered()
	for i := range layout {
		if layout[i].Field.Letter < 'a' {
			layout[i].Suffix = " " + layout[i].Suffix
		}
	}
	return layout
}

func (o *options) standardFormat() string {
	switch {
	case o.summarize:
		return "%9P %.5a %.10l %.16F %N"
	case o.perNode && o.Long:
		return "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
	case o.perNode:
		return "%9N %.6D %.9P %6t"
	case o.reasons && o.Long:
		return "%20E %12U %19H %6t %N"
	case o.reasons:
		return "%20E %9u %19H %N"
	case o.Long:
		return "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"
	}
	return "%9P %.5a %.10l %.6D %.6t %N"
}

// widenNames returns a standard layout with its columns of partitions and nodes wide enough for the lines.
func widenNames(layout format.Layout[*group], groups []*group) format.Layout[*group] {
	layout = slices.Clone(layout)
	var text []byte
	for i := range layout {
		if column := &layout[i]; column.Width > 0 && (column.Field.Letter == 'P' || column.Field.Letter == 'N') {
			for _, g := range groups {
				text = column.Field.Append(text[:0], g)
				column.Width = max(column.Width, len(text))
			}
		}
	}
	return layout
}

// parseOrder reads the sort keys, among which #P is the partitions' order in the configuration. Slurm passes
// over unknown keys in silence.
func parseOrder(o *options, fields format.Table[*group]) format.Order[*group] {
	keys := "#P,-t"
	switch {
	case o.Sort != nil:
		keys = *o.Sort
	case o.perNode:
		keys = "N"
	}
	keys = strings.ReplaceAll(strings.ReplaceAll(keys, "#-P", "-P"), "#P", "#")
	configured := field{Letter: '#', Compare: func(a, b *group) int { return cmp.Compare(a.position, b.position) }}
	order, _ := append(fields, configured).ParseOrder(keys)
	return order
}

func printJSON(c *cli.Command, list *wire.NodeList, groups []*group) error {
	lines := make([]slurmjson.NodeGroup, len(groups))
	for i, g := range groups {
		lines[i] = slurmjson.NodeGroup{Partition: list.Partitions[g.position], Nodes: g.nodes}
	}
	return slurmjson.NodeGroups(c, list, lines)
}
