package model

import "errors"

// Code is the kind of a refusal. Its text is Slurm's, which scripts match on.
type Code uint8

// The codes. The same request is worth sending again only after CodeUnavailable, when nothing was done, and
// after CodeInterrupted, when it may have been.
const (
	CodeOK Code = iota
	CodeInternal
	CodeUnavailable
	CodeTimedOut
	CodeProtocol
	CodeTooLarge
	CodeAccessDenied
	CodeInvalidUser
	CodeInvalidGroup
	CodeInvalidJobID
	CodeInvalidPartition
	CodeNoDefaultPartition
	CodePartitionUnavailable
	CodePartitionConfig
	CodePartitionInUse
	CodeGroupNotPermitted
	CodeInvalidNodeName
	CodeInvalidNodeState
	CodeInvalidNodeCount
	CodeInvalidTaskCount
	CodeNodeConfigUnavailable
	CodeNodesBusy
	CodeNodeUnavailable
	CodeTooManyCPUs
	CodeInvalidMemory
	CodeInvalidFeature
	CodeInvalidGres
	CodeInvalidLicense
	CodeInvalidReservation
	CodeInvalidAccount
	CodeInvalidQOS
	CodeInvalidTimeLimit
	CodeInvalidTimeMin
	CodeInvalidNice
	CodeInvalidArray
	CodeDependency
	CodeCircularDependency
	CodeQueueFull
	CodeStepLimit
	CodeScriptMissing
	CodeAlreadyDone
	CodeJobFinished
	CodeJobPending
	CodeJobNotPending
	CodeJobSuspended
	CodeJobNotSuspended
	CodeJobNotRunning
	CodeJobHeld
	CodeBatchOnly
	CodeDisabled
	CodeNotSupported
	CodeInvalidConfig
	CodeInterrupted
	CodeInTransition
	CodeInvalidTime
	CodeInvalidCPUCount
	CodeAccountingPolicy
	CodeAccountChange
	CodeInvalidPrefer
	CodeReservationAccess
	CodeReservationBusy
	CodeReservationOverlap
	CodeReservationName
	CodeReservationEmpty
	CodeReservationStarted
)

var codeTexts = [...]string{
	CodeOK:                    "No error",
	CodeInternal:              "Unspecified error",
	CodeUnavailable:           "Unable to contact slurm controller (connect failure)",
	CodeTimedOut:              "Socket timed out on send/recv operation",
	CodeProtocol:              "Unexpected message received",
	CodeTooLarge:              "Pathname of a file, directory or other parameter too long",
	CodeAccessDenied:          "Access/permission denied",
	CodeInvalidUser:           "Invalid user id",
	CodeInvalidGroup:          "Invalid group id",
	CodeInvalidJobID:          "Invalid job id specified",
	CodeInvalidPartition:      "Invalid partition name specified",
	CodeNoDefaultPartition:    "No partition specified or system default partition",
	CodePartitionUnavailable:  "Required partition not available (inactive or drain)",
	CodePartitionConfig:       "Requested partition configuration not available now",
	CodePartitionInUse:        "Partition is in use",
	CodeGroupNotPermitted:     "User's group not permitted to use this partition",
	CodeInvalidNodeName:       "Invalid node name specified",
	CodeInvalidNodeState:      "Invalid node state specified",
	CodeInvalidNodeCount:      "Node count specification invalid",
	CodeInvalidTaskCount:      "Task count specification invalid",
	CodeNodeConfigUnavailable: "Requested node configuration is not available",
	CodeNodesBusy:             "Requested nodes are busy",
	CodeNodeUnavailable:       "Required node not available (down, drained or reserved)",
	CodeTooManyCPUs:           "More processors requested than permitted",
	CodeInvalidMemory:         "Memory required by task is not available",
	CodeInvalidFeature:        "Invalid feature specification",
	CodeInvalidGres:           "Invalid generic resource (gres) specification",
	CodeInvalidLicense:        "Invalid license specification",
	CodeInvalidReservation:    "Requested reservation is invalid",
	CodeInvalidAccount:        "Invalid account or account/partition combination specified",
	CodeInvalidQOS:            "Invalid qos specification",
	CodeInvalidTimeLimit:      "Requested time limit is invalid (missing or exceeds some limit)",
	CodeInvalidTimeMin:        "Invalid time-min specification (exceeds job's time or other limits)",
	CodeInvalidNice:           "Invalid --nice value",
	CodeInvalidArray:          "Invalid job array specification",
	CodeDependency:            "Job dependency problem",
	CodeCircularDependency:    "Circular job dependency",
	CodeQueueFull:             "Resource temporarily unavailable",
	CodeStepLimit:             "Step limit reached for this job",
	CodeScriptMissing:         "Job script not specified",
	CodeAlreadyDone:           "Job/step already completing or completed",
	CodeJobFinished:           "Job has already finished",
	CodeJobPending:            "Job is pending execution",
	CodeJobNotPending:         "Job is no longer pending execution",
	CodeJobSuspended:          "Job is current suspended, requested operation disabled",
	CodeJobNotSuspended:       "Job is not suspended",
	CodeJobNotRunning:         "Job is not running",
	CodeJobHeld:               "Job is in held state, pending scheduler release",
	CodeBatchOnly:             "Only batch jobs are accepted or processed",
	CodeDisabled:              "Requested operation is presently disabled",
	CodeNotSupported:          "Requested operation not supported on this system",
	CodeInvalidConfig:         "The configuration is not valid",
	CodeInterrupted:           "The controller lost its leadership during the request",
	CodeInTransition:          "Job can not be altered now, try again later",
	CodeInvalidTime:           "Invalid time specified",
	CodeInvalidCPUCount:       "CPU count specification invalid",
	CodeAccountingPolicy:      "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
	CodeAccountChange:         "The accounts cannot be changed so",
	CodeInvalidPrefer:         "Invalid preferred feature specification",
	CodeReservationAccess:     "Access denied to requested reservation",
	CodeReservationBusy:       "Requested reservation is in use",
	CodeReservationOverlap:    "Requested reservation overlaps with another reservation",
	CodeReservationName:       "Duplicate reservation name",
	CodeReservationEmpty:      "Reservation request lacks users, groups or accounts",
	CodeReservationStarted:    "Reservation already started",
}

func (c Code) String() string {
	if int(c) >= len(codeTexts) {
		return codeTexts[CodeInternal]
	}
	return codeTexts[c]
}

// Err returns a refusal with this code.
func (c Code) Err() *Error { return &Error{Code: c} }

// With returns a refusal with this code and a line that explains it.
func (c Code) With(note string) *Error { return &Error{Code: c, Note: note} }

// Error is a refusal that crosses the wire.
type Error struct {
	Code Code   `msg:"1,omitempty"`
	Note string `msg:"2,omitempty"` // a command prints it as an error line of its own, before the line with the code's text
}

func (e *Error) Error() string {
	if e.Note == "" {
		return e.Code.String()
	}
	return e.Code.String() + ": " + e.Note
}

// ErrorOf returns the refusal inside err. Any other error becomes CodeInternal, and nil stays nil.
func ErrorOf(err error) *Error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return CodeInternal.With(err.Error())
}

// CodeOf returns the code of ErrorOf(err), or CodeOK for nil.
func CodeOf(err error) Code {
	if err == nil {
		return CodeOK
	}
	return ErrorOf(err).Code
}
