package transport

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/quic-go/quic-go"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// maxStreams bounds the requests under way from one relay or daemon.
const maxStreams = 1 << 17

// Handler serves one request, whose message is the next on stream. When it returns, what it has queued goes
// out in one write with an end frame, or with an error frame for its error. Goroutines of its own must have
// stopped sending by then; a Receive that is still waiting is woken.
//
// ctx ends when the caller can no longer be answered, in one of two ways:
//
//   - The command closed its socket or died. HungUp(ctx) is true, and Receive returns what the command had
//     sent and then io.EOF, as after an end frame. ctx may end before or after those last messages are read.
//   - The relay or the connection was lost. HungUp(ctx) is false, and Receive fails with wire.ErrBroken.
//
// Send fails with wire.ErrBroken in both cases.
type Handler func(ctx context.Context, peer auth.Peer, header *wire.Header, stream *wire.Stream) error

// Serve answers requests until ctx ends. Then it closes the connections that it accepted, so that callers
// see broken streams and try again, and waits for the handlers.
func (e *Endpoint) Serve(ctx context.Context, handle Handler) error {
	tlsConfig := e.tlsConfig(func(auth.Identity) error { return nil }, daemonProtocol, relayProtocol)
	listener, err := e.transport.Listen(tlsConfig, quicConfig(maxStreams))
	if err != nil {
		return fmt.Errorf("listen on %s: %w", e.transport.Conn.LocalAddr(), err)
	}
	s := &server{Endpoint: e, handle: handle}
	serving, stop := context.WithCancel(ctx)
	for err == nil {
		var conn *quic.Conn
		if conn, err = listener.Accept(serving); err == nil {
			s.handlers.Go(func() { s.serveConnection(serving, conn) })
		}
	}
	stop()
	_ = listener.Close()
	s.handlers.Wait()
	if ctx.Err() == nil {
		return fmt.Errorf("accept a connection: %w", err)
	}
	return nil
}

type server struct {
	*Endpoint
	handle   Handler
	handlers sync.WaitGroup
}

func (s *server) serveConnection(ctx context.Context, conn *quic.Conn) {
	defer context.AfterFunc(ctx, func() { _ = conn.CloseWithError(closedNormally, "the daemon is stopping") })()
	peer, err := s.admit(conn)
	if err != nil {
		if ctx.Err() == nil {
			s.log.Warn("refused a connection", "host", peer.Host, "address", conn.RemoteAddr(), "error", err)
		}
		_ = conn.CloseWithError(closedRefused, err.Error())
		return
	}
	for {
		stream, err := conn.AcceptStream(context.Background())
		if err != nil {
			return
		}
		s.handlers.Go(func() { s.serveStream(ctx, peer, stream) })
	}
}

func (s *server) admit(conn *quic.Conn) (peer auth.Peer, err error) {
	session := conn.ConnectionState().TLS
	peer = auth.Peer{Identity: auth.IdentityOf(session.PeerCertificates[0]), Relay: session.NegotiatedProtocol != daemonProtocol}
	peer.Address, _, _ = net.SplitHostPort(conn.RemoteAddr().String())
	ctx, cancel := context.WithTimeout(context.Background(), proofTimeout)
	defer cancel()
	stream, err := conn.AcceptStream(ctx)
	if err != nil {
		return peer, fmt.Errorf("wait for proof of the shared key: %w", err)
	}
	if err := s.exchangeProofs(conn, stream, auth.Listener); err != nil {
		return peer, err
	}
	return peer, s.track(conn, peer.Identity)
}

func (s *server) serveStream(serving context.Context, peer auth.Peer, raw *quic.Stream) {
	defer raw.CancelRead(streamServed)
	stream := wire.NewServedStream(servedStream{raw})
	header := new(wire.Header)
	err := stream.Receive(header)
	if err == nil && (header.Version == 0 || header.Version > wire.Version) {
		err = model.CodeProtocol.With(fmt.Sprintf("the request has protocol version %d, and %s speaks %d",
			header.Version, s.credentials.Identity.Host, wire.Version))
	} else if err == nil {
		err = s.handle(raw.Context(), peer, header, stream)
	}
	if err != nil && serving.Err() != nil { // the stop may be the cause, so this is no answer
		raw.CancelWrite(streamBroken)
		return
	}
	if stream.End(err) != nil {
		raw.CancelWrite(streamBroken)
		return
	}
	_ = raw.Close()
}
