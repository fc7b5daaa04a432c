package squeue

import (
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
)

// unused is a field of a feature that this cluster lacks. It prints what Slurm prints when the feature is
// not in use.
type unused struct {
	letter             byte
	name, header, text string
}

func declareUnused[R any](fields []unused) []format.Field[R] {
	declared := make([]format.Field[R], len(fields))
	for i, f := range fields {
		declared[i] = format.Field[R]{
			Letter: f.letter, Name: f.name, Header: f.header, Append: format.Fixed[R](f.text),
			Help: "always as in Slurm when the feature is not in use",
		}
	}
	return declared
}

func unusedFields() []jobField {
	return declareUnused[*jobRow]([]unused{
		{0, "AssocId", "ASSOC_ID", "0"},
		{0, "BoardsPerNode", "BOARDS_PER_NODE", "0"},
		{0, "BurstBuffer", "BURST_BUFFER", describe.Null},
		{0, "BurstBufferState", "BURST_BUFFER_STATE", describe.Null},
		{0, "ClusterFeature", "CLUSTER_FEATURES", describe.Null},
		{0, "Container", "CONTAINER", describe.Null},
		{0, "ContainerId", "CONTAINERID", describe.Null},
		{'X', "CoreSpec", "CORE_SPEC", notApplicable},
		{0, "DelayBoot", "DELAY_BOOT", "0:00"},
		{0, "HetJobId", "HET_JOB_ID", notApplicable},
		{0, "HetJobIdSet", "HET_JOB_ID_SET", notApplicable},
		{0, "HetJobOffset", "HET_JOB_OFFSET", notApplicable},
		{0, "MCSLabel", "MCSLABEL", describe.Null},
		{0, "Network", "NETWORK", describe.Null},
		{0, "NTPerBoard", "NTASKS_PER_BOARD", "0"},
		{0, "Origin", "ORIGIN", "NA"},
		{0, "OriginRaw", "ORIGIN_RAW", "NA"},
		{0, "Profile", "PROFILE", "NotSet"},
		{0, "Reboot", "REBOOT", "0"},
		{0, "ReqSwitch", "REQ_SWITCH", "0"},
		{0, "ResizeTime", "RESIZE_TIME", notApplicable},
		{0, "SiblingsActive", "ACTIVE_SIBLINGS", "NA"},
		{0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", "NA"},
		{0, "SiblingsViable", "VIABLE_SIBLINGS", "NA"},
		{0, "SiblingsViableRaw", "VIALBLE_SIBLINGS_RAW", "NA"}, // Slurm's spelling
		{0, "SPerBoard", "SOCKETS_PER_BOARD", "0"},
		{0, "tres-freq", "TRES_FREQ", notApplicable},
		{0, "Wait4Switch", "WAIT4SWITCH", "0:00"},
	})
}

func unusedStepFields() []stepField {
	return declareUnused[*stepRow]([]unused{
		{0, "Container", "CONTAINER", describe.Null},
		{0, "ContainerId", "CONTAINERID", describe.Null},
		{0, "Network", "NETWORK", describe.Null},
		{0, "ResvPorts", "RESERVED_PORTS", describe.Null},
		{0, "tres-freq", "TRES_FREQ", describe.Null},
	})
}
