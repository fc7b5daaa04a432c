// Package statetest drives the controller's state machine and scheduler on a virtual clock, for tests.
package statetest

import (
	"bytes"
	"fmt"
	"slices"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/policy"
	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/slurmconf"
)

// Epoch is where the virtual clock starts.
const Epoch model.Time = 1_800_000_000

// Cluster is a state machine whose nodes do only what the test reports for them.
type Cluster struct {
	State   *state.State
	View    *state.View
	Now     model.Time
	Log     [][]byte // the commands so far, encoded
	Effects state.Effects
	Plan    scheduler.Plan // of the last pass
	cache   scheduler.Cache
	tree    policy.Tree
}

// New configures a cluster from the portable part of a slurm.conf, and registers its nodes.
func New(conf, gres string) (*Cluster, error) {
	c := &Cluster{State: state.New(), Now: Epoch}
	if err := c.Configure(conf, gres); err != nil {
		return nil, err
	}
	return c, nil
}

// Configure replaces the configuration, and registers the nodes that are new.
func (c *Cluster) Configure(conf, gres string) error {
	config, _, err := slurmconf.Parse("ClusterName=test\nSlurmctldHost=head\n"+conf, gres)
	if err != nil {
		return err
	}
	c.Apply(&state.Command{Configure: &state.Configure{Config: config, Incarnation: "first"}})
	for _, node := range c.View.Nodes {
		if node.Unknown() {
			c.Boot(node.Config.Name)
		}
	}
	return nil
}

// Apply carries out a command as it would come back from the log.
func (c *Cluster) Apply(command *state.Command) state.Result {
	command.Format, command.Now = state.Format, c.Now
	entry, err := command.MarshalMsg(nil)
	if err != nil {
		panic(err)
	}
	c.Log = append(c.Log, entry)
	result := Replay(c.State, entry)
	c.View, c.Effects = c.State.Publish()
	return result
}

// Replay applies an encoded command.
func Replay(s *state.State, entry []byte) state.Result {
	var command state.Command
	if _, err := command.UnmarshalMsg(entry); err != nil {
		panic(err)
	}
	return s.Apply(&command)
}

// Encode returns the snapshot of a state.
func Encode(s *state.State) []byte {
	view, _ := s.Publish()
	var encoded bytes.Buffer
	if err := s.Snapshot(view).Write(&encoded); err != nil {
		panic(err)
	}
	return encoded.Bytes()
}

// Submission admits a batch job, and returns the command that queues it.
func (c *Cluster) Submission(user model.UID, spec model.JobSpec) (*state.Command, error) {
	spec.Batch = true
	by := admission.Submitter{Admin: user == 0, Reservation: c.View.Reservation(spec.Reservation)}
	job, err := admission.Admit(c.View.Site, &spec, model.Owner{UID: user, User: "u" + user.String()}, by, c.Now)
	if err != nil {
		return nil, err
	}
	payload := &model.Payload{Script: []byte("#!/bin/sh\n# " + spec.Name), Env: []byte("A=1\x00")}
	return &state.Command{Actor: state.Actor{UID: user}, Submit: &state.Submit{Job: job, Payload: payload}}, nil
}

// Submit queues a batch job.
func (c *Cluster) Submit(user model.UID, spec model.JobSpec) (model.JobID, error) {
	command, err := c.Submission(user, spec)
	if err != nil {
		return 0, err
	}
	result := c.Apply(command)
	if result.Err != nil {
		return 0, result.Err
	}
	return result.Job, nil
}

// Change acts on one reference as a user, of whom 0 administers.
func (c *Cluster) Change(user model.UID, ref model.JobRef, change model.JobChange) state.Result {
	return c.Apply(&state.Command{
		Actor:      state.Actor{UID: user, Admin: user == 0},
		ChangeJobs: &state.ChangeJobs{Filter: model.JobFilter{Jobs: []model.JobRef{ref}}, Change: change},
	})
}

// Input is what the scheduler would get now, with every node connected.
func (c *Cluster) Input() scheduler.Input {
	in := scheduler.Input{
		View: c.View, Now: c.Now, Link: func(int) scheduler.Link { return scheduler.LinkUp }, Cache: &c.cache,
		Policy: policy.New(c.View, c.Now, func(view *state.View, now model.Time) policy.Tree {
			c.tree = c.tree.Renew(view, now)
			return c.tree
		}),
	}
	if c.View.Site.Settings.Backfill {
		in.Depth = scheduler.DefaultDepth
	}
	return in
}

// Schedule runs passes until one starts nothing.
func (c *Cluster) Schedule() {
	for c.Plan = scheduler.Run(c.Input()); !c.Plan.Empty(); c.Plan = scheduler.Run(c.Input()) {
		c.Apply(&state.Command{Start: &c.Plan.Start})
	}
}

// Exit reports the end of an active job's script, and then its release by each of its nodes.
func (c *Cluster) Exit(job *model.Job, code uint8) {
	c.Apply(&state.Command{Report: &state.Report{Node: job.BatchHost(), Results: []model.StepResult{
		{Attempt: job.Attempt(), Step: model.BatchStep, State: model.Completed, Exit: model.ExitStatus{Code: code}},
	}}})
	for _, share := range job.Shares {
		c.Release(job, share.Node)
	}
}

// Release reports that nothing of a job is left on a node.
func (c *Cluster) Release(job *model.Job, node string) {
	c.Apply(&state.Command{Report: &state.Report{Node: node, Released: []model.Attempt{job.Attempt()}}})
}

// Boot registers a node under a new boot ID.
func (c *Cluster) Boot(node string) {
	c.Apply(&state.Command{Report: &state.Report{Node: node, Facts: &model.NodeFacts{BootID: fmt.Sprint(len(c.Log))}}})
}

// Advance moves the clock on, and does what falls due.
func (c *Cluster) Advance(d model.Duration) {
	c.Now = c.Now.Add(d)
	for c.View.NextDue != 0 && c.View.NextDue <= c.Now {
		c.Apply(&state.Command{Tick: &state.Tick{}})
	}
}

// Jobs returns the records that keep accepts.
func (c *Cluster) Jobs(keep func(*model.Job) bool) []*model.Job {
	return slices.DeleteFunc(slices.Collect(c.View.Jobs()), func(job *model.Job) bool { return !keep(job) })
}
