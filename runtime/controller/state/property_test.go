package state_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

// simulation is a random cluster under random events.
type simulation struct {
	*statetest.Cluster
	conf      string
	submitted map[model.JobID]int // the tasks of each acknowledged submission
	stalePlan *state.Start
	twin      *state.State // restored from a snapshot at some point, and fed the log since
	twinAt    int
}

func newSimulation(t *rapid.T) *simulation {
	conf := fmt.Sprintf(`SelectTypeParameters=%s
DefMemPerCPU=100
MinJobAge=%d
ReturnToService=1
GresTypes=gpu
Licenses=lic:3
%s
NodeName=n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=%d RealMemory=2000 Features=a
NodeName=n3 CPUs=3 RealMemory=500 Features=a,b Gres=gpu:x:2,gpu:y:1
NodeName=n4 CPUs=70 RealMemory=9000 Features=b Gres=gpu:y:2 Weight=2
PartitionName=all Nodes=n[1-4] Default=YES DefaultTime=10 GraceTime=10
PartitionName=top Nodes=n[2-3] PriorityTier=2 MaxTime=30
`, rapid.SampledFrom([]string{"CR_Core_Memory", "CR_CPU_Memory"}).Draw(t, "select"),
		rapid.SampledFrom([]int{2, 300}).Draw(t, "age"), rapid.SampledFrom([]string{
			"PriorityType=priority/basic", "SchedulerType=sched/builtin", "PriorityWeightAge=100\nPriorityMaxAge=2\nPriorityWeightJobSize=50",
			"PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE", "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG",
		}).Draw(t, "policy"), rapid.IntRange(1, 2).Draw(t, "threads"))
	c, err := statetest.New(conf, gresConf)
	if err != nil {
		t.Fatal(err)
	}
	return &simulation{Cluster: c, conf: conf, submitted: map[model.JobID]int{}}
}

const gresConf = `NodeName=n3 Name=gpu Type=x File=/dev/g[0-1]
NodeName=n3 Name=gpu Type=y File=/dev/g2
NodeName=n4 Name=gpu Type=y File=/dev/g[0-1]
`

// sometimes draws one of values a third of the time, and otherwise the zero value.
func sometimes[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(append(make([]T, 2*len(values)), values...)).Draw(t, label)
}

func (s *simulation) submit(t *rapid.T) {
	spec := model.JobSpec{
		Name: sometimes(t, "name", "x"), Partition: sometimes(t, "partition", "top", "all,top"),
		Array: sometimes(t, "array", "0-3", "1-9:2%2", "2"), Licenses: sometimes(t, "licenses", "lic", "lic:3"),
		Hold: rapid.IntRange(0, 9).Draw(t, "hold") == 9, KillOnInvalidDep: model.Yes, Reservation: sometimes(t, "reservation", "r"),
		Dependency: sometimes(t, "dependency", "singleton", "afterok:%d", "aftercorr:%d", "afterany:%d_2", "after:%d+1", "afternotok:%d"),
		Resources: model.Resources{
			MinNodes: sometimes(t, "nodes", 1, 2, 3), Tasks: sometimes(t, "tasks", 3, 8), CPUsPerTask: sometimes(t, "cpus", 2, 3),
			Constraint: sometimes(t, "constraint", "a", "[a|b]"), Exclusive: sometimes(t, "exclusive", model.ExclusiveNode, model.ExclusiveUser),
			Memory: sometimes(t, "memory", model.Memory{Size: 400, Per: model.PerNode}, model.Memory{Size: 300, Per: model.PerCPU}),
			Gres: sometimes(t, "gres", []model.GresRequest{{Name: model.GPU, Count: 1, Per: model.PerNode}},
				[]model.GresRequest{{Name: model.GPU, Type: "y", Count: 3, Per: model.PerJob}}),
		},
	}
	if spec.Dependency != "" && spec.Dependency != "singleton" {
		spec.Dependency = fmt.Sprintf(spec.Dependency, s.someRef(t).ID)
	}
	if id, err := s.Submit(model.UID(rapid.IntRange(1, 2).Draw(t, "user")), spec); err == nil {
		s.submitted[id] = 1
		if array := s.View.Job(id).Array; array != nil {
			s.submitted[id] = array.Count
		}
	}
}

func (s *simulation) someRef(t *rapid.T) model.JobRef {
	id := max(int(s.View.LastJobID)-rapid.IntRange(0, 8).Draw(t, "back"), 1)
	return model.JobRef{ID: model.JobID(id)}
}

