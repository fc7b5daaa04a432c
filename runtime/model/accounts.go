package model

// RootAccount is the top of the tree of accounts. Its limits are the cluster's.
const RootAccount = "root"

// Account is a group of users that jobs are charged to.
type Account struct {
	Name         string `msg:"1,omitempty"`
	Description  string `msg:"2,omitempty"`
	Organization string `msg:"3,omitempty"`
}

// AdminLevel is a user's rights over the cluster.
type AdminLevel uint8

// The levels, rising.
const (
	LevelNone AdminLevel = iota
	LevelOperator
	LevelAdministrator
)

func (l AdminLevel) String() string {
	return [...]string{"None", "Operator", "Administrator"}[min(l, LevelAdministrator)]
}

// User is somebody that sacctmgr knows.
type User struct {
	Name           string     `msg:"1,omitempty"`
	DefaultAccount string     `msg:"2,omitempty"`
	Level          AdminLevel `msg:"3,omitempty"`
	Coordinates    []string   `msg:"4,omitempty"` // accounts, each with those below it
}

// AssociationKey names an account's own association, or with User that of one of its members.
type AssociationKey struct {
	Account   string `msg:"1,omitempty"`
	User      string `msg:"2,omitempty"`
	Partition string `msg:"3,omitempty"` // empty: every partition for which the user has no other association
}

// SharesOfParent is Fairshare=parent.
const SharesOfParent = 1<<31 - 1

// Association is a place in the tree of accounts. What it does not set, it inherits.
type Association struct {
	Key        AssociationKey `msg:"1,omitempty"`
	ID         uint32         `msg:"2,omitempty"`
	Parent     string         `msg:"3,omitempty"` // of an account other than the root
	Shares     uint32         `msg:"4,omitempty"`
	Limits     Limits         `msg:"5,omitempty"`
	QOS        []string       `msg:"6,omitempty"` // names, or else changes to the inherited list: +name, -name
	DefaultQOS string         `msg:"7,omitempty"`
	Comment    string         `msg:"8,omitempty"`
}

// Above returns the account that the association hangs from, or "" for the root.
func (a *Association) Above() string {
	if a.Key.User != "" {
		return a.Key.Account
	}
	return a.Parent
}

// QOS is a quality of service.
type QOS struct {
	Name        string      `msg:"1,omitempty"`
	ID          uint32      `msg:"2,omitempty"`
	Description string      `msg:"3,omitempty"`
	Flags       QOSFlags    `msg:"4,omitempty"`
	Limits      Limits      `msg:"5,omitempty"`
	Preempt     []string    `msg:"6,omitempty"`
	PreemptMode PreemptMode `msg:"7,omitempty"`
	Within      bool        `msg:"8,omitempty"` // its jobs may preempt each other
	GraceTime   Duration    `msg:"9,omitempty"`
	ExemptTime  *Duration   `msg:"10,omitempty"` // for which its jobs are safe from being cancelled or requeued
	UsageFactor float64     `msg:"11,omitempty"`
	LimitFactor float64     `msg:"12,omitempty"` // zero: none
}

// QOSFlags is a set of flags of a QOS.
type QOSFlags uint16

// The flags, in the order of QOSFlagNames.
const (
	DenyOnLimit QOSFlags = 1 << iota
	NoReserve
	PartitionMaxNodes
	PartitionMinNodes
	OverPartQOS
	PartitionTimeLimit
	RequiresReservation
	NoDecay
	UsageFactorSafe
)

// QOSFlagNames returns the names of the QOSFlags bits, lowest first.
func QOSFlagNames() []string {
	return []string{
		"DenyOnLimit", "NoReserve", "PartitionMaxNodes", "PartitionMinNodes", "OverPartQOS", "PartitionTimeLimit",
		"RequiresReservation", "NoDecay", "UsageFactorSafe",
	}
}

// Accounting holds the keys of slurm.conf that concern accounts.
type Accounting struct {
	Associations  bool        `msg:"1,omitempty"` // this and the next three are AccountingStorageEnforce
	Limits        bool        `msg:"2,omitempty"`
	QOS           bool        `msg:"3,omitempty"`
	Safe          bool        `msg:"4,omitempty"`
	EnrollAccount string      `msg:"5,omitempty"` // which a user without an association joins by submitting a job
	HalfLife      Duration    `msg:"6,omitempty"` // zero: usage does not decay
	ResetPeriod   ResetPeriod `msg:"7,omitempty"`
	Private       PrivateData `msg:"8,omitempty"`
	BillLargest   bool        `msg:"9,omitempty"` // PriorityFlags=MAX_TRES
	Keep          Retention   `msg:"10,omitempty"`
}

// ResetPeriod tells when usage is cleared.
type ResetPeriod uint8

// The values of PriorityUsageResetPeriod.
const (
	ResetNever ResetPeriod = iota
	ResetNow
	ResetDaily
	ResetWeekly
	ResetMonthly
	ResetQuarterly
	ResetYearly
)

// PrivateData is a set of things that are hidden from ordinary users.
type PrivateData uint8

// The members of PrivateData, in the order of PrivateDataNames.
const (
	PrivateAccounts PrivateData = 1 << iota
	PrivateEvents
	PrivateJobs
	PrivateNodes
	PrivatePartitions
	PrivateReservations
	PrivateUsage
	PrivateUsers
)

// PrivateDataNames returns the names of the PrivateData bits, lowest first.
func PrivateDataNames() []string {
	return []string{"accounts", "events", "jobs", "nodes", "partitions", "reservations", "usage", "users"}
}

// Charge is the terms on which a job that has started is charged.
type Charge struct {
	Billing      *float64 `msg:"1,omitempty"` // as in TRES
	UsageFactor  float64  `msg:"2,omitempty"`
	PartitionQOS string   `msg:"3,omitempty"`
}
