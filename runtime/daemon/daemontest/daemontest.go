// Package daemontest runs daemons inside a test, over real QUIC on loopback.
package daemontest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"cluster/auth"
	"cluster/runtime/client"
	"cluster/runtime/daemon"
	"cluster/runtime/paths"
)

// The hosts of a Cluster.
const (
	Head = "head" // controller, dbd and login
	Node = "n1"   // compute only
)

// Cluster is the files of two hosts, with a port for each of their daemons.
type Cluster struct {
	Secrets *auth.Secrets

	t       testing.TB
	folder  string
	sockets map[daemon.Kind]*net.UDPConn
}

// New writes the files of a cluster named "test". No daemon runs yet.
func New(t testing.TB) *Cluster {
	t.Helper()
	secrets, err := auth.NewSecrets("test", time.Now())
	c := &Cluster{Secrets: secrets, t: t, folder: t.TempDir(), sockets: map[daemon.Kind]*net.UDPConn{}}
	c.check(err)
	config := fmt.Sprintf(`ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmctldPort=%d
AccountingStorageHost=head(127.0.0.1)
AccountingStoragePort=%d
NodeName=n1 NodeAddr=127.0.0.1 Port=%d CPUs=4 RealMemory=4000
PartitionName=batch Nodes=n1 Default=YES
`, c.reserve(daemon.Controller), c.reserve(daemon.Dbd), c.reserve(daemon.Node))
	for host, roles := range map[string]auth.Roles{Head: auth.Controller | auth.Dbd | auth.Login, Node: auth.Compute} {
		c.check(secrets.Provision(c.Root(host), host, roles))
		c.check(os.WriteFile(c.Root(host).SlurmConf(), []byte(config), 0o644))
	}
	return c
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) reserve(kind daemon.Kind) (port int) {
	socket := c.listen()
	c.t.Cleanup(func() { _ = socket.Close() })
	c.sockets[kind] = socket
	return socket.LocalAddr().(*net.UDPAddr).Port
}

func (c *Cluster) listen() *net.UDPConn {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	c.check(err)
	return socket
}

// socket returns a copy of a daemon's socket, so that its port stays taken between runs.
func (c *Cluster) socket(kind daemon.Kind) *net.UDPConn {
	if kind == daemon.Relay {
		return c.listen()
	}
	file, err := c.sockets[kind].File()
	c.check(err)
	defer file.Close()
	socket, err := net.FilePacketConn(file)
	c.check(err)
	return socket.(*net.UDPConn)
}

// Root returns the folder of a host.
func (c *Cluster) Root(host string) paths.Root { return paths.Root(filepath.Join(c.folder, host)) }

// Client returns the client that commands on a host have. It gives up at once where they would wait.
func (c *Cluster) Client(host string) *client.Client {
	return &client.Client{Socket: c.Root(host).Socket()}
}

// Start runs a daemon until the test ends or stop is called. It returns once the daemon is ready.
func (c *Cluster) Start(host string, kind daemon.Kind, run func(context.Context, *daemon.Env) error) (stop func()) {
	c.t.Helper()
	ready, ended := make(chan struct{}), make(chan struct{})
	env, err := daemon.Open(daemon.Options{
		Kind:   kind,
		Root:   c.Root(host),
		Log:    slog.New(slog.NewTextHandler(c.t.Output(), nil)).With("host", host, "daemon", kind),
		Socket: c.socket(kind),
		Ready:  func() { close(ready) },
	})
	c.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(ended)
		defer env.Close()
		if err := run(ctx, env); err != nil {
			c.t.Errorf("%s on %s: %v", kind, host, err)
		}
	}()
	stop = sync.OnceFunc(func() { cancel(); <-ended })
	c.t.Cleanup(stop)
	select {
	case <-ready:
	case <-ended:
		c.t.Fatalf("%s on %s ended before it was ready", kind, host)
	}
	return stop
}

// Serve starts a daemon that hands every request which the gate admits to handle.
func (c *Cluster) Serve(host string, kind daemon.Kind, handle daemon.Handler) (stop func()) {
	c.t.Helper()
	return c.Start(host, kind, func(ctx context.Context, env *daemon.Env) error {
		env.Ready()
		return env.Serve(ctx, nil, handle)
	})
}
