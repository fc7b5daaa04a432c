package node

import (
	"context"
	"sync"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/transport"
	"cluster/runtime/wire"
)

// keepSession stays registered with the controller until ctx ends.
func (n *node) keepSession(ctx context.Context) {
	const shortestPause, longestPause = 5 * time.Millisecond, time.Second
	pause, complaint := shortestPause, ""
	for {
		registered, err := n.session(ctx)
		if ctx.Err() != nil {
			return
		}
		if registered {
			pause, complaint = shortestPause, ""
		}
		if err.Error() != complaint {
			complaint = err.Error()
			n.Log.Warn("no session with the controller", "error", err)
		}
		if model.CodeOf(err) != model.CodeUnavailable { // the client has pauses of its own for that
			pause = min(2*pause, longestPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// session registers, and carries out orders until the stream ends. Its error is never nil.
func (n *node) session(ctx context.Context) (registered bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	call, err := n.Controller().Open(ctx, n.registration())
	if err != nil {
		return false, err
	}
	var reporter sync.WaitGroup
	reporter.Go(func() { n.sendReports(ctx, call) })
	defer reporter.Wait()
	defer stop()
	defer call.Close()
	for {
		orders := new(wire.Orders)
		if err := call.Receive(orders); err != nil {
			return registered, err
		}
		if !registered {
			registered = true
			n.Log.Info("registered with the controller")
		}
		n.carryOut(orders.Orders)
	}
}

// registration tells the controller all that it has not told the node to forget.
func (n *node) registration() *wire.NodeSession {
	request := &wire.NodeSession{Name: n.Host, Facts: n.facts(), Reports: wire.Reports{Load: sampleLoad()}}

	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.unsent = wire.Reports{}
	for id, a := range n.attempts {
		if a.forgotten {
			continue
		}
		request.Held = append(request.Held, id)
		for _, s := range a.steps {
			if s.result != nil {
				request.Reports.Results = append(request.Reports.Results, *s.result)
			}
		}
		request.Reports.Failures = append(request.Reports.Failures, a.hooks.failures...)
		if a.released {
			request.Reports.Released = append(request.Reports.Released, id)
		}
	}
	return request
}

// sendReports sends news as it arises, and the load as a heartbeat.
func (n *node) sendReports(ctx context.Context, call *transport.Call) {
	heartbeat := time.NewTicker(wire.HeartbeatInterval.Std() * 2 / 3)
	defer heartbeat.Stop()
	for {
		var load *model.NodeLoad
		select {
		case <-ctx.Done():
			return
		case <-heartbeat.C:
			load = sampleLoad()
		case <-n.news:
		}
		n.mutex.Lock()
		reports := n.unsent
		n.unsent = wire.Reports{}
		n.mutex.Unlock()
		reports.Load = load
		if (load != nil || len(reports.Results)+len(reports.Released)+len(reports.Failures) > 0) && call.Send(&reports) != nil {
			call.Close()
			return
		}
	}
}
