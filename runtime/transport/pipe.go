package transport

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/quic-go/quic-go"

	"cluster/runtime/wire"
)

// The reasons for cancelling a direction of a stream.
const (
	streamServed quic.StreamErrorCode = iota // the server needs no more of the request
	streamHungUp                             // the caller has left for good
	streamBroken                             // a daemon on the way is stopping, and the caller may come back
)

// Pipe is the caller's end of a stream, as bytes.
type Pipe struct {
	stream *quic.Stream
	link   *link
	hungUp atomic.Bool
}

// Read returns io.EOF once the server has finished.
func (p *Pipe) Read(b []byte) (int, error) { return p.stream.Read(b) }

func (p *Pipe) Write(b []byte) (int, error) { return p.stream.Write(b) }

// StopReading tells the server that the caller has left. The server can still read what was written.
func (p *Pipe) StopReading() { p.stream.CancelRead(streamHungUp) }

// HangUp is StopReading, and also ends what was written. It must not run beside Write.
func (p *Pipe) HangUp() {
	p.hungUp.Store(true)
	_ = p.stream.Close()
	p.StopReading()
}

// Break makes the stream look to the server as if its connection were lost, unless HangUp came first.
func (p *Pipe) Break() {
	if !p.hungUp.Load() {
		p.cancel(streamBroken)
	}
}

// Release must be called once, when the pipe is out of use.
func (p *Pipe) Release() { p.link.pipes.Add(-1) }

func (p *Pipe) cancel(code quic.StreamErrorCode) {
	p.stream.CancelWrite(code)
	p.stream.CancelRead(code)
}

// HungUp reports whether a handler's context ended because the caller left for good: the command closed its
// socket or died. It is false if a relay or the connection was lost, after which the caller may come back.
func HungUp(ctx context.Context) bool { return isHangUp(context.Cause(ctx)) }

func isHangUp(err error) bool {
	cancelled, ok := errors.AsType[*quic.StreamError](err)
	return ok && cancelled.Remote && cancelled.ErrorCode == streamHungUp
}

// servedStream is the server's end of a stream.
type servedStream struct{ *quic.Stream }

func (s servedStream) Read(b []byte) (int, error) {
	n, err := s.Stream.Read(b)
	if errors.Is(err, io.EOF) || isHangUp(err) {
		err = wire.ErrHungUp
	}
	return n, err
}
