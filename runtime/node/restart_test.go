package node_test

import (
	"syscall"
	"testing"

	"cluster/runtime/local/localtest"
)

const nodeDaemon = "node-n1"

func (c cluster) signal(pid int, signal syscall.Signal) {
	c.t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		c.t.Fatal(err)
	}
}

// whileDaemonIsLost runs during with the node's daemon stopped, and then kills the daemon.
func (c cluster) whileDaemonIsLost(during func()) {
	c.t.Helper()
	pid, err := localtest.ReadPid(c.Dir.PidFile(nodeDaemon))
	if err != nil {
		c.t.Fatal(err)
	}
	c.signal(pid, syscall.SIGSTOP)
	defer c.Kill(nodeDaemon)
	during()
}

func TestRestart(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.run("a job runs on, once, and can be controlled", func(c cluster) {
		job := c.submit("", `echo begun; trap 'srun echo step; exit 7' USR1; echo $$ >pid; while :; do sleep 0.02 & wait; done`)
		c.pidIn("pid")
		c.Kill(nodeDaemon)
		c.Run("srun -w n1 true; scancel -b -s USR1 " + job)
		c.awaitEnd(job, "FAILED 7:0")
		c.Expect("cat out", "begun\nstep")
	})
	c.run("a result waits for the next daemon", func(c cluster) {
		job := c.submit("", "echo begun; echo $$ >pid; "+gate+"; exit 3")
		pid := c.pidIn("pid")
		c.whileDaemonIsLost(func() {
			c.Run("touch go")
			c.awaitState(pid, "")
		})
		c.awaitEnd(job, "FAILED 3:0")
		c.Expect("cat out", "begun")
	})
	c.run("input and output resume with no gap or repeat", func(c cluster) {
		// The reader stalls twice, so that data is under way in both directions when a daemon dies.
		c.Run(`seq 2000000 >want
			(srun -w n1 cat <want | for part in 1 2 3; do
				head -c 3000000 >>got; touch stalled$part
				until [ -e go$part ]; do sleep 0.02; done; [ $part != 3 ] || cat >>got
			done; touch done) >log 2>&1 &`)
		for _, part := range [][2]string{{"1", nodeDaemon}, {"2", "relay"}, {"3", nodeDaemon}} {
			c.Await("test -e stalled"+part[0], "")
			c.Kill(part[1])
			c.Run("touch go" + part[0])
		}
		c.Await("test -e done", "")
		c.Expect("cmp want got; cat log", "")
	})
	for name, lose := range map[string]func(cluster, func()){
		"a lost shepherd fails its job":       func(_ cluster, kill func()) { kill() },
		"so does one lost without the daemon": cluster.whileDaemonIsLost,
	} {
		c.run(name, func(c cluster) {
			job := c.submit("", "sleep 600 & echo $! >child; echo $PPID >shepherd; wait")
			shepherd := c.pidIn("shepherd")
			lose(c, func() { c.signal(shepherd, syscall.SIGKILL) })
			c.Await("squeue -h -t all -o %T -j "+job, "NODE_FAIL")
			c.expectGone(c.pidIn("child"))
		})
	}
	c.run("the spool is empty afterwards", func(c cluster) {
		c.Await("find '"+string(c.Dir)+"' -path '*/slurmd/*' -type f", "")
	})
}

func TestStoppingLeavesNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.submit("", `trap '' TERM; echo $PPID >shepherd; setsid sleep 600 & echo $! >stray; srun sh -c 'echo $$ >task; exec sleep 600'`)
	pids := []int{c.pidIn("shepherd"), c.pidIn("stray"), c.pidIn("task")}
	c.Stop()
	for _, pid := range pids {
		c.expectGone(pid)
	}
}
