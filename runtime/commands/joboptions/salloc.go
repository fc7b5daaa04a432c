package joboptions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
)

// ShellOptions are the options that only salloc has.
type ShellOptions struct {
	Bell        model.Choice
	KillCommand bool
	KillSignal  model.Signal // zero leaves the choice to salloc
}

// takenBy reports whether a command has an option. salloc has those that sbatch and srun share, less the ones
// about tasks, since it starts none.
func (d *declaration) takenBy(command Command) bool {
	if command == Salloc && d.in == both {
		return !slices.Contains([]string{"error", "export", "input", "open-mode", "output", "propagate", "test-only"}, d.long)
	}
	return d.in&command != 0
}

// sallocEnv returns salloc's variables for an option, which are named after sbatch's.
func (d *declaration) sallocEnv() string {
	return strings.ReplaceAll(d.sbatchEnv, "SBATCH_", "SALLOC_")
}

func (o *Options) setKillCommand(name string) error {
	o.Shell.KillCommand = true
	signal, known := spelling.ParseSignal(name)
	if name != "" && !known {
		return errors.New("Invalid --kill-command specification")
	}
	o.Shell.KillSignal = signal
	return nil
}

func (o *Options) setTerminal(fd string) error {
	o.Step.Terminal = new(int)
	return readNumber(o.Step.Terminal, cmp.Or(fd, "0"), 0)
}
