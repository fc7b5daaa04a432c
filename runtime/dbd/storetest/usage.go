package storetest

import (
	"math/rand/v2"
	"testing"

	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

func capacity(since model.Time, cpus, down int) model.Record {
	return model.Record{Capacity: &model.Capacity{Since: since, Total: model.TRES{CPUs: cpus}, Down: model.TRES{CPUs: down}}}
}

func cpuUsage(t *testing.T, s *store.Store, from, until, now model.Time) (jobs int64, total wire.Utilization) {
	rows, totals, err := s.Usage(t.Context(), wire.Cluster{Name: "c"}, from, until, now)
	check(t, err)
	for i := range rows {
		jobs += rows[i].Jobs
	}
	if len(totals) > 0 {
		total = totals[0]
	}
	total.TRES = ""
	return jobs, total
}

func usage(t *testing.T, d Database) {
	s := d.open(t)
	add(t, s, "a", 1, capacity(100, 10, 0), capacity(500, 10, 4), capacity(600, 12, 0),
		job(1, 1, model.Completed, 200, 300), job(2, 2, model.Running, 900, 0),
		job(3, 3, model.Suspended, 100, 0, func(j *model.Job) { j.Suspended, j.SuspendedAt = 50, 200 }),
		job(4, 4, model.Pending, 0, 0, func(j *model.Job) { j.Eligible = 0 }))
	check(t, s.Append(t.Context(), outbox("other", "a", 1, capacity(1, 99, 0), job(1, 1, model.Completed, 200, 300))))
	for window, want := range map[[2]model.Time]wire.Utilization{
		{0, 3600}:  {Count: 12, Reported: 9800, Down: 400, Allocated: 500, Planned: 1800, Idle: 7100},
		{250, 550}: {Count: 10, Reported: 3000, Down: 200, Allocated: 100, Planned: 600, Idle: 2100},
		{0, 100}:   {}, {2000, 3000}: {},
	} {
		if _, got := cpuUsage(t, s, window[0], window[1], now); got != want {
			t.Errorf("%v:\n got %+v\nwant %+v", window, got, want)
		}
	}
}

// randomUsage compares the reports with a count of every second.
func randomUsage(t *testing.T, d Database) {
	const hours, cpus = 8, 12
	random, s := rand.New(rand.NewPCG(1, 2)), d.open(t)
	records := []model.Record{capacity(1, cpus, 0)}
	var held, asked [hours + 4]int64
	for n := range model.JobID(40) {
		eligible := 1 + model.Time(random.IntN(hours*3600))
		started := eligible + model.Time(random.IntN(7200))
		ended := started + model.Time(random.IntN(4000))
		records = append(records, job(model.Serial(n+1), n+1, model.Completed, started, ended, func(j *model.Job) { j.Eligible = eligible }))
		for at := eligible; at < ended; at++ {
			if at < started {
				asked[at/3600] += 2
			} else {
				held[at/3600] += 2
			}
		}
	}
	add(t, s, "a", 1, records...)
	for first := 1; first < hours; first++ {
		var allocated, waited, planned int64
		for last := first; last < hours; last++ {
			allocated, waited = allocated+held[last], waited+asked[last]
			planned += min(asked[last], max(cpus*3600-held[last], 0))
			_, got := cpuUsage(t, s, model.Time(first*3600), model.Time(last*3600+3600), 1<<20)
			if got.Allocated != allocated || got.Planned != planned || got.Planned+got.Overcommitted != waited ||
				got.Allocated+got.Planned+got.Idle != got.Reported {
				t.Fatalf("hours %d to %d: got %+v; want %d allocated, %d planned, %d waited", first, last, got, allocated, planned, waited)
			}
		}
	}
}

func purge(t *testing.T, d Database) {
	const hour = 3600
	s := d.open(t)
	add(t, s, "a", 1, capacity(1, 8, 0), capacity(2, 10, 0), job(9, 9, model.Running, 200, 0), step(9, 0, "n1"))
	for n := range model.JobID(4) { // job 1 ended at the first hour, and so on
		ended := model.Time(n+1) * hour
		add(t, s, "a", 1, job(model.Serial(n+1), n+1, model.Completed, ended-10, ended), step(model.Serial(n+1), 0, "n1"))
	}
	check(t, s.Append(t.Context(), outbox("other", "a", 1, job(1, 1, model.Completed, 200, 300))))
	for _, c := range []struct {
		keep        model.Retention
		left        string
		jobs, hours int64
	}{
		{model.Retention{}, "1:CD .0 2:CD .0 3:CD .0 4:CD .0 9:R .0", 5, 4},
		{model.Retention{Usage: model.Age{Hours: 1}}, "1:CD .0 2:CD .0 3:CD .0 4:CD .0 9:R .0", 5, 4},
		{model.Retention{Jobs: model.Age{Hours: 2}, Steps: model.Age{Hours: 1}}, "3:CD 4:CD .0 9:R .0", 5, 4},
		{model.Retention{Jobs: model.Age{Hours: 2}, Usage: model.Age{Hours: 3}}, "3:CD 4:CD .0 9:R .0", 4, 3},
	} {
		check(t, s.Purge(t.Context(), "c", c.keep, model.Time(5*hour-1).Std()))
		left := history(t, s, wire.History{Steps: true})
		if jobs, total := cpuUsage(t, s, 0, 5*hour, 5*hour); left != c.left || jobs != c.jobs || total.Reported/10/hour != c.hours {
			t.Errorf("%+v leaves %q, and the usage of %d jobs: %+v", c.keep, left, jobs, total)
		}
	}
	var others int
	if err := d.SQL.QueryRow(`SELECT COUNT(record) FROM jobs WHERE cluster = 'other'`).Scan(&others); err != nil || others != 1 {
		t.Errorf("another cluster has %d jobs left: %v", others, err)
	}
}
