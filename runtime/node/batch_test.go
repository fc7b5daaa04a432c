package node_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cluster/runtime/local/localtest"
)

const conf = `ClusterName=test
KillWait=1
DefMemPerCPU=500
NodeName=n[1-2] CPUs=8 RealMemory=8000
PartitionName=batch Nodes=n[1-2] Default=YES
`

// gate is shell code that waits for the file "go".
const gate = `until [ -e go ]; do sleep 0.02; done`

// cluster is a local cluster on which each subtest has a folder of its own.
type cluster struct {
	*localtest.Cluster
	t *testing.T
}

func (c cluster) run(name string, test func(c cluster)) {
	c.t.Run(name, func(t *testing.T) { test(cluster{c.For(t), t}) })
}

func start(t *testing.T) cluster { return cluster{localtest.Start(t, conf), t} }

// submit queues a script on n1, with its output in the file "out".
func (c cluster) submit(options, script string) (job string) {
	c.t.Helper()
	if err := os.WriteFile(filepath.Join(c.Work, "job.sh"), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		c.t.Fatal(err)
	}
	return c.Run("sbatch --parsable --no-requeue -w n1 -o out " + options + " job.sh")
}

func (c cluster) awaitEnd(job, want string) {
	c.t.Helper()
	c.Await("squeue -h -t all -j "+job+" -O state,exit_code | xargs", want)
}

// pidIn waits for a file with a process ID.
func (c cluster) pidIn(name string) (pid int) {
	c.t.Helper()
	localtest.Eventually(c.t, func() (err error) {
		pid, err = localtest.ReadPid(filepath.Join(c.Work, name))
		return err
	})
	return pid
}

// processState returns the letter of a process's state, or "" if it has ended.
func processState(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if _, rest, found := strings.Cut(string(stat), ") "); found && rest[0] != 'Z' {
		return rest[:1]
	}
	return ""
}

func (c cluster) expectGone(pid int) {
	c.t.Helper()
	if processState(pid) != "" {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		c.t.Errorf("process %d was left running", pid)
	}
}

func (c cluster) awaitState(pid int, want string) {
	c.t.Helper()
	localtest.Eventually(c.t, func() error {
		if got := processState(pid); got != want {
			return fmt.Errorf("process %d is in state %q, not %q", pid, got, want)
		}
		return nil
	})
}

func TestBatch(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.run("a script inherits only what it should", func(c cluster) {
		c.awaitEnd(c.submit("", `[ $SLURM_TASK_PID = $$ ] && echo own pid
			ls /proc/self/fd | xargs; grep -E '^Sig(Blk|Ign)' /proc/self/status | tr -d '\t0'; basename $0; echo last >>/dev/stderr`), "COMPLETED 0:0")
		c.Expect("cat out", "own pid\n0 1 2 3\nSigBlk:\nSigIgn:\nslurm_script\nlast")
	})
	c.run("a job's limits and umask do not reach the next", func(c cluster) {
		const job = `sbatch -QW -w n1 -o out --wrap 'umask; ulimit -St'; cat out`
		c.Expect("umask 077; ulimit -St 77; "+job, "0077\n77")
		c.Expect("umask 002; "+job, c.Run("echo 0002; ulimit -St"))
	})
	c.run("no process is left", func(c cluster) {
		job := c.submit("", `(setsid sh -c 'trap "" TERM; echo $$ >pid; exec sleep 600' &); until [ -s pid ]; do sleep 0.02; done`)
		c.awaitEnd(job, "COMPLETED 0:0")
		c.expectGone(c.pidIn("pid"))
	})
	c.run("a job that cannot start says why", func(c cluster) {
		job := c.Run("touch file; sbatch --parsable -o file/out --wrap true")
		c.Await("scontrol show job "+job+" | grep -o 'cannot open.*[^ ]'", "cannot open the output file "+c.Work+"/file/out: Not a directory")
	})
	c.run("a missing interpreter is named", func(c cluster) {
		c.Expect(`printf '#!/no/such -x\n' >bad; sbatch -QW -o out bad || echo $?; cat out`,
			"2\nslurmstepd: error: execve(): bad interpreter(/no/such): No such file or directory")
	})
	c.run("a job that hangs on its output file can be cancelled", func(c cluster) {
		c.Run("mkfifo out")
		job := c.submit("", "touch ran")
		c.Await("squeue -h -o %T -j "+job, "RUNNING")
		c.Await("scancel "+job+"; squeue -h -o %T -j "+job, "")
		c.Expect("sbatch -QW -w n1 -o next --wrap 'echo fine'; cat next; ls", "fine\njob.sh\nnext\nout")
	})
	c.run("commands work without an inherited environment", func(c cluster) {
		for _, export := range []string{"NONE", "NIL"} {
			c.Expect(`SECRET=1 sbatch -QW -o out --export=`+export+` --wrap 'srun /bin/echo "[$SECRET]"'; tail -n1 out`, "[]")
		}
	})
	c.run("time is up", testTimeLimit)
	c.run("processor time and memory are counted", func(c cluster) {
		job := c.submit("", "dd if=/dev/zero of=/dev/null bs=50M count=20")
		c.awaitEnd(job, "COMPLETED 0:0")
		c.Await(`sacct -nP -j `+job+`.batch -o MaxRSS,TotalCPU --units=M | awk -F'|' '{ print ($1+0 >= 50 && $1+0 < 70 && $2 != "00:00:00") }'`, "1")
	})
}

func testTimeLimit(c cluster) {
	job := c.submit("-t 1 --signal=B:USR1@57", `trap 'echo warned; touch warned' USR1; trap 'echo told to end' TERM; while :; do sleep 0.02 & wait; done`)
	c.Await("test -e warned", "")
	c.Run("scontrol update JobId=" + job + " EndTime=now+1")
	c.awaitEnd(job, "TIMEOUT 0:9")
	c.Expect(`sed 's/AT [^ ]*/AT NOW/' out | uniq`, "warned\nslurmstepd: error: *** JOB "+job+" ON n1 CANCELLED AT NOW DUE TO TIME LIMIT ***\ntold to end")
}

func TestSuspend(t *testing.T) {
	t.Parallel()
	c := start(t)
	job := c.submit("", `setsid sh -c 'echo $$ >stray; exec sleep 600' & srun sh -c 'echo $$ >task; exec sleep 600'`)
	stray, task := c.pidIn("stray"), c.pidIn("task")
	for _, change := range [][2]string{{"suspend", "T"}, {"resume", "S"}, {"suspend", "T"}} {
		c.Run("scontrol " + change[0] + " " + job)
		c.awaitState(stray, change[1])
		c.awaitState(task, change[1])
	}
	c.Await("scancel "+job+"; squeue -h -o %T -j "+job, "")
	c.expectGone(stray)
	c.expectGone(task)
}
