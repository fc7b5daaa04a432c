package sprio

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// row is a job in one partition or, without one, the line of weights.
type row struct {
	*wire.JobPriority
	list *wire.PriorityList
}

type field = format.Field[row]

// factor is a part of the priority. Its small letter prints it from 0 to 1, and its capital times its weight.
type factor struct {
	letter       byte
	header, help string
	weight       func(*model.PriorityWeights) uint32
	value        func(*model.PriorityFactors) float64
}

func factors() []factor {
	type (
		w = *model.PriorityWeights
		f = *model.PriorityFactors
	)
	return []factor{
		{'a', "AGE", "age", func(w w) uint32 { return w.Age }, func(f f) float64 { return f.Age }},
		{'b', "ASSOC", "association", func(w w) uint32 { return w.Association }, func(f f) float64 { return f.Standing.Association }},
		{'f', "FAIRSHARE", "fair share", func(w w) uint32 { return w.FairShare }, func(f f) float64 { return f.Standing.FairShare }},
		{'j', "JOBSIZE", "size", func(w w) uint32 { return w.JobSize }, func(f f) float64 { return f.JobSize }},
		{'p', "PARTITION", "partition", func(w w) uint32 { return w.Partition }, func(f f) float64 { return f.Partition }},
		{'q', "QOS", "QOS", func(w w) uint32 { return w.QOS }, func(f f) float64 { return f.Standing.QOS }},
	}
}

func (f *factor) capital() byte { return f.letter - 'a' + 'A' }

func fields() format.Table[row] {
	type j = *wire.JobPriority
	byPriority := func(a, b row) int { return cmp.Compare(a.Priority, b.Priority) }
	table := format.Table[row]{
		{Letter: 'i', Header: "JOBID", Help: "the job", Compare: func(a, b row) int { return cmp.Compare(a.ID, b.ID) },
			Append: ofJob("Weights", func(b []byte, r row) []byte { return describe.AppendInt(b, r.ID) })},
		textField('r', "PARTITION", "the partition", func(j j) string { return j.Partition }),
		textField('u', "USER", "its owner", func(j j) string { return j.User }),
		textField('o', "ACCOUNT", "its account", func(j j) string { return j.Account }),
		textField('n', "QOSNAME", "its QOS", func(j j) string { return j.QOS }),
		{Letter: 'c', Header: "CLUSTER", Help: "(null), as outside a federation", Append: ofJob("", format.Fixed[row](describe.Null))},
		{Letter: 'Y', Header: "PRIORITY", Help: "its priority", Compare: byPriority,
			Append: ofJob("", func(b []byte, r row) []byte { return describe.AppendInt(b, r.Priority) })},
		{Letter: 'y', Header: "PRIORITY", Help: "the same over the highest that there can be", Compare: byPriority,
			Append: ofJob("", func(b []byte, r row) []byte { return appendFloat(b, float64(r.Priority)/math.MaxUint32, 14) })},
		{Letter: 'S', Header: "SITE", Help: "0: there is no site factor", Append: ofJob("1", format.Fixed[row]("0"))},
		{Letter: 'N', Header: "NICE", Help: "what --nice takes off", Compare: func(a, b row) int { return cmp.Compare(a.Nice, b.Nice) },
			Append: ofJob("", func(b []byte, r row) []byte { return describe.AppendInt(b, r.Nice) })},
	}
	for _, f := range factors() {
		compare := func(a, b row) int { return cmp.Compare(f.value(&a.Factors), f.value(&b.Factors)) }
		table = append(table,
			field{Letter: f.letter, Header: f.header, Help: "the " + f.help + " factor, from 0 to 1", Append: f.appender(false), Compare: compare},
			field{Letter: f.capital(), Header: f.header, Help: "the same times its weight", Append: f.appender(true), Compare: compare})
	}
	byTRES := func(a, b row) int { return cmp.Compare(a.tresTotal(), b.tresTotal()) }
	return append(table,
		field{Letter: 't', Header: "TRES", Help: "the factor of each resource", Append: ofJob("", appendTRES), Compare: byTRES},
		field{Letter: 'T', Header: "TRES", Help: "the same times their weights", Append: appendWeightedTRES, Compare: byTRES})
}

// ofJob prints a fixed text on the line of weights.
func ofJob(weights string, add func([]byte, row) []byte) func([]byte, row) []byte {
	return func(b []byte, r row) []byte {
		if r.JobPriority == nil {
			return append(b, weights...)
		}
		return add(b, r)
	}
}

func textField(letter byte, header, help string, text func(*wire.JobPriority) string) field {
	return field{
		Letter: letter, Header: header, Help: help, Append: ofJob("", func(b []byte, r row) []byte { return append(b, text(r.JobPriority)...) }),
		Compare: func(a, b row) int { return strings.Compare(text(a.JobPriority), text(b.JobPriority)) },
	}
}

func appendFloat(b []byte, value float64, decimals int) []byte {
	return strconv.AppendFloat(b, value, 'f', decimals, 64)
}

func (f factor) appender(weighted bool) func([]byte, row) []byte {
	return func(b []byte, r row) []byte {
		switch weight := f.weight(&r.list.Weights); {
		case r.JobPriority == nil:
			return describe.AppendInt(b, weight)
		case weighted:
			return appendFloat(b, float64(weight)*f.value(&r.Factors), 0)
		case weight == 0:
			return appendFloat(b, 0, 7)
		}
		return appendFloat(b, f.value(&r.Factors), 7)
	}
}

func (r row) tresTotal() (total float64) {
	for i, factor := range r.Factors.TRES {
		total += factor * float64(r.list.Weights.TRES[i].Weight)
	}
	return total
}

func appendTRES(b []byte, r row) []byte { return r.appendEachTRES(b, 2, r.tres) }

func appendWeightedTRES(b []byte, r row) []byte {
	return r.appendEachTRES(b, 0, func(i int) float64 { return r.tres(i) * float64(r.list.Weights.TRES[i].Weight) })
}

// tres returns the factor of one of the weighted resources.
func (r row) tres(i int) float64 {
	if r.JobPriority == nil {
		return 1
	} else if i >= len(r.Factors.TRES) {
		return 0
	}
	return r.Factors.TRES[i]
}

func (r row) appendEachTRES(b []byte, decimals int, value func(i int) float64) []byte {
	separator := ""
	for i, tres := range r.list.Weights.TRES {
		if value(i) != 0 {
			b, separator = appendFloat(append(b, separator+tres.Name+"="...), value(i), decimals), ","
		}
	}
	return b
}
