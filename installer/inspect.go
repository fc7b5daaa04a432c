package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"

	"cluster/installer/agent"
	"cluster/installer/converge"
	"cluster/installer/facts"
	"cluster/installer/preflight"
	"cluster/inventory"
)

// target is a host in the course of one command.
type target struct {
	preflight.Host
	leaving bool
	err     error // why nothing more is done on it

	agent *agent.Client
	found *agent.Inspection
	plan  converge.Plan
	notes []string
}

func targetsOf(hosts []inventory.Host) []*target {
	targets := make([]*target, len(hosts))
	for i, host := range hosts {
		targets[i] = &target{Host: preflight.Host{Host: host}}
	}
	return targets
}

func those(targets []*target, keep func(*target) bool) []*target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !keep(t) })
}

func alive(targets []*target) []*target {
	return those(targets, func(t *target) bool { return t.err == nil })
}

func isController(t *target) bool { return t.Has(inventory.Controller) && !t.leaving }

func namesOf(targets []*target) []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.Name
	}
	return names
}

func (s *Session) connectAll(ctx context.Context, targets []*target) {
	each(targets, func(t *target) {
		s.step(t, Connect, func() (err error) {
			t.agent, err = s.connect(ctx, t.Host.Host)
			return err
		})
	})
}

// lockAll takes the controller's lock first, so that of two administrators one gets every host.
func lockAll(ctx context.Context, targets []*target) error {
	holder := "someone"
	if me, err := user.Current(); err == nil {
		holder = me.Username
	}
	machine, _ := os.Hostname()
	holder = fmt.Sprintf("%s@%s (process %d)", holder, machine, os.Getpid())
	lock := func(t *target) { _, t.err = agent.Lock.Call(ctx, t.agent, holder) }
	controllers := alive(those(targets, isController))
	each(controllers, lock)
	if err := failures(controllers); err != nil {
		return err
	}
	each(targets, lock)
	return nil
}

func (s *Session) inspectAll(ctx context.Context, inv *inventory.Inventory, targets []*target) {
	common := facts.Query{Folders: []string{preflight.HomeFolder}}
	for _, share := range inv.Shared {
		common.Folders = append(common.Folders, share.Path)
	}
	for _, account := range preflight.WantedAccounts(inv) {
		common.Accounts = append(common.Accounts, account.Name)
	}
	each(targets, func(t *target) {
		s.step(t, Inspect, func() (err error) {
			query := common
			query.Resolve = []string{t.Name}
			if name := preflight.NameToResolve(t.Name, t.Address); name != "" && name != t.Name {
				query.Resolve = append(query.Resolve, name)
			}
			if t.found, err = t.agent.Inspect(ctx, query); err == nil {
				t.Facts, t.Installed = t.found.Facts, t.found.Installed
			}
			return err
		})
	})
}

// access tells whether a command may go on to change the hosts.
type access bool

const (
	readOnly access = false
	locked   access = true
)

// survey connects to the hosts and inspects them. A host that fails keeps its own error.
func (s *Session) survey(ctx context.Context, inv *inventory.Inventory, targets []*target, mode access) error {
	s.connectAll(ctx, targets)
	if mode == locked {
		if err := lockAll(ctx, targets); err != nil {
			return err
		}
	}
	s.inspectAll(ctx, inv, targets)
	return interruption(ctx)
}

// ErrInterrupted reports that the administrator has stopped the command.
var ErrInterrupted = errors.New("interrupted; run the same command again to finish")

func interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return nil
}

// Probed is what Probe found on a host.
type Probed struct {
	Name  string
	Facts *facts.Host // nil if there is an Err
	Err   error
}

// Probe looks at the hosts, and changes nothing. The inventory needs no roles.
func (s *Session) Probe(ctx context.Context, inv *inventory.Inventory) []Probed {
	targets := targetsOf(inv.Hosts)
	s.connectAll(ctx, targets)
	s.inspectAll(ctx, inv, targets)
	probed := make([]Probed, len(targets))
	for i, t := range targets {
		probed[i] = Probed{Name: t.Name, Facts: t.Facts, Err: t.err}
	}
	return probed
}

// controller connects to the controller alone.
func (s *Session) controller(ctx context.Context, inv *inventory.Inventory) (*target, error) {
	targets := targetsOf(inv.With(inventory.Controller))
	s.connectAll(ctx, targets)
	return targets[0], failures(targets)
}
