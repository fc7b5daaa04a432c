package controller

import (
	"context"
	"sync"

	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// maxSignals bounds the signals that wait for a node which does not read its orders.
const maxSignals = 1 << 16

// session is the connection to one node. Orders are worked out from the latest view when they are sent,
// so what waits is only which attempts to look at.
type session struct {
	node   string
	cancel func()
	done   chan struct{}
	due    chan struct{}

	lock    sync.Mutex
	backlog backlog

	held map[model.Attempt]bool // what the node has been given and not told to forget
}

type backlog struct {
	setup    bool
	attempts []model.Attempt
	noticed  map[model.Attempt]bool
	signals  []*wire.SignalOrder
}

func (b *backlog) notice(attempt model.Attempt) {
	if b.noticed == nil {
		b.noticed = map[model.Attempt]bool{}
	}
	if !b.noticed[attempt] {
		b.noticed[attempt], b.attempts = true, append(b.attempts, attempt)
	}
}

func (b *backlog) signal(order *wire.SignalOrder) {
	if len(b.signals) < maxSignals {
		b.signals = append(b.signals, order)
	}
}

func (s *session) post(add func(*backlog)) {
	s.lock.Lock()
	add(&s.backlog)
	s.lock.Unlock()
	signal(s.due)
}

func (s *session) take() (b backlog) {
	s.lock.Lock()
	defer s.lock.Unlock()
	b, s.backlog = s.backlog, backlog{}
	return b
}

func (c *call) nodeSession(request *wire.NodeSession) error {
	if !c.who.MayRegister(request.Name) {
		return model.CodeAccessDenied.Err()
	}
	if request.Facts.BootID == "" {
		return model.CodeProtocol.With("the registration has no boot ID")
	}
	if _, found := c.view().Site.Position(request.Name); !found {
		return model.CodeInvalidNodeName.With(request.Name + " is not in the controller's slurm.conf")
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.ctx = ctx
	s := &session{node: request.Name, cancel: cancel, done: make(chan struct{}), due: make(chan struct{}, 1), held: map[model.Attempt]bool{}}
	c.links.attach(s)
	defer c.planner.wake()
	defer c.links.detach(s)

	if err := c.report(s.node, &request.Facts, &request.Reports); err != nil {
		return err
	}
	c.links.hear(s.node, request.Reports.Load)
	c.planner.wake()
	s.post(func(b *backlog) {
		b.setup = true
		for _, attempt := range request.Held {
			s.held[attempt] = true
			b.notice(attempt)
		}
		for job := range c.view().JobsOn(s.node) {
			b.notice(job.Attempt())
		}
	})
	return c.converse(s)
}

// converse sends orders and commits reports until the session ends.
func (c *call) converse(s *session) error {
	reports, failed := make(chan *wire.Reports, 64), make(chan error, 2)
	go func() { // the transport ends its Receive when the handler returns
		defer s.cancel()
		for c.ctx.Err() == nil {
			next := new(wire.Reports)
			if c.stream.Receive(next) != nil {
				return
			}
			select {
			case reports <- next:
			case <-c.ctx.Done():
			}
		}
	}()
	var committer sync.WaitGroup
	defer committer.Wait()
	defer s.cancel()
	committer.Go(func() {
		defer s.cancel()
		failed <- c.commitReports(s.node, reports)
	})
	for c.await(s.due, nil) == nil {
		b := s.take()
		if err := s.send(c.view(), &b, c.stream); err != nil {
			return err
		}
	}
	s.cancel()
	return <-failed
}

// commitReports commits together whatever arrived during the last commit.
func (c *call) commitReports(node string, reports <-chan *wire.Reports) error {
	for {
		select {
		case <-c.ctx.Done():
			return model.CodeInterrupted.Err()
		case batch := <-reports:
			for len(reports) > 0 && len(batch.Results) < 1024 {
				more := <-reports
				batch.Results, batch.Released = append(batch.Results, more.Results...), append(batch.Released, more.Released...)
				batch.Failures = append(batch.Failures, more.Failures...)
			}
			c.links.hear(node, batch.Load)
			if len(batch.Results)+len(batch.Released)+len(batch.Failures) == 0 {
				continue
			}
			if err := c.report(node, nil, batch); err != nil {
				return err
			}
		}
	}
}

func (l *leader) report(node string, facts *model.NodeFacts, reports *wire.Reports) error {
	_, err := l.ledger.Commit(&state.Command{
		Report: &state.Report{Node: node, Facts: facts, Results: reports.Results, Released: reports.Released, Failures: reports.Failures},
	})
	return err
}

// send turns a backlog into orders. What is to be forgotten goes first, so that a node kills what is stale
// before it starts what is new.
func (s *session) send(view *state.View, b *backlog, stream *wire.Stream) error {
	position, found := view.Site.Position(s.node)
	if !found {
		return model.CodeInvalidNodeName.With(s.node + " has been removed from slurm.conf")
	}
	var orders, later []wire.Order
	if b.setup {
		orders = append(orders, wire.Order{Setup: &wire.Setup{Settings: *view.Site.Settings, Node: *view.Site.Nodes[position]}})
	}
	for _, attempt := range b.attempts {
		if order := s.order(view, attempt); order.Forget != nil {
			orders = append(orders, order)
		} else {
			later = append(later, order)
		}
	}
	orders = append(orders, later...)
	for _, order := range b.signals {
		orders = append(orders, wire.Order{Signal: order})
	}
	first, size := 0, 0
	for i := range orders {
		if size += orders[i].Msgsize(); size < partBytes && i < len(orders)-1 {
			continue
		}
		if err := stream.Send(&wire.Orders{Orders: orders[first : i+1]}); err != nil {
			return err
		}
		first, size = i+1, 0
	}
	return nil
}

// order tells the node how an attempt should be.
func (s *session) order(view *state.View, attempt model.Attempt) wire.Order {
	job := view.Job(attempt.Job)
	if job == nil || job.Attempt() != attempt || !view.Holds(s.node, job.ID) {
		delete(s.held, attempt)
		return wire.Order{Forget: &attempt}
	}
	control := wire.Control{Attempt: attempt, Deadline: view.Deadline(job), Suspended: job.State == model.Suspended}
	if job.Completing {
		control.End, control.Exit, control.DerivedExit = job.State, job.Exit, job.DerivedExit
		if job.State == model.Requeued && job.Preemption != nil && !job.Lends() {
			control.End = model.Preempted
		}
	} else if job.State == model.Running {
		control.Limit = job.Ended
	}
	for step := range view.Steps(job.ID) {
		if i := model.ShareOn(step.Shares, s.node); step.Cancel && i >= 0 && !step.Shares[i].Released {
			control.Cancel = append(control.Cancel, step.ID)
		}
	}
	if s.held[attempt] || job.Completing || job.Configuring { // a node ignores this for a job that it does not hold
		return wire.Order{Control: &control}
	}
	s.held[attempt] = true
	start := &wire.Start{Job: job, Control: control}
	if job.Spec.Batch && job.BatchHost() == s.node {
		start.Payload = view.Payload(job)
	}
	return wire.Order{Start: start}
}
