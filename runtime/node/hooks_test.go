package node_test

import (
	"os"
	"path/filepath"
	"testing"

	"cluster/runtime/local/localtest"
)

// withHooks starts two nodes on which each key names a program that runs the file KEY.sh, if the working folder
// has one.
func withHooks(t *testing.T, settings string, keys ...string) *localtest.Cluster {
	folder := t.TempDir()
	for _, key := range keys {
		path := filepath.Join(folder, key)
		settings += "\n" + key + "=" + path
		if err := os.WriteFile(path, []byte("#!/bin/sh\ncd "+folder+"\n[ ! -e "+key+".sh ] || . ./"+key+".sh\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	c := localtest.Start(t, settings+"\nNodeName=n[1-2] CPUs=2\nPartitionName=p Nodes=ALL Default=YES")
	c.Work = folder
	return c
}

func TestHooksRunInOrderWithoutTheUsersVariables(t *testing.T) {
	keys := []string{"PrologSlurmctld", "SrunProlog", "Prolog", "TaskProlog", "TaskEpilog", "Epilog", "EpilogSlurmctld"}
	c := withHooks(t, "", keys...)
	for _, key := range keys {
		c.Run(`echo 'echo $SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID $MINE $SLURM_JOB_EXIT_CODE2 >>log' >` + key + ".sh")
	}
	c.Run(`printf '#!/bin/sh\necho export MINE=changed\n' >own; chmod +x own
		MINE=mine srun --task-prolog=own sh -c 'echo task $MINE >>log; exit 3' 2>/dev/null || true`)
	c.Await("cat log", "prolog_slurmctld 1\nprolog_srun 1 mine\nprolog_slurmd 1\nprolog_task 1 mine\ntask changed\n"+
		"epilog_task 1 mine\nepilog_slurmd 1 3:0\nepilog_slurmctld 1 3:0")
}

func TestHooksOutliveTheirDaemons(t *testing.T) {
	c := withHooks(t, "", "PrologSlurmctld", "Prolog", "Epilog", "TaskEpilog")
	c.Run(`for key in PrologSlurmctld Prolog Epilog; do
			echo "echo run >>$key.log; until [ -e $key.go ]; do sleep 0.02; done" >$key.sh
		done; echo 'touch cleaned' >TaskEpilog.sh
		sbatch -w n1 --wrap 'echo run >>job.log; kill -KILL $$'`)
	for _, stage := range [][3]string{{"PrologSlurmctld", "controller", "CF"}, {"Prolog", "node-n1", "R"}, {"Epilog", "node-n1", "CG"}} {
		c.Await("cat "+stage[0]+".log; squeue -h -o %t", "run\n"+stage[2])
		c.Kill(stage[1])
		c.Await("cat "+stage[0]+".log", "run\nrun")
		c.Run("touch " + stage[0] + ".go")
	}
	c.Await("squeue -h; cat job.log; ls cleaned", "run\ncleaned")
}

func TestFailedHooks(t *testing.T) {
	c := withHooks(t, "PrologEpilogTimeout=5", "PrologSlurmctld", "Prolog", "TaskProlog")
	c.Expect("echo exit 1 >TaskProlog.sh; srun touch ran 2>/dev/null || echo $?; rm TaskProlog.sh", "1")
	c.Expect("echo exit 1 >PrologSlurmctld.sh; srun touch ran 2>/dev/null || echo $?; rm PrologSlurmctld.sh", "1")
	c.Run(`sbatch --wait --comment="$(printf '%0131060d' 0)" --wrap true`) // too long for a variable
	c.Expect("sinfo -hR", "")
	c.Run("echo sleep 600 >Prolog.sh; sbatch -w n2 --wrap 'touch ran'")
	c.Await("sinfo -hR -o '%N %E'; squeue -h -o '%T %r'; test ! -e ran", "n2 Prolog error\nPENDING launch failed requeued held")
}

func TestHealthCheckDrainsItsNode(t *testing.T) {
	c := withHooks(t, "HealthCheckInterval=1", "HealthCheckProgram")
	c.Run(`echo '[ $SLURMD_NODENAME = n1 ] || scontrol update NodeName=$SLURMD_NODENAME State=DRAIN Reason=sick' >HealthCheckProgram.sh`)
	c.Await("sinfo -hR -o '%N %E'", "n2 sick")
}

func TestCompletionLogHasALineForEachJob(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	c := withHooks(t, "JobCompType=jobcomp/filetxt\nJobCompLoc="+log)
	c.Run(`sbatch --wait -J "$(printf 'a\nJobId=9')" --wrap true; sbatch -H -J held --wrap true; scancel 2`)
	c.Await("cut -d' ' -f1,4,5 "+log, "JobId=1 Name=a?JobId=9 JobState=COMPLETED\nJobId=2 Name=held JobState=CANCELLED")
}
