package model

// TaskUsage sums up what some tasks, each with its descendants, have consumed. It is never changed.
type TaskUsage struct {
	Count   int    `msg:"1,omitempty"`
	CPU     Spread `msg:"2,omitempty"` // microseconds, user and system
	RSS     Spread `msg:"3,omitempty"` // peak bytes
	VMSize  Spread `msg:"4,omitempty"` // peak bytes
	Pages   Spread `msg:"5,omitempty"` // major page faults
	Read    Spread `msg:"6,omitempty"` // bytes, by any read call
	Written Spread `msg:"7,omitempty"`
}

// Spread is one measure over some tasks.
type Spread struct {
	Total int64   `msg:"1,omitempty"`
	Min   Reading `msg:"2,omitempty"`
	Max   Reading `msg:"3,omitempty"`
}

// Reading is one measure of one task.
type Reading struct {
	Value int64  `msg:"1,omitempty"`
	Node  string `msg:"2,omitempty"`
	Task  int    `msg:"3,omitempty"` // its rank
}

// Plus returns the usage of the tasks of both. Either may be nil.
func (u *TaskUsage) Plus(more *TaskUsage) *TaskUsage {
	if u == nil {
		return more
	} else if more == nil {
		return u
	}
	return &TaskUsage{
		Count: u.Count + more.Count, CPU: u.CPU.plus(more.CPU), RSS: u.RSS.plus(more.RSS), VMSize: u.VMSize.plus(more.VMSize),
		Pages: u.Pages.plus(more.Pages), Read: u.Read.plus(more.Read), Written: u.Written.plus(more.Written),
	}
}

// plus gives a tie to the lower rank, so that the order in which nodes report does not matter.
func (s Spread) plus(more Spread) Spread {
	s.Total += more.Total
	if other := more.Min; other.Value < s.Min.Value || other.Value == s.Min.Value && other.Task < s.Min.Task {
		s.Min = other
	}
	if other := more.Max; other.Value > s.Max.Value || other.Value == s.Max.Value && other.Task < s.Max.Task {
		s.Max = other
	}
	return s
}
