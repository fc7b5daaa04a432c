package controller_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"cluster/runtime/client"
	"cluster/runtime/controller"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/transport"
	"cluster/runtime/wire"
)

// rig is a real controller and relay, with the test in the place of the node daemon.
type rig struct {
	*testing.T
	cluster *daemontest.Cluster
	user    *client.Client
	node    *daemon.Env
	stop    func()
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, cluster: daemontest.New(t)}
	r.stop = r.cluster.Start(daemontest.Head, daemon.Controller, controller.Run)
	r.cluster.Start(daemontest.Head, daemon.Relay, relay.Run)
	r.cluster.Start(daemontest.Node, daemon.Node, func(ctx context.Context, env *daemon.Env) error {
		r.node = env
		env.Ready()
		<-ctx.Done()
		return nil
	})
	r.user = r.cluster.Client(daemontest.Head)
	r.user.Patience = model.Minute.Std()
	return r
}

func (r *rig) restart() {
	r.stop()
	r.stop = r.cluster.Start(daemontest.Head, daemon.Controller, controller.Run)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) submit() model.JobID {
	var reply wire.Submitted
	r.must(r.user.Call(&wire.Submit{Payload: model.Payload{Script: []byte("#!/bin/sh\n")}}, &reply))
	return reply.ID
}

func (r *rig) job(id model.JobID) *model.Job {
	var list wire.JobList
	r.must(r.user.Call(&wire.ListJobs{Filter: model.JobFilter{Jobs: []model.JobRef{{ID: id}}}}, &list))
	return list.Jobs[0]
}

type session struct {
	*rig
	*transport.Call
	orders []wire.Order
}

// register opens a session, again if the first try met a connection to the last controller.
func (r *rig) register(boot string, held ...model.Attempt) *session {
	var err error
	for range 20 {
		s, first := &session{rig: r}, wire.Orders{}
		request := &wire.NodeSession{Name: daemontest.Node, Facts: model.NodeFacts{BootID: boot}, Held: held}
		if s.Call, err = r.node.Controller().Open(r.Context(), request); err != nil {
			continue
		}
		r.Cleanup(s.Close)
		if err = s.Receive(&first); err == nil && first.Orders[0].Setup != nil {
			s.orders = first.Orders[1:]
			return s
		}
	}
	r.Fatalf("no session that starts with its setup: %v", err)
	return nil
}

func (s *session) next() wire.Order {
	for len(s.orders) == 0 {
		var batch wire.Orders
		s.must(s.Receive(&batch))
		s.orders = batch.Orders
	}
	order := s.orders[0]
	s.orders = s.orders[1:]
	return order
}

func TestJobIsStartedOnceThroughRestarts(t *testing.T) {
	r := newRig(t)
	id := r.submit()
	attempt := model.Attempt{Job: id}
	if start := r.register("a").next().Start; start == nil || start.Job.ID != id || len(start.Payload.Script) == 0 {
		t.Fatalf("the first order is %+v", start)
	}
	r.restart()
	if order := r.register("a").next(); order.Start == nil {
		t.Fatalf("a node that never got the job is told %+v", order)
	}

	s := r.register("a", model.Attempt{Job: 99}, attempt)
	if order := s.next(); order.Forget == nil || order.Forget.Job != 99 {
		t.Fatalf("a node with a stale job is first told %+v", order)
	}
	if order := s.next(); order.Control == nil || order.Control.End != model.Pending {
		t.Fatalf("a node that holds the job is told %+v", order)
	}
	result := model.StepResult{Attempt: attempt, Step: model.BatchStep, State: model.Completed, Exit: model.ExitStatus{Code: 3}}
	r.must(s.Send(&wire.Reports{Results: []model.StepResult{result}, Released: []model.Attempt{attempt}}))
	if order := s.next(); order.Forget == nil || *order.Forget != attempt {
		t.Fatalf("after its report the node is told %+v", order)
	}
	if job := r.job(id); job.State != model.Failed || job.Exit.Code != 3 || job.Completing {
		t.Errorf("the job is %v, with status %v", job.ShownState(), job.Exit)
	}
}

func TestRebootedNodeIsNotGivenTheSameAttempt(t *testing.T) {
	r := newRig(t)
	id := r.submit()
	r.register("a").next()
	if s := r.register("b"); len(s.orders) != 1 || s.orders[0].Forget == nil {
		t.Errorf("orders after the reboot: %+v", s.orders)
	}
	if job := r.job(id); job.State != model.Pending || job.Restarts != 1 {
		t.Errorf("the job is %v after %d restarts", job.State, job.Restarts)
	}
}

func TestAllocationEndsWithItsSrunButNotWithTheController(t *testing.T) {
	r := newRig(t)
	var job model.Job
	call, err := r.user.Open(&wire.Allocate{}, &job)
	r.must(err)
	defer call.Close()
	if job.State != model.Pending {
		t.Fatalf("with no node, the job is %v", job.State)
	}
	r.restart()
	if err := call.Receive(new(model.Job)); errors.Is(err, io.EOF) || err == nil {
		t.Fatalf("the restart looks like a proper end: %v", err)
	}
	resumed, err := r.user.Open(&wire.Allocate{Resume: job.ID}, new(model.Job))
	r.must(err)
	s := r.register("a")
	if order := s.next(); order.Start == nil || order.Start.Payload != nil {
		t.Fatalf("the node is told %+v", order)
	}
	resumed.Close()
	if order := s.next(); order.Control == nil || order.Control.End != model.Cancelled {
		t.Errorf("after srun has gone, the node is told %+v", order)
	}
}

func TestImmediateAllocationLeavesNothingQueued(t *testing.T) {
	r := newRig(t)
	if err := r.user.Call(&wire.Allocate{Immediate: true}, new(model.Job)); model.CodeOf(err) != model.CodeNodesBusy {
		t.Fatalf("got %v", err)
	}
	if job := r.job(1); !job.Finished() {
		t.Errorf("the job is %v", job.State)
	}
}
