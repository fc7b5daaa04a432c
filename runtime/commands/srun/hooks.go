package srun

import (
	"os"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
)

// hook runs srun's prolog or epilog, with the step's command line as its arguments.
func (s *step) hook(program, context string) {
	if isNone(program) {
		return
	}
	env := append(s.jobEnvironment(s.job, ""), "SLURM_SCRIPT_CONTEXT="+context, "SLURM_STEP_ID="+s.ID.String(), "SLURM_STEPID="+s.ID.String())
	block, err := joboptions.Environment(env).Encode()
	var process *os.Process
	if err == nil {
		process, err = os.StartProcess(program, append([]string{program}, s.argv...), &os.ProcAttr{
			Env: strings.Split(strings.TrimSuffix(string(block), "\x00"), "\x00"), Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		})
	}
	if err == nil {
		_, err = process.Wait()
	}
	if err != nil {
		s.c.Errorf("Could not run %s: %s", program, cli.Strerror(err))
	}
}

// taskHook returns the path of --task-prolog or --task-epilog for the nodes.
func (s *session) taskHook(program string) string {
	if isNone(program) {
		return ""
	}
	return joboptions.Absolute(s.o.SubmitDir, program)
}

func isNone(program string) bool { return program == "" || strings.EqualFold(program, "none") }
