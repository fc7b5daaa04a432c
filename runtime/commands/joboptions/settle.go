package joboptions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
)

// Settle checks the options against each other and completes Spec, once all of them have been given.
func (o *Options) Settle() error {
	if o.Quiet && o.Verbose > 0 {
		return errors.New("don't specify both --verbose (-v) and --quiet (-Q)")
	}
	for _, step := range []func() error{
		o.settleMemory, o.settleCPUs, o.checkConflicts, o.settleHint, o.readHostFiles, o.settleHosts,
		o.settleProcess, o.ignoreSpecialized,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	o.settleGres()
	o.settleCounts()
	if o.Verbose > 0 {
		o.List()
	}
	if o.Step.Job.ID != 0 {
		return nil
	}
	if err := cmp.Or(o.checkGresTypes(), o.checkGres()); err != nil {
		return err
	}
	return o.countByGPUs()
}

// keepTyped forgets those of some exclusive options that come from the environment, if another was typed. It
// returns the ones that are left.
func (o *Options) keepTyped(names ...string) (left []string) {
	typed := slices.ContainsFunc(names, o.Typed)
	for _, name := range names {
		if typed && o.Inherited(name) {
			o.Forget(name)
		} else if o.Given(name) {
			left = append(left, name)
		}
	}
	return left
}

func (o *Options) settleMemory() error {
	names := []string{"mem", "mem-per-cpu", "mem-per-gpu"}
	switch left := o.keepTyped(names...); {
	case len(left) == 1:
		i := slices.Index(names, left[0])
		o.Spec.Resources.Memory = model.Memory{Size: o.memory[i], Per: [...]model.Per{model.PerNode, model.PerCPU, model.PerGPU}[i]}
	case len(left) > 1 && o.Typed(left[0]):
		return cli.Fatal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.")
	case len(left) > 1:
		return cli.Fatal("SLURM_MEM_PER_CPU, SLURM_MEM_PER_GPU, and SLURM_MEM_PER_NODE are mutually exclusive.")
	}
	return nil
}

// settleCPUs chooses among --cpus-per-task, --tres-per-task=cpu and --cpus-per-gpu.
func (o *Options) settleCPUs() error {
	r := &o.Spec.Resources
	typed := o.Typed("cpus-per-task")
	if o.tresCPUs > 0 && o.Typed("tres-per-task") {
		if typed {
			return cli.Fatal("You can not have --tres-per-task=cpu= and --cpus-per-task please use one or the other")
		}
		r.CPUsPerTask, typed = o.tresCPUs, true
	}
	r.CPUsPerTask = cmp.Or(r.CPUsPerTask, o.tresCPUs)
	switch {
	case r.CPUsPerTask == 0 || r.CPUsPerGPU == 0:
	case typed == o.Typed("cpus-per-gpu"):
		return cli.Fatal("--cpus-per-task, --tres-per-task=cpu:#, and --cpus-per-gpu are mutually exclusive")
	case typed:
		r.CPUsPerGPU = 0
	default:
		r.CPUsPerTask = 0
	}
	return nil
}

func (o *Options) checkConflicts() error {
	r := &o.Spec.Resources
	if o.Spec.Deadline != 0 && o.Spec.Begin > o.Spec.Deadline {
		return errors.New("Incompatible begin and deadline time specification")
	}
	if r.Oversubscribe && r.Exclusive != model.ExclusiveNone {
		return cli.Fatal("--exclusive and --oversubscribe options are mutually exclusive")
	}
	for _, name := range []string{"gpus-per-task", "gpus-per-socket", "ntasks-per-node"} {
		if len(o.keepTyped("ntasks-per-gpu", name)) > 1 {
			return cli.Fatal("--" + name + " is mutually exclusive with --ntasks-per-gpu and SLURM_NTASKS_PER_GPU")
		}
	}
	if !o.Given("ntasks-per-gpu") {
		r.TasksPerGPU = 0
	} else if !o.Given("ntasks-per-node") {
		r.TasksPerNode = 0
	}
	return nil
}

func (o *Options) settleHint() error {
	r := &o.Spec.Resources
	if o.hint != "" && slices.ContainsFunc([]string{"ntasks-per-core", "threads-per-core", "extra-node-info"}, o.Typed) {
		o.hint = ""
	}
	switch o.hint {
	case "", "multithread":
	case "memory_bound":
		r.CoresPerSocket, r.ThreadsPerCore = 1, 1
	case "compute_bound", "nomultithread":
		r.ThreadsPerCore = 1
	case "help":
		return o.show("Hints are compute_bound, memory_bound, multithread and nomultithread.\n")
	default:
		return fmt.Errorf(`unrecognized --hint argument "%s", see --hint=help`, o.hint)
	}
	return nil
}

// settleCounts makes the counts of tasks and nodes agree.
func (o *Options) settleCounts() {
	r := &o.Spec.Resources
	shaped := r.SocketsPerNode > 0 || r.CoresPerSocket > 0 || r.ThreadsPerCore > 0
	if r.Tasks == 0 && r.TasksPerNode == 0 && shaped && (o.Given("nodes") || o.Given("extra-node-info")) {
		r.Tasks = 1
		for _, factor := range []int{r.MinNodes, r.SocketsPerNode, r.CoresPerSocket, r.ThreadsPerCore} {
			r.Tasks = min(r.Tasks*max(factor, 1), math.MaxInt32)
		}
	}
	if r.Tasks == 0 {
		return
	}
	if r.Tasks < r.MinNodes {
		if !o.Quiet {
			o.c.Warnf("can't run %d processes on %d nodes, setting nnodes to %d", r.Tasks, r.MinNodes, r.Tasks)
		}
		r.MinNodes, r.MaxNodes, r.NodeCounts = r.Tasks, r.Tasks, nil
	}
	r.MaxNodes = min(r.MaxNodes, r.Tasks)
}
