// Package wizard is the installer's face on a terminal: the questions that lead to a new inventory, and the live view
// of the hosts' progress.
package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"cluster/inventory"
)

const defaultName = "cluster"

// Probe inspects the hosts of an inventory that has nothing else, and returns a Found for each, in their order.
type Probe func(context.Context, *inventory.Inventory) []Found

// Run asks for hosts, probes them, proposes what runs where, and writes the answers to a new file. It changes no host.
func (t *Terminal) Run(ctx context.Context, path string, probe Probe) error {
	fmt.Fprintf(t, "There is no %s yet, so a few questions will write one.\nNo host is changed before you have seen the plan.\n\n", path)
	answers := access{path: path}
	hosts, err := t.findHosts(ctx, &answers, probe)
	if err != nil {
		return err
	}
	controller, err := askController(ctx, hosts)
	if err != nil {
		return err
	}
	choice := propose(hosts, controller)
	if err := choice.ask(ctx, hosts); err != nil {
		return err
	}
	name, _ := inventory.ParseClusterName(cmp.Or(answers.name, defaultName))
	if err := create(path, inventory.Write(choice.inventory(name, answers.ssh(), hosts))); err != nil {
		return fmt.Errorf("write the inventory: %w", err)
	}
	fmt.Fprintf(t, "%s Wrote %s. Keep it: every later change starts there.\n\n", finished.mark(0), path)
	return nil
}

// findHosts asks and probes until it has hosts that can all be used.
func (t *Terminal) findHosts(ctx context.Context, answers *access, probe Probe) ([]Found, error) {
	for next := changeAnswers; ; {
		if next == changeAnswers {
			if err := answers.ask(ctx); err != nil {
				return nil, err
			}
		}
		inv, err := answers.inventory()
		if err != nil {
			return nil, err
		}
		hosts := probe(ctx, inv)
		if ctx.Err() != nil {
			return nil, ErrStopped
		}
		nameHosts(hosts)
		printFound(t, hosts)
		var bad []string
		good := slices.DeleteFunc(hosts, func(h Found) bool {
			if h.Err != nil {
				bad = append(bad, h.Name)
			}
			return h.Err != nil
		})
		if bad == nil {
			return good, nil
		}
		if next, err = askRemedy(ctx, bad, len(good) > 0); err != nil || next == leaveOut {
			return good, err
		}
	}
}

// inventory returns the hosts to probe.
func (a *access) inventory() (inv *inventory.Inventory, err error) {
	inv = &inventory.Inventory{Name: defaultName, SSH: a.ssh()}
	if inv.Hosts, err = parseHosts(a.hosts); err != nil {
		return nil, err
	}
	if a.key != "" {
		inv.SSH.Key, err = a.findKey(a.key)
	}
	for i := range inv.Hosts {
		inv.Hosts[i].SSH = inv.SSH
	}
	return inv, err
}

// create writes a file that does not exist yet.
func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
