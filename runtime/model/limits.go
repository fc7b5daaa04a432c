package model

import (
	"cmp"
	"slices"
	"strings"
)

// LimitKind is one of the numbers that sacctmgr sets on an association or a QOS.
type LimitKind uint8

// The kinds, in the order in which a job is tested against them. Times are in minutes and memory is in MiB.
const (
	GrpJobs LimitKind = iota
	GrpSubmit
	GrpWall
	MaxJobsPerAccount
	MaxJobs // of a QOS: per user
	MaxSubmitPerAccount
	MaxSubmit // of a QOS: per user
	MaxWall
	GrpTRESMins
	GrpTRES
	GrpTRESRunMins
	MaxTRESMins
	MaxTRES
	MaxTRESPerNode
	MinTRES
	MaxTRESPerAccount
	MaxTRESPerUser
	MaxTRESRunMinsPerAccount
	MaxTRESRunMinsPerUser
	PriorityValue // no limit, but set and inherited like one
)

// Group reports whether a limit binds all the jobs below an association together. The others are inherited.
func (k LimitKind) Group() bool { return k <= GrpWall || k >= GrpTRESMins && k <= GrpTRESRunMins }

// OfTRES reports whether a limit is set for each trackable resource.
func (k LimitKind) OfTRES() bool { return k >= GrpTRESMins && k < PriorityValue }

// Limit is a limit's value. In a change, a negative one clears it.
type Limit struct {
	Kind  LimitKind `msg:"1,omitempty"`
	TRES  string    `msg:"2,omitempty"`
	Value int64     `msg:"3,omitempty"`
}

func (l Limit) compare(other Limit) int {
	return cmp.Or(cmp.Compare(l.Kind, other.Kind), strings.Compare(l.TRES, other.TRES))
}

// Limits is sorted by kind and TRES.
type Limits []Limit

// Get returns a limit's value, if it is set.
func (l Limits) Get(kind LimitKind, tres string) (int64, bool) {
	if i, found := slices.BinarySearchFunc(l, Limit{Kind: kind, TRES: tres}, Limit.compare); found {
		return l[i].Value, true
	}
	return 0, false
}

// With returns a changed copy.
func (l Limits) With(changes ...Limit) Limits {
	l = slices.Clone(l)
	for _, change := range changes {
		i, found := slices.BinarySearchFunc(l, change, Limit.compare)
		if found {
			l = slices.Delete(l, i, i+1)
		}
		if change.Value >= 0 {
			l = slices.Insert(l, i, change)
		}
	}
	return l
}

// BuiltInTRES returns the trackable resources that every cluster has, in the order of their IDs.
func BuiltInTRES() []string {
	return []string{"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"}
}

// Count returns the amount of cpu, mem, node, billing, gres/NAME, gres/NAME:TYPE or license/NAME.
func (t *TRES) Count(name string) (count int64) {
	switch kind, item, _ := strings.Cut(name, "/"); kind {
	case "cpu":
		return int64(t.CPUs)
	case "mem":
		return int64(t.Memory)
	case "node":
		return int64(t.Nodes)
	case "billing":
		return int64(t.Billed())
	case "gres":
		gres, gresType, _ := strings.Cut(item, ":")
		return CountGres(t.Gres, gres, gresType)
	case "license":
		for _, license := range t.Licenses {
			if license.Name == item {
				count += license.Count
			}
		}
	}
	return count
}

// Billed returns what the resources cost for each second.
func (t *TRES) Billed() float64 {
	if t.Billing == nil {
		return float64(t.CPUs)
	}
	return *t.Billing
}

// BillingWeight is the cost of one unit of a trackable resource.
type BillingWeight struct {
	TRES   string  `msg:"1,omitempty"`
	Weight float64 `msg:"2,omitempty"`
}

// Bill prices resources by a partition's TRESBillingWeights, or gives nil if it has none. With largest, only
// the dearest of a node's resources counts.
func (p *Partition) Bill(tres *TRES, largest bool) *float64 {
	if len(p.BillingWeights) == 0 {
		return nil
	}
	var sum, dearest float64
	for _, weight := range p.BillingWeights {
		cost := float64(weight.Weight * float64(tres.Count(weight.TRES))) // rounded here, on every architecture
		if largest && !strings.HasPrefix(weight.TRES, "license/") {
			dearest = max(dearest, cost)
		} else {
			sum += cost
		}
	}
	return new(max(sum+dearest, 0))
}

// Allocated totals what a job holds or held. It is empty if the job has not started.
func (j *Job) Allocated() TRES {
	if len(j.Shares) == 0 {
		return TRES{}
	}
	total := TotalOf(j.Shares)
	total.Licenses = j.Requested.Licenses
	if j.Charge != nil {
		total.Billing = j.Charge.Billing
	}
	return total
}
