package describe

import (
	"strconv"

	"cluster/runtime/wire"
)

// Mean returns a total over a count, or zero if there was none.
func Mean[T, N Integer](total T, count N) int64 { return int64(total) / max(int64(count), 1) }

// PassesPerMinute returns the rate of scheduling passes, and their count within the first minute.
func PassesPerMinute(s *wire.Statistics) int64 { return Mean(s.Passes.Count, s.Now.Sub(s.Since)/60) }

// OpName gives an operation of the controller the name of the nearest of Slurm's messages.
func OpName(op wire.Op) string {
	name, found := map[wire.Op]string{
		wire.OpPing: "REQUEST_PING", wire.OpSubmit: "REQUEST_SUBMIT_BATCH_JOB", wire.OpWaitJob: "REQUEST_JOB_INFO_SINGLE",
		wire.OpAllocate: "REQUEST_RESOURCE_ALLOCATION", wire.OpCreateStep: "REQUEST_JOB_STEP_CREATE",
		wire.OpListJobs: "REQUEST_JOB_INFO", wire.OpListSteps: "REQUEST_JOB_STEP_INFO", wire.OpGetScript: "REQUEST_BATCH_SCRIPT",
		wire.OpChangeJobs: "REQUEST_UPDATE_JOB", wire.OpListNodes: "REQUEST_NODE_INFO", wire.OpUpdateNodes: "REQUEST_UPDATE_NODE",
		wire.OpChangePartition: "REQUEST_UPDATE_PARTITION", wire.OpGetConfig: "REQUEST_BUILD_INFO", wire.OpReconfigure: "REQUEST_RECONFIGURE",
		wire.OpListLicenses: "REQUEST_LICENSE_INFO", wire.OpNodeSession: "MESSAGE_NODE_REGISTRATION_STATUS",
		wire.OpReadOutbox: "REQUEST_PERSIST_INIT", wire.OpChangeReservation: "REQUEST_UPDATE_RESERVATION",
		wire.OpListReservations: "REQUEST_RESERVATION_INFO", wire.OpListPriorities: "REQUEST_PRIORITY_FACTORS",
		wire.OpGetStatistics: "REQUEST_STATS_INFO", wire.OpResetStatistics: "REQUEST_STATS_RESET",
		wire.OpChangeAccounts: "ACCOUNTING_UPDATE_MSG", wire.OpListAccounts: "REQUEST_ASSOC_MGR_INFO",
		wire.OpListShares: "REQUEST_SHARE_INFO", wire.OpGetSight: "REQUEST_PRIVATE_DATA",
	}[op]
	if !found {
		return "REQUEST_" + strconv.Itoa(int(op))
	}
	return name
}
