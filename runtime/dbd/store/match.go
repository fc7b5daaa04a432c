package store

import (
	"slices"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// matcher applies the parts of a request that candidates leaves open.
type matcher struct {
	request *wire.History
	rest    model.JobFilter // the fields that mean here what they mean to the controller
	refs    map[model.JobID][]model.JobRef
	nodes   map[string]bool
	sees    func(*model.Job) bool
}

func newMatcher(request *wire.History, sees func(*model.Job) bool) *matcher {
	m := &matcher{request: request, sees: sees, rest: request.Filter, refs: map[model.JobID][]model.JobRef{}, nodes: map[string]bool{}}
	m.rest.States, m.rest.Names, m.rest.Nodes = nil, nil, nil
	for _, ref := range request.Filter.Jobs {
		m.refs[ref.ID] = append(m.refs[ref.ID], ref)
	}
	for _, node := range request.Filter.Nodes {
		m.nodes[node] = true
	}
	return m
}

// needsRecord reports whether a candidate can still fail. If not, it need not be decoded.
func (m *matcher) needsRecord() bool {
	r, f := m.request, &m.request.Filter
	lists := len(f.Jobs) + len(r.Associations) + len(r.Reasons) + len(f.Partitions) + len(f.Accounts) + len(f.QOS) + len(f.Reservations) +
		len(f.WCKeys) + len(f.Licenses) + len(f.Nodes) + len(r.Groups) + len(r.Constraints)
	return lists > 0 || len(f.Users) > maxListed || len(f.Names) > maxListed || m.sees != nil || r.Schedulers != 0 ||
		[...]wire.Range{r.Nodes, r.CPUs, r.TimeLimit} != [3]wire.Range{}
}

// job reports whether a job passes. If it was named only by some of its steps, it returns those.
func (m *matcher) job(job *model.Job) (onlySteps []model.StepID, passes bool) {
	r, held := m.request, model.TotalOf(job.Shares)
	passes = m.rest.Match(job) && m.onNodes(job.Shares) && (m.sees == nil || m.sees(job)) &&
		(len(r.Associations) == 0 || slices.Contains(r.Associations, job.AssocID)) &&
		(r.Schedulers == 0 || r.Schedulers&wire.SchedulerOf(job) != 0) &&
		allows(r.Reasons, job.Blocked.String()) &&
		r.Nodes.Holds(int64(held.Nodes)) && r.CPUs.Holds(int64(held.CPUs)) && r.TimeLimit.Holds(int64(job.TimeLimit)) &&
		(len(r.Groups) == 0 || slices.Contains(r.Groups, job.Owner.GID)) &&
		allows(r.Filter.Names, job.Spec.Name) &&
		!slices.ContainsFunc(r.Constraints, func(feature string) bool { return !strings.Contains(job.Spec.Resources.Constraint, feature) })
	if !passes || len(m.refs) == 0 {
		return nil, passes
	}
	return m.named(job)
}

func (m *matcher) named(job *model.Job) (onlySteps []model.StepID, passes bool) {
	refs := m.refs[job.ID]
	if job.Array != nil && job.Array.ID != job.ID {
		refs = slices.Concat(refs, m.refs[job.Array.ID])
	}
	for _, ref := range refs {
		if len(ref.Tasks) > 0 && (job.Array == nil || job.Array.ID != ref.ID || !ref.Tasks.Has(job.Array.Task)) {
			continue
		} else if ref.Step == nil {
			return nil, true
		}
		onlySteps = append(onlySteps, *ref.Step)
	}
	return onlySteps, len(onlySteps) > 0
}

// step reports whether an encoded step of a job that passed does so too.
func (m *matcher) step(record []byte, onlySteps []model.StepID) (bool, error) {
	if len(onlySteps) == 0 && len(m.nodes) == 0 {
		return true, nil
	}
	var step model.Step
	_, err := step.UnmarshalMsg(record)
	return (len(onlySteps) == 0 || slices.Contains(onlySteps, step.ID)) && m.onNodes(step.Shares), err
}

func (m *matcher) onNodes(shares []model.Share) bool {
	return len(m.nodes) == 0 || slices.ContainsFunc(shares, func(share model.Share) bool { return m.nodes[share.Node] })
}

// allows reports whether a list is empty or has a name, in any letter case.
func allows(names []string, name string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
