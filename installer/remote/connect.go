package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"cluster/inventory"
)

const (
	// loginTimeout bounds the handshake and the login, which the library's own timeout leaves out.
	loginTimeout = 30 * time.Second
	maxJumps     = 8
)

// unreachableError reports that no SSH server answered.
type unreachableError struct {
	address string
	cause   error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("unreachable over SSH at %s (%v); check that it is on, that its address in the inventory "+
		"is right, and that sshd runs", e.address, e.cause)
}

func (d *Dialer) connect(ctx context.Context, cfg *config, jumps int) (*ssh.Client, error) {
	verifier, err := d.newVerifier(cfg)
	if err != nil {
		return nil, err
	}
	conn, err := d.open(ctx, cfg, jumps)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	clock := startLoginClock(conn)
	defer clock.timer.Stop()
	verifier.clock = clock
	login := &login{dialer: d, cfg: cfg, clock: clock}

	session, channels, requests, err := ssh.NewClientConn(conn, cfg.address(), &ssh.ClientConfig{
		User:              cfg.user,
		Auth:              login.methods(),
		HostKeyCallback:   verifier.verify,
		HostKeyAlgorithms: verifier.algorithms(),
	})
	switch {
	case err == nil:
		return ssh.NewClient(session, channels, requests), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case verifier.refusal != nil:
		return nil, verifier.refusal
	case clock.expired.Load():
		return nil, &unreachableError{cfg.address(), errors.New("the login timed out")}
	case verifier.accepted == nil:
		return nil, &unreachableError{cfg.address(), err}
	}
	return nil, login.explain(err)
}

// open returns the byte stream to the SSH server.
func (d *Dialer) open(ctx context.Context, cfg *config, jumps int) (net.Conn, error) {
	if cfg.proxyCommand != "" {
		return startProxy(cfg.expand(cfg.proxyCommand))
	}
	dial := new(net.Dialer).DialContext
	if cfg.proxyJump != "" {
		jump, err := d.jumpHost(ctx, cfg.expand(cfg.proxyJump), cfg.file, jumps+1)
		if err != nil {
			return nil, err
		}
		dial = jump.DialContext
	}
	limited, cancel := context.WithTimeout(ctx, cfg.connectTimeout)
	defer cancel()
	conn, err := dial(limited, "tcp", cfg.address())
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, &unreachableError{cfg.address(), err}
	}
	return conn, nil
}

// jumpHost returns the connection to the last host of a ProxyJump chain. All hosts behind it share it, so
// that its limit on unauthenticated connections is never met.
func (d *Dialer) jumpHost(ctx context.Context, chain, configFile string, jumps int) (*ssh.Client, error) {
	if jumps > maxJumps {
		return nil, errors.New("ProxyJump leads in a circle; exempt the jump host from it in ssh_config")
	}
	return d.jumps.get(fmt.Sprint(jumps, " ", chain, " ", configFile), func() (*ssh.Client, error) {
		comma := strings.LastIndexByte(chain, ',')
		last, err := url.Parse("ssh://" + strings.TrimPrefix(chain[comma+1:], "ssh://"))
		if err != nil {
			return nil, fmt.Errorf("ProxyJump: %w", err)
		}
		port, _ := strconv.ParseUint(last.Port(), 10, 16) // zero if there is none
		cfg, err := resolveConfig(ctx, last.Hostname(),
			inventory.SSH{User: last.User.Username(), Port: uint16(port), Config: configFile})
		if err != nil {
			return nil, err
		}
		if comma >= 0 {
			cfg.proxyJump, cfg.proxyCommand = chain[:comma], ""
		}
		client, err := d.connect(ctx, cfg, jumps)
		if err != nil && jumps == 1 {
			err = fmt.Errorf("jump host %s: %w", chain, err)
		}
		return client, err
	})
}

// proxyConn is the standard input and output of a ProxyCommand.
type proxyConn struct {
	net.Conn
	process *os.Process
}

func startProxy(command string) (net.Conn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "proxy"), os.NewFile(uintptr(pair[1]), "proxy")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	proxy := exec.Command("/bin/sh", "-c", "exec "+command)
	proxy.Stdin, proxy.Stdout, proxy.Stderr = theirs, theirs, os.Stderr
	if err := proxy.Start(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	return &proxyConn{conn, proxy.Process}, nil
}

func (c *proxyConn) Close() error {
	if err := c.Conn.Close(); err != nil {
		return err
	}
	_ = c.process.Kill()
	_, err := c.process.Wait()
	return err
}

// loginClock closes a connection whose login stalls. It stands still while the administrator is asked.
type loginClock struct {
	timer   *time.Timer
	expired atomic.Bool
}

func startLoginClock(conn net.Conn) *loginClock {
	clock := &loginClock{}
	clock.timer = time.AfterFunc(loginTimeout, func() {
		clock.expired.Store(true)
		conn.Close()
	})
	return clock
}

func (c *loginClock) pause() (resume func()) {
	c.timer.Stop()
	return func() { c.timer.Reset(loginTimeout) }
}
