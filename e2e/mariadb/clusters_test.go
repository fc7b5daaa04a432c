//go:build e2e

package mariadb

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"cluster/runtime/dbd/login"
	"cluster/runtime/local"
	"cluster/runtime/paths"
)

// cluster is a running `cluster local`.
type cluster struct {
	t    *testing.T
	env  []string
	stop func()
}

func startCluster(t *testing.T, name string, dir local.Dir) *cluster {
	conf := filepath.Join(t.TempDir(), "slurm.conf")
	text := "ClusterName=" + name + "\nNodeName=n1 CPUs=4 RealMemory=4000\nDefMemPerCPU=100\nPartitionName=p Nodes=ALL Default=YES\n"
	check(t, os.WriteFile(conf, []byte(text), 0o644))
	process := exec.Command("../../bin/cluster", "local", "--conf", conf, "--dir", string(dir), "--",
		"sh", "-c", `env | grep -E '^(PATH|`+paths.SocketVariable+`)='; cat`)
	process.Stderr = os.Stderr
	stdin, err := process.StdinPipe()
	check(t, err)
	stdout, err := process.StdoutPipe()
	check(t, err)
	check(t, process.Start())
	c := &cluster{t: t, stop: sync.OnceFunc(func() { _, _ = stdin.Close(), process.Wait() })}
	t.Cleanup(c.stop)
	for lines := bufio.NewScanner(stdout); len(c.env) < 2; c.env = append(c.env, lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("the cluster %s did not start", name)
		}
	}
	return c
}

func (c *cluster) try(script string) (string, error) {
	shell := exec.Command("sh", "-ec", script)
	shell.Env, shell.Dir = c.env, c.t.TempDir()
	output, err := shell.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " "), err
}

func (c *cluster) run(script string) string {
	output, err := c.try(script)
	check(c.t, err)
	return output
}

func (c *cluster) awaitOutput(script, want string) {
	await(c.t, want, func() error {
		got, err := c.try(script)
		if err == nil && got != want {
			return fmt.Errorf("%s gives %s", script, got)
		}
		return err
	})
}

// onMariaDB runs a job on SQLite, and then starts the cluster again on MariaDB.
func onMariaDB(t *testing.T, name string, as *login.Login) (*cluster, local.Dir) {
	dir := local.Dir(t.TempDir())
	before := startCluster(t, name, dir)
	before.run("sbatch -W -J before --wrap 'sleep 1'; sacct")
	before.stop()
	check(t, os.WriteFile(dir.Head().DbdLogin(), as.Format(), 0o400))
	return startCluster(t, name, dir), dir
}

func TestTwoClustersShareADatabaseThroughItsCrash(t *testing.T) {
	s := newServer(t)
	as := s.newDatabase(t)
	north, dir := onMariaDB(t, "north", as)
	south, _ := onMariaDB(t, "south", as)
	const all = "sacct -nPD -S now-1hour -M all -o cluster,jobid,jobname,state"
	moved := func(name string) string { return name + "|1|before|COMPLETED " + name + "|1.batch|batch|COMPLETED" }
	south.awaitOutput(all, moved("north")+" "+moved("south"))

	s.crash()
	north.run("sbatch -W -J during --wrap true")
	if output, err := north.try("sacct"); err == nil {
		t.Errorf("without its database, sacct gives %s", output)
	}
	s.start()
	south.awaitOutput(all, moved("north")+" north|2|during|COMPLETED north|2.batch|batch|COMPLETED "+moved("south"))

	used := north.run("sacct -nPX -S now-1hour -M south -o cputimeraw")
	reported := north.run("sreport -nP -t seconds -M south cluster utilization start=now-2hours end=now+1hour format=cluster,allocated")
	if used == "0" || reported != "south|"+used {
		t.Errorf("sacct has %s seconds, and sreport %s", used, reported)
	}
	log, err := os.ReadFile(dir.LogFile("dbd"))
	if err != nil || strings.Contains(string(log)+north.run("scontrol show config"), password[:6]) {
		t.Errorf("the password shows: %v\n%s", err, log)
	}
}
