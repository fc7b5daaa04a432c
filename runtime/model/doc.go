// Package model holds the values that the daemons and commands exchange and store: jobs, steps, nodes,
// partitions and their units.
//
// Every struct is encoded as a MessagePack map keyed by the number in its field's tag. Those numbers are
// part of the stored format and of the wire protocol: add new ones freely, and never reuse one. The same
// holds for the values of the enumerations.
//
// A value that the controller has published is immutable. Copy it to change it.
package model

//go:generate go tool msgp -file . -o codec_gen.go -io=false -tests=false
