package transport

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSecrets() *auth.Secrets { return must(auth.NewSecrets("test", time.Now())) }

type host struct {
	*Endpoint
	root paths.Root
}

func newHost(t *testing.T, secrets *auth.Secrets, name string, roles auth.Roles) *host {
	root := paths.Root(t.TempDir())
	if err := secrets.Provision(root, name, roles); err != nil {
		t.Fatal(err)
	}
	return openHost(t, root, 0)
}

func openHost(t *testing.T, root paths.Root, port int) *host {
	socket := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}))
	h := &host{NewEndpoint(socket, "test", must(auth.Load(root, auth.RootAccount)), slog.New(slog.DiscardHandler)), root}
	t.Cleanup(h.Close)
	return h
}

func (h *host) port() int { return h.transport.Conn.LocalAddr().(*net.UDPAddr).Port }

// serve answers each request with the caller's name, and holds an OpWaitJob open after that.
func (h *host) serve(t *testing.T) *host {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = h.Serve(t.Context(), func(ctx context.Context, peer auth.Peer, header *wire.Header, stream *wire.Stream) error {
			err := stream.Send(&wire.Pong{Host: peer.Host + " " + peer.Roles.String()})
			if header.Op == wire.OpWaitJob {
				<-ctx.Done()
			}
			return err
		})
	}()
	t.Cleanup(func() { <-ended })
	return h
}

func (h *host) clientOf(server *host, name string, role auth.Roles) *Client {
	address := model.Host{Name: name, Address: "127.0.0.1", Port: uint16(server.port())}
	return h.Client(Route{Role: role, Hosts: func() []model.Host { return []model.Host{address} }})
}

func hold(t *testing.T, client *Client) *Call {
	call := must(client.Open(t.Context(), &wire.WaitJob{}))
	t.Cleanup(call.Close)
	if err := call.Receive(new(wire.Pong)); err != nil {
		t.Fatal(err)
	}
	return call
}

func TestManyCallsShareOneConnection(t *testing.T) {
	secrets := newSecrets()
	server := newHost(t, secrets, "head", auth.Controller).serve(t)
	client := newHost(t, secrets, "n1", auth.Compute).clientOf(server, "head", auth.Controller)
	for range 300 { // more than quic-go's default limit on streams
		hold(t, client)
	}
	var pong wire.Pong
	if err := client.Call(t.Context(), &wire.Ping{}, &pong); err != nil || pong.Host != "n1 compute" {
		t.Errorf("got %+v, %v", pong, err)
	}
	server.mutex.Lock()
	defer server.mutex.Unlock()
	if len(server.connections) != 1 {
		t.Errorf("%d connections", len(server.connections))
	}
}

func TestRefusedConnections(t *testing.T) {
	secrets := newSecrets()
	server := newHost(t, secrets, "head", auth.Controller).serve(t)
	node := newHost(t, secrets, "n1", auth.Compute)
	otherKey := newHost(t, &auth.Secrets{Authority: secrets.Authority, SharedKey: auth.NewSharedKey()}, "n1", auth.Compute)
	stranger := newHost(t, &auth.Secrets{Authority: newSecrets().Authority, SharedKey: secrets.SharedKey}, "n1", auth.Compute)
	trustingStranger := newHost(t, secrets, "n1", auth.Compute)
	trustingStranger.credentials.Certificate = stranger.credentials.Certificate
	for cause, client := range map[string]*Client{
		"different shared keys":           otherKey.clientOf(server, "head", auth.Controller),
		"not valid in this cluster":       stranger.clientOf(server, "head", auth.Controller),
		"bad certificate":                 trustingStranger.clientOf(server, "head", auth.Controller),
		"expected the controller host h2": node.clientOf(server, "h2", auth.Controller),
		"expected the dbd host head":      node.clientOf(server, "head", auth.Dbd),
	} {
		err := client.Call(t.Context(), &wire.Ping{}, new(wire.Pong))
		if model.CodeOf(err) != model.CodeUnavailable || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestRemovedHostIsCutOffAndMayJoinAgain(t *testing.T) {
	secrets := newSecrets()
	server := newHost(t, secrets, "head", auth.Controller).serve(t)
	client := newHost(t, secrets, "n1", auth.Compute).clientOf(server, "head", auth.Controller)
	call := hold(t, client)

	if err := os.WriteFile(server.root.Revocations(), auth.Revocations{"n1": time.Now()}.Format(), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := call.Receive(new(wire.Pong)); !errors.Is(err, wire.ErrBroken) || !strings.Contains(err.Error(), "removed") {
		t.Errorf("the standing call got %v", err)
	}
	if err := client.Call(t.Context(), &wire.Ping{}, new(wire.Pong)); err == nil {
		t.Error("the removed host connected again")
	}
	hold(t, newHost(t, secrets, "n1", auth.Compute).clientOf(server, "head", auth.Controller))
}

func TestWaitingCallerNoticesARestartAfterAKill(t *testing.T) {
	secrets := newSecrets()
	server := newHost(t, secrets, "head", auth.Controller).serve(t)
	client := newHost(t, secrets, "n1", auth.Compute).clientOf(server, "head", auth.Controller)
	call := hold(t, client)

	_ = server.transport.Conn.Close() // with no word to the peer
	openHost(t, server.root, server.port()).serve(t)
	err := call.Receive(new(wire.Pong))
	if reset := new(quic.StatelessResetError).Error(); !errors.Is(err, wire.ErrBroken) || !strings.Contains(err.Error(), reset) {
		t.Errorf("got %v, want a stateless reset", err)
	}
	for client.Call(t.Context(), &wire.Ping{}, new(wire.Pong)) != nil {
		t.Log("calling again")
	}
}

func TestUnusedConnectionIsClosed(t *testing.T) {
	secrets := newSecrets()
	server := newHost(t, secrets, "head", auth.Controller).serve(t)
	client := newHost(t, secrets, "n1", auth.Compute).clientOf(server, "head", auth.Controller)
	client.route.Linger = time.Nanosecond
	call := hold(t, client)
	first := client.link
	if client.retire(first) {
		t.Fatal("retired a connection that is in use")
	}
	call.Close()
	<-first.conn.Context().Done()
	hold(t, client)
}
