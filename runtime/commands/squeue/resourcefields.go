package squeue

import (
	"bytes"
	"cmp"
	"math"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/model"
)

func (r *jobRow) asked() *model.Resources { return &r.Spec.Resources }

func allocationFields() []jobField {
	return []jobField{
		{Letter: 'N', Name: "NodeList", Header: "NODELIST", Help: "its nodes; while it is completing, those that it still holds", Overflows: always,
			Append:  func(b []byte, r *jobRow) []byte { return append(b, describe.NodeList(r.Job)...) },
			Compare: func(a, b *jobRow) int { return compareNodes(a.Shares, b.Shares) }},
		{Letter: 'Y', Name: "SchedNodes", Header: "SCHEDNODES", Help: "the nodes that it is expected to get", Overflows: always,
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Planned) }},
		{Letter: 'B', Name: "BatchHost", Header: "EXEC_HOST", Help: "the node that runs its script, or the host of its srun",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendOr(b, r.execHost(), "n/a") },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.execHost(), b.execHost()) }},
		{Letter: 'D', Name: "NumNodes", Header: "NODES", Help: "the nodes that it holds, or the fewest that it needs",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, describe.NodeCount(r.Job)) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(describe.NodeCount(a.Job), describe.NodeCount(b.Job)) }},
		{Name: "MaxNodes", Header: "MAX_NODES", Help: "the most nodes that it takes",
			Append: func(b []byte, r *jobRow) []byte {
				return describe.AppendInt(b, cmp.Or(describe.MaxNodes(r.Job), describe.NodeCount(r.Job)))
			}},
		{Letter: 'C', Name: "NumCPUs", Header: "CPUS", Help: "the CPUs that it holds or needs", Append: appendCPUs,
			Compare: func(a, b *jobRow) int { return cmp.Compare(describe.CPUCount(a.Job), describe.CPUCount(b.Job)) }},
		{Name: "MaxCPUs", Header: "MAX_CPUS", Help: "the same as NumCPUs", Append: appendCPUs},
		{Name: "NumTasks", Header: "TASKS", Help: "its number of tasks",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.Tasks) }},
		{Letter: 'h', Name: "OverSubscribe", Header: "OVER_SUBSCRIBE", Help: "whether it shares its resources",
			Append: func(b []byte, r *jobRow) []byte { return append(b, describe.OverSubscribe(r.Job)...) },
			Compare: func(a, b *jobRow) int {
				return strings.Compare(describe.OverSubscribe(a.Job), describe.OverSubscribe(b.Job))
			}},
		{Letter: 'W', Name: "Licenses", Header: "LICENSES", Help: "its licenses",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.Spec.Licenses) }},
	}
}

func requestFields() []jobField {
	return []jobField{
		{Letter: 'm', Name: "MinMemory", Header: "MIN_MEMORY", Help: "the memory that it asks for on each node, CPU or GPU",
			Append:  func(b []byte, r *jobRow) []byte { return r.in.unit.AppendSize(b, r.Memory.Size) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.Memory.Size, b.Memory.Size) }},
		{Letter: 'c', Name: "MinCPUs", Header: "MIN_CPUS", Help: "the fewest CPUs that it takes on a node",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, describe.MinCPUsPerNode(r.Job)) },
			Compare: func(a, b *jobRow) int {
				return cmp.Compare(describe.MinCPUsPerNode(a.Job), describe.MinCPUsPerNode(b.Job))
			}},
		{Letter: 'd', Name: "MinTmpDisk", Header: "MIN_TMP_DISK", Help: "the temporary disk space that a node must have",
			Append:  func(b []byte, r *jobRow) []byte { return r.in.unit.AppendSize(b, r.asked().TmpDisk) },
			Compare: func(a, b *jobRow) int { return cmp.Compare(a.asked().TmpDisk, b.asked().TmpDisk) }},
		{Letter: 'f', Name: "Feature", Header: "FEATURES", Help: "the features that its nodes must have",
			Append:  func(b []byte, r *jobRow) []byte { return orNull(b, r.asked().Constraint) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.asked().Constraint, b.asked().Constraint) }},
		{Name: "Prefer", Header: "PREFER", Help: "the features that it prefers",
			Append: func(b []byte, r *jobRow) []byte { return orNull(b, r.asked().Prefer) }},
		{Letter: 'n', Name: "ReqNodes", Header: "REQ_NODES", Help: "the nodes that it must get",
			Append:  func(b []byte, r *jobRow) []byte { return append(b, r.asked().NodeList...) },
			Compare: func(a, b *jobRow) int { return strings.Compare(a.asked().NodeList, b.asked().NodeList) }},
		{Letter: 'x', Name: "ExcNodes", Header: "EXC_NODES", Help: "the nodes that it must not get",
			Append: func(b []byte, r *jobRow) []byte { return append(b, r.asked().Exclude...) }},
		{Letter: 'O', Name: "Contiguous", Header: "CONTIGUOUS", Help: "1 if its nodes must be consecutive",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendBit(b, r.asked().Contiguous) },
			Compare: func(a, b *jobRow) int {
				return bytes.Compare(describe.AppendBit(nil, a.asked().Contiguous), describe.AppendBit(nil, b.asked().Contiguous))
			}},
	}
}

