//go:build e2e

package hosts

import (
	"strings"
	"testing"

	"cluster/e2e/lab"
)

// hog holds 300 MB for as long as it may.
const hog = `dd if=/dev/zero of=/dev/null bs=300M count=100000`

func TestConfinement(t *testing.T) {
	lab.Run(t, lab.Options{Hosts: 3}, func(l *lab.Lab) {
		l.Install("")
		confinementSteps(l)
		l.Step("a job has its owner's rights and no others", ownersRights)
		l.Step("stopping the jobs' unit requeues them", stopJobsUnit)
	})
}

// On a machine that keeps its controllers in version 1, these hosts get none: memory is then watched.
func TestConfinementInVersion2(t *testing.T) {
	lab.Run(t, lab.Options{Hosts: 3, Cgroup: "v2"}, func(l *lab.Lab) {
		l.Install("")
		confinementSteps(l)
	})
}

func confinementSteps(l *lab.Lab) {
	for _, node := range []string{"h2", "h3"} {
		l.Step("CPUs on "+node, func(l *lab.Lab) { ownCPUs(l, node) })
		l.Step("memory on "+node, func(l *lab.Lab) { outOfMemory(l, node) })
		l.Step("the daemon restarts on "+node, func(l *lab.Lab) { restartUnderStep(l, node) })
		l.Step("a lost shepherd on "+node, func(l *lab.Lab) { loseShepherd(l, node) })
		l.Await("the cgroups to go", func() bool { return l.Root(node, "find /sys/fs/cgroup/ -name 'job-*'").OK() == "" })
	}
}

// offers reports whether the kernel lets a node's jobs be held by a controller.
func offers(l *lab.Lab, node, controller string) bool {
	return l.Root(node, "test -d /sys/fs/cgroup/"+controller+" || grep -qw "+controller+" /sys/fs/cgroup/cgroup.controllers").Status == 0
}

func ownCPUs(l *lab.Lab, node string) {
	l.As(lab.Admin, "h1", "srun -w "+node+" grep -c 'cluster-jobs.service/job-.*/step-0$' /proc/self/cgroup").OK()
	count := "srun -w " + node + ` sh -c 'test $(nproc) = $SLURM_CPUS_ON_NODE'`
	l.As(lab.Admin, "h1", count).OK()
	status := l.Cluster("status")
	if watched := strings.Contains(status.Stdout, "only by affinity"); watched == offers(l, node, "cpuset") {
		l.T.Fatalf("cluster status does not tell what is enforced:\n%s", status)
	} else if !watched {
		l.As(lab.Admin, "h1", "srun -w "+node+` sh -c 'test $(taskset -c 0-1023 nproc) = $SLURM_CPUS_ON_NODE'`).OK()
	}
}

func outOfMemory(l *lab.Lab, node string) {
	said := "exceeded memory limit"
	if offers(l, node, "memory") {
		said = "Detected 1 oom_kill event"
	}
	id := l.As(lab.Admin, "h1", "sbatch --parsable -w "+node+" --mem=100 -o hog.out --wrap '"+hog+"'").OK()
	awaitState(l, id, "OUT_OF_MEMORY")
	l.As(lab.Admin, "h1", "cat hog.out").OK(said)
	// A step over its own limit takes neither its job nor the step beside it.
	l.As(lab.Admin, "h1", "sbatch -W -w "+node+" --mem=500 -o hog.out --wrap '"+
		`srun --overlap --mem=100 sh -c "until test -e fell.`+node+`; do sleep 0.1; done; echo lived" & `+
		"srun --overlap --mem=100 "+hog+"; touch fell."+node+"; wait' && cat hog.out").OK(said, "lived", "Out Of Memory")
}

func restartUnderStep(l *lab.Lab, node string) {
	l.As(lab.Admin, "h1", "rm -f up go; sbatch -w "+node+` -o step.out --wrap "srun sh -c 'echo before; touch up; until test -e go; do sleep 0.1; done; echo after'; echo status \$?"`).OK()
	l.Await("the step to start", func() bool { return l.As(lab.Admin, "h1", "test -e up").Status == 0 })
	l.Root(node, "systemctl restart cluster-node").OK()
	l.As(lab.Admin, "h1", "touch go").OK()
	l.Await("the job to end", func() bool { return l.As(lab.Admin, "h1", "squeue -h").OK() == "" })
	l.As(lab.Admin, "h1", "cat step.out").Is("before after status 0")
}

func loseShepherd(l *lab.Lab, node string) {
	id := l.As(lab.Admin, "h1", "rm -f shepherd; sbatch --parsable --no-requeue -w "+node+` --wrap 'setsid sleep 600 & echo $! >stray; echo $PPID >shepherd; wait'`).OK()
	l.Await("the job to start", func() bool { return l.As(lab.Admin, "h1", "test -s shepherd").Status == 0 })
	l.As(lab.Admin, node, "sudo kill -9 $(cat shepherd)").OK()
	awaitState(l, id, "NODE_FAIL")
	l.Await("the stray process to end", func() bool { return l.As(lab.Admin, node, "test -e /proc/$(cat stray)").Status != 0 })
}

func ownersRights(l *lab.Lab) {
	l.Root("h2", "groupadd -g 4321 project && usermod -aG project "+lab.Admin+" && install -d -m 770 -g project /project && echo kept >/root/secret").OK()
	l.As(lab.Admin, "h1", "srun -w h2 -o /project/%t id; srun -w h2 cat /project/0").OK("uid=1000(", "4321(project)")
	l.As(lab.Admin, "h1", "srun -w h2 sh -c 'echo own pipe >/dev/stdout; grep CapEff /proc/self/status'").Is("own pipe CapEff: 0000000000000000")
	l.As(lab.Admin, "h1", "ln -sf /root/secret link").OK()
	for _, option := range []string{"-o link", "-i link", "-o /root/new/out"} {
		id := l.As(lab.Admin, "h1", "sbatch --parsable -w h2 "+option+" --wrap cat").OK()
		awaitState(l, id, "FAILED")
		l.As(lab.Admin, "h1", "scontrol show job "+id).OK("Permission denied")
	}
	l.Root("h2", "cat /root/secret; test ! -e /root/new").Is("kept")
}

func stopJobsUnit(l *lab.Lab) {
	id := l.As(lab.Admin, "h1", `rm -f up; sbatch --parsable -w h2 -o again.out --open-mode=append --wrap 'test "$SLURM_RESTART_COUNT" || { touch up; exec sleep 600; }'`).OK()
	l.Await("the job to start", func() bool { return l.As(lab.Admin, "h1", "test -e up").Status == 0 })
	l.Root("h2", "systemctl restart cluster-jobs").OK()
	awaitState(l, id, "COMPLETED")
	l.As(lab.Admin, "h1", "cat again.out").OK("DUE TO NODE FAILURE")
}
