package sreport

import (
	"fmt"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/describe"
	"cluster/runtime/commands/format"
	"cluster/runtime/wire"
)

// line is a line of any report.
type line struct {
	label
	cluster, proper string
	total           wire.Utilization // the cluster's, of the line's resource
	used            int64
	whole           int64   // what Reported is a percentage of; in job sizes, the cluster's sum of used
	bySize          []int64 // in job sizes, the parts of used
}

// unit is a value of -t.
type unit struct {
	name    string
	seconds float64 // zero if only the percentage is shown
	percent bool
}

const ofTotal = "Percentage of Total"

func minutes() unit { return unit{"Minutes", 60, false} }

func setUnit(o *options, text string) error {
	for _, choice := range []struct {
		word string
		unit unit
	}{
		{"Seconds", unit{"Seconds", 1, false}}, {"Minutes", minutes()}, {"Hours", unit{"Hours", 3600, false}},
		{"Percent", unit{ofTotal, 0, true}}, {"SecPer", unit{"Seconds/" + ofTotal, 1, true}},
		{"MinPer", unit{"Minutes/" + ofTotal, 60, true}}, {"HourPer", unit{"Hours/" + ofTotal, 3600, true}},
	} {
		if abbreviates(text, choice.word, 1) {
			o.unit = choice.unit
			return nil
		}
	}
	return cli.Raw("unknown time format " + text)
}

func (u unit) both() bool { return u.percent && u.seconds != 0 }

func (u unit) append(b []byte, seconds, whole int64) []byte {
	percent := 0.0
	if whole > 0 {
		percent = 100 * float64(seconds) / float64(whole)
	}
	switch {
	case u.both():
		return fmt.Appendf(b, "%.0f(%.2f%%)", float64(seconds)/u.seconds, percent)
	case u.percent:
		return fmt.Appendf(b, "%.2f%%", percent)
	}
	return fmt.Appendf(b, "%.0f", float64(seconds)/u.seconds)
}

type field = format.Field[*line]

func (q *query) fields(lines []*line) format.Table[*line] {
	// As in Slurm, a column of times is as wide as its largest value would be in seconds.
	times := func(name, header string, value func(*line) int64) field {
		f := field{Name: name, Header: header, Width: 8, Append: func(b []byte, l *line) []byte {
			if name == "Reported" {
				return q.unit.append(b, value(l), l.whole)
			}
			return q.unit.append(b, value(l), l.total.Reported)
		}}
		for _, l := range lines {
			f.Width = max(f.Width, len(strconv.FormatInt(value(l), 10)))
		}
		if q.unit.both() {
			f.Width += len("(100.00%)")
		}
		return f
	}
	account := field{Name: "Accounts", Header: "Account", Width: 15, Append: format.Text(func(l *line) string { return l.account })}
	if q.tree {
		account.Width, account.Append = -20, format.Text(func(l *line) string { return strings.Repeat(" ", l.depth) + l.account })
	}
	nothing := func(*line) int64 { return 0 }
	return format.Table[*line]{
		account,
		{Name: "Clusters", Header: "Cluster", Width: 9, Append: format.Text(func(l *line) string { return l.cluster })},
		{Name: "Login", Width: 9, Append: format.Text(func(l *line) string { return l.login })},
		{Name: "Proper", Header: "Proper Name", Width: 15, Append: format.Text(func(l *line) string { return l.proper })},
		{Name: "QOS", Width: 12, Append: format.Text(func(l *line) string { return l.qos })},
		{Name: "WCKey", Width: 15, Append: format.Text(func(l *line) string { return l.wckey })},
		{Name: "TRESName", Header: "TRES Name", Width: 14, Append: format.Text(func(l *line) string { return l.total.TRES })},
		{Name: "TRESCount", Aliases: "CPUCount", Header: "TRES Count", Width: 10, Append: appendCount},
		times("Used", "", func(l *line) int64 { return l.used }),
		times("Energy", "", nothing),
		times("Allocated", "", func(l *line) int64 { return l.total.Allocated }),
		times("Down", "", func(l *line) int64 { return l.total.Down }),
		times("Idle", "", func(l *line) int64 { return l.total.Idle }),
		times("OverCommitted", "Over Comm", func(l *line) int64 { return l.total.Overcommitted }),
		times("Planned", "", func(l *line) int64 { return l.total.Planned }),
		times("PlannedDown", "PLND Down", nothing),
		times("Reported", "", func(l *line) int64 { return l.total.Reported }),
	}
}

// appendCount appends how much of the resource there is, on a line that is about the whole cluster.
func appendCount(b []byte, l *line) []byte {
	if l.label != (label{}) {
		return b
	}
	return describe.AppendInt(b, l.total.Count)
}
