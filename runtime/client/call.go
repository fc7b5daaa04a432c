package client

import (
	"fmt"
	"os"
	"syscall"

	"cluster/runtime/model"
	"cluster/runtime/unixsock"
	"cluster/runtime/wire"
)

// Call is a request under way.
type Call struct {
	*wire.Stream
	socket *os.File
	header wire.Header
}

// Close ends the call, and wakes a Receive that is waiting.
func (c *Call) Close() {
	if raw, err := c.socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
	_ = c.socket.Close()
}

// dial connects with a blocking socket: package net would start the poller, for one exchange.
func dial(path string, polled bool) (*Call, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, fmt.Errorf("make a socket: %w", err)
	}
	syscall.CloseOnExec(fd)
	err = unixsock.Reach(path, func(name string) error { return syscall.Connect(fd, &syscall.SockaddrUnix{Name: name}) })
	if err == nil && polled {
		err = syscall.SetNonblock(fd, true)
	}
	socket := os.NewFile(uintptr(fd), path)
	if err != nil {
		_ = socket.Close()
		return nil, model.CodeUnavailable.With(fmt.Sprintf("cluster-relay does not answer at %s: %v", path, err))
	}
	return &Call{Stream: wire.NewStream(socket), socket: socket}, nil
}