func geometryFields() []jobField {
	return []jobField{
		{Letter: 'H', Name: "Sockets", Header: "SOCKETS_PER_NODE", Help: "the sockets that a node must have",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendIntOr(b, r.asked().SocketsPerNode, "*") },
			Compare: func(a, b *jobRow) int { return compareAsked(a.asked().SocketsPerNode, b.asked().SocketsPerNode) }},
		{Letter: 'I', Name: "Cores", Header: "CORES_PER_SOCKET", Help: "the cores that a socket must have",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendIntOr(b, r.asked().CoresPerSocket, "*") },
			Compare: func(a, b *jobRow) int { return compareAsked(a.asked().CoresPerSocket, b.asked().CoresPerSocket) }},
		{Letter: 'J', Name: "Threads", Header: "THREADS_PER_CORE", Help: "the threads that a core must have",
			Append:  func(b []byte, r *jobRow) []byte { return describe.AppendIntOr(b, r.asked().ThreadsPerCore, "*") },
			Compare: func(a, b *jobRow) int { return compareAsked(a.asked().ThreadsPerCore, b.asked().ThreadsPerCore) }},
		{Letter: 'z', Name: "SCT", Header: "S:C:T", Help: "Sockets, Cores and Threads together", Append: appendSCT, Compare: compareSCT},
		{Name: "cpus-per-task", Aliases: "CPUsPerTask", Header: "CPUS_PER_TASK", Help: "the CPUs of each task",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendIntOr(b, r.asked().CPUsPerTask, "1") }},
		{Name: "NTPerNode", Header: "NTASKS_PER_NODE", Help: "its tasks on each node",
			Append: func(b []byte, r *jobRow) []byte { return describe.AppendInt(b, r.asked().TasksPerNode) }},
		{Name: "NTPerSocket", Header: "NTASKS_PER_SOCKET", Help: "its tasks on each socket",
			Append: func(b []byte, r *jobRow) []byte {
				return describe.AppendIntOr(b, r.asked().TasksPerSocket, notApplicable)
			}},
		{Name: "NTPerCore", Header: "NTASKS_PER_CORE", Help: "its tasks on each core",
			Append: func(b []byte, r *jobRow) []byte {
				return describe.AppendIntOr(b, r.asked().TasksPerCore, notApplicable)
			}},
	}
}

func tresFields() []jobField {
	per := func(per model.Per) func([]byte, *jobRow) []byte {
		return ofRequest(func(b []byte, asked *model.Resources) []byte { return describe.AppendTRESPer(b, asked, per) })
	}
	return []jobField{
		{Name: "tres-alloc", Aliases: "tres", Header: "TRES_ALLOC", Help: "all that it holds, or else all that it asks for", Append: appendTRES},
		{Letter: 'b', Name: "tres-per-node", Aliases: "gres", Header: "TRES_PER_NODE", Help: "its generic resources on each node", Append: per(model.PerNode)},
		{Name: "tres-per-job", Header: "TRES_PER_JOB", Help: "its generic resources in all", Append: per(model.PerJob)},
		{Name: "tres-per-socket", Header: "TRES_PER_SOCKET", Help: "its generic resources on each socket", Append: per(model.PerSocket)},
		{Name: "tres-per-task", Header: "TRES_PER_TASK", Help: "the CPUs and generic resources of each task", Append: per(model.PerTask)},
		{Name: "cpus-per-tres", Header: "CPUS_PER_TRES", Help: "its CPUs for each GPU", Append: ofRequest(describe.AppendCPUsPerTRES)},
		{Name: "mem-per-tres", Header: "MEM_PER_TRES", Help: "its mebibytes for each GPU", Append: ofRequest(describe.AppendMemPerTRES)},
		{Name: "tres-bind", Header: "TRES_BIND", Help: "how its tasks are bound to generic resources", Append: ofRequest(describe.AppendTRESBind)},
	}
}

func ofRequest(text func([]byte, *model.Resources) []byte) func([]byte, *jobRow) []byte {
	return func(b []byte, r *jobRow) []byte { return describe.OrElse(text(b, r.asked()), len(b), notApplicable) }
}

func (r *jobRow) execHost() string {
	if !r.Spec.Batch && len(r.Shares) > 0 {
		return r.Spec.SubmitHost
	}
	return r.BatchHost()
}

func appendCPUs(b []byte, r *jobRow) []byte { return describe.AppendInt(b, describe.CPUCount(r.Job)) }

func appendTRES(b []byte, r *jobRow) []byte {
	tres := r.Requested
	if len(r.Shares) > 0 {
		tres = r.Allocated()
	}
	return describe.TRESStyle{Tracked: r.in.cluster.TrackedTRES, Billing: true}.Append(b, &tres)
}

func appendSCT(b []byte, r *jobRow) []byte {
	b = append(describe.AppendIntOr(b, r.asked().SocketsPerNode, "*"), ':')
	b = append(describe.AppendIntOr(b, r.asked().CoresPerSocket, "*"), ':')
	return describe.AppendIntOr(b, r.asked().ThreadsPerCore, "*")
}

func compareSCT(a, b *jobRow) int {
	x, y := a.asked(), b.asked()
	return cmp.Or(compareAsked(x.SocketsPerNode, y.SocketsPerNode), compareAsked(x.CoresPerSocket, y.CoresPerSocket),
		compareAsked(x.ThreadsPerCore, y.ThreadsPerCore))
}

// compareAsked orders counts with zero, which was not asked for, last.
func compareAsked(a, b int) int {
	return cmp.Compare(cmp.Or(a, math.MaxInt), cmp.Or(b, math.MaxInt))
}
