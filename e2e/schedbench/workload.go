package main

import (
	"math"
	"math/rand/v2"

	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

const (
	conf = `PriorityType=priority/basic
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
GresTypes=gpu
Licenses=solver:20
NodeName=c[01-56] CPUs=32 RealMemory=128000
NodeName=g[1-8] CPUs=32 RealMemory=256000 Gres=gpu:4 Weight=2
PartitionName=all Nodes=ALL Default=YES
`
	nodeCPUs    = 32
	clusterCPUs = 64 * nodeCPUs
	wideNodes   = 16
)

type job struct {
	arrival model.Time
	user    model.UID
	spec    model.JobSpec
	runs    model.Duration
}

// workload draws jobs that arrive at random, and that together ask for all of the cluster's CPU time. They
// run from one minute to eight hours, and their limits are up to four times too long.
func workload(count int, seed uint64) []job {
	random := rand.New(rand.NewPCG(seed, 0))
	jobs, work := make([]job, count), 0.0
	for i := range jobs {
		j := &jobs[i]
		j.user, j.spec = model.UID(1000+random.IntN(50)), request(random)
		j.runs = model.Duration(60 * math.Pow(480, random.Float64()))
		j.spec.TimeLimit = (model.Duration(float64(j.runs)*(1+3*random.Float64()))/model.Minute + 1) * model.Minute
		work += float64(j.runs) * float64(j.spec.Resources.Tasks*max(j.spec.Resources.CPUsPerTask, 1))
	}
	at, gap := 0.0, work/clusterCPUs/float64(count)
	for i := range jobs {
		at += random.ExpFloat64() * gap
		jobs[i].arrival = statetest.Epoch.Add(model.Duration(at))
	}
	return jobs
}

func request(random *rand.Rand) (spec model.JobSpec) {
	r := &spec.Resources
	wholeNodes := func(n int) { r.MinNodes, r.MaxNodes, r.Tasks = n, n, n*nodeCPUs }
	switch kind := random.IntN(100); {
	case kind < 55:
		r.Tasks, r.CPUsPerTask = 1, 1<<random.IntN(4)
	case kind < 65:
		r.Tasks, r.CPUsPerTask, r.Memory = 1, 4, model.Memory{Size: 16000 << random.IntN(3), Per: model.PerNode}
	case kind < 73:
		r.Tasks, r.CPUsPerTask = 1, 8
		r.Gres = []model.GresRequest{{Name: model.GPU, Count: 1 << random.IntN(3), Per: model.PerNode}}
	case kind < 78:
		r.Tasks, spec.Licenses = 8, "solver:2"
	case kind < 88:
		r.Tasks = 16 << random.IntN(4)
	case kind < 98:
		wholeNodes(1 << random.IntN(4))
	default:
		wholeNodes(wideNodes * (1 + random.IntN(3)))
	}
	return spec
}
