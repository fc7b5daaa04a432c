package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"cluster/installer"
	"cluster/installer/wizard"
	"cluster/inventory"
)

// hostFlags are the options of every command that reaches the hosts.
type hostFlags struct {
	file              string
	acceptNewHostKeys bool
	replaceExisting   bool
	yes               bool
	mayInterview      bool // the wizard writes the inventory if there is none
}

func addHostFlags(command *cobra.Command) *hostFlags {
	flags := &hostFlags{}
	command.Flags().StringVarP(&flags.file, "file", "f", inventory.DefaultFile, "the inventory")
	command.Flags().BoolVar(&flags.acceptNewHostKeys, "accept-new-host-keys", false, "trust and record host keys that known_hosts lacks")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "answer every question with yes, but for trust in a host key")
	_ = command.MarkFlagFilename("file", "yaml", "yml") // fails only for an unknown flag
	return flags
}

// addInstallFlags is addHostFlags for a command that may install on a new host.
func addInstallFlags(command *cobra.Command) *hostFlags {
	flags := addHostFlags(command)
	command.Flags().BoolVar(&flags.replaceExisting, "replace-existing", false,
		"stop an existing Slurm or MUNGE, and back up and replace its files")
	return flags
}

// options returns the choices that the flags make, with plain questions if there is a terminal.
func (f *hostFlags) options(ctx context.Context) installer.Options {
	options := installer.Options{AcceptNewHostKeys: f.acceptNewHostKeys, ReplaceExisting: f.replaceExisting}
	if terminal := openTerminal(ctx); terminal != nil {
		options.Prompter = terminal
	}
	return options
}

// job is one command's work on a cluster.
type job struct {
	*installer.Session
	flags *hostFlags
	inv   *inventory.Inventory
	out   io.Writer
}

// run returns a command's action, which loads the inventory and gives work a session.
func (f *hostFlags) run(work func(ctx context.Context, j *job, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, j := command.Context(), &job{flags: f, out: command.OutOrStdout()}
		options := f.options(ctx)
		options.Progress = plainProgress(j.out)
		if wizard.Available() {
			view := showLive(&options)
			defer view.Close()
			j.out = view
		}
		j.Session = installer.NewSession(options)
		defer j.Close()
		if err := j.load(ctx); err != nil {
			return err
		}
		return work(ctx, j, args)
	}
}

func (j *job) load(ctx context.Context) (err error) {
	if _, err := os.Lstat(j.flags.file); j.flags.mayInterview && errors.Is(err, fs.ErrNotExist) {
		if err := j.interview(ctx); err != nil {
			return err
		}
	}
	j.inv, err = inventory.Load(j.flags.file)
	return err
}

// plainProgress prints a line for each phase that has changed a host.
func plainProgress(out io.Writer) func(installer.Event) {
	var printing sync.Mutex
	return func(event installer.Event) {
		if !event.Done || event.Phase < installer.Upload {
			return
		}
		printing.Lock()
		defer printing.Unlock()
		outcome := "done"
		if event.Err != nil {
			outcome = "failed"
		}
		fmt.Fprintf(out, "%s: %s %s\n", event.Host, event.Phase, outcome)
	}
}

// confirm shows a plan, and returns an error unless it is to be carried out.
func (j *job) confirm(ctx context.Context, plan *installer.Plan) error {
	plan.Print(j.out, false)
	if j.flags.yes || plan.Empty() {
		return nil
	}
	terminal := openTerminal(ctx)
	if terminal == nil {
		return errors.New("nothing was changed: there is no terminal to ask on; pass --yes to go ahead")
	}
	if agreed, err := terminal.agree("Go ahead?"); err != nil || agreed {
		return err
	}
	return errors.New("nothing was changed")
}

func (j *job) apply(ctx context.Context, plan *installer.Plan) error {
	err := j.Apply(ctx, plan)
	if ctx.Err() == nil {
		installer.PrintOutcome(j.out, plan)
	}
	return err
}

// converge plans, asks and applies.
func (j *job) converge(ctx context.Context) (*installer.Plan, error) {
	plan, err := j.Plan(ctx, j.inv)
	if err == nil {
		err = j.confirm(ctx, plan)
	}
	if err == nil {
		err = j.apply(ctx, plan)
	}
	return plan, err
}