func (s *simulation) change(t *rapid.T) {
	ref := s.someRef(t)
	ref.Tasks = sometimes(t, "tasks", model.TaskSet{{First: 1, Last: 1, Step: 1}}, model.TaskSet{{First: 1, Last: 3, Step: 1}})
	s.Change(0, ref, rapid.SampledFrom([]model.JobChange{
		{Action: model.ActionCancel}, {Action: model.ActionHold}, {Action: model.ActionRelease},
		{Action: model.ActionRequeue}, {Action: model.ActionRequeueHold}, {Action: model.ActionSuspend}, {Action: model.ActionResume},
		{Action: model.ActionUpdate, Update: &model.JobUpdate{Partition: new("all"), Name: new("x")}},
		{Action: model.ActionUpdate, Update: &model.JobUpdate{TimeLimit: new(2 * model.Minute), Nice: new(int32(5))}},
		{Action: model.ActionUpdate, Update: &model.JobUpdate{CPUsPerTask: new(1)}},
	}).Draw(t, "change"))
}

func (s *simulation) someActive(t *rapid.T) *model.Job {
	active := s.Jobs((*model.Job).Active)
	if len(active) == 0 {
		return nil
	}
	return active[rapid.IntRange(0, len(active)-1).Draw(t, "active")]
}

func (s *simulation) actions() map[string]func(*rapid.T) {
	someNode := func(t *rapid.T) string { return rapid.SampledFrom([]string{"n1", "n2", "n3", "n4"}).Draw(t, "node") }
	return map[string]func(*rapid.T){
		"": s.checkAllocation, "submit": s.submit, "submit more": s.submit, "change": s.change,
		"schedule": s.schedule, "reserve": s.reserve,
		"plan now and commit later": func(*rapid.T) {
			if s.stalePlan != nil {
				s.Apply(&state.Command{Start: s.stalePlan})
			}
			s.stalePlan = new(scheduler.Run(s.Input()).Start)
		},
		"exit": func(t *rapid.T) {
			if job := s.someActive(t); job != nil {
				s.Exit(job, sometimes[uint8](t, "code", 1))
			}
		},
		"release one node": func(t *rapid.T) {
			if job := s.someActive(t); job != nil {
				s.Release(job, someNode(t))
			}
		},
		"node event": func(t *rapid.T) {
			switch node := someNode(t); rapid.IntRange(0, 2).Draw(t, "event") {
			case 0:
				s.Boot(node)
			case 1:
				s.Apply(&state.Command{LoseNodes: &state.LoseNodes{Nodes: []string{node}}})
			default:
				if err := s.Configure(s.conf, gresConf); err != nil {
					t.Fatal(err)
				}
			}
		},
		"wait": func(t *rapid.T) { s.Advance(rapid.SampledFrom([]model.Duration{1, 15, 400}).Draw(t, "seconds")) },
		"snapshot": func(t *rapid.T) {
			var err error
			if s.twin, err = state.Restore(bytes.NewReader(statetest.Encode(s.State))); err != nil {
				t.Fatal(err)
			}
			s.twinAt = len(s.Log)
		},
	}
}

// checkAllocation recounts from the jobs what each node has given out.
func (s *simulation) checkAllocation(t *rapid.T) {
	active, licenses, throttled := s.Jobs((*model.Job).Active), int64(0), map[model.JobID]int{}
	for _, job := range active {
		for _, license := range job.Requested.Licenses {
			licenses += license.Count
		}
		if job.Array != nil {
			if throttled[job.Array.ID]++; job.Array.Throttle > 0 && throttled[job.Array.ID] > job.Array.Throttle {
				t.Fatalf("array %d runs more tasks than its throttle", job.Array.ID)
			}
		}
	}
	if licenses > 3 || len(s.View.Licenses) > 0 && s.View.Licenses[0].Count != licenses {
		t.Fatalf("jobs hold %d licenses of 3, and the state counts %v", licenses, s.View.Licenses)
	}
	for _, node := range s.View.Nodes {
		checkNode(t, node, active)
	}
}

func checkNode(t *rapid.T, node *model.Node, active []*model.Job) {
	var cpus, devices []int
	var memory model.MiB
	jobs, completing := 0, 0
	for _, job := range active {
		i := model.ShareOn(job.Shares, node.Config.Name)
		if i < 0 || job.Shares[i].Released {
			continue
		}
		jobs, memory, cpus = jobs+1, memory+job.Shares[i].Memory, slices.AppendSeq(cpus, state.Held(job, &job.Shares[i]).CPUs.All())
		for _, gres := range job.Shares[i].Gres {
			devices = append(devices, gres.Indexes...)
		}
		if job.Completing {
			completing++
		}
	}
	distinct := func(ids []int) bool { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) == len(ids) }
	if !distinct(cpus) || !distinct(devices) || len(cpus) > node.Config.CPUs || memory > node.Config.RealMemory {
		t.Fatalf("%s is over-allocated: CPUs %v, devices %v, memory %v", node.Config.Name, cpus, devices, memory)
	}
	if used := node.Used; used.Jobs != jobs || used.CPUs.Count() != len(cpus) || used.Memory != memory ||
		model.CountGres(used.Gres, model.GPU, "") != int64(len(devices)) || node.Completing != completing {
		t.Fatalf("%s counts %+v and %d completing, but has %d jobs (%d completing) with CPUs %v, devices %v, memory %v",
			node.Config.Name, used, node.Completing, jobs, completing, cpus, devices, memory)
	}
}

