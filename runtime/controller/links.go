package controller

import (
	"sync"

	"cluster/runtime/controller/scheduler"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// reconnectTime is how long jobs keep their place waiting for a node that has lost its connection.
const reconnectTime = 15 * model.Second

// links tracks the nodes' connections. None of it is in the log: a new leader learns it afresh.
type links struct {
	lock  sync.Mutex
	nodes map[string]*link

	table      []scheduler.Link // byPosition's last answer; nil if it is out of date
	tableEpoch uint64
}

type link struct {
	session *session // nil while there is none
	up      bool     // its registration has been committed
	heard   model.Time
	load    model.NodeLoad
}

func newLinks() *links { return &links{nodes: map[string]*link{}} }

// of returns a node's link. A node that is new to this term counts as heard of just now.
func (l *links) of(node string) *link {
	if l.nodes[node] == nil {
		l.nodes[node] = &link{heard: now()}
	}
	return l.nodes[node]
}

// attach makes s its node's session, once any earlier one has ended.
func (l *links) attach(s *session) {
	for {
		l.lock.Lock()
		old := l.of(s.node).session
		if old == nil {
			l.of(s.node).session = s
		}
		l.lock.Unlock()
		if old == nil {
			return
		}
		old.cancel()
		<-old.done
	}
}

func (l *links) detach(s *session) {
	l.lock.Lock()
	defer l.lock.Unlock()
	*l.of(s.node), l.table = link{heard: now()}, nil
	close(s.done)
}

// hear notes a sign of life from a registered node.
func (l *links) hear(node string, load *model.NodeLoad) {
	l.lock.Lock()
	defer l.lock.Unlock()
	link := l.of(node)
	if !link.up {
		link.up, l.table = true, nil
	}
	if link.heard = now(); load != nil {
		link.load = *load
	}
}

func (link *link) state(now model.Time) scheduler.Link {
	switch {
	case link.up:
		return scheduler.LinkUp
	case now.Sub(link.heard) < reconnectTime:
		return scheduler.LinkRecent
	}
	return scheduler.LinkLost
}

// byPosition returns the state of the link to each of a view's nodes.
func (l *links) byPosition(view *state.View) []scheduler.Link {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.table == nil || l.tableEpoch != view.Epoch {
		l.table, l.tableEpoch = make([]scheduler.Link, len(view.Nodes)), view.Epoch
		at := now()
		for i, node := range view.Site.Nodes {
			l.table[i] = l.of(node.Name).state(at)
		}
	}
	return l.table
}

// annotate returns copies of nodes with what is known of their connections.
func (l *links) annotate(nodes []*model.Node) []*model.Node {
	l.lock.Lock()
	defer l.lock.Unlock()
	shown := make([]*model.Node, len(nodes))
	for i, node := range nodes {
		link := l.of(node.Config.Name)
		shown[i] = new(*node)
		shown[i].NotResponding, shown[i].Load = !link.up, link.load
	}
	return shown
}

// check ends the sessions that have gone silent. It returns the nodes that have been away for longer than
// SlurmdTimeout, and whether the scheduler should stop waiting for some.
func (l *links) check(view *state.View, now model.Time) (lost []string, changed bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	timeout := view.Site.Settings.SlurmdTimeout
	for i, node := range view.Nodes {
		link := l.of(node.Config.Name)
		silence := now.Sub(link.heard)
		if link.up && silence > 3*wire.HeartbeatInterval {
			link.session.cancel()
		}
		if link.session == nil && !node.Down && timeout > 0 && silence > max(timeout, reconnectTime) {
			lost = append(lost, node.Config.Name)
		}
		changed = changed || l.table != nil && l.tableEpoch == view.Epoch && l.table[i] != link.state(now)
	}
	if changed {
		l.table = nil
	}
	return lost, changed
}

// deliver passes effects on to the sessions. A node without one catches up when it registers.
func (l *links) deliver(effects *state.Effects) {
	l.lock.Lock()
	defer l.lock.Unlock()
	to := func(node string, add func(*backlog)) {
		if link := l.nodes[node]; link != nil && link.session != nil {
			link.session.post(add)
		}
	}
	for _, notice := range effects.Notices {
		to(notice.Node, func(b *backlog) { b.notice(notice.Attempt) })
	}
	for _, s := range effects.Signals {
		to(s.Node, func(b *backlog) {
			b.signal(&wire.SignalOrder{Attempt: s.Attempt, Step: s.Step, Signal: s.Signal, Scope: s.Scope})
		})
	}
	if effects.Configured {
		for node := range l.nodes {
			to(node, func(b *backlog) { b.setup = true })
		}
	}
}
