package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/site"
	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// InGroups reports whether a user belongs to any of some groups. A nil one lets everybody in.
type InGroups func(owner model.Owner, groups []string) bool

// Verdict tells why a job waits.
type Verdict struct {
	Reason model.Reason
	Detail string
}

// findPartitions looks up a job's partitions, the highest tier first, and writes them back by name.
func findPartitions(s *site.Site, job *model.Job, by Submitter) (found []*site.Partition, err error) {
	for name := range strings.SplitSeq(job.Partition, ",") {
		p := s.Partition(name)
		switch {
		case p == nil && job.Partition == "":
			return nil, model.CodeNoDefaultPartition.Err()
		case p == nil:
			return nil, model.CodeInvalidPartition.With("invalid partition specified: " + name)
		case !by.Stays && !p.State.Accepts() && p.Alternate != "" && s.Partition(p.Alternate) != nil:
			p = s.Partition(p.Alternate)
		}
		if refusal := checkAccess(p, job, by); refusal != nil && !by.Stays {
			err = refusal
		} else if !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b *site.Partition) int { return cmp.Compare(b.PriorityTier, a.PriorityTier) })
	names := make([]string, len(found))
	for i, p := range found {
		names[i] = p.Name
	}
	job.Partition = strings.Join(names, ",")
	return found, nil
}

// checkAccess tests what refuses a job whatever EnforcePartLimits says.
func checkAccess(p *site.Partition, job *model.Job, by Submitter) error {
	if !p.State.Accepts() {
		return model.CodePartitionUnavailable.Err()
	}
	if p.DisableRootJobs && job.Owner.UID == 0 {
		return model.CodeInvalidUser.Err()
	}
	if p.RootOnly && !by.Admin {
		return model.CodeAccessDenied.Err()
	}
	if p.AllocNodes != "" {
		hosts, _ := hostlist.Expand(p.AllocNodes) // a list that cannot be read lets nobody in
		short, _, _ := strings.Cut(job.Spec.SubmitHost, ".")
		if !slices.Contains(hosts, short) && !slices.Contains(hosts, job.Spec.SubmitHost) {
			return model.CodeAccessDenied.Err()
		}
	}
	return nil
}

// checkPartitions refuses a job that could run in none of its partitions, or that breaks limits that are
// enforced at submission. It returns the job's demand in the first that suits it.
func checkPartitions(s *site.Site, partitions []*site.Partition, job *model.Job, by Submitter) (*placement.Demand, error) {
	var accepted *placement.Demand
	var refusal error
	enforce := s.Settings.EnforcePartLimits
	for _, p := range partitions {
		demand, err := placement.NewDemand(s, p, job)
		if err != nil {
			return nil, err
		}
		_, code := Limits(p, job, demand, by.InGroups)
		if code != model.CodeOK && enforce != model.EnforceNo {
			err = code.Err()
		} else if by.Draft {
			err = nil
		} else if err = checkFit(s, p, job, demand); err != nil && p.MaxNodes > 0 && fitsWithoutNodeLimit(s, p, job) {
			err = nil
			if enforce != model.EnforceNo {
				err = model.CodeInvalidNodeCount.Err()
			}
		}
		if err != nil && enforce == model.EnforceAll {
			return nil, err
		}
		if err == nil && accepted == nil {
			accepted = demand
		}
		refusal = cmp.Or(refusal, err)
	}
	if accepted == nil {
		return nil, refusal
	}
	return accepted, nil
}

// Limits tests a job against a partition's limits, which an administrator may change while it waits. It
// returns why the job waits, and the refusal to give where limits are enforced at submission.
func Limits(p *site.Partition, job *model.Job, demand *placement.Demand, inGroups InGroups) (Verdict, model.Code) {
	account, qos, r := job.Spec.Account, job.QOS(), &job.Spec.Resources
	switch {
	case len(p.AllowGroups) > 0 && job.Owner.UID != 0 && inGroups != nil && !inGroups(job.Owner, p.AllowGroups):
		return Verdict{model.ReasonAccountNotAllowed, fmt.Sprintf(
			"uid %d not in group permitted to use this partition (%s). groups allowed: %s",
			job.Owner.UID, p.Name, strings.Join(p.AllowGroups, ","))}, model.CodeGroupNotPermitted
	case len(p.AllowAccounts) > 0 && !p.Accounts.Within(account, p.AllowAccounts...),
		len(p.AllowAccounts) == 0 && p.Accounts.Within(account, p.DenyAccounts...):
		return Verdict{Reason: model.ReasonPartitionConfig}, model.CodeInvalidAccount
	case !permits(p.AllowQOS, p.DenyQOS, qos):
		return Verdict{model.ReasonQOSNotAllowed, notPermitted(p, p.AllowQOS, p.DenyQOS, qos)}, model.CodeInvalidQOS
	case p.MaxNodes > 0 && demand.MinNodes() > p.MaxNodes && !Overrides(p, job, model.PartitionMaxNodes):
		return Verdict{Reason: model.ReasonPartitionConfig}, model.CodeInvalidNodeCount
	case r.MaxNodes > 0 && r.MaxNodes < p.MinNodes && !Overrides(p, job, model.PartitionMinNodes):
		return Verdict{Reason: model.ReasonPartitionConfig}, model.CodeInvalidNodeCount
	case p.MemoryLimit.Per == model.PerNode && p.MemoryLimit.Size > 0 && job.Memory.Per != model.PerGPU && job.Memory.Size > p.MemoryLimit.Size:
		return Verdict{Reason: model.ReasonMaxMemPerLimit}, model.CodeInvalidMemory
	case ExceedsTime(p, job):
		return Verdict{Reason: model.ReasonPartitionTimeLimit}, model.CodeInvalidTimeLimit
	}
	return Verdict{}, model.CodeOK
}

