package jobenv

import (
	"slices"
	"strings"
	"testing"

	"cluster/runtime/model"
)

func testHost() *Host {
	return &Host{Cluster: "demo", Node: "n2", Gres: []model.Gres{{Name: model.GPU, Count: 4, EnvVars: []string{"CUDA_VISIBLE_DEVICES"}}}}
}

// testJob has 2, 2 and 1 CPUs and tasks on three nodes.
func testJob(asked model.Resources) *model.Job {
	return &model.Job{
		ID: 7, Spec: &model.JobSpec{Name: "mine", Resources: asked}, NodeList: "n[2-4]", Started: 100, Ended: 700,
		Memory: model.Memory{Size: 1000, Per: model.PerCPU},
		Shares: []model.Share{{Node: "n2", CPUs: model.CPUSet{3}, Tasks: 2}, {Node: "n3", CPUs: model.CPUSet{6}, Tasks: 2}, {Node: "n4", CPUs: model.CPUSet{1}, Tasks: 1}},
	}
}

func inherited(entries ...string) *Vars {
	v := New()
	v.Merge([]byte(strings.Join(entries, "\x00") + "\x00"))
	return v
}

// expect takes NAME=VALUE for a variable that must be set, and NAME for one that must not.
func expect(t *testing.T, v *Vars, wanted string) {
	t.Helper()
	for want := range strings.FieldsSeq(wanted) {
		name, value, set := strings.Cut(want, "=")
		if got, found := v.Get(name); got != value || found != set || set && !slices.Contains(v.List(), want) {
			t.Errorf("%s is %q (set: %v), want %s", name, got, found, want)
		}
	}
}

func TestPlainBatch(t *testing.T) {
	v := inherited()
	v.SetBatch(testHost(), testJob(model.Resources{}))
	expect(t, v, `SLURM_JOB_CPUS_PER_NODE=2(x2),1 SLURM_TASKS_PER_NODE=2(x2),1 SLURM_NNODES=3 SLURM_MEM_PER_CPU=1000 TMPDIR=/tmp
		SLURM_JOB_END_TIME=700 HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher
		SLURM_NTASKS SLURM_CPUS_PER_TASK SLURM_STEP_ID SLURM_RESTART_COUNT SLURM_ARRAY_JOB_ID SLURM_GPUS_ON_NODE CLUSTER_SOCKET`)
}

func TestIdleThreadsAreNotCounted(t *testing.T) {
	job := testJob(model.Resources{ThreadsPerCore: 1, CPUsPerTask: 2})
	job.Shares = []model.Share{{Node: "n2", CPUs: model.CPUSet{0xff}, CoreCPUs: 2, Threads: 1, Tasks: 1}}
	v := inherited()
	v.SetBatch(testHost(), job)
	expect(t, v, "SLURM_JOB_CPUS_PER_NODE=4 SLURM_TASKS_PER_NODE=2 SLURM_NTASKS")
}

func TestBatchWithOptions(t *testing.T) {
	job := testJob(model.Resources{TasksPerNode: 2, CPUsPerTask: 2, Gres: []model.GresRequest{{Name: model.GPU, Type: "h100", Count: 1, Per: model.PerTask}}})
	job.Restarts, job.Array = 2, &model.Array{ID: 5, Task: 8, Count: 3, Min: 2, Max: 8, Step: 3}
	job.Shares[0].Gres = []model.GresShare{{Name: model.GPU, Count: 2, Indexes: []int{1, 3}}}
	v := inherited()
	v.SetBatch(testHost(), job)
	expect(t, v, `SLURM_NTASKS=5 SLURM_NTASKS_PER_NODE=2 SLURM_TRES_PER_TASK=cpu=2,gres/gpu:h100=1 SLURM_TRES_BIND=gres/gpu:per_task:1
		CUDA_VISIBLE_DEVICES=1,3 SLURM_JOB_GPUS=1,3 SLURM_GPUS_ON_NODE=2 SLURM_RESTART_COUNT=2 SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_STEP=3 SLURM_GPUS`)
}

func TestBatchFromAnotherJob(t *testing.T) {
	v := inherited("SLURM_JOB_ID=3", "SLURM_JOB_NAME=outer", "SLURM_MEM_PER_NODE=5", "SLURM_CPUS_PER_TASK=8", "CUDA_VISIBLE_DEVICES=0",
		"HYDRA_BOOTSTRAP=ssh", "TMPDIR=/scratch", "OWN=a=b", "no value")
	v.SetBatch(testHost(), testJob(model.Resources{}))
	expect(t, v, `SLURM_JOB_ID=7 SLURM_JOB_NAME=mine SLURM_CPUS_PER_TASK=1 TMPDIR=/scratch OWN=a=b HYDRA_BOOTSTRAP=ssh
		SLURM_MEM_PER_NODE CUDA_VISIBLE_DEVICES HYDRA_LAUNCHER_EXTRA_ARGS`)
}

func TestTasks(t *testing.T) {
	gpus := []model.GresShare{{Name: model.GPU, Count: 2, Indexes: []int{1, 3}}}
	step := &Step{
		Job: testJob(model.Resources{}), NodeIndex: 1, Umask: 0o27,
		Asked: &model.Resources{Gres: []model.GresRequest{{Name: model.GPU, Count: 1, Per: model.PerTask}}},
		Step: &model.Step{ID: 4, Tasks: 3, NodeList: "n[3-4]", Distribution: model.DistributeCyclic, Shares: []model.Share{
			{Node: "n3", Ranks: []int{1}}, {Node: "n4", Ranks: []int{0, 2}, CPUs: model.CPUSet{3}, Gres: gpus},
		}},
	}
	v := inherited("SLURM_JOB_NUM_NODES=3", "SLURM_NNODES=3")
	v.SetStep(testHost(), step)
	expect(t, v, `SLURM_STEP_ID=4 SLURM_NODELIST=n[2-4] SLURM_STEP_NODELIST=n[3-4] SLURM_JOB_NUM_NODES=3 SLURM_NNODES=2 SLURM_NODEID=1
		SLURM_TASKS_PER_NODE=1,2 SLURM_GTIDS=0,2 SLURM_NTASKS=3 SLURM_UMASK=0027 SLURM_DISTRIBUTION=cyclic SLURM_JOB_GROUP`)
	v.SetTask(testHost(), step, 0)
	expect(t, v, "SLURM_PROCID=0 SLURM_LOCALID=0 CUDA_VISIBLE_DEVICES=1 SLURM_STEP_GPUS=1")
	v.SetTask(testHost(), step, 1)
	expect(t, v, "SLURM_PROCID=2 SLURM_LOCALID=1 CUDA_VISIBLE_DEVICES=3 SLURM_GPUS_ON_NODE=2")
	step.Asked.GresBind = "gres/gpu:none"
	v.SetTask(testHost(), step, 1)
	expect(t, v, "CUDA_VISIBLE_DEVICES=1,3")
}
