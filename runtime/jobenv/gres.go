package jobenv

import (
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/model"
)

func (v *Vars) setGresRequest(asked *model.Resources) {
	var perTask []string
	if asked.CPUsPerTask != 0 {
		perTask = append(perTask, "cpu="+strconv.Itoa(asked.CPUsPerTask))
	}
	for _, gres := range asked.Gres {
		if gres.Per == model.PerTask {
			name := strings.TrimSuffix(gres.Name+":"+gres.Type, ":")
			perTask = append(perTask, "gres/"+name+"="+strconv.FormatInt(gres.Count, 10))
		}
	}
	v.setGiven("SLURM_TRES_PER_TASK", strings.Join(perTask, ","))
	v.setGiven("SLURM_GPUS", gpuOption(asked, model.PerJob))
	v.setGiven("SLURM_GPUS_PER_SOCKET", gpuOption(asked, model.PerSocket))
	if asked.GresBind != "" {
		v.Set("SLURM_TRES_BIND", asked.GresBind)
	} else if count := gpusPerTask(asked); count != 0 {
		v.Set("SLURM_TRES_BIND", "gres/gpu:per_task:"+strconv.Itoa(count))
	}
}

// gpuOption spells the requests for GPUs as the --gpus options take them: 2, or a100:1,h100:1.
func gpuOption(asked *model.Resources, per model.Per) string {
	var items []string
	for _, gres := range asked.Gres {
		if gres.Name == model.GPU && gres.Per == per {
			items = append(items, strings.TrimPrefix(gres.Type+":"+strconv.FormatInt(gres.Count, 10), ":"))
		}
	}
	return strings.Join(items, ",")
}

func gpusPerTask(asked *model.Resources) (count int) {
	for _, gres := range asked.Gres {
		if gres.Name == model.GPU && gres.Per == model.PerTask {
			count += int(gres.Count)
		}
	}
	return count
}

// setDevices lists the devices held. A process that holds none of a kind loses the list that it inherited.
func (v *Vars) setDevices(host *Host, held []model.GresShare, gpuList string) {
	for _, gres := range host.Gres {
		v.Unset(gres.EnvVars...)
		if gres.Name == model.GPU {
			v.Unset("SLURM_GPUS_ON_NODE", gpuList)
		}
	}
	for _, gres := range held {
		v.listDevices(host, gres.Name, devices(held, gres.Name))
	}
	v.setGivenInt("SLURM_GPUS_ON_NODE", int(model.CountGres(held, model.GPU, "")))
	v.setGiven(gpuList, commaList(devices(held, model.GPU)))
}

func (v *Vars) listDevices(host *Host, name string, indexes []int) {
	for _, gres := range host.Gres {
		if gres.Name != name {
			continue
		}
		for _, variable := range gres.EnvVars {
			v.setGiven(variable, commaList(indexes))
		}
	}
}

func devices(held []model.GresShare, name string) (indexes []int) {
	for _, gres := range held {
		if gres.Name == name {
			indexes = append(indexes, gres.Indexes...)
		}
	}
	slices.Sort(indexes)
	return indexes
}

// taskGPUs returns the GPUs that a task sees: its own if it has any, or else all of the step's.
func taskGPUs(s *Step, share *model.Share, position int) []int {
	asked := s.Asked
	if len(asked.Gres) == 0 {
		asked = &s.Job.Spec.Resources
	}
	gpus := devices(share.Gres, model.GPU)
	if s.Asked.GresBind != "" || asked.GresBind != "" {
		return gpus
	} else if count := gpusPerTask(asked); count != 0 && (position+1)*count <= len(gpus) {
		return gpus[position*count:][:count]
	} else if count == 0 && asked.TasksPerGPU != 0 && len(gpus) != 0 {
		return gpus[position/asked.TasksPerGPU%len(gpus):][:1]
	}
	return gpus
}
