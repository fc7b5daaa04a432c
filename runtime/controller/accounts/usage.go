package accounts

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"cluster/runtime/model"
)

const (
	// wall is a resource of which each job has one, so that its usage is wall-clock time.
	wall = ""
	// rateUnit is a Dial's Rate for one of a resource.
	rateUnit = 1e6
)

// Usage counts what jobs hold and have used. Nothing is kept for the inner accounts, so moving one in the
// tree costs nothing here.
type Usage struct {
	cells   *btree.BTreeG[*cell]
	running *btree.BTreeG[*model.Job] // by user
	meters  *btree.BTreeG[*Meter]

	Cleared model.Time // when PriorityUsageResetPeriod last took effect
}

// class is what decides which limits count a job. Its partition is a list while the job is pending.
type class struct {
	model.AssociationKey
	qos string
}

func classOf(job *model.Job) class { return class{KeyOf(job, job.Partition), job.QOS()} }

// cell counts the unfinished jobs of a class.
type cell struct {
	class
	submitted, running int64
	held               []amount
}

type amount struct {
	tres  string
	count int64
}

// amountsOf lists resources by the names that limits use.
func amountsOf(tres *model.TRES) []amount {
	amounts := []amount{{"cpu", int64(tres.CPUs)}, {"mem", int64(tres.Memory)}, {"node", int64(tres.Nodes)}, {"billing", int64(tres.Billed())}}
	for _, gres := range tres.Gres {
		amounts = append(amounts, amount{"gres/" + gres.Name, gres.Count})
		if gres.Type != "" {
			amounts = append(amounts, amount{"gres/" + gres.Name + ":" + gres.Type, gres.Count})
		}
	}
	for _, license := range tres.Licenses {
		amounts = append(amounts, amount{"license/" + license.Name, license.Count})
	}
	return amounts
}

// NewUsage returns the usage of a cluster that has had no job.
func NewUsage() Usage {
	options := btree.Options{NoLocks: true, Degree: 8}
	return Usage{
		cells: btree.NewBTreeGOptions(func(a, b *cell) bool {
			return cmp.Or(compareKeys(a.AssociationKey, b.AssociationKey), strings.Compare(a.qos, b.qos)) < 0
		}, options),
		running: btree.NewBTreeGOptions(func(a, b *model.Job) bool {
			return cmp.Or(strings.Compare(a.Owner.User, b.Owner.User), cmp.Compare(a.ID, b.ID)) < 0
		}, options),
		meters: btree.NewBTreeGOptions(func(a, b *Meter) bool {
			return cmp.Or(compareKeys(a.Key, b.Key), strings.Compare(a.QOS, b.QOS)) < 0
		}, options),
	}
}

// Copy returns a usage that later changes to this one leave alone.
func (u *Usage) Copy() Usage {
	return Usage{u.cells.Copy(), u.running.Copy(), u.meters.Copy(), u.Cleared}
}

// Jobs returns how many jobs a record counts as towards the limits on submitted jobs. It may be nil.
func Jobs(job *model.Job) int64 {
	switch {
	case job == nil || job.State.Final():
		return 0
	case job.Array != nil && job.Array.Task == model.NoTask:
		return int64(job.Array.Waiting.Count())
	}
	return 1
}

func holds(job *model.Job) bool {
	return job != nil && (job.State == model.Running || job.State == model.Suspended)
}

// Count moves the counters from one version of a record to the next. Either may be nil.
func (u *Usage) Count(old, job *model.Job) {
	if holds(job) {
		u.running.Set(job)
	} else if holds(old) {
		u.running.Delete(old)
	}
	if old != nil && job != nil && Jobs(old) == Jobs(job) && !holds(old) && !holds(job) && classOf(old) == classOf(job) {
		return
	}
	u.add(old, -1)
	u.add(job, 1)
}

func (u *Usage) add(job *model.Job, sign int64) {
	count := Jobs(job)
	if count == 0 {
		return
	}
	c := &cell{class: classOf(job)}
	if stored, found := u.cells.Get(c); found {
		*c = *stored
	}
	if c.submitted += sign * count; c.submitted == 0 {
		u.cells.Delete(c)
		return
	}
	if holds(job) {
		c.running, c.held = c.running+sign, slices.Clone(c.held)
		for _, a := range amountsOf(new(job.Allocated())) {
			if i := slices.IndexFunc(c.held, func(h amount) bool { return h.tres == a.tres }); i >= 0 {
				c.held[i].count += sign * a.count
			} else {
				c.held = append(c.held, amount{a.tres, sign * a.count})
			}
		}
	}
	u.cells.Set(c)
}

// Terms is what usage is measured and judged by.
type Terms struct {
	Book     *Book
	Settings *model.Accounting
	Now      model.Time
}

func (t Terms) halfLife(m *Meter) model.Duration {
	if qos := t.Book.QOS(m.QOS); qos != nil && qos.Flags&model.NoDecay != 0 {
		return 0
	}
	return t.Settings.HalfLife
}

