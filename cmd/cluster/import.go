package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cluster/inventory/slurmimport"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import SLURM_CONF",
		Short: "Print an inventory for an existing Slurm site",
		Long: "Print an inventory for an existing Slurm site, from its slurm.conf and the gres.conf beside it.\n" +
			"Each key that is dropped, and anything left to decide, is listed on standard error. No host is touched.",
		Example: "  cluster import /etc/slurm/slurm.conf > cluster.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := slurmimport.Import(args[0])
			if err != nil {
				return err
			}
			if _, err := cmd.OutOrStdout().Write(result.Text); err != nil {
				return fmt.Errorf("write the inventory: %w", err)
			}
			printNotes(cmd.ErrOrStderr(), "Dropped:", result.Dropped)
			printNotes(cmd.ErrOrStderr(), "Left to decide:", result.Decide)
			return nil
		},
	}
}

func printNotes(w io.Writer, title string, notes []string) {
	if len(notes) > 0 {
		fmt.Fprintln(w, title)
	}
	for _, note := range notes {
		fmt.Fprintln(w, " ", note)
	}
}
