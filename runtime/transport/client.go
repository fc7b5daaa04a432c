package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"cluster/auth"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// After a failed dial the next one waits between one and two times redialPause, so that many hosts do not
// return all at once.
const redialPause = 50 * time.Millisecond

// Route tells a Client whom to reach.
type Route struct {
	// Hosts is asked before each dial. They are tried in turn.
	Hosts func() []model.Host
	// Role is what the host's certificate must name.
	Role auth.Roles
	// Relay marks the requests as users' rather than this daemon's own.
	Relay bool
	// Linger, unless zero, is how long the connection stands unused before it is closed.
	Linger time.Duration
}

// Client keeps a standing connection to a daemon, and dials again when a request finds it gone. Its methods
// may be called from several goroutines. It lasts as long as its Endpoint.
type Client struct {
	endpoint *Endpoint
	route    Route

	mutex   sync.Mutex
	link    *link
	dialing *attempt // the one under way, which all callers share
	failure error    // of the last attempt
}

type attempt struct {
	done chan struct{}
	err  error
}

// Client returns a client that has not dialed yet.
func (e *Endpoint) Client(route Route) *Client { return &Client{endpoint: e, route: route} }

// Pipe opens a stream. An error is model.CodeUnavailable: nothing has reached the daemon.
func (c *Client) Pipe(ctx context.Context) (*Pipe, error) {
	link, err := c.connect(ctx)
	if err != nil {
		return nil, model.CodeUnavailable.With(err.Error())
	}
	pipe := &Pipe{link: link}
	if pipe.stream, err = link.conn.OpenStream(); err != nil {
		pipe.Release()
		return nil, model.CodeUnavailable.With(err.Error())
	}
	return pipe, nil
}

// connect returns a link with one more pipe counted.
func (c *Client) connect(ctx context.Context) (*link, error) {
	for {
		link, attempt := c.linkOrAttempt()
		if link != nil {
			return link, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-attempt.done:
		}
		if attempt.err != nil {
			return nil, attempt.err
		}
	}
}

func (c *Client) linkOrAttempt() (*link, *attempt) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.link.alive() {
		c.link.pipes.Add(1)
		c.link.used.Store(true)
		return c.link, nil
	}
	if c.dialing == nil {
		next, previous := &attempt{done: make(chan struct{})}, c.failure
		if !c.endpoint.spawn(func() { c.run(next, previous) }) {
			next.err = net.ErrClosed
			close(next.done)
		}
		c.dialing = next
	}
	return nil, c.dialing
}

// run makes an attempt, and then keeps its connection alive.
func (c *Client) run(attempt *attempt, previous error) {
	if previous != nil {
		select {
		case <-time.After(redialPause + rand.N(redialPause)):
		case <-c.endpoint.ctx.Done():
		}
	}
	link, err := c.dialAny()
	c.mutex.Lock()
	c.link, c.dialing, c.failure, attempt.err = link, nil, err, err
	c.mutex.Unlock()
	close(attempt.done)
	if err == nil {
		link.keepAlive(c.route.Linger, func() bool { return c.retire(link) })
	} else if c.endpoint.ctx.Err() == nil && (previous == nil || previous.Error() != err.Error()) {
		c.endpoint.log.Warn("cannot connect", "error", err)
	}
}

func (c *Client) dialAny() (*link, error) {
	var failures []error
	for _, host := range c.route.Hosts() {
		link, err := c.endpoint.dial(host, &c.route)
		if err == nil {
			return link, nil
		}
		address := net.JoinHostPort(host.Address, strconv.Itoa(int(host.Port)))
		failures = append(failures, fmt.Errorf("reach the %s host %s at %s: %w", c.route.Role, host.Name, address, err))
	}
	if failures == nil {
		return nil, fmt.Errorf("slurm.conf names no such %s host", c.route.Role)
	}
	return nil, errors.Join(failures...)
}

// retire stops handing out a link, unless it has just come into use.
func (c *Client) retire(link *link) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if link.pipes.Load() > 0 {
		return false
	}
	if c.link == link {
		c.link = nil
	}
	return true
}

// Call is a daemon's request under way.
type Call struct {
	*wire.Stream
	// Close hangs up, drops what has not been delivered, and wakes a Send or Receive that is waiting. It may
	// be called more than once.
	Close func()
}

// Open sends a request in this daemon's own name. The call is closed when ctx ends, and the caller must
// close it too. Open does not retry: it fails with model.CodeUnavailable if the daemon cannot be reached,
// after a pause if the last attempt failed as well.
func (c *Client) Open(ctx context.Context, request wire.Request) (*Call, error) {
	pipe, err := c.Pipe(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { pipe.cancel(streamHungUp) })
	call := &Call{Stream: wire.NewStream(pipe), Close: sync.OnceFunc(func() {
		stop()
		pipe.cancel(streamHungUp)
		pipe.Release()
	})}
	header := wire.NewHeader(request.Op())
	header.Caller = wire.Caller{UID: model.UID(os.Geteuid()), GID: model.GID(os.Getegid())}
	if err = call.Queue(&header); err == nil {
		err = call.Send(request)
	}
	if err != nil && !errors.Is(err, wire.ErrBroken) { // Receive tells a lost connection from an early refusal
		call.Close()
		return nil, err
	}
	return call, nil
}

// Call makes a request that has one reply.
func (c *Client) Call(ctx context.Context, request wire.Request, reply wire.Receivable) error {
	call, err := c.Open(ctx, request)
	if err != nil {
		return err
	}
	defer call.Close()
	return call.Receive(reply)
}
