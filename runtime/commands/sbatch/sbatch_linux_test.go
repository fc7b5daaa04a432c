package sbatch_test

import (
	"testing"

	"cluster/runtime/local/localtest"
)

func TestWaitOutlivesTheController(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run(`(sbatch --wait --wrap 'touch up; until [ -e go ]; do sleep 0.02; done; exit 7' || echo $?) >said 2>&1 &`)
	c.Await("test -e up", "")
	c.Kill("controller")
	c.Run("touch go")
	c.Await("cat said", "Submitted batch job 1\n7")
}

func TestCountsThatAreImplied(t *testing.T) {
	c := localtest.Start(t, `ClusterName=test
SelectType=select/cons_tres
GresTypes=gpu
NodeName=n[1-3] CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
`)
	for options, want := range map[string]string{
		"-N2,4":                              "n[1-2] 0",
		"-w n1 -n5":                          "n[1-2] 0",
		"-G2 --gpus-per-node=1":              "n[1-2] 1",
		"-G4 --gpus-per-task=1":              "n[1-2] 2",
		"-n2 --gres=gpu:2 --gpus-per-task=1": "n1 2",
	} {
		c.Expect("sbatch -Q -W -o out "+options+` --wrap 'echo $SLURM_JOB_NODELIST ${SLURM_GPUS_ON_NODE-0}'; cat out`, want)
		c.Await("squeue -h", "")
	}
}
