package squeue

import (
	"cmp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/listing"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// loadFailed puts Slurm's exact line before any detail. Portals such as batchspawner tell an outage from a
// lost job by how the message starts.
func loadFailed(err error) error {
	refusal := model.ErrorOf(err)
	text := "slurm_load_jobs error: " + refusal.Code.String()
	if refusal.Note != "" {
		text += "\nsqueue: error: " + refusal.Note
	}
	return cli.Raw(text)
}

// jobRow is a line of the table of jobs.
type jobRow struct {
	*model.Job
	in        *setting
	partition string
	tier      uint16     // of its partition, under --priority
	code      string     // of its state
	start     model.Time // actual or expected
}

func listJobs(c *cli.Command, o *options, q *query) error {
	if o.JSON {
		q.forecast = !o.onlyState
		return o.Run(c, func(*listing.Page) error { return printJobsJSON(c, o, q) })
	}
	fields := jobFields()
	layout := parseLayout(c, o, fields, "job", o.jobFormat())
	order, err := parseJobOrder(o, fields)
	if err != nil {
		return err
	}
	q.forecast = o.start || o.Sort != nil && strings.ContainsAny(*o.Sort, "Se") ||
		layout.Has("StartTime") || layout.Has("EndTime") || layout.Has("SchedNodes")
	return o.Run(c, func(page *listing.Page) error {
		list, err := loadJobs(c, o, q)
		if err != nil {
			return err
		}
		rows := jobRows(list.Jobs, newSetting(c, o, page, list.Cluster))
		if o.perPartition {
			if rows, err = splitPartitions(c, rows, o.partitions); err != nil {
				return err
			}
		}
		slices.SortFunc(rows, order)
		printer := listing.Start(page, layout)
		for _, row := range rows {
			printJob(printer, row, o.perTask)
		}
		return printer.Flush()
	})
}

func (o *options) jobFormat() string {
	switch {
	case o.start:
		return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
	case o.onlyState:
		return "%.18i %.2t"
	case o.Long:
		return "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
	}
	return "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
}

func loadJobs(c *cli.Command, o *options, q *query) (*wire.JobList, error) {
	all := &wire.JobList{}
	if q.nothing {
		return all, nil
	}
	request := &wire.ListJobs{Filter: q.filter, Hidden: o.all || o.onlyState, Forecast: q.forecast}
	// All of a long answer stays in use until it is printed, so collecting garbage meanwhile frees nothing.
	first, growFreely := true, sync.OnceFunc(func() { debug.SetGCPercent(800) })
	err := client.List(c.Client, request, func(part *wire.JobList) error {
		if first {
			all, first = part, false
		} else {
			growFreely()
			all.Jobs = append(all.Jobs, part.Jobs...)
		}
		return nil
	})
	// Only a single ID must exist. Clients that poll rely on a longer list never failing.
	if err == nil && len(q.filter.Jobs) == 1 && all.Known == 0 && !o.onlyState {
		err = model.CodeInvalidJobID.Err()
	}
	if err != nil {
		return nil, loadFailed(err)
	}
	all.Jobs = slices.DeleteFunc(all.Jobs, func(job *model.Job) bool { return !o.wanted(job) })
	if !o.JSON {
		all.Jobs = presentArrays(all.Jobs, o, q.filter.Jobs)
	}
	return all, nil
}

func jobRows(jobs []*model.Job, in *setting) []*jobRow {
	storage, rows := make([]jobRow, len(jobs)), make([]*jobRow, len(jobs))
	for i, job := range jobs {
		storage[i] = jobRow{
			Job: job, in: in, partition: job.Partition, code: job.ShownState().Code(), start: describe.StartTime(job, in.Now),
		}
		rows[i] = &storage[i]
	}
	return rows
}

// splitPartitions makes a row for each wanted partition that a job may run in.
func splitPartitions(c *cli.Command, rows []*jobRow, wanted []string) (split []*jobRow, err error) {
	cluster, err := loadNodes(c)
	if err != nil {
		return nil, err
	}
	tiers := map[string]uint16{}
	for _, info := range cluster.Partitions {
		tiers[info.Partition.Name] = info.Partition.PriorityTier
	}
	for _, row := range rows {
		for name := range strings.SplitSeq(row.partition, ",") {
			if wanted == nil || slices.Contains(wanted, name) {
				one := *row
				one.partition, one.tier = name, tiers[name]
				split = append(split, &one)
			}
		}
	}
	return split, nil
}

func printJob(printer *format.Printer[*jobRow], row *jobRow, perTask bool) {
	if !perTask || !waiting(row.Job) {
		printer.Row(row)
		return
	}
	for task := range row.Array.Waiting.All() {
		row.Array.Task = task
		printer.Row(row)
	}
	row.Array.Task = model.NoTask
}

func printJobsJSON(c *cli.Command, o *options, q *query) error {
	list, err := loadJobs(c, o, q)
	if err != nil {
		return err
	}
	slices.SortFunc(list.Jobs, compareIDs)
	if o.onlyState {
		return slurmjson.JobStates(c, list.Cluster, list.Jobs)
	}
	return slurmjson.Jobs(c, list.Cluster, list.Jobs)
}

// compareIDs keeps the tasks of an array together, in the order of their indexes, the waiting ones last.
func compareIDs(a, b *model.Job) int {
	if c := cmp.Compare(arrayID(a), arrayID(b)); c != 0 || a.Array == nil || b.Array == nil {
		return c
	}
	return cmp.Compare(a.Array.Task, b.Array.Task)
}

func arrayID(job *model.Job) model.JobID {
	if job.Array != nil {
		return job.Array.ID
	}
	return job.ID
}
