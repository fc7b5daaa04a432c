package local_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"cluster/runtime/local/localtest"
)

// gate is shell code with which a job waits until the file "go" exists.
const gate = "until [ -e go ]; do sleep 0.02; done"

func TestMultiNodeJobCompletes(t *testing.T) {
	c := localtest.Start(t, "")
	job := c.Run(`printf '%s\n' '#!/bin/sh' '#SBATCH -N3 -J three -o %x.out' 'echo $GREETING from $PWD as $(id -u)' \
		'srun printenv SLURMD_NODENAME | sort' | GREETING=hello sbatch --parsable --wait`)
	c.Expect("cat three.out", c.Run("echo hello from $PWD as $(id -u)")+"\nn1\nn2\nn3")
	c.Await("sacct -nP -o JobID,State,ExitCode,NNodes -j "+job, "1|COMPLETED|0:0|3\n1.batch|COMPLETED|0:0|1\n1.0|COMPLETED|0:0|3")
}

func TestSrunOutsideAJob(t *testing.T) {
	c := localtest.Start(t, "")
	c.Expect("echo in | srun -N2 -l cat | sort", "0: in\n1: in")
	c.Expect("srun sh -c 'exit 3' || echo $?", "3")
	c.Await("sacct -nXP -o State", "COMPLETED\nFAILED")
}

func TestCancellingAJobEndsItsProcessesAndStartsTheNext(t *testing.T) {
	c := localtest.Start(t, "NodeName=n1\nPartitionName=p Nodes=n1 Default=YES")
	c.Run(`sbatch --wrap 'setsid sleep 600 & echo $! >new; mv new pid; wait'; sbatch --wrap true`)
	c.Await("test -e pid; squeue -h -S i -o '%i %T %r'", "1 RUNNING None\n2 PENDING Resources")
	c.Run("scancel 1")
	c.Await("sacct -nXP -o State | cut -d' ' -f1", "CANCELLED\nCOMPLETED")
	if pid, err := localtest.ReadPid(filepath.Join(c.Work, "pid")); err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("process %d outlived its job (%v)", pid, err)
	}
}

func TestAcknowledgedJobsSurviveKillingTheController(t *testing.T) {
	c := localtest.Start(t, "")
	const submitters, kills, jobsBetweenKills = 4, 3, 40
	var group sync.WaitGroup
	for submitter := range submitters {
		group.Go(func() {
			loop := `i=0; until [ -e go ]; do i=$((i+1)); id=$(sbatch --parsable -H -J %[1]d-$i --wrap true); echo "$id %[1]d-$i" >>acknowledged; done`
			if _, err := c.Try(fmt.Sprintf(loop, submitter)); err != nil {
				t.Error(err)
			}
		})
	}
	defer group.Wait()
	for round := range kills + 1 {
		before := c.Run("touch acknowledged; wc -l <acknowledged")
		c.Await(fmt.Sprintf("test $(wc -l <acknowledged) -ge $((%s + %d))", before, jobsBetweenKills), "")
		if round < kills {
			c.Kill("controller")
		}
	}
	c.Run("touch go")
	group.Wait()
	// Each name was submitted once, so a lost job is a missing line and a doubled one an extra line.
	acknowledged := c.Run("sort acknowledged")
	c.Expect("squeue -h -o '%i %j' | sort", acknowledged)
	c.Await("sacct -nXP --delimiter=' ' -j $(cut -d' ' -f1 acknowledged | paste -sd,) -o JobID,JobName | sort", acknowledged)
}

func TestRunningJobSurvivesKillingEachDaemon(t *testing.T) {
	for _, daemon := range []string{"controller", "dbd", "relay", "node-n1", "node-n2"} {
		t.Run(daemon, func(t *testing.T) {
			c := localtest.Start(t, "")
			c.Run(`sbatch -N2 -o out --wrap "srun sh -c 'echo before; ` + gate + `; echo after'; srun echo next; exit 5"`)
			c.Await("cat out", "before\nbefore")
			c.Kill(daemon)
			c.Run("touch go")
			c.Await("sacct -nP -D -j 1 -o JobID,State,ExitCode", "1|FAILED|5:0\n1.batch|FAILED|5:0\n1.0|COMPLETED|0:0\n1.1|COMPLETED|0:0")
			if got := strings.Split(c.Run("cat out"), "\n"); !slices.Equal(got, []string{"before", "before", "after", "after", "next", "next"}) {
				t.Errorf("the job wrote %q", got)
			}
			c.Await("sinfo -h -o '%N %T'", "n[1-4] idle")
		})
	}
}
