// Package admission checks a job's request against the cluster and fills in the cluster's defaults. It is
// pure.
package admission

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/site"
	"cluster/runtime/model"
)

// MaxCount bounds every count in a request, so that no product of three of them overflows.
const MaxCount = 1 << 20

// maxGresCount is higher, since a generic resource may stand for bytes.
const maxGresCount = 1 << 42

// Submitter is who asks for a job.
type Submitter struct {
	Admin    bool
	InGroups InGroups
	// Draft marks a request that may still be changed: a held submission, or a change to a queued job. It is
	// accepted even if no nodes could run it.
	Draft bool
	// Stays marks a change that keeps the job's partitions, which it was let into before.
	Stays bool
	// Reservation is the one that the job names, if there is such a one.
	Reservation *site.Reservation
}

// Admit turns a request into a job, without its ID. It takes spec over.
func Admit(s *site.Site, spec *model.JobSpec, owner model.Owner, by Submitter, now model.Time) (*model.Job, error) {
	job := &model.Job{
		Owner: owner, Spec: spec, Submitted: now,
		Partition: spec.Partition, Requeue: spec.Batch && spec.Requeue.Or(s.Settings.JobRequeue),
	}
	spec.TimeGranted = false
	if r := by.Reservation; r != nil && job.Partition == "" && s.Partition(r.Partition) != nil {
		job.Partition = r.Partition
	}
	if spec.Hold {
		job.Hold, by.Draft = model.HeldByUser, true
	}
	if spec.Nice < 0 && !by.Admin {
		return nil, model.CodeInvalidNice.Err()
	}
	if spec.Priority != 0 && !by.Admin {
		return nil, model.CodeAccessDenied.Err()
	}
	var err error
	if job.Array, err = readArray(s.Settings, spec); err != nil {
		return nil, err
	}
	if job.Depends, err = model.ParseDependencies(spec.Dependency); err != nil {
		return nil, model.CodeDependency.Err()
	}
	if err := Resolve(s, job, by); err != nil {
		return nil, err
	}
	if spec.Deadline != 0 && max(now, spec.Begin).Add(ShortestRun(job)) > spec.Deadline {
		return nil, model.CodeInvalidTimeLimit.Err()
	}
	return job, nil
}

// ShortestRun returns the least time that must be left before a job's deadline for it to start.
func ShortestRun(job *model.Job) model.Duration {
	if shortest := cmp.Or(job.Spec.TimeMin, job.Spec.TimeLimit); shortest < model.Unlimited {
		return shortest
	}
	return 0
}

// Resolve checks a new or changed job that is not published yet, and works out what follows from its Spec
// and its Partition. It may change the Spec too.
func Resolve(s *site.Site, job *model.Job, by Submitter) error {
	if err := checkSpec(s.Settings, job.Spec); err != nil {
		return err
	}
	partitions, err := findPartitions(s, job, by)
	if err != nil {
		return err
	}
	if err := resolveAccount(s, job); err != nil {
		return err
	}
	if err := checkReservation(s, job, by); err != nil {
		return err
	}
	first, open := partitions[0], job.Spec.TimeLimit == 0
	job.Spec.TimeLimit = cmp.Or(job.Spec.TimeLimit, min(first.DefaultTime, first.MaxTime))
	job.TimeLimit = cmp.Or(job.Spec.TimeLimit, first.MaxTime)
	if job.Spec.TimeMin > job.TimeLimit {
		return model.CodeInvalidTimeMin.Err()
	}
	resolveMemory(s.Settings, first, job)
	if excluded, known := s.Resolve(job.Spec.Resources.Exclude); known && len(excluded) > 0 {
		job.Spec.Resources.Exclude = s.HostList(excluded) // shown in the nodes' order, as in Slurm
	}
	licenses, err := ReadLicenses(s.Settings, job.Spec.Licenses)
	if err != nil {
		return err
	}
	demand, err := checkPartitions(s, partitions, job, by)
	if err != nil {
		return err
	}
	job.Requested, job.Tasks = demand.Requested()
	job.Requested.Licenses, job.LeastNodes = licenses, leastNodes(first, job)
	job.Requested.Billing = first.Bill(&job.Requested, s.Settings.Accounting.BillLargest)
	fitTime(s, first, job, open)
	return nil
}

// leastNodes is Slurm's guess at the size of a job, which rounds down where a task has several CPUs.
func leastNodes(p *site.Partition, job *model.Job) (nodes int) {
	r := &job.Spec.Resources
	perNode := max(p.MostCPUs/max(r.CPUsPerTask, 1), 1)
	if nodes = job.Tasks / perNode; r.CPUsPerTask <= 1 {
		nodes = (job.Tasks + perNode - 1) / perNode
	}
	return min(nodes, cmp.Or(r.MaxNodes, nodes))
}

