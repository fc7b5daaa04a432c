package model

// Record is an entry for the accounting database. It has either Job or Step.
type Record struct {
	// Serial identifies one attempt of one job for ever within an incarnation of the cluster, even after
	// job IDs have wrapped around. A step has its attempt's.
	Serial Serial `msg:"1,omitempty"`
	Job    *Job   `msg:"2,omitempty"`
	Step   *Step  `msg:"3,omitempty"`
}

// Serial numbers job attempts in the order that they were made.
type Serial uint64
