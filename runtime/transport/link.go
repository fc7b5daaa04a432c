package transport

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"cluster/auth"
	"cluster/runtime/model"
)

const (
	// A restarted peer answers a packet with a stateless reset only if it is over 42 bytes. QUIC's own
	// keep-alive is not, so heartbeats are padded datagrams. They come faster while a request is waiting.
	heartbeatBytes = 24
	busyHeartbeat  = time.Second
	idleHeartbeat  = 3 * time.Second
	dialTimeout    = 10 * time.Second
)

// link is a connection that this endpoint dialed.
type link struct {
	conn  *quic.Conn
	pipes atomic.Int64 // how many are in use
	used  atomic.Bool  // a pipe was opened since the last heartbeat
}

func (l *link) alive() bool { return l != nil && l.conn.Context().Err() == nil }

func (e *Endpoint) dial(host model.Host, route *Route) (*link, error) {
	ctx, cancel := context.WithTimeout(e.ctx, dialTimeout)
	defer cancel()
	address, err := resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	protocol := daemonProtocol
	if route.Relay {
		protocol = relayProtocol
	}
	var peer auth.Identity
	conn, err := e.transport.Dial(ctx, address, e.tlsConfig(func(found auth.Identity) error {
		if peer = found; peer.Host != host.Name || !peer.Roles.Has(route.Role) {
			return fmt.Errorf("expected the %s host %s, but found %s (%s)", route.Role, host.Name, peer.Host, peer.Roles)
		}
		return nil
	}, protocol), quicConfig(-1))
	if err != nil {
		return nil, err
	}
	stream, err := conn.OpenStream()
	if err == nil {
		err = e.exchangeProofs(conn, stream, auth.Dialer)
	}
	if err == nil {
		err = e.track(conn, peer)
	}
	if err != nil {
		_ = conn.CloseWithError(closedRefused, err.Error())
		return nil, err
	}
	return &link{conn: conn}, nil
}

func resolve(ctx context.Context, host model.Host) (*net.UDPAddr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host.Address)
	if err != nil {
		return nil, err
	}
	chosen := addresses[0]
	for _, address := range addresses {
		if address.Unmap().Is4() { // as Slurm does by default
			chosen = address.Unmap()
			break
		}
	}
	return net.UDPAddrFromAddrPort(netip.AddrPortFrom(chosen, host.Port)), nil
}

// keepAlive sends heartbeats until the connection ends. Once it has been out of use for linger, unless that
// is zero, it asks retire whether to close it.
func (l *link) keepAlive(linger time.Duration, retire func() bool) {
	timer := time.NewTimer(busyHeartbeat)
	defer timer.Stop()
	for lastUsed := time.Now(); ; {
		select {
		case <-l.conn.Context().Done():
			return
		case <-timer.C:
		}
		pause := idleHeartbeat
		if l.used.Swap(false) || l.pipes.Load() > 0 {
			pause, lastUsed = busyHeartbeat, time.Now()
		} else if linger > 0 && time.Since(lastUsed) > linger && retire() {
			_ = l.conn.CloseWithError(closedNormally, "unused")
			return
		}
		_ = l.conn.SendDatagram(make([]byte, heartbeatBytes)) // it fails only on a connection that has ended
		timer.Reset(pause)
	}
}
