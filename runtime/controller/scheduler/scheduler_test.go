package scheduler_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

const conf = `SelectTypeParameters=CR_Core
Licenses=lic:2
NodeName=n[1-2] CPUs=2 Features=big
NodeName=n3 CPUs=2
PartitionName=all Nodes=ALL Default=YES DefaultTime=60
PartitionName=short Nodes=n3 MaxTime=10
PartitionName=top Nodes=ALL PriorityTier=2
`

func queue(t testing.TB, specs ...model.JobSpec) *statetest.Cluster {
	t.Helper()
	c, err := statetest.New(conf, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		if _, err := c.Submit(1, spec); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// outcome lists each job's nodes, or why it waits.
func outcome(c *statetest.Cluster) string {
	c.Schedule()
	var words []string
	for job := range c.View.Jobs() {
		verdict, found := c.Plan.Verdicts[job.ID]
		if !found {
			verdict = scheduler.NewExplainer(c.Input()).Explain(job)
		}
		words = append(words, cmp.Or(job.NodeList, verdict.Reason.String()))
	}
	return strings.Join(words, " ")
}

func tasks(n int) model.JobSpec { return model.JobSpec{Resources: model.Resources{Tasks: n}} }

func TestOrder(t *testing.T) {
	big := model.JobSpec{Resources: model.Resources{Tasks: 4, Constraint: "big"}}
	for _, test := range []struct {
		name  string
		specs []model.JobSpec
		want  string
	}{
		{"jobs are packed in node order", []model.JobSpec{tasks(1), tasks(2), tasks(3)}, "n1 n[1-2] n[2-3]"},
		{"a wide job is not overtaken", []model.JobSpec{tasks(1), tasks(6), {TimeLimit: 61 * model.Minute}}, "n1 Resources Priority"},
		{"but by a job that ends in time", []model.JobSpec{tasks(1), tasks(6), {TimeLimit: model.Hour}}, "n1 Resources n1"},
		{"or that can be cut short", []model.JobSpec{tasks(1), tasks(6), {TimeLimit: model.Day, TimeMin: model.Minute}}, "n1 Resources n1"},
		{"or that takes what it leaves", []model.JobSpec{tasks(2), tasks(5), {TimeLimit: model.Day}, {TimeLimit: model.Day}}, "n1 Resources n3 Priority"},
		{"jobs without a limit never overtake", []model.JobSpec{{Partition: "top"}, {Partition: "top", Resources: model.Resources{Tasks: 6}}, {Partition: "top"}}, "n1 Resources Priority"},
		{"nodes that it cannot use stay open", []model.JobSpec{tasks(1), big, {TimeLimit: model.Day}}, "n1 Resources n3"},
		{"a higher tier goes first", []model.JobSpec{tasks(6), {Partition: "top"}}, "Resources n1"},
		{"niceness yields", []model.JobSpec{{Nice: 10, Resources: model.Resources{Tasks: 6}}, tasks(6)}, "Resources n[1-3]"},
		{"a job over a limit blocks nobody", []model.JobSpec{{Partition: "short", TimeLimit: model.Hour}, {Partition: "short"}}, "PartitionTimeLimit n3"},
		{"licenses are kept for the first in line", []model.JobSpec{{Licenses: "lic"}, {Licenses: "lic:2"}, {Licenses: "lic", TimeLimit: model.Day}, {}}, "n1 Licenses Licenses n1"},
		{"a throttled array blocks nobody", []model.JobSpec{{Array: "1-9%1"}, {}}, "JobArrayTaskLimit n1 n1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := outcome(queue(t, test.specs...)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestJobForDrainedNodeBlocksNobody(t *testing.T) {
	c := queue(t, model.JobSpec{Resources: model.Resources{NodeList: "n[1-2]"}}, tasks(1))
	c.Apply(&state.Command{UpdateNodes: &model.NodeUpdate{Nodes: "n1", State: model.NodeDrain, Reason: new("fan")}})
	if got := outcome(c); got != "ReqNodeNotAvail n2" {
		t.Error(got)
	}
}

func TestPassStopsAtAFullPartition(t *testing.T) {
	c := queue(t, slices.Repeat([]model.JobSpec{tasks(1)}, 500)...)
	c.Schedule()
	if c.Plan.Examined != 1 {
		t.Errorf("the pass looked at %d waiting jobs", c.Plan.Examined)
	}
}

func TestForecastFollowsTimeLimits(t *testing.T) {
	c := queue(t, tasks(5), model.JobSpec{TimeLimit: 10 * model.Minute, Resources: model.Resources{Tasks: 6}}, tasks(2))
	c.Schedule()
	forecasts := scheduler.Foresee(c.Input())
	got := fmt.Sprint(forecasts[2].Start.Sub(c.Now), " ", forecasts[2].NodeList, " ", forecasts[3].Start.Sub(c.Now))
	if want := "01:00:00 n[1-3] 01:10:00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
