package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const now model.Time = 1000

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string) *Store {
	s, err := Open(t.Context(), folder)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func add(t testing.TB, s *Store, incarnation string, sequence uint64, records ...model.Record) {
	cursor := wire.Cursor{Incarnation: incarnation, Sequence: sequence}
	check(t, s.Append(t.Context(), &wire.Outbox{Cluster: wire.Cluster{Name: "c"}, Cursor: cursor, Records: records}))
}

// job makes the record of a job that user 1 submitted at 100, and that became eligible at once.
func job(serial model.Serial, id model.JobID, state model.JobState, started, ended model.Time, changes ...func(*model.Job)) model.Record {
	j := &model.Job{ID: id, Owner: model.Owner{UID: 1}, Spec: &model.JobSpec{Name: "job"}, State: state,
		Submitted: 100, Eligible: 100, Started: started, Ended: ended}
	if started != 0 && state != model.Pending {
		j.Shares = []model.Share{{Node: "n1"}, {Node: "n2"}}
	}
	for _, change := range changes {
		change(j)
	}
	return model.Record{Serial: serial, Job: j}
}

func step(serial model.Serial, id model.StepID, node string) model.Record {
	return model.Record{Serial: serial, Step: &model.Step{ID: id, Shares: []model.Share{{Node: node}}}}
}

func task(array model.JobID, index model.TaskID) func(*model.Job) {
	return func(j *model.Job) { j.Array = &model.Array{ID: array, Task: index} }
}

// history lists what a request selects, as ID:STATE for a job and .ID for a step.
func history(t testing.TB, s *Store, request wire.History) string {
	var found []string
	check(t, s.History(t.Context(), "c", &request, now, func(entry wire.HistoryEntry) (err error) {
		var job model.Job
		var step model.Step
		if entry.Job == nil {
			_, err = step.UnmarshalMsg(entry.Step)
			found = append(found, "."+step.ID.String())
		} else if _, err = job.UnmarshalMsg(entry.Job); !entry.OnlySteps {
			found = append(found, job.ShownID()+":"+job.State.Code())
		}
		return err
	}))
	return strings.Join(found, " ")
}

func refs(text string) (filter model.JobFilter) {
	for _, item := range model.SplitJobRefs(text) {
		ref, _ := model.ParseJobRef(item)
		filter.Jobs = append(filter.Jobs, ref)
	}
	return filter
}

func states(states ...model.JobState) model.JobFilter { return model.JobFilter{States: states} }

func TestSelection(t *testing.T) {
	s := open(t, t.TempDir())
	add(t, s, "a", 1,
		job(1, 1, model.Completed, 200, 300), step(1, 1, "n2"), step(1, 0, "n1"), step(1, model.BatchStep, "n1"),
		job(2, 2, model.Running, 400, 500, func(j *model.Job) { j.Owner.UID, j.Spec.Name = 2, "Other" }), // 500 is its limit
		job(3, 3, model.Pending, 0, 0, func(j *model.Job) { j.Eligible = 0 }),
		job(4, 4, model.Pending, 900, 0), // 900 is a forecast
		job(5, 5, model.Completed, 250, 260, task(5, 2)), job(6, 6, model.Failed, 200, 210, task(5, 1)),
		job(7, 7, model.Requeued, 200, 220), job(8, 7, model.Cancelled, 0, 600, func(j *model.Job) { j.Submitted, j.Eligible = 500, 500 }),
		job(9, 8, model.Pending, 0, 0, func(j *model.Job) { j.Eligible = 5000 }))
	for _, c := range []struct {
		request wire.History
		want    string
	}{
		{wire.History{}, "1:CD 2:R 4:PD 5_1:F 5_2:CD 7:CA"},
		{wire.History{From: 700}, "2:R 4:PD"},
		{wire.History{From: 215, Until: 255}, "1:CD 2:R 4:PD 5_2:CD 7:RQ"},
		{wire.History{Until: 99}, ""},
		{wire.History{Filter: model.JobFilter{Users: []model.UID{2, 3}}}, "2:R"},
		{wire.History{Filter: model.JobFilter{Names: []string{"other"}}}, "2:R"},
		{wire.History{Filter: refs("3,8,6,99")}, "3:PD 5_1:F 8:PD"},
		{wire.History{Filter: refs("5")}, "5_1:F 5_2:CD"},
		{wire.History{Filter: refs("5_2,1_1,6_1")}, "5_2:CD"},
		{wire.History{Filter: refs("7"), Duplicates: true}, "7:RQ 7:CA"},
		{wire.History{Filter: refs("1"), Steps: true}, "1:CD .batch .0 .1"},
		{wire.History{Filter: refs("1.1,1.batch"), Steps: true}, ".batch .1"},
		{wire.History{Filter: model.JobFilter{Nodes: []string{"n2"}}, From: 290, Steps: true}, "1:CD .1 2:R"},
		{wire.History{Nodes: wire.Range{Min: 2, Max: 4}, From: 290}, "1:CD 2:R"},
		{wire.History{Filter: states(model.Running), From: now}, "2:R"},
		{wire.History{Filter: states(model.Pending), From: now}, "4:PD"},
		{wire.History{Filter: states(model.Pending), From: 230, Until: 240}, "2:R 4:PD 5_2:CD"},
		{wire.History{Filter: states(model.Completed, model.Requeued), From: 215, Until: 299}, "5_2:CD 7:RQ"},
	} {
		if got := history(t, s, c.request); got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.request, got, c.want)
		}
	}
}

