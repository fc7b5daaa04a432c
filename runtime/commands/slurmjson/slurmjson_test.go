package slurmjson_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/slurmjson"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// document is what a function printed, read back.
type document struct {
	tb   rapid.TB
	root any
}

// printed runs print on a host without a relay, where the caller's name stays a number.
func printed(tb rapid.TB, folder string, print func(*cli.Command) error) document {
	var out bytes.Buffer
	d := document{tb: tb}
	if err := print(&cli.Command{Stdout: &out, Client: &client.Client{Socket: filepath.Join(folder, "none")}}); err != nil {
		tb.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &d.root); err != nil {
		tb.Fatalf("%v in\n%s", err, &out)
	}
	return d
}

func (d document) expect(path string, want any) {
	d.tb.Helper()
	value := d.root
	for key := range strings.SplitSeq(path, ".") {
		if i, err := strconv.Atoi(key); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(map[string]any)[key]
		}
	}
	if !reflect.DeepEqual(value, want) {
		d.tb.Errorf("%s is %#v, want %#v", path, value, want)
	}
}

func TestJobs(t *testing.T) {
	array := &model.Job{
		ID: 7, Spec: &model.JobSpec{Batch: true, WorkDir: "/w"}, TimeLimit: model.Unlimited, Memory: model.Memory{Size: 500, Per: model.PerCPU},
		Array: &model.Array{ID: 7, Task: model.NoTask, Waiting: model.TaskSet{{First: 1, Last: 2, Step: 1}}},
	}
	jobs := []*model.Job{array, {ID: 8, Spec: &model.JobSpec{}, State: model.Cancelled, Completing: true, Exit: model.ExitStatus{Signal: 15}}}
	d := printed(t, t.TempDir(), func(c *cli.Command) error { return slurmjson.Jobs(c, wire.Cluster{Name: "demo"}, jobs) })
	d.expect("jobs.0.array_task_string", "1-2")
	d.expect("jobs.0.time_limit.infinite", true)
	d.expect("jobs.0.memory_per_cpu.number", 500.0)
	d.expect("jobs.0.memory_per_node.set", false)
	d.expect("jobs.0.mail_type", []any{})
	d.expect("jobs.1.job_state", []any{"CANCELLED", "COMPLETING"})
	d.expect("jobs.1.exit_code.signal.name", "TERM")
	d.expect("meta.slurm.cluster", "demo")
	d.expect("warnings", []any{})

	d = printed(t, t.TempDir(), func(c *cli.Command) error { return slurmjson.JobStates(c, wire.Cluster{}, jobs) })
	d.expect("jobs.1.job_id", "7_2")
	d.expect("jobs.2.job_id", "8")

	d = printed(t, t.TempDir(), func(c *cli.Command) error { return slurmjson.Jobs(c, wire.Cluster{}, nil) })
	d.expect("jobs", []any{})
	d.expect("warnings.0.description", "Zero jobs to dump")
}

func TestAnyTextComesBack(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\\/\"\n<")))).Draw(t, "name")
		jobs := []*model.Job{{Spec: &model.JobSpec{Name: name}}}
		printed(t, folder, func(c *cli.Command) error { return slurmjson.Jobs(c, wire.Cluster{}, jobs) }).expect("jobs.0.name", name)
	})
}

func TestNodesAndPartitions(t *testing.T) {
	list := &wire.NodeList{
		Nodes: []*model.Node{
			{Config: &model.NodeConfig{Name: "n1", CPUs: 4, RealMemory: 2048}, Down: true, Drain: true},
			{Config: &model.NodeConfig{Name: "n2", CPUs: 8, RealMemory: 2048}},
		},
		Partitions: []wire.PartitionInfo{{Partition: &model.Partition{Name: "all", MaxTime: model.Hour}, Nodes: []int{0, 1}}},
	}
	d := printed(t, t.TempDir(), func(c *cli.Command) error { return slurmjson.Nodes(c, list, list.Nodes[:1]) })
	d.expect("nodes.0.state", []any{"DOWN", "DRAIN"})
	d.expect("nodes.0.partitions", []any{"all"})
	d.expect("nodes.0.features", []any{})

	d = printed(t, t.TempDir(), func(c *cli.Command) error {
		return slurmjson.NodeGroups(c, list, []slurmjson.NodeGroup{{Partition: list.Partitions[0], Nodes: list.Nodes}})
	})
	d.expect("sinfo.0.cpus.other", 4.0)
	d.expect("sinfo.0.cpus.maximum", 8.0)
	d.expect("sinfo.0.partition.maximums.time.number", 60.0)
	d.expect("sinfo.0.partition.tres.configured", "cpu=12,mem=4G,node=2,billing=12")
}
