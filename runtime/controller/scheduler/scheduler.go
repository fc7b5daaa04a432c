// Package scheduler decides which queued jobs start, and which running ones make way. It is a pure function
// of a view of the state.
//
// Jobs are taken in order of priority. One that has to wait is given a place in the future, and a later one
// starts now only if, running to its time limit, it leaves those places free. Places are worked out only
// once a later job could take advantage, so a pass over a full or uniform queue plans nothing.
package scheduler

import (
	"cmp"
	"container/heap"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/priority"
	"cluster/runtime/controller/site"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// maxShares bounds a plan, and with it the log entry and the time for which Apply holds up other commands.
const maxShares = 2048

// DefaultDepth is how many waiting jobs of a partition a pass looks past.
const DefaultDepth = 2000

// Link is the state of the controller's connection to a node.
type Link uint8

// A node that has only just lost its connection is worth waiting for.
const (
	LinkUp Link = iota
	LinkRecent
	LinkLost
)

// Policy is the accounts' part in one pass.
type Policy interface {
	Standing(job *model.Job) model.Standing
	// Check tests the limits. wholeClass says that no job of this user, account and QOS could pass.
	Check(job *model.Job, partition *site.Partition, tres model.TRES, limit model.Duration) (verdict admission.Verdict, wholeClass bool)
	// Take counts a start.
	Take(job *model.Job, partition *site.Partition, tres model.TRES, limit model.Duration)
	Preemption(job, victim *model.Job) (may bool, mode model.PreemptMode, grace model.Duration)
}

// Input is everything that a pass depends on.
type Input struct {
	View     *state.View
	Now      model.Time
	Link     func(position int) Link
	InGroups admission.InGroups
	Policy   Policy // used up by the pass
	// Depth is how many waiting jobs of a partition to look past. With zero there is no backfill.
	Depth int
	// Cache, if set, saves work in later passes and changes no result. Passes may share it only in turn.
	Cache *Cache
}

// Plan is the outcome of a pass.
type Plan struct {
	state.Start
	// Verdicts tells why some jobs wait. For the others, ask an Explainer.
	Verdicts map[model.JobID]admission.Verdict
	// Examined counts the jobs looked at.
	Examined int
}

// Empty reports whether there is nothing to commit.
func (p *Plan) Empty() bool { return len(p.Decisions)+len(p.Victims)+len(p.Reclaim) == 0 }

// pass is the scheduler's working copy of the cluster.
type pass struct {
	Input
	site      *site.Site
	plan      Plan
	shares    int
	used      map[int]*model.NodeUse // of the nodes that the plan changes
	reserved  map[int]bool           // nodes kept whole for a job that waits
	licenses  []model.License
	started   map[model.JobID]int // by array
	decided   map[model.JobID]bool
	fronts    map[*site.Partition]*front
	future    future
	waiting   []waiter // the jobs ahead that have no place in future yet
	making    making
	forecasts map[model.JobID]Forecast // set if every job is to get a place
	key       []byte                   // scratch, as is fits
	fits      []bool
}

// front is how far a pass has come in one partition.
type front struct {
	partition *site.Partition
	shapes    map[string]*shape
	passed    int // jobs that wait for resources
	placed    int // of those, how many have a place in the future
	freeCPUs  int // an upper bound, as of freeAt shares in the plan
	freeAt    int
	blocked   bool // some job has the reason Resources
	closed    bool
}

// lane is one class of a partition's queue.
type lane struct {
	front    *front
	queue    *state.Queue
	standing model.Standing
	head     *model.Job
	priority float64
	closed   bool
}

func newPass(in Input) *pass {
	p := &pass{
		Input: in, site: in.View.Site, licenses: in.View.Licenses, fronts: map[*site.Partition]*front{},
		used: map[int]*model.NodeUse{}, reserved: map[int]bool{}, started: map[model.JobID]int{}, decided: map[model.JobID]bool{},
	}
	p.plan.Epoch, p.plan.Verdicts = in.View.Epoch, map[model.JobID]admission.Verdict{}
	p.future = future{view: in.View, cache: in.Cache}
	return p
}

// Run plans what is to happen now.
func Run(in Input) Plan {
	p := newPass(in)
	p.run()
	return p.plan
}

func (p *pass) run() {
	p.reclaim()
	var lanes lanes
	for _, partition := range p.site.Partitions {
		if !partition.State.Schedules() {
			continue
		}
		for queue := range p.View.Queues(partition.Name) {
			l := &lane{front: p.frontOf(partition), queue: queue, standing: p.Policy.Standing(queue.Head())}
			lanes = append(lanes, p.load(l))
		}
	}
	heap.Init(&lanes)
	for len(lanes) > 0 && p.shares < maxShares {
		l := lanes[0]
		if !l.front.closed && !p.decided[l.head.ID] {
			p.consider(l, l.head)
		}
		if l.closed || l.front.closed || !l.queue.Next() {
			heap.Pop(&lanes)
		} else {
			p.load(l)
			heap.Fix(&lanes, 0)
		}
	}
}

func (p *pass) frontOf(partition *site.Partition) *front {
	if p.fronts[partition] == nil {
		p.fronts[partition] = &front{partition: partition, shapes: map[string]*shape{}, freeAt: -1}
	}
	return p.fronts[partition]
}

func (p *pass) load(l *lane) *lane {
	l.head = l.queue.Head()
	l.priority = priority.Of(p.site, l.front.partition, l.head, l.standing, p.Now)
	return l
}

// lanes is a heap, with the lane whose head goes first on top.
type lanes []*lane

func (h lanes) Len() int      { return len(h) }
func (h lanes) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *lanes) Push(l any)   { *h = append(*h, l.(*lane)) }

