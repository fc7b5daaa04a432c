package sstat

import (
	"slices"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/commands/usagefields"
	"cluster/runtime/model"
)

// row is a step on some of its nodes.
type row struct {
	usagefields.Source
	job   *model.Job
	step  *model.Step
	nodes string
	pids  []int
}

type field = format.Field[*row]

const defaultFormat = "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS," +
	"MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks," +
	"AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy," +
	"MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead%12,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite%12," +
	"TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot," +
	"TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot"

func fields() format.Table[*row] {
	const notMeasured, notSet = "not measured: always empty", "Unknown: no frequency is ever set"
	nothing, unknown := format.Fixed[*row](""), format.Fixed[*row]("Unknown")
	table := append(usagefields.Table(func(r *row) usagefields.Source { return r.Source }),
		field{Name: "JobID", Width: -12, Help: "the step", Append: format.Text(func(r *row) string { return r.job.ID.String() + "." + r.step.ID.String() })},
		field{Name: "NTasks", Width: 8, Help: "how many tasks were measured", Append: appendTasks},
		field{Name: "Nodelist", Width: 20, Help: "the nodes that answered", Append: format.Text(func(r *row) string { return r.nodes })},
		field{Name: "Pids", Width: 20, Help: "its processes", Append: appendPIDs},
		field{Name: "AveCPUFreq", Width: 10, Help: notMeasured, Append: nothing},
		field{Name: "ConsumedEnergy", Width: 14, Help: notMeasured, Append: nothing},
		field{Name: "ConsumedEnergyRaw", Width: 17, Help: notMeasured, Append: nothing},
		field{Name: "ReqCPUFreq", Width: 10, Help: notSet, Append: unknown},
		field{Name: "ReqCPUFreqMin", Width: 13, Help: notSet, Append: unknown},
		field{Name: "ReqCPUFreqMax", Width: 13, Help: notSet, Append: unknown},
		field{Name: "ReqCPUFreqGov", Width: 13, Help: notSet, Append: unknown},
	)
	slices.SortFunc(table, func(a, b field) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return table
}

func appendTasks(b []byte, r *row) []byte {
	if r.Tasks == nil {
		return append(b, '0')
	}
	return describe.AppendInt(b, r.Tasks.Count)
}

func appendPIDs(b []byte, r *row) []byte {
	for i, pid := range r.pids {
		if i > 0 {
			b = append(b, ',')
		}
		b = describe.AppendInt(b, pid)
	}
	return b
}
