package scheduler

import (
	"cmp"
	"slices"
	"sort"

	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// making is what a pass has done about preemption.
type making struct {
	claims map[int][]claim                   // by position: shares of jobs that start, or will once their victims have left
	chosen map[model.JobID]model.PreemptMode // the victims of this pass
	places map[int][]booking                 // by position: the places of jobs that wait
}

type claim struct {
	job   *model.Job
	share *model.Share
}

func (m *making) claim(job *model.Job, positions []int, shares []model.Share) {
	if m.claims == nil {
		m.claims = map[int][]claim{}
	}
	for i, position := range positions {
		m.claims[position] = append(m.claims[position], claim{job, &shares[i]})
	}
}

// keep notes a waiting job's place, which those that preempt must leave free too.
func (m *making) keep(positions []int, place booking) {
	if m.places == nil {
		m.places = map[int][]booking{}
	}
	for _, position := range positions {
		m.places[position] = append(m.places[position], place)
	}
}

// victim is a job whose resources another could have.
type victim struct {
	job   *model.Job
	mode  model.PreemptMode
	grace model.Duration
	spent bool // it is leaving or lending already, so taking from it costs nothing more
	tier  uint16
}

func (p *pass) preempts() bool { return p.site.Settings.PreemptType != model.PreemptNever }

// reclaim resumes the jobs whose lent CPUs are free again, and keeps the CPUs of the others for them.
func (p *pass) reclaim() {
	for job := range p.View.Lenders() {
		free := true
		for i := range job.Shares {
			if position, found := p.site.Position(job.Shares[i].Node); found && !job.Shares[i].Released {
				use := *p.use(position)
				free = free && !use.CPUs.Overlaps(job.Shares[i].CPUs)
				use.CPUs = use.CPUs.Union(job.Shares[i].CPUs)
				p.used[position] = &use
			}
		}
		if free {
			p.plan.Reclaim = append(p.plan.Reclaim, job.Attempt())
		}
	}
}

// victimOf tells whether, and how, a job may take the resources of an active one.
func (p *pass) victimOf(c *candidate, other *model.Job) (v victim, ok bool) {
	v = victim{job: other, mode: model.PreemptCancel, spent: true}
	if mode, chosen := p.making.chosen[other.ID]; other.Completing || chosen && mode != model.PreemptSuspend ||
		other.Preemption != nil && !other.Lends() {
		return v, true
	}
	settings, partition := p.site.Settings, p.site.Partition(other.Partition)
	if partition == nil || other.Spec.Reservation != c.job.Spec.Reservation ||
		slices.Contains(p.plan.Reclaim, other.Attempt()) {
		return v, false
	}
	v.mode, v.grace, v.tier = partition.PreemptMode, partition.GraceTime, partition.PriorityTier
	ok = c.front.partition.PriorityTier > partition.PriorityTier
	if settings.PreemptType == model.PreemptByQOS {
		ok, v.mode, v.grace = p.Policy.Preemption(c.job, other)
	}
	v.mode = cmp.Or(v.mode, settings.PreemptMode)
	if _, chosen := p.making.chosen[other.ID]; chosen || other.Lends() {
		v.mode = model.PreemptSuspend
		return v, ok
	}
	v.spent = false
	if v.mode == model.PreemptSuspend {
		return v, ok && other.State == model.Running
	}
	return v, ok && v.mode > model.PreemptOff && p.Now.Sub(other.Started) >= settings.PreemptExemptTime
}

// victims lists the jobs that could make way, the cheapest first.
func (p *pass) victims(c *candidate) (victims []victim) {
	seen := map[model.JobID]bool{}
	for i, least := range p.leastOf(c) {
		if least.CPUs == 0 {
			continue
		}
		for other := range p.View.JobsOn(p.site.Nodes[c.front.partition.Members[i]].Name) {
			if seen[other.ID] {
				continue
			}
			seen[other.ID] = true
			if v, ok := p.victimOf(c, other); ok {
				victims = append(victims, v)
			}
		}
	}
	slices.SortFunc(victims, func(a, b victim) int {
		if a.spent != b.spent && a.spent {
			return -1
		} else if a.spent != b.spent {
			return 1
		}
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.job.Priority, b.job.Priority),
			cmp.Compare(b.job.Started, a.job.Started), cmp.Compare(b.job.ID, a.job.ID))
	})
	return victims
}

// fitWithout places a job as if some victims had made way, on the nodes that open accepts.
func (p *pass) fitWithout(c *candidate, victims []victim, open func(position int) bool) []model.Share {
	gone, licenses := map[model.JobID]model.PreemptMode{}, p.licenses
	for _, v := range victims {
		if gone[v.job.ID] = v.mode; v.mode != model.PreemptSuspend {
			licenses = placement.AddLicenses(licenses, v.job.Requested.Licenses, -1)
		}
	}
	if !placement.LicensesFree(p.site.Settings.Licenses, licenses, c.job.Requested.Licenses) {
		return nil
	}
	return c.demand.Place(c.within(func(position int) *model.NodeUse {
		if !open(position) || p.barring(c, position, p.Now, p.Now.Add(c.limit)) != nil {
			return nil
		}
		return p.besidePlaces(c, position, p.useWithout(position, gone))
	}))
}

