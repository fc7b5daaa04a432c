package sacct

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"cluster/auth"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/dbd"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/wire"
)

// records is a history that began at start: a finished job with two steps, a running one, a cancelled one
// that never started, and a held array.
func records(start model.Time) []model.Record {
	cpus := model.CPUSet{0b11}
	shares := []model.Share{{Node: "n1", CPUs: cpus, Memory: 2048}}
	job := func(id model.JobID, name string, state model.JobState, change func(*model.Job)) model.Record {
		j := &model.Job{ID: id, Owner: model.Owner{UID: model.UID(os.Getuid()), User: "alice"}, State: state, Partition: "batch",
			Spec: &model.JobSpec{Name: name, Batch: true, WorkDir: "/work"}, Requested: model.TRES{CPUs: 2, Nodes: 1, Memory: 2048},
			TimeLimit: 90 * model.Minute, Submitted: start, Eligible: start}
		change(j)
		return model.Record{Serial: model.Serial(id), Job: j}
	}
	step := func(id model.StepID, name string, state model.JobState, code uint8) model.Record {
		return model.Record{Serial: 1, Step: &model.Step{ID: id, Name: name, State: state, Exit: model.ExitStatus{Code: code},
			Started: start + 10, Ended: start + 70, Shares: shares, NodeList: "n1", Tasks: 2,
			Usage: model.Usage{UserMicros: 1_250_000, SystemMicros: 3000, Tasks: &model.TaskUsage{
				Count: 1, CPU: model.Spread{Total: 1_253_000}, RSS: model.Spread{Max: model.Reading{Value: 1500 << 10}},
			}}}}
	}
	waiting, _ := model.ParseTaskSet("1-3")
	return []model.Record{
		job(1, "a-long-job-name", model.Completed, func(j *model.Job) { j.Started, j.Ended, j.Shares, j.NodeList = start+10, start+70, shares, "n1" }),
		step(0, "work", model.Failed, 2), step(model.BatchStep, "batch", model.Completed, 0),
		job(2, "going", model.Running, func(j *model.Job) { j.Started, j.Ended, j.Shares, j.NodeList = start+10, start+5410, shares, "n1" }),
		job(3, "never", model.Cancelled, func(j *model.Job) { j.Started, j.Ended, j.CancelledBy = start+5, start+5, new(model.UID(7)) }),
		job(4, "sweep", model.Pending, func(j *model.Job) {
			j.Eligible, j.Array = 0, &model.Array{ID: 4, Task: model.NoTask, Waiting: waiting, Throttle: 2}
		}),
	}
}

