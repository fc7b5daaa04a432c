package controller_test

import (
	"testing"

	"cluster/runtime/local/localtest"
)

func TestPreemptionByQOS(t *testing.T) {
	c := localtest.Start(t, `PreemptType=preempt/qos
PreemptMode=CANCEL
EnrollAccount=users
AccountingStorageEnforce=limits,qos
NodeName=n1 CPUs=1
PartitionName=all Nodes=ALL Default=YES
`)
	c.Run("sacctmgr -i add qos high Preempt=normal && sacctmgr -i modify cluster local set QOS+=high")
	c.Run("sbatch -J low -o /dev/null --wrap 'exec sleep 600'")
	c.Await("squeue -h -o %T", "RUNNING")
	c.Run("sbatch -J peer -o /dev/null --wrap true; srun -J urgent --qos=high true")
	c.Await("sacct -nXP -o JobName,State | xargs", "low|PREEMPTED peer|COMPLETED urgent|COMPLETED")
}
