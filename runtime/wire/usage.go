package wire

import "cluster/runtime/model"

// ReadUsage asks dbd what jobs used from From until before Until. The replies are UsageParts, at least one.
type ReadUsage struct {
	From        model.Time `msg:"1,omitempty"`
	Until       model.Time `msg:"2,omitempty"`
	Clusters    []string   `msg:"3,omitempty"` // empty: dbd's own
	AllClusters bool       `msg:"4,omitempty"`
}

// Op implements Request.
func (*ReadUsage) Op() Op { return OpReadUsage }

// UsagePart is a part of the reply to ReadUsage. Only the first part of each cluster has the fields before Rows.
type UsagePart struct {
	Cluster Cluster           `msg:"1"`
	Parents map[string]string `msg:"2,omitempty"` // of each account but the root
	Totals  []Utilization     `msg:"3,omitempty"` // none if the cluster did not exist then
	Rows    []UsageRow        `msg:"4,omitempty"`
}

// UsageRow sums up jobs that are alike.
type UsageRow struct {
	Key     model.UsageKey `msg:"1"`
	Jobs    int64          `msg:"2,omitempty"`
	Seconds int64          `msg:"3,omitempty"` // for which Key.Held was held
}

// Utilization tells what became of one trackable resource of a cluster. Times are seconds times amount.
type Utilization struct {
	TRES          string `msg:"1,omitempty"`
	Count         int64  `msg:"2,omitempty"` // at the end of the window
	Reported      int64  `msg:"3,omitempty"` // all that there was
	Allocated     int64  `msg:"4,omitempty"`
	Down          int64  `msg:"5,omitempty"`
	Planned       int64  `msg:"6,omitempty"` // unused while jobs waited for it
	Idle          int64  `msg:"7,omitempty"`
	Overcommitted int64  `msg:"8,omitempty"` // what waiting jobs asked for beyond Planned
}
