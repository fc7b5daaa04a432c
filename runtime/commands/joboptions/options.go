// Package joboptions holds the options that sbatch, srun and salloc share, and turns them into a request for a job.
package joboptions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/getopt"
	"cluster/runtime/model"
)

// Command is a set of the commands that take an option.
type Command uint8

// The commands that ask for jobs.
const (
	Sbatch Command = 1 << iota
	Srun
	Salloc

	both = Sbatch | Srun // and salloc, as takenBy says
)

// Options is what a command was asked to do. Spec is whole only after Settle.
type Options struct {
	Spec      model.JobSpec
	Clusters  string
	SubmitDir string // the folder that the command runs in
	Verbose   int
	Quiet     bool
	TestOnly  bool
	// OOMKillStep ends a step as soon as one of its tasks runs out of memory.
	OOMKillStep bool
	Batch       BatchOptions
	Step        StepOptions
	Shell       ShellOptions

	c       *cli.Command
	command Command
	table   *getopt.Table[Options]
	given   []setting
	inEnv   bool // the options that are being applied come from the environment

	export, hint, propagate string
	memory                  [3]model.MiB // in the order of memoryOptions
	gres                    []gresOption
	tresCPUs                int // from --tres-per-task
}

// BatchOptions are the options that only sbatch has.
type BatchOptions struct {
	Wrap, ExportFile          string
	Parsable, Wait, IgnorePBS bool
	As                        model.Owner // User and Group are empty unless --uid and --gid were given
	Umask                     *uint32     // from a #PBS line
}

// StepOptions are the options that only srun has.
type StepOptions struct {
	Job                             model.JobRef
	Relative                        *int
	Immediate, Wait                 model.Duration
	Prolog, Epilog                  string
	Exact, Overlap, Launcher        bool
	Label, Unbuffered, PreserveEnv  bool
	KillOnBadExit                   bool
	QuitOnInterrupt, ForwardSignals bool
	MultiProg                       bool
	Terminal                        *int // the descriptor of --pty
	TaskProlog, TaskEpilog          string
}

// setting is the last value that an option was given.
type setting struct {
	name, value string
	fromEnv     bool
}

// New returns the options of a command before any is given.
func New(c *cli.Command, command Command) *Options {
	return &Options{c: c, command: command, table: Table(command)}
}

// Again returns the command's options as they were before any was given.
func (o *Options) Again() *Options { return &Options{c: o.c, command: o.command, table: o.table} }

// Table returns the options that a command takes.
func Table(command Command) *getopt.Table[Options] {
	all := declarations()
	table := &getopt.Table[Options]{
		Options: make([]getopt.Option[Options], 0, len(all)), Operands: "[SCRIPT [ARG...]]", InOrder: true,
		Around: (*Options).apply,
	}
	switch command {
	case Srun:
		table.Operands = "PROGRAM [ARG...]"
	case Salloc:
		table.Operands = "[COMMAND [ARG...]]"
	}
	for i := range all {
		d := &all[i]
		if !d.takenBy(command) {
			continue
		}
		option := getopt.Option[Options]{Short: d.short, Long: d.long, Arg: d.arg, Env: d.sbatchEnv, Help: d.help, Set: d.set}
		if strings.HasPrefix(d.arg, "[") && strings.HasSuffix(d.arg, "]") {
			option.Arg, option.Optional = d.arg[1:len(d.arg)-1], true
		}
		switch command {
		case Srun:
			option.Env = d.srunEnv
		case Salloc:
			option.Env = d.sallocEnv()
		}
		if d.set == nil {
			option.Refused = d.help
		}
		table.Options = append(table.Options, option)
	}
	return table
}

// ParseArgs applies the options among the words of a command line or script, and returns the operands.
func (o *Options) ParseArgs(args []string) ([]string, error) {
	operands, err := cli.ParseArgs(o.c, o.table, o, args)
	if err == nil && len(operands) > 0 && operands[0] == ":" {
		err = ErrHeterogeneous
	}
	return operands, cli.WithStatus(BadOption, err)
}

// Set applies one option by its long name.
func (o *Options) Set(name, value string) error {
	i := slices.IndexFunc(o.table.Options, func(option getopt.Option[Options]) bool { return longName(&option) == name })
	return cli.WithStatus(BadOption, o.apply(&o.table.Options[i], value))
}

