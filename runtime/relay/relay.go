// Package relay is the daemon through which a host's commands reach the cluster. It learns each caller from
// the kernel, and carries the request over a standing connection under the host's certificate.
//
// It answers model.CodeUnavailable only if nothing has reached the daemon. If the way to the daemon breaks
// after that, it closes the command's socket without a word. transport.Handler tells how a daemon sees a
// command leave, and how it sees a relay do so.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cluster/runtime/daemon"
	"cluster/runtime/unixsock"
)

// acceptPause is how long the relay waits after it could not take a connection, as for lack of descriptors.
const acceptPause = 100 * time.Millisecond

type relay struct {
	env     *daemon.Env
	router  *router
	buffers sync.Pool // of *buffer
}

// Run serves commands until ctx ends.
func Run(ctx context.Context, env *daemon.Env) error {
	listener, err := listen(env.Root.Socket())
	if err != nil {
		return fmt.Errorf("listen at %s: %w", env.Root.Socket(), err)
	}
	defer os.Remove(env.Root.Socket())
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	r := &relay{env: env, router: newRouter(env), buffers: sync.Pool{New: func() any { return new(buffer) }}}
	env.Ready()

	var commands sync.WaitGroup
	defer commands.Wait()
	for {
		socket, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			env.Log.Warn("cannot take a command", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		commands.Go(func() { r.serve(ctx, socket) })
	}
}

// listen replaces the socket of an earlier relay. Package net gives it the largest backlog that the kernel allows.
func listen(path string) (listener *net.UnixListener, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = unixsock.Reach(path, func(name string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: name})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // the name that it knows may have lapsed
	if err := os.Chmod(path, 0o666); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}
