package jobenv

import (
	"strconv"
	"strings"

	"cluster/runtime/model"
	"cluster/runtime/paths"
)

// TaskPID names the variable that holds a task's own process ID. Only the new process can fill it in.
const TaskPID = "SLURM_TASK_PID"

// Host is the node on which the processes run.
type Host struct {
	Cluster string
	Node    string
	Gres    []model.Gres
	Conf    string // the path of slurm.conf
	Socket  string // the relay's socket, unless it is where commands look by themselves
}

// SetBatch adds the variables of a job's script.
func (v *Vars) SetBatch(host *Host, job *model.Job) {
	share, asked := &job.Shares[0], &job.Spec.Resources
	v.setJob(host, job)
	v.Set("SLURM_JOB_NAME", job.Spec.Name)
	v.Set("ENVIRONMENT", "BATCH")
	v.Set("HOSTNAME", host.Node)
	v.setDefault("TMPDIR", "/tmp")
	v.setInt("SLURM_JOB_NUM_NODES", len(job.Shares))
	v.setInt("SLURM_NNODES", len(job.Shares))
	v.setInt("SLURM_CPUS_ON_NODE", share.CPUs.Count())
	for _, name := range []string{"SLURM_GTIDS", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_PROCID"} {
		v.Set(name, "0")
	}
	v.setBatchTasks(job)
	if asked.CPUsPerTask == 0 && v.has("SLURM_CPUS_PER_TASK") { // an outer job's would make every srun fail
		v.Set("SLURM_CPUS_PER_TASK", "1")
		v.Set("SLURM_TRES_PER_TASK", "cpu=1")
	}
	switch job.Spec.IO.Append {
	case model.Yes:
		v.Set("SLURM_OPEN_MODE", "a")
	case model.No:
		v.Set("SLURM_OPEN_MODE", "t")
	}
	v.setRequest(asked)
	v.setMemory(job.Memory)
	v.setDevices(host, share.Gres, "SLURM_JOB_GPUS")
}

// setBatchTasks counts the tasks that were asked for. If none were, SLURM_TASKS_PER_NODE tells how many would
// fit, which is where Open MPI finds its slots.
func (v *Vars) setBatchTasks(job *model.Job) {
	asked := &job.Spec.Resources
	if asked.Tasks == 0 && asked.TasksPerNode == 0 && asked.TasksPerGPU == 0 {
		v.Set("SLURM_TASKS_PER_NODE", perNode(job.Shares, func(s *model.Share) int { return max(usableCPUs(s)/max(asked.CPUsPerTask, 1), 1) }))
		return
	}
	tasks := 0
	for i := range job.Shares {
		tasks += job.Shares[i].Tasks
	}
	v.setTasks(tasks)
	v.Set("SLURM_TASKS_PER_NODE", perNode(job.Shares, func(s *model.Share) int { return s.Tasks }))
}

// usableCPUs counts a job's CPUs, less the threads that --threads-per-core leaves idle.
func usableCPUs(share *model.Share) int {
	if share.Threads == 0 || share.Threads >= share.CoreCPUs {
		return share.CPUs.Count()
	}
	return (share.CPUs.Count() + share.CoreCPUs - 1) / share.CoreCPUs * share.Threads
}

// setJob sets what a job's script and tasks have in common.
func (v *Vars) setJob(host *Host, job *model.Job) {
	v.Set("SLURM_JOB_ID", job.ID.String())
	v.Set("SLURM_JOBID", job.ID.String())
	v.setDefault("SLURM_JOB_NAME", job.Spec.Name) // srun --job-name changes it for one step
	v.Set("SLURM_JOB_USER", job.Owner.User)
	v.Set("SLURM_JOB_UID", job.Owner.UID.String())
	v.Set("SLURM_JOB_GID", job.Owner.GID.String())
	v.Set("SLURM_JOB_PARTITION", job.Partition)
	v.Set("SLURM_JOB_QOS", job.QOS())
	v.Set("SLURM_JOB_NODELIST", job.NodeList)
	v.Set("SLURM_NODELIST", job.NodeList)
	v.Set("SLURM_JOB_CPUS_PER_NODE", perNode(job.Shares, usableCPUs))
	v.setTimes(job)
	v.setGiven("SLURM_JOB_ACCOUNT", job.Spec.Account)
	v.setGiven("SLURM_JOB_RESERVATION", job.Spec.Reservation)
	v.setGiven("SLURM_JOB_LICENSES", job.Spec.Licenses)
	v.setGiven("SLURM_JOB_DEPENDENCY", job.Spec.Dependency)
	v.setGivenInt("SLURM_RESTART_COUNT", int(job.Restarts))
	v.setDefault("SLURM_PRIO_PROCESS", "0")
	v.setDefault("SLURM_OOM_KILL_STEP", "0")
	v.setArray(job.Array)
	v.setHost(host)
	v.markLaunchers()
}

