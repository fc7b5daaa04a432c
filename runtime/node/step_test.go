package node_test

import (
	"bytes"
	"strconv"
	"syscall"
	"testing"
	"time"

	"cluster/runtime/client"
	"cluster/runtime/model"
	"cluster/runtime/paths"
	"cluster/runtime/wire"
)

func TestSteps(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.run("output is whole", func(c cluster) {
		c.Expect("srun -N2 -n4 -l seq 100000 | sort -s -k1,1 | cksum", c.Run("for task in 0 1 2 3; do seq -f \"$task: %.0f\" 100000; done | cksum"))
	})
	c.run("input that nobody reads holds nothing up", func(c cluster) {
		c.Expect("yes | srun -n2 head -n1", "y\ny")
	})
	c.run("a slow reader slows the task", func(c cluster) {
		c.Run(`(srun sh -c 'echo $$ >pid; exec head -c 50000000 /dev/zero' | { ` + gate + `; wc -c >count; }) >/dev/null 2>&1 &`)
		pid := strconv.Itoa(c.pidIn("pid"))
		c.Await(`awk '/^wchar/ { print ($2 > 1000000) }' /proc/`+pid+`/io`, "1")
		c.Run("srun sh -c 'head -c 50000000 /dev/zero' >/dev/null") // time enough for it to have finished
		c.Expect(`awk '/^wchar/ { print ($2 < 5000000) }' /proc/`+pid+`/io; touch go`, "1")
		c.Await("cat count", "50000000")
	})
	c.run("a task's orphan neither outlives nor delays the step", func(c cluster) {
		c.Expect(`srun sh -c 'setsid sleep 600 & echo $! >pid; echo done'`, "done")
		c.expectGone(c.pidIn("pid"))
	})
	c.run("when srun dies its step ends", func(c cluster) {
		job := c.submit("", `srun sh -c 'echo $$ >task; exec sleep 600' & echo $! >srun; `+gate)
		task := c.pidIn("task")
		c.signal(c.pidIn("srun"), syscall.SIGKILL)
		c.awaitState(task, "")
		c.Run("touch go")
		c.awaitEnd(job, "COMPLETED 0:0")
	})
	c.run("a cancelled job's tasks have time to clean up", func(c cluster) {
		job := c.submit("", `srun sh -c 'trap "until ! kill -0 $0; do :; done; touch clean; exit" TERM; echo $$ >task; while :; do sleep 0.02; done' $$`)
		c.pidIn("task")
		c.Await("scancel "+job+"; squeue -h -o %T -j "+job, "")
		c.Run("test -e clean")
	})
	c.run("files on the node get labels", func(c cluster) {
		c.Expect(`srun -l -n2 -N1 -o 'logs/%t' sh -c 'echo a; head -c 5000 /dev/zero | tr "\0" b; echo; printf c'; tr -s b <logs/1`, "1: a\n1: b\n1: c")
	})
	c.run("a grant launches once", testGrants)
}

func testGrants(c cluster) {
	job := c.submit("", gate)
	defer c.Run("touch go")
	c.Await("squeue -h -o %T -j "+job, "RUNNING")
	ref, err := model.ParseJobRef(job)
	if err != nil {
		c.t.Fatal(err)
	}
	relay, event := &client.Client{Socket: c.Run("printenv " + paths.SocketVariable)}, new(wire.StepEvent)
	lease, err := relay.Open(&wire.CreateStep{Job: ref, Spec: model.StepSpec{Resources: model.Resources{Tasks: 1}}}, event)
	if err != nil {
		c.t.Fatal(err)
	}
	defer lease.Close()
	launch := &wire.Launch{Argv: []string{"/bin/sh", "-c", "echo ran >>runs"}, WorkDir: c.Work}
	attach := func(node string, grant wire.Grant, session uint64) model.Code {
		news := new(wire.StepNews)
		call, err := relay.OpenOn(node, &wire.AttachStep{Grant: grant, Session: session, Launch: launch}, news)
		if err == nil {
			defer call.Close()
		}
		for err == nil && news.Result == nil {
			err = call.Receive(news)
		}
		return model.CodeOf(err)
	}
	altered := wire.Grant{Step: bytes.ReplaceAll(event.Grant.Step, []byte("n1"), []byte("n2")), Signature: event.Grant.Signature}
	for i, try := range []struct {
		node    string
		grant   wire.Grant
		session uint64
		want    model.Code
	}{
		{"n2", *event.Grant, 1, model.CodeAccessDenied},
		{"n2", altered, 1, model.CodeAccessDenied},
		{"n1", *event.Grant, 1, model.CodeOK},
		{"n1", *event.Grant, 2, model.CodeAccessDenied},
	} {
		if got := attach(try.node, try.grant, try.session); got != try.want {
			c.t.Errorf("try %d: %v, want %v", i, got, try.want)
		}
	}
	c.Await("squeue -hs -o %i -j "+job, job+".batch")
	c.Kill(nodeDaemon)
	relay.Patience = time.Minute
	if again, other := attach("n1", *event.Grant, 1), attach("n1", *event.Grant, 2); again != model.CodeOK || other != model.CodeAccessDenied {
		c.t.Errorf("after a restart: %v for the same srun, %v for another", again, other)
	}
	c.Expect("cat runs", "ran")
}