// besidePlaces raises a node's use to what the jobs ahead need of it before a job's limit is up. The places
// of jobs that it could preempt anyway are not in its way.
func (p *pass) besidePlaces(c *candidate, position int, use *model.NodeUse) *model.NodeUse {
	end := p.Now.Add(c.limit)
	first := end
	for _, place := range p.making.places[position] {
		if place.start < first && !p.outranks(c.job, place.job) {
			first = place.start
		}
	}
	if first == end {
		return use
	}
	return p.future.node(position).peak(first, end).over(p.site.Nodes[position], use)
}

// outranks reports whether a job could preempt one that is ahead of it in the queue. Under preemption by
// partition no such job is ahead.
func (p *pass) outranks(job, ahead *model.Job) bool {
	if p.site.Settings.PreemptType != model.PreemptByQOS {
		return false
	}
	may, _, _ := p.Policy.Preemption(job, ahead)
	return may
}

// enough returns how many of the victims must make way for a job, or zero if that is no help.
func (p *pass) enough(c *candidate, victims []victim) int {
	count := sort.Search(len(victims)+1, func(n int) bool { return p.fitWithout(c, victims[:n], p.up) != nil })
	if count > len(victims) {
		return 0
	}
	return count
}

func (p *pass) useWithout(position int, gone map[model.JobID]model.PreemptMode) *model.NodeUse {
	node, use := p.site.Nodes[position], model.NodeUse{}
	for job := range p.View.JobsOn(node.Name) {
		share := job.Shares[model.ShareOn(job.Shares, node.Name)]
		if mode, found := gone[job.ID]; found && mode != model.PreemptSuspend {
			continue
		} else if found {
			share.CPUs = nil
		}
		use = placement.Occupy(node, use, &share, placement.HolderOf(job))
	}
	for _, claim := range p.making.claims[position] {
		use = placement.Occupy(node, use, claim.share, placement.HolderOf(claim.job))
	}
	if use.CPUs.Count() == 0 && use.Gres == nil {
		use.Jobs = 0 // only suspended jobs' memory is left, so even an exclusive job may come
	}
	return &use
}

// makeRoom preempts for a job. It returns shares if suspending is enough, so that the job starts at once,
// and otherwise reports whether the job now only has to wait for its victims to leave.
func (p *pass) makeRoom(c *candidate) (shares []model.Share, claimed bool) {
	if !c.noRoom || c.noVictims != 0 && c.limit >= c.noVictims {
		return nil, false
	}
	victims := p.victims(c)
	count := p.enough(c, victims)
	if count > 0 && len(p.waiting) > 0 {
		for p.placeNext() != 0 {
		}
		count = p.enough(c, victims)
	}
	if count == 0 {
		c.noVictims = c.limit
		if len(victims) == 0 {
			c.noVictims = model.Second
		}
		return nil, false
	}
	victims, shares = p.spare(c, victims[:count])
	if !slices.ContainsFunc(victims, func(v victim) bool { return !v.spent || v.job.Preemption != nil || p.making.chosen[v.job.ID] != 0 }) {
		return nil, false // it waits for jobs that are ending anyway, as any job does
	}
	tres := model.TotalOf(shares)
	tres.Licenses = c.job.Requested.Licenses
	if verdict, _ := p.Policy.Check(c.job, c.front.partition, tres, c.limit); verdict.Reason != model.ReasonNone {
		return nil, false
	}
	waits := slices.ContainsFunc(victims, func(v victim) bool { return v.mode != model.PreemptSuspend })
	p.choose(c, victims, waits)
	if !waits {
		return shares, false
	}
	positions := p.positions(shares)
	for _, position := range positions {
		p.reserved[position] = true
	}
	p.making.claim(c.job, positions, shares)
	p.Policy.Take(c.job, c.front.partition, tres, c.limit)
	p.decided[c.job.ID], p.shares = true, p.shares+len(shares)
	return nil, true
}

// spare settles on nodes, and drops every victim that the job can do without there, the dearest first.
func (p *pass) spare(c *candidate, victims []victim) ([]victim, []model.Share) {
	shares := p.fitWithout(c, victims, p.up)
	positions := p.positions(shares)
	chosen := func(position int) bool { _, found := slices.BinarySearch(positions, position); return found }
	victims = slices.DeleteFunc(victims, func(v victim) bool {
		return len(v.job.Requested.Licenses) == 0 && !slices.ContainsFunc(p.positions(v.job.Shares), chosen)
	})
	for i := len(victims) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(victims), i, i+1)
		if other := p.fitWithout(c, fewer, chosen); other != nil {
			victims, shares = fewer, other
		}
	}
	return victims, shares
}

// choose adds victims to the plan. Those to be suspended run on while the job waits for others.
func (p *pass) choose(c *candidate, victims []victim, waits bool) {
	if p.making.chosen == nil {
		p.making.chosen = map[model.JobID]model.PreemptMode{}
	}
	for _, v := range victims {
		if !v.spent && (!waits || v.mode != model.PreemptSuspend) {
			p.making.chosen[v.job.ID] = v.mode
			p.plan.Victims = append(p.plan.Victims, state.Victim{Attempt: v.job.Attempt(), For: c.job.ID, Mode: v.mode, Grace: v.grace})
		}
	}
}
