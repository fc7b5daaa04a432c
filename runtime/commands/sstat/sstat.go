// Package sstat is the command that shows what running steps have used so far.
package sstat

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/commands/listing"
	"cluster/runtime/commands/usagefields"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	// nodesAtOnce bounds the requests that are open together.
	nodesAtOnce = 64
	// nodePatience is how long a node that does not answer is tried.
	nodePatience = 3 * time.Second
)

type options struct {
	jobs, formats                                      []string
	parsable                                           format.Parsable
	allSteps, perNode, noConvert, noHeader, helpFormat bool
}

func table() *getopt.Table[options] {
	type o = *options
	return &getopt.Table[options]{Options: []getopt.Option[options]{
		{Short: 'j', Long: "jobs", Arg: "LIST", Help: "the steps, as JOB[.STEP]; by default a job's lowest; the list may also be the operand",
			Set: func(o o, v string) error { o.jobs = append(o.jobs, listing.Split(v)...); return nil }},
		{Short: 'a', Long: "allsteps", Help: "all running steps of those jobs", Set: func(o o, _ string) error { o.allSteps = true; return nil }},
		{Short: 'o', Long: "format fields", Arg: "LIST", Help: "the fields to print, each NAME[%[-]WIDTH]",
			Set: func(o o, v string) error { o.formats = append(o.formats, v); return nil }},
		{Short: 'i', Long: "pidformat", Help: "list the processes on each node",
			Set: func(o o, _ string) error {
				o.formats, o.perNode = append(o.formats, "JobID,Nodelist,Pids"), true
				return nil
			}},
		{Long: "noconvert", Help: "print sizes in bytes", Set: func(o o, _ string) error { o.noConvert = true; return nil }},
		{Short: 'n', Long: "noheader", Help: "print no header", Set: func(o o, _ string) error { o.noHeader = true; return nil }},
		{Short: 'p', Long: "parsable", Help: "put | after each field", Set: func(o o, _ string) error { o.parsable = format.Terminated; return nil }},
		{Short: 'P', Long: "parsable2", Help: "put | between fields", Set: func(o o, _ string) error { o.parsable = format.Separated; return nil }},
		{Short: 'e', Long: "helpformat", Help: "list the fields", Set: func(o o, _ string) error { o.helpFormat = true; return nil }},
		{Short: 'v', Long: "verbose", Refused: "there is nothing more to report"},
		{Short: 'h', Long: "help", Help: "print this help", Show: getopt.ShowHelp},
		{Long: "usage", Help: "print a short summary of the options", Show: getopt.ShowUsage},
		{Short: 'V', Long: "version", Help: "print the version", Show: getopt.ShowVersion},
	}}
}

// Main runs sstat and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(run(c)) }

// Manual describes the options and fields.
func Manual() cli.Manual {
	list := cli.List{Title: "Fields", Columns: []string{"Name", "Meaning"}}
	for _, doc := range fields().Docs() {
		list.Rows = append(list.Rows, []string{"`" + doc.Name + "`", doc.Help})
	}
	return cli.Manual{Options: table().Describe(), Lists: []cli.List{list}}
}

func run(c *cli.Command) error {
	var o options
	operands, err := cli.Parse(c, table(), &o)
	if err != nil {
		return err
	} else if o.helpFormat {
		_, err := io.WriteString(c.Stdout, fields().ReportHelp())
		return err
	}
	refs, err := parseRefs(append(o.jobs, listing.Split(strings.Join(operands, ","))...))
	if err != nil {
		return err
	}
	report, err := fields().ParseReport(cmp.Or(strings.Join(o.formats, ","), defaultFormat))
	if err != nil {
		return err
	}
	report.Parsable = o.parsable
	printer := format.NewPrinter(c.Stdout, &report)
	if !o.noHeader {
		printer.Header()
	}
	for _, ref := range refs {
		if err := cmp.Or(printer.Flush(), o.show(c, ref, printer)); err != nil {
			return err
		}
	}
	return printer.Flush()
}

