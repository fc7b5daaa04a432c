// Package scheduler decides which queued jobs start. It is a pure function of a view of the state.
//
// Jobs are taken in order of their partition's tier, then of their priority. One that has to wait for
// resources keeps later jobs off the nodes that it could use, so nothing starves it, and leaves them the rest.
package scheduler

import (
	"cmp"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/site"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// maxShares bounds a plan, and with it the log entry and the time for which Apply holds up other commands.
const maxShares = 2048

// Link is the state of the controller's connection to a node.
type Link uint8

// A node that has only just lost its connection is worth waiting for.
const (
	LinkUp Link = iota
	LinkRecent
	LinkLost
)

// Input is everything that a pass depends on.
type Input struct {
	View     *state.View
	Now      model.Time
	Link     func(position int) Link
	InGroups admission.InGroups
}

// Plan is the outcome of a pass.
type Plan struct {
	Decisions []state.Decision
	// Verdicts tells why the jobs that were looked at wait. Other queued jobs wait behind those.
	Verdicts map[model.JobID]admission.Verdict
}

// pass is the scheduler's working copy of the cluster.
type pass struct {
	Input
	site     *site.Site
	plan     Plan
	shares   int
	used     map[int]*model.NodeUse // of the nodes that the plan changes
	reserved []bool                 // by position: kept for a job that waits
	licenses []model.License
	awaited  map[string]bool     // licenses kept for a job that waits
	started  map[model.JobID]int // by array
	decided  map[model.JobID]bool
	key      []byte
}

// lane is one partition's queue in a pass.
type lane struct {
	partition *site.Partition
	queue     *state.Queue
	shapes    map[string]*shape
	blocked   bool // a job in it waits for resources
}

// shape is what has been found out about all of a lane's jobs that ask for the same.
type shape struct {
	demand  *placement.Demand
	verdict admission.Verdict // set once one of them could not start
}

// Run plans what can start now. Its cost follows the jobs that start and those that are stuck for reasons
// of their own, not the length of the queue.
func Run(in Input) Plan {
	p := &pass{
		Input: in, site: in.View.Site, licenses: in.View.Licenses,
		plan: Plan{Verdicts: map[model.JobID]admission.Verdict{}},
		used: map[int]*model.NodeUse{}, started: map[model.JobID]int{}, decided: map[model.JobID]bool{},
	}
	var lanes []*lane
	for _, partition := range p.site.Partitions {
		if partition.State.Schedules() {
			lanes = append(lanes, &lane{partition: partition, queue: in.View.Queue(partition.Name)})
		}
	}
	for p.shares < maxShares {
		l, id := best(lanes)
		if l == nil {
			break
		}
		l.queue.Next()
		if !p.decided[id] {
			p.consider(l, in.View.Job(id))
		}
	}
	return p.plan
}

// best returns the lane whose head goes first, and that job.
func best(lanes []*lane) (chosen *lane, id model.JobID) {
	var first state.QueueKey
	for _, l := range lanes {
		if l.queue == nil {
			continue
		}
		key, ok := l.queue.Head()
		if ok && (chosen == nil ||
			cmp.Or(cmp.Compare(chosen.partition.PriorityTier, l.partition.PriorityTier), key.Compare(first)) < 0) {
			chosen, first = l, key
		}
	}
	return chosen, first.Job
}

// consider starts a job, or as many of its waiting tasks as can start, or finds out why it waits.
func (p *pass) consider(l *lane, job *model.Job) {
	tasks := model.TaskSet{{First: model.NoTask, Last: model.NoTask, Step: 1}}
	if job.Array != nil && job.Array.Task == model.NoTask {
		tasks = job.Array.Waiting
	}
	for task := range tasks.All() {
		if p.shares >= maxShares {
			return
		}
		if verdict := p.try(l, job, task); verdict.Reason != model.ReasonNone {
			if old, found := p.plan.Verdicts[job.ID]; !found || urgency(verdict) > urgency(old) {
				p.plan.Verdicts[job.ID] = verdict
			}
			return
		}
		p.decided[job.ID] = true // what is left of it is tried in its other partitions by the next pass
		delete(p.plan.Verdicts, job.ID)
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

func (p *pass) try(l *lane, job *model.Job, task model.TaskID) admission.Verdict {
	if job.Array != nil && p.View.Room(job) <= p.started[job.Array.ID] {
		return admission.Verdict{Reason: model.ReasonJobArrayTaskLimit}
	}
	s := p.shapeOf(l, job)
	if s.verdict.Reason != model.ReasonNone {
		return s.verdict
	}
	if !p.licensesFree(job) {
		return admission.Verdict{Reason: model.ReasonLicenses}
	}
	shares := s.demand.Place(p.free)
	if shares == nil {
		return p.wait(l, s)
	}
	p.take(l.partition, job, task, shares)
	return admission.Verdict{}
}

func (p *pass) shapeOf(l *lane, job *model.Job) *shape {
	key := model.JobSpec{
		Resources: job.Spec.Resources, Account: job.Spec.Account, QOS: job.Spec.QOS,
		TimeLimit: job.Spec.TimeLimit, TimeMin: job.Spec.TimeMin, TimeGranted: job.Spec.TimeGranted,
	}
	key.Resources.Memory = job.Memory
	p.key, _ = key.MarshalMsg(p.key[:0]) // cannot fail: the generated encoders only append
	p.key, _ = job.Owner.MarshalMsg(p.key)
	s := l.shapes[string(p.key)]
	if s != nil {
		return s
	}
	s = new(shape)
	var err error
	if s.demand, err = placement.NewDemand(p.site, l.partition, job); err != nil {
		s.verdict.Reason = model.ReasonBadConstraints // a node or feature that it names is gone
	} else {
		s.verdict, _ = admission.Limits(l.partition, job, s.demand, p.InGroups)
	}
	if l.shapes == nil {
		l.shapes = map[string]*shape{}
	}
	l.shapes[string(p.key)] = s
	return s
}

// licensesFree also keeps the licenses that a job lacks from the jobs behind it.
func (p *pass) licensesFree(job *model.Job) bool {
	free := true
	for i, license := range job.Requested.Licenses {
		wanted, total := job.Requested.Licenses[i:i+1], p.site.Settings.Licenses
		if !p.awaited[license.Name] && placement.LicensesFree(total, p.licenses, wanted) {
			continue
		}
		free = false
		if p.awaited == nil {
			p.awaited = map[string]bool{}
		}
		p.awaited[license.Name] = p.awaited[license.Name] || placement.LicensesFree(total, nil, wanted)
	}
	return free
}

func (p *pass) use(position int) *model.NodeUse {
	if use := p.used[position]; use != nil {
		return use
	}
	return &p.View.Nodes[position].Used
}

// free is the cluster as the next job finds it.
func (p *pass) free(position int) *model.NodeUse {
	if p.reserved != nil && p.reserved[position] || !p.View.Nodes[position].Usable() || p.Link(position) != LinkUp {
		return nil
	}
	return p.use(position)
}

func (p *pass) take(partition *site.Partition, job *model.Job, task model.TaskID, shares []model.Share) {
	positions := make([]int, len(shares))
	for i := range shares {
		position, _ := p.site.Position(shares[i].Node)
		positions[i] = position
		p.used[position] = new(placement.Occupy(p.site.Nodes[position], *p.use(position), &shares[i], placement.HolderOf(job)))
	}
	p.shares += len(shares)
	p.licenses = placement.AddLicenses(p.licenses, job.Requested.Licenses, 1)
	if job.Array != nil {
		p.started[job.Array.ID]++
	}
	p.plan.Decisions = append(p.plan.Decisions, state.Decision{
		Job: job.ID, Revision: job.Revision, Task: task, Partition: partition.Name,
		TimeLimit: admission.TimeLimitIn(partition, job, p.Now), NodeList: p.site.HostList(positions), Shares: shares,
	})
}