func TestCommandLines(t *testing.T) {
	cluster := daemontest.New(t)
	start := model.TimeOf(time.Date(2020, 3, 4, 5, 0, 0, 0, time.Local))
	outbox := &wire.Outbox{Cluster: wire.Cluster{Name: "test"}, Cursor: wire.Cursor{Incarnation: "a", Sequence: 1}, Head: 1, Records: records(start)}
	cluster.Serve(daemontest.Head, daemon.Controller, func(_ context.Context, _ *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
		return stream.Queue(outbox)
	})
	cluster.Start(daemontest.Head, daemon.Dbd, dbd.Run)
	cluster.Start(daemontest.Head, daemon.Relay, relay.Run)

	for line, want := range map[string]string{
		"-j 1": "" +
			"JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n" +
			"------------ ---------- ---------- ---------- ---------- ---------- -------- \n" +
			"1            a-long-jo+      batch                     2  COMPLETED      0:0 \n" +
			"1.batch           batch                                2  COMPLETED      0:0 \n" +
			"1.0                work                                2     FAILED      2:0 \n",
		"-nPb":                               "2|RUNNING|0:0\n",
		"-nPXb -S 2020-03-04":                "1|COMPLETED|0:0\n2|RUNNING|0:0\n3|CANCELLED by 7|0:0\n",
		"-np -j 4 -j 1.0 -o jobid":           "1.0|\n4_[1-3%2]|\n",
		"-nP -j 4 --array -o jobid,jobidraw": "4_1|4\n4_2|4\n4_3|4\n",
		"-P -j 99 -o JobID,State":            "JobID|State\n",
		"-P -M other -o JobID":               "JobID\n",
		"-nP -s R --clusters all --delimiter=^ -o cluster -o end":     "test^Unknown\n",
		"-nP -s PD -S 2020-03-04T05:00:07 -X -o jobid":                "1\n2\n",
		"-nP -j 3 -o start,end,elapsed,nodelist,nnodes,ncpus,planned": "None|2020-03-04T05:00:05|00:00:00|None assigned|1|0|00:00:05\n",
		"-nP -j 1 -o elapsed,cputimeraw,totalcpu,maxrss,reqmem,ntasks,timelimitraw": "" +
			"00:01:00|120|00:02.506||2G||90\n00:01:00|120|00:01.253|1500K||2|\n00:01:00|120|00:01.253|1500K||2|\n",
		"-nP -j 1.0 --units=M -o maxrss,alloctres":                           "1.46M|cpu=2,mem=2048M,node=1\n",
		"-nPX -j 1 --expand-patterns -o stdout,stderr":                       "/work/slurm-1.out|\n",
		"-nPXT -S 2020-03-04T05:01 -E 2020-03-04T05:02 -o jobid,elapsed,end": "1|00:00:10|2020-03-04T05:01:10\n2|00:01:00|2020-03-04T05:02:00\n",
		"-nPX -S 2020-03-04 --name=going,x -r batch -N n[1-2] -k 90 -o user": "alice\n",

		"-j abc":                      "sacct: fatal: Bad job/step specified: abc\n",
		"-j 1.x":                      "sacct: fatal: Bad step specified: 1\n",
		"-s sleepy":                   "sacct: fatal: unrecognized job state value 'sleepy'\n",
		"-S someday":                  "Invalid time specification (pos=0): someday\n",
		"-o JobID,Colour":             "sacct: error: Invalid field requested: \"Colour\"\n",
		"-u no-such-user":             "sacct: error: Invalid user id: no-such-user\n",
		"stray":                       "sacct: error: Unknown arguments:\nsacct: error:  stray\n",
		"-S 2020-01-02 -E 2020-01-01": "sacct: error: Start time (2020-01-02T00:00:00) requested is after end time (2020-01-01T00:00:00).\n",
	} {
		var stdout, stderr strings.Builder
		status := Main(&cli.Command{Name: "sacct", Args: strings.Fields(line), Stdout: &stdout, Stderr: &stderr, Client: cluster.Client(daemontest.Head)})
		if got := stdout.String() + stderr.String(); got != want || (status != 0) != (stderr.Len() > 0) {
			t.Errorf("sacct %s ended with %d and printed\n%swant\n%s", line, status, got, want)
		}
	}

	var stdout strings.Builder
	Main(&cli.Command{Name: "sacct", Args: []string{"--json", "-j1,3,4"}, Stdout: &stdout, Stderr: &stdout, Client: cluster.Client(daemontest.Head)})
	var document struct {
		Jobs []struct {
			ID    int `json:"job_id"`
			Array struct{ Task string }
			Time  struct{ Elapsed int }
			State struct{ Current []string }
			Steps []struct{ Step struct{ ID string } }
		}
	}
	const want = "{[{1 {} {60} {[COMPLETED]} [{{1.batch}} {{1.0}}]} {3 {} {0} {[CANCELLED]} []} {4 {0xE} {0} {[PENDING]} []}]}"
	if err := json.Unmarshal([]byte(stdout.String()), &document); err != nil || fmt.Sprint(document) != want {
		t.Errorf("--json gives %v, %v", document, err)
	}
}

func TestEveryListedFieldPrintsForEveryRecord(t *testing.T) {
	report, err := fields().ParseReport(strings.Join(strings.Fields(fields().ReportHelp()), ",") + "," + longFormat)
	if err != nil {
		t.Fatal(err)
	}
	report.Parsable, report.Delimiter = format.Terminated, "\x1f"
	all := records(1)
	for _, record := range all {
		r := &row{style: &style{unit: describe.AutoUnit}, cluster: &wire.Cluster{}, job: record.Job, step: record.Step}
		if r.job == nil {
			r.job = all[0].Job
		}
		if line := string(report.AppendRow(nil, r)); strings.Count(line, "\x1f") != len(report.Columns) {
			t.Errorf("got %q", line)
		}
	}
}

func TestProcessorTime(t *testing.T) {
	for micros, want := range map[int64]string{0: "00:00:00", 999: "00:00:00", 61_005_000: "01:01.005", 3600_500_000: "01:00:00", 2e6: "00:00:02"} {
		if got := string(appendCPU([]byte("x"), micros)); got != "x"+want {
			t.Errorf("%d: got %s", micros, got)
		}
	}
}

func TestSuspensionStopsTheClocksOfAJobAndItsSteps(t *testing.T) {
	job := &model.Job{State: model.Suspended, SuspendedAt: 150, Suspended: 10}
	for step, want := range map[*model.Step]model.Duration{
		nil: 40, {ID: model.BatchStep, State: model.Running}: 40, {ID: 0, State: model.Running}: 50,
	} {
		r := &row{style: &style{clock: describe.Clock{Now: 200}}, job: job, step: step, started: 100}
		if r.state() != model.Suspended || r.elapsed() != want {
			t.Errorf("%+v is %s after %d s", step, r.state(), r.elapsed())
		}
	}
}

func TestExitCodeOfAJobThatWasEndedFromOutside(t *testing.T) {
	for state, want := range map[model.JobState]string{
		model.Failed: "0:15", model.Cancelled: "0:0", model.Timeout: "0:0", model.Requeued: "0:0", model.NodeFail: "1:0",
	} {
		r := &row{job: &model.Job{State: state, Exit: model.ExitStatus{Signal: model.SigTerm}}}
		if got := r.exit().String(); got != want {
			t.Errorf("%s: got %s", state, got)
		}
	}
}
