package srun_test

import (
	"testing"

	"cluster/runtime/local/localtest"
)

// gate is shell code that waits until the file "go" exists.
const gate = "until [ -e go ]; do sleep 0.02; done"

// start runs srun in the background. It leaves its process ID, errors and status in files named after it.
func start(c *localtest.Cluster, name, args string) {
	c.Run("(set +e; srun " + args + " 2>" + name + ".err & echo $! >" + name + ".pid; wait $!; echo $? >" + name +
		".status) >" + name + ".out 2>&1 &")
	c.Await("test -s "+name+".pid", "")
}

func TestStreamsLoseAndRepeatNothingWhenDaemonsDie(t *testing.T) {
	c := localtest.Start(t, "")
	// The reader stalls between parts, so each daemon dies with both directions full and unacknowledged.
	c.Run(`(seq 1000000 | srun -N2 -l cat 2>err | {
		for part in 1 2 3 4; do
			dd bs=64k count=30 iflag=fullblock 2>/dev/null; touch read$part
			until [ -e go$part ]; do sleep 0.02; done
		done; cat; } >out; touch done) >/dev/null 2>&1 &`)
	for i, daemon := range []string{"relay", "node-n1", "controller", "node-n2"} {
		part := string(rune('1' + i))
		c.Await("test -e read"+part, "")
		c.Kill(daemon)
		c.Run("touch go" + part)
	}
	c.Await("test -e done", "")
	sum := c.Run("seq 1000000 | cksum")
	c.Expect("for rank in 0 1; do sed -n \"s/^$rank: //p\" out | cksum; done; wc -l <out; cat err", sum+"\n"+sum+"\n2000000")
	c.Await("sacct -nP -o JobID,State", "1|COMPLETED\n1.0|COMPLETED")
}

func TestWaitingOutlivesTheController(t *testing.T) {
	c := localtest.Start(t, "")
	start(c, "first", "-w n1 --exclusive sh -c 'touch up; "+gate+"'")
	c.Await("test -e up", "")
	start(c, "job", "-w n1 echo next job")
	c.Await("cat job.err", "srun: job 2 queued and waiting for resources")
	c.Kill("controller")
	c.Kill("relay")
	c.Run("touch go")
	c.Await("cat first.status job.status job.out", "0\n0\nnext job")
	c.Await("sacct -nXP -o JobID,State", "1|COMPLETED\n2|COMPLETED")
}

func TestAWaitingStepIsMadeOnce(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run(`sbatch -o out --wrap "srun sh -c 'touch up; ` + gate + `' & until [ -e up ]; do sleep 0.02; done
		srun -I true || touch busy; srun echo second; wait"`)
	c.Await("test -e busy", "")
	c.Kill("controller")
	c.Run("touch go")
	c.Await("sacct -nP -o JobID,State", "1|COMPLETED\n1.batch|COMPLETED\n1.0|COMPLETED\n1.1|COMPLETED")
	c.Expect("cat out", "srun: error: Unable to create step for job 1: Requested nodes are busy\nsecond")
}

func TestSignals(t *testing.T) {
	c := localtest.Start(t, "")
	for _, test := range []struct{ name, options, signal, status, state string }{
		{"term", "", "TERM", "137", "CANCELLED"},
		{"kill", "", "KILL", "137", "CANCELLED"},
		{"usr1", "", "USR1", "7", "FAILED"},
		{"int", "-X", "INT", "130", "FAILED"},
	} {
		start(c, test.name, "-J "+test.name+" "+test.options+" sh -c 'trap \"exit 7\" USR1; echo $$ >task; "+gate+"'")
		c.Await("test -s task", "")
		c.Run("kill -" + test.signal + " $(cat " + test.name + ".pid)")
		c.Await("cat "+test.name+".status; squeue -h -t all -o %T -n "+test.name, test.status+"\n"+test.state)
		c.Await("test ! -e /proc/$(cat task) && rm task", "")
	}
}

func TestOneInterruptOnlyReports(t *testing.T) {
	c := localtest.Start(t, "")
	start(c, "srun", "-n2 sh -c 'touch up; "+gate+"'")
	c.Await("test -e up", "")
	c.Run("kill -INT $(cat srun.pid)")
	c.Await("cat srun.err", "srun: interrupt (one more within 1 sec to abort)\nsrun: StepId=1.0 tasks 0-1: running")
	c.Run("touch go")
	c.Await("cat srun.status", "0")
}

func TestTasksCleanUpWhenTheirJobIsCancelled(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run(`echo 'trap "touch told$SLURM_PROCID; ` + gate + `; touch saved$SLURM_PROCID; exit" TERM
		touch up$SLURM_PROCID; while :; do sleep 0.02; done' >task.sh
		sbatch -N2 -o out --wrap 'trap : TERM; srun sh task.sh'`)
	c.Await("ls up0 up1 >/dev/null", "")
	c.Run("scancel 1")
	c.Await("ls told0 told1 >/dev/null; grep -c aborted out", "1")
	c.Run("touch go")
	c.Await("ls saved*", "saved0\nsaved1")
}

func TestFailedTasks(t *testing.T) {
	c := localtest.Start(t, "")
	const oneFails = `sh -c '[ $SLURM_PROCID = 1 ] && exit 3; exec sleep 600' 2>err || echo $?; `
	c.Expect("srun -N2 -K "+oneFails+"grep -c 'n2: task 1: Exited with exit code 3' err", "143\n1")
	c.Expect("srun -N2 -W1 "+oneFails+"grep -c 'First task exited 1s ago' err", "137\n1")
	c.Expect("srun -o /dev/full echo lost 2>&1 || echo $?", "srun: error: Could not write all of the output: No space left on device\n1")
}

func TestFilesAndChosenTasks(t *testing.T) {
	c := localtest.Start(t, "")
	c.Expect("echo in | srun -n2 -i 1 -l cat", "1: in")
	c.Expect("srun -n2 -o 1 -l sh -c 'echo out; echo err >&2' 2>err; cat err", "1: out\n1: err")
	c.Expect("srun -o logs/%j sh -c 'echo out; echo err >&2'; sort logs/3", "err\nout")
	c.Expect("srun -N2 -l -o %N printenv SLURM_PROCID; cat n1 n2", "0: 0\n1: 1")
	c.Expect("ulimit -Sn 333; srun sh -c 'ulimit -Sn'", "333")
}
