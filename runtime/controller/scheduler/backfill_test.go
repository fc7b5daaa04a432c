package scheduler_test

import (
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

func randomCluster(t *rapid.T) *statetest.Cluster {
	conf := "PriorityType=priority/basic\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\nGresTypes=gpu\nLicenses=lic:3\n"
	for i := range rapid.IntRange(1, 5).Draw(t, "nodes") {
		conf += fmt.Sprintf("NodeName=n%d CPUs=%d RealMemory=%d Gres=gpu:%d\n", i, rapid.IntRange(2, 8).Draw(t, "cpus"),
			rapid.IntRange(800, 2000).Draw(t, "memory"), rapid.IntRange(1, 2).Draw(t, "gpus"))
	}
	c, err := statetest.New(conf+"PartitionName=all Nodes=ALL Default=YES\n", "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func randomSpec(t *rapid.T) model.JobSpec {
	spec := model.JobSpec{TimeLimit: model.Duration(rapid.IntRange(1, 30).Draw(t, "minutes")) * model.Minute}
	r := &spec.Resources
	r.Tasks, r.CPUsPerTask = rapid.IntRange(1, 12).Draw(t, "tasks"), rapid.IntRange(1, 2).Draw(t, "cpus")
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 1:
		r.Memory = model.Memory{Size: 700, Per: model.PerNode}
	case 2:
		r.Gres = []model.GresRequest{{Name: model.GPU, Count: 1, Per: model.PerNode}}
	case 3:
		spec.Licenses = "lic:2"
	case 4:
		r.Exclusive = model.ExclusiveNode
	case 5:
		spec.TimeMin = model.Minute
	}
	return spec
}

// span is a job that runs, or has a place, for some time.
type span struct {
	job        *model.Job
	shares     []model.Share
	start, end model.Time
}

// checkPlacesHold demands that the running jobs and the places kept for the waiting ones all fit together at
// every moment. So a job that was backfilled takes nothing from a job ahead of it.
func checkPlacesHold(t *rapid.T, c *statetest.Cluster, places map[model.JobID]scheduler.Forecast) {
	var spans []span
	for job := range c.View.Jobs() {
		if place, found := places[job.ID]; job.Active() {
			spans = append(spans, span{job, job.Shares, job.Started, job.Ended})
		} else if length := job.Spec.TimeLimit; found {
			if job.Spec.TimeMin > 0 {
				length = job.Spec.TimeMin
			}
			spans = append(spans, span{job, place.Shares, place.Start, place.Start.Add(length)})
		}
	}
	for _, moment := range spans {
		at, licenses, use := max(moment.start, c.Now), 0, map[string][]model.Share{}
		for _, s := range spans {
			if s.start > at || at >= s.end {
				continue
			}
			licenses += 2 * len(s.job.Requested.Licenses)
			for _, share := range s.shares {
				use[share.Node] = append(use[share.Node], share)
			}
		}
		for _, node := range c.View.Site.Nodes {
			total := model.TotalOf(use[node.Name])
			if total.CPUs > node.CPUs || total.Memory > node.RealMemory || licenses > 3 ||
				model.CountGres(total.Gres, model.GPU, "") > node.Gres[0].Count {
				t.Fatalf("in %v, %s would have %+v, and %d licenses would be out", at.Sub(c.Now), node.Name, total, licenses)
			}
		}
	}
}

func TestBackfillDelaysNoPlannedStart(t *testing.T) {
	backfilled := 0
	rapid.Check(t, func(t *rapid.T) {
		c := randomCluster(t)
		for range 60 {
			if active := c.Jobs((*model.Job).Active); rapid.IntRange(0, 2).Draw(t, "event") == 0 && len(active) > 0 {
				c.Exit(active[rapid.IntRange(0, len(active)-1).Draw(t, "job")], 0)
				c.Advance(model.Duration(rapid.IntRange(0, 50).Draw(t, "seconds")))
				for _, overdue := range c.Jobs(func(job *model.Job) bool { return job.Active() && job.Ended <= c.Now }) {
					c.Exit(overdue, 0)
				}
			}
			c.Schedule()
			before := scheduler.Foresee(c.Input())
			id, err := c.Submit(1, randomSpec(t))
			if err != nil {
				continue
			}
			uncached := c.Input()
			uncached.Cache = nil
			if with, without := scheduler.Run(c.Input()), scheduler.Run(uncached); !reflect.DeepEqual(with.Start, without.Start) {
				t.Fatalf("the cache changes the plan from %+v to %+v", without.Start, with.Start)
			}
			c.Schedule()
			checkPlacesHold(t, c, before)
			if c.View.Job(id).Backfilled {
				backfilled++
			}
		}
	})
	if backfilled == 0 {
		t.Error("no job was ever backfilled")
	}
}

func TestWideJobStartsWhenPlannedAmidAStreamOfSmallOnes(t *testing.T) {
	c := queue(t, tasks(1), tasks(6))
	c.Schedule()
	planned, overtaken := scheduler.Foresee(c.Input())[2].Start, false
	for c.View.Job(2).State == model.Pending && c.Now <= planned {
		if _, err := c.Submit(2, model.JobSpec{TimeLimit: 7 * model.Minute}); err != nil {
			t.Fatal(err)
		}
		c.Advance(model.Minute)
		for _, job := range c.Jobs(func(job *model.Job) bool { return job.Active() && job.Ended <= c.Now }) {
			c.Exit(job, 0)
			overtaken = overtaken || job.Backfilled
		}
		c.Schedule()
	}
	if job := c.View.Job(2); job.Started != planned || !overtaken {
		t.Errorf("planned for %d, the job is %v at %d", planned, job.State, job.Started)
	}
}

func preempting(t *testing.T, settings string, specs ...model.JobSpec) *statetest.Cluster {
	c, err := statetest.New(conf+"PreemptType=preempt/partition_prio\n"+settings, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		if _, err := c.Submit(1, spec); err != nil {
			t.Fatal(err)
		}
		c.Schedule()
		c.Advance(1)
	}
	return c
}

func states(c *statetest.Cluster) (codes string) {
	for job := range c.View.Jobs() {
		codes += job.ShownState().Code() + " "
	}
	return codes
}

func TestPreemptionTakesTheFewestAndYoungest(t *testing.T) {
	urgent := model.JobSpec{Partition: "top", Resources: model.Resources{CPUsPerTask: 2}}
	c := preempting(t, "PreemptMode=REQUEUE", tasks(2), tasks(1), tasks(1), tasks(2), urgent, tasks(1))
	if got := states(c); got != "R R R CG PD PD " {
		t.Fatal(got)
	}
	c.Exit(c.View.Job(4), 0)
	c.Schedule()
	if got := states(c); got != "R R R PD R PD " {
		t.Error(got)
	}
}

func TestPreemptingDelaysNoJobAhead(t *testing.T) {
	job := func(partition string, tasks int, limit model.Duration) model.JobSpec {
		return model.JobSpec{Partition: partition, TimeLimit: limit * model.Minute, Resources: model.Resources{Tasks: tasks}}
	}
	for limit, want := range map[model.Duration]string{600: "R PD R PD ", 20: "R PD CG PD "} {
		c := preempting(t, "PreemptMode=CANCEL", job("top", 4, 60), job("top", 6, 60), job("all", 2, 30), job("top", 2, limit))
		if got := states(c); got != want {
			t.Errorf("with a limit of %d minutes: %s, want %s", limit, got, want)
		}
	}
}

func TestJobSuspendedByPreemptionIsRequeuedWithoutAHold(t *testing.T) {
	c := preempting(t, "PreemptMode=SUSPEND,GANG", tasks(6), model.JobSpec{Partition: "top"})
	c.Change(1, model.JobRef{ID: 1}, model.JobChange{Action: model.ActionRequeue})
	if job := c.View.Job(1); job.State != model.Requeued || job.Hold != model.NotHeld {
		t.Errorf("the job is %s, with hold %v", job.State, job.Hold)
	}
}

func TestGraceTimeWarnsAndThenEnds(t *testing.T) {
	c := preempting(t, "PreemptMode=CANCEL\nPartitionName=spot Nodes=ALL GraceTime=30", model.JobSpec{Partition: "spot", Resources: model.Resources{Tasks: 6}})
	if _, err := c.Submit(1, model.JobSpec{Partition: "top"}); err != nil {
		t.Fatal(err)
	}
	c.Apply(&state.Command{Start: new(scheduler.Run(c.Input()).Start)})
	if signals := c.Effects.Signals; len(signals) == 0 || signals[len(signals)-1].Signal != model.SigTerm {
		t.Errorf("signals: %+v", signals)
	}
	c.Advance(29)
	c.Schedule()
	if got := states(c); got != "R PD " {
		t.Fatal(got)
	}
	c.Advance(1)
	c.Exit(c.View.Job(1), 0)
	c.Schedule()
	if got := states(c); got != "PR R " {
		t.Error(got)
	}
}

func TestSuspendedJobGetsItsCPUsBack(t *testing.T) {
	top := model.JobSpec{Partition: "top"}
	c := preempting(t, "PreemptMode=SUSPEND,GANG", tasks(6), top, tasks(1), top)
	if got := states(c); got != "S R PD R " {
		t.Fatal(got)
	}
	c.Exit(c.View.Job(2), 0)
	c.Exit(c.View.Job(4), 0)
	c.Schedule()
	if got := states(c); got != "R CD PD CD " {
		t.Error(got)
	}
}

func TestAgeOvertakesSizeUntilItsLimit(t *testing.T) {
	for waited, want := range map[model.Duration]string{model.Minute: "CD PD R ", model.Hour: "CD R PD "} {
		c, err := statetest.New(conf+"PriorityWeightAge=1000\nPriorityWeightJobSize=1000\nPriorityMaxAge=30", "")
		if err != nil {
			t.Fatal(err)
		}
		for i, spec := range []model.JobSpec{tasks(6), tasks(1), tasks(6)} {
			if _, err := c.Submit(1, spec); err != nil {
				t.Fatal(err)
			}
			if c.Schedule(); i == 1 {
				c.Advance(waited - 1)
			}
		}
		c.Exit(c.View.Job(1), 0)
		c.Schedule()
		if got := states(c); got != want {
			t.Errorf("after %v: %s", waited, got)
		}
	}
}
