package joboptions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"cluster/runtime/model"
)

// Environment is a list of NAME=VALUE entries, in which a later one overrides an earlier one.
type Environment []string

// Set gives a variable a value.
func (e *Environment) Set(name, value string) { *e = append(*e, name+"="+value) }

// Encode returns the form of model.Payload.Env, with each name once.
func (e Environment) Encode() ([]byte, error) {
	last, size := make(map[string]int, len(e)), 0
	for i, entry := range e {
		name, _, _ := strings.Cut(entry, "=")
		last[name], size = i, size+len(entry)+1
	}
	encoded := make([]byte, 0, size)
	for i, entry := range e {
		if name, _, valid := strings.Cut(entry, "="); valid && last[name] == i {
			encoded = append(append(encoded, entry...), 0)
		}
	}
	if len(encoded) > model.MaxEnvBytes {
		return nil, fmt.Errorf("Unable to pass on the environment: %w of %d MiB", ErrTooLarge, model.MaxEnvBytes>>20)
	}
	return encoded, nil
}

// Exported returns the variables that --export lets through to the job.
func (o *Options) Exported() Environment {
	if o.ExportsAll() {
		return slices.Clone(o.c.Env)
	}
	listed := splitExport(o.export)
	env := Environment(slices.Clone(o.c.Env))
	if !oneOf("ALL", listed...) {
		env = slices.DeleteFunc(env, func(entry string) bool { return !strings.HasPrefix(entry, "SLURM") })
	}
	for _, entry := range listed {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
		} else if value, set := o.c.LookupEnv(entry); set {
			env.Set(entry, value)
		}
	}
	return env
}

// Export returns the value of --export.
func (o *Options) Export() string { return o.export }

// ExportsAll reports whether the job gets the caller's environment as it is.
func (o *Options) ExportsAll() bool { return oneOf(o.export, "", "ALL") }

// splitExport splits a list at the commas outside quotes. The quotes stay, as in Slurm.
func splitExport(list string) (entries []string) {
	var quote byte
	start := 0
	for i := range len(list) {
		switch c := list[i]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == ',':
			entries, start = append(entries, list[start:i]), i+1
		}
	}
	return append(entries, list[start:])
}

// DescribeJob adds the variables of a new job that only the command knows.
func (o *Options) DescribeJob(env *Environment) {
	env.Set("SLURM_SUBMIT_DIR", o.SubmitDir)
	env.Set("SLURM_SUBMIT_HOST", o.Spec.SubmitHost)
	if s := o.setting("gpus-per-node"); s != nil {
		env.Set("SLURM_GPUS_PER_NODE", s.value)
	}
	const neutral = 20 // the system call gives this less the nice value
	if priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, 0); err == nil && o.command != Salloc {
		env.Set("SLURM_PRIO_PROCESS", strconv.Itoa(neutral-priority))
	}
	if o.OOMKillStep {
		env.Set("SLURM_OOM_KILL_STEP", "1")
	}
	if o.command == Srun {
		return
	}
	if o.hint != "" {
		env.Set("SLURM_HINT", o.hint)
	}
	if s := o.setting("acctg-freq"); s != nil {
		env.Set("SLURM_ACCTG_FREQ", s.value)
	}
}
