package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"cluster/inventory"
	"cluster/runtime/hostlist"
)

const removalReason = "being removed from the cluster"

// edit is a change to the inventory that is not saved yet.
type edit struct {
	path          string
	before, after []byte
	inv           *inventory.Inventory // as it will be
}

func editInventory(path string, change func(text []byte) ([]byte, error)) (*edit, error) {
	e := &edit{path: path}
	var err error
	if e.before, err = inventory.ReadFile(path); err != nil {
		return nil, err
	} else if e.after, err = change(e.before); err != nil {
		return nil, err
	}
	e.inv, err = inventory.Parse(path, e.after)
	return e, err
}

func (e *edit) save() error {
	if bytes.Equal(e.before, e.after) {
		return nil
	} else if now, err := inventory.ReadFile(e.path); err != nil || !bytes.Equal(now, e.before) {
		return fmt.Errorf("%s has changed meanwhile; run the command again", e.path)
	}
	file, err := filepath.EvalSymlinks(e.path)
	if err == nil {
		err = renameio.WriteFile(file, e.after, 0o644) // an existing file keeps its mode
	}
	if err != nil {
		return fmt.Errorf("save the inventory: %w", err)
	}
	return nil
}

func addNodeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "add-node NAME",
		Short:   "Add hosts to the inventory, and install them",
		Example: "  cluster add-node node04 --address 10.0.0.14\n  cluster add-node 'gpu[1-4]' --address '10.0.0.[21-24]' --partition gpu",
		Args:    cobra.ExactArgs(1),
	}
	flags := addInstallFlags(command)
	var add inventory.NewHosts
	options := command.Flags()
	options.StringVar(&add.Addresses, "address", "", "its address, or a range of them; needed unless the name resolves")
	roles := options.StringSlice("roles", []string{"compute"}, "compute, login or both")
	options.StringSliceVar(&add.Features, "features", nil, "features that jobs may ask for")
	options.StringSliceVar(&add.Partitions, "partition", nil, "partitions to join, if not the default one")
	options.StringVar(&add.SSH.User, "ssh-user", "", "whom to log in as, if not as on the other hosts")
	options.Uint16Var(&add.SSH.Port, "ssh-port", 0, "the SSH port, if not as on the other hosts")
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		for _, name := range *roles {
			role, known := inventory.ParseRole(name)
			if !known {
				return fmt.Errorf("unknown role %q: a new host can be compute, login or both", name)
			}
			add.Roles |= role
		}
		add.Names = args[0]
		return j.addHosts(ctx, add)
	})
	return command
}

// addHosts saves the inventory before it installs, so that after an interruption the hosts are not strangers to it.
func (j *job) addHosts(ctx context.Context, add inventory.NewHosts) error {
	names, err := hostlist.Expand(add.Names)
	if err != nil {
		return err
	}
	change, err := editInventory(j.flags.file, func(text []byte) ([]byte, error) {
		if lists(j.inv, names, add) {
			fmt.Fprintf(j.out, "%s is in the inventory already, and stays as it is described there.\n", add.Names)
			return text, nil
		}
		return inventory.AddHosts(j.flags.file, text, add)
	})
	if err != nil {
		return err
	}
	plan, err := j.PlanAddition(ctx, change.inv, names)
	if err != nil {
		return err
	} else if err := j.confirm(ctx, plan); err != nil {
		return err
	} else if err := change.save(); err != nil {
		return err
	}
	return j.apply(ctx, plan)
}

// lists reports whether the inventory has the hosts already, as after an interrupted add-node.
func lists(inv *inventory.Inventory, names []string, add inventory.NewHosts) bool {
	addresses, err := hostlist.Expand(add.Addresses)
	if err != nil || len(names) == 0 || len(addresses) != 0 && len(addresses) != len(names) {
		return false
	}
	for i, name := range names {
		host, listed := inv.Host(name)
		if !listed || host.Roles != add.Roles || len(addresses) > 0 && !strings.EqualFold(host.Address, addresses[i]) {
			return false
		}
	}
	return true
}

func removeNodeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove-node NAME...",
		Short: "Drain hosts, revoke their certificates, uninstall them and take them out of the inventory",
		Args:  cobra.MinimumNArgs(1),
	}
	flags := addHostFlags(command)
	command.ValidArgsFunction = flags.completeHosts
	force := command.Flags().Bool("force", false, "end or requeue their jobs now, instead of waiting for them")
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		names, err := expandHosts(args)
		if err != nil {
			return err
		}
		return j.removeHosts(ctx, names, *force)
	})
	return command
}

// removeHosts takes the lock only after the jobs have ended, which may take days.
func (j *job) removeHosts(ctx context.Context, names []string, force bool) error {
	change, leaving, err := j.withoutHosts(ctx, names)
	if err != nil {
		return err
	}
	preview, err := j.Preview(ctx, change.inv, leaving...)
	if err != nil {
		return err
	}
	fmt.Fprintf(j.out, "%s will be drained, and revoked once no job is left there.\n", hostlist.Compress(names))
	if err := j.confirm(ctx, preview); err != nil {
		return err
	} else if err := j.vacate(ctx, names, force); err != nil {
		return err
	}
	if change, leaving, err = j.withoutHosts(ctx, names); err != nil {
		return err
	}
	plan, err := j.Plan(ctx, change.inv, leaving...)
	if err != nil {
		return err
	}
	err = j.apply(ctx, plan)
	if ctx.Err() != nil || !plan.ControllerDone() {
		return err
	} else if err := change.save(); err != nil {
		return err
	}
	fmt.Fprintf(j.out, "Removed %s from the cluster and the inventory.\n", hostlist.Compress(names))
	return err
}

func (j *job) withoutHosts(ctx context.Context, names []string) (*edit, []inventory.Host, error) {
	var leaving []inventory.Host
	change, err := editInventory(j.flags.file, func(text []byte) ([]byte, error) {
		inv, err := inventory.Parse(j.flags.file, text)
		for _, name := range names {
			if err != nil {
				break
			}
			host, listed := inv.Host(name)
			if listed {
				text, err = inventory.RemoveHost(j.flags.file, text, name)
			} else {
				host, err = j.FormerHost(ctx, inv, name)
			}
			leaving = append(leaving, host)
		}
		return text, err
	})
	return change, leaving, err
}

func (j *job) vacate(ctx context.Context, names []string, force bool) error {
	nodes, err := j.Nodes(ctx, j.inv, names)
	if err != nil || len(nodes) == 0 {
		return err
	}
	if err := j.Drain(ctx, j.inv, nodes, removalReason); err != nil {
		return err
	}
	if force {
		if err := j.Down(ctx, j.inv, nodes, removalReason); err != nil {
			return err
		}
	}
	return j.awaitIdle(ctx, nodes, " --force would end or requeue them now.")
}
