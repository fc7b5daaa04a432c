package relay_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cluster/auth"
	"cluster/runtime/client"
	"cluster/runtime/daemon"
	"cluster/runtime/daemon/daemontest"
	"cluster/runtime/model"
	"cluster/runtime/relay"
	"cluster/runtime/transport"
	"cluster/runtime/unixsock"
	"cluster/runtime/wire"
)

const head = daemontest.Head

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a relay, and a controller that serves with handle.
func start(t testing.TB, handle daemon.Handler) (cluster *daemontest.Cluster, stopRelay, stopController func()) {
	cluster = daemontest.New(t)
	return cluster, cluster.Start(head, daemon.Relay, relay.Run), cluster.Serve(head, daemon.Controller, handle)
}

// dial opens a call with a header of the test's own making.
func dial(t *testing.T, cluster *daemontest.Cluster, header wire.Header) (socket net.Conn, stream *wire.Stream) {
	check(t, unixsock.Reach(cluster.Root(head).Socket(), func(name string) (err error) {
		socket, err = net.Dial("unix", name)
		return err
	}))
	t.Cleanup(func() { _ = socket.Close() })
	stream = wire.NewStream(socket)
	check(t, stream.Send(&header))
	return socket, stream
}

func echoCaller(_ context.Context, who *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
	return stream.Queue(&who.Caller)
}

