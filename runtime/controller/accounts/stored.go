package accounts

import "cluster/runtime/model"

//go:generate go tool msgp -file stored.go -o codec_gen.go -io=false -tests=false

// Entry is one stored item of a Book or of a Usage. One field is set.
type Entry struct {
	Account     *model.Account     `msg:"1,omitempty"`
	User        *model.User        `msg:"2,omitempty"`
	QOS         *model.QOS         `msg:"3,omitempty"`
	Association *model.Association `msg:"4,omitempty"`
	Meter       *Meter             `msg:"5,omitempty"`
}

// Meter measures what the jobs of a user in an account and partition, or those of a QOS, have used. It holds
// a reading and the rate since then, so running jobs count as they run and nothing has to tick.
type Meter struct {
	Key      model.AssociationKey `msg:"1"`
	QOS      string               `msg:"2,omitempty"` // set instead of Key
	At       model.Time           `msg:"3,omitempty"`
	HalfLife model.Duration       `msg:"4,omitempty"` // zero: no decay
	Dials    []Dial               `msg:"5,omitempty"`
}

// Dial is a Meter's measure of one trackable resource.
type Dial struct {
	TRES string  `msg:"1,omitempty"`
	Used float64 `msg:"2,omitempty"` // in TRES-seconds
	Rate int64   `msg:"3,omitempty"` // in millionths, so that what a job adds is taken off exactly
}
