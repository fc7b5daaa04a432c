package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cluster/inventory"
	"cluster/runtime/hostlist"
)

// expandHosts reads arguments that are names or ranges.
func expandHosts(args []string) ([]string, error) {
	names, err := hostlist.Expand(strings.Join(args, ","))
	if err == nil && len(names) == 0 && len(args) > 0 {
		err = errors.New("no host is named")
	}
	hostlist.Sort(names)
	return slices.Compact(names), err
}

// completeHosts offers the names in the inventory.
func (f *hostFlags) completeHosts(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	inv, err := inventory.Load(f.file)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return inventory.Names(inv.Hosts), cobra.ShellCompDirectiveNoFileComp
}

func drainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "drain NAME... --reason TEXT",
		Short: "Keep new jobs off nodes, and let the running ones finish",
		Args:  cobra.MinimumNArgs(1),
	}
	flags := addHostFlags(command)
	command.ValidArgsFunction = flags.completeHosts
	reason := command.Flags().String("reason", "", "why, as sinfo -R will show it")
	wait := command.Flags().Bool("wait", false, "return only when no job is left on the nodes")
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		nodes, err := expandHosts(args)
		if err != nil {
			return err
		} else if strings.TrimSpace(*reason) == "" {
			return errors.New("say why with --reason TEXT")
		}
		if err := j.Drain(ctx, j.inv, nodes, *reason); err != nil {
			return err
		}
		fmt.Fprintf(j.out, "No new job will start on %s.\n", hostlist.Compress(nodes))
		if !*wait {
			return nil
		}
		return j.awaitIdle(ctx, nodes, "")
	})
	return command
}

func (j *job) awaitIdle(ctx context.Context, nodes []string, hint string) error {
	err := j.AwaitIdle(ctx, j.inv, nodes, func(busy []string) {
		fmt.Fprintf(j.out, "Waiting for the jobs on %s to end.%s\n", hostlist.Compress(busy), hint)
	})
	if err == nil {
		fmt.Fprintf(j.out, "No job is left on %s.\n", hostlist.Compress(nodes))
	}
	return err
}

func resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume NAME...",
		Short: "Return nodes to service",
		Args:  cobra.MinimumNArgs(1),
	}
	flags := addHostFlags(command)
	command.ValidArgsFunction = flags.completeHosts
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		nodes, err := expandHosts(args)
		if err == nil {
			err = j.Resume(ctx, j.inv, nodes)
		}
		if err == nil {
			fmt.Fprintf(j.out, "Jobs may start on %s.\n", hostlist.Compress(nodes))
		}
		return err
	})
	return command
}
