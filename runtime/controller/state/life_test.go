package state_test

import (
	"slices"
	"testing"

	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

func expect(t *testing.T, c *statetest.Cluster, id model.JobID, shown model.JobState, reason model.Reason) {
	t.Helper()
	if job := c.View.Job(id); job.ShownState() != shown || job.Reason != reason {
		t.Fatalf("job %d is %v (%v), want %v (%v)", id, job.ShownState(), job.Reason, shown, reason)
	}
}

func TestTimeLimitLeavesOutSuspension(t *testing.T) {
	c := newCluster(t, twoNodes)
	id := submit(t, c, model.JobSpec{TimeLimit: model.Minute})
	c.Schedule()
	c.Advance(40)
	c.Change(0, model.JobRef{ID: id}, model.JobChange{Action: model.ActionSuspend})
	c.Advance(model.Hour)
	c.Change(0, model.JobRef{ID: id}, model.JobChange{Action: model.ActionResume})
	c.Advance(20)
	expect(t, c, id, model.Running, model.ReasonNone)
	c.Advance(1)
	expect(t, c, id, model.Completing, model.ReasonTimeLimit)
	c.Exit(c.View.Job(id), 0)
	expect(t, c, id, model.Timeout, model.ReasonTimeLimit)
}

func TestRebootRequeuesOnlyWhatWasNotReported(t *testing.T) {
	c := newCluster(t, twoNodes)
	done, lost := submit(t, c, model.JobSpec{}), submit(t, c, model.JobSpec{})
	c.Schedule()
	attempt := c.View.Job(done).Attempt()
	c.Apply(&state.Command{Report: &state.Report{
		Node: "n1", Facts: &model.NodeFacts{BootID: "second"},
		Results: []model.StepResult{{Attempt: attempt, Step: model.BatchStep, State: model.Completed}},
	}})
	expect(t, c, done, model.Completed, model.ReasonNone)
	expect(t, c, lost, model.Pending, model.ReasonBeginTime)
	if !slices.ContainsFunc(c.View.Outbox, func(r model.Record) bool { return r.Job != nil && r.Job.State == model.NodeFail }) {
		t.Error("the accounts lack the lost attempt")
	}

	stale := &model.Job{ID: lost, Shares: []model.Share{{Node: "n1"}}}
	c.Advance(model.Minute)
	c.Schedule()
	c.Exit(stale, 1)
	expect(t, c, lost, model.Running, model.ReasonNone)
}

func TestJobHoldsItsResourcesUntilEveryNodeHasReleasedIt(t *testing.T) {
	c := newCluster(t, twoNodes)
	wide := model.JobSpec{Resources: model.Resources{Tasks: 4}}
	first, second := submit(t, c, wide), submit(t, c, wide)
	c.Schedule()
	c.Change(1, model.JobRef{ID: first}, model.JobChange{Action: model.ActionCancel})
	c.Release(c.View.Job(first), "n1")
	c.Schedule()
	expect(t, c, first, model.Completing, model.ReasonNone)
	expect(t, c, second, model.Pending, model.ReasonNone)
	c.Release(c.View.Job(first), "n2")
	if !c.Effects.Schedule {
		t.Error("the release asked for no scheduling pass")
	}
	c.Schedule()
	expect(t, c, second, model.Running, model.ReasonNone)
}

func TestJobIDsWrapAroundThoseInUse(t *testing.T) {
	c := newCluster(t, twoNodes+"FirstJobId=10\nMaxJobId=12\nMaxJobCount=3\nMinJobAge=2\n")
	for range 3 {
		submit(t, c, model.JobSpec{Hold: true})
	}
	if _, err := c.Submit(1, model.JobSpec{}); model.CodeOf(err) != model.CodeQueueFull {
		t.Fatalf("a fourth job: %v", err)
	}
	c.Change(1, model.JobRef{ID: 11}, model.JobChange{Action: model.ActionCancel})
	c.Advance(5)
	if id := submit(t, c, model.JobSpec{}); id != 11 {
		t.Errorf("got ID %d, want the freed 11", id)
	}
}

func TestArrayMailsOnceAtEachEnd(t *testing.T) {
	c := newCluster(t, twoNodes)
	submit(t, c, model.JobSpec{Array: "1-3", MailType: model.MailBegin | model.MailEnd | model.MailFail})
	c.Schedule()
	if mail := c.Effects.Mail; len(mail) != 1 || mail[0].Event != model.MailBegin {
		t.Fatalf("at the start: %+v", mail)
	}
	for i, job := range c.Jobs((*model.Job).Active) {
		if i > 0 && len(c.Effects.Mail) > 0 {
			t.Fatalf("before the end: %+v", c.Effects.Mail)
		}
		c.Exit(job, uint8(2-i))
	}
	if mail := c.Effects.Mail; len(mail) != 1 || mail[0].Event != model.MailFail || mail[0].Array.MinCode != 0 || mail[0].Array.MaxCode != 2 {
		t.Fatalf("at the end: %+v", mail)
	}
}

// BenchmarkArrayTask measures what one task costs the state machine and the scheduler, from start to end.
func BenchmarkArrayTask(b *testing.B) {
	c := newCluster(b, twoNodes)
	submit(b, c, model.JobSpec{Array: "0-1000000"})
	for b.Loop() {
		c.Schedule()
		for job := range c.View.JobsOn("n1") {
			c.Exit(job, 0)
			break
		}
		c.Log = nil
	}
}

func TestArrayListsAsScriptsJoinThem(t *testing.T) {
	c := newCluster(t, twoNodes)
	for list, want := range map[string]int{"1,3,": 2, ",1,,3": 2, " 1-3, 7": 4, "1-3%": 3, ",": 0, "1 3": 0} {
		got := 0
		if id, err := c.Submit(1, model.JobSpec{Array: list}); err == nil {
			got = c.View.Job(id).Array.Count
		}
		if got != want {
			t.Errorf("%q has %d tasks, want %d", list, got, want)
		}
	}
}
