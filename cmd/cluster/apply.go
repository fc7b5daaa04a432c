package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply",
		Short: "Bring the hosts in line with the inventory, without stopping jobs",
		Args:  cobra.NoArgs,
	}
	flags := addInstallFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "show the changes as diffs, and make none")
	command.RunE = flags.run(func(ctx context.Context, j *job, _ []string) error {
		if !*dryRun {
			_, err := j.converge(ctx)
			return err
		}
		plan, err := j.Preview(ctx, j.inv)
		if err == nil {
			plan.Print(j.out, true)
		}
		return err
	})
	return command
}

func resetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "reset",
		Short: "Remove the cluster from its hosts, but keep the job history",
		Long: "Reset stops the daemons and any jobs, and removes the programs, keys, configuration and queue. It puts\n" +
			"back the files that were replaced. People, their homes and the job history stay.",
		Args: cobra.NoArgs,
	}
	flags := addHostFlags(command)
	deleteHistory := command.Flags().Bool("delete-history", false, "remove the job history too")
	command.RunE = flags.run(func(ctx context.Context, j *job, _ []string) error {
		plan, err := j.PlanReset(ctx, j.inv, !*deleteHistory)
		if err == nil {
			err = j.confirm(ctx, plan)
		}
		if err == nil {
			err = j.apply(ctx, plan)
		}
		if err == nil && !*deleteHistory {
			fmt.Fprintln(j.out, "The cluster is removed. Its job history is kept for the next `cluster init`; --delete-history removes it.")
		}
		return err
	})
	return command
}
