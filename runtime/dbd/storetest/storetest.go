// Package storetest holds the tests that the store must pass on every kind of database.
package storetest

import (
	"database/sql"
	"strings"
	"testing"

	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Database is one that starts empty.
type Database struct {
	Open func() (*store.Store, error)
	SQL  *sql.DB // a way in that bypasses the store
}

// Run runs each test on a database of its own.
func Run(t *testing.T, empty func(*testing.T) Database) {
	for name, test := range map[string]func(*testing.T, Database){
		"selection": selection, "long lists": longLists, "replacement": replacement, "failed append": failedAppend,
		"later schema": laterSchema, "text": text, "clusters": clusters, "abandoned jobs": abandonedJobs,
		"usage": usage, "random usage": randomUsage, "purge": purge,
	} {
		t.Run(name, func(t *testing.T) { test(t, empty(t)) })
	}
}

const now model.Time = 1000

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d Database) open(t testing.TB) *store.Store {
	s, err := d.Open()
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func outbox(cluster, incarnation string, sequence uint64, records ...model.Record) *wire.Outbox {
	cursor := wire.Cursor{Incarnation: incarnation, Sequence: sequence}
	return &wire.Outbox{Cluster: wire.Cluster{Name: cluster}, Cursor: cursor, Records: records, Now: 700}
}

func add(t testing.TB, s *store.Store, incarnation string, sequence uint64, records ...model.Record) {
	check(t, s.Append(t.Context(), outbox("c", incarnation, sequence, records...)))
}

// job makes the record of a job that user 1 submitted at 100, and that became eligible at once.
func job(serial model.Serial, id model.JobID, state model.JobState, started, ended model.Time, changes ...func(*model.Job)) model.Record {
	j := &model.Job{ID: id, Owner: model.Owner{UID: 1}, Spec: &model.JobSpec{Name: "job"}, State: state,
		Requested: model.TRES{CPUs: 2}, Submitted: 100, Eligible: 100, Started: started, Ended: ended}
	if started != 0 && state != model.Pending {
		j.Shares = []model.Share{{Node: "n1", CPUs: model.CPUSet{1}}, {Node: "n2", CPUs: model.CPUSet{1}}}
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
func history(t testing.TB, s *store.Store, request wire.History) string {
	var found []string
	check(t, s.History(t.Context(), "c", &request, now, nil, func(entry wire.HistoryEntry) (err error) {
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
