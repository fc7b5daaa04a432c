package wire

import (
	"slices"

	"cluster/runtime/model"
)

// ChangeAccounts makes all of its changes or none. The reply is a model.AccountOutcome.
type ChangeAccounts struct {
	Changes []model.AccountChange `msg:"1,omitempty"`
	DryRun  bool                  `msg:"2,omitempty"` // only tell what would happen
}

// Op implements Request.
func (*ChangeAccounts) Op() Op { return OpChangeAccounts }

// ListAccounts asks for one kind of thing that sacctmgr manages. The replies are AccountLists, at least one.
type ListAccounts struct {
	Entity       model.Entity        `msg:"1,omitempty"`
	Filter       model.AccountFilter `msg:"2"`
	Associations bool                `msg:"3,omitempty"` // with accounts or users, also their associations
	Coordinators bool                `msg:"4,omitempty"` // with accounts or users, also who coordinates what
	Own          bool                `msg:"5,omitempty"` // leave out what associations inherit
}

// Op implements Request.
func (*ListAccounts) Op() Op { return OpListAccounts }

// AccountList is a part of the reply to ListAccounts. Only the first has Cluster and Controller.
type AccountList struct {
	Cluster      Cluster             `msg:"1"`
	Controller   model.Host          `msg:"2,omitempty"`
	Accounts     []*model.Account    `msg:"3,omitempty"`
	Users        []*model.User       `msg:"4,omitempty"`
	QOS          []*model.QOS        `msg:"5,omitempty"`
	Associations []ListedAssociation `msg:"6,omitempty"` // each account before what hangs from it
	Coordinators []Coordinator       `msg:"7,omitempty"` // for each account, including those of the accounts above it
}

// ListedAssociation is an association and its place in the tree.
type ListedAssociation struct {
	Association *model.Association `msg:"1,omitempty"`
	ParentID    uint32             `msg:"2,omitempty"`
	Path        []string           `msg:"3,omitempty"` // the accounts above it, from the root
}

// Coordinator is a user who coordinates an account.
type Coordinator struct {
	User    string `msg:"1,omitempty"`
	Account string `msg:"2,omitempty"`
}

// ListShares asks for fair shares. The replies are ShareLists, at least one.
type ListShares struct {
	Accounts []string `msg:"1,omitempty"`
	Users    []string `msg:"2,omitempty"` // empty: the caller
	AllUsers bool     `msg:"3,omitempty"`
	TRES     bool     `msg:"4,omitempty"` // fill in the amounts for each trackable resource
}

// Op implements Request.
func (*ListShares) Op() Op { return OpListShares }

// ShareList is a part of the reply to ListShares, in the order of the tree.
type ShareList struct {
	Cluster Cluster     `msg:"1"`
	Shares  []FairShare `msg:"2,omitempty"`
}

// FairShare is an association's standing.
type FairShare struct {
	Association *model.Association `msg:"1,omitempty"`
	Shares      float64            `msg:"2,omitempty"`
	Usage       float64            `msg:"3,omitempty"`
	NormUsage   float64            `msg:"4,omitempty"`
	Effective   float64            `msg:"5,omitempty"`
	Level       float64            `msg:"6,omitempty"`
	FairShare   float64            `msg:"7,omitempty"`
	UsedMinutes []float64          `msg:"8,omitempty"` // for each of the built-in and then the tracked TRES
	RunMinutes  []float64          `msg:"9,omitempty"`
}

// GetSight is dbd's question whose records a caller may see under PrivateData. The reply is a Sight.
type GetSight struct {
	UID     model.UID `msg:"1,omitempty"`
	Host    string    `msg:"2,omitempty"`
	Trusted bool      `msg:"3,omitempty"`
}

// Op implements Request.
func (*GetSight) Op() Op { return OpGetSight }

// Sight is whose jobs and usage somebody may see.
type Sight struct {
	All      bool       `msg:"1,omitempty"`
	Own      *model.UID `msg:"2,omitempty"`
	Accounts []string   `msg:"3,omitempty"` // sorted
}

// Sees reports whether the sight covers a user's records in an account. A nil Sight covers all.
func (s *Sight) Sees(user model.UID, account string) bool {
	if s == nil || s.All || s.Own != nil && *s.Own == user {
		return true
	}
	_, found := slices.BinarySearch(s.Accounts, account)
	return found
}
