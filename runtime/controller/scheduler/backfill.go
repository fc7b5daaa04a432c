package scheduler

import (
	"sort"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/model"
)

// waiter is a job, or some tasks of an array, that later jobs must not delay.
type waiter struct {
	job   *model.Job
	front *front
	count int
}

// maxPlaces is how many waiting jobs of a partition get a place in the future, and with it an expected
// start. Finding one costs time for each node, so a large partition gets fewer.
func maxPlaces(f *front) int { return min(max(100_000/max(len(f.partition.Members), 1), 16), 500) }

// wait tells why a job does not start now, and keeps its turn if it only needs time to pass.
func (p *pass) wait(c *candidate, count int) admission.Verdict {
	if verdict := p.checkService(c); verdict.Reason != model.ReasonNone {
		return verdict
	}
	verdict := p.checkReserved(c)
	switch {
	case verdict.Reason != model.ReasonNone:
	case !p.licensesFit(c, p.Now, c.shortest()):
		verdict.Reason = model.ReasonLicenses
	case c.front.blocked:
		verdict.Reason = model.ReasonPriority
	default:
		verdict.Reason, c.front.blocked = model.ReasonResources, true
		if p.Depth == 0 {
			p.block(c)
		}
	}
	p.postpone(c.front, c.job, count)
	return verdict
}

// block keeps the nodes that a job could use from all later jobs, where there is no backfill.
func (p *pass) block(c *candidate) {
	for _, position := range c.front.partition.Members {
		p.reserved[position] = p.reserved[position] || c.demand.CouldUse(position)
	}
}

func (p *pass) postpone(f *front, job *model.Job, count int) {
	f.passed++
	if qos := p.site.Accounts.QOS(job.QOS()); qos == nil || qos.Flags&model.NoReserve == 0 {
		p.waiting = append(p.waiting, waiter{job: job, front: f, count: count})
	}
	if p.forecasts != nil {
		for p.placeNext() != 0 {
		}
		f.closed = f.placed >= maxPlaces(f)
	} else if f.blocked {
		f.closed = f.passed > p.Depth || !p.preempts() && p.freeCPUs(f) == 0
	}
}

// fitNow returns shares on which a job can start now without delaying any ahead of it, or nil. It may
// shorten the job's limit towards its --time-min.
func (p *pass) fitNow(c *candidate) []model.Share {
	if c.noRoom || c.tooLong != 0 && c.shortest() >= c.tooLong {
		return nil
	}
	shares := c.demand.Place(c.within(p.free))
	if c.noRoom = shares == nil || !placement.LicensesFree(p.site.Settings.Licenses, p.licenses, c.job.Requested.Licenses); c.noRoom {
		return nil
	}
	if len(p.waiting) == 0 && !p.future.planned && len(p.View.Reservations) == 0 {
		return shares
	}
	// Each new place only takes room away, so those after the first that is in the way need not be found.
	end := p.Now.Add(c.shortest())
	for start := p.Now; start != 0; start = p.placeNext() {
		if start >= end {
			continue
		}
		if shares = p.fitAt(c, p.Now, c.shortest()); shares == nil {
			c.tooLong = c.shortest()
			return nil
		}
	}
	if c.shortest() == c.limit {
		return shares
	}
	return p.stretch(c)
}

// stretch gives a job that fits for its --time-min as many more minutes as there is room for.
func (p *pass) stretch(c *candidate) []model.Share {
	if shares := p.fitAt(c, p.Now, c.limit); shares != nil {
		return shares
	}
	least := c.shortest()
	more := sort.Search(int((c.limit-least)/model.Minute), func(minutes int) bool {
		return p.fitAt(c, p.Now, least+model.Duration(minutes+1)*model.Minute) == nil
	})
	c.limit = least + model.Duration(more)*model.Minute
	return p.fitAt(c, p.Now, c.limit)
}

// free is the cluster as it is now.
func (p *pass) free(position int) *model.NodeUse {
	if !p.up(position) || len(p.reserved) > 0 && p.reserved[position] {
		return nil
	}
	return p.use(position)
}

// fitAt places a job for a span of time, beside everything that runs or has a place during it.
func (p *pass) fitAt(c *candidate, start model.Time, length model.Duration) []model.Share {
	end := start.Add(length)
	roomy, empty := p.roomy(c, start, end), new(model.NodeUse)
	if roomy == nil || !p.licensesFit(c, start, length) {
		return nil
	}
	return c.demand.Place(func(position int) *model.NodeUse {
		actual := empty
		if start == p.Now {
			actual = p.free(position)
		}
		if actual == nil || !roomy[position] || p.barring(c, position, start, end) != nil {
			return nil
		}
		return p.future.node(position).peak(start, end).over(p.site.Nodes[position], actual)
	})
}

func (p *pass) licensesFit(c *candidate, start model.Time, length model.Duration) bool {
	for _, license := range c.job.Requested.Licenses {
		used := int64(p.future.license(license.Name).peak(start, start.Add(length)).cpus)
		if start == p.Now {
			used = max(used, placement.LicenseCount(p.licenses, license.Name))
		}
		for _, r := range p.View.Reservations {
			if r != c.reservation && r.During(start, start.Add(length)) {
				used += placement.LicenseCount(r.Licenses, license.Name)
			}
		}
		if used+license.Count > placement.LicenseCount(p.site.Settings.Licenses, license.Name) {
			return false
		}
	}
	return true
}

// placeNext gives the next waiting job a place, and returns its start, or zero if none is left to place.
func (p *pass) placeNext() model.Time {
	for len(p.waiting) > 0 {
		w := &p.waiting[0]
		if w.count > 0 && w.front.placed < maxPlaces(w.front) {
			c := p.candidate(w.front, w.job)
			if start := p.place(&c, p.Now+1); start != 0 {
				w.count--
				w.front.placed++
				return start
			}
		}
		p.waiting = p.waiting[1:]
	}
	return 0
}

// place books a job's earliest start from some time on, and returns it, or zero if it has none.
func (p *pass) place(c *candidate, from model.Time) model.Time {
	if verdict, _ := p.obstacle(c); verdict.Reason != model.ReasonNone {
		return 0
	}
	c.limit = c.shortest()
	start, shares := p.earliest(c, from)
	if shares == nil {
		return 0
	}
	p.future.planned = true
	p.book(c, start, shares)
	if p.preempts() {
		p.making.keep(p.positions(shares), booking{job: c.job, start: start})
	}
	return start
}

func (p *pass) book(c *candidate, start model.Time, shares []model.Share) {
	p.future.book(booking{job: c.job, shares: shares, start: start, end: start.Add(min(c.limit, horizon))})
	if old, found := p.forecasts[c.job.ID]; p.forecasts != nil && (!found || start < old.Start) {
		p.forecasts[c.job.ID] = Forecast{
			Start: start, Partition: c.front.partition.Name, Shares: shares, NodeList: p.site.HostList(p.positions(shares)),
		}
	}
}
