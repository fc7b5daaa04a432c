package wire

import (
	"encoding/binary"
	"math/rand/v2"

	"cluster/runtime/model"
)

// Version is the version of the protocol that this build speaks.
const Version = 1

// Header opens a stream.
type Header struct {
	Version uint16          `msg:"1,omitempty"`
	Op      Op              `msg:"2,omitempty"`
	Request model.RequestID `msg:"3,omitempty"`
	Node    string          `msg:"4,omitempty"` // for ServiceNode: the node to reach
	Caller  Caller          `msg:"5,omitempty"` // the relay fills it in from the kernel, whatever the command sent
	Retry   bool            `msg:"6,omitempty"` // an earlier try with this Request may have been carried out
}

// NewHeader returns the header of a new request, with a fresh ID.
func NewHeader(op Op) Header {
	header := Header{Version: Version, Op: op}
	// The runtime seeds this ChaCha8 generator from the kernel; crypto/rand would add to every start-up.
	binary.LittleEndian.PutUint64(header.Request[:], rand.Uint64())
	binary.LittleEndian.PutUint64(header.Request[8:], rand.Uint64())
	return header
}

// Caller is the process that made a request.
type Caller struct {
	UID model.UID `msg:"1,omitempty"`
	GID model.GID `msg:"2,omitempty"`
}

// Request is a message that opens an operation.
type Request interface {
	Sendable
	Op() Op
}

// Op names an operation. Its hundreds tell which daemon serves it.
type Op uint16

// Service is the kind of daemon that serves an operation.
type Service uint8

// The services, in the order of their hundreds.
const (
	ServiceController Service = iota
	ServiceDbd
	ServiceNode
	ServiceRelay
)

// Service returns the daemon that serves op.
func (op Op) Service() Service { return Service(min(op/100, 255)) }

// Knock returns an operation that the service's daemon always refuses with CodeNotSupported. That answer
// proves the path to it.
func (s Service) Knock() Op { return Op(s)*100 + 99 }

// The controller's operations.
const (
	OpPing Op = 1 + iota
	OpSubmit
	OpWaitJob
	OpAllocate
	OpCreateStep
	OpListJobs
	OpListSteps
	OpGetScript
	OpChangeJobs
	OpListNodes
	OpUpdateNodes
	OpChangePartition
	OpGetConfig
	OpReconfigure
	OpListLicenses
	OpNodeSession
	OpReadOutbox
	OpChangeReservation
	OpListReservations
	OpListPriorities
	OpGetStatistics
	OpResetStatistics
	OpChangeAccounts
	OpListAccounts
	OpListShares
	OpGetSight
)

// The operations of dbd, of a node and of the relay itself.
const (
	OpHistory     Op = 100
	OpReadUsage   Op = 101
	OpAttachStep  Op = 200
	OpMeasureStep Op = 210
	OpLookup      Op = 300
)