func parseRefs(texts []string) (refs []model.JobRef, err error) {
	for _, text := range texts {
		ref, err := model.ParseJobRef(text)
		if err != nil {
			return nil, cli.Fatal("Bad job/step specified: " + text)
		}
		refs = append(refs, ref)
	}
	if refs == nil {
		return nil, errors.New("You didn't give me any jobs to stat.") //nolint:staticcheck,revive // Slurm's wording
	}
	return refs, nil
}

// show prints the steps that a reference means. As in Slurm, that there are none does not fail the command.
func (o *options) show(c *cli.Command, ref model.JobRef, printer *format.Printer[*row]) error {
	var jobs []wire.JobSteps
	known := 0
	err := client.List(c.Client, &wire.ListSteps{Filter: model.JobFilter{Jobs: []model.JobRef{ref}}}, func(part *wire.StepList) error {
		jobs, known = append(jobs, part.Jobs...), known+part.Known
		return nil
	})
	// The ID of an array is also that of one of its tasks, which is then the one meant.
	if i := slices.IndexFunc(jobs, func(j wire.JobSteps) bool { return j.Job.ID == ref.ID }); i >= 0 && ref.Tasks == nil {
		jobs = jobs[i : i+1]
	}
	switch {
	case err != nil:
		return err
	case len(jobs) == 0 && ref.Step != nil:
		c.Errorf("StepId=%s.%s not found running.", ref.ID, ref.Step)
	case known == 0:
		c.Errorf("couldn't get steps for job %s", ref.ID)
	case len(jobs) == 0:
		c.Errorf("No steps running for job %s", ref.ID)
	}
	for _, job := range jobs {
		steps := job.Steps[:1]
		if o.allSteps { // the script first
			steps = slices.SortedStableFunc(slices.Values(job.Steps), func(a, b *model.Step) int { return cmp.Compare(int32(a.ID), int32(b.ID)) })
		}
		for _, step := range steps {
			for _, r := range o.measure(c, job.Job, step) {
				printer.Row(r)
			}
		}
	}
	return nil
}

// measure asks the nodes of a step, and returns its line, or one for each node.
func (o *options) measure(c *cli.Command, job *model.Job, step *model.Step) (rows []*row) {
	measures, failures := ask(c.Client, step)
	var nodes []string
	for i, measure := range measures {
		node := step.Shares[i].Node
		if err := failures[i]; err != nil {
			if model.CodeOf(err) != model.CodeAlreadyDone {
				c.Errorf("problem getting the usage of StepId=%s.%s on %s: %v", job.ID, step.ID, node, err)
			}
			continue
		}
		if o.perNode || rows == nil {
			rows = append(rows, &row{Source: usagefields.Source{NoConvert: o.noConvert, PlainTransfers: true}, job: job, step: step, nodes: node})
		}
		r := rows[len(rows)-1]
		r.Tasks, r.pids = r.Tasks.Plus(measure.Tasks), append(r.pids, measure.PIDs...)
		nodes = append(nodes, node)
	}
	if !o.perNode && rows != nil {
		rows[0].nodes = hostlist.Compress(nodes)
	}
	return rows
}

// ask returns the answer or the error of each of a step's nodes.
func ask(patient *client.Client, step *model.Step) ([]wire.StepMeasure, []error) {
	c := *patient
	c.Patience = min(c.Patience, nodePatience)
	measures, failures := make([]wire.StepMeasure, len(step.Shares)), make([]error, len(step.Shares))
	var asking sync.WaitGroup
	turns := make(chan struct{}, nodesAtOnce)
	for i := range step.Shares {
		turns <- struct{}{}
		asking.Go(func() {
			var call *client.Call
			if call, failures[i] = c.OpenOn(step.Shares[i].Node, &wire.MeasureStep{Attempt: step.Attempt, Step: step.ID}, &measures[i]); failures[i] == nil {
				call.Close()
			}
			<-turns
		})
	}
	asking.Wait()
	return measures, failures
}
