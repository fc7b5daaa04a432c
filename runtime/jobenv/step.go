package jobenv

import (
	"fmt"

	"cluster/runtime/model"
)

// Step is a step on one of its nodes.
type Step struct {
	Job           *model.Job
	Step          *model.Step
	NodeIndex     int              // in Step.Shares
	Asked         *model.Resources // by srun
	OwnJob        bool             // srun made the allocation itself
	PreserveEnv   bool             // the counts of tasks and nodes stay the job's
	Umask         uint32
	LaunchAddress string // of srun's host
}

// SetStep adds the variables that a step's tasks on the node have in common.
func (v *Vars) SetStep(host *Host, s *Step) {
	share := &s.Step.Shares[s.NodeIndex]
	tasksPerNode := perNode(s.Step.Shares, func(s *model.Share) int { return len(s.Ranks) })
	v.setJob(host, s.Job)
	v.Set("SLURM_STEP_ID", s.Step.ID.String())
	v.Set("SLURM_STEPID", s.Step.ID.String())
	v.Set("SLURM_STEP_NODELIST", s.Step.NodeList)
	v.setInt("SLURM_STEP_NUM_NODES", len(s.Step.Shares))
	v.setInt("SLURM_STEP_NUM_TASKS", s.Step.Tasks)
	v.Set("SLURM_STEP_TASKS_PER_NODE", tasksPerNode)
	v.setInt("SLURM_NODEID", s.NodeIndex)
	v.setInt("SLURM_CPUS_ON_NODE", share.CPUs.Count())
	v.Set("SLURM_GTIDS", commaList(share.Ranks))
	v.Set("SLURM_UMASK", fmt.Sprintf("%04o", s.Umask))
	v.setGiven("SLURM_LAUNCH_NODE_IPADDR", s.LaunchAddress)
	v.setDefault("TMPDIR", "/tmp")
	if !s.PreserveEnv {
		v.Set("SLURM_TASKS_PER_NODE", tasksPerNode)
		v.setInt("SLURM_NNODES", len(s.Step.Shares))
		v.setTasks(s.Step.Tasks)
	}
	v.setRequest(s.Asked)
	v.setDevices(host, share.Gres, "SLURM_STEP_GPUS")
	if s.OwnJob {
		v.setOwnJob(s)
		return
	}
	v.setMemory(s.Job.Memory)
	v.setDistribution(s.Step.Distribution)
}

func (v *Vars) setOwnJob(s *Step) {
	memory := s.Job.Spec.Resources.Memory
	v.Set("SLURM_JOB_NAME", s.Job.Spec.Name)
	v.Set("SLURM_JOB_GROUP", s.Job.Owner.Group)
	v.setInt("SLURM_JOB_NUM_NODES", len(s.Job.Shares))
	v.setRequest(&s.Job.Spec.Resources)
	v.setMemory(memory)
	if memory.Per == model.PerNode && memory.Size != 0 { // only after --mem does Slurm name the default
		v.setDistribution(s.Step.Distribution)
	}
}

// SetTask sets the variables of the step's task with a position on the node. It follows SetStep, and
// replaces those of the task before.
func (v *Vars) SetTask(host *Host, s *Step, position int) {
	share := &s.Step.Shares[s.NodeIndex]
	v.setInt("SLURM_PROCID", share.Ranks[position])
	v.setInt("SLURM_LOCALID", position)
	if gpus := taskGPUs(s, share, position); len(gpus) > 0 {
		v.listDevices(host, model.GPU, gpus)
		v.Set("SLURM_STEP_GPUS", commaList(gpus))
	}
}
