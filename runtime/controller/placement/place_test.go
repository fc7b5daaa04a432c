package placement_test

import (
	"fmt"
	"strings"
	"testing"

	"cluster/runtime/controller/statetest"
	"cluster/runtime/model"
)

const (
	conf = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
NodeName=a[1-2] CPUs=4 RealMemory=1000 Features=old
NodeName=b[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=4000 Features=new Gres=gpu:t4:2
PartitionName=all Nodes=ALL Default=YES
`
	gres = "NodeName=b[1-2] Name=gpu Type=t4 File=/dev/g[0-1]\n"
)

func gpus(count int64, per model.Per) []model.GresRequest {
	return []model.GresRequest{{Name: model.GPU, Count: count, Per: per}}
}

func TestShares(t *testing.T) {
	for name, test := range map[string]struct {
		asked model.Resources
		want  string // node/tasks/CPUs/memory[/GPUs]
	}{
		"each node gets a task, then they fill up":  {model.Resources{MinNodes: 2, MaxNodes: 2, Tasks: 5}, "a1/4/0-3/400M a2/1/0/100M"},
		"small nodes are passed over":               {model.Resources{MinNodes: 1, MaxNodes: 1, Tasks: 6}, "b1/6/0-5/600M"},
		"a core comes with all its threads":         {model.Resources{Constraint: "new"}, "b1/1/0-1/200M"},
		"one thread a core":                         {model.Resources{Constraint: "new", Tasks: 3, ThreadsPerCore: 1}, "b1/3/0-5/300M"},
		"memory spreads tasks":                      {model.Resources{Tasks: 3, Memory: model.Memory{Size: 500, Per: model.PerCPU}}, "a1/2/0-1/1000M a2/1/0/500M"},
		"a range takes what is free":                {model.Resources{MinNodes: 1, MaxNodes: 3, Exclude: "a2"}, "a1/1/0/100M b1/1/0-1/200M b2/1/0-1/200M"},
		"all nodes alike":                           {model.Resources{MinNodes: 2, Exclude: "a1", Constraint: "[old|new]"}, "b1/1/0-1/200M b2/1/0-1/200M"},
		"quotas":                                    {model.Resources{MinNodes: 2, Constraint: "[old*1&new*1]"}, "a1/1/0/100M b1/1/0-1/200M"},
		"contiguous":                                {model.Resources{MinNodes: 2, Exclude: "a2", Contiguous: true}, "b1/1/0-1/200M b2/1/0-1/200M"},
		"the nodes after a named one":               {model.Resources{MinNodes: 2, NodeList: "a2"}, "a2/1/0/100M b1/1/0-1/200M"},
		"then the nearest before it":                {model.Resources{MinNodes: 2, NodeList: "b2"}, "b1/1/0-1/200M b2/1/0-1/200M"},
		"a cap on each node's tasks evens them out": {model.Resources{Tasks: 5, TasksPerNode: 4}, "a1/3/0-2/300M a2/2/0-1/200M"},
		"a named node fills up first":               {model.Resources{Tasks: 5, NodeList: "a2", Constraint: "old"}, "a1/1/0/100M a2/4/0-3/400M"},
		"GPUs for the job":                          {model.Resources{Gres: gpus(3, model.PerJob)}, "b1/1/0-1/200M/[0 1] b2/1/0-1/200M/[0]"},
		"GPUs for each task":                        {model.Resources{Tasks: 3, Gres: gpus(1, model.PerTask)}, "b1/2/0-1/200M/[0 1] b2/1/0-1/200M/[0]"},
		"CPUs for each GPU":                         {model.Resources{Gres: gpus(2, model.PerNode), CPUsPerGPU: 3}, "b1/1/0-5/600M/[0 1]"},
		"exclusive":                                 {model.Resources{Exclusive: model.ExclusiveNode, NodeList: "b2"}, "b2/1/0-7/800M/[0 1]"},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := statetest.New(conf, gres)
			if err != nil {
				t.Fatal(err)
			}
			id, err := c.Submit(1, model.JobSpec{Resources: test.asked})
			if err != nil {
				t.Fatal(err)
			}
			c.Schedule()
			var words []string
			for _, share := range c.View.Job(id).Shares {
				word := fmt.Sprintf("%s/%d/%v/%v", share.Node, share.Tasks, share.CPUs, share.Memory)
				for _, gres := range share.Gres {
					word += fmt.Sprint("/", gres.Indexes)
				}
				words = append(words, word)
			}
			if got := strings.Join(words, " "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