func checkSpec(settings *model.Settings, spec *model.JobSpec) error {
	r := &spec.Resources
	outOfRange := func(counts ...int) bool {
		return slices.ContainsFunc(counts, func(n int) bool { return n < 0 || n > MaxCount })
	}
	switch {
	case spec.Msgsize() > model.MaxSpecBytes:
		return model.CodeTooLarge.Err()
	case outOfRange(r.MinNodes, r.MaxNodes) || r.MaxNodes > 0 && r.MaxNodes < r.MinNodes:
		return model.CodeInvalidNodeCount.Err()
	case outOfRange(r.Tasks, r.TasksPerNode, r.TasksPerSocket, r.TasksPerCore, r.TasksPerGPU, r.CPUsPerTask,
		r.CPUsPerGPU, r.MinCPUsPerNode, r.SocketsPerNode, r.CoresPerSocket, r.ThreadsPerCore, r.Distribution.Plane):
		return model.CodeNodeConfigUnavailable.Err()
	case r.Memory.Size < 0 || r.Memory.Size > model.MaxSize || r.Memory.Per > model.PerGPU:
		return model.CodeInvalidMemory.Err()
	case min(spec.TimeLimit, spec.TimeMin) < 0 || max(spec.TimeLimit, spec.TimeMin) > model.Unlimited:
		return model.CodeInvalidTimeLimit.Err()
	}
	spec.QOS, spec.Account = strings.ToLower(spec.QOS), strings.ToLower(spec.Account)
	for _, gres := range r.Gres {
		limit := int64(maxGresCount)
		if gres.Name == model.GPU {
			limit = MaxCount
		}
		if !slices.Contains(settings.GresTypes, gres.Name) || gres.Count < 0 || gres.Count > limit {
			return model.CodeInvalidGres.Err()
		}
	}
	return nil
}

func readArray(settings *model.Settings, spec *model.JobSpec) (*model.Array, error) {
	if spec.Array == "" {
		return nil, nil
	}
	indexes, throttle, _ := strings.Cut(spec.Array, "%")
	// Lists that scripts put together often have a comma too many, or a space after one.
	runs := strings.FieldsFunc(strings.TrimSuffix(strings.TrimPrefix(indexes, "["), "]"), func(r rune) bool { return r == ',' })
	for i := range runs {
		runs[i] = strings.TrimLeft(runs[i], " ")
	}
	tasks, err := model.ParseTaskSet(strings.Join(runs, ","))
	if err != nil || !spec.Batch || int(tasks[len(tasks)-1].Last) >= settings.MaxArraySize {
		return nil, model.CodeInvalidArray.Err()
	}
	array := &model.Array{
		Task: model.NoTask, Waiting: tasks, Count: tasks.Count(), Min: tasks[0].First, Max: tasks[len(tasks)-1].Last, Step: 1,
	}
	if len(tasks) == 1 && strings.Contains(indexes, ":") {
		array.Step = tasks[0].Step
	}
	if throttle != "" {
		limit, err := strconv.ParseUint(throttle, 10, 31)
		if err != nil {
			return nil, model.CodeInvalidArray.Err()
		}
		array.Throttle = int(limit)
	}
	return array, nil
}

// ReadLicenses reads a list such as matlab:2,ansys, and refuses more than the cluster has.
func ReadLicenses(settings *model.Settings, text string) (licenses []model.License, err error) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		license := model.License{Name: item, Count: 1}
		if i := strings.IndexAny(item, ":="); i >= 0 {
			count, err := strconv.ParseUint(item[i+1:], 10, 31)
			if err != nil {
				return nil, model.CodeInvalidLicense.Err()
			}
			license = model.License{Name: item[:i], Count: int64(count)}
		}
		licenses = placement.AddLicenses(licenses, []model.License{license}, 1)
		if placement.LicenseCount(settings.Licenses, license.Name) == 0 || !placement.LicensesFree(settings.Licenses, nil, licenses) {
			return nil, model.CodeInvalidLicense.Err()
		}
	}
	return licenses, nil
}

// resolveMemory applies the default and the maximum. As in Slurm, a job that wants more memory than its
// CPUs may have gets more CPUs.
func resolveMemory(settings *model.Settings, p *site.Partition, job *model.Job) {
	r := &job.Spec.Resources
	job.Memory = r.Memory
	wantsGPUs := slices.ContainsFunc(r.Gres, func(g model.GresRequest) bool { return g.Name == model.GPU && g.Count > 0 })
	if perGPU := cmp.Or(p.DefMemPerGPU, settings.DefMemPerGPU); job.Memory.Per == model.PerNone && wantsGPUs && perGPU > 0 {
		job.Memory = model.Memory{Size: perGPU, Per: model.PerGPU}
	}
	job.Memory = cmp.Or(job.Memory, p.DefaultMemory, settings.DefaultMemory)
	if job.Memory.Size == 0 && (job.Memory.Per != model.PerNone || settings.TrackMemory) {
		job.Memory.Per = model.PerNode
	}
	limit := p.MemoryLimit
	switch {
	case limit.Size == 0 || job.Memory.Per == model.PerNone || job.Memory.Per == model.PerGPU:
	case limit.Per == model.PerNode && job.Memory.Size == 0:
		job.Memory.Size = limit.Size
	case limit.Per == model.PerCPU && job.Memory.Size > limit.Size:
		ratio := min((job.Memory.Size+limit.Size-1)/limit.Size, MaxCount)
		if job.Memory.Per == model.PerNode {
			r.MinCPUsPerNode = max(r.MinCPUsPerNode, int(ratio))
			break
		}
		r.CPUsPerTask = min(max(r.CPUsPerTask, 1)*int(ratio), MaxCount)
		job.Memory.Size = (job.Memory.Size + ratio - 1) / ratio
		r.Memory = job.Memory
	}
}
