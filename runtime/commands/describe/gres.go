package describe

import (
	"slices"

	"cluster/runtime/model"
)

// The functions of this file append nothing where there is nothing to tell. See OrElse.

// AppendTRESPer appends what is asked for per job, node, socket or task: gres/gpu:a100:2, or for tasks
// cpu=2,gres/gpu=1.
func AppendTRESPer(b []byte, asked *model.Resources, per model.Per) []byte {
	start, separator := len(b), byte(':')
	if per == model.PerTask {
		separator = '='
		if asked.CPUsPerTask > 0 {
			b = AppendInt(append(b, "cpu="...), asked.CPUsPerTask)
		}
	}
	for _, gres := range asked.Gres {
		if gres.Per != per {
			continue
		}
		b = appendGresName(append(comma(b, start), "gres/"...), gres.Name, gres.Type)
		if !gres.Implicit {
			b = appendGresCount(append(b, separator), gres.Count)
		}
	}
	return b
}

// AppendCPUsPerTRES appends the value of --cpus-per-gpu: gres/gpu:2.
func AppendCPUsPerTRES(b []byte, asked *model.Resources) []byte {
	if asked.CPUsPerGPU == 0 {
		return b
	}
	return AppendInt(append(b, "gres/gpu:"...), asked.CPUsPerGPU)
}

// AppendMemPerTRES appends the value of --mem-per-gpu, in mebibytes: gres/gpu:2048.
func AppendMemPerTRES(b []byte, asked *model.Resources) []byte {
	if asked.Memory.Per != model.PerGPU {
		return b
	}
	return AppendInt(append(b, "gres/gpu:"...), asked.Memory.Size)
}

// AppendTRESBind appends the binding that was asked for, or that the request implies: gres/gpu:per_task:1.
func AppendTRESBind(b []byte, asked *model.Resources) []byte {
	if asked.GresBind != "" {
		return append(b, asked.GresBind...)
	}
	start := len(b)
	for _, gres := range asked.Gres {
		if gres.Per != model.PerTask {
			continue
		}
		if len(b) > start {
			b = append(b, '+')
		}
		b = AppendInt(append(append(append(b, "gres/"...), gres.Name...), ":per_task:"...), gres.Count)
	}
	return b
}

// AppendNodeGres appends the generic resources that a node has: gpu:a100:2.
func AppendNodeGres(b []byte, config *model.NodeConfig) []byte {
	start := len(b)
	for _, gres := range config.Gres {
		b = appendGresCount(append(appendGresName(comma(b, start), gres.Name, gres.Type), ':'), gres.Count)
	}
	return b
}

// AppendGresUsed appends how much of each of a node's generic resources is in use: gpu:a100:1(IDX:0).
func AppendGresUsed(b []byte, node *model.Node) []byte {
	start := len(b)
	for i, gres := range node.Config.Gres {
		var used model.GresShare
		if i < len(node.Used.Gres) {
			used = node.Used.Gres[i]
		}
		b = AppendInt(append(appendGresName(comma(b, start), gres.Name, gres.Type), ':'), used.Count)
		if len(gres.Files) > 0 {
			b = appendIndexes(b, used.Indexes)
		}
	}
	return b
}

// AppendGresShares appends what a job holds: gpu:a100:1(IDX:0) for a Share, gpu:a100:1 for a TRES.
func AppendGresShares(b []byte, shares []model.GresShare) []byte {
	start := len(b)
	for _, gres := range shares {
		b = AppendInt(append(appendGresName(comma(b, start), gres.Name, gres.Type), ':'), gres.Count)
		if len(gres.Indexes) > 0 {
			b = appendIndexes(b, gres.Indexes)
		}
	}
	return b
}

func appendIndexes(b []byte, indexes []int) []byte {
	if len(indexes) == 0 {
		return append(b, "(IDX:N/A)"...)
	}
	if !slices.IsSorted(indexes) {
		indexes = slices.Sorted(slices.Values(indexes))
	}
	return append(model.AppendRanges(append(b, "(IDX:"...), slices.Values(indexes)), ')')
}

func appendGresName(b []byte, name, gresType string) []byte {
	b = append(b, name...)
	if gresType != "" {
		b = append(append(b, ':'), gresType...)
	}
	return b
}

// appendGresCount shortens a multiple of 1024 with the letter of a unit.
func appendGresCount(b []byte, count int64) []byte {
	unit := 0
	for ; count > 0 && count%1024 == 0 && unit < len(unitLetters); unit++ {
		count /= 1024
	}
	b = AppendInt(b, count)
	if unit > 0 {
		b = append(b, unitLetters[unit-1])
	}
	return b
}
