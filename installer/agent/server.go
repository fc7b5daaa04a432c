package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/tool"
)

type handler func(context.Context, json.RawMessage) (any, error)

// server is the state of an agent.
type server struct {
	host     converge.Host
	lock     *os.File
	run      *converge.Run
	handlers map[string]handler
}

func handle[Q, A any](s *server, op Op[Q, A], serve func(context.Context, Q) (A, error)) {
	s.handlers[string(op)] = func(ctx context.Context, body json.RawMessage) (any, error) {
		var question Q
		if err := json.Unmarshal(body, &question); err != nil {
			return nil, err
		}
		return serve(ctx, question)
	}
}

func newServer(uploads string) *server {
	s := &server{host: converge.Host{Root: "/", Uploads: uploads, Held: map[string][]byte{}}, handlers: map[string]handler{}}
	handle(s, Lock, s.takeLock)
	handle(s, Inspect, s.inspect)
	handle(s, Lookup, func(_ context.Context, keys []string) (facts.Accounts, error) { return facts.Lookup(keys) })
	handle(s, Prepare, s.prepare)
	handle(s, Configure, s.configure)
	handle(s, Start, func(ctx context.Context, _ None) ([]string, error) { return s.run.Start(ctx) })
	handle(s, Settle, func(_ context.Context, action converge.Action) (None, error) { return None{}, s.run.Settle(action) })
	handle(s, Knock, knockAll)
	handle(s, UnitStates, func(_ context.Context, units []string) (map[string]string, error) { return tool.UnitStates(units) })
	handle(s, ReadLog, readLog)
	handle(s, openUploads, s.openUploads)
	handle(s, readClock, func(context.Context, None) (time.Time, error) { return time.Now(), nil })
	handle(s, ReadRecord, readRecord)
	handle(s, Issue, s.issue)
	handle(s, Reconfigure, reconfigure)
	handle(s, ListNodes, listNodes)
	handle(s, UpdateNodes, updateNodes)
	handle(s, CountJobs, countJobs)
	handle(s, NextJobID, nextJobID)
	handle(s, TestNodes, testNodes)
	return s
}

// Serve answers requests until the input ends, the installer falls silent or ctx ends. It then finishes the
// step that it is at, and returns. The goroutine that reads the input ends with the process.
func Serve(ctx context.Context, uploads string, in io.Reader, out io.Writer) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newServer(uploads)
	requests := make(chan request, 1)
	go receive(in, requests, cancel)
	fmt.Fprintln(out, greeting)
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-requests:
			if json.NewEncoder(out).Encode(s.answer(ctx, next)) != nil {
				return
			}
		}
	}
}

func receive(in io.Reader, requests chan<- request, gone func()) {
	defer gone()
	silence := time.AfterFunc(heartbeatTimeout, gone)
	for decoder := json.NewDecoder(in); ; silence.Reset(heartbeatTimeout) {
		var next request
		if decoder.Decode(&next) != nil {
			return
		} else if next.Op != "" {
			requests <- next
		}
	}
}

func (s *server) answer(ctx context.Context, next request) reply {
	serve := s.handlers[next.Op]
	if serve == nil {
		return reply{Error: fmt.Sprintf("its cluster program is too old to know %q; build the programs again", next.Op)}
	}
	answer, err := serve(ctx, next.Body)
	body, encodeErr := json.Marshal(answer)
	if err := errors.Join(err, encodeErr); err != nil {
		return reply{Error: err.Error()}
	}
	return reply{Body: body}
}
