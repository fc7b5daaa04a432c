package scancel

import (
	"context"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"cluster/auth"
	"cluster/runtime/commands/cli"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/wire"
)

// scripted is a controller with a fixed queue and a fixed answer to changes, behind a real relay.
type scripted struct {
	cluster *daemontest.Cluster
	mu      sync.Mutex
	reply   wire.JobsChanged
	changes []wire.ChangeJobs
}

func refs(t *testing.T, list string) []model.JobRef {
	t.Helper()
	parsed, err := parseJobs(strings.Fields(list))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func start(t *testing.T) *scripted {
	s := &scripted{cluster: daemontest.New(t)}
	queue := []*model.Job{
		{ID: 1, State: model.Running, Partition: "batch", Spec: &model.JobSpec{Name: "a"}},
		{ID: 2, Partition: "debug", Spec: &model.JobSpec{Name: "a"}, Array: &model.Array{ID: 2, Task: model.NoTask, Waiting: refs(t, "2_[1-3]")[0].Tasks}},
		{ID: 3, State: model.Completed, Spec: &model.JobSpec{Name: "a"}},
	}
	s.cluster.Serve(daemontest.Head, daemon.Controller, func(_ context.Context, _ *auth.Principal, header *wire.Header, stream *wire.Stream) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if header.Op == wire.OpChangeJobs {
			var request wire.ChangeJobs
			if err := stream.Receive(&request); err != nil {
				return err
			}
			s.changes = append(s.changes, request)
			return stream.Queue(&s.reply)
		}
		var request wire.ListJobs
		if err := stream.Receive(&request); err != nil {
			return err
		}
		var list wire.JobList
		for _, job := range queue {
			if request.Filter.Match(job) && (len(request.Filter.Jobs) == 0 || request.Filter.Jobs[0].ID == job.ID) {
				list.Jobs = append(list.Jobs, job)
			}
		}
		return stream.Queue(&list)
	})
	s.cluster.Start(daemontest.Head, daemon.Relay, relay.Run)
	return s
}

