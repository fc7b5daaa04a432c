package scheduler

import (
	"slices"
	"strings"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/priority"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// nodesAway is Slurm's text for a job that needs nodes which it does not name.
const nodesAway = "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions"

// shape is what a pass has found out about all of a partition's jobs that ask for the same resources.
type shape struct {
	demand      *placement.Demand // nil if a node or feature that it names is gone
	reservation *site.Reservation
	least       []placement.Least // by position in the partition's Members; filled in on first use

	checked bool
	service admission.Verdict // once checked: why it would not fit even if every job ended

	noRoom    bool           // it does not fit beside the running jobs
	noVictims model.Duration // if set, nor would it after preemption, with a limit this long or longer
	tooLong   model.Duration // if set, a limit this long or longer does not fit before the places ahead
}

// candidate is a job in one partition.
type candidate struct {
	*shape
	job   *model.Job
	front *front
	limit model.Duration
}

func (p *pass) candidate(f *front, job *model.Job) candidate {
	p.key, _ = job.Spec.Resources.MarshalMsg(p.key[:0]) // cannot fail: the generated encoders only append
	p.key, _ = job.Memory.MarshalMsg(p.key)
	p.key, _ = job.Owner.UID.MarshalMsg(p.key)
	p.key = append(append(append(append(p.key, job.Spec.QOS...), 0), job.Spec.Reservation...), 0)
	p.key = append(p.key, job.Spec.Licenses...)
	s := f.shapes[string(p.key)]
	if s == nil {
		s = &shape{reservation: p.View.Reservation(job.Spec.Reservation)}
		s.demand, _ = placement.NewDemand(p.site, f.partition, job)
		f.shapes[string(p.key)] = s
	}
	c := candidate{shape: s, job: job, front: f, limit: admission.TimeLimitIn(f.partition, job, p.Now)}
	if r := s.reservation; r != nil && r.End.Sub(p.Now) < c.limit {
		c.limit = max(r.End.Sub(max(p.Now, r.Start)), model.Second)
	}
	return c
}

// shortest returns the least time that the job may be given.
func (c *candidate) shortest() model.Duration {
	if least := c.job.Spec.TimeMin; least > 0 {
		return min(least, c.limit)
	}
	return c.limit
}

// obstacle finds what keeps a job from starting however empty the cluster is. Such a job delays no other.
func (p *pass) obstacle(c *candidate) (verdict admission.Verdict, wholeClass bool) {
	switch r := c.reservation; {
	case c.job.Spec.Reservation != "" && r == nil:
		return admission.Verdict{Reason: model.ReasonReservationDeleted}, true
	case r != nil && !r.During(p.Now, p.Now+1):
		return admission.Verdict{Reason: model.ReasonReservation}, true
	case c.demand == nil:
		return admission.Verdict{Reason: model.ReasonBadConstraints}, false
	case c.checked && c.service.Reason != model.ReasonNone:
		return c.service, false
	}
	if verdict, _ = admission.Limits(c.front.partition, c.job, c.demand, p.InGroups); verdict.Reason != model.ReasonNone {
		return verdict, false
	}
	return p.Policy.Check(c.job, c.front.partition, c.job.Requested, c.limit)
}

// within narrows nodes to those of the job's reservation, if it has one.
func (c *candidate) within(nodes placement.Nodes) placement.Nodes {
	if c.reservation == nil {
		return nodes
	}
	return func(position int) *model.NodeUse {
		if !c.reservation.Offers(position) {
			return nil
		}
		return nodes(position)
	}
}

// inService reports whether a node is worth waiting for.
func (p *pass) inService(position int) bool {
	return p.View.Nodes[position].Usable() && p.Link(position) != LinkLost
}

// idle is the cluster once every job has ended, with only the nodes that open accepts.
func idle(open func(position int) bool) placement.Nodes {
	empty := placement.Empty()
	return func(position int) *model.NodeUse {
		if !open(position) {
			return nil
		}
		return empty(position)
	}
}

// checkService finds out whether the nodes and licenses in service could ever run a job.
func (p *pass) checkService(c *candidate) admission.Verdict {
	if c.checked {
		return c.service
	}
	c.checked = true
	switch {
	case !placement.LicensesFree(p.site.Settings.Licenses, nil, c.job.Requested.Licenses):
		c.service.Reason = model.ReasonLicenses
	case c.demand.Place(c.within(idle(p.inService))) != nil:
	case len(c.front.partition.Members) == 0:
		c.service.Reason = model.ReasonPartitionConfig
	case c.demand.MinNodes() > len(c.front.partition.Members):
		c.service.Reason = model.ReasonPartitionNodeLimit
	case c.demand.Place(placement.Empty()) == nil:
		c.service.Reason = model.ReasonBadConstraints
	default:
		c.service = admission.Verdict{Reason: model.ReasonResources, Detail: nodesAway}
		if away := slices.DeleteFunc(slices.Clone(c.demand.Required()), p.inService); len(away) > 0 {
			c.service.Reason, c.service.Detail = model.ReasonReqNodeNotAvail, "ReqNodeNotAvail, UnavailableNodes:"+p.site.HostList(away)
		}
	}
	return c.service
}

// barring returns a reservation that keeps a job off a node for some of a span of time, or nil.
func (p *pass) barring(c *candidate, position int, start, end model.Time) *site.Reservation {
	for _, r := range p.View.Reservations {
		if r != c.reservation && (c.reservation == nil || r.Maintenance || !c.reservation.Has(position)) && r.Has(position) && r.During(start, end) {
			return r
		}
	}
	return nil
}

// checkReserved finds out whether others' reservations alone keep a job from starting now.
func (p *pass) checkReserved(c *candidate) (verdict admission.Verdict) {
	if len(p.View.Reservations) == 0 {
		return verdict
	}
	maintenance := false
	open := func(position int) bool {
		r := p.barring(c, position, p.Now, p.Now.Add(c.shortest()))
		maintenance = maintenance || r != nil && r.Maintenance
		return r == nil && p.inService(position)
	}
	if c.demand.Place(c.within(idle(open))) != nil {
		return verdict
	}
	if maintenance {
		return admission.Verdict{Reason: model.ReasonReqNodeNotAvail, Detail: "ReqNodeNotAvail, Reserved for maintenance"}
	}
	return admission.Verdict{Reason: model.ReasonReqNodeNotAvail, Detail: "ReqNodeNotAvail, May be reserved for other job"}
}

// Explainer tells why the queued jobs wait for which a pass gave no verdict.
type Explainer struct{ pass *pass }

// NewExplainer returns an Explainer for one goroutine.
func NewExplainer(in Input) Explainer { return Explainer{newPass(in)} }

// Explain gives a job's verdict in whichever of its partitions it is nearest to starting.
func (e Explainer) Explain(job *model.Job) admission.Verdict {
	verdict := admission.Verdict{Reason: model.ReasonPartitionConfig} // its partitions are gone
	for name := range strings.SplitSeq(job.Partition, ",") {
		if partition := e.pass.site.Partition(name); partition != nil {
			if other := e.pass.explain(e.pass.frontOf(partition), job); urgency(other) >= urgency(verdict) {
				verdict = other
			}
		}
	}
	return verdict
}

func (p *pass) explain(f *front, job *model.Job) admission.Verdict {
	switch {
	case f.partition.State == model.PartitionDown:
		return admission.Verdict{Reason: model.ReasonPartitionDown}
	case f.partition.State == model.PartitionInactive:
		return admission.Verdict{Reason: model.ReasonPartitionInactive}
	case p.View.Room(job) == 0:
		return admission.Verdict{Reason: model.ReasonJobArrayTaskLimit}
	}
	c := p.candidate(f, job)
	verdict, _ := p.obstacle(&c)
	if verdict.Reason == model.ReasonNone {
		verdict = p.checkService(&c)
	}
	if verdict.Reason == model.ReasonNone {
		verdict = p.checkReserved(&c)
	}
	if verdict.Reason == model.ReasonNone {
		verdict.Reason = model.ReasonPriority
	}
	return verdict
}

// Priority gives a pending job's priority, in whichever of its partitions it is highest.
func (e Explainer) Priority(job *model.Job) uint32 {
	p, highest := e.pass, uint32(1)
	for name := range strings.SplitSeq(job.Partition, ",") {
		if partition := p.site.Partition(name); partition != nil {
			highest = max(highest, priority.Shown(priority.Of(p.site, partition, job, p.Policy.Standing(job), p.Now)))
		}
	}
	return highest
}
