package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"cluster/runtime/controller/admission"
	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/site"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// Bounds on a forecast. A job without a time limit is taken to run for horizon, as Slurm takes it.
const (
	horizon       = 365 * model.Day
	ForecastDepth = 1000
)

// Forecast is when and where a job would start if every job ran to its time limit.
type Forecast struct {
	Start     model.Time
	Partition string
	Shares    []model.Share
	NodeList  string
}

// future is the cluster as the running jobs end and the queued ones take their places, in order.
type future struct {
	Input
	now      model.Time
	used     map[int]*model.NodeUse
	licenses []model.License
	running  []booking // the first to end comes first
}

type booking struct {
	end    model.Time
	job    *model.Job
	shares []model.Share
}

// Foresee forecasts the first ForecastDepth queued jobs and then extra, which may be nil. Jobs are taken
// in the scheduler's order, each partition's on its own. A job that can never start is left out.
func Foresee(in Input, extra *model.Job) map[model.JobID]Forecast {
	forecasts := map[model.JobID]Forecast{}
	for _, partition := range in.View.Site.Partitions {
		queue := in.View.Queue(partition.Name)
		wanted := extra != nil && slices.Contains(strings.Split(extra.Partition, ","), partition.Name)
		if _, busy := queue.Head(); !partition.State.Schedules() || !wanted && (extra != nil || !busy) {
			continue
		}
		f := newFuture(in)
		add := func(job *model.Job) {
			forecast, ok := f.book(partition, job)
			if old, found := forecasts[job.ID]; ok && (!found || forecast.Start < old.Start) {
				forecasts[job.ID] = forecast
			}
		}
		f.bookQueue(queue, add)
		if wanted {
			add(extra)
		}
	}
	return forecasts
}

func newFuture(in Input) *future {
	f := &future{Input: in, now: in.Now, used: map[int]*model.NodeUse{}, licenses: in.View.Licenses}
	seen := map[model.JobID]bool{}
	for _, node := range in.View.Site.Nodes {
		for job := range in.View.JobsOn(node.Name) {
			if !seen[job.ID] {
				seen[job.ID] = true
				f.running = append(f.running, booking{end: cmp.Or(job.Ended, in.Now.Add(horizon)), job: job, shares: job.Shares})
			}
		}
	}
	slices.SortStableFunc(f.running, func(a, b booking) int { return cmp.Compare(a.end, b.end) })
	return f
}

func (f *future) bookQueue(queue *state.Queue, add func(*model.Job)) {
	for left := ForecastDepth; left > 0; queue.Next() {
		key, ok := queue.Head()
		if !ok {
			return
		}
		job, count := f.View.Job(key.Job), 1
		if job.Array != nil {
			count = min(max(job.Array.Waiting.Count(), 1), left)
		}
		for range count {
			add(job)
		}
		left -= count
	}
}

func (f *future) use(position int) *model.NodeUse {
	if f.inService(position) == nil {
		return nil
	}
	return cmp.Or(f.used[position], &f.View.Nodes[position].Used)
}

// book moves time on until a job fits, and gives it its nodes.
func (f *future) book(partition *site.Partition, job *model.Job) (Forecast, bool) {
	s := f.View.Site
	demand, err := placement.NewDemand(s, partition, job)
	if err != nil || demand.Place(f.inService) == nil || !placement.LicensesFree(s.Settings.Licenses, nil, job.Requested.Licenses) {
		return Forecast{}, false
	}
	if _, code := admission.Limits(partition, job, demand, f.InGroups); code != model.CodeOK {
		return Forecast{}, false
	}
	for {
		for len(f.running) > 0 && f.running[0].end <= max(f.now, job.Spec.Begin) {
			f.change(f.running[0], placement.Vacate, -1)
			f.running = f.running[1:]
		}
		if shares := demand.Place(f.use); shares != nil && placement.LicensesFree(s.Settings.Licenses, f.licenses, job.Requested.Licenses) {
			return f.admit(partition, job, shares), true
		}
		if len(f.running) == 0 {
			return Forecast{}, false
		}
		f.now = f.running[0].end
	}
}

func (f *future) admit(partition *site.Partition, job *model.Job, shares []model.Share) Forecast {
	start := max(f.now, job.Spec.Begin)
	b := booking{end: start.Add(min(admission.TimeLimitIn(partition, job, start), horizon)), job: job, shares: shares}
	at, _ := slices.BinarySearchFunc(f.running, b.end+1, func(b booking, end model.Time) int { return cmp.Compare(b.end, end) })
	f.running = slices.Insert(f.running, at, b)
	return Forecast{Start: start, Partition: partition.Name, Shares: shares, NodeList: f.View.Site.HostList(f.change(b, placement.Occupy, 1))}
}

// change counts a booking in or out, and returns the positions of its nodes.
func (f *future) change(b booking, count func(*model.NodeConfig, model.NodeUse, *model.Share, placement.Holder) model.NodeUse, sign int64) (positions []int) {
	for i := range b.shares {
		if position, found := f.View.Site.Position(b.shares[i].Node); found && !b.shares[i].Released {
			node := f.View.Nodes[position]
			f.used[position] = new(count(node.Config, *cmp.Or(f.used[position], &node.Used), &b.shares[i], placement.HolderOf(b.job)))
			positions = append(positions, position)
		}
	}
	f.licenses = placement.AddLicenses(f.licenses, b.job.Requested.Licenses, sign)
	return positions
}

// Obstacle tells why Foresee left a job out.
func Obstacle(in Input, job *model.Job) model.Code {
	first, _, _ := strings.Cut(job.Partition, ",")
	partition := in.View.Site.Partition(first)
	if partition == nil || !partition.State.Schedules() {
		return model.CodePartitionConfig
	}
	demand, err := placement.NewDemand(in.View.Site, partition, job)
	if err != nil {
		return model.CodeOf(err)
	}
	_, code := admission.Limits(partition, job, demand, in.InGroups)
	return cmp.Or(code, model.CodeNodeUnavailable)
}
