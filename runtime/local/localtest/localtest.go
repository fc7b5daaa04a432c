// Package localtest gives a test a running local cluster, built from this source tree. It needs no root.
package localtest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"cluster/runtime/local"
)

// patience bounds every wait. It is far above what a busy machine needs.
const patience = time.Minute

// Cluster is a local cluster, which may be stopped and started again.
type Cluster struct {
	// Dir holds its state and logs.
	Dir local.Dir
	// Work is the folder in which scripts run.
	Work string

	t    testing.TB
	args []string
	env  []string
	stop func()
}

// Start starts a cluster that lasts until the test ends. An empty slurmConf gives the default four nodes.
func Start(t testing.TB, slurmConf string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, Dir: local.Dir(t.TempDir()), Work: t.TempDir(), stop: func() {}}
	c.args = []string{"local", "--dir", string(c.Dir)}
	if slurmConf != "" {
		path := filepath.Join(t.TempDir(), "slurm.conf")
		c.must(os.WriteFile(path, []byte(slurmConf), 0o644))
		c.args = append(c.args, "--conf", path)
	}
	t.Cleanup(func() { c.Stop(); c.showLogs() })
	c.Resume()
	return c
}

// Resume starts a cluster that was stopped.
func (c *Cluster) Resume() {
	c.t.Helper()
	// The command reports its environment, and holds the cluster until its input ends, as it does if the test dies.
	process := exec.Command(Program(c.t), append(c.args, "--", "sh", "-c", `env -0; printf '\0'; cat`)...)
	var stderr strings.Builder
	process.Stderr = &stderr
	hold, inErr := process.StdinPipe()
	report, outErr := process.StdoutPipe()
	c.must(errors.Join(inErr, outErr))
	c.must(process.Start())
	c.stop = sync.OnceFunc(func() {
		hold.Close()
		if err := process.Wait(); err != nil {
			c.t.Errorf("cluster local: %v\n%s", err, &stderr)
		}
	})
	var err error
	c.env, err = readEnvironment(report)
	c.must(err)
}

func readEnvironment(r io.Reader) (env []string, err error) {
	for entries := bufio.NewReader(r); ; {
		entry, err := entries.ReadString(0)
		if err != nil {
			return nil, fmt.Errorf("the cluster did not start: %w", err)
		}
		if entry == "\x00" {
			return env, nil
		}
		env = append(env, strings.TrimSuffix(entry, "\x00"))
	}
}

// For returns the same cluster for a subtest, with a Work folder of its own.
func (c *Cluster) For(t testing.TB) *Cluster {
	sub := *c
	sub.t, sub.Work = t, t.TempDir()
	return &sub
}

// Stop ends the cluster and waits for that.
func (c *Cluster) Stop() { c.stop() }

// Command returns a shell that will run a script with the cluster's commands on PATH.
func (c *Cluster) Command(ctx context.Context, script string) *exec.Cmd {
	shell := exec.CommandContext(ctx, "sh", "-ec", script)
	shell.Dir, shell.Env = c.Work, append(c.env[:len(c.env):len(c.env)], "PWD="+c.Work)
	return shell
}

// Try runs a shell script with the cluster's commands on PATH, and returns its output less the last newline.
// The error holds its standard error.
func (c *Cluster) Try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	shell := c.Command(ctx, script)
	var stderr strings.Builder
	shell.Stderr = &stderr
	shell.WaitDelay = time.Second
	output, err := shell.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// Run is Try for a script that must succeed.
func (c *Cluster) Run(script string) string {
	c.t.Helper()
	output, err := c.Try(script)
	c.must(err)
	return output
}

// Expect runs a script once, and checks its output.
func (c *Cluster) Expect(script, want string) {
	c.t.Helper()
	if got := c.Run(script); got != want {
		c.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

// Await runs a script until it succeeds with the output wanted.
func (c *Cluster) Await(script, want string) {
	c.t.Helper()
	Eventually(c.t, func() error {
		got, err := c.Try(script)
		if err == nil && got != want {
			err = fmt.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
		return err
	})
}

// Kill sends SIGKILL to a daemon, named as in local.Dir, and waits until another has taken its place.
func (c *Cluster) Kill(daemon string) {
	c.t.Helper()
	old, err := ReadPid(c.Dir.PidFile(daemon))
	c.must(err)
	c.must(syscall.Kill(old, syscall.SIGKILL))
	Eventually(c.t, func() error {
		pid, err := ReadPid(c.Dir.PidFile(daemon))
		if pid == old {
			return fmt.Errorf("%s has not been restarted", daemon)
		}
		return err
	})
}

// ReadPid reads a file that holds a process ID.
func ReadPid(path string) (int, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(data)))
}

// Eventually polls until check returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) showLogs() {
	if !c.t.Failed() {
		return
	}
	logs, _ := filepath.Glob(c.Dir.LogFile("*"))
	for _, path := range logs {
		data, _ := os.ReadFile(path)
		c.t.Logf("%s ends:\n%s", filepath.Base(path), data[max(len(data)-2000, 0):])
	}
}
