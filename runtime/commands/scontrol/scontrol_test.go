package scontrol

import (
	"context"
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

// scripted is a controller with fixed listings and a fixed answer to changes, behind a real relay.
type scripted struct {
	cluster  *daemontest.Cluster
	mu       sync.Mutex
	failures []model.JobError
	changes  []wire.ChangeJobs
}

func refs(list string) []model.JobRef { return parseJobList(list).refs }

func queue() []*model.Job {
	return []*model.Job{
		{ID: 1, State: model.Running, TimeLimit: model.Hour, Spec: &model.JobSpec{Name: "a"}},
		{ID: 2, Spec: &model.JobSpec{Name: "b"}, Array: &model.Array{ID: 2, Task: model.NoTask, Waiting: refs("2_[1-5]")[0].Tasks}},
		{ID: 3, State: model.Completed, Spec: &model.JobSpec{Name: "a"}},
	}
}

func nodeList() *wire.NodeList {
	node := func(name string) *model.Node {
		return &model.Node{Config: &model.NodeConfig{Name: name, Features: []string{"ib"}}}
	}
	return &wire.NodeList{Nodes: []*model.Node{node("n1"), node("n2")}, Partitions: []wire.PartitionInfo{
		{Partition: &model.Partition{Name: "open"}, Nodes: []int{0}, Visible: true},
		{Partition: &model.Partition{Name: "secret", Hidden: true}, Nodes: []int{1}},
	}}
}

func (s *scripted) handle(_ context.Context, _ *auth.Principal, header *wire.Header, stream *wire.Stream) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch header.Op {
	case wire.OpChangeJobs:
		var request wire.ChangeJobs
		if err := stream.Receive(&request); err != nil {
			return err
		}
		s.changes = append(s.changes, request)
		return stream.Queue(&wire.JobsChanged{Errors: s.failures})
	case wire.OpListJobs:
		var request wire.ListJobs
		if err := stream.Receive(&request); err != nil {
			return err
		}
		var list wire.JobList
		for _, job := range queue() {
			if request.Filter.Match(job) && (len(request.Filter.Jobs) == 0 || request.Filter.Jobs[0].ID == job.ID) {
				list.Jobs, list.Known = append(list.Jobs, job), 1
			}
		}
		return stream.Queue(&list)
	case wire.OpListNodes:
		return stream.Queue(nodeList())
	}
	return model.CodeAccessDenied.Err()
}

func start(t *testing.T) *scripted {
	s := &scripted{cluster: daemontest.New(t)}
	s.cluster.Serve(daemontest.Head, daemon.Controller, s.handle)
	s.cluster.Start(daemontest.Head, daemon.Relay, relay.Run)
	return s
}

func (s *scripted) run(line, input string, failures ...model.JobError) (output string, status int, changes []wire.ChangeJobs) {
	s.mu.Lock()
	s.failures, s.changes = failures, nil
	s.mu.Unlock()
	var out strings.Builder
	status = Main(&cli.Command{Name: "scontrol", Args: strings.Fields(line), Stdin: strings.NewReader(input), Stdout: &out, Stderr: &out,
		Client: s.cluster.Client(daemontest.Head)})
	s.mu.Lock()
	defer s.mu.Unlock()
	return out.String(), status, s.changes
}

func TestEachLineMakesOneRequest(t *testing.T) {
	s := start(t)
	act := func(action model.JobAction, jobs string, states ...model.JobState) wire.ChangeJobs {
		return wire.ChangeJobs{Filter: model.JobFilter{Jobs: refs(jobs), States: states}, Change: model.JobChange{Action: action}}
	}
	update := func(jobs string, update model.JobUpdate) wire.ChangeJobs {
		request := act(model.ActionUpdate, jobs)
		request.Change.Update = &update
		return request
	}
	for line, want := range map[string]wire.ChangeJobs{
		"hold 1,2_3 jobid=[7-8]":         act(model.ActionHold, "1,2_3,7,8"),
		"REL JobName=a name=b":           act(model.ActionRelease, "1,2_[1-5]"),
		"requeuehold incomplete 2":       act(model.ActionRequeueHold, "2", model.Running, model.Suspended),
		"update job 1 comment note nice": update("1", model.JobUpdate{Comment: new("note"), Nice: new(int32(100))}),
		"u jobid=1 timel-=1:30":          update("1", model.JobUpdate{TimeLimitDelta: new(-2 * model.Minute)}),
		"update name=new jobid=1 d=0":    update("1", model.JobUpdate{Name: new("new"), Dependency: new("")}),
		"update jobname=a NumNodes=2-3":  update("1", model.JobUpdate{MinNodes: new(2), MaxNodes: new(3)}),
		"update partition=x jobid=2_1":   update("2_1", model.JobUpdate{Partition: new("x")}),
	} {
		output, status, changes := s.run(line, "")
		if output != "" || status != 0 || !reflect.DeepEqual(changes, []wire.ChangeJobs{want}) {
			t.Errorf("scontrol %s ended with %d, printed %q and asked for\n%+v, want\n%+v", line, status, output, changes, want)
		}
	}
}

