package model

import "strings"

// JobState is the state of a job or step. The first twelve are in the order that Slurm sorts them.
type JobState uint8

// The states. Those after Requeued are only shown or asked for, and never stored in Job.State.
const (
	Pending JobState = iota
	Running
	Suspended
	Completed
	Cancelled
	Failed
	Timeout
	NodeFail
	Preempted
	BootFail
	Deadline
	OutOfMemory
	Requeued
	Completing
	Configuring
	RequeueFed
	RequeueHold
	Resizing
	ResvDelHold
	Revoked
	Signaling
	SpecialExit
	StageOut
	Stopped
	JobStateCount
)

func (s JobState) names() (long, short string) {
	names := [...][2]string{
		{"PENDING", "PD"}, {"RUNNING", "R"}, {"SUSPENDED", "S"}, {"COMPLETED", "CD"}, {"CANCELLED", "CA"},
		{"FAILED", "F"}, {"TIMEOUT", "TO"}, {"NODE_FAIL", "NF"}, {"PREEMPTED", "PR"}, {"BOOT_FAIL", "BF"},
		{"DEADLINE", "DL"}, {"OUT_OF_MEMORY", "OOM"}, {"REQUEUED", "RQ"}, {"COMPLETING", "CG"},
		{"CONFIGURING", "CF"}, {"REQUEUE_FED", "RF"}, {"REQUEUE_HOLD", "RH"}, {"RESIZING", "RS"},
		{"RESV_DEL_HOLD", "RD"}, {"REVOKED", "RV"}, {"SIGNALING", "SI"}, {"SPECIAL_EXIT", "SE"},
		{"STAGE_OUT", "SO"}, {"STOPPED", "ST"},
	}
	if int(s) >= len(names) {
		return "?", "?"
	}
	return names[s][0], names[s][1]
}

func (s JobState) String() string { long, _ := s.names(); return long }

// Code returns the short form: PD, R, CD.
func (s JobState) Code() string { _, short := s.names(); return short }

// Final reports whether a job in this state will not run again unless it is requeued.
func (s JobState) Final() bool { return s >= Completed && s <= OutOfMemory }

// ParseJobState reads a state's long or short name, in any letter case.
func ParseJobState(text string) (JobState, bool) {
	for s := range JobStateCount {
		if long, short := s.names(); strings.EqualFold(text, long) || strings.EqualFold(text, short) {
			return s, true
		}
	}
	return 0, false
}

// Reason tells why a job waits, or why it ended.
type Reason uint8

// The reasons, by the names that Slurm prints.
const (
	ReasonNone Reason = iota
	ReasonPriority
	ReasonResources
	ReasonDependency
	ReasonDependencyNeverSatisfied
	ReasonJobHeldUser
	ReasonJobHeldAdmin
	ReasonBeginTime
	ReasonJobArrayTaskLimit
	ReasonLicenses
	ReasonReqNodeNotAvail
	ReasonPartitionDown
	ReasonPartitionInactive
	ReasonPartitionTimeLimit
	ReasonPartitionNodeLimit
	ReasonPartitionConfig
	ReasonBadConstraints
	ReasonAccountNotAllowed
	ReasonQOSNotAllowed
	ReasonMaxMemPerLimit
	ReasonNonZeroExitCode
	ReasonRaisedSignal
	ReasonTimeLimit
	ReasonNodeDown
	ReasonOutOfMemory
	ReasonDeadLine
	ReasonJobLaunchFailure
	ReasonReservation
	ReasonReservationDeleted
	ReasonLimit // of an association or QOS, which the job's Detail names
	ReasonInvalidAccount
	ReasonInvalidQOS
)

func (r Reason) String() string {
	names := [...]string{
		"None", "Priority", "Resources", "Dependency", "DependencyNeverSatisfied", "JobHeldUser",
		"JobHeldAdmin", "BeginTime", "JobArrayTaskLimit", "Licenses", "ReqNodeNotAvail", "PartitionDown",
		"PartitionInactive", "PartitionTimeLimit", "PartitionNodeLimit", "PartitionConfig", "BadConstraints",
		"AccountNotAllowed", "QOSNotAllowed", "MaxMemPerLimit", "NonZeroExitCode", "RaisedSignal", "TimeLimit",
		"NodeDown", "OutOfMemory", "DeadLine", "JobLaunchFailure", "Reservation", "ReservationDeleted",
		"AccountingPolicy", "InvalidAccount", "InvalidQOS",
	}
	if int(r) >= len(names) {
		return "?"
	}
	return names[r]
}