// Charge starts and stops the meters as a record changes. old may be nil.
func (u *Usage) Charge(old, job *model.Job, terms Terms) {
	charged := func(j *model.Job) bool { return j != nil && j.State == model.Running && j.Charge != nil }
	if charged(old) && charged(job) && old.Spec == job.Spec && old.Charge == job.Charge && len(old.Shares) == len(job.Shares) {
		return
	}
	if charged(old) {
		u.turn(old, -1, terms)
	}
	if charged(job) {
		u.turn(job, 1, terms)
	}
}

func (u *Usage) turn(job *model.Job, sign int64, terms Terms) {
	tres := job.Allocated()
	amounts, meters := append(amountsOf(&tres), amount{wall, 1}), []*Meter{{QOS: job.QOS()}}
	if other := job.Charge.PartitionQOS; other != "" && other != job.QOS() {
		meters = append(meters, &Meter{QOS: other})
	}
	if job.Spec.Account != "" {
		meters = append(meters, &Meter{Key: KeyOf(job, job.Partition)})
	}
	for _, m := range meters {
		if stored, found := u.meters.Get(m); found {
			m = stored
		}
		m = m.settled(terms)
		for _, a := range amounts {
			count := float64(a.count)
			if a.tres == "billing" {
				count = tres.Billed()
			}
			m.dial(a.tres).Rate += sign * int64(min(count*job.Charge.UsageFactor*rateUnit, 1<<56))
		}
		u.keep(m, terms.Book)
	}
}

// keep stores a meter, unless it stands still and its account or QOS is gone. That of a user who has left an
// account stays, since the account's usage includes it.
func (u *Usage) keep(m *Meter, book *Book) {
	if book.Account(m.Key.Account) != nil || book.QOS(m.QOS) != nil ||
		slices.ContainsFunc(m.Dials, func(d Dial) bool { return d.Rate != 0 }) {
		u.meters.Set(m)
	} else {
		u.meters.Delete(m)
	}
}

func (m *Meter) dial(tres string) *Dial {
	i := slices.IndexFunc(m.Dials, func(d Dial) bool { return d.TRES == tres })
	if i < 0 {
		i, m.Dials = len(m.Dials), append(m.Dials, Dial{TRES: tres})
	}
	return &m.Dials[i]
}

// decay returns what is left by now of a unit used at m.At, and of one unit a second used since.
func (m *Meter) decay(now model.Time) (kept, gained float64) {
	elapsed := float64(max(now.Sub(m.At), 0))
	if m.HalfLife == 0 || elapsed == 0 {
		return 1, elapsed
	}
	life := float64(m.HalfLife) / math.Ln2
	lost := -math.Expm1(-elapsed / life)
	return 1 - lost, lost * life
}

// Read returns the TRES-seconds used by now.
func (m *Meter) Read(tres string, now model.Time) float64 {
	for _, d := range m.Dials {
		if d.TRES == tres {
			kept, gained := m.decay(now)
			return d.Used*kept + float64(d.Rate)/rateUnit*gained
		}
	}
	return 0
}

// settled returns a copy whose reading is the present one.
func (m *Meter) settled(terms Terms) *Meter {
	next := &Meter{Key: m.Key, QOS: m.QOS, At: max(terms.Now, m.At), HalfLife: terms.halfLife(m), Dials: slices.Clone(m.Dials)}
	kept, gained := m.decay(terms.Now)
	for i, d := range m.Dials {
		next.Dials[i].Used = d.Used*kept + float64(d.Rate)/rateUnit*gained
	}
	return next
}

// Retune brings the meters in line with new terms, and sets those that clear picks to zero.
func (u *Usage) Retune(terms Terms, clear func(*Meter) bool) {
	for _, m := range u.meters.Items() {
		cleared := clear != nil && clear(m)
		if !cleared && m.HalfLife == terms.halfLife(m) && (terms.Book.Account(m.Key.Account) != nil || terms.Book.QOS(m.QOS) != nil) {
			continue
		}
		m = m.settled(terms)
		for i := 0; cleared && i < len(m.Dials); i++ {
			m.Dials[i].Used = 0
		}
		u.keep(m, terms.Book)
	}
}

// Bequeath moves what deleted accounts have used to their heirs, so that deleting an account wins back neither
// minutes nor fair share for those above it.
func (u *Usage) Bequeath(terms Terms, heir func(account string) string) {
	for _, m := range u.meters.Items() {
		next := &Meter{Key: model.AssociationKey{Account: heir(m.Key.Account)}}
		if next.Key.Account == "" {
			continue
		}
		if stored, found := u.meters.Get(next); found {
			next = stored
		}
		m, next = m.settled(terms), next.settled(terms)
		for i, d := range m.Dials {
			next.dial(d.TRES).Used += d.Used
			m.Dials[i].Used = 0
		}
		u.keep(m, terms.Book)
		u.keep(next, terms.Book)
	}
}

// Meters yields all the meters.
func (u *Usage) Meters(yield func(*Meter) bool) { u.meters.Scan(yield) }

// Restore puts back a stored meter.
func (u *Usage) Restore(m *Meter) { u.meters.Set(m) }

// Running yields the jobs that are running or suspended.
func (u *Usage) Running(yield func(*model.Job) bool) { u.running.Scan(yield) }
