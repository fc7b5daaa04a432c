package main

import (
	"context"

	"github.com/spf13/cobra"

	"cluster/installer"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Install a cluster on the hosts of an inventory",
		Long: "Init checks all hosts, shows what it will do, installs and starts the cluster, and runs a job on each\n" +
			"compute node. Running it again changes nothing, or finishes what was interrupted.",
		Args: cobra.NoArgs,
	}
	flags := addInstallFlags(command)
	command.RunE = flags.run(initPlainly)
	return command
}

func initPlainly(ctx context.Context, j *job, _ []string) error {
	plan, err := j.converge(ctx)
	if err == nil {
		installer.PrintNextSteps(j.out, plan)
	}
	return err
}
