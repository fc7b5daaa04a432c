// Package sbatch is the command that submits a script as a job.
package sbatch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cluster/runtime/client"
	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/joboptions"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// Main runs the command and returns its exit status.
func Main(c *cli.Command) int { return c.Exit(cli.WithStatus(joboptions.ErrorStatus(c), run(c))) }

// Manual describes the command.
func Manual() cli.Manual { return cli.Manual{Options: joboptions.Table(joboptions.Sbatch).Describe()} }

func run(c *cli.Command) error {
	const failed = "Batch job submission failed"
	o, request, err := prepare(c)
	if err != nil {
		return err
	}
	if _, err := c.CheckClusters(o.Clusters); errors.Is(err, cli.ErrNoCluster) {
		return cli.Status(joboptions.ErrorStatus(c))
	} else if err != nil {
		return err
	}
	if err := o.CheckEmpty(); err != nil {
		return joboptions.Refused(failed, err)
	}
	if o.TestOnly {
		return o.Forecast(request)
	}
	var reply wire.Submitted
	if err := c.Client.Call(request, &reply); errors.Is(err, client.ErrUncertain) {
		// Programs submit again on some of Slurm's texts for a lost connection, so this has none of them.
		return errors.New("The controller stopped answering after the job was sent: it may or may not have been taken. " +
			"Look for it with squeue before you submit it again.")
	} else if err != nil {
		return joboptions.Refused(failed, err)
	}
	if _, err := io.WriteString(c.Stdout, announcement(o, &reply)); err != nil {
		return fmt.Errorf("job %s was submitted, but: %w", reply.ID, err)
	}
	if o.Batch.Wait {
		return wait(c, reply.ID)
	}
	return nil
}

// prepare turns the command line, the environment and the script into a request.
func prepare(c *cli.Command) (*joboptions.Options, *wire.Submit, error) {
	o := joboptions.New(c, joboptions.Sbatch)
	operands, err := parse(o, c.Args)
	if err != nil {
		return nil, nil, err
	}
	script, err := load(c, o, operands)
	if err != nil {
		return nil, nil, err
	}
	// The command line names the script, but overrides the script's options: so it is read a second time.
	directives, err := readDirectives(c, script)
	if err == nil && directives.any() {
		ignorePBS := o.Batch.IgnorePBS
		o = o.Again()
		if err = directives.apply(c, o, ignorePBS); err == nil {
			_, err = parse(o, c.Args)
		}
	}
	if err == nil {
		err = o.Settle()
	}
	if err != nil {
		return nil, nil, err
	}
	request := &wire.Submit{Payload: model.Payload{Script: script.text}, As: owner(o.Batch.As)}
	if request.Payload.Env, err = environment(o); err != nil {
		return nil, nil, err
	}
	request.Spec = o.Spec
	request.Spec.Batch = true
	if !o.Given("job-name") {
		request.Spec.Name = filepath.Base(script.name)
	}
	if len(operands) > 0 {
		request.Spec.Command, request.Spec.Args = script.path, operands[1:]
	}
	return o, request, nil
}

func parse(o *joboptions.Options, args []string) ([]string, error) {
	if err := o.ParseEnv(); err != nil {
		return nil, err
	}
	return o.ParseArgs(args)
}

func owner(as model.Owner) *wire.Caller {
	switch {
	case as.User != "":
		return &wire.Caller{UID: as.UID, GID: as.GID}
	case as.Group != "":
		return &wire.Caller{UID: model.UID(os.Getuid()), GID: as.GID}
	}
	return nil
}

// environment returns the job's variables, and records whether they go on top of the login environment.
func environment(o *joboptions.Options) ([]byte, error) {
	if !o.ExportsAll() && !strings.EqualFold(o.Export(), "NIL") {
		o.Spec.LoginEnv = true
	}
	var env joboptions.Environment
	if o.Batch.ExportFile == "" {
		env = o.Exported()
		if !o.ExportsAll() {
			env.Set("SLURM_EXPORT_ENV", o.Export())
		}
	} else if text, err := readExportFile(o.Batch.ExportFile); err == nil {
		env = strings.Split(string(bytes.TrimSuffix(text, []byte{0})), "\x00")
	} else if errors.Is(err, joboptions.ErrTooLarge) {
		return nil, fmt.Errorf("Could not read user environment file %s: %w", o.Batch.ExportFile, err)
	} else {
		return nil, fmt.Errorf("Could not open user environment file %s", o.Batch.ExportFile)
	}
	if o.Spec.LoginEnv {
		env.Set("SLURM_GET_USER_ENV", "1")
	}
	o.DescribeJob(&env)
	return env.Encode()
}

// readExportFile reads a file, or the descriptor that a number above 2 stands for.
func readExportFile(name string) ([]byte, error) {
	if fd, err := strconv.ParseUint(name, 10, 31); err == nil && fd > 2 {
		file := os.NewFile(uintptr(fd), name)
		defer file.Close()
		return joboptions.ReadAll(file, model.MaxEnvBytes)
	}
	return joboptions.ReadFile(name, model.MaxEnvBytes)
}

func announcement(o *joboptions.Options, job *wire.Submitted) string {
	before, cluster := "Submitted batch job ", " on cluster "+job.Cluster
	if o.Quiet {
		return ""
	} else if o.Batch.Parsable {
		before, cluster = "", ";"+job.Cluster
	}
	if o.Clusters == "" {
		cluster = ""
	}
	return before + job.ID.String() + cluster + "\n"
}

// wait ends with the job's exit status, which as in Slurm is 0 for one cancelled before it started. It outlasts
// any absence of the controller, as the job does.
func wait(c *cli.Command, id model.JobID) error {
	for {
		var end wire.JobEnded
		switch err := c.Client.Call(&wire.WaitJob{ID: id}, &end); {
		case model.CodeOf(err) == model.CodeUnavailable:
			c.Errorf("Currently unable to load job state information, retrying: %s", model.CodeUnavailable)
		case err != nil:
			return fmt.Errorf("Job %s no longer found and exit code not found: %w", id, err)
		case end.Exit.Code == 0 && (end.Exit.Signal != 0 || end.State != model.Completed && end.State != model.Cancelled):
			return cli.Status(1)
		default:
			return cli.Status(end.Exit.Code)
		}
	}
}
