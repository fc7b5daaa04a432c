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
			"compute node. Running it again changes nothing, or finishes what was interrupted.\n" +
			"On a terminal with no inventory, it first asks for the hosts and writes one.",
		Args: cobra.NoArgs,
	}
	flags := addInstallFlags(command)
	flags.mayInterview = true
	command.RunE = flags.run(initCluster)
	return command
}

func initCluster(ctx context.Context, j *job, _ []string) error {
	plan, err := j.converge(ctx)
	if err == nil {
		installer.PrintNextSteps(j.out, plan)
	}
	return err
}
