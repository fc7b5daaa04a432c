// Cluster installs a Slurm-compatible cluster over SSH and looks after it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cluster/runtime/version"
)

// exitStatus is an error that ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "cluster",
		Short:         "Install a Slurm-compatible cluster over SSH and look after it",
		Version:       version.Release,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		initCommand(),
		applyCommand(),
		addNodeCommand(),
		drainCommand(),
		resumeCommand(),
		removeNodeCommand(),
		statusCommand(),
		doctorCommand(),
		logsCommand(),
		configCommand(),
		resetCommand(),
		agentCommand(),
		importCommand(),
		localCommand(),
	)
	return root
}
