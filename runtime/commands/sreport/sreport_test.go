package sreport

import (
	"context"
	"strings"
	"testing"
	"time"

	"cluster/auth"
	"cluster/runtime/commands/cli"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/dbd"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/wire"
)

// outbox has ten CPUs, two of them down in the second of two hours, and three jobs.
func outbox(start model.Time) *wire.Outbox {
	job := func(id model.JobID, user, account, wckey string, cpus model.CPUSet, minutes model.Time) model.Record {
		return model.Record{Serial: model.Serial(id), Job: &model.Job{
			ID: id, Owner: model.Owner{User: user}, State: model.Completed, Spec: &model.JobSpec{Account: account, WCKey: wckey},
			Shares:    []model.Share{{Node: "n" + id.String(), CPUs: cpus, Memory: 100}},
			Submitted: start, Eligible: start, Started: start + 60, Ended: start + 60 + 60*minutes,
		}}
	}
	return &wire.Outbox{
		Cluster: wire.Cluster{Name: "test"}, Cursor: wire.Cursor{Incarnation: "a", Sequence: 1}, Head: 1,
		Parents: map[string]string{"physics": "root", "optics": "physics", "art": "root"},
		Records: []model.Record{
			{Capacity: &model.Capacity{Since: start, Total: model.TRES{CPUs: 10}}},
			{Capacity: &model.Capacity{Since: start + 3600, Total: model.TRES{CPUs: 10}, Down: model.TRES{CPUs: 2}}},
			job(1, "no-ann", "optics", "laser", model.CPUSet{0b1111}, 30), job(2, "no-bo", "physics", "", model.CPUSet{1}, 90),
			job(3, "no-ann", "art", "", model.CPUSet{1}, 10),
		},
	}
}

func TestReports(t *testing.T) {
	cluster := daemontest.New(t)
	cluster.Serve(daemontest.Head, daemon.Controller, func(_ context.Context, _ *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
		return stream.Queue(outbox(model.TimeOf(time.Date(2020, 3, 4, 5, 0, 0, 0, time.Local))))
	})
	cluster.Start(daemontest.Head, daemon.Dbd, dbd.Run)
	cluster.Start(daemontest.Head, daemon.Relay, relay.Run)
	rule := strings.Repeat("-", 80) + "\n"
	for line, want := range map[string]string{
		"cluster util": rule + "Cluster Utilization 2020-03-04T05:00:00 - 2020-03-04T06:59:59\nUsage reported in CPU Minutes\n" + rule +
			"  Cluster Allocate     Down  Planned     Idle  Planned Reported \n" +
			"--------- -------- -------- -------- -------- -------- -------- \n" +
			"     test      220      120        6      854        6     1200 \n",
		"-nP -t hourper cluster util format=down,reported,trescount": "2(10.00%)|20(100.00%)|10\n",
		"-nP cluster AccountUtilizationByUser tree format=account,login,used": "" +
			"root||220\n art||10\n  art|no-ann|10\n physics||210\n  physics|no-bo|90\n  optics||120\n   optics|no-ann|120\n",
		"-nP cluster au account=Physics user=no-ann":    "test|optics|no-ann||120|0\n",
		"-nP cluster AccountUtilizationByQOS acc=art":   "test|art|normal|10|0\n",
		"-nP cluster UserUtilizationByAccount f=l,a,u":  "no-ann|optics|120\nno-bo|physics|90\nno-ann|art|10\n",
		"-nP cluster WCKeyUtilizationByUser":            "test|laser|||120\ntest|laser|no-ann||120\n",
		"-nP user top group topcount=1":                 "test|no-ann||optics, art|130|0\n",
		"-nP -T mem,cpu user top topcount=1":            "test|no-bo||physics|mem|9000\ntest|no-bo||physics|cpu|90\n",
		"-nP job sizes grouping=2,4":                    "test|root|100|0|120|220|100.00%\n",
		"-nP job sizes acctasparent grouping=ind print": "test|art|1|0|1|33.33%\ntest|physics|1|1|2|66.67%\n",
		"-nP job sizes flat nodes=n[2-3] grouping=9":    "test|art|10|0|10|10.00%\ntest|physics|90|0|90|90.00%\n",
		"-nP job SizesByAccountAndWckey grouping=9":     "test|root:laser|120|0|120|100.00%\n",
		"-nP -M other cluster util":                     "",

		"frobnicate":              "invalid keyword: frobnicate\n",
		"cluster util colour=red": " Unknown condition: colour=red\n",
		"cluster util format=hue": " Unknown field 'hue'\n",
		"-T tea cluster util":     "sreport: fatal: No valid TRES given\n",
	} {
		var stdout, stderr strings.Builder
		args := strings.Fields(line + " start=2020-03-04T05:10 end=2020-03-04T06:45")
		status := Main(&cli.Command{Name: "sreport", Args: args, Stdout: &stdout, Stderr: &stderr, Client: cluster.Client(daemontest.Head)})
		if got := stdout.String() + stderr.String(); got != want || (status != 0) != (stderr.Len() > 0) {
			t.Errorf("sreport %s ended with %d and printed\n%swant\n%s", line, status, got, want)
		}
	}
}

func TestWindow(t *testing.T) {
	now := time.Date(2020, 3, 4, 11, 10, 0, 0, time.Local)
	for conditions, want := range map[string]string{
		"": "03T00 04T00", "start=2020-03-04T09:31": "04T10 04T11", "start=2020-03-04 end=now": "04T00 04T12", "start=2020-03-04 end=2020-03-04T11:00": "04T00 04T11",
	} {
		q := &query{now: now}
		err := q.read(&report{}, strings.Fields(conditions))
		if got := q.from.Std().Format("02T15 ") + q.until.Std().Format("02T15"); err != nil || got != want {
			t.Errorf("%q gives %s, %v", conditions, got, err)
		}
	}
}
