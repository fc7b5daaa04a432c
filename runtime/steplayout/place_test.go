package steplayout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cluster/runtime/model"
)

// jobOf returns a job on n1, n2... with so many CPUs on each, and 1000 MiB for each CPU.
func jobOf(cpus ...int) *model.Job {
	job := &model.Job{Spec: &model.JobSpec{}}
	for i, count := range cpus {
		share := model.Share{Node: fmt.Sprint("n", i+1), Memory: model.MiB(1000 * count)}
		for cpu := range count {
			share.CPUs.Add(cpu)
		}
		job.Shares = append(job.Shares, share)
	}
	return job
}

func withGPUs(job *model.Job, counts ...int) *model.Job {
	job.Spec.Resources.Gres = gpus(int64(len(counts)), model.PerJob)
	for i, count := range counts {
		job.Shares[i].Gres = []model.GresShare{{Name: model.GPU, Type: "a100", Count: int64(count), Indexes: []int{0, 1, 2, 3}[:count]}}
	}
	return job
}

func gpus(count int64, per model.Per) []model.GresRequest {
	return []model.GresRequest{{Name: model.GPU, Count: count, Per: per}}
}

// sketch shows a step as NODE[RANKS]cCPUS[gGPUS] for each node, or its refusal.
func sketch(step *model.Step, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, share := range step.Shares {
		word := fmt.Sprintf("%s%vc%s", share.Node, share.Ranks, share.CPUs)
		for _, gres := range share.Gres {
			word += fmt.Sprint("g", gres.Indexes)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

type asked = model.Resources

func method(m model.DistributionMethod) model.Distribution {
	return model.Distribution{Method: m, Plane: 2}
}

func TestPlace(t *testing.T) {
	threaded := jobOf(8)
	threaded.Shares[0].CoreCPUs, threaded.Shares[0].Threads = 2, 1
	for _, test := range []struct {
		job   *model.Job
		asked asked
		want  string
	}{
		{jobOf(3, 1), asked{}, "n1[0]c0-2 n2[1]c0"},
		{jobOf(3, 1), asked{Tasks: 4}, "n1[0 1 2]c0-2 n2[3]c0"},
		{jobOf(8, 2), asked{Tasks: 6}, "n1[0 1 2 3]c0-7 n2[4 5]c0-1"},
		{jobOf(3, 1), asked{Tasks: 4, Distribution: method(model.DistributeCyclic)}, "n1[0 2 3]c0-2 n2[1]c0"},
		{jobOf(8, 8), asked{Tasks: 6, Distribution: method(model.DistributePlane)}, "n1[0 1 4 5]c0-7 n2[2 3]c0-7"},
		{jobOf(8, 8), asked{Tasks: 4, Distribution: model.Distribution{Pack: true}}, "n1[0 1 2 3]c0-7"},
		{jobOf(3, 1), asked{Tasks: 8, Overcommit: true}, "n1[0 1 2 3 4]c0-2 n2[5 6 7]c0"},
		{jobOf(8, 8), asked{Tasks: 3, CPUsPerTask: 4}, "n1[0 1]c0-7 n2[2]c0-3"},
		{jobOf(5, 4), asked{CPUsPerTask: 2}, "n1[0 1]c0-3 n2[2 3]c0-3"},
		{jobOf(1, 3), asked{Tasks: 2, MaxNodes: 1}, "n2[0 1]c0-2"},
		{jobOf(1, 1, 1), asked{MinNodes: 2, MaxNodes: 2, NodeList: "n3"}, "n1[0]c0 n3[1]c0"},
		{threaded, asked{Tasks: 1, CPUsPerTask: 2}, "n1[0]c0-3"},
		{
			jobOf(1, 1, 1), asked{Distribution: model.Distribution{Method: model.DistributeArbitrary, Hosts: []string{"n3", "n1", "n3"}}},
			"n1[1]c0 n3[0 2]c0",
		},
		{withGPUs(jobOf(1, 1), 2, 1), asked{}, "n1[0]c0g[0 1] n2[1]c0g[0]"},
		{withGPUs(jobOf(1, 1), 4, 1), asked{Gres: gpus(3, model.PerJob)}, "n1[0]c0g[0 1] n2[1]c0g[0]"},
		{withGPUs(jobOf(4, 4), 1, 2), asked{Tasks: 3, Gres: gpus(1, model.PerTask)}, "n1[0]c0-3g[0] n2[1 2]c0-3g[0 1]"},

		{jobOf(2), asked{Tasks: 3}, model.CodeTooManyCPUs.String()},
		{jobOf(2), asked{Tasks: 1 << 30, Overcommit: true}, model.CodeTooManyCPUs.String()},
		{jobOf(2), asked{Tasks: -1}, model.CodeInvalidTaskCount.String()},
		{jobOf(2), asked{NodeList: "n2"}, model.CodeNodeConfigUnavailable.String()},
		{jobOf(2), asked{Gres: gpus(1, model.PerNode)}, model.CodeInvalidGres.String()},
		{jobOf(2), asked{Memory: model.Memory{Size: 2001, Per: model.PerNode}}, model.CodeInvalidMemory.String()},
	} {
		spec := &model.StepSpec{Resources: test.asked, Exact: test.asked.CPUsPerTask > 0}
		if got := sketch(Place(test.job, nil, spec)); got != test.want {
			t.Errorf("%+v:\n got %s\nwant %s", test.asked, got, test.want)
		}
	}
}

func TestStepsSideBySide(t *testing.T) {
	job := withGPUs(jobOf(3), 2)
	one := model.StepSpec{Exact: true, Resources: asked{Tasks: 1, Gres: gpus(1, model.PerNode)}}
	var running []*model.Step
	for _, test := range []struct {
		spec model.StepSpec
		want string
	}{
		{one, "n1[0]c0g[0]"},
		{model.StepSpec{NoGres: true}, model.CodeNodesBusy.String()},
		{model.StepSpec{Overlap: true}, "n1[0]c0-2g[0 1]"},
		{model.StepSpec{ExternalLauncher: true, Exact: true, Resources: asked{CPUsPerTask: 9}}, "n1[0]c0-2g[0 1]"},
		{one, "n1[0]c1g[1]"},
		{one, model.CodeNodesBusy.String()},
		{model.StepSpec{Exact: true, NoGres: true}, "n1[0]c2"},
	} {
		step, err := Place(job, running, &test.spec)
		if got := sketch(step, err); got != test.want {
			t.Fatalf("%+v:\n got %s\nwant %s", test.spec, got, test.want)
		} else if err == nil {
			running = append(running, step)
		}
	}
}

func TestStepsTakeNodesInTurn(t *testing.T) {
	job := jobOf(1, 1, 1)
	for _, want := range []string{"n[1-2]", "n[1,3]", "n[2-3]"} {
		step, err := Place(job, nil, &model.StepSpec{Resources: asked{Tasks: 2}})
		if err != nil || step.NodeList != want {
			t.Fatalf("got %s, want %s", sketch(step, err), want)
		}
		job.NextStepNode = NextNode(job, step)
	}
}

func drawSpec(t *rapid.T) *model.StepSpec {
	small := func(label string, most int) int { return rapid.IntRange(0, most).Draw(t, label) }
	spec := &model.StepSpec{Exact: small("exact", 3) > 0, NoGres: true, Resources: asked{
		Tasks: small("tasks", 6), MaxNodes: small("nodes", 4), CPUsPerTask: small("cpus", 2), TasksPerNode: small("per node", 3),
		Overcommit:   small("overcommit", 1) == 1,
		Memory:       model.Memory{Size: model.MiB(700 * small("memory", 2)), Per: model.Per(1 + small("per", 1))},
		Distribution: method(model.DistributionMethod(small("method", 3))),
	}}
	if count := small("gpus", 2); count > 0 {
		spec.Resources.Gres = gpus(int64(count), rapid.SampledFrom([]model.Per{model.PerNode, model.PerJob, model.PerTask}).Draw(t, "basis"))
	}
	return spec
}

func TestStepsNeverShareOrExceed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cpus := rapid.SliceOfN(rapid.IntRange(1, 8), 1, 4).Draw(t, "job")
		job := withGPUs(jobOf(cpus...), slices.Repeat([]int{4}, len(cpus))...)
		free := slices.Clone(job.Shares)
		var running []*model.Step
		for _, spec := range rapid.SliceOfN(rapid.Custom(drawSpec), 1, 8).Draw(t, "steps") {
			step, err := Place(job, running, spec)
			if _, alone := Place(job, nil, spec); model.CodeOf(err) == model.CodeNodesBusy && alone != nil {
				t.Fatalf("%+v would wait for ever", spec)
			} else if err != nil {
				continue
			}
			running = append(running, step)
			checkRanks(t, step, spec)
			for _, share := range step.Shares {
				left := &free[model.ShareOn(free, share.Node)]
				if !step.SharedMemory {
					left.Memory -= share.Memory
				}
				left.Gres = withoutGres(left.Gres, share.Gres)
				if share.CPUs.Minus(left.CPUs).Count() > 0 || left.Memory < 0 || left.Gres[0].Count != int64(len(left.Gres[0].Indexes)) {
					t.Fatalf("%s takes what is not free", sketch(step, nil))
				}
				left.CPUs = left.CPUs.Minus(share.CPUs)
			}
		}
	})
}

func checkRanks(t *rapid.T, step *model.Step, spec *model.StepSpec) {
	var ranks []int
	for _, share := range step.Shares {
		ranks = append(ranks, share.Ranks...)
		if len(share.Ranks) == 0 || !spec.Resources.Overcommit && len(share.Ranks)*step.CPUsPerTask > share.CPUs.Count() {
			t.Fatalf("%s has a node with no tasks, or too many", sketch(step, nil))
		}
	}
	slices.Sort(ranks)
	if len(slices.Compact(ranks)) != step.Tasks || ranks[step.Tasks-1] != step.Tasks-1 ||
		spec.Resources.Tasks != 0 && step.Tasks != spec.Resources.Tasks {
		t.Fatalf("%s does not have each of %d ranks once", sketch(step, nil), step.Tasks)
	}
}
