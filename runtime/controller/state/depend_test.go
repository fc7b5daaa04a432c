package state_test

import (
	"runtime"
	"strings"
	"testing"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

func TestManyDependenciesCostNoMoreThanTheirJobs(t *testing.T) {
	const count, bytesPerJob = 5000, 16 << 10
	c := newCluster(t, twoNodes)
	var refs []model.JobRef
	names := []string{"afterany"}
	for range count {
		id := submit(t, c, model.JobSpec{Hold: true})
		refs, names = append(refs, model.JobRef{ID: id}), append(names, id.String())
	}
	last := submit(t, c, model.JobSpec{Dependency: strings.Join(names, ":")})
	cancel := model.JobChange{Action: model.ActionCancel}

	records := len(c.View.Outbox)
	c.Change(0, refs[0], cancel)
	if added, left := len(c.View.Outbox)-records, len(c.View.Job(last).Depends.List); added != 1 || left != count-1 {
		t.Errorf("one job's end made %d accounting records and left %d dependencies", added, left)
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.Apply(&state.Command{
		Actor:      state.Actor{Admin: true},
		ChangeJobs: &state.ChangeJobs{Filter: model.JobFilter{Jobs: refs[2:]}, Change: cancel},
	})
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) / count; used > bytesPerJob {
		t.Errorf("cancelling the jobs together took %d bytes for each", used)
	}
	expect(t, c, last, model.Pending, model.ReasonDependency)
	c.Change(0, refs[1], cancel)
	expect(t, c, last, model.Pending, model.ReasonNone)
}

func TestAfterCorrOnAnArrayThatHasEndedJudgesEachTask(t *testing.T) {
	c := newCluster(t, twoNodes)
	first := submit(t, c, model.JobSpec{Array: "0-2"})
	c.Schedule()
	for task, code := range []uint8{0, 1, 0} {
		c.Exit(c.View.Task(first, model.TaskID(task)), code)
	}
	second := submit(t, c, model.JobSpec{Array: "0-2", Dependency: "aftercorr:" + first.String()})
	for task, reason := range []model.Reason{model.ReasonNone, model.ReasonDependencyNeverSatisfied, model.ReasonNone} {
		expect(t, c, c.View.Task(second, model.TaskID(task)).ID, model.Pending, reason)
	}
}
