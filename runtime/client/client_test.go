package client

import (
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/unixsock"
	"cluster/runtime/wire"
)

type answer func(*wire.Stream)

func drop(*wire.Stream) {}

func refuse(code model.Code) answer { return func(s *wire.Stream) { _ = s.End(code.Err()) } }

// reply sends a Pong for each host, and then does last.
func reply(last answer, hosts ...string) answer {
	return func(s *wire.Stream) {
		for _, host := range hosts {
			_ = s.Send(&wire.Pong{Host: host})
		}
		last(s)
	}
}

func end(s *wire.Stream) { _ = s.End(nil) }

// scripted listens as a relay that gives each connection the next answer, and the last one from then on.
func scripted(t *testing.T, patience time.Duration, answers ...answer) (*Client, <-chan wire.Header) {
	client, headers := &Client{Socket: filepath.Join(t.TempDir(), "s"), Patience: patience}, make(chan wire.Header, 100)
	var listener net.Listener
	if err := unixsock.Reach(client.Socket, func(name string) (err error) { listener, err = net.Listen("unix", name); return err }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for i := 0; ; i++ {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			stream, header := wire.NewStream(socket), wire.Header{}
			if stream.Receive(&header) == nil && stream.Receive(new(wire.Ping)) == nil {
				headers <- header
				answers[min(i, len(answers)-1)](stream)
			}
			_ = socket.Close()
		}
	}()
	return client, headers
}

func TestRetriesKeepTheRequestID(t *testing.T) {
	client, headers := scripted(t, time.Minute, refuse(model.CodeUnavailable), drop, reply(end, "head"))
	for range 2 {
		var pong wire.Pong
		if err := client.Call(&wire.Ping{}, &pong); err != nil || pong.Host != "head" {
			t.Fatalf("got %+v, %v", pong, err)
		}
	}
	first, second, third, next := <-headers, <-headers, <-headers, <-headers
	if first != second || first.Request != third.Request || first.Request == next.Request {
		t.Error("the three tries of the first call must share an ID, and the second call must have another")
	}
	if second.Retry || !third.Retry || next.Retry {
		t.Error("only a try after one that may have been carried out is a retry")
	}
}

func TestGivingUp(t *testing.T) {
	for name, c := range map[string]struct {
		answers   []answer
		want      model.Code
		uncertain bool
	}{
		"a refusal is final": {[]answer{refuse(model.CodeInvalidJobID), reply(end, "head")}, model.CodeInvalidJobID, false},
		"never delivered":    {[]answer{refuse(model.CodeUnavailable)}, model.CodeUnavailable, false},
		"perhaps delivered":  {[]answer{drop, refuse(model.CodeUnavailable)}, model.CodeUnavailable, true},
	} {
		client, _ := scripted(t, 20*time.Millisecond, c.answers...)
		if err := client.Call(&wire.Ping{}, new(wire.Pong)); model.CodeOf(err) != c.want || errors.Is(err, ErrUncertain) != c.uncertain {
			t.Errorf("%s: got %v", name, err)
		}
	}
	err := (&Client{Socket: filepath.Join(t.TempDir(), "none")}).Call(&wire.Ping{}, new(wire.Pong))
	if model.CodeOf(err) != model.CodeUnavailable || !strings.Contains(err.Error(), "cluster-relay") {
		t.Errorf("without a relay: got %v", err)
	}
}

func TestListNeitherRepeatsNorHidesAGap(t *testing.T) {
	for want, last := range map[model.Code]answer{model.CodeOK: end, model.CodeTimedOut: drop} {
		client, _ := scripted(t, time.Minute, reply(last, "a", "b"))
		var hosts []string
		err := List(client, &wire.Ping{}, func(pong *wire.Pong) error { hosts = append(hosts, pong.Host); return nil })
		if model.CodeOf(err) != want || !slices.Equal(hosts, []string{"a", "b"}) {
			t.Errorf("got %v, %v; want %v", hosts, err, want)
		}
	}
}
