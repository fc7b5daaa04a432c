package store

import (
	"strings"
	"testing"

	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func TestQueriesUseTheirIndexes(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	of := func(filter model.JobFilter) *query {
		return candidates(&wire.History{Filter: filter, From: 1}, "c", 1000)
	}
	task, _ := model.ParseJobRef("3_4")
	for index, queries := range map[string][]*query{
		"jobs USING INTEGER PRIMARY KEY": {of(model.JobFilter{Jobs: []model.JobRef{{ID: 1}}}), of(model.JobFilter{Jobs: []model.JobRef{{ID: 1}, task}})},
		"jobs USING INDEX jobs_by_user": {
			of(model.JobFilter{Users: []model.UID{1}, Names: []string{"a"}}),
			of(model.JobFilter{Users: []model.UID{1, 2}, States: []model.JobState{model.Failed}}),
		},
		"jobs USING INDEX jobs_by_end":          {of(model.JobFilter{}), of(model.JobFilter{States: []model.JobState{model.Running, model.Pending}})},
		"jobs USING COVERING INDEX jobs_by_end": {usageQuery(1, 2)},
	} {
		for _, q := range queries {
			plan, line := "", ""
			explain := new(query).add("EXPLAIN QUERY PLAN "+q.text.String(), q.args...)
			err := s.readers.each(t.Context(), explain, []any{new(int), new(int), new(int), &line}, func() { plan += line + "\n" })
			if err != nil || !strings.Contains(plan, "SEARCH "+index) || strings.Contains(plan, "SCAN jobs") ||
				strings.Contains(plan, "later") != strings.Contains(plan, "later USING INDEX jobs_by_id") {
				t.Errorf("%s is planned as\n%s%v", &q.text, plan, err)
			}
		}
	}
}
