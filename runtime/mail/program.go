package mail

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"cluster/runtime/filepattern"
	"cluster/runtime/model"
)

// sendByProgram runs MailProg as Slurm does. A failure is final, since the program may have sent the mail.
func (n *notice) sendByProgram(ctx context.Context, recipients []string) error {
	program := exec.CommandContext(ctx, n.settings.MailProg, "-s", n.subject(), strings.Join(recipients, ","))
	var output firstBytes
	program.Dir, program.Env, program.Stdout, program.Stderr = "/", n.environment(), &output, &output
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGKILL) }
	program.WaitDelay = time.Second // mail(1) may leave sendmail running, with the pipe open
	if err := program.Run(); err != nil && (program.ProcessState == nil || !program.ProcessState.Success()) {
		return fmt.Errorf("run MailProg %s: %w: %s", n.settings.MailProg, err, output)
	}
	return nil
}

// firstBytes keeps enough of a program's output for a log line.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 500-len(*b))]...)
	return len(p), nil
}

// variables is an environment under construction.
type variables []string

// add sets SLURM_name, unless the value is empty.
func (v *variables) add(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		*v = append(*v, "SLURM_"+name+"="+text)
	}
}

// environment gives the variables that Slurm gives MailProg.
func (n *notice) environment() []string {
	env := variables{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	env.add("CLUSTER_NAME", n.settings.ClusterName)
	env.add("JOB_MAIL_TYPE", n.eventName())
	env.addJob(&n.job)
	if n.event == model.MailBegin {
		env.add("JOB_QUEUED_TIME", n.queuedTime())
	} else if n.event != model.MailInvalidDepend {
		env.add("JOB_RUN_TIME", n.runTime())
	}
	if !n.ended() {
		return env
	}
	env.add("JOB_DERIVED_EC", waitStatus(n.job.DerivedExit))
	env.add("JOB_EXIT_CODE", waitStatus(n.job.Exit))
	env.add("JOB_EXIT_CODE2", n.job.Exit)
	if n.wholeArray() && n.array.MaxSignal != 0 {
		env.add("JOB_TERM_SIGNAL_MAX", n.array.MaxSignal)
		return env
	}
	env.add("JOB_EXIT_CODE_MAX", n.array.MaxCode)
	if n.wholeArray() {
		env.add("JOB_EXIT_CODE_MIN", n.array.MinCode)
	}
	return env
}

// waitStatus gives a status as wait(2) encodes it.
func waitStatus(status model.ExitStatus) int { return int(status.Code)<<8 | int(status.Signal) }

func (v *variables) addJob(job *model.Job) {
	v.add("JOBID", job.ID)
	v.add("JOB_ID", job.ID)
	v.add("JOB_NAME", job.Spec.Name)
	v.add("JOB_STATE", job.State)
	v.add("JOB_USER", job.Owner.User)
	v.add("JOB_UID", job.Owner.UID)
	v.add("JOB_GROUP", job.Owner.Group)
	v.add("JOB_GID", job.Owner.GID)
	v.add("JOB_ACCOUNT", job.Spec.Account)
	v.add("JOB_PARTITION", job.Partition)
	v.add("JOB_COMMENT", job.Spec.Comment)
	v.add("JOB_CONSTRAINTS", job.Spec.Resources.Constraint)
	v.add("JOB_LICENSES", job.Spec.Licenses)
	v.add("JOB_NODELIST", job.NodeList)
	v.add("JOB_RESTART_COUNT", job.Restarts)
	v.add("JOB_START_TIME", job.Started)
	v.add("JOB_END_TIME", job.Ended)
	v.add("JOB_WORK_DIR", job.Spec.WorkDir)
	if len(job.Shares) > 0 {
		v.add("JOB_NUM_NODES", len(job.Shares))
	}
	if job.Spec.Batch {
		v.add("JOB_STDIN", filepattern.BatchIO(job).Stdin)
		v.add("JOB_STDOUT", job.Spec.IO.Stdout)
		v.add("JOB_STDERR", job.Spec.IO.Stderr)
	}
	if array := job.Array; array != nil {
		v.add("ARRAY_JOB_ID", array.ID)
		v.add("ARRAY_TASK_ID", array.Task)
		v.add("ARRAY_TASK_COUNT", array.Count)
		v.add("ARRAY_TASK_MIN", array.Min)
		v.add("ARRAY_TASK_MAX", array.Max)
		v.add("ARRAY_TASK_STEP", array.Step)
	}
}
