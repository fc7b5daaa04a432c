// Package squeue is the command that lists jobs and steps.
package squeue

import (
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/listing"
	"cluster/runtime/wire"
)

// Main runs squeue and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes the options and fields.
func Manual() cli.Manual {
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{
		listing.FieldList("Fields of jobs", jobFields()),
		listing.FieldList("Fields of steps", stepFields()),
	}}
}

func run(c *cli.Command) error {
	o, err := parseOptions(c)
	if err != nil {
		return err
	}
	q, err := newQuery(c, o)
	if err != nil {
		return err
	}
	if o.wantSteps {
		return listSteps(c, o, q)
	}
	return listJobs(c, o, q)
}

// setting is what the rows of one table have in common.
type setting struct {
	describe.Clock
	cluster        wire.Cluster
	unit           describe.Unit
	taskListLimit  int
	expandPatterns bool
}

func newSetting(c *cli.Command, o *options, page *listing.Page, cluster wire.Cluster) *setting {
	s := &setting{
		Clock: page.Clock, cluster: cluster, taskListLimit: describe.TaskListLimit(c.Getenv),
		expandPatterns: o.expandPatterns,
	}
	if o.NoConvert {
		s.unit = describe.NoConvert
	}
	return s
}

// parseLayout reads the format that was asked for, or else standard. As in Slurm, an unknown field gets a
// complaint, and the table is printed without it.
func parseLayout[R any](c *cli.Command, o *options, fields format.Table[R], kind, standard string) format.Layout[R] {
	var layout format.Layout[R]
	var invalid []string
	switch {
	case o.Letters != nil && *o.Letters == "%all":
		layout = fields.Lettered()
		if o.wantSteps {
			layout[len(layout)-1].Suffix = "|"
		}
	case o.Letters != nil:
		layout, invalid = fields.ParseLetters(*o.Letters)
	case o.Names != nil:
		layout, invalid = fields.ParseNames(*o.Names)
	default:
		layout, invalid = fields.ParseLetters(standard)
	}
	for _, field := range invalid {
		c.Errorf("Invalid %s format specification: %s", kind, field)
	}
	return layout
}