func TestCallerComesFromTheKernel(t *testing.T) {
	cluster, _, _ := start(t, echoCaller)
	_, stream := dial(t, cluster, wire.Header{Version: wire.Version, Op: wire.OpPing, Caller: wire.Caller{UID: 4242, GID: 4242}})
	var got wire.Caller
	check(t, stream.Receive(&got))
	if want := (wire.Caller{UID: model.UID(os.Geteuid()), GID: model.GID(os.Getegid())}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if err := stream.Receive(&got); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
	if info, err := os.Stat(cluster.Root(head).Socket()); err != nil || info.Mode().Perm() != 0o666 {
		t.Errorf("the socket is %v, %v", info, err)
	}
}

func TestRefusals(t *testing.T) {
	cluster, _, _ := start(t, echoCaller)
	for header, want := range map[wire.Header]model.Code{
		{Version: 1, Op: wire.OpReadOutbox}:              model.CodeAccessDenied,
		{Version: 1, Op: 99}:                             model.CodeNotSupported,
		{Version: 1, Op: 9999}:                           model.CodeNotSupported,
		{Version: 1, Op: wire.OpAttachStep, Node: "n99"}: model.CodeInvalidNodeName,
		{Version: wire.Version + 1, Op: wire.OpPing}:     model.CodeProtocol,
	} {
		_, stream := dial(t, cluster, header)
		if err := stream.Receive(new(wire.Caller)); model.CodeOf(err) != want {
			t.Errorf("%+v: got %v", header, err)
		}
	}
	cluster.Start(daemontest.Node, daemon.Relay, relay.Run)
	err := cluster.Client(daemontest.Node).Call(&wire.NodeSession{Name: daemontest.Node}, new(wire.Caller))
	if model.CodeOf(err) != model.CodeAccessDenied {
		t.Errorf("a command opened its node's session: %v", err)
	}
}

func TestRoutesToTheNamedNode(t *testing.T) {
	cluster, _, _ := start(t, echoCaller)
	cluster.Serve(daemontest.Node, daemon.Node, func(context.Context, *auth.Principal, *wire.Header, *wire.Stream) error {
		return model.CodeJobPending.Err()
	})
	_, stream := dial(t, cluster, wire.Header{Version: 1, Op: wire.OpAttachStep, Node: daemontest.Node})
	if err := stream.Receive(new(wire.Done)); model.CodeOf(err) != model.CodeJobPending {
		t.Errorf("got %v", err)
	}
}

func TestLargeMessagesPassBothWays(t *testing.T) {
	cluster, _, _ := start(t, func(_ context.Context, _ *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
		var request wire.Submit
		if err := stream.Receive(&request); err != nil {
			return err
		}
		return stream.Queue(&request.Payload)
	})
	for _, size := range []int{1, 4000, 4096, 65_300, 65_536, model.MaxScriptBytes} {
		script, reply := make([]byte, size), new(model.Payload)
		_, _ = rand.NewChaCha8([32]byte{}).Read(script)
		check(t, cluster.Client(head).Call(&wire.Submit{Payload: model.Payload{Script: script}}, reply))
		if !bytes.Equal(reply.Script, script) {
			t.Errorf("%d bytes came back changed", size)
		}
	}
}

func TestRefusalOvertakesALargeRequest(t *testing.T) {
	cluster, _, _ := start(t, func(context.Context, *auth.Principal, *wire.Header, *wire.Stream) error {
		return model.CodeQueueFull.Err()
	})
	err := cluster.Client(head).Call(&wire.Submit{Payload: model.Payload{Script: make([]byte, 8<<20)}}, new(wire.Submitted))
	if model.CodeOf(err) != model.CodeQueueFull {
		t.Errorf("got %v", err)
	}
}

type ending struct {
	messages int
	err      error
	hungUp   bool
}

// watch answers once, and then reports how the stream ends.
func watch(endings chan<- ending) daemon.Handler {
	return func(ctx context.Context, _ *auth.Principal, _ *wire.Header, stream *wire.Stream) error {
		var end ending
		for end.err = stream.Send(&wire.Done{}); end.err == nil; end.messages++ {
			end.err = stream.Receive(new(wire.Done))
		}
		<-ctx.Done()
		end.messages, end.hungUp = end.messages-1, transport.HungUp(ctx)
		endings <- end
		return nil
	}
}

func TestDaemonTellsACommandThatLeftFromALostRelay(t *testing.T) {
	endings := make(chan ending, 1)
	cluster, stopRelay, _ := start(t, watch(endings))
	open := func() (net.Conn, *wire.Stream) {
		socket, stream := dial(t, cluster, wire.NewHeader(wire.OpAllocate))
		check(t, stream.Receive(new(wire.Done)))
		return socket, stream
	}
	socket, stream := open()
	check(t, stream.Send(&wire.Done{}))
	_, err := socket.Write([]byte{1, 0, 0, 0, 9, 0x80}) // it dies within a frame
	check(t, errors.Join(err, socket.Close()))
	if end := <-endings; end != (ending{messages: 1, err: io.EOF, hungUp: true}) {
		t.Errorf("after the command left: %+v", end)
	}

	open()
	stopRelay()
	if end := <-endings; !errors.Is(end.err, wire.ErrBroken) || end.hungUp {
		t.Errorf("after the relay stopped: %+v", end)
	}
}

func TestUnavailableOnlyIfNothingWasSent(t *testing.T) {
	cluster, _, stopController := start(t, watch(make(chan ending, 1)))
	call, err := cluster.Client(head).Open(&wire.Allocate{}, new(wire.Done))
	check(t, err)
	defer call.Close()
	stopController()
	if err := call.Receive(new(wire.Done)); !errors.Is(err, wire.ErrBroken) {
		t.Errorf("a call under way got %v", err)
	}
	err = cluster.Client(head).Call(&wire.History{}, new(wire.Done))
	if model.CodeOf(err) != model.CodeUnavailable || errors.Is(err, client.ErrUncertain) {
		t.Errorf("a call to a daemon that never ran got %v", err)
	}
	cluster.Serve(head, daemon.Controller, echoCaller)
	check(t, client.New(func(string) string { return cluster.Root(head).Socket() }).Call(&wire.Ping{}, new(wire.Caller)))
}

func TestCommandsThatStopReadingDelayNoOther(t *testing.T) {
	const stalled, parts = 64, 7 // each fits its stream's window, and together they pass quic-go's default for a connection
	sent := make(chan error, stalled)
	cluster, _, _ := start(t, func(_ context.Context, _ *auth.Principal, header *wire.Header, stream *wire.Stream) (err error) {
		if header.Op == wire.OpListJobs {
			for i := 0; i < parts && err == nil; i++ {
				err = stream.Send(&model.Payload{Script: make([]byte, 64<<10)})
			}
			sent <- err
		}
		return stream.Queue(&wire.Done{})
	})
	for range stalled {
		dial(t, cluster, wire.NewHeader(wire.OpListJobs))
		check(t, <-sent)
	}
	check(t, cluster.Client(head).Call(&wire.Ping{}, new(wire.Done)))
}

func TestLookupInADeepFolder(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("deep", 40))
	check(t, os.Mkdir(deep, 0o700))
	cluster := daemontest.New(deepFolder{t, deep})
	cluster.Start(head, daemon.Relay, relay.Run)
	var got wire.Accounts
	check(t, cluster.Client(head).Call(&wire.Lookup{Users: []string{"no-such-user", "0"}, Groups: []string{"root"}}, &got))
	if got.Users[0].User != "" || got.Users[1].User != "root" || got.Groups[0] != (model.Owner{Group: "root"}) {
		t.Errorf("got %+v", got)
	}
}

type deepFolder struct {
	*testing.T
	path string
}

func (d deepFolder) TempDir() string { return d.path }

func BenchmarkRoundTrip(b *testing.B) {
	cluster, _, _ := start(b, echoCaller)
	commands := cluster.Client(head)
	for b.Loop() {
		check(b, commands.Call(&wire.Ping{}, new(wire.Caller)))
	}
}
