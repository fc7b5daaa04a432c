// Package srun is the command that runs a program as a step: in the job that it is called from, or else in a
// job of its own. It also holds salloc, which gets a job in the same way.
package srun

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
	"cluster/runtime/multiprog"
	"cluster/runtime/wire"
)

// Main runs the command and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(cli.WithStatus(joboptions.ErrorStatus(c), run(c))) }

// Manual describes the command.
func Manual() cli.Manual { return cli.Manual{Options: joboptions.Table(joboptions.Srun).Describe()} }

// session is one run of the command.
type session struct {
	c        *cli.Command
	o        *joboptions.Options
	argv     []string
	signals  <-chan os.Signal
	hurried  bool // srun waits for the controller no longer
	salloc   bool
	programs *multiprog.File // nil without --multi-prog
}

func run(c *cli.Command) error {
	s := &session{c: c, o: joboptions.New(c, joboptions.Srun)}
	if err := s.readOptions(); err != nil {
		return err
	}
	if _, err := c.CheckClusters(s.o.Clusters); err != nil {
		return err
	}
	if s.o.TestOnly {
		return s.testOnly()
	}
	s.signals = catchSignals()
	if !s.ownsJob() {
		return s.runStep(s.o.Step.Job, s.stepSpec(nil), func(outcome) {})
	}

	allocation, job, err := s.allocate()
	if err != nil {
		return err
	}
	defer allocation.close()
	defer s.await(allocation.done)
	return s.runStep(model.JobRef{ID: job.ID}, s.stepSpec(job), func(end outcome) {
		if end.forced {
			allocation.finish(nil)
		} else {
			allocation.finish(&end.exit)
		}
	})
}

// outcome is how a step went.
type outcome struct {
	exit   model.ExitStatus
	forced bool // srun was told to stop
}

func (s *session) ownsJob() bool { return s.o.Step.Job.ID == 0 }

func (s *session) readOptions() (err error) {
	o := s.o
	if err = o.ParseEnv(); err != nil {
		return err
	}
	if s.argv, err = o.ParseArgs(s.c.Args); err != nil {
		return err
	}
	switch {
	case len(s.argv) == 0 && !o.TestOnly:
		return cli.Fatal("No command given to execute.")
	case slices.Contains(s.argv, ":"):
		return cli.WithStatus(joboptions.BadOption, joboptions.ErrHeterogeneous)
	case o.Step.Relative != nil && (o.Given("nodelist") || o.Given("exclude")):
		return errors.New("-r,--relative not allowed with -w,--nodelist or -x,--exclude.")
	case o.Step.Relative != nil && s.ownsJob():
		return cli.Fatal("--relative option invalid for job allocation request")
	}
	if !s.ownsJob() {
		s.dropInherited()
	}
	if err := errors.Join(s.readPrograms(), s.checkTerminal()); err != nil {
		return err
	}
	if err := o.Settle(); err != nil {
		return err
	}
	if len(s.argv) > 0 {
		if !o.Given("job-name") {
			o.Spec.Name = filepath.Base(s.argv[0])
		}
		o.Spec.Command = s.argv[0]
	}
	return nil
}

