// Package steplayout decides which of a job's nodes, CPUs, memory and generic resources a step gets, and
// where each of its tasks runs. It only computes.
package steplayout

import (
	"cmp"
	"slices"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
)

// Place lays out a step in a running job, beside the numbered steps that run already. The caller fills in the
// step's IDs, state and times. An error with model.CodeNodesBusy means that the step fits once others have
// ended; any other is final.
func Place(job *model.Job, running []*model.Step, spec *model.StepSpec) (*model.Step, error) {
	r, err := newRequest(job, spec)
	if err != nil {
		return nil, err
	}
	if chosen, ok := r.lay(running, everything); ok {
		return r.step(chosen), nil
	}
	for _, trial := range []struct {
		upTo constraint
		code model.Code
	}{{cpus, model.CodeTooManyCPUs}, {gres, model.CodeInvalidGres}, {everything, model.CodeInvalidMemory}} {
		if _, ok := r.lay(nil, trial.upTo); !ok {
			return nil, trial.code.Err()
		}
	}
	return nil, model.CodeNodesBusy.Err()
}

// NextNode returns the job's NextStepNode once it has been given step.
func NextNode(job *model.Job, step *model.Step) int {
	count := len(job.Shares)
	if len(step.Shares) == count {
		return 0
	}
	positions, farthest := positionsOf(job), 0
	for i := range step.Shares {
		farthest = max(farthest, (positions[step.Shares[i].Node]-job.NextStepNode+count)%count)
	}
	return (job.NextStepNode + farthest + 1) % count
}

// constraint orders what can keep a step from fitting, so that a refusal can name the cause.
type constraint uint8

const (
	cpus constraint = iota
	gres
	everything
)

// request is a step's specification, checked against its job. Nodes are known by position in the job.
type request struct {
	*model.Resources
	job         *model.Job
	spec        *model.StepSpec
	positions   map[string]int
	required    []bool
	excluded    []bool
	least, most int // nodes
}

func positionsOf(job *model.Job) map[string]int {
	positions := make(map[string]int, len(job.Shares))
	for i := range job.Shares {
		positions[job.Shares[i].Node] = i
	}
	return positions
}

func newRequest(job *model.Job, spec *model.StepSpec) (*request, error) {
	asked := spec.Resources
	if spec.ExternalLauncher {
		asked.Memory, asked.Gres, asked.Overcommit = model.Memory{}, nil, true
		asked.CPUsPerTask, asked.CPUsPerGPU, asked.TasksPerGPU = 0, 0, 0
	}
	r := &request{
		Resources: &asked, job: job, spec: spec, positions: positionsOf(job),
		required: make([]bool, len(job.Shares)), excluded: make([]bool, len(job.Shares)),
	}
	if !r.valid() {
		return nil, model.CodeInvalidTaskCount.Err()
	}
	if perNode := job.Spec.Resources.Gres; r.inheritsGres() && !spec.ExternalLauncher &&
		!slices.ContainsFunc(perNode, func(g model.GresRequest) bool { return g.Per != model.PerNode }) {
		r.Gres = perNode
	}
	if err := r.readNodes(); err != nil {
		return nil, err
	}
	named, allowed := 0, 0
	for i := range job.Shares {
		if r.required[i] && r.excluded[i] {
			return nil, model.CodeNodeConfigUnavailable.Err()
		} else if r.required[i] {
			named++
		}
		if !r.excluded[i] {
			allowed++
		}
	}
	r.least = max(r.MinNodes, named, 1)
	r.most = min(cmp.Or(r.MaxNodes, allowed), cmp.Or(r.Tasks, allowed), allowed)
	if r.least > r.most {
		return nil, model.CodeNodeConfigUnavailable.Err()
	}
	return r, nil
}

// valid reports whether the counts are in the range that keeps their products from overflowing.
func (r *request) valid() bool {
	const limit = 1 << 31
	counts := []int{
		r.MinNodes, r.MaxNodes, r.Tasks, r.TasksPerNode, r.TasksPerCore, r.TasksPerGPU, r.CPUsPerTask, r.CPUsPerGPU,
		r.ThreadsPerCore, r.Distribution.Plane,
	}
	if r.spec.Relative != nil {
		counts = append(counts, *r.spec.Relative)
	}
	return slices.Min(counts) >= 0 && slices.Max(counts) < limit && r.Memory.Size >= 0 && r.Memory.Size <= model.MaxSize &&
		!slices.ContainsFunc(r.Gres, func(g model.GresRequest) bool { return g.Count < 0 }) &&
		(r.Distribution.Method != model.DistributeArbitrary || len(r.Distribution.Hosts) > 0)
}

// readNodes marks the nodes that the step must and must not have.
func (r *request) readNodes() error {
	named, err := hostlist.Expand(r.NodeList)
	unwanted, err2 := hostlist.Expand(r.Exclude)
	if err != nil || err2 != nil {
		return model.CodeInvalidNodeName.Err()
	}
	arbitrary := r.Distribution.Method == model.DistributeArbitrary
	if arbitrary {
		named, r.Tasks, r.Overcommit = r.Distribution.Hosts, len(r.Distribution.Hosts), true
		r.MinNodes, r.MaxNodes = 0, 0
	}
	for _, name := range named {
		i, inJob := r.positions[name]
		if !inJob {
			return model.CodeNodeConfigUnavailable.Err()
		}
		r.required[i] = true
	}
	for i := range r.job.Shares {
		r.excluded[i] = r.job.Shares[i].Released || r.spec.Relative != nil && i < *r.spec.Relative || arbitrary && !r.required[i]
	}
	for _, name := range unwanted {
		if i, inJob := r.positions[name]; inJob {
			r.excluded[i] = true
		}
	}
	return nil
}

// exact reports whether the step takes only the CPUs that its tasks need.
func (r *request) exact() bool { return r.spec.Exact && !r.spec.ExternalLauncher }

func (r *request) overlaps() bool { return r.spec.Overlap || r.spec.ExternalLauncher }

func (r *request) step(chosen []*node) *model.Step {
	step := &model.Step{
		Name: r.spec.Name, Overlap: r.overlaps(), SubmitLine: r.spec.SubmitLine, CPUsPerTask: max(r.CPUsPerTask, 1),
		Shares: make([]model.Share, len(chosen)), SharedMemory: r.Memory.Size == 0,
	}
	if r.spec.TimeLimit > 0 && r.spec.TimeLimit < model.Unlimited {
		step.TimeLimit = r.spec.TimeLimit
	}
	names := make([]string, len(chosen))
	for i, n := range chosen {
		step.Shares[i], names[i] = n.taken, n.taken.Node
		step.Tasks += n.tasks
	}
	step.NodeList = hostlist.Compress(names)
	r.rank(step, chosen)
	return step
}
