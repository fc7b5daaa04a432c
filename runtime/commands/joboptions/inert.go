package joboptions

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
)

// The options in this file change nothing. Either Slurm ignores them too on a cluster like this one, or only
// the values that ask for nothing are let through.

func (*Options) note(string) error { return nil }

func (o *Options) ignoreSpecialized() error {
	const message = "Ignoring %s since it's not allowed by configuration (AllowSpecResourcesUsage = No)"
	if o.Given("core-spec") {
		o.c.Errorf(message, "-S")
	}
	if o.Given("thread-spec") {
		o.c.Errorf(message, "--thread-spec")
	}
	return nil
}

func (*Options) checkSampling(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		kind, seconds, named := strings.Cut(entry, "=")
		if !named {
			kind, seconds = "task", entry
		}
		if _, err := strconv.ParseUint(seconds, 10, 31); err != nil || !oneOf(kind, "task", "energy", "network", "filesystem") {
			return fmt.Errorf("Invalid --acctg-freq specification: %s", entry)
		}
	}
	return nil
}

func (*Options) checkProfile(list string) error {
	if !allOf(list, "all", "none", "energy", "task", "lustre", "network") {
		return fmt.Errorf("invalid --profile=%s option", list)
	}
	return nil
}

func (*Options) checkGresFlags(list string) error {
	if !allOf(list, "enforce-binding", "disable-binding", "one-task-per-sharing", "multiple-tasks-per-sharing") {
		return fmt.Errorf("Invalid --gres-flags specification: %s", list)
	}
	return nil
}

func (*Options) checkWaitAllNodes(text string) error {
	n := 0
	if err := readNumber(&n, text, 0); err != nil || n <= 1 {
		return err
	}
	return errInvalid
}

func (*Options) checkCPUBind(list string) error    { return checkUnbound("--cpu-bind", list) }
func (*Options) checkMemoryBind(list string) error { return checkUnbound("--mem-bind", list) }

func checkUnbound(name, list string) error {
	if !allOf(list, "none", "no", "quiet", "q") {
		return fmt.Errorf("%s=%s is not supported: %s", name, list, noBinding)
	}
	return nil
}

func (o *Options) checkMPI(kind string) error {
	switch kind {
	case "none":
		return nil
	case "list":
		return o.show("MPI plugin types are...\n\tnone\n")
	}
	return cli.WithStatus(1, fmt.Errorf(
		"--mpi=%s is not supported: start MPI programs with mpirun or mpiexec inside the job", kind))
}

// show prints what an option asked for, and ends the command.
func (o *Options) show(text string) error {
	if _, err := io.WriteString(o.c.Stdout, text); err != nil {
		return err
	}
	return cli.Status(0)
}
