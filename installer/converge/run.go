package converge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"cluster/installer/facts"
)

// Host is the machine to change.
type Host struct {
	Root     string // "/" but in tests
	Uploads  string // the folder where programs arrive
	Accounts facts.Accounts
	Held     map[string][]byte // the contents that entries refer to by name
}

// Run is one pass from a host's state to a goal: Prepare, then Configure, then Start.
type Run struct {
	host     Host
	goal     *Goal
	manifest *Manifest // from Prepare on, with all that the run is about to claim
	plan     Plan

	configure []func() error
	start     []func() error
	backups   map[string]string // from a path to the folder that keeps its present content
	written   []string
	active    map[string]bool // units
	began     time.Time
	notes     []string
}

// Prepare compares the host with the goal, and changes nothing.
func Prepare(host Host, goal *Goal) (*Run, error) {
	manifest, err := ReadManifest(host.Root)
	if err != nil {
		return nil, err
	}
	if manifest == nil {
		manifest = &Manifest{Format: manifestFormat, Files: map[string]Installed{}}
	}
	r := &Run{host: host, goal: goal, manifest: manifest, backups: map[string]string{}, began: time.Now()}
	if !goal.Remove && (manifest.Unfinished || len(manifest.Pending) > 0) {
		r.describe(Change{Verb: "finish", Subject: "an earlier run"})
	}
	for _, compare := range []func() error{
		r.retireOtherSlurm, r.stopUnwantedUnits, r.installPackages, r.createAccounts, r.removeUnwantedEntries,
		r.placeEntries, r.labelPrograms, r.editHosts, r.openFirewall, r.startUnits, r.furnishHomes, r.leave,
	} {
		if err := compare(); err != nil {
			return nil, err
		}
	}
	r.plan.Actions = manifest.Pending
	return r, nil
}

// Plan returns what the run would do.
func (r *Run) Plan() Plan { return r.plan }

// Configure changes accounts, files and the firewall. The plan's uploads must have arrived.
func (r *Run) Configure(ctx context.Context) error {
	// Backups come first: once the manifest claims a path, what is there counts as ours.
	if err := r.backUp(); err != nil {
		return err
	}
	if !r.goal.Remove {
		r.manifest.Membership = r.goal.Membership
	}
	r.manifest.Unfinished = true
	if err := r.saveManifest(); err != nil {
		return err
	}
	if err := perform(ctx, append(r.configure, r.relabel, r.act)); err != nil {
		return errors.Join(err, r.saveManifest())
	}
	return nil
}

// Start starts the units, and ends the run. It returns remarks on what the host would not allow.
func (r *Run) Start(ctx context.Context) (notes []string, err error) {
	if err := perform(ctx, r.start); err != nil {
		return r.notes, errors.Join(err, r.saveManifest())
	} else if r.goal.Remove {
		return r.notes, nil
	}
	r.prunePrograms()
	r.manifest.Pending = slices.DeleteFunc(r.manifest.Pending, func(a Action) bool { return a != Reconfigure && a != Verify })
	r.manifest.Unfinished = false
	return r.notes, r.saveManifest()
}

// Settle records that the installer has done an action.
func (r *Run) Settle(action Action) error {
	r.manifest.Pending = exclude(r.manifest.Pending, action)
	return r.saveManifest()
}

func perform(ctx context.Context, steps []func() error) error {
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// change is the gate that every change passes: it is described now, and made by Configure.
func (r *Run) change(change Change, act func() error) {
	r.describe(change)
	r.configure = append(r.configure, explained(change, act))
}

// changeAtStart is change for what has to wait until Start.
func (r *Run) changeAtStart(change Change, act func() error) {
	r.describe(change)
	r.start = append(r.start, explained(change, act))
}

func explained(change Change, act func() error) func() error {
	return func() error {
		if err := act(); err != nil {
			return fmt.Errorf("%s %s: %w", change.Verb, change.Subject, err)
		}
		return nil
	}
}

func (r *Run) describe(change Change) { r.plan.Changes = include(r.plan.Changes, change) }

func (r *Run) need(actions ...Action) { r.manifest.Pending = include(r.manifest.Pending, actions...) }

func (r *Run) needs(action Action) bool { return slices.Contains(r.manifest.Pending, action) }

func (r *Run) path(path string) string { return filepath.Join(r.host.Root, path) }
