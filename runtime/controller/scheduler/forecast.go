package scheduler

import (
	"strings"

	"cluster/runtime/controller/admission"
	"cluster/runtime/model"
)

// Forecast is when and where a job would start if every job ran to its time limit.
type Forecast struct {
	Start     model.Time
	Partition string
	Shares    []model.Share
	NodeList  string
}

func foresee(in Input) *pass {
	p := newPass(in)
	p.forecasts = map[model.JobID]Forecast{}
	p.run()
	return p
}

// Foresee returns the places that the scheduler keeps for the queued jobs. A job that is too far back in its
// partition, or that waits for more than resources, has none.
func Foresee(in Input) map[model.JobID]Forecast { return foresee(in).forecasts }

// Try forecasts a job that is not queued, as if it were last in the queue, or tells why it could not start.
func Try(in Input, job *model.Job) (Forecast, model.Code) {
	p, code := foresee(in), model.CodePartitionConfig
	for name := range strings.SplitSeq(job.Partition, ",") {
		partition := p.site.Partition(name)
		if partition == nil || !partition.State.Schedules() {
			continue
		}
		c := p.candidate(p.frontOf(partition), job)
		if c.demand == nil {
			continue
		}
		if _, code = admission.Limits(partition, job, c.demand, p.InGroups); code != model.CodeOK {
			continue
		}
		code = model.CodeNodeUnavailable
		from := max(p.Now, job.Spec.Begin)
		if c.reservation != nil {
			from = max(from, c.reservation.Start)
		}
		if start, shares := p.earliest(&c, from); shares != nil {
			p.book(&c, start, shares)
		} else if start, shares = p.earliest(&c, from+1); shares != nil { // only overdue jobs are in its way
			p.book(&c, start, shares)
		}
	}
	if forecast, found := p.forecasts[job.ID]; found {
		return forecast, model.CodeOK
	}
	return Forecast{}, code
}