// ExceedsTime reports whether a job needs more time than a partition allows it.
func ExceedsTime(p *site.Partition, job *model.Job) bool {
	return !job.Spec.TimeGranted && cmp.Or(job.Spec.TimeMin, job.Spec.TimeLimit) > p.MaxTime &&
		!Overrides(p, job, model.PartitionTimeLimit)
}

// TimeLimitIn returns the limit that a job gets if it starts in a partition now.
func TimeLimitIn(p *site.Partition, job *model.Job, now model.Time) model.Duration {
	limit := cmp.Or(job.Spec.TimeLimit, p.MaxTime)
	if limit > p.MaxTime && !job.Spec.TimeGranted && !Overrides(p, job, model.PartitionTimeLimit) {
		limit = p.MaxTime
	}
	if deadline := job.Spec.Deadline; deadline != 0 {
		limit = min(limit, max(deadline.Sub(now)/model.Minute, 1)*model.Minute)
	}
	return limit
}

func permits(allow, deny []string, name string) bool {
	if len(allow) > 0 {
		return slices.Contains(allow, name)
	}
	return !slices.Contains(deny, name)
}

func notPermitted(p *site.Partition, allow, deny []string, name string) string {
	rule := "allows " + strings.Join(allow, ",") + " not"
	if len(allow) == 0 {
		rule = "denies " + strings.Join(deny, ",") + " including"
	}
	return fmt.Sprintf("Job's QOS not permitted to use this partition (%s %s %s)", p.Name, rule, name)
}

func fitsWithoutNodeLimit(s *site.Site, p *site.Partition, job *model.Job) bool {
	open, config := *p, *p.Partition
	config.MaxNodes, open.Partition = 0, &config
	demand, err := placement.NewDemand(s, &open, job)
	return err == nil && demand.Place(placement.Empty()) != nil
}

// checkFit refuses a job that the partition's nodes could not run even if all were idle.
func checkFit(s *site.Site, p *site.Partition, job *model.Job, demand *placement.Demand) error {
	if demand.Place(placement.Empty()) != nil {
		return nil
	}
	r := &job.Spec.Resources
	onNoNode := func(enough func(*model.NodeConfig) bool) bool {
		return !slices.ContainsFunc(p.Members, func(i int) bool { return enough(s.Nodes[i]) })
	}
	leastCPUs := max(r.CPUsPerTask, r.MinCPUsPerNode)
	if !r.Overcommit {
		leastCPUs = max(leastCPUs, r.TasksPerNode*max(r.CPUsPerTask, 1))
	}
	refusal := model.CodeNodeConfigUnavailable.Err()
	switch {
	case len(p.Members) == 0:
	case onNoNode(func(n *model.NodeConfig) bool { return n.CPUs >= leastCPUs }):
		refusal.Note = "CPU count per node can not be satisfied"
	case onNoNode(func(n *model.NodeConfig) bool {
		return job.Memory.Per == model.PerGPU || n.JobMemory() >= job.Memory.Size
	}):
		refusal.Note = "Memory specification can not be satisfied"
	case onNoNode(func(n *model.NodeConfig) bool { return n.TmpDisk >= r.TmpDisk }):
		refusal.Note = "Temporary disk specification can not be satisfied"
	case onNoNode(func(n *model.NodeConfig) bool {
		return n.Sockets >= r.SocketsPerNode && n.CoresPerSocket >= r.CoresPerSocket && n.ThreadsPerCore >= r.ThreadsPerCore
	}):
		refusal.Note = "Socket, core and/or thread specification can not be satisfied"
	}
	return refusal
}