// ParseEnv applies the options that the environment stands for.
func (o *Options) ParseEnv() error {
	o.inEnv = true
	defer func() { o.inEnv = false }()
	// The few variables that can matter, so that the rest are not searched once for each option.
	env := cli.Command{Env: slices.DeleteFunc(slices.Clone(o.c.Env), func(entry string) bool { return !isSlurms(entry) })}
	for i := 0; i < len(o.table.Options) && len(env.Env) > 0; i++ {
		option := &o.table.Options[i]
		for name := range strings.FieldsSeq(option.Env) {
			value, set := env.LookupEnv(name)
			if !set || option.Arg == "" && !turnsOn(value) {
				continue
			}
			if err := o.apply(option, value); err != nil && option.Refused != "" {
				return cli.WithStatus(BadOption, fmt.Errorf("%s is set, and %w", name, err))
			} else if err != nil {
				return cli.WithStatus(BadOption, err)
			}
		}
	}
	return nil
}

func isSlurms(entry string) bool {
	return strings.HasPrefix(entry, "SLURM") || strings.HasPrefix(entry, "SBATCH_") || strings.HasPrefix(entry, "SRUN_") ||
		strings.HasPrefix(entry, "SALLOC_")
}

// turnsOn reports whether a variable with this value stands for an option that takes none.
func turnsOn(value string) bool {
	number, _ := strconv.Atoi(value)
	return value == "" || strings.EqualFold(value, "yes") || number != 0
}

// BadOption is the exit status after most faults in an option.
const BadOption = 255

// ErrHeterogeneous refuses a job of several parts.
var ErrHeterogeneous = errors.New("heterogeneous jobs are not supported")

// errInvalid is a setter's refusal of its value, which apply words with the option's name.
var errInvalid = errors.New("invalid value")

func (o *Options) apply(option *getopt.Option[Options], value string) error {
	name := longName(option)
	err := option.Apply(o, value)
	if bad, ok := errors.AsType[badNumber](err); ok {
		return bad.about("--" + name)
	} else if errors.Is(err, errInvalid) {
		return fmt.Errorf("Invalid --%s specification", name)
	}
	if option.Arg == "" {
		value = "set"
	}
	o.Forget(name)
	o.given = append(o.given, setting{name, value, o.inEnv})
	return err
}

func longName(option *getopt.Option[Options]) string {
	name, _, _ := strings.Cut(option.Long, " ")
	return name
}

func (o *Options) setting(name string) *setting {
	for i := range o.given {
		if o.given[i].name == name {
			return &o.given[i]
		}
	}
	return nil
}

// Given reports whether the option with this long name was given in any way.
func (o *Options) Given(name string) bool { return o.setting(name) != nil }

// Typed reports whether the option was last given on the command line or in the script.
func (o *Options) Typed(name string) bool { s := o.setting(name); return s != nil && !s.fromEnv }

// Inherited reports whether the option was last given by the environment.
func (o *Options) Inherited(name string) bool { s := o.setting(name); return s != nil && s.fromEnv }

// Forget makes an option count as not given.
func (o *Options) Forget(name string) {
	o.given = slices.DeleteFunc(o.given, func(s setting) bool { return s.name == name })
}

// List prints the options that were given, as --verbose does.
func (o *Options) List() {
	const rule = "-------------------- --------------------"
	o.c.Infof("defined options")
	o.c.Infof(rule)
	for _, s := range slices.SortedFunc(slices.Values(o.given), func(a, b setting) int { return cmp.Compare(a.name, b.name) }) {
		if s.name == "verbose" {
			s.value = strconv.Itoa(o.Verbose)
		}
		o.c.Infof("%-20s: %s", s.name, s.value)
	}
	o.c.Infof(rule)
	o.c.Infof("end of defined options")
}

// ErrorStatus is the exit status for a job that could not be had: 1, unless SLURM_EXIT_ERROR says otherwise.
func ErrorStatus(c *cli.Command) int { return StatusFrom(c, "SLURM_EXIT_ERROR") }

// StatusFrom returns the exit status that a variable holds, or else 1.
func StatusFrom(c *cli.Command, variable string) int {
	status, _ := strconv.Atoi(c.Getenv(variable))
	return cmp.Or(status, 1)
}
