package slurmjson

import (
	"slices"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// loadLayouts fetches the nodes' sockets and cores by node name, if any of the jobs has nodes.
func loadLayouts(c *cli.Command, jobs []*model.Job) (map[string]*model.NodeConfig, error) {
	layouts := map[string]*model.NodeConfig{}
	if !slices.ContainsFunc(jobs, func(job *model.Job) bool { return len(job.Shares) > 0 }) {
		return layouts, nil
	}
	var nodes wire.NodeList
	if err := c.Client.Call(&wire.ListNodes{}, &nodes); err != nil {
		return nil, cli.Refusal("slurm_load_node error", err)
	}
	for _, node := range nodes.Nodes {
		layouts[node.Config.Name] = node.Config
	}
	return layouts, nil
}

func resourcesOf(job *model.Job, layouts map[string]*model.NodeConfig) *jobResources {
	if len(job.Shares) == 0 {
		return nil
	}
	asked := &job.Spec.Resources
	r := &jobResources{SelectType: list("CORE"), ThreadsPerCore: unsetIfZero(asked.ThreadsPerCore)}
	r.Nodes.Count, r.Nodes.List, r.Nodes.SelectType = len(job.Shares), job.NodeList, list("ONE_ROW")
	if r.Nodes.Whole = asked.Exclusive == model.ExclusiveNode; r.Nodes.Whole {
		r.Nodes.SelectType = list("RESERVED")
	}
	for i, share := range job.Shares {
		a := allocation{Index: i, Name: share.Node, Sockets: socketsOf(share.CPUs, layouts[share.Node])}
		a.CPUs.Count, a.Memory.Allocated = share.CPUs.Count(), share.Memory
		r.CPUs += a.CPUs.Count
		r.Nodes.Allocation = append(r.Nodes.Allocation, a)
	}
	return r
}

// socketsOf marks the cores that a job holds. A node that has since left the cluster has no layout.
func socketsOf(cpus model.CPUSet, layout *model.NodeConfig) []socket {
	if layout == nil {
		return []socket{}
	}
	held := map[int]bool{}
	for cpu := range cpus.All() {
		held[cpu/layout.CPUsPerCore()] = true
	}
	sockets := make([]socket, layout.Sockets)
	for s := range sockets {
		sockets[s] = socket{Index: s, Cores: make([]core, layout.CoresPerSocket)}
		for c := range sockets[s].Cores {
			isHeld := held[s*layout.CoresPerSocket+c]
			sockets[s].Cores[c] = core{Index: c, Status: flags(flag{"ALLOCATED", isHeld}, flag{"UNALLOCATED", !isHeld})}
		}
	}
	return sockets
}
