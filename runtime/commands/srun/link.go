package srun

import (
	"context"
	"sync"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// link is the stream to one of the step's nodes. It outlives restarts of the relay and the node's daemon, and
// neither loses nor repeats any input or output.
type link struct {
	share  *model.Share
	attach wire.AttachStep

	mu       sync.Mutex
	room     sync.Cond        // signalled when kept shrinks or the link ends
	call     *client.Call     // nil between streams
	kept     []wire.StepInput // the input that the tasks may not have yet
	sent     uint64           // bytes of input so far
	taken    uint64
	unsent   []wire.StepInput // signals that came between streams
	ultimate *wire.StepInput  // the order to end the step, which every later stream gets too
	over     bool
}

// report is what a link tells the step: a task's end, the start of the step's end, or with neither its own.
type report struct {
	link   *link
	event  *wire.TaskEvent
	result *model.StepResult
	err    error
}

func newLink(share *model.Share, attach wire.AttachStep) *link {
	l := &link{share: share, attach: attach}
	l.room.L = &l.mu
	return l
}

// serve runs the node's part of the step. It stops resuming once the controller has released the step, and
// stops altogether when ctx ends.
func (l *link) serve(ctx context.Context, c *client.Client, released <-chan struct{}, out *output, reports chan<- report) {
	final := report{link: l}
	for {
		var news wire.StepNews
		var call *client.Call
		if call, final.err = c.OpenOn(l.share.Node, &l.attach, &news); final.err == nil {
			l.attach.Launch = nil
			stop := context.AfterFunc(ctx, call.Close)
			final.result, final.err = l.follow(call, &news, out, reports)
			stop()
			call.Close()
		}
		if !passing(final.err) || l.attach.Launch != nil || ctx.Err() != nil || isClosed(released) {
			break
		}
	}
	l.mu.Lock()
	l.over, l.kept = true, nil
	l.room.Broadcast()
	l.mu.Unlock()
	reports <- final
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// follow handles one stream, up to the step's result.
func (l *link) follow(call *client.Call, news *wire.StepNews, out *output, reports chan<- report) (*model.StepResult, error) {
	l.use(call)
	defer l.use(nil)
	for {
		out.write(news.Events)
		for i := range news.Events {
			if event := &news.Events[i]; event.Exit != nil || event.Ending != model.Pending {
				reports <- report{link: l, event: event}
			}
		}
		l.attach.Received += uint64(len(news.Events))
		l.acknowledge(news)
		if news.Result != nil {
			return news.Result, nil
		}
		news = new(wire.StepNews)
		if err := call.Receive(news); err != nil {
			return nil, err
		}
	}
}

// use makes call the link's stream, and sends it what the last one may have lost. Here and below, a failed
// write is left for the reader to notice.
func (l *link) use(call *client.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.call = call; call == nil {
		return
	}
	if l.ultimate != nil {
		_ = call.Queue(l.ultimate)
	}
	for _, list := range [][]wire.StepInput{l.unsent, l.kept} {
		for i := range list {
			_ = call.Queue(&list[i])
		}
	}
	l.unsent = nil
	_ = call.Flush()
}

func (l *link) acknowledge(news *wire.StepNews) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if news.InputTaken > l.taken {
		l.taken = news.InputTaken
		for len(l.kept) > 0 && !l.kept[0].EOF && l.kept[0].Offset+uint64(len(l.kept[0].Data)) <= l.taken {
			l.kept = l.kept[1:]
		}
		l.room.Broadcast()
	}
	if news.Result != nil {
		_ = l.call.End(nil)
		l.call = nil
	} else if len(news.Events) > 0 {
		_ = l.call.Send(&wire.StepInput{Received: l.attach.Received})
	}
}

// feed sends input once the node has room for it, and reports whether the link still wants any.
func (l *link) feed(data []byte, eof bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.over && l.sent+uint64(len(data)) > l.taken+wire.InputWindow {
		l.room.Wait()
	}
	if l.over {
		return false
	}
	input := wire.StepInput{Data: data, Offset: l.sent, EOF: eof}
	l.kept, l.sent = append(l.kept, input), l.sent+uint64(len(data))
	if l.call != nil {
		_ = l.call.Send(&input)
	}
	return true
}

// order sends a signal or, if ends, an order that ends the step.
func (l *link) order(input wire.StepInput, ends bool) {
	const mostUnsent = 64
	l.mu.Lock()
	defer l.mu.Unlock()
	if ends {
		l.ultimate = &input
	}
	if (l.call == nil || l.call.Send(&input) != nil) && !ends && len(l.unsent) < mostUnsent {
		l.unsent = append(l.unsent, input)
	}
}
