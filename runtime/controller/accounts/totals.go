package accounts

import (
	"strings"

	"cluster/runtime/model"
)

// measure is a way to add up the jobs of a scope.
type measure uint8

const (
	submittedJobs measure = iota
	runningJobs
	heldTRES    // a node counts once, however many of the jobs are on it
	minutesLeft // TRES-minutes until the running jobs reach their time limits
	minutesUsed
)

type question struct {
	scope   scope
	measure measure
	tres    string
}

// planned is a start that the usage does not show yet.
type planned struct {
	class   class
	tres    model.TRES
	minutes float64
}

// total adds up a scope once, and from then on only what was planned since.
type total struct {
	value   float64
	planned int
}

// counts reports whether a scope includes the jobs of a class.
func (j *Judge) counts(s scope, c class) bool {
	if s.User != "" && s.User != c.User || s.Account != "" && s.Account != c.Account && (s.qos != "" || s.User != "") {
		return false
	}
	if s.qos == "" && s.User == "" {
		return j.within(c.Account, s.Account)
	}
	if s.qos != "" && s.qos == c.qos {
		return true
	}
	for c.Partition = range strings.SplitSeq(c.Partition, ",") {
		if s.qos != "" {
			if j.partitionQOS(c.Partition) == s.qos {
				return true
			}
		} else if found := j.Book.Find(c.AssociationKey); found != nil && found.Key == s.AssociationKey {
			return true
		}
	}
	return false
}

func (j *Judge) within(account, other string) bool {
	key := [2]string{account, other}
	within, known := j.ancestry[key]
	if !known {
		within = j.Book.Within(account, other)
		j.ancestry[key] = within
	}
	return within
}

func (j *Judge) total(s scope, m measure, tres string) float64 {
	q := question{s, m, tres}
	t := j.totals[q]
	if t == nil {
		t = &total{value: j.sum(q)}
		j.totals[q] = t
	}
	for ; t.planned < len(j.planned); t.planned++ {
		switch p := &j.planned[t.planned]; {
		case m == submittedJobs || m == minutesUsed || !j.counts(s, p.class):
		case m == runningJobs:
			t.value++
		case m == heldTRES:
			t.value += countOf(&p.tres, tres)
		default:
			t.value += countOf(&p.tres, tres) * p.minutes
		}
	}
	return t.value
}

func countOf(tres *model.TRES, name string) float64 {
	if name == wall {
		return 1
	}
	return float64(tres.Count(name))
}

func (j *Judge) sum(q question) (sum float64) {
	switch {
	case q.measure == minutesUsed:
		return j.used(q.scope, q.tres) / float64(model.Minute)
	case q.measure == minutesLeft || q.measure == heldTRES && q.tres == "node":
		return j.sumRunning(q)
	}
	user := q.scope.User
	j.usage.cells.Ascend(&cell{class: class{AssociationKey: model.AssociationKey{User: user}}}, func(c *cell) bool {
		switch {
		case q.measure != submittedJobs && c.running == 0 || !j.counts(q.scope, c.class):
		case q.measure == submittedJobs:
			sum += float64(c.submitted)
		case q.measure == runningJobs:
			sum += float64(c.running)
		default:
			for _, held := range c.held {
				if held.tres == q.tres {
					sum += float64(held.count)
				}
			}
		}
		return user == "" || c.User == user
	})
	return sum
}

func (j *Judge) sumRunning(q question) (sum float64) {
	user, nodes := q.scope.User, map[string]bool{}
	j.usage.running.Ascend(&model.Job{Owner: model.Owner{User: user}}, func(job *model.Job) bool {
		switch {
		case !j.counts(q.scope, classOf(job)):
		case q.measure == heldTRES:
			for i := range job.Shares {
				nodes[job.Shares[i].Node] = true
			}
		default:
			sum += countOf(new(job.Allocated()), q.tres) * minutesToGo(job, j.Now)
		}
		return user == "" || job.Owner.User == user
	})
	return sum + float64(len(nodes))
}

func minutesToGo(job *model.Job, now model.Time) float64 {
	left := minutes(max(job.TimeLimit-job.Elapsed(now), 0))
	if job.Charge != nil {
		left *= job.Charge.UsageFactor
	}
	return left
}

// minutes takes a job without a time limit to run for a year, as Slurm does.
func minutes(d model.Duration) float64 { return float64(min(d, 365*model.Day)) / float64(model.Minute) }

func (j *Judge) used(s scope, tres string) (seconds float64) {
	if s.qos != "" {
		if m, found := j.usage.meters.Get(&Meter{QOS: s.qos}); found {
			return m.Read(tres, j.Now)
		}
		return 0
	}
	j.usage.meters.Ascend(&Meter{Key: model.AssociationKey{User: s.User}}, func(m *Meter) bool {
		if m.QOS == "" && j.counts(s, class{AssociationKey: m.Key}) {
			seconds += m.Read(tres, j.Now)
		}
		return s.User == "" || m.Key.User == s.User
	})
	return seconds
}
