package storetest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func selection(t *testing.T, d Database) {
	s := d.open(t)
	add(t, s, "a", 1,
		job(1, 1, model.Completed, 200, 300), step(1, 1, "n2"), step(1, 0, "n1"), step(1, model.BatchStep, "n1"),
		job(2, 2, model.Running, 400, 500, func(j *model.Job) {
			j.Owner.UID, j.Spec.Name, j.Backfilled, j.Blocked, j.AssocID = 2, "Other", true, model.ReasonDependency, 9
		}), // 500 is its limit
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
		{wire.History{Schedulers: wire.ByBackfill}, "2:R"},
		{wire.History{Schedulers: wire.ByMain}, "1:CD 5_1:F 5_2:CD"},
		{wire.History{Reasons: []string{"dependency"}}, "2:R"},
		{wire.History{Associations: []uint32{8, 9}}, "2:R"},
		{wire.History{Filter: refs("5,5_1,6")}, "5_1:F 5_2:CD"},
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

// longLists has more jobs than a query lists, and than it keeps in memory.
func longLists(t *testing.T, d Database) {
	const count = 9000
	s := d.open(t)
	var records []model.Record
	var all, even strings.Builder
	request := wire.History{Steps: true}
	for n := model.JobID(1); n <= count; n++ {
		records = append(records, step(model.Serial(n), model.BatchStep, "n1"), job(model.Serial(n), n, model.Completed, 200, 300))
		if fmt.Fprintf(&all, " %d:CD", n); n%4 == 0 {
			request.Filter.Jobs = append(request.Filter.Jobs, model.JobRef{ID: n})
			fmt.Fprintf(&even, " %d:CD .batch", n)
		}
	}
	add(t, s, "a", 1, records...)
	if some, every := history(t, s, request), history(t, s, wire.History{}); " "+some != even.String() || " "+every != all.String() {
		t.Errorf("got %.200s and %.200s", some, every)
	}
}

func replacement(t *testing.T, d Database) {
	s := d.open(t)
	add(t, s, "a", 2, job(1, 1, model.Pending, 0, 0), job(1, 1, model.Running, 200, 0))
	add(t, s, "a", 3, job(1, 1, model.Completed, 200, 300))
	add(t, s, "a", 3, job(1, 1, model.Completed, 200, 300)) // the answer to a commit was lost
	add(t, s, "b", 1, job(1, 1, model.Failed, 400, 500))    // the cluster began again from nothing
	check(t, s.Close())

	s = d.open(t)
	if cursor, err := s.Cursor(t.Context(), "c"); err != nil || cursor != (wire.Cursor{Incarnation: "b", Sequence: 1}) {
		t.Errorf("the cursor is %+v, %v", cursor, err)
	}
	if all, last := history(t, s, wire.History{Duplicates: true}), history(t, s, wire.History{}); all != "1:CD 1:F" || last != "1:F" {
		t.Errorf("got %q, and without duplicates %q", all, last)
	}
}

func failedAppend(t *testing.T, d Database) {
	s := d.open(t)
	_, err := d.SQL.Exec(`DROP TABLE steps`)
	check(t, err)
	err = s.Append(t.Context(), outbox("c", "a", 2, job(1, 1, model.Running, 200, 0), step(1, 0, "n1")))
	if cursor, _ := s.Cursor(t.Context(), "c"); err == nil || cursor.Sequence != 0 || history(t, s, wire.History{}) != "" {
		t.Errorf("got %v, with the cursor at %d", err, cursor.Sequence)
	}
}

func laterSchema(t *testing.T, d Database) {
	d.open(t)
	_, err := d.SQL.Exec(`INSERT INTO schema_versions VALUES (999)`)
	check(t, err)
	if _, err := d.Open(); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("got %v", err)
	}
}

func text(t *testing.T, d Database) {
	s := d.open(t)
	names := []string{"", "a", "a ", "á", "%", "'); DROP TABLE jobs; --", `\`, "\xff\x00😀", strings.Repeat("x", 1<<19)}
	for i, name := range names {
		add(t, s, "a", 1, job(model.Serial(i+1), model.JobID(i+1), model.Completed, 200, 300, func(j *model.Job) { j.Spec.Name = name }))
	}
	for i, name := range names {
		if got := history(t, s, wire.History{Filter: model.JobFilter{Names: []string{name}}}); got != fmt.Sprintf("%d:CD", i+1) {
			t.Errorf("the name %.30q selects %q", name, got)
		}
	}
}

// clusters stores the same job IDs and serials for several clusters at once.
func clusters(t *testing.T, d Database) {
	s := d.open(t)
	var writers sync.WaitGroup
	for name, state := range map[string]model.JobState{"c": model.Running, "d": model.Failed, "e": model.Completed} {
		check(t, s.Append(t.Context(), outbox(name, "a", 0)))
		own := d.open(t)
		writers.Go(func() {
			batch := outbox(name, "a", 1, job(1, 1, state, 200, 300))
			batch.Parents = map[string]string{"lab": name}
			for try := 1; own.Append(t.Context(), batch) != nil && try < 100; try++ { // as the feed does
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	writers.Wait()
	all, err := s.Clusters(t.Context())
	check(t, err)
	parents, err := s.Parents(t.Context(), "d")
	if got := history(t, s, wire.History{Duplicates: true}); err != nil || len(all) != 3 || got != "1:R" || parents["lab"] != "d" {
		t.Errorf("got %v, %q, %v, %v", all, got, parents, err)
	}
}

func abandonedJobs(t *testing.T, d Database) {
	s := d.open(t)
	running := step(1, 0, "n1")
	running.Step.State = model.Running
	add(t, s, "a", 1, job(1, 1, model.Running, 200, 0), running, job(2, 2, model.Pending, 0, 0), job(3, 3, model.Failed, 200, 300))
	add(t, s, "b", 1, job(1, 4, model.Running, 800, 0))
	if got := history(t, s, wire.History{From: 700}) + "; " + history(t, s, wire.History{From: 701}); got != "1:CA 2:CA 4:R; 4:R" {
		t.Errorf("got %q", got)
	}
	var last model.Step
	check(t, s.History(t.Context(), "c", &wire.History{Filter: refs("1"), Steps: true}, now, nil, func(entry wire.HistoryEntry) (err error) {
		if entry.Step != nil {
			_, err = last.UnmarshalMsg(entry.Step)
		}
		return err
	}))
	if last.State != model.Cancelled || last.Ended != 700 {
		t.Errorf("the step is %s, and ended at %d", last.State, last.Ended)
	}
}