func TestRecordsReplaceOnlyTheirOwnAndSurviveReopening(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "it's a ?folder#%41")
	s := open(t, folder)
	add(t, s, "a", 2, job(1, 1, model.Pending, 0, 0), job(1, 1, model.Running, 200, 0))
	add(t, s, "a", 3, job(1, 1, model.Completed, 200, 300))
	add(t, s, "b", 1, job(1, 1, model.Failed, 400, 500)) // the cluster began again from nothing
	check(t, s.Close())

	s = open(t, folder)
	if cursor, err := s.Cursor(t.Context(), "c"); err != nil || cursor != (wire.Cursor{Incarnation: "b", Sequence: 1}) {
		t.Errorf("the cursor is %+v, %v", cursor, err)
	}
	if all, last := history(t, s, wire.History{Duplicates: true}), history(t, s, wire.History{}); all != "1:CD 1:F" || last != "1:F" {
		t.Errorf("got %q, and without duplicates %q", all, last)
	}
}

func TestFailedAppendStoresNothing(t *testing.T) {
	s := open(t, t.TempDir())
	_, err := s.writer.Exec(`CREATE TRIGGER fail BEFORE INSERT ON steps BEGIN SELECT RAISE(ABORT, 'disk full'); END`)
	check(t, err)
	records := []model.Record{job(1, 1, model.Running, 200, 0), step(1, 0, "n1")}
	err = s.Append(t.Context(), &wire.Outbox{Cluster: wire.Cluster{Name: "c"}, Cursor: wire.Cursor{Sequence: 2}, Records: records})
	if cursor, _ := s.Cursor(t.Context(), "c"); err == nil || cursor.Sequence != 0 || history(t, s, wire.History{}) != "" {
		t.Errorf("got %v, with the cursor at %d", err, cursor.Sequence)
	}
}

func TestLaterSchemaIsRefused(t *testing.T) {
	folder := t.TempDir()
	_, err := open(t, folder).writer.Exec(`INSERT INTO schema_versions VALUES (999)`)
	check(t, err)
	if _, err := Open(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("got %v", err)
	}
}

func TestWhatOnlyRunsAJobIsNotStored(t *testing.T) {
	folder := t.TempDir()
	s := open(t, folder)
	add(t, s, "a", 1, job(1, 1, model.Pending, 0, 0, func(j *model.Job) { j.Script, j.Env, j.Spec.Comment = "secret", "secret", "public" }))
	check(t, s.Close())
	content, err := os.ReadFile(filepath.Join(folder, FileName))
	if err != nil || bytes.Contains(content, []byte("secret")) || !bytes.Contains(content, []byte("public")) {
		t.Errorf("the file must hold the comment and neither hash: %v", err)
	}
}

func fill(t testing.TB, s *Store, count int) {
	var records []model.Record
	for n := 1; n <= count; n++ {
		at := model.Time(n)
		records = append(records, step(model.Serial(n), model.BatchStep, "n1"),
			job(model.Serial(n), model.JobID(n), model.Completed, at, at, func(j *model.Job) { j.Submitted, j.Eligible = at, at }))
		if len(records) == 2000 || n == count {
			add(t, s, "a", uint64(n), records...)
			records = nil
		}
	}
}

func TestLongListsAndManyPages(t *testing.T) {
	s := open(t, t.TempDir())
	fill(t, s, 3*maxListed)
	request, want := wire.History{Steps: true}, ""
	for n := 2; n <= 3*maxListed; n += 2 {
		request.Filter.Jobs = append(request.Filter.Jobs, model.JobRef{ID: model.JobID(n)})
		want += fmt.Sprintf(" %d:CD .batch", n)
	}
	if got := history(t, s, request); got != want[1:] {
		t.Errorf("got %.200s", got)
	}
}

func TestQueriesUseTheirIndexes(t *testing.T) {
	s := open(t, t.TempDir())
	user := model.JobFilter{Users: []model.UID{1}}
	for first, requests := range map[string][]wire.History{
		"INTEGER PRIMARY KEY": {{Filter: refs("1")}, {Filter: refs("1,2,3_4"), From: 1, Until: 2}},
		"jobs_by_user":        {{Filter: user}, {Filter: model.JobFilter{Users: []model.UID{1, 2}, States: []model.JobState{model.Failed}}}},
		"jobs_by_end":         {{From: 1}, {Filter: states(model.Running, model.Pending)}},
	} {
		for _, request := range requests {
			q, plan, line := candidates(&request, "c", now), []string{}, ""
			explain := new(query).add("EXPLAIN QUERY PLAN "+q.text.String(), q.args...)
			check(t, s.readers.each(t.Context(), explain, []any{new(int), new(int), new(int), &line}, func() { plan = append(plan, line) }))
			all := strings.Join(plan, "\n")
			if !strings.Contains(plan[0], first) || strings.Contains(all, "SCAN") || !strings.Contains(all, "later USING INDEX jobs_by_id") {
				t.Errorf("%+v is planned as\n%s", request, all)
			}
		}
	}
}

func BenchmarkAppend(b *testing.B) { fill(b, open(b, b.TempDir()), b.N) }

func BenchmarkHistory(b *testing.B) {
	s := open(b, b.TempDir())
	fill(b, s, 9000)
	for name, request := range map[string]*wire.History{"one": {Filter: refs("77"), Steps: true}, "9000": {Until: 9000, Steps: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, s.History(b.Context(), "c", request, now, func(wire.HistoryEntry) error { return nil }))
			}
		})
	}
}