// run takes leading NAME=VALUE words as the environment, and returns the changes that were asked for.
func (s *scripted) run(line, input string, reply wire.JobsChanged) (output string, status int, changes []wire.ChangeJobs) {
	s.mu.Lock()
	s.reply, s.changes = reply, nil
	s.mu.Unlock()
	var out strings.Builder
	c := &cli.Command{Name: "scancel", Args: strings.Fields(line), Stdin: strings.NewReader(input), Stdout: &out, Stderr: &out,
		Client: s.cluster.Client(daemontest.Head)}
	for len(c.Args) > 0 && strings.HasPrefix(c.Args[0], "SCANCEL_") {
		c.Env, c.Args = append(c.Env, c.Args[0]), c.Args[1:]
	}
	status = Main(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	return out.String(), status, s.changes
}

func TestEachLineMakesOneRequest(t *testing.T) {
	s := start(t)
	type filter = model.JobFilter
	one := refs(t, "1")
	for line, want := range map[string]wire.ChangeJobs{
		"1,2_3 2_[1-2]":          {Filter: filter{Jobs: refs(t, "1 2_3 2_[1-2]")}},
		"1 --signal SIGTERM":     {Filter: filter{Jobs: one}, Change: model.JobChange{Action: model.ActionSignal, Signal: 15}},
		"-b 1":                   {Filter: filter{Jobs: one}, Change: model.JobChange{Action: model.ActionSignal, Signal: 9, Scope: model.ScopeBatch}},
		"-bf -s usr1 1":          {Filter: filter{Jobs: one}, Change: model.JobChange{Action: model.ActionSignal, Signal: 10, Scope: model.ScopeFull}},
		"-f -s KILL 1":           {Filter: filter{Jobs: one}},
		"SCANCEL_BATCH=false 1":  {Filter: filter{Jobs: one}},
		"1.0 2.0":                {Filter: filter{Jobs: refs(t, "1.0")}},
		"--me -t PD":             {Filter: filter{Users: []model.UID{model.UID(os.Getuid())}, States: []model.JobState{model.Pending}}},
		"-u root -A Phys":        {Filter: filter{Users: []model.UID{0}, Accounts: []string{"phys"}}},
		"SCANCEL_NAME=x --job y": {Filter: filter{Names: []string{"y"}}},
		"-w n[1-2]":              {Filter: filter{Nodes: []string{"n1", "n2"}}},
		// An empty filter must match nothing, not everything.
		"--nodelist=": {Filter: filter{Nodes: []string{""}}},
		"--name=":     {Filter: filter{Names: []string{""}}},
	} {
		want.Filter.WholeList = true
		output, status, changes := s.run(line, "", wire.JobsChanged{})
		if output != "" || status != 0 || !reflect.DeepEqual(changes, []wire.ChangeJobs{want}) {
			t.Errorf("scancel %s ended with %d, printed %q and asked for\n%+v, want\n%+v", line, status, output, changes, want)
		}
	}
}

func TestLinesThatMustChangeNothing(t *testing.T) {
	s := start(t)
	for line, want := range map[string]string{
		"":                 "scancel: error: No job identification provided\n",
		"-s USR1 -b":       "scancel: error: No job identification provided\n",
		"1 x":              "scancel: error: Invalid job id x\n",
		"--me ,":           "scancel: error: Invalid job id ,\n",
		"1.batch":          "scancel: error: Invalid job id 1.batch\n",
		"-s 0 1":           "Unknown job signal: 0\n",
		"-t PD,R":          "Invalid job state specified: PD,R" + validStates + "\n",
		"-u no-such-user":  "scancel: error: Invalid user name: no-such-user\n",
		"-w /no/such/file": "scancel: error: slurm_allocate_resources error opening file /no/such/file, No such file or directory\n",
		"-v -n b":          "scancel: error: No active jobs match ALL job filters, including: job_name=b \n",
		"3.0":              "scancel: error: Kill job error on job step id 3.0: Invalid job id specified\n",
		"-i 1":             "Cancel job_id=1 name=a partition=batch [y/n]? ",
	} {
		if output, _, changes := s.run(line, "", wire.JobsChanged{}); output != want || changes != nil {
			t.Errorf("scancel %s printed %q and asked for %+v", line, output, changes)
		}
	}
}

func TestInteractiveActsOnlyOnYes(t *testing.T) {
	output, _, changes := start(t).run("-i -n a", "what\nn\nYes\n", wire.JobsChanged{})
	const first, second = "Cancel job_id=1 name=a partition=batch [y/n]? ", "Cancel job_id=2_[1-3] name=a partition=debug [y/n]? "
	if output != first+first+second || len(changes) != 1 || !reflect.DeepEqual(changes[0].Filter.Jobs, refs(t, "2_[1-3]")) {
		t.Errorf("printed %q and asked for %+v", output, changes)
	}
}

func TestFailures(t *testing.T) {
	s := start(t)
	const prefix = "scancel: error: Kill job error on job "
	for _, test := range []struct {
		line, failed string
		code         model.Code
		matched      int
		output       string
		status       int
	}{
		{"9", "9", model.CodeInvalidJobID, 0, "", 0},
		{"-v 3", "3", model.CodeAlreadyDone, 1, "scancel: Terminating job 3\n" + prefix + "id 3: Job/step already completing or completed\n", 0},
		{"-s USR1 3", "3", model.CodeAlreadyDone, 1, prefix + "id 3: Invalid job id specified\n", 1},
		{"-Q -s USR1 9", "9", model.CodeInvalidJobID, 0, "", 1},
		{"-s USR1 2", "2_1", model.CodeAlreadyDone, 2, "", 0},
		{"2", "2_1 2_[2-3]", model.CodeAccessDenied, 2, prefix + "id 2: Access/permission denied\n", 210},
		{"-n a", "2_[1-3]", model.CodeAccessDenied, 1, prefix + "id 2_[1-3]: Access/permission denied\n", 210},
		{"--ctld 1", "1", model.CodeAccessDenied, 1, prefix + "id 1: Access/permission denied\n", 0},
		{"1.5", "1.5", model.CodeInvalidJobID, 1, prefix + "step id 1: Invalid job id specified\n", 225},
		{"-s USR1 1.5", "1.5", model.CodeInvalidJobID, 1, "", 0},
	} {
		reply := wire.JobsChanged{Matched: test.matched}
		for _, ref := range refs(t, test.failed) {
			reply.Errors = append(reply.Errors, model.JobError{Job: ref, Code: test.code})
		}
		if output, status, _ := s.run(test.line, "", reply); output != test.output || status != test.status {
			t.Errorf("scancel %s ended with %d and printed %q", test.line, status, output)
		}
	}
}

func FuzzParseJobs(f *testing.F) {
	for _, seed := range []string{"1", "1,2_3", "4_[1-9:2,12].0", "5_*", ",", "1_[", "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, operand string) {
		parsed, err := parseJobs([]string{operand})
		if err == nil && len(parsed) == 0 {
			t.Fatalf("%q names no job, so a filter beside it would take them all", operand)
		}
		for _, ref := range parsed {
			if again, err := parseJobs([]string{ref.String()}); err != nil || again[0].String() != ref.String() {
				t.Fatalf("%q gave %s, which reads as %v, %v", operand, ref, again, err)
			}
		}
	})
}