// A request that names no job would act on all of them.
func TestLinesThatMustChangeNoJob(t *testing.T) {
	s := start(t)
	for line, want := range map[string]string{
		"hold name=none":                   "",
		"requeue incomplete":               "",
		"update jobid= comment=x":          "",
		"suspend ,":                        "",
		"release 1,x":                      "Invalid job id specified for job 1,x\nslurm_suspend error: Invalid job id specified\n",
		"update jobid=1":                   "No changes specified\n",
		"update jobname=none comment=x":    "scontrol: error: No jobs with name 'none'\n",
		"update jobid=1 comment=x Colour=": "Update of this parameter is not supported: Colour=\nRequest aborted\n",
		"update jobid=1 MinMemoryNode=1G":  "scontrol: error: Invalid MinMemoryNode value: 1G\n",
		"update jobid=1 timelimit=-61":     "scontrol: error: TimeLimit decrement larger than current time limit (61 > 60)\n",
		"update jobid=1 comment=x bu=y":    "scontrol: error: BurstBuffer is not supported: there are no burst buffers\n",
	} {
		if output, _, changes := s.run(line, ""); output != want || changes != nil {
			t.Errorf("scontrol %s printed %q and asked for %+v", line, output, changes)
		}
	}
}

func TestFailuresAreWordedJobByJob(t *testing.T) {
	s := start(t)
	for _, test := range []struct{ line, failed, output string }{
		{"hold 8,9 1", "8,9", "Job is pending execution for job 8\nJob is pending execution for job 9\nslurm_suspend error: Job is pending execution\n"},
		{"requeue 2", "2_4,2_[2-3]", "2_1,5: No error\n2_2-4: Job is pending execution\n"},
		{"update jobid=2_1,2_3 comment=x", "2_3,2_1", "2_1: Job is pending execution\n2_3: Job is pending execution\n"},
		{"resume 7", "2_1", "2_1: Job is pending execution\n"},
		{"-Q hold 1", "1", ""},
	} {
		var failures []model.JobError
		for _, ref := range refs(test.failed) {
			failures = append(failures, model.JobError{Job: ref, Code: model.CodeJobPending})
		}
		if output, status, _ := s.run(test.line, "", failures...); output != test.output || status != 1 {
			t.Errorf("scontrol %s ended with %d and printed %q", test.line, status, output)
		}
	}
}

func TestListings(t *testing.T) {
	s := start(t)
	for line, want := range map[string][]string{
		"-o show job":             {"JobId=1 JobName=a ", "JobId=2 ArrayJobId=2 ArrayTaskId=1-5 JobName=b ", "JobId=3 "},
		"-o show jobid=2_4":       {"JobId=2 ArrayJobId=2 ArrayTaskId=4 "},
		"show job 9_1":            {"slurm_load_jobs error: Invalid job id specified"},
		"-o show nodes":           {"NodeName=n1 "},
		"-o show node n2,n1":      {"Node n2 not found", "NodeName=n1 "},
		"-a show -o nodes n2":     {"NodeName=n2 "},
		"show part -o":            {"PartitionName=open "},
		"show partition secret":   {"Partition secret not found"},
		"show hostnames a[08-10]": {"a08", "a09", "a10"},
		"reconfig":                {"slurm_reconfigure error: Invalid user id"},

		"update nodename=n1 activefeatures=ib,x": {"slurm_update error: Active features not subset"},
		"update nodename=n1 activefeatures=":     {"scontrol: error: An inactive feature is not supported"},
	} {
		output, _, _ := s.run(line, "")
		lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
		for i := range want {
			if len(lines) != len(want) || !strings.HasPrefix(lines[i], want[i]) {
				t.Errorf("scontrol %s printed\n%s", line, output)
				break
			}
		}
	}
}

func TestCommandsFromStandardInput(t *testing.T) {
	output, status, changes := start(t).run("", "show hostlist a2,a1\r\n\n!!\nupdate jobid=1 comment='a b'\nfoo\nquit\nhold 1\n")
	const want = "scontrol: show hostlist a2,a1\na[2,1]\nscontrol: \nscontrol: !!\na[2,1]\n" +
		"scontrol: update jobid=1 comment='a b'\nscontrol: foo\ninvalid keyword: foo\nscontrol: quit\n"
	if output != want || status != 1 || len(changes) != 1 || *changes[0].Change.Update.Comment != "'a b'" {
		t.Errorf("ended with %d, printed %q and asked for %+v", status, output, changes)
	}
}
