package local_test

import (
	"testing"

	"cluster/runtime/local/localtest"
)

func TestSstatFollowsEachTaskWithItsChildren(t *testing.T) {
	c := localtest.Start(t, "")
	// Each of task 1's two children holds 20 MiB in a variable.
	c.Run(`cat >task <<'END'
#!/bin/sh
hold() { data=$(head -c 20971520 /dev/zero | tr '\0' x); touch held$1; ` + gate + `; }
if [ $SLURM_PROCID = 1 ]; then hold 1 & hold 2 & fi
touch up$SLURM_PROCID; ` + gate + `; wait
END
chmod +x task; sbatch -N2 --wrap 'srun ./task'`)
	const large = ` | awk -F'|' '{ print $1, $2, $3, ($4 >= 40 * 2^20) }'`
	const fields = " -j 1.0 -nP --noconvert -o NTasks,MaxRSSNode,MaxRSSTask,MaxRSS"
	c.Await("ls held1 held2 up0 >/dev/null && sstat"+fields+large, "2 n2 1 1")
	c.Expect("sstat -a -j 1 -nP -o JobID,Nodelist", "1.batch|n1\n1.0|n[1-2]")
	c.Run("touch go")
	c.Await("sacct"+fields+large, "2 n2 1 1")
}

func TestSdiagCountsJobs(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run("sbatch --wait -a 1-3 --wrap true; sbatch -H -a 1-2 --wrap true; scancel $(sbatch --parsable -H --wrap true)")
	c.Await("sdiag | grep '^Jobs' | tr -s ' '",
		"Jobs submitted: 6\nJobs started: 3\nJobs completed: 3\nJobs canceled: 1\nJobs failed: 0\nJobs pending: 2\nJobs running: 0")
	c.Expect("sdiag | grep -o 'SUBMIT_BATCH_JOB.*count:3 ' | wc -l; sdiag --json | grep jobs_started", "1\n    \"jobs_started\": 3,")
	c.Expect("sdiag -r; sdiag | grep submitted", "Reset scheduling statistics\nJobs submitted: 0")
}

func TestReservationShowsOnItsNodes(t *testing.T) {
	c := localtest.Start(t, "")
	const create = "scontrol create reservation StartTime=now Duration=10 Groups=$(id -g) "
	c.Expect(create+"ReservationName=down Nodes=n1 Flags=maint", "Reservation created: down")
	c.Expect(create+"ReservationName=lab Nodes=n1,n2", "Reservation created: lab")
	c.Expect("scontrol update ReservationName=lab Nodes-=n1; sinfo -hN -n 'n[1-2]' -o '%N %t %i' | sort -u",
		"Reservation updated.\nn1 maint down\nn2 resv lab")
	c.Expect("srun --reservation=lab printenv SLURMD_NODENAME SLURM_JOB_RESERVATION", "n2\nlab")
	c.Expect(create+"Nodes=n3 Flags=daily 2>&1 | grep -c 'Daily is not supported'", "1")
}

func TestNoReserveLetsLongerJobsPass(t *testing.T) {
	c := localtest.Start(t, "")
	c.Run("sacctmgr -i add qos modest Flags=NoReserve; sbatch -N3 --exclusive -t 10 --wrap 'sleep 600'")
	c.Await("squeue -h -o %t", "R")
	c.Run("sbatch -q modest -N4 --exclusive -t 10 --wrap true; sbatch --exclusive -t 60 --wrap 'sleep 600'")
	c.Await("squeue -h -S i -o %t", "R\nPD\nR")
}