// dropInherited forgets the job's variables that would contradict what was typed for this step.
func (s *session) dropInherited() {
	o, r := s.o, &s.o.Spec.Resources
	if o.Inherited("job-name") {
		o.Forget("job-name")
	}
	if o.Inherited("ntasks") && o.Typed("nodes") && r.TasksPerNode > 0 {
		r.Tasks = 0
	}
	if o.Inherited("nodes") && r.Distribution.Pack {
		r.MinNodes = 1
	}
	gres := []string{"gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "tres-per-task"}
	if o.NoGres() || o.Typed("gpus") || o.Typed("gres") || o.Typed("gpus-per-node") || o.Typed("gpus-per-task") {
		for _, name := range gres {
			if o.Inherited(name) {
				o.Forget(name)
			}
		}
	}
}

func (s *session) testOnly() error {
	spec := s.o.Spec
	spec.IO = model.IO{}
	return s.o.Forecast(&wire.Submit{Spec: spec})
}

// stepSpec returns what to ask of the job: all of it, if it is own.
func (s *session) stepSpec(own *model.Job) model.StepSpec {
	o := s.o
	spec := model.StepSpec{
		Name: o.Spec.Name, Resources: o.Spec.Resources, TimeLimit: o.Spec.TimeLimit, Relative: o.Step.Relative,
		Overlap: o.Step.Overlap, ExternalLauncher: o.Step.Launcher, NoGres: o.NoGres(), SubmitLine: o.Spec.SubmitLine,
	}
	r := &spec.Resources
	implied := r.CPUsPerTask > 0 || r.CPUsPerGPU > 0 || o.Typed("threads-per-core") || own == nil && r.Exclusive != model.ExclusiveNone
	spec.Exact = o.Step.Exact || implied && !o.Given("whole")
	if own != nil {
		r.MinNodes, r.MaxNodes, r.NodeList, r.Exclude = len(own.Shares), len(own.Shares), "", ""
		r.Memory, spec.TimeLimit = model.Memory{}, 0
	} else if r.TasksPerNode > 0 && r.MaxNodes > 0 && r.Tasks > r.TasksPerNode*r.MaxNodes {
		s.c.Warnf("can't honor --ntasks-per-node set to %d which doesn't match the requested tasks %d with the "+
			"maximum number of requested nodes %d. Ignoring --ntasks-per-node.", r.TasksPerNode, r.Tasks, r.MaxNodes)
		r.TasksPerNode = 0
	}
	return spec
}

// launch describes the step's tasks to their nodes.
func (s *session) launch(spec model.StepSpec) (*wire.Launch, error) {
	o := s.o
	env := o.Exported()
	if s.ownsJob() {
		o.DescribeJob(&env)
	} else if o.Typed("job-name") {
		env.Set("SLURM_JOB_NAME", o.Spec.Name)
	}
	if o.Step.Label {
		env.Set("SLURM_LABELIO", "1")
	}
	launch := &wire.Launch{
		Argv: slices.Clone(s.argv), WorkDir: o.Spec.WorkDir, Process: o.Spec.Process, Spec: spec,
		OwnJob: s.ownsJob(), Label: o.Step.Label, PreserveEnv: o.Step.PreserveEnv,
		Terminal: s.window(), Unbuffered: o.Step.Unbuffered,
		TaskProlog: s.taskHook(o.Step.TaskProlog), TaskEpilog: s.taskHook(o.Step.TaskEpilog),
	}
	if strings.HasPrefix(s.argv[0], ".") {
		launch.Argv[0] = joboptions.Absolute(o.Spec.WorkDir, s.argv[0])
	}
	var err error
	launch.Env, err = env.Encode()
	return launch, err
}

// runStep makes a step, runs its tasks, and returns when the step has been released. It calls ended once, as soon
// as the outcome is known.
func (s *session) runStep(job model.JobRef, spec model.StepSpec, ended func(outcome)) error {
	failed := outcome{exit: model.ExitStatus{Code: 1}}
	launch, err := s.launch(spec)
	if err != nil {
		ended(failed)
		return err
	}
	lease, event, err := s.createStep(job, spec)
	if err != nil {
		ended(failed)
		return err
	}
	defer lease.close()
	defer s.await(lease.done)
	step, err := s.newStep(event, launch)
	var giveBack func()
	if err == nil {
		step.hook(cmp.Or(s.o.Step.Prolog, event.Prolog), "prolog_srun")
		giveBack, err = step.takeTerminal()
	}
	if err != nil {
		lease.finish(nil)
		ended(failed)
		return err
	}
	step.run(lease.done)
	giveBack()
	step.hook(cmp.Or(s.o.Step.Epilog, event.Epilog), "epilog_srun")
	if step.lost {
		lease.finish(nil)
	}
	ended(step.outcome)
	return cli.Status(step.outcome.exit.Shell())
}

// notef prints news that --quiet hides.
func (s *session) notef(format string, args ...any) {
	if !s.o.Quiet {
		s.c.Infof("%s", fmt.Sprintf(format, args...))
	}
}
