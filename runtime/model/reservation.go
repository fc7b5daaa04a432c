package model

// Reservation sets nodes and licenses aside for some users, from Start until End.
type Reservation struct {
	Name        string           `msg:"1,omitempty"`
	Start       Time             `msg:"2,omitempty"`
	End         Time             `msg:"3,omitempty"`
	Nodes       string           `msg:"4,omitempty"` // a host list
	Licenses    []License        `msg:"5,omitempty"`
	Maintenance bool             `msg:"6,omitempty"` // Flags has ReserveMaintenance
	Users       Access           `msg:"7,omitempty"`
	Groups      Access           `msg:"8,omitempty"`
	Accounts    Access           `msg:"9,omitempty"`
	Partition   string           `msg:"10,omitempty"` // where its nodes are chosen from, and the default of its jobs
	Features    string           `msg:"11,omitempty"` // what the chosen nodes must have
	Flags       ReservationFlags `msg:"12,omitempty"`
	Begun       bool             `msg:"13,omitempty"` // the state has seen Start pass
}

// Access lists the names that are let in or, if each starts with a minus, those that are kept out. An empty
// one lets all in.
type Access []string

// Denies reports whether the list is of those that are kept out.
func (a Access) Denies() bool { return len(a) > 0 && a[0] != "" && a[0][0] == '-' }

// ReservationFlags is a set of the values of Flags=.
type ReservationFlags uint32

// The flags. ReserveNamedNodes and ReserveAllNodes follow from Nodes=.
const (
	ReserveMaintenance ReservationFlags = 1 << iota
	ReserveOverlap
	ReserveIgnoreJobs
	ReserveNamedNodes
	ReserveAllNodes
	ReserveAnyNodes
	ReserveStatic
	ReserveNoHold
	ReserveUserDelete
)

// Words lists the flags as scontrol shows them.
func (f ReservationFlags) Words() (words []string) {
	for i, word := range [...]string{
		"MAINT", "OVERLAP", "IGNORE_JOBS", "SPEC_NODES", "ALL_NODES", "ANY_NODES", "STATIC", "NO_HOLD_JOBS_AFTER_END", "USER_DELETE",
	} {
		if f&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return words
}

// ReservationChange creates, updates or deletes a reservation. A nil field stays as it is.
type ReservationChange struct {
	Name       string           `msg:"1,omitempty"` // empty with Create: one is made up
	Create     bool             `msg:"2,omitempty"`
	Delete     bool             `msg:"3,omitempty"`
	Start      *Time            `msg:"4,omitempty"`
	End        *Time            `msg:"5,omitempty"`
	Duration   *Duration        `msg:"6,omitempty"`
	Extension  Duration         `msg:"7,omitempty"` // Duration+= or Duration-=
	Nodes      []ListEdit       `msg:"8,omitempty"` // each item is a host list, or ALL
	NodeCount  *int             `msg:"9,omitempty"`
	Users      []ListEdit       `msg:"10,omitempty"`
	Groups     []ListEdit       `msg:"11,omitempty"`
	Accounts   []ListEdit       `msg:"12,omitempty"`
	Partition  *string          `msg:"13,omitempty"`
	Features   *string          `msg:"14,omitempty"`
	Licenses   *string          `msg:"15,omitempty"`
	SetFlags   ReservationFlags `msg:"16,omitempty"`
	ClearFlags ReservationFlags `msg:"17,omitempty"`
}

// ListEdit is one item of a change to a list. If the first has no sign, the list is emptied before.
type ListEdit struct {
	Sign byte   `msg:"1,omitempty"` // '+', '-' or zero
	Item string `msg:"2,omitempty"` // empty only to empty the list
}
