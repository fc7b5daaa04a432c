package sacct

import (
	"io"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/history"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
)

func (o *options) printTable(c *cli.Command, report *format.Report[*row]) error {
	out := format.NewPrinter(c.Stdout, report)
	if !o.noHeader {
		out.Header()
	}
	r, printed := new(row), false
	err := history.Each(c.Client, &o.request, func(entry *history.Entry) error {
		printed = true
		o.eachLine(r, entry, !entry.OnlySteps, out.Row)
		return nil
	})
	if err == nil || printed {
		if flushErr := out.Flush(); err == nil {
			return flushErr
		}
	}
	return err
}

// eachLine makes r each of the lines of a job in turn, and hands it to use.
func (o *options) eachLine(r *row, entry *history.Entry, ofJob bool, use func(*row)) {
	job := &entry.Job
	*r = row{style: &o.style, cluster: entry.Cluster, index: entry.Index, job: job, usage: entry.Usage()}
	o.setTimes(r, job.Started, job.Ended)
	if array := job.Array; ofJob && o.expandArrays && array != nil && array.Task == model.NoTask {
		for array.Task = range array.Waiting.All() {
			use(r)
		}
	} else if ofJob {
		use(r)
	}
	for i := range entry.Steps {
		r.step, r.usage = &entry.Steps[i], entry.Steps[i].Usage
		ended := r.step.Ended
		if r.step.State == model.Running {
			ended = 0
		}
		if o.setTimes(r, r.step.Started, ended) {
			use(r)
		}
	}
}

// setTimes applies --truncate. It reports false if that leaves nothing of the time.
func (o *options) setTimes(r *row, started, ended model.Time) (inWindow bool) {
	inWindow = true
	if o.truncate && started != 0 {
		if ended == 0 || ended > o.until() {
			ended = o.until()
		}
		if ended < o.request.From || started > ended {
			started, inWindow = ended, false
		}
		started = max(started, o.request.From)
	}
	r.started, r.ended = started, ended
	return inWindow
}

func (o *options) printJSON(c *cli.Command) error {
	o.expandArrays = false
	names, r := map[model.UID]string{}, new(row)
	return slurmjson.History(c, func(yield func(*slurmjson.PastJob) bool) error {
		return history.Each(c.Client, &o.request, func(entry *history.Entry) error {
			var past *slurmjson.PastJob
			o.eachLine(r, entry, true, func(r *row) {
				run := r.pastRun()
				if by := r.cancelledBy(); by != nil {
					run.CancelledBy = userName(c, names, *by)
				}
				if r.step != nil {
					past.Steps = append(past.Steps, run)
				} else {
					past = &slurmjson.PastJob{PastRun: run, Cluster: r.cluster, Job: r.job, Planned: r.planned(), Files: r.files()}
				}
			})
			if !yield(past) {
				return io.ErrClosedPipe
			}
			return nil
		})
	})
}

func userName(c *cli.Command, known map[model.UID]string, uid model.UID) string {
	if known[uid] == "" {
		known[uid] = uid.String()
		if users, err := c.Users(uid.String()); err == nil && users[0].User != "" {
			known[uid] = users[0].User
		}
	}
	return known[uid]
}

func (r *row) pastRun() slurmjson.PastRun {
	run := slurmjson.PastRun{
		Step: r.step, State: r.state(), Exit: r.exit(), Started: r.started, Ended: r.ended,
		Elapsed: r.elapsed(), Suspended: r.suspended(), Usage: r.usage, Held: r.allocated(),
	}
	if r.step != nil {
		run.Layout = string(appendLayout(nil, r))
	}
	return run
}

// files returns the job's standard streams, as patterns and then expanded.
func (r *row) files() (files [2]model.IO) {
	patterns := streams(r.job)
	for i, expand := range [...]bool{false, true} {
		path := func(pattern string) string { return string(appendPath(nil, r.job, pattern, expand)) }
		files[i] = model.IO{Stdin: path(patterns.Stdin), Stdout: path(patterns.Stdout), Stderr: path(patterns.Stderr)}
	}
	return files
}
