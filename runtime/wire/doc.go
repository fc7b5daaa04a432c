// Package wire is the protocol that commands, relays and daemons speak, over unix sockets and QUIC streams.
//
// A stream carries one request: a Header, the request's message, and then frames in either direction as
// that request describes. A frame is a kind byte, a 32-bit big-endian length and a MessagePack body. The
// server ends its side with an end frame or an error frame, so a stream that just stops was broken.
//
// Field numbers follow the rules of package model.
package wire

//go:generate go tool msgp -file . -o codec_gen.go -io=false -tests=false