func (h *lanes) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h lanes) Less(i, j int) bool {
	a, b := h[i], h[j]
	switch tierA, tierB := a.front.partition.PriorityTier, b.front.partition.PriorityTier; {
	case (a.head.Spec.Reservation == "") != (b.head.Spec.Reservation == ""):
		return b.head.Spec.Reservation == ""
	case tierA != tierB:
		return tierA > tierB
	case a.head.Claims != b.head.Claims:
		return a.head.Claims
	case a.priority != b.priority:
		return a.priority > b.priority
	}
	return cmp.Or(state.SeniorityOf(a.head).Compare(state.SeniorityOf(b.head)), a.front.partition.Position-b.front.partition.Position) < 0
}

// consider starts a job, or as many of its waiting tasks as can start, or finds out why it waits.
func (p *pass) consider(l *lane, job *model.Job) {
	p.plan.Examined++
	tasks := model.TaskSet{{First: model.NoTask, Last: model.NoTask, Step: 1}}
	if job.Array != nil && job.Array.Task == model.NoTask {
		tasks = job.Array.Waiting
	}
	left := tasks.Count()
	for task := range tasks.All() {
		verdict, next := p.try(l, job, task, left)
		if old, found := p.plan.Verdicts[job.ID]; verdict.Reason != model.ReasonNone && (!found || urgency(verdict) > urgency(old)) {
			p.plan.Verdicts[job.ID] = verdict
		}
		if left--; !next || p.shares >= maxShares {
			return
		}
	}
}

// urgency ranks the verdicts that a job gets in several partitions: the nearer to starting, the higher.
func urgency(verdict admission.Verdict) int {
	switch verdict.Reason {
	case model.ReasonResources:
		return 2
	case model.ReasonPriority, model.ReasonLicenses:
		return 1
	}
	return 0
}

// try decides about one job or task, and reports whether the array's next task is worth trying.
func (p *pass) try(l *lane, job *model.Job, task model.TaskID, left int) (verdict admission.Verdict, next bool) {
	f := l.front
	if job.Array != nil {
		if left = min(left, p.View.Room(job)-p.started[job.Array.ID]); left <= 0 {
			return admission.Verdict{Reason: model.ReasonJobArrayTaskLimit}, false
		}
	}
	if f.blocked && p.forecasts == nil && !p.preempts() && job.Requested.CPUs > p.freeCPUs(f) {
		p.postpone(f, job, left)
		return verdict, false
	}
	c := p.candidate(f, job)
	if verdict, l.closed = p.obstacle(&c); verdict.Reason != model.ReasonNone {
		return verdict, false
	}
	shares := p.fitNow(&c)
	if shares == nil && p.preempts() {
		var claimed bool
		if shares, claimed = p.makeRoom(&c); claimed {
			return admission.Verdict{Reason: model.ReasonResources}, true
		}
	}
	if shares == nil {
		return p.wait(&c, left), false
	}
	tres := model.TotalOf(shares)
	tres.Licenses = job.Requested.Licenses
	if verdict, _ = p.Policy.Check(job, f.partition, tres, c.limit); verdict.Reason != model.ReasonNone {
		return verdict, false
	}
	p.Policy.Take(job, f.partition, tres, c.limit)
	p.take(&c, task, shares, l.priority)
	return verdict, true
}

func (p *pass) use(position int) *model.NodeUse {
	if use := p.used[position]; use != nil {
		return use
	}
	return &p.View.Nodes[position].Used
}

// up reports whether a job could be sent to a node now.
func (p *pass) up(position int) bool {
	return p.View.Nodes[position].Usable() && p.Link(position) == LinkUp
}

func (p *pass) freeCPUs(f *front) int {
	if f.freeAt != p.shares {
		f.freeCPUs, f.freeAt = 0, p.shares
		for _, position := range f.partition.Members {
			if p.up(position) {
				f.freeCPUs += p.site.Nodes[position].CPUs - p.use(position).CPUs.Count()
			}
		}
	}
	return f.freeCPUs
}

func (p *pass) positions(shares []model.Share) []int {
	positions := make([]int, len(shares))
	for i := range shares {
		positions[i], _ = p.site.Position(shares[i].Node)
	}
	return positions
}

func (p *pass) take(c *candidate, task model.TaskID, shares []model.Share, rank float64) {
	job, positions := c.job, p.positions(shares)
	for i, position := range positions {
		p.used[position] = new(placement.Occupy(p.site.Nodes[position], *p.use(position), &shares[i], placement.HolderOf(job)))
	}
	p.shares += len(shares)
	p.licenses = placement.AddLicenses(p.licenses, job.Requested.Licenses, 1)
	if job.Array != nil {
		p.started[job.Array.ID]++
	}
	p.decided[job.ID] = true // what is left of it is tried in its other partitions by the next pass
	delete(p.plan.Verdicts, job.ID)
	p.book(c, p.Now, shares)
	if p.preempts() {
		p.making.claim(job, positions, shares)
	}
	p.plan.Decisions = append(p.plan.Decisions, state.Decision{
		Job: job.ID, Revision: job.Revision, Task: task, Partition: c.front.partition.Name, TimeLimit: c.limit,
		NodeList: p.site.HostList(positions), Shares: shares, Priority: priority.Shown(rank), Backfilled: c.front.passed > 0,
	})
}
