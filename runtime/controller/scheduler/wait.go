package scheduler

import (
	"slices"
	"strings"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// nodesAway is Slurm's text for a job that needs nodes which it does not name.
const nodesAway = "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions"

// wait explains why a job does not fit now. If it only needs other jobs to end, it reserves its nodes.
func (p *pass) wait(l *lane, s *shape) admission.Verdict {
	if s.demand.Place(p.inService) == nil {
		s.verdict = p.unavailable(s.demand, len(l.partition.Members))
		return s.verdict
	}
	if p.reserved == nil {
		p.reserved = make([]bool, len(p.site.Nodes))
	}
	open := false
	for _, position := range l.partition.Members {
		if p.free(position) == nil {
			continue
		}
		p.reserved[position] = s.demand.CouldUse(position)
		open = open || !p.reserved[position] && p.use(position).CPUs.Count() < p.site.Nodes[position].CPUs
	}
	if !open {
		l.queue = nil
	}
	s.verdict.Reason = model.ReasonPriority
	if l.blocked {
		return s.verdict
	}
	l.blocked = true
	return admission.Verdict{Reason: model.ReasonResources}
}

// inService is the cluster once all running jobs have ended.
func (in *Input) inService(position int) *model.NodeUse {
	if !in.View.Nodes[position].Usable() || in.Link(position) == LinkLost {
		return nil
	}
	return new(model.NodeUse)
}

// unavailable explains why a job would not fit even then.
func (p *pass) unavailable(demand *placement.Demand, members int) admission.Verdict {
	switch {
	case members == 0:
		return admission.Verdict{Reason: model.ReasonPartitionConfig}
	case demand.MinNodes() > members:
		return admission.Verdict{Reason: model.ReasonPartitionNodeLimit}
	case demand.Place(placement.Empty()) == nil:
		return admission.Verdict{Reason: model.ReasonBadConstraints}
	}
	away := slices.DeleteFunc(slices.Clone(demand.Required()), func(position int) bool { return p.inService(position) != nil })
	if len(away) == 0 {
		return admission.Verdict{Reason: model.ReasonResources, Detail: nodesAway}
	}
	return admission.Verdict{Reason: model.ReasonReqNodeNotAvail, Detail: "ReqNodeNotAvail, UnavailableNodes:" + p.site.HostList(away)}
}

// Explain tells why a queued job waits that a pass had no need to look at.
func Explain(view *state.View, job *model.Job) admission.Verdict {
	verdict := admission.Verdict{Reason: model.ReasonPartitionConfig} // its partitions are gone
	for name := range strings.SplitSeq(job.Partition, ",") {
		switch p := view.Site.Partition(name); {
		case p == nil:
		case p.State == model.PartitionDown:
			verdict.Reason = model.ReasonPartitionDown
		case p.State == model.PartitionInactive:
			verdict.Reason = model.ReasonPartitionInactive
		case admission.ExceedsTime(p, job):
			verdict.Reason = model.ReasonPartitionTimeLimit
		case view.Room(job) == 0:
			return admission.Verdict{Reason: model.ReasonJobArrayTaskLimit}
		default:
			return admission.Verdict{Reason: model.ReasonPriority}
		}
	}
	return verdict
}
