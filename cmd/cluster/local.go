package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"cluster/runtime/local"
)

func localCommand() *cobra.Command {
	var options local.Options
	command := &cobra.Command{
		Use:   "local [--conf SLURM_CONF] [--dir DIR] [-- COMMAND...]",
		Short: "Run a command, or a shell, in a cluster on this machine",
		Long: `Start the real daemons on this machine, run COMMAND (or a shell) with the Slurm commands on PATH,
stop everything, and exit with COMMAND's status, or 125 if the cluster cannot start.

It needs no root and writes only under DIR. Started by root, it serves every local user.`,
		Example:               "  cluster local -- srun -N4 hostname",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Command = args
			// Run tells a Ctrl-C meant for the command from a signal meant for it, which the context cannot.
			status, err := local.Run(context.WithoutCancel(cmd.Context()), options)
			if err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "cluster:", err)
			}
			return exitStatus(status)
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&options.Conf, "conf", "", "the `SLURM_CONF` file, with any gres.conf beside it (default: four nodes)")
	command.Flags().StringVar(&options.Dir, "dir", "", "keep state and logs in `DIR`, and resume the cluster that is there (default: a temporary folder)")
	return command
}
