// Package transport carries the wire protocol between hosts, over QUIC.
//
// A connection needs a certificate of the cluster's authority on both sides, and then a proof of the shared
// key from each. Every request has a stream of its own.
package transport

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"cluster/auth"
)

const (
	// idleTimeout is the silence after which a peer counts as dead.
	idleTimeout = 10 * time.Second
	// handshakeIdleTimeout is short because QUIC doubles its pause between attempts, and a daemon that is
	// restarting should be found soon.
	handshakeIdleTimeout = 2 * time.Second
	revocationInterval   = time.Second
)

// The reasons for closing a connection.
const (
	closedNormally quic.ApplicationErrorCode = iota
	closedRefused
)

// Endpoint is a daemon's UDP socket, from which it both serves and dials.
type Endpoint struct {
	credentials *auth.Credentials
	log         *slog.Logger
	transport   *quic.Transport

	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	workers sync.WaitGroup

	mutex       sync.Mutex
	connections map[*quic.Conn]auth.Identity
}

// NewEndpoint takes over socket. The daemon's name tells apart the endpoints of one host, and must be the
// same after a restart: that lets the new process tell peers at once that their connections are gone.
func NewEndpoint(socket *net.UDPConn, daemon string, credentials *auth.Credentials, log *slog.Logger) *Endpoint {
	// quic-go has no other switch for its advice on buffer sizes, which only the host's root can follow.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	resetKey := quic.StatelessResetKey(credentials.Derive("stateless reset of " + daemon))
	e := &Endpoint{
		credentials: credentials,
		log:         log,
		transport:   &quic.Transport{Conn: socket, StatelessResetKey: &resetKey, ConnectionIDLength: 8},
		connections: map[*quic.Conn]auth.Identity{},
	}
	e.ctx, e.stop = context.WithCancel(context.Background())
	e.workers.Go(e.watchRevocations)
	return e
}

// Close tells every peer that its connection has ended, and closes the socket.
func (e *Endpoint) Close() {
	e.mutex.Lock()
	e.stop()
	e.mutex.Unlock()
	e.cut(closedNormally, "the daemon is stopping", func(auth.Identity) bool { return true })
	e.workers.Wait()
	_ = e.transport.Close()
	_ = e.transport.Conn.Close()
}

// spawn runs work in a goroutine that Close waits for, unless the endpoint is closing.
func (e *Endpoint) spawn(work func()) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.ctx.Err() != nil {
		return false
	}
	e.workers.Go(work)
	return true
}

// track keeps a connection, until it ends, where a revocation and Close find it.
func (e *Endpoint) track(conn *quic.Conn, peer auth.Identity) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.ctx.Err() != nil {
		return net.ErrClosed
	}
	e.connections[conn] = peer
	context.AfterFunc(conn.Context(), func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		delete(e.connections, conn)
	})
	return nil
}

func (e *Endpoint) cut(code quic.ApplicationErrorCode, reason string, selects func(auth.Identity) bool) {
	var selected []*quic.Conn
	e.mutex.Lock()
	for conn, peer := range e.connections {
		if selects(peer) {
			selected = append(selected, conn)
		}
	}
	e.mutex.Unlock()
	for _, conn := range selected {
		_ = conn.CloseWithError(code, reason)
	}
}

func (e *Endpoint) watchRevocations() {
	ticker := time.NewTicker(revocationInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		if revocations := e.revocations(); len(revocations) > 0 {
			e.cut(closedRefused, "the host was removed from the cluster", revocations.Covers)
		}
	}
}

func (e *Endpoint) revocations() auth.Revocations {
	revocations, err := e.credentials.Revocations.Current()
	if err != nil {
		e.log.Error("keeping the previous list of removed hosts", "error", err)
	}
	return revocations
}

func (e *Endpoint) checkNotRevoked(peer auth.Identity) error {
	if e.revocations().Covers(peer) {
		return fmt.Errorf("%s was removed from the cluster", peer.Host)
	}
	return nil
}

func quicConfig(incomingStreams int64) *quic.Config {
	// Only streams are flow-controlled. Were the connection too, a few commands that stopped reading would
	// use up its window and stall every other user of their relay.
	const connectionWindow = 1 << 50
	return &quic.Config{
		HandshakeIdleTimeout:           handshakeIdleTimeout,
		MaxIdleTimeout:                 idleTimeout,
		MaxIncomingStreams:             incomingStreams,
		MaxIncomingUniStreams:          -1,
		InitialStreamReceiveWindow:     512 << 10,
		MaxStreamReceiveWindow:         4 << 20,
		InitialConnectionReceiveWindow: connectionWindow,
		MaxConnectionReceiveWindow:     connectionWindow,
		EnableDatagrams:                true, // for heartbeats
	}
}
