package squeue

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

const now = 100_000

func pending(id model.JobID, partition string, priority uint32) *model.Job {
	return &model.Job{
		ID: id, Spec: &model.JobSpec{Name: "wrap", Batch: true}, Owner: model.Owner{User: "alice"}, Partition: partition,
		Priority: priority, Reason: model.ReasonPriority, TimeLimit: model.Hour, Requested: model.TRES{CPUs: 1, Nodes: 1},
	}
}

func running(id model.JobID, started model.Time) *model.Job {
	job := pending(id, "batch", 5)
	job.State, job.Started, job.Ended = model.Running, started, started.Add(model.Hour)
	job.NodeList, job.Shares = "n1", []model.Share{{Node: "n1", CPUs: model.CPUSet{1}}}
	return job
}

func queue() []*model.Job {
	array, task, planned := pending(5, "batch", 5), running(7, now-61), pending(6, "debug", 5)
	array.Array = &model.Array{ID: 5, Task: model.NoTask, Waiting: model.TaskSet{{First: 2, Last: 3, Step: 1}}, Throttle: 1}
	task.Array = &model.Array{ID: 5, Task: 1}
	planned.Eligible = now + 500
	return []*model.Job{running(1, now-4000), pending(2, "batch", 5), pending(3, "batch", 9), running(4, now-61), array, planned, task}
}

// show prints jobs as a command line asks.
func show(tb testing.TB, out io.Writer, jobs []*model.Job, args ...string) {
	c := &cli.Command{Name: "squeue", Args: args, Stderr: out}
	o, err := parseOptions(c)
	if err != nil {
		tb.Fatal(err)
	}
	order, err := parseJobOrder(o, jobFields())
	if err != nil {
		tb.Fatal(err)
	}
	rows := jobRows(jobs, &setting{Clock: describe.Clock{Now: now}})
	slices.SortFunc(rows, order)
	printer := format.NewPrinter(out, parseLayout(c, o, jobFields(), "job", o.jobFormat()))
	for _, row := range rows {
		printJob(printer, row, o.perTask)
	}
	if err := printer.Flush(); err != nil {
		tb.Fatal(err)
	}
}

func TestOrderAndArrays(t *testing.T) {
	for args, want := range map[string]string{
		"-o%i":           "3 5_[2-3%1] 2 4 5_1 1 6",
		"-o%i -r":        "3 5_2 5_3 2 4 5_1 1 6",
		"-o%i -Si":       "1 2 3 4 5_1 5_[2-3%1] 6",
		"-o%i --start":   "1 4 5_1 6 2 3 5_[2-3%1]",
		"-o%i -S-S":      "6 4 5_1 1 2 3 5_[2-3%1]",
		"-o%A:%M:%L -Si": "1:1:06:40:INVALID 2:0:00:1:00:00 3:0:00:1:00:00 4:1:01:58:59 7:1:01:58:59 5:0:00:1:00:00 6:0:00:1:00:00",
	} {
		var out bytes.Buffer
		show(t, &out, queue(), strings.Fields(args)...)
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
}

func TestPendingTasksFoldIntoTheirArray(t *testing.T) {
	for args, want := range map[string]string{
		"":          "5_1:Priority 5_4:Priority 5_[0,2-3,9]:Priority,JobHeldUser",
		"-r":        "5_0:JobHeldUser 5_1:Priority 5_4:Priority 5_9:JobHeldUser 5_2:Priority 5_3:Priority",
		"-j5_0,5_2": "5_0:JobHeldUser 5_1:Priority 5_4:Priority 5_9:JobHeldUser 5_[2-3]:Priority",
	} {
		task := func(id model.JobID, index model.TaskID, partition string, reason model.Reason) *model.Job {
			job := pending(id, partition, 0)
			job.Array, job.Reason = &model.Array{ID: 5, Task: index}, reason
			return job
		}
		jobs := []*model.Job{
			task(8, 9, "batch", model.ReasonJobHeldUser), queue()[4], queue()[6],
			task(9, 0, "batch", model.ReasonJobHeldUser), task(10, 4, "debug", model.ReasonPriority),
		}
		words := strings.Fields("-o%i:%r -Si " + args)
		o, _ := parseOptions(&cli.Command{Args: words})
		refs, _ := parseRefs(o)
		var out bytes.Buffer
		show(t, &out, presentArrays(jobs, o, refs), words...)
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("%q gives %q, want %q", args, got, want)
		}
	}
}

