package scheduler

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"cluster/runtime/controller/placement"
	"cluster/runtime/controller/state"
	"cluster/runtime/model"
)

// horizon is how long a job without a time limit is expected to run, as Slurm expects it. Such a job is
// still never started across the place of one ahead of it.
const horizon = 365 * model.Day

// Cache keeps what the running jobs make of each node's future, for as long as the node's record is the same.
type Cache struct {
	nodes []cachedNode
}

type cachedNode struct {
	node    *model.Node
	profile profile
}

// future is what each node and license is used for from now on. Its parts are made when first asked for.
type future struct {
	view     *state.View
	cache    *Cache
	nodes    []profile // by position; nil until asked for
	own      []bool    // the profile is this pass's to change
	licenses map[string]*profile
	unbooked []booking
	planned  bool // some booking starts later than now
}

type booking struct {
	job        *model.Job
	shares     []model.Share
	start, end model.Time
}

// expectedEnd returns when an active job will have left its nodes, if it runs to its limit.
func expectedEnd(job *model.Job) model.Time {
	end := job.Ended
	if job.State == model.Suspended || end == 0 {
		end = max(job.Started, job.SuspendedAt).Add(horizon)
	}
	if job.Preemption != nil && !job.Lends() {
		end = min(end, job.Preemption.Due)
	}
	return end
}

func (f *future) book(b booking) { f.unbooked = append(f.unbooked, b) }

func (f *future) catchUp() {
	if f.nodes == nil {
		f.nodes, f.own, f.licenses = make([]profile, len(f.view.Nodes)), make([]bool, len(f.view.Nodes)), map[string]*profile{}
	}
	unbooked := f.unbooked
	f.unbooked = nil
	for _, b := range unbooked {
		for i := range b.shares {
			position, _ := f.view.Site.Position(b.shares[i].Node)
			p := f.node(position)
			if !f.own[position] {
				*p, f.own[position] = slices.Clone(*p), true
			}
			p.add(b.start, b.end, levelOf(f.view.Site.Nodes[position], b.job, &b.shares[i]))
		}
		for _, license := range b.job.Requested.Licenses {
			f.license(license.Name).add(b.start, b.end, level{cpus: int(license.Count)})
		}
	}
}

func (f *future) node(position int) *profile {
	if f.nodes == nil || f.unbooked != nil {
		f.catchUp()
	}
	if f.nodes[position] == nil {
		f.nodes[position] = f.running(position)
	}
	return &f.nodes[position]
}

// running returns the profile of a node's running jobs.
func (f *future) running(position int) profile {
	node := f.view.Nodes[position]
	if f.cache == nil {
		f.cache = new(Cache)
	}
	if len(f.cache.nodes) != len(f.view.Nodes) {
		f.cache.nodes = make([]cachedNode, len(f.view.Nodes))
	}
	if cached := &f.cache.nodes[position]; cached.node != node {
		var ends []level
		for job := range f.view.JobsOn(node.Config.Name) {
			l := levelOf(node.Config, job, &job.Shares[model.ShareOn(job.Shares, node.Config.Name)])
			l.from = expectedEnd(job)
			ends = append(ends, l)
		}
		*cached = cachedNode{node: node, profile: descending(ends)}
	}
	return f.cache.nodes[position].profile
}

// license returns a profile that counts a license in the place of CPUs.
func (f *future) license(name string) *profile {
	if f.nodes == nil || f.unbooked != nil {
		f.catchUp()
	}
	if f.licenses[name] == nil {
		var ends []level
		for job := range f.view.Licensees() {
			if count := placement.LicenseCount(job.Requested.Licenses, name); count > 0 {
				ends = append(ends, level{from: expectedEnd(job), cpus: int(count)})
			}
		}
		f.licenses[name] = new(descending(ends))
	}
	return f.licenses[name]
}

// profile is a step function of time. Its first level is from the beginning of time and its last is empty.
// It counts CPUs and devices without naming them: a job that starts later takes whichever are free then.
type profile []level

// level is what is in use from some time on, until the next level.
type level struct {
	from      model.Time
	cpus      int
	memory    model.MiB
	gres      []int64 // by position in the node's Gres; never changed in place
	gresTotal int64
	jobs      int
	owner     model.UID
	mixed     bool
	ownerOnly bool
}

func levelOf(node *model.NodeConfig, job *model.Job, share *model.Share) level {
	holder := placement.HolderOf(job)
	l := level{cpus: share.CPUs.Count(), memory: share.Memory, jobs: 1, owner: holder.Owner, ownerOnly: holder.OwnerOnly}
	if len(share.Gres) > 0 {
		for _, used := range placement.Occupy(node, model.NodeUse{}, share, holder).Gres {
			l.gres, l.gresTotal = append(l.gres, used.Count), l.gresTotal+used.Count
		}
	}
	return l
}

