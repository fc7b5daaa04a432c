package model

// AccountChange is one command of sacctmgr, or one line of a file that it loads.
type AccountChange struct {
	Verb   AccountVerb   `msg:"1,omitempty"`
	Entity Entity        `msg:"2,omitempty"`
	Where  AccountFilter `msg:"3"` // what to change, or the names of what to add
	Set    AccountValues `msg:"4"`
}

// AccountVerb is what an AccountChange does.
type AccountVerb uint8

// The verbs. VerbLoad adds one association or else modifies it, and VerbClear deletes all but root's.
const (
	VerbAdd AccountVerb = iota
	VerbModify
	VerbDelete
	VerbLoad
	VerbClear
)

// Entity is a kind of thing that sacctmgr manages.
type Entity uint8

// The entities. EntityCluster stands for the root account's association.
const (
	EntityAccount Entity = iota
	EntityUser
	EntityQOS
	EntityCoordinator
	EntityCluster
	EntityAssociation
)

// AccountFilter selects what passes each field that is set, by matching one of its values.
type AccountFilter struct {
	Accounts        []string     `msg:"1,omitempty"`
	Users           []string     `msg:"2,omitempty"`
	Partitions      []string     `msg:"3,omitempty"`
	QOS             []string     `msg:"4,omitempty"` // of an association: one that it may use
	Parents         []string     `msg:"5,omitempty"`
	Descriptions    []string     `msg:"6,omitempty"`
	Organizations   []string     `msg:"7,omitempty"`
	DefaultAccounts []string     `msg:"8,omitempty"`
	DefaultQOS      []string     `msg:"9,omitempty"`
	Levels          []AdminLevel `msg:"10,omitempty"`
	IDs             []uint32     `msg:"11,omitempty"`
	SubAccounts     bool         `msg:"12,omitempty"` // Accounts include those below them
	OnlyDefaults    bool         `msg:"13,omitempty"` // only users' associations with their default accounts
}

// AccountValues is what a change sets. A nil field stays as it is.
type AccountValues struct {
	Description    *string      `msg:"1,omitempty"`
	Organization   *string      `msg:"2,omitempty"`
	Parent         *string      `msg:"3,omitempty"`
	DefaultAccount *string      `msg:"4,omitempty"`
	Level          *AdminLevel  `msg:"5,omitempty"`
	Shares         *uint32      `msg:"6,omitempty"`
	Limits         []Limit      `msg:"7,omitempty"`
	QOS            *[]string    `msg:"8,omitempty"` // a new list, or changes: +name, -name
	DefaultQOS     *string      `msg:"9,omitempty"`
	Comment        *string      `msg:"10,omitempty"`
	ClearUsage     bool         `msg:"11,omitempty"`
	AddFlags       QOSFlags     `msg:"12,omitempty"`
	DropFlags      QOSFlags     `msg:"13,omitempty"` // dropped first
	Preempt        *[]string    `msg:"14,omitempty"` // as QOS
	PreemptMode    *PreemptMode `msg:"15,omitempty"`
	Within         bool         `msg:"16,omitempty"` // goes with PreemptMode
	GraceTime      *Duration    `msg:"17,omitempty"`
	ExemptTime     *Duration    `msg:"18,omitempty"` // negative: none
	UsageFactor    *float64     `msg:"19,omitempty"`
	LimitFactor    *float64     `msg:"20,omitempty"`
}

// OfAssociation reports whether any of the values belongs to an association.
func (v *AccountValues) OfAssociation() bool {
	return v.Parent != nil || v.Shares != nil || len(v.Limits) > 0 || v.QOS != nil || v.DefaultQOS != nil ||
		v.Comment != nil || v.ClearUsage
}

// AccountOutcome is what some changes did. With neither Names nor Associations, they did nothing.
type AccountOutcome struct {
	Names        []string      `msg:"1,omitempty"` // of the accounts, users or QOS that were added, modified or deleted
	Associations []Association `msg:"2,omitempty"` // only Key, and the former Parent of an account that was modified
	Notes        []string      `msg:"3,omitempty"` // what was passed over
}
