package state

import (
	"cluster/runtime/controller/accounts"
	"cluster/runtime/model"
)

//go:generate go tool msgp -o parts_gen.go -io=false -tests=false

// Part is one frame of a snapshot, with one field set. The Head comes first, and blobs before their jobs.
type Part struct {
	Head        *Head              `msg:"1,omitempty"`
	Blob        *Blob              `msg:"2,omitempty"`
	Job         *model.Job         `msg:"3,omitempty"`
	Step        *model.Step        `msg:"4,omitempty"`
	Array       *ArrayPart         `msg:"5,omitempty"`
	Record      *model.Record      `msg:"6,omitempty"`
	Reply       *Reply             `msg:"7,omitempty"`
	Accounts    *AccountsHead      `msg:"8,omitempty"`
	Entry       *accounts.Entry    `msg:"9,omitempty"`
	Reservation *model.Reservation `msg:"10,omitempty"`
}

// Head is the part of a snapshot that there is one of.
type Head struct {
	Format      uint16             `msg:"1,omitempty"`
	Config      *model.Config      `msg:"2,omitempty"`
	Configured  model.Time         `msg:"3,omitempty"`
	Epoch       uint64             `msg:"4,omitempty"`
	Incarnation string             `msg:"5,omitempty"`
	Nodes       []*model.Node      `msg:"6,omitempty"`
	Partitions  []*model.Partition `msg:"7,omitempty"`
	Licenses    []model.License    `msg:"8,omitempty"`
	LastJobID   model.JobID        `msg:"9,omitempty"`
	LastSerial  model.Serial       `msg:"10,omitempty"`
	OutboxBase  uint64             `msg:"11,omitempty"`
}

// Blob is a stored script or environment.
type Blob struct {
	Hash model.Hash `msg:"1,omitempty"`
	Data []byte     `msg:"2,omitempty"`
}

// ArrayPart is an array's tally, which also covers the tasks whose records are gone.
type ArrayPart struct {
	ID    model.JobID `msg:"1,omitempty"`
	Tally Tally       `msg:"2"`
}
