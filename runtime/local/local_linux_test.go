package local_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cluster/runtime/local/localtest"
)

// run runs cluster local to its end.
func run(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	process := exec.Command(localtest.Program(t), append([]string{"local"}, args...)...)
	process.Dir = t.TempDir()
	data, err := process.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(data), process.ProcessState.ExitCode()
}

func TestPassesOnOnlyTheCommandsOutputAndStatus(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	if output, status := run(t, "--", "sh", "-c", "sinfo -h -o '%N %T'; exit 7"); output != "n[1-4] idle\n" || status != 7 {
		t.Errorf("got %q and status %d", output, status)
	}
	if output, status := run(t, "no-such-program"); !strings.Contains(output, "no-such-program: command not found") || status != 127 {
		t.Errorf("got %q and status %d", output, status)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestNamesTheLineOfABadConfiguration(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "my.conf")
	if err := os.WriteFile(conf, []byte("# comment\nNodeName=n1 Cpu=4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, status := run(t, "--conf", conf, "true"); !strings.Contains(output, `my.conf:2: unknown key "Cpu"; did you mean CPUs?`) || status != 125 {
		t.Errorf("got %q and status %d", output, status)
	}
}

func TestRefusesASecondRunOnOneFolder(t *testing.T) {
	c := localtest.Start(t, "")
	if output, status := run(t, "--dir", string(c.Dir), "true"); !strings.Contains(output, "already running") || status != 125 {
		t.Errorf("got %q and status %d", output, status)
	}
	c.Expect("srun echo unharmed", "unharmed")
}

func TestResumesItsFolder(t *testing.T) {
	c := localtest.Start(t, "NodeName=x[1-3]\nPartitionName=p Nodes=ALL Default=YES")
	c.Run("sbatch --wait --wrap true; sbatch --hold --wrap 'echo later'; scontrol update NodeName=x3 State=DRAIN Reason=mine")
	c.Stop()
	c.Resume()
	c.Expect("sinfo -h -N -o '%N %T'", "x1 idle\nx2 idle\nx3 drained")
	c.Expect("sacct -nXP -j 1 -o State; squeue -h -o '%i %r'", "COMPLETED\n2 JobHeldUser")
	c.Expect("scontrol release 2; sbatch --parsable --wait -d afterok:2 --wrap true; cat slurm-2.out", "3\nlater")
}

// processesWith lists the processes whose command line or environment holds marker.
func processesWith(marker string) (found []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		commandLine, _ := os.ReadFile(folder + "/cmdline")
		environment, _ := os.ReadFile(folder + "/environ")
		if strings.Contains(string(commandLine)+string(environment), marker) {
			found = append(found, fmt.Sprintf("%s %q", folder, commandLine))
		}
	}
	return found
}

func TestLeavesNoProcess(t *testing.T) {
	// A job that ignores SIGTERM, with a step and a process in a session of its own, and another such outside any job.
	const script = `sbatch -Q -N2 --wrap 'trap "" TERM; setsid sleep 600 & srun sh -c "touch started; exec sleep 600"'
		setsid sleep 600 &
		until [ -e started ]; do sleep 0.02; done
		touch ready
		until [ -e go ]; do sleep 0.02; done`
	for name, signal := range map[string]syscall.Signal{"the command ends": 0, "SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGHUP": syscall.SIGHUP} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			process := exec.Command("env", "--default-signal", localtest.Program(t), "local", "--dir", dir, "sh", "-c", script)
			process.Dir, process.SysProcAttr = dir, &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
			if err := process.Start(); err != nil {
				t.Fatal(err)
			}
			localtest.Eventually(t, func() error { _, err := os.Stat(filepath.Join(dir, "ready")); return err })
			if running := processesWith(dir); len(running) < 12 {
				t.Errorf("the test sees too few of the cluster's processes: %q", running)
			}
			want, err := 128+int(signal), process.Process.Signal(signal)
			if signal == 0 {
				want, err = 0, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600)
			}
			if waitErr := process.Wait(); err != nil || process.ProcessState.ExitCode() != want {
				t.Errorf("ended with %v, %v; want status %d", err, waitErr, want)
			}
			if left := processesWith(dir); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
		})
	}
}
