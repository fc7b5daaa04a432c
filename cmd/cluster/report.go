package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"cluster/configgen"
	"cluster/installer"
	"cluster/installer/preflight"
	"cluster/inventory"
)

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the hosts, their daemons and versions, and the queue",
		Args:  cobra.NoArgs,
	}
	flags := addHostFlags(command)
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = flags.run(func(ctx context.Context, j *job, _ []string) error {
		status, err := j.Status(ctx, j.inv)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(j.out, status)
		}
		status.Print(j.out)
		return nil
	})
	return command
}

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the hosts and the running cluster, and name a remedy for each finding",
		Long:  "Doctor changes nothing. Its exit status is 1 if it finds a problem, and 0 if it has only warnings and notes.",
		Args:  cobra.NoArgs,
	}
	command.RunE = addHostFlags(command).run(func(ctx context.Context, j *job, _ []string) error {
		findings, err := j.Doctor(ctx, j.inv)
		if err != nil {
			return err
		}
		installer.PrintFindings(j.out, findings)
		if findings.Count(preflight.Problem) > 0 {
			return exitStatus(1)
		}
		fmt.Fprintln(j.out, "No problem was found.")
		return nil
	})
	return command
}

func logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs [NAME...]",
		Short: "Show the daemons' logs from some or all hosts, merged by time",
	}
	flags := addHostFlags(command)
	command.ValidArgsFunction = flags.completeHosts
	var options installer.LogOptions
	command.Flags().StringSliceVar(&options.Daemons, "daemon", nil, "only these: relay, controller, dbd, jobs, node")
	command.Flags().IntVarP(&options.Lines, "lines", "n", 50, "the last so many lines of each host; 0 for all")
	command.Flags().StringVar(&options.Since, "since", "", `all lines from this time on, such as "1 hour ago" or "2027-01-31 08:00"`)
	command.Flags().BoolVar(&options.Follow, "follow", false, "go on printing new lines")
	_ = command.RegisterFlagCompletionFunc("daemon", cobra.FixedCompletions(installer.DaemonNames(), cobra.ShellCompDirectiveNoFileComp))
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		hosts, err := j.hosts(args)
		if err != nil {
			return err
		} else if options.Lines < 0 {
			return errors.New("--lines must not be negative")
		} else if options.Since != "" && !command.Flags().Changed("lines") {
			options.Lines = 0
		}
		return j.Logs(ctx, hosts, options, j.out)
	})
	return command
}

// hosts returns the named hosts, or all if none is named.
func (j *job) hosts(args []string) ([]inventory.Host, error) {
	if len(args) == 0 {
		return j.inv.Hosts, nil
	}
	names, err := expandHosts(args)
	var hosts []inventory.Host
	for _, name := range names {
		host, listed := j.inv.Host(name)
		if !listed {
			return nil, fmt.Errorf("%q is not in the inventory", name)
		}
		hosts = append(hosts, host)
	}
	return hosts, err
}

func configCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "config [FILE]",
		Short:   "Print the files that the inventory and the hosts' hardware give",
		Example: "  cluster config\n  cluster config slurm.conf\n  cluster config --host node01",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := addHostFlags(command)
	only := command.Flags().StringSlice("host", nil, "only the files of these hosts")
	command.RunE = flags.run(func(ctx context.Context, j *job, args []string) error {
		hosts, err := j.hosts(*only)
		if err != nil {
			return err
		}
		config, err := j.Config(ctx, j.inv)
		if err != nil {
			return err
		}
		for _, warning := range config.Warnings {
			fmt.Fprintln(command.ErrOrStderr(), "warning:", warning)
		}
		return printFiles(j.out, config, hosts, args)
	})
	return command
}

// printFiles prints each distinct file under its path, or the bare content of the one that is named.
func printFiles(w io.Writer, config *configgen.Config, hosts []inventory.Host, named []string) error {
	var files []configgen.File
	for _, host := range hosts {
		for _, file := range config.Files(host) {
			same := func(f configgen.File) bool { return f.Path == file.Path && slices.Equal(f.Content, file.Content) }
			if (len(named) == 0 || named[0] == file.Path || named[0] == path.Base(file.Path)) && !slices.ContainsFunc(files, same) {
				files = append(files, file)
			}
		}
	}
	if len(files) == 0 {
		return fmt.Errorf("no file %q is generated; `cluster config` shows them all", named[0])
	}
	for _, file := range files {
		if len(files) == 1 {
			_, err := w.Write(file.Content)
			return err
		}
		fmt.Fprintf(w, "==> %s <==\n%s\n", file.Path, file.Content)
	}
	return nil
}
