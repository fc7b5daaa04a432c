package seff

import (
	"strings"
	"testing"

	"cluster/runtime/commands/history"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func TestReport(t *testing.T) {
	share := model.Share{CPUs: model.CPUSet{0b11}, Memory: 2048}
	entry := &history.Entry{
		Cluster: &wire.Cluster{Name: "lab"},
		Job: model.Job{
			ID: 9, Array: &model.Array{ID: 7, Task: 2}, Owner: model.Owner{User: "alice", Group: "staff"}, Spec: &model.JobSpec{},
			State: model.Failed, Exit: model.ExitStatus{Code: 3}, Started: 100, Ended: 210, Suspended: 10,
			Shares: []model.Share{share, share}, Memory: model.Memory{Size: 1024, Per: model.PerCPU},
		},
		Steps: []model.Step{
			{Tasks: 1, Usage: model.Usage{SystemMicros: 1e6, Tasks: &model.TaskUsage{RSS: model.Spread{Total: 1 << 20}}}},
			{Tasks: 4, Usage: model.Usage{UserMicros: 299e6, Tasks: &model.TaskUsage{RSS: model.Spread{Total: 512 << 20}}}},
		},
	}
	const want = `Job ID: 9
Array Job ID: 7_2
Cluster: lab
User/Group: alice/staff
State: FAILED (exit code 3)
Nodes: 2
Cores per node: 2
CPU Utilized: 00:05:00
CPU Efficiency: 75.00% of 00:06:40 core-walltime
Job Wall-clock time: 00:01:40
Memory Utilized: 512.00 MB (estimated maximum)
Memory Efficiency: 12.50% of 4.00 GB (1.00 GB/core)
`
	if got := report(entry, 1000); got != want {
		t.Errorf("got\n%s", got)
	}
	entry.Job = model.Job{Spec: &model.JobSpec{}}
	if got := report(entry, 1000); !strings.HasSuffix(got, "State: PENDING\nCores: 1\nEfficiency not available for jobs in the PENDING state.\n") {
		t.Errorf("got\n%s", got)
	}
}
