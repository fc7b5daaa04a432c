//go:build e2e

package mariadb

import (
	"testing"

	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// fewRowsAreRead counts what the server reads, which shows whether it uses the indexes.
func fewRowsAreRead(t *testing.T, s *server) {
	const jobs = 20_000
	db, err := store.OpenMariaDB(t.Context(), t.TempDir(), s.newDatabase(t))
	check(t, err)
	defer db.Close()
	outbox := &wire.Outbox{Cluster: wire.Cluster{Name: "c"}}
	for n := 1; n <= jobs; n++ {
		at := model.Time(n)
		job := &model.Job{ID: model.JobID(n), Owner: model.Owner{UID: model.UID(n % 200)}, State: model.Completed, Submitted: at, Eligible: at, Ended: at}
		outbox.Records = append(outbox.Records, model.Record{Serial: model.Serial(n), Job: job}, model.Record{Serial: model.Serial(n), Step: &model.Step{}})
	}
	check(t, db.Append(t.Context(), outbox))
	root := s.root(t, "")
	reads := func() (count int) {
		const query = `SELECT CAST(SUM(variable_value) AS INTEGER) FROM information_schema.global_status WHERE variable_name LIKE 'HANDLER_READ%'`
		check(t, root.QueryRow(query).Scan(&count))
		return count
	}
	for name, request := range map[string]*wire.History{
		"jobs":        {Filter: model.JobFilter{Jobs: []model.JobRef{{ID: 77}, {ID: 9000}}}},
		"a user's":    {Filter: model.JobFilter{Users: []model.UID{7}}, From: 1000, Until: 5000},
		"the newest":  {From: jobs - 50},
		"with states": {From: jobs - 50, Filter: model.JobFilter{States: []model.JobState{model.Completed, model.Running}}},
	} {
		request.Steps = true
		before, found := reads(), 0
		check(t, db.History(t.Context(), "c", request, jobs, nil, func(wire.HistoryEntry) error { found++; return nil }))
		if read := reads() - before; found == 0 || read > jobs/10 {
			t.Errorf("%s: %d rows were read to find %d", name, read, found)
		}
	}
}
