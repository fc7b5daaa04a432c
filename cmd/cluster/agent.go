package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cluster/installer/agent"
)

func agentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    agent.Subcommand + " UPLOAD_FOLDER",
		Short:  "Act for the installer on this host",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		Run: func(command *cobra.Command, args []string) {
			// A lost connection lets the current step finish.
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			agent.Serve(ctx, args[0], os.Stdin, os.Stdout)
		},
	}
}
