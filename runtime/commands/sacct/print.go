package sacct

import (
	"fmt"

	"cluster/runtime/commands/format"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// printer turns dbd's reply into lines. It holds a job back until its steps have come, since the job's line
// adds up their usage.
type printer struct {
	*options
	out     *format.Printer[*row]
	started bool

	row       row // of the job that is held back, if row.job is set
	onlySteps bool
	steps     []model.Step
}

func (p *printer) part(part *wire.HistoryPart) error {
	if !p.started && !p.noHeader {
		p.out.Header()
	}
	p.started = true
	for i := range part.Entries {
		if err := p.entry(&part.Entries[i], &part.Cluster); err != nil {
			return fmt.Errorf("decode a record of the history: %w", err)
		}
	}
	return nil
}

func (p *printer) entry(entry *wire.HistoryEntry, cluster *wire.Cluster) error {
	if entry.Job == nil {
		p.steps = append(p.steps, model.Step{})
		_, err := p.steps[len(p.steps)-1].UnmarshalMsg(entry.Step)
		return err
	}
	p.finishJob()
	p.row, p.onlySteps = row{style: &p.style, cluster: cluster, index: entry.Index, job: new(model.Job)}, entry.OnlySteps
	_, err := p.row.job.UnmarshalMsg(entry.Job)
	return err
}

func (p *printer) finishJob() {
	r := &p.row
	if r.job == nil {
		return
	}
	for i := range p.steps {
		r.usage.Add(p.steps[i].Usage)
	}
	if !p.onlySteps {
		p.jobLines(r)
	}
	for i := range p.steps {
		r.step, r.usage = &p.steps[i], p.steps[i].Usage
		ended := r.step.Ended
		if r.step.State == model.Running {
			ended = 0
		}
		p.line(r, r.step.Started, ended)
	}
	r.job, p.steps = nil, p.steps[:0]
}

func (p *printer) jobLines(r *row) {
	array := r.job.Array
	if !p.expandArrays || array == nil || array.Task != model.NoTask {
		p.line(r, r.job.Started, r.job.Ended)
		return
	}
	for array.Task = range array.Waiting.All() {
		p.line(r, r.job.Started, r.job.Ended)
	}
}

func (p *printer) line(r *row, started, ended model.Time) {
	if p.truncate && started != 0 {
		if ended == 0 || ended > p.until() {
			ended = p.until()
		}
		if ended < p.request.From || started > ended {
			if r.step != nil {
				return // it lies outside the window
			}
			started = ended
		}
		started = max(started, p.request.From)
	}
	r.started, r.ended = started, ended
	p.out.Row(r)
}
