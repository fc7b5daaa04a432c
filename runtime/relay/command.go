package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"cluster/runtime/model"
	"cluster/runtime/transport"
	"cluster/runtime/wire"
)

const (
	// openingTimeout is how long a command may take to say what it wants.
	openingTimeout = time.Minute
	// headerRoom is how much longer than the command's a header can become by gaining its Caller.
	headerRoom = 128
)

// buffer is large enough for a whole ordinary request, so that it is forwarded in one write.
type buffer [64 << 10]byte

// opening reads the start of a command's stream into a buffer, and no more than fits.
type opening struct {
	*net.UnixConn
	free []byte // the part of the buffer that is not filled yet
	left []byte // the part that was filled and not handed out yet
}

func (o *opening) Read(b []byte) (int, error) {
	if len(o.left) == 0 && len(o.free) == 0 {
		return 0, io.ErrShortBuffer
	} else if len(o.left) == 0 {
		n, err := o.UnixConn.Read(o.free)
		if err != nil {
			return 0, err
		}
		o.left, o.free = o.free[:n], o.free[n:]
	}
	n := copy(b, o.left)
	o.left = o.left[n:]
	return n, nil
}

func (r *relay) serve(ctx context.Context, socket *net.UnixConn) {
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	up, down := r.buffers.Get().(*buffer), r.buffers.Get().(*buffer)
	defer r.buffers.Put(up)
	defer r.buffers.Put(down)

	_ = socket.SetReadDeadline(time.Now().Add(openingTimeout))
	start := &opening{UnixConn: socket, free: down[headerRoom:]}
	stream := wire.NewStream(start)
	header, err := receiveHeader(stream, socket)
	if err == nil && header.Op == wire.OpLookup {
		err = r.lookUp(ctx, stream)
	} else if err == nil {
		var pipe *transport.Pipe
		if pipe, err = r.open(ctx, header); err == nil {
			_ = socket.SetReadDeadline(time.Time{})
			splice(socket, pipe, rewrite(up[:0], header, stream.Unread(), start.left), up, down)
			return
		}
	}
	_ = stream.End(err) // it fails only if the command has gone
}

// receiveHeader returns the command's header, with the caller that the kernel vouches for.
func receiveHeader(stream *wire.Stream, socket *net.UnixConn) (*wire.Header, error) {
	header := new(wire.Header)
	if err := stream.Receive(header); err != nil {
		return nil, err
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var peer *unix.Ucred
	var peerErr error
	err = raw.Control(func(fd uintptr) { peer, peerErr = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = errors.Join(err, peerErr); err != nil {
		return nil, fmt.Errorf("ask the kernel who is calling: %w", err)
	}
	header.Caller = wire.Caller{UID: model.UID(peer.Uid), GID: model.GID(peer.Gid)}
	return header, nil
}

func (r *relay) open(ctx context.Context, header *wire.Header) (*transport.Pipe, error) {
	client, err := r.router.route(header)
	if err != nil {
		return nil, err
	}
	pipe, err := client.Pipe(ctx)
	if err != nil {
		return nil, model.CodeUnavailable.Err() // the client has logged the cause; scripts expect Slurm's line alone
	}
	return pipe, nil
}

// rewrite appends the header's frame to b, and then what the command has sent after its own.
func rewrite(b []byte, header *wire.Header, rest ...[]byte) []byte {
	out := bytes.NewBuffer(b)
	_ = wire.NewStream(out).Send(header) // it is small, and the writer is memory
	for _, part := range rest {
		out.Write(part)
	}
	return out.Bytes()
}

// splice sends first to the daemon, and then copies both ways until the daemon has finished or the command
// has gone.
func splice(socket *net.UnixConn, pipe *transport.Pipe, first []byte, up, down *buffer) {
	defer pipe.Release()
	sent := make(chan struct{})
	_, err := pipe.Write(first)
	go func() {
		defer close(sent)
		if err == nil {
			copyToDaemon(pipe, socket, up[:])
		}
	}()
	if commandGone := copyToCommand(socket, pipe, down[:]); commandGone {
		pipe.StopReading() // its last words are still to be passed on
		<-sent
		return
	}
	_ = socket.Close()
	pipe.Break()
	<-sent
}

func copyToDaemon(pipe *transport.Pipe, socket *net.UnixConn, b []byte) {
	for {
		n, err := socket.Read(b)
		if errors.Is(err, net.ErrClosed) { // by the relay
			pipe.Break()
			return
		} else if err != nil {
			pipe.HangUp()
			return
		}
		if _, err := pipe.Write(b[:n]); err != nil {
			return // the daemon wants no more, and its answer may still be on the way
		}
	}
}

func copyToCommand(socket *net.UnixConn, pipe *transport.Pipe, b []byte) (commandGone bool) {
	for {
		n, readErr := pipe.Read(b)
		if n > 0 {
			if _, err := socket.Write(b[:n]); err != nil {
				return !errors.Is(err, net.ErrClosed)
			}
		}
		if readErr != nil {
			return false
		}
	}
}