// join takes in the owners of another level, and its generic resources by combine.
func (l *level) join(other *level, combine func(a, b int64) int64) {
	if l.jobs == 0 {
		l.owner = other.owner
	}
	l.mixed = l.mixed || other.mixed || other.jobs > 0 && other.owner != l.owner
	l.ownerOnly = l.ownerOnly || other.ownerOnly
	l.jobs += other.jobs
	if l.gres == nil {
		l.gres = other.gres
	} else if other.gres != nil {
		l.gres = slices.Clone(l.gres)
		for i := range l.gres {
			l.gres[i] = combine(l.gres[i], other.gres[i])
		}
	}
}

func (l *level) add(other *level) {
	l.cpus, l.memory, l.gresTotal = l.cpus+other.cpus, l.memory+other.memory, l.gresTotal+other.gresTotal
	l.join(other, func(a, b int64) int64 { return a + b })
}

// descending returns the profile of things that are in use now, each until its from.
func descending(ends []level) profile {
	slices.SortFunc(ends, func(a, b level) int { return cmp.Compare(b.from, a.from) })
	p := make(profile, 0, len(ends)+1)
	var sum level
	for i := range ends {
		if i == 0 || ends[i].from != sum.from {
			sum.from = ends[i].from
			p = append(p, sum)
		}
		sum.add(&ends[i])
	}
	sum.from = math.MinInt64
	p = append(p, sum)
	slices.Reverse(p)
	return p
}

// at returns the position of the level that holds at a time.
func (p profile) at(t model.Time) int {
	return sort.Search(len(p), func(i int) bool { return p[i].from > t }) - 1
}

// split makes a level start at a time, and returns its position.
func (p *profile) split(t model.Time) int {
	i := p.at(t)
	if l := (*p)[i]; l.from != t {
		l.from, i = t, i+1
		*p = slices.Insert(*p, i, l)
	}
	return i
}

func (p *profile) add(start, end model.Time, more level) {
	first, last := p.split(start), p.split(end)
	for i := first; i < last; i++ {
		(*p)[i].add(&more)
	}
}

// peak returns the most of each resource that is in use at any moment from start until end.
func (p profile) peak(start, end model.Time) (most level) {
	for i := p.at(start); i < len(p) && p[i].from < end; i++ {
		most.cpus, most.memory = max(most.cpus, p[i].cpus), max(most.memory, p[i].memory)
		most.join(&p[i], func(a, b int64) int64 { return max(a, b) })
	}
	return most
}

// admits reports whether a node at this level has room for least.
func (l *level) admits(node *model.NodeConfig, least placement.Least) bool {
	gres := l.gresTotal + least.Gres
	for i := 0; least.Gres > 0 && i < len(node.Gres); i++ {
		gres -= node.Gres[i].Count
	}
	return l.cpus+least.CPUs <= node.CPUs && (least.Memory == 0 || l.memory+least.Memory <= node.JobMemory()) &&
		(least.Gres == 0 || gres <= 0)
}

// opening returns the first time, from some time on, after which a node has room for least for a length.
func (p profile) opening(node *model.NodeConfig, least placement.Least, from model.Time, length model.Duration) model.Time {
	for i := p.at(from); i < len(p)-1 && p[i].from < from.Add(length); i++ {
		if !p[i].admits(node, least) {
			from = p[i+1].from
		}
	}
	return from
}

// room returns how many CPUs stay free from start until end, or zero if there is not always room for least.
func (p profile) room(node *model.NodeConfig, least placement.Least, start, end model.Time) int {
	most := 0
	for i := p.at(start); i < len(p) && p[i].from < end; i++ {
		if !p[i].admits(node, least) {
			return 0
		}
		most = max(most, p[i].cpus)
	}
	return node.CPUs - most
}

// over returns a node's use as placement wants it: what is actually in use, raised to this level with the
// highest CPUs, since jobs take the lowest. It returns nil for a node with no CPU to spare.
func (l level) over(node *model.NodeConfig, actual *model.NodeUse) *model.NodeUse {
	if l.cpus >= node.CPUs {
		return nil
	}
	if l.jobs == 0 {
		return actual
	}
	use := *actual
	use.Mixed = use.Mixed || l.mixed || use.Jobs > 0 && use.Owner != l.owner
	use.Jobs, use.Owner, use.Memory = max(use.Jobs, l.jobs), l.owner, max(use.Memory, l.memory)
	if l.ownerOnly {
		use.OwnerOnly++
	}
	use.CPUs = slices.Clone(use.CPUs)
	for cpu, missing := node.CPUs-1, l.cpus-use.CPUs.Count(); missing > 0; cpu-- {
		if !use.CPUs.Has(cpu) {
			use.CPUs.Add(cpu)
			missing--
		}
	}
	if l.gres != nil {
		use.Gres = make([]model.GresShare, len(l.gres))
		copy(use.Gres, actual.Gres)
		for i, count := range l.gres {
			use.Gres[i].Count = max(use.Gres[i].Count, count)
		}
	}
	return &use
}