func (v *Vars) setTimes(job *model.Job) {
	end := job.Ended
	if end == 0 {
		end = job.Started.Add(365 * model.Day) // what Slurm gives a job without a limit
	}
	v.Set("SLURM_JOB_START_TIME", strconv.FormatInt(int64(job.Started), 10))
	v.Set("SLURM_JOB_END_TIME", strconv.FormatInt(int64(end), 10))
}

func (v *Vars) setArray(array *model.Array) {
	if array == nil {
		return
	}
	v.Set("SLURM_ARRAY_JOB_ID", array.ID.String())
	v.Set("SLURM_ARRAY_TASK_ID", array.Task.String())
	v.setInt("SLURM_ARRAY_TASK_COUNT", array.Count)
	v.Set("SLURM_ARRAY_TASK_MIN", array.Min.String())
	v.Set("SLURM_ARRAY_TASK_MAX", array.Max.String())
	v.Set("SLURM_ARRAY_TASK_STEP", max(array.Step, 1).String())
}

func (v *Vars) setHost(host *Host) {
	v.Set("SLURM_CLUSTER_NAME", host.Cluster)
	v.Set("SLURMD_NODENAME", host.Node)
	v.Set("SLURM_TOPOLOGY_ADDR", host.Node)
	v.Set("SLURM_TOPOLOGY_ADDR_PATTERN", "node")
	v.setGiven("SLURM_CONF", host.Conf)
	v.setGiven(paths.SocketVariable, host.Socket)
}

// markLaunchers makes mpirun and mpiexec start their daemons with srun, as steps that see the whole job.
func (v *Vars) markLaunchers() {
	const option = "--external-launcher"
	v.setDefault("OMPI_MCA_plm_slurm_args", option)
	v.setDefault("PRTE_MCA_plm_slurm_args", option)
	for _, hydra := range [][2]string{
		{"HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS"},
		{"I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"},
	} {
		v.setDefault(hydra[0], "slurm")
		if launcher, _ := v.Get(hydra[0]); launcher == "slurm" { // ssh would refuse the option
			v.setDefault(hydra[1], option)
		}
	}
}

func (v *Vars) setTasks(count int) {
	v.setInt("SLURM_NTASKS", count)
	v.setInt("SLURM_NPROCS", count)
}

// setRequest sets the variables that repeat options. A later srun reads them as its defaults.
func (v *Vars) setRequest(asked *model.Resources) {
	v.setGivenInt("SLURM_CPUS_PER_TASK", asked.CPUsPerTask)
	v.setGivenInt("SLURM_CPUS_PER_GPU", asked.CPUsPerGPU)
	v.setGivenInt("SLURM_NTASKS_PER_NODE", asked.TasksPerNode)
	v.setGivenInt("SLURM_NTASKS_PER_SOCKET", asked.TasksPerSocket)
	v.setGivenInt("SLURM_NTASKS_PER_CORE", asked.TasksPerCore)
	v.setGivenInt("SLURM_NTASKS_PER_GPU", asked.TasksPerGPU)
	v.setGivenInt("SLURM_THREADS_PER_CORE", asked.ThreadsPerCore)
	v.setGivenInt("SLURM_DIST_PLANESIZE", asked.Distribution.Plane)
	v.setDistribution(asked.Distribution.Method)
	if asked.Overcommit {
		v.Set("SLURM_OVERCOMMIT", "1")
	}
	v.setGresRequest(asked)
}

func (v *Vars) setDistribution(method model.DistributionMethod) {
	if names := [...]string{"", "block", "cyclic", "plane", "arbitrary"}; int(method) < len(names) {
		v.setGiven("SLURM_DISTRIBUTION", names[method])
	}
}

func (v *Vars) setMemory(memory model.Memory) {
	for per, name := range [...]string{
		model.PerNode: "SLURM_MEM_PER_NODE", model.PerCPU: "SLURM_MEM_PER_CPU", model.PerGPU: "SLURM_MEM_PER_GPU",
	} {
		if model.Per(per) == memory.Per && memory.Size != 0 && name != "" {
			v.setInt(name, int(memory.Size))
		} else {
			v.Unset(name)
		}
	}
}

// perNode lists a count for each share, with runs shortened: 2(x3),1.
func perNode(shares []model.Share, count func(*model.Share) int) string {
	var runs []string
	for first, next := 0, 0; first < len(shares); first = next {
		for next < len(shares) && count(&shares[next]) == count(&shares[first]) {
			next++
		}
		run := strconv.Itoa(count(&shares[first]))
		if next-first > 1 {
			run += "(x" + strconv.Itoa(next-first) + ")"
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ",")
}
