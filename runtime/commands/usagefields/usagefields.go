// Package usagefields declares the columns on what a step's tasks consumed, for sstat and sacct.
package usagefields

import (
	"strconv"

	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/model"
)

// Source is what the columns are made from.
type Source struct {
	Tasks     *model.TaskUsage // nil leaves them empty
	Unit      describe.Unit
	NoConvert bool
	// PlainTransfers prints what was read and written in bytes, as sstat does.
	PlainTransfers bool
}

type appender = func([]byte, Source) []byte

// column is a field before it has a type of row.
type column struct {
	name  string
	width int
	help  string
	add   appender
}

// Table returns the columns, for rows that source reads.
func Table[R any](source func(R) Source) (table format.Table[R]) {
	for _, c := range append(measureColumns(), tresColumns()...) {
		table = append(table, format.Field[R]{Name: c.name, Width: c.width, Help: c.help, Append: func(b []byte, row R) []byte {
			if s := source(row); s.Tasks != nil {
				return c.add(b, s)
			}
			return b
		}})
	}
	return table
}

// measure is one of the things that are measured.
type measure struct {
	name, help string
	of         func(*model.TaskUsage) *model.Spread
	spell      func(s Source, b []byte, value int64) []byte
}

func measures() (cpu, rss, virtual, pages, read, written measure) {
	type u = *model.TaskUsage
	return measure{"CPU", "processor time", func(u u) *model.Spread { return &u.CPU }, Source.appendTime},
		measure{"RSS", "peak memory", func(u u) *model.Spread { return &u.RSS }, Source.appendBytes},
		measure{"VMSize", "peak virtual memory", func(u u) *model.Spread { return &u.VMSize }, Source.appendBytes},
		measure{"Pages", "major page faults", func(u u) *model.Spread { return &u.Pages }, Source.appendCount},
		measure{"DiskRead", "bytes read", func(u u) *model.Spread { return &u.Read }, Source.appendTransfer},
		measure{"DiskWrite", "bytes written", func(u u) *model.Spread { return &u.Written }, Source.appendTransfer}
}

// statistic prints one figure of a measure.
type statistic func(m measure, b []byte, s Source) []byte

func average(m measure, b []byte, s Source) []byte {
	return m.spell(s, b, m.of(s.Tasks).Total/int64(max(s.Tasks.Count, 1)))
}

func total(m measure, b []byte, s Source) []byte { return m.spell(s, b, m.of(s.Tasks).Total) }

// extreme returns the value, node and task of the least or the most.
func extreme(name string) (value, node, task statistic) {
	of := func(m measure, s Source) *model.Reading {
		if name == "Min" {
			return &m.of(s.Tasks).Min
		}
		return &m.of(s.Tasks).Max
	}
	return func(m measure, b []byte, s Source) []byte { return m.spell(s, b, of(m, s).Value) },
		func(m measure, b []byte, s Source) []byte { return append(b, of(m, s).Node...) },
		func(m measure, b []byte, s Source) []byte { return describe.AppendInt(b, of(m, s).Task) }
}

func (f statistic) of(m measure) appender {
	return func(b []byte, s Source) []byte { return f(m, b, s) }
}

func measureColumns() (columns []column) {
	cpu, rss, virtual, pages, read, written := measures()
	for _, c := range [...]struct {
		measure
		extreme                    string
		average, value, node, task int // widths
	}{
		{cpu, "Min", 10, 10, 10, 10}, {rss, "Max", 10, 10, 10, 10}, {virtual, "Max", 10, 10, 14, 14},
		{pages, "Max", 10, 8, 12, 14}, {read, "Max", 14, 12, 15, 15}, {written, "Max", 14, 12, 16, 16},
	} {
		name := c.extreme + c.name
		value, node, task := extreme(c.extreme)
		columns = append(columns,
			column{"Ave" + c.name, c.average, c.help + ": the mean of the step's tasks", statistic(average).of(c.measure)},
			column{name, c.value, c.help + ": the extreme among them", value.of(c.measure)},
			column{name + "Node", c.node, "the node of " + name, node.of(c.measure)},
			column{name + "Task", c.task, "the task of " + name, task.of(c.measure)})
	}
	return columns
}

// tres is a measure under its name as a trackable resource.
type tres struct {
	name string
	measure
}

func tresColumns() (columns []column) {
	cpu, rss, virtual, pages, read, written := measures()
	read.spell, written.spell = Source.appendCount, Source.appendCount
	for _, side := range [...]struct {
		name, help string
		width      int
		list       []tres
	}{
		{"TRESUsageIn", "time, memory, faults and bytes read", 14, []tres{{"cpu", cpu}, {"fs/disk", read}, {"mem", rss}, {"pages", pages}, {"vmem", virtual}}},
		{"TRESUsageOut", "bytes written", 15, []tres{{"fs/disk", written}}},
	} {
		add := func(name, help string, extra int, f statistic) {
			columns = append(columns, column{side.name + name, side.width + extra, side.help + ": " + help, f.ofEach(side.list)})
		}
		add("Ave", "the mean of the step's tasks", 0, average)
		for _, name := range [...]string{"Max", "Min"} {
			value, node, task := extreme(name)
			add(name, "the extremes among them", 0, value)
			add(name+"Node", "the nodes of those", 4, node)
			add(name+"Task", "the tasks of those", 4, task)
		}
		add("Tot", "the sum of the step's tasks", 0, total)
	}
	return columns
}

func (f statistic) ofEach(list []tres) appender {
	return func(b []byte, s Source) []byte {
		for i, t := range list {
			if i > 0 {
				b = append(b, ',')
			}
			b = f(t.measure, append(b, t.name+"="...), s)
		}
		return b
	}
}

func (Source) appendTime(b []byte, micros int64) []byte {
	return model.Duration(micros / 1e6).Append(b)
}

func (Source) appendCount(b []byte, count int64) []byte { return describe.AppendInt(b, count) }

// appendTransfer counts in mebibytes with two decimals, unless a unit was chosen.
func (s Source) appendTransfer(b []byte, bytes int64) []byte {
	if s.PlainTransfers {
		return s.appendCount(b, bytes)
	} else if s.NoConvert || s.Unit != describe.AutoUnit || bytes%(1<<20) == 0 {
		return s.appendBytes(b, bytes)
	}
	return append(strconv.AppendFloat(b, float64(bytes)/(1<<20), 'f', 2, 64), 'M')
}

// appendBytes counts in kibibytes, where other sizes start at mebibytes.
func (s Source) appendBytes(b []byte, bytes int64) []byte {
	const units = "KMGTP"
	size, unit := float64(bytes>>10), 0
	switch {
	case s.NoConvert || size == 0:
		return describe.AppendInt(b, bytes)
	case s.Unit == describe.AutoUnit && bytes%(1<<20) == 0:
		return s.Unit.AppendSize(b, model.MiB(bytes>>20))
	case s.Unit == describe.AutoUnit && size > 1024 && int64(size)%512 == 0:
		size, unit = size/1024, 1
	}
	for ; s.Unit != describe.AutoUnit && units[unit] != byte(s.Unit); unit++ {
		size /= 1024
	}
	decimals := 0
	if size != float64(int64(size)) {
		decimals = 2
	}
	return append(strconv.AppendFloat(b, size, 'f', decimals, 64), units[unit])
}
