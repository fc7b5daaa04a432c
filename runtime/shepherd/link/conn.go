package link

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"cluster/runtime/unixsock"
	"cluster/runtime/wire"
)

//msgp:ignore Conn Listener

// InheritedFD is where a new shepherd finds its connection to the daemon.
const InheritedFD = 3

const socketType = unix.SOCK_STREAM | unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK

// Conn is a connection that can also carry sockets. It does without package net, which would add to the
// memory of every shepherd.
type Conn struct {
	*wire.Stream
	file     *os.File
	raw      syscall.RawConn
	sending  []byte // the control message for the next write
	control  []byte // room for a received one
	received []int  // sockets that have come and have not been taken
}

// Adopt makes a Conn of a connected socket.
func Adopt(fd int) *Conn {
	_ = unix.SetNonblock(fd, true) // so that the runtime polls it, and Close wakes a reader
	c := &Conn{file: os.NewFile(uintptr(fd), "shepherd link"), control: make([]byte, unix.CmsgSpace(4))}
	c.raw, _ = c.file.SyscallConn() // it fails only for a nil file
	c.Stream = wire.NewStream(c)
	return c
}

// Pair returns a connection, and its other end for another process. The caller closes both.
func Pair() (*Conn, int, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, socketType, 0)
	if err != nil {
		return nil, 0, fmt.Errorf("make a socket pair: %w", err)
	}
	return Adopt(fds[0]), fds[1], nil
}

// Dial connects to a Listener, and returns the ID of its process.
func Dial(path string) (conn *Conn, pid int, err error) {
	fd, err := unix.Socket(unix.AF_UNIX, socketType&^unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, 0, fmt.Errorf("make a socket: %w", err)
	}
	var peer *unix.Ucred
	if err = unixsock.Reach(path, func(name string) error { return unix.Connect(fd, &unix.SockaddrUnix{Name: name}) }); err == nil {
		peer, err = unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, 0, fmt.Errorf("connect to %s: %w", path, err)
	}
	return Adopt(fd), int(peer.Pid), nil
}

// Close ends the connection, and wakes those who wait on it.
func (c *Conn) Close() { _ = c.file.Close() }

// SendWith is Send with a copy of a socket, which the other side gets from Take.
func (c *Conn) SendWith(message wire.Sendable, fd int) error {
	c.sending = unix.UnixRights(fd)
	return c.Send(message)
}

// Take returns the oldest socket that came with the messages received so far, or nil.
func (c *Conn) Take() *Conn {
	if len(c.received) == 0 {
		return nil
	}
	fd := c.received[0]
	c.received = c.received[1:]
	return Adopt(fd)
}

// Read serves the Stream.
func (c *Conn) Read(b []byte) (n int, err error) {
	controlBytes := 0
	if closed := c.raw.Read(func(fd uintptr) bool {
		n, controlBytes, _, _, err = unix.Recvmsg(int(fd), b, c.control, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	}); closed != nil {
		return 0, closed
	} else if err != nil {
		return 0, err
	} else if n == 0 {
		return 0, io.EOF
	}
	if messages, _ := unix.ParseSocketControlMessage(c.control[:controlBytes]); len(messages) > 0 {
		fds, _ := unix.ParseUnixRights(&messages[0])
		c.received = append(c.received, fds...)
	}
	return n, nil
}

// Write serves the Stream.
func (c *Conn) Write(b []byte) (n int, err error) {
	if c.sending == nil {
		return c.file.Write(b)
	}
	rights := c.sending
	c.sending = nil
	if closed := c.raw.Write(func(fd uintptr) bool {
		n, err = unix.SendmsgN(int(fd), b, rights, nil, unix.MSG_NOSIGNAL)
		return !errors.Is(err, unix.EAGAIN)
	}); closed != nil {
		return 0, closed
	} else if err != nil || n == len(b) {
		return n, err
	}
	more, err := c.file.Write(b[n:])
	return n + more, err
}

// Listener accepts connections from those who may write to its socket, which the umask decides.
type Listener struct{ file *os.File }

// Listen makes a socket at path, in place of an earlier one.
func Listen(path string) (*Listener, error) {
	fd, err := unix.Socket(unix.AF_UNIX, socketType, 0)
	if err != nil {
		return nil, fmt.Errorf("make a socket: %w", err)
	}
	_ = os.Remove(path)
	if err = unixsock.Reach(path, func(name string) error { return unix.Bind(fd, &unix.SockaddrUnix{Name: name}) }); err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	return &Listener{file: os.NewFile(uintptr(fd), path)}, nil
}

// Accept waits for a connection, and returns its descriptor.
func (l *Listener) Accept() (fd int, err error) {
	raw, _ := l.file.SyscallConn() // it fails only for a nil file
	if closed := raw.Read(func(listener uintptr) bool {
		fd, _, err = unix.Accept4(int(listener), unix.SOCK_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.ECONNABORTED)
	}); closed != nil {
		return 0, closed
	}
	return fd, err
}

// Close stops listening, and wakes Accept.
func (l *Listener) Close() { _ = l.file.Close() }