// cancelImpossible cancels the jobs that no nodes could run, which get into the queue only by being held.
func (s *simulation) cancelImpossible() {
	for _, job := range s.Jobs(func(job *model.Job) bool { return job.Spec.Hold }) {
		if reason := s.Plan.Verdicts[job.ID].Reason; reason == model.ReasonBadConstraints || reason == model.ReasonPartitionNodeLimit {
			cancel := &state.ChangeJobs{Filter: model.JobFilter{Jobs: []model.JobRef{{ID: job.ID}}}}
			s.Apply(&state.Command{Actor: state.Actor{Admin: true}, ChangeJobs: cancel})
		}
	}
}

// drain repairs the cluster and lets every job run to its end.
func (s *simulation) drain(t *rapid.T) {
	for _, node := range s.View.Site.Nodes {
		s.Boot(node.Name)
	}
	s.Advance(model.Hour) // past the reservations
	unfinished := func(job *model.Job) bool { return !job.Finished() }
	for idle := 0; len(s.Jobs(unfinished)) > 0; idle++ {
		if idle > 20 {
			job := s.Jobs(unfinished)[0]
			t.Fatalf("job %s never runs: %v, %v, %v", job.ShownID(), job.Reason, job.Depends, s.Plan.Verdicts)
		}
		s.Apply(&state.Command{Actor: state.Actor{Admin: true}, ChangeJobs: &state.ChangeJobs{Change: model.JobChange{Action: model.ActionRelease}}})
		s.cancelImpossible()
		s.Advance(model.Minute)
		s.Schedule()
		s.checkAllocation(t)
		for _, job := range s.Jobs((*model.Job).Active) {
			s.Exit(job, 0)
			idle = 0
		}
	}
}

// checkAccounts demands that the last record of every task that was acknowledged is a final one.
func (s *simulation) checkAccounts(t *rapid.T) {
	last := map[model.JobID]*model.Job{}
	attempts, steps := map[model.Serial]*model.Job{}, map[model.Serial]*model.Step{}
	for _, record := range s.View.Outbox {
		if record.Job != nil {
			last[record.Job.ID], attempts[record.Serial] = record.Job, record.Job
		} else if record.Step != nil {
			steps[record.Serial] = record.Step
		}
	}
	for serial, job := range attempts {
		if step := steps[serial]; !job.Finished() && job.State != model.Requeued || step != nil && !step.State.Final() {
			t.Fatalf("the accounts leave job %s %v, with step %+v", job.ShownID(), job.State, step)
		}
	}
	ended := map[model.JobID]int{}
	for id, job := range last {
		if job.Array == nil {
			ended[id]++
		} else {
			ended[job.Array.ID] += max(job.Array.Waiting.Count(), 1)
		}
	}
	if !reflect.DeepEqual(ended, s.submitted) {
		t.Fatalf("submitted %v, ended %v", s.submitted, ended)
	}
}

func (s *simulation) checkReplay(t *rapid.T) {
	want := normal(t, s.State)
	for start, other := range map[int]*state.State{0: state.New(), s.twinAt: s.twin} {
		if other == nil {
			other = state.New()
		}
		for _, entry := range s.Log[start:] {
			statetest.Replay(other, entry)
		}
		if !bytes.Equal(normal(t, other), want) {
			t.Fatalf("replaying the log from entry %d gives another state", start)
		}
	}
}

// normal encodes a state after a round trip, which makes empty lists and absent ones alike.
func normal(t *rapid.T, s *state.State) []byte {
	restored, err := state.Restore(bytes.NewReader(statetest.Encode(s)))
	if err != nil {
		t.Fatal(err)
	}
	return statetest.Encode(restored)
}

func TestRandomHistories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSimulation(t)
		for range 3 {
			t.Repeat(s.actions())
		}
		s.drain(t)
		s.checkAccounts(t)
		s.checkReplay(t)

		s.Advance(model.Hour)
		s.Apply(&state.Command{TrimOutbox: &state.TrimOutbox{Through: 1 << 62}})
		if parts := countParts(t, statetest.Encode(s.State)); parts != 1 {
			t.Fatalf("an idle cluster keeps %d parts besides its head", parts-1)
		}
	})
}