func TestStandardLayout(t *testing.T) {
	var out bytes.Buffer
	show(t, &out, queue()[:2])
	want := "                 2     batch     wrap    alice PD       0:00      1 (Priority)\n" +
		"                 1     batch     wrap    alice  R    1:06:40      1 n1\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestDurationsAndNodesOverflowToTheLeftOnly(t *testing.T) {
	var out bytes.Buffer
	show(t, &out, queue()[:2], "-o%.3M|%3M|%.1R|%1R")
	if want := "0:00|0:0|(|(\n1:06:40|1:0|n1|n\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestEveryFieldIsReachableAndPrints(t *testing.T) {
	in := &setting{}
	checkFields(t, jobFields(), jobRows(append(queue(), &model.Job{Spec: &model.JobSpec{}}), in))
	checkFields(t, stepFields(), []*stepRow{
		{Step: &model.Step{ID: model.BatchStep}, job: queue()[0], in: in},
		{Step: &model.Step{Asked: &model.Resources{}}, job: queue()[6], in: in},
	})
}

func checkFields[R any](t *testing.T, fields format.Table[R], rows []R) {
	for i := range fields {
		field := &fields[i]
		if fields.ByName(field.Name) != field || field.Letter != 0 && fields.ByLetter(field.Letter) != field || field.Help == "" {
			t.Errorf("%s is hidden by another field, or has no help", field.Name)
		}
		for _, row := range rows {
			if text := field.Append([]byte("kept"), row); !bytes.HasPrefix(text, []byte("kept")) {
				t.Errorf("%s overwrote its line: %q", field.Name, text)
			}
			if field.Compare != nil && field.Compare(row, rows[0]) != -field.Compare(rows[0], row) {
				t.Errorf("%s is no order", field.Name)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"-j abc":       "squeue: error: Invalid job id: abc\n",
		"-s 12":        "squeue: error: Invalid job_step id: 12.??\n",
		"-t sleepy":    "squeue: error: Invalid job state specified: sleepy\n",
		"-S x":         "squeue: error: Invalid sort specification: x\n",
		"-o%i -Oname":  "squeue: error: -o (--format) is incompatible with -O (--Format)\n",
		"12":           "squeue: error: Unrecognized option: 12\n",
		"--json=v0.01": "squeue: error: --json=v0.01 is not supported",
	} {
		var stderr bytes.Buffer
		status := Main(&cli.Command{Name: "squeue", Args: strings.Fields(args), Stdout: io.Discard, Stderr: &stderr})
		if status != 1 || !strings.HasPrefix(stderr.String(), want) {
			t.Errorf("%s gives %d, %q; want %q", args, status, &stderr, want)
		}
	}
}

func TestAnOutageStartsWithSlurmsLine(t *testing.T) {
	const want = "slurm_load_jobs error: Unable to contact slurm controller"
	var stderr bytes.Buffer
	status := Main(&cli.Command{
		Name: "squeue", Args: []string{"-j1"}, Stderr: &stderr, Client: &client.Client{Socket: filepath.Join(t.TempDir(), "none")},
	})
	if got := stderr.String(); status != 1 || !strings.HasPrefix(got, want) || !strings.Contains(got, "cluster-relay") {
		t.Errorf("without a relay: %d, %q", status, got)
	}
	uncertain := fmt.Errorf("%w: %w", client.ErrUncertain, model.CodeUnavailable.Err())
	if got := loadFailed(uncertain).Error(); !strings.HasPrefix(got, want) {
		t.Errorf("after a broken call: %q", got)
	}
}

func BenchmarkSortAndPrint9000Jobs(b *testing.B) {
	jobs := make([]*model.Job, 9000)
	for i := range jobs {
		jobs[i] = pending(model.JobID(i+1), "batch", uint32(i%7))
	}
	b.ReportAllocs()
	for b.Loop() {
		show(b, io.Discard, jobs)
	}
}

func BenchmarkPrintOneJob(b *testing.B) {
	jobs := queue()[:1]
	b.ReportAllocs()
	for b.Loop() {
		show(b, io.Discard, jobs, "-j1")
	}
}
