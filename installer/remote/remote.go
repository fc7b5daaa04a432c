// Package remote reaches a host the way ssh would, or directly if it is this machine, and runs a program
// there as root.
package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/crypto/ssh"

	"cluster/inventory"
)

// Prompter asks the administrator. Its methods are called one at a time.
type Prompter interface {
	// TrustHostKey shows a key that known_hosts lacks, and reports whether to trust it.
	TrustHostKey(host, keyType, fingerprint string) (bool, error)
	// Secret reads a password or passphrase without showing it.
	Secret(question string) (string, error)
}

// Dialer connects to hosts, sharing passwords, keys and jump hosts among them. It is safe for concurrent use.
type Dialer struct {
	prompter  Prompter
	acceptNew bool

	asking  sync.Mutex // held while the administrator is asked; guards the two maps, and writes to known_hosts
	secrets map[string]secret
	newKeys map[string]ssh.PublicKey // by HOST:PORT

	knownHosts memo[*knownHosts]
	keyFiles   memo[ssh.Signer]
	agents     memo[*keyAgent]
	jumps      memo[*ssh.Client]
}

// NewDialer returns a Dialer. With a nil prompter it never asks, and fails where it would have to.
func NewDialer(prompter Prompter, acceptNewHostKeys bool) *Dialer {
	return &Dialer{prompter: prompter, acceptNew: acceptNewHostKeys, secrets: map[string]secret{}, newKeys: map[string]ssh.PublicKey{}}
}

// Close ends the connections to jump hosts and key agents.
func (d *Dialer) Close() {
	d.jumps.each(func(client *ssh.Client) { client.Close() })
	d.agents.each(func(agent *keyAgent) { agent.conn.Close() })
}

// Host is an open connection to a host.
type Host struct {
	link
	dialer *Dialer
	name   string
	user   string
	isRoot bool
}

// link is what differs between a host behind SSH and this machine.
type link interface {
	// start runs a line of shell as the login user. wait returns once stderr has been copied.
	start(command string, stderr io.Writer) (stdin io.WriteCloser, stdout io.Reader, wait func() error, err error)
	// Upload creates the file target, as the login user, with the content of the local file source.
	Upload(source, target string) error
	// Close ends the connection.
	Close() error
}

// Dial connects and logs in. Its errors say what to do, and leave naming the host to the caller.
func (d *Dialer) Dial(ctx context.Context, host inventory.Host) (*Host, error) {
	cfg, err := resolveConfig(ctx, host.SSHTarget(), host.SSH)
	if err != nil {
		return nil, err
	}
	cfg.inventoryName = host.Name
	here := &Host{link: localLink{}, dialer: d, name: host.Name, user: cfg.localUser, isRoot: os.Geteuid() == 0}
	isHere := isThisMachine(ctx, cfg)
	if isHere && (here.isRoot || cfg.user == cfg.localUser) {
		return here, nil
	}
	client, err := d.connect(ctx, cfg, 0)
	if _, noServer := errors.AsType[*unreachableError](err); noServer && isHere {
		return here, nil
	} else if err != nil {
		return nil, err
	}
	return &Host{link: newSSHLink(client), dialer: d, name: host.Name, user: cfg.user, isRoot: cfg.user == "root"}, nil
}

// memo computes one value for each key, however many goroutines ask for it.
type memo[T any] struct {
	mu     sync.Mutex
	values map[string]func() (T, error)
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	m.mu.Lock()
	if m.values == nil {
		m.values = map[string]func() (T, error){}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValues(compute)
	}
	value := m.values[key]
	m.mu.Unlock()
	return value()
}

// each visits the values that were computed without error. No get may be under way.
func (m *memo[T]) each(visit func(T)) {
	for _, value := range m.values {
		if v, err := value(); err == nil {
			visit(v)
		}
	}
}
