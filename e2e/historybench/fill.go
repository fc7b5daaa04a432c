package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"cluster/runtime/dbd/store"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

const (
	users     = 200
	batchJobs = 25_000
	year      = 365 * 24 * 3600
)

func yearStart() time.Time { return time.Date(2020, 1, 1, 0, 0, 0, 0, time.Local) }

// fill stores a year of jobs, as an earlier incarnation of the local cluster, by the path that dbd takes.
func fill(ctx context.Context, folder string, jobs int) error {
	db, err := store.Open(ctx, folder)
	if err != nil {
		return err
	}
	clusters, err := db.Clusters(ctx)
	outbox := &wire.Outbox{Cluster: wire.Cluster{Name: "local"}, Cursor: wire.Cursor{Incarnation: "bench"}, Records: []model.Record{
		{Capacity: &model.Capacity{Since: model.TimeOf(yearStart()), Total: model.TRES{CPUs: 8192}}},
	}}
	if len(clusters) > 0 {
		outbox.Cluster = clusters[0]
	}
	for n := 1; n <= jobs && err == nil; n++ {
		outbox.Records = appendJob(outbox.Records, n, model.TimeOf(yearStart())+model.Time(int64(n-1)*year/int64(jobs)))
		if n%batchJobs == 0 || n == jobs {
			err = db.Append(ctx, outbox)
			outbox.Records = outbox.Records[:0]
		}
	}
	return errors.Join(err, db.Close())
}

// appendJob gives the users jobs in turn. The first user is the caller.
func appendJob(records []model.Record, n int, submitted model.Time) []model.Record {
	user := n % users
	owner := model.Owner{UID: model.UID(os.Getuid() + user), User: fmt.Sprint("user", user), Group: "users"}
	cpus := 1 << (n / users % 4)
	shares := []model.Share{{Node: fmt.Sprint("node", n%128), CPUs: model.CPUSet{1<<cpus - 1}, Memory: model.MiB(2048 * cpus), Released: true}}
	started := submitted + model.Time(n%300)
	ended := started + model.Time(n*7919%7200)
	job := &model.Job{
		ID: model.JobID(n), Owner: owner, State: model.Completed, Partition: "batch", TimeLimit: 4 * model.Hour,
		Spec: &model.JobSpec{
			Name: fmt.Sprint("run-", n%1000), Account: fmt.Sprint("lab", user%20), Batch: true,
			WorkDir: "/home/" + owner.User + "/project", SubmitLine: "sbatch --time=4:00:00 run.sh", SubmitHost: "login",
		},
		Requested: model.TotalOf(shares), Shares: shares, NodeList: shares[0].Node,
		Submitted: submitted, Eligible: submitted, Started: started, Ended: ended,
	}
	step := &model.Step{
		Attempt: job.Attempt(), ID: model.BatchStep, Name: "batch", State: model.Completed, Started: started, Ended: ended,
		Shares: shares, NodeList: job.NodeList, Tasks: 1, Usage: model.Usage{UserMicros: int64(ended-started) * 900_000, SystemMicros: 40_000},
	}
	return append(records, model.Record{Serial: model.Serial(n), Job: job}, model.Record{Serial: model.Serial(n), Step: step})
}
