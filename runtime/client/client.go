// Package client is the commands' way to the cluster, through the relay of their host.
package client

import (
	"errors"
	"fmt"
	"io"
	"time"

	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

// ErrUncertain marks a failure after which the request may or may not have been carried out.
var ErrUncertain = errors.New("the controller stopped answering after the request was sent")

// Client makes requests. Its methods may be called from several goroutines.
type Client struct {
	// Socket is the relay's socket.
	Socket string
	// Patience is how long a request is repeated while no daemon can be reached. It must stay well below
	// the time for which the controller remembers request IDs.
	Patience time.Duration
	// Polled makes a waiting call hold no thread. It pays for a caller with very many calls open.
	Polled bool
}

// New returns a client for the relay that the environment names, or else for the host's own.
func New(getenv func(string) string) *Client {
	socket := getenv(paths.SocketVariable)
	if socket == "" {
		socket = paths.Installed.Socket()
	}
	return &Client{Socket: socket, Patience: 20 * time.Second}
}

// Call makes a request that has one reply. Its errors hold a *model.Error.
func (c *Client) Call(request wire.Request, reply wire.Receivable) error {
	call, err := c.Open(request, reply)
	if err == nil {
		call.Close()
	}
	return err
}

// List makes a request that has many replies, and hands each to use.
func List[T any, P interface {
	*T
	wire.Receivable
}](c *Client, request wire.Request, use func(P) error) error {
	part := P(new(T))
	call, err := c.Open(request, part)
	if err != nil {
		return err
	}
	defer call.Close()
	for {
		if err := use(part); err != nil {
			return err
		}
		part = new(T)
		if err := call.Receive(part); errors.Is(err, io.EOF) {
			return nil
		} else if errors.Is(err, wire.ErrBroken) {
			return model.CodeTimedOut.Err()
		} else if err != nil {
			return err
		}
	}
}

// Open makes a request and receives its first reply. Until then it retries through restarts of the relay
// and the daemon, under one request ID. The caller goes on with the call, and closes it.
func (c *Client) Open(request wire.Request, first wire.Receivable) (*Call, error) {
	return c.OpenOn("", request, first)
}

// OpenOn is Open for a request that a node serves.
func (c *Client) OpenOn(node string, request wire.Request, first wire.Receivable) (*Call, error) {
	header := wire.NewHeader(request.Op())
	header.Node = node
	return c.open(header, request, first)
}

// Again is Open under the request ID of an earlier call that broke, so that its request is carried out once.
func (c *Client) Again(broken *Call, request wire.Request, first wire.Receivable) (*Call, error) {
	header := broken.header
	header.Retry = true
	return c.open(header, request, first)
}

func (c *Client) open(header wire.Header, request wire.Request, first wire.Receivable) (*Call, error) {
	var giveUp time.Time
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		call, err := c.try(&header, request, first)
		broken := errors.Is(err, wire.ErrBroken) || model.CodeOf(err) == model.CodeInterrupted
		if !broken && model.CodeOf(err) != model.CodeUnavailable {
			return call, err
		}
		header.Retry = header.Retry || broken
		if broken && !giveUp.IsZero() && time.Since(giveUp) > c.Patience {
			giveUp = time.Time{} // a long wait, such as for a job's end, was served in between
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.Patience)
		}
		if time.Now().After(giveUp) && header.Retry {
			return nil, fmt.Errorf("%w: %w", ErrUncertain, model.CodeUnavailable.Err())
		} else if time.Now().After(giveUp) {
			return nil, err
		}
		time.Sleep(pause)
	}
}

func (c *Client) try(header *wire.Header, request wire.Request, first wire.Receivable) (*Call, error) {
	call, err := dial(c.Socket, c.Polled)
	if err != nil {
		return nil, err
	}
	call.header = *header
	if err = call.Queue(header); err == nil {
		err = call.Send(request)
	}
	if err == nil || errors.Is(err, wire.ErrBroken) { // a refusal can come before all was sent
		err = call.Receive(first)
	}
	if err != nil {
		call.Close()
		return nil, err
	}
	return call, nil
}
