package model

import "time"

// Record is an entry for the accounting database. It has one of Job, Step and Capacity.
type Record struct {
	// Serial identifies one attempt of one job for ever within an incarnation of the cluster, even after
	// job IDs have wrapped around. A step has its attempt's.
	Serial   Serial    `msg:"1,omitempty"`
	Job      *Job      `msg:"2,omitempty"`
	Step     *Step     `msg:"3,omitempty"`
	Capacity *Capacity `msg:"4,omitempty"`
}

// Serial numbers job attempts in the order that they were made.
type Serial uint64

// Capacity is what a cluster has to offer from one moment until the next Capacity.
type Capacity struct {
	Since Time `msg:"1,omitempty"`
	Total TRES `msg:"2"`
	Down  TRES `msg:"3"` // the part on nodes that are down, or drained and empty
}

// UsageKey is all that the usage reports tell jobs apart by.
type UsageKey struct {
	Cluster   string `msg:"1,omitempty"`
	Owner     Owner  `msg:"2,omitempty"`
	Account   string `msg:"3,omitempty"`
	QOS       string `msg:"4,omitempty"`
	WCKey     string `msg:"5,omitempty"`
	Partition string `msg:"6,omitempty"`
	Held      TRES   `msg:"7"` // what was asked for, if the job has not started
}

// UsageKey returns what the job's usage is reported under.
func (j *Job) UsageKey(cluster string) UsageKey {
	key := UsageKey{
		Cluster: cluster, Owner: j.Owner, Account: j.Spec.Account, QOS: j.QOS(), WCKey: j.Spec.WCKey,
		Partition: j.Partition, Held: j.Requested,
	}
	if len(j.Shares) > 0 {
		key.Held = j.Allocated()
	}
	return key
}

// Run is when a job held its resources.
type Run struct {
	Started Time
	Stopped Time     // its end, the start of its present suspension, or else the present
	Paused  Duration // how long it was suspended in between
}

// Run returns the run of a job as the accounting database has it, where a time that has not come is zero.
func (j *Job) Run(now Time) Run {
	run := Run{Started: j.Started, Stopped: j.Ended, Paused: j.Suspended}
	if j.State == Suspended {
		run.Stopped = j.SuspendedAt
	} else if j.Ended == 0 {
		run.Stopped = max(now, j.Started)
	}
	return run
}

// Within returns how much of the run lies in a window. Suspensions count as spread evenly over the run.
func (r Run) Within(from, until Time) Duration {
	overlap := max(min(r.Stopped, until).Sub(max(r.Started, from)), 0)
	if overlap == 0 || r.Paused == 0 {
		return overlap
	}
	return max(overlap-overlap*r.Paused/r.Stopped.Sub(r.Started), 0)
}

// Touches reports whether the job ran in a window, if only for less than a second.
func (r Run) Touches(from, until Time) bool {
	return r.Started < until && (r.Stopped > from || r.Started >= from)
}

// Retention holds the Purge keys of slurm.conf.
type Retention struct {
	Jobs  Age `msg:"1,omitempty"`
	Steps Age `msg:"2,omitempty"`
	Usage Age `msg:"3,omitempty"`
}

// Age is how long something is kept. The zero Age is for ever.
type Age struct {
	Months int `msg:"1,omitempty"`
	Hours  int `msg:"2,omitempty"`
}

// Cutoff returns the time before which things are too old, or zero if nothing is.
func (a Age) Cutoff(now time.Time) Time {
	if a == (Age{}) {
		return 0
	}
	then := now.AddDate(0, -a.Months, 0)
	if then.Day() != now.Day() { // that month was shorter, and the date has run over into the next
		then = then.AddDate(0, 0, -then.Day())
	}
	return max(TimeOf(then.Add(-time.Duration(a.Hours)*time.Hour)), 0)
}
