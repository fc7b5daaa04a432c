package wire

import "cluster/runtime/model"

// ReadOutbox asks the controller for accounting records. The reply is Outbox.
type ReadOutbox struct {
	// Cursor is what dbd has on disk; the controller may drop the records up to it. One from another
	// incarnation stands for the start of the outbox.
	Cursor  Cursor `msg:"1,omitempty"`
	Wait    bool   `msg:"2,omitempty"` // if there is nothing new, wait for up to OutboxWait
	Parents bool   `msg:"3,omitempty"` // also send the tree of accounts
}

// Op implements Request.
func (*ReadOutbox) Op() Op { return OpReadOutbox }

// OutboxWait is the longest that the controller holds back an empty Outbox.
const OutboxWait = 30 * model.Second

// Cursor is a position in a controller's outbox.
type Cursor struct {
	Incarnation string `msg:"1,omitempty"` // changes when a cluster starts again from nothing, and its job IDs with it
	Sequence    uint64 `msg:"2,omitempty"`
}

// Outbox holds the next records, in order. Each is the whole of a job attempt or step as it now stands, and
// replaces any earlier one with the same Serial (and step ID).
type Outbox struct {
	Cluster Cluster           `msg:"1"`
	Cursor  Cursor            `msg:"2,omitempty"` // after the last of Records
	Head    uint64            `msg:"3,omitempty"` // the sequence number of the newest record that the controller had
	Records []model.Record    `msg:"4,omitempty"`
	Parents map[string]string `msg:"5,omitempty"` // of each account but the root
	Now     model.Time        `msg:"6,omitempty"`
}
