package jobenv

import (
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// SetAllocation adds the variables of salloc's command, which runs on no node of the job.
func (v *Vars) SetAllocation(cluster string, job *model.Job) {
	v.setIdentity(job)
	v.setGiven("SLURM_CLUSTER_NAME", cluster)
	v.Set("SLURM_JOB_NAME", job.Spec.Name)
	v.setInt("SLURM_NNODES", len(job.Shares))
	v.Set("SLURM_NODELIST", job.NodeList)
	v.Unset("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK") // an outer job's
	v.setBatchTasks(job)
	v.setRequest(&job.Spec.Resources)
	v.setMemory(job.Spec.Resources.Memory)
	v.markLaunchers()
}

func (v *Vars) setIdentity(job *model.Job) {
	v.Set("SLURM_JOB_ID", job.ID.String())
	v.Set("SLURM_JOBID", job.ID.String())
	v.Set("SLURM_JOB_PARTITION", job.Partition)
	v.Set("SLURM_JOB_QOS", job.QOS())
	v.Set("SLURM_JOB_NODELIST", job.NodeList)
	v.setInt("SLURM_JOB_NUM_NODES", len(job.Shares))
	v.Set("SLURM_JOB_CPUS_PER_NODE", perNode(job.Shares, usableCPUs))
	v.setGiven("SLURM_JOB_ACCOUNT", job.Spec.Account)
	v.setGiven("SLURM_JOB_RESERVATION", job.Spec.Reservation)
	v.setGiven("SLURM_JOB_LICENSES", job.Spec.Licenses)
}

// ForHook returns the whole environment of an administrator's program, whose context is such as prolog_slurmd.
// No variable of a user's is in it. job is nil for a health check, and host.Node is empty on the controller.
// commands, if set, is the folder of the Slurm commands.
func ForHook(context string, host *Host, commands string, job *model.Job) []string {
	// The kernel refuses a variable with a NUL or of 128 KiB. A user's comment must not make a prolog fail.
	const longest = 64 << 10
	v := New()
	v.Set("PATH", strings.TrimPrefix(commands+":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", ":"))
	v.setHost(host)
	v.Unset("SLURM_TOPOLOGY_ADDR", "SLURM_TOPOLOGY_ADDR_PATTERN")
	if host.Node == "" {
		v.Unset("SLURMD_NODENAME")
	}
	v.setGiven("SLURM_SCRIPT_CONTEXT", context)
	if job != nil {
		v.setHookJob(host, job)
	}
	if strings.HasPrefix(context, "epilog") {
		v.setInt("SLURM_JOB_EXIT_CODE", waitStatus(job.Exit))
		v.Set("SLURM_JOB_EXIT_CODE2", job.Exit.String())
		v.setInt("SLURM_JOB_DERIVED_EC", waitStatus(job.DerivedExit))
	}
	list := v.List()
	for i, entry := range list {
		list[i] = strings.ReplaceAll(entry[:min(len(entry), longest)], "\x00", "")
	}
	return list
}

func (v *Vars) setHookJob(host *Host, job *model.Job) {
	v.setIdentity(job)
	v.setTimes(job)
	v.setArray(job.Array)
	v.Set("SLURM_JOB_NAME", job.Spec.Name)
	v.Set("SLURM_JOB_USER", job.Owner.User)
	v.Set("SLURM_JOB_UID", job.Owner.UID.String())
	v.Set("SLURM_UID", job.Owner.UID.String())
	v.Set("SLURM_JOB_GROUP", job.Owner.Group)
	v.Set("SLURM_JOB_GID", job.Owner.GID.String())
	v.Set("SLURM_JOB_WORK_DIR", job.Spec.WorkDir)
	v.Set("SLURM_JOB_RESTART_COUNT", strconv.FormatUint(uint64(job.Restarts), 10))
	v.setGiven("SLURM_JOB_COMMENT", job.Spec.Comment)
	v.setGiven("SLURM_JOB_EXTRA", job.Spec.Extra)
	v.setGiven("SLURM_JOB_CONSTRAINTS", job.Spec.Resources.Constraint)
	v.setGiven("SLURM_WCKEY", job.Spec.WCKey)
	if i := model.ShareOn(job.Shares, host.Node); i >= 0 {
		v.setDevices(host, job.Shares[i].Gres, "SLURM_JOB_GPUS")
	}
}

// waitStatus gives a status as wait(2) does.
func waitStatus(exit model.ExitStatus) int { return int(exit.Code)<<8 | int(exit.Signal) }
