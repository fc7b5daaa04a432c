package node

import (
	"log/slog"

	"cluster/runtime/cgroup"
	"cluster/runtime/model"
	"cluster/runtime/shepherd/link"
)

// confiner holds steps to their shares, with cgroups as far as the host allows.
type confiner struct {
	tree       *cgroup.Tree
	topology   cgroup.Topology
	unenforced []string
	log        *slog.Logger
}

func newConfiner(holder int, log *slog.Logger) *confiner {
	c := &confiner{tree: cgroup.Open(holder), topology: cgroup.ReadTopology(), log: log}
	if err := c.tree.CPUsRefused; err != nil {
		c.unenforced = append(c.unenforced, "CPUs are held only by affinity, which a job can change: "+err.Error())
	}
	if err := c.tree.MemoryRefused; err != nil {
		c.unenforced = append(c.unenforced, "memory is only checked every second, and for each step alone: "+err.Error())
	}
	for _, gap := range c.unenforced {
		log.Warn(gap)
	}
	return c
}

func (c *confiner) confine(assignment *link.Assignment, config *model.NodeConfig) (*link.Confinement, error) {
	limitsOf := func(shares []model.Share) cgroup.Limits {
		if i := model.ShareOn(shares, assignment.Host.Node); i >= 0 {
			return cgroup.Limits{CPUs: c.topology.Map(shares[i].CPUs, config), Memory: shares[i].Memory}
		}
		return cgroup.Limits{}
	}
	job := limitsOf(assignment.Job.Shares)
	step := job
	if assignment.Step != nil {
		step = limitsOf(assignment.Step.Shares)
	}
	group, err := c.tree.Make(assignment.Job.Attempt(), assignment.StepID(), job, step.Memory)
	if err != nil {
		return nil, err
	}
	confinement := &link.Confinement{CPUs: step.CPUs, Unified: group.Unified, Legacy: group.Legacy, OOMFile: group.OOMFile}
	if c.tree.MemoryRefused != nil {
		if confinement.WatchMemory = step.Memory; step.Memory == 0 {
			confinement.WatchMemory = job.Memory
		}
	}
	return confinement, nil
}

func (c *confiner) release(attempt model.Attempt, step model.StepID) {
	if err := c.tree.Remove(attempt, step); err != nil {
		c.log.Warn("cannot remove a cgroup", "job", attempt.Job, "step", step, "error", err)
	}
}

func (c *confiner) processes(attempt model.Attempt, step model.StepID) []int {
	return c.tree.Processes(attempt, step)
}
