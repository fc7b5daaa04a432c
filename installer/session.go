// Package installer installs a cluster and changes it. One engine serves every command: connect, inspect,
// preflight, plan, apply, verify. The wanted state comes from the inventory, and all that must be remembered
// lives on the hosts, so any machine with the inventory and SSH access can take over.
package installer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"cluster/installer/agent"
	"cluster/installer/bundle"
	"cluster/installer/remote"
	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// maxParallel bounds the hosts worked on at once, and with it the memory for uploads.
const maxParallel = 64

// Prompter asks the administrator about host keys and passwords.
type Prompter = remote.Prompter

// Options are the administrator's choices for a Session.
type Options struct {
	Prompter          Prompter    // nil: never ask
	Progress          func(Event) // may be nil; it is called from many goroutines
	AcceptNewHostKeys bool
	ReplaceExisting   bool // replace another Slurm or MUNGE installation, with a backup
}

// Phase is a stretch of the work on one host.
type Phase uint8

// The phases, in their order.
const (
	Connect Phase = iota
	Inspect
	Upload
	Configure
	Start
	Verify
)

func (p Phase) String() string {
	return [...]string{"connect", "inspect", "upload", "configure", "start", "verify"}[p]
}

// Event tells that a phase has begun or ended on a host.
type Event struct {
	Host  string
	Phase Phase
	Done  bool
	Err   error // why it failed, if Done
}

// Session holds the connections to the hosts, and any locks on them, until it is closed. Its methods are
// called one at a time.
type Session struct {
	options  Options
	dialer   *remote.Dialer
	programs map[bundle.Arch]func() (*bundle.Bundle, error)

	mu     sync.Mutex
	agents map[destination]*agent.Client
}

// destination is all that decides where a connection leads.
type destination struct {
	name, target string
	ssh          inventory.SSH
}

// NewSession returns a session that has not connected yet.
func NewSession(options Options) *Session {
	s := &Session{
		options: options, dialer: remote.NewDialer(options.Prompter, options.AcceptNewHostKeys),
		programs: map[bundle.Arch]func() (*bundle.Bundle, error){}, agents: map[destination]*agent.Client{},
	}
	for _, arch := range []bundle.Arch{bundle.AMD64, bundle.ARM64} {
		s.programs[arch] = sync.OnceValues(func() (*bundle.Bundle, error) {
			folder, err := bundle.OwnFolder()
			if err != nil {
				return nil, err
			}
			return bundle.Load(folder, arch)
		})
	}
	return s
}

// Close ends the agents and their connections.
func (s *Session) Close() {
	var closing sync.WaitGroup
	for _, client := range s.agents {
		closing.Go(client.Close)
	}
	closing.Wait()
	clear(s.agents)
	s.dialer.Close()
}

// connect returns the agent of a host, and starts it if need be.
func (s *Session) connect(ctx context.Context, host inventory.Host) (*agent.Client, error) {
	key := destination{host.Name, host.SSHTarget(), host.SSH}
	s.mu.Lock()
	client := s.agents[key]
	s.mu.Unlock()
	if client != nil {
		return client, nil
	}
	connection, err := s.dialer.Dial(ctx, host)
	if err != nil {
		return nil, err
	}
	client, err = agent.Launch(ctx, connection, func(arch bundle.Arch) (*bundle.Bundle, error) { return s.programs[arch]() })
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agents[key] = client
	return client, nil
}

// step does one phase on a host, unless an earlier one has failed there.
func (s *Session) step(t *target, phase Phase, work func() error) {
	if t.err != nil {
		return
	}
	s.report(Event{Host: t.Name, Phase: phase})
	t.err = work()
	s.report(Event{Host: t.Name, Phase: phase, Done: true, Err: t.err})
}

func (s *Session) report(event Event) {
	if s.options.Progress != nil {
		s.options.Progress(event)
	}
}

// each works on the hosts in parallel, but for those that have failed.
func each(targets []*target, work func(*target)) {
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, t := range alive(targets) {
		group.Go(func() error { work(t); return nil })
	}
	_ = group.Wait() // failures are kept with their hosts
}

// failures joins the errors of the hosts, each cause once.
func failures(targets []*target) error {
	var causes []string
	hosts := map[string][]string{}
	for _, t := range targets {
		if t.err != nil {
			cause := t.err.Error()
			if hosts[cause] == nil {
				causes = append(causes, cause)
			}
			hosts[cause] = append(hosts[cause], t.Name)
		}
	}
	if len(causes) == 0 {
		return nil
	}
	for i, cause := range causes {
		causes[i] = fmt.Sprintf("%s: %s", hostlist.Compress(hosts[cause]), cause)
	}
	return errors.New(strings.Join(causes, "\n"))
}
