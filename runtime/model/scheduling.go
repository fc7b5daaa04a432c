package model

// PriorityWeights holds the PriorityWeight keys of slurm.conf, and those that shape the factors.
type PriorityWeights struct {
	Age         uint32       `msg:"1,omitempty"`
	Association uint32       `msg:"2,omitempty"`
	FairShare   uint32       `msg:"3,omitempty"`
	JobSize     uint32       `msg:"4,omitempty"`
	Partition   uint32       `msg:"5,omitempty"`
	QOS         uint32       `msg:"6,omitempty"`
	TRES        []TRESWeight `msg:"7,omitempty"`
	MaxAge      Duration     `msg:"8,omitempty"`
	FavorSmall  bool         `msg:"9,omitempty"`
}

// TRESWeight is the weight of one trackable resource: cpu, mem, node, gres/gpu, license/matlab.
type TRESWeight struct {
	Name   string `msg:"1,omitempty"`
	Weight uint32 `msg:"2,omitempty"`
}

// Standing is the priority factors that a job has from its user, account and QOS, each from 0 to 1.
type Standing struct {
	FairShare   float64 `msg:"1,omitempty"`
	Association float64 `msg:"2,omitempty"`
	QOS         float64 `msg:"3,omitempty"`
}

// PriorityFactors is all of a job's priority factors in one partition, each from 0 to 1.
type PriorityFactors struct {
	Standing  Standing  `msg:"1,omitempty"`
	Age       float64   `msg:"2,omitempty"`
	JobSize   float64   `msg:"3,omitempty"`
	Partition float64   `msg:"4,omitempty"`
	TRES      []float64 `msg:"5,omitempty"` // one for each of PriorityWeights.TRES
}

// PreemptType tells what entitles one job to another's resources.
type PreemptType uint8

// The values of PreemptType.
const (
	PreemptNever PreemptType = iota
	PreemptByPartition
	PreemptByQOS
)

// PreemptMode tells what becomes of a job that is preempted.
type PreemptMode uint8

// The values of PreemptMode. A partition or QOS with PreemptUnset follows the cluster.
const (
	PreemptUnset PreemptMode = iota
	PreemptOff
	PreemptCancel
	PreemptRequeue
	PreemptSuspend
)

func (m PreemptMode) String() string {
	return [...]string{"OFF", "OFF", "CANCEL", "REQUEUE", "SUSPEND"}[min(m, PreemptSuspend)]
}

// Preemption is what has befallen a job for the sake of another.
type Preemption struct {
	Mode PreemptMode `msg:"1,omitempty"`
	At   Time        `msg:"2,omitempty"` // when it was chosen
	Due  Time        `msg:"3,omitempty"` // when its grace time is over
}
