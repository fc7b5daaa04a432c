package scheduler

import (
	"cmp"
	"slices"

	"cluster/runtime/controller/placement"
	"cluster/runtime/model"
)

// exactTries is how many moments are tried one by one for a job, before the search starts to skip.
const exactTries = 64

// earliest finds the first moment, from some time on, at which a job fits for its whole limit.
func (p *pass) earliest(c *candidate, from model.Time) (model.Time, []model.Share) {
	var moments []model.Time
	for tries := 0; ; tries++ {
		start, ok := p.lowerBound(c, from)
		if !ok {
			return 0, nil
		}
		if shares := p.fitAt(c, start, c.limit); shares != nil {
			return start, shares
		}
		if tries == 0 {
			moments = p.openings(c, start)
		}
		next, _ := slices.BinarySearch(moments, start+1)
		if next == len(moments) {
			return 0, nil
		}
		from = moments[min(next+1<<(tries/exactTries)-1, len(moments)-1)] // the last is always tried
	}
}

// roomy returns the nodes that have room for the job's least share from start until end, by position, or
// nil if they are too few or too full between them. It spares most calls of the much slower placement.
func (p *pass) roomy(c *candidate, start, end model.Time) []bool {
	p.fits = append(p.fits[:0], make([]bool, len(p.site.Nodes))...)
	nodes, cpus := 0, 0
	for i, least := range p.leastOf(c) {
		if least.CPUs == 0 {
			continue
		}
		position := c.front.partition.Members[i]
		if free := p.future.node(position).room(p.site.Nodes[position], least, start, end); free > 0 {
			p.fits[position], nodes, cpus = true, nodes+1, cpus+free
		}
	}
	if nodes < c.demand.MinNodes() || cpus < c.job.Requested.CPUs {
		return nil
	}
	return p.fits
}

func (p *pass) leastOf(c *candidate) []placement.Least {
	if c.least == nil {
		c.least = make([]placement.Least, len(c.front.partition.Members))
		for i, position := range c.front.partition.Members {
			if p.inService(position) && (c.reservation == nil || c.reservation.Offers(position)) {
				c.least[i] = c.demand.Least(position)
			}
		}
	}
	return c.least
}

// lowerBound returns the time by which enough nodes have each had an opening for the job's least share.
func (p *pass) lowerBound(c *candidate, from model.Time) (model.Time, bool) {
	openings := make([]model.Time, 0, len(c.front.partition.Members))
	for i, least := range p.leastOf(c) {
		if position := c.front.partition.Members[i]; least.CPUs > 0 {
			openings = append(openings, p.future.node(position).opening(p.site.Nodes[position], least, from, c.limit))
		}
	}
	need := c.demand.MinNodes()
	if len(openings) < need {
		return 0, false
	}
	if need == 1 {
		return slices.Min(openings), true
	}
	slices.Sort(openings)
	return openings[need-1], true
}

// openings lists the moments after some time at which something that the job could use comes free, and at
// which its nodes have enough free CPUs between them.
func (p *pass) openings(c *candidate, after model.Time) (moments []model.Time) {
	type change struct {
		at    model.Time
		freed int
	}
	var changes []change
	free := 0
	for i, least := range p.leastOf(c) {
		if least.CPUs == 0 {
			continue
		}
		position := c.front.partition.Members[i]
		levels := *p.future.node(position)
		levels = levels[levels.at(after):]
		free += p.site.Nodes[position].CPUs - levels[0].cpus
		for j := 1; j < len(levels); j++ {
			changes = append(changes, change{levels[j].from, levels[j-1].cpus - levels[j].cpus})
		}
	}
	for _, license := range c.job.Requested.Licenses {
		for _, level := range *p.future.license(license.Name) {
			changes = append(changes, change{at: level.from})
		}
	}
	for _, r := range p.View.Reservations {
		changes = append(changes, change{at: r.End})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	for i, change := range changes {
		free += change.freed
		if last := i == len(changes)-1; change.at > after && (last || changes[i+1].at != change.at && free >= c.job.Requested.CPUs) {
			moments = append(moments, change.at)
		}
	}
	return moments
}
