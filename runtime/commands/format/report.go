package format

import (
	"strconv"
	"strings"
)

// Report is a table in the style of sacct and sacctmgr: aligned under a dashed rule, with a plus sign at
// the end of a value that was cut, or else parsable.
type Report[R any] struct {
	Columns   []Column[R]
	Parsable  Parsable
	Delimiter string // of the parsable forms; empty: a vertical bar
}

// Parsable selects the form of a Report.
type Parsable uint8

// The forms of a Report.
const (
	Aligned    Parsable = iota
	Terminated          // -p, --parsable: the delimiter follows every field
	Separated           // -P, --parsable2: the delimiter is between fields
)

// FieldError is an item of a report's format that names no field, or that is wider than MaxWidth.
type FieldError string

func (e FieldError) Error() string { return `Invalid field requested: "` + string(e) + `"` }

// ParseReport reads a list of NAME[%[-]WIDTH] separated by commas. A name may be cut short, and ALL stands
// for every field. The error is a FieldError.
func (t Table[R]) ParseReport(text string) (Report[R], error) {
	var report Report[R]
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		name, size, _ := strings.Cut(item, "%")
		width, _ := strconv.Atoi(size) // as in Slurm, what is not a number is no error
		field := t.ByPrefix(name)
		switch {
		case width > MaxWidth || width < -MaxWidth:
			return Report[R]{}, FieldError(item)
		case strings.EqualFold(name, "all"):
			for i := range t {
				report.add(&t[i], width)
			}
		case field == nil:
			return Report[R]{}, FieldError(name)
		default:
			report.add(field, width)
		}
	}
	return report, nil
}

func (r *Report[R]) add(field *Field[R], width int) {
	if width == 0 {
		width = field.Width
	}
	r.Columns = append(r.Columns, Column[R]{Field: field, Width: max(width, -width), Right: width > 0, Suffix: " "})
}

// AppendHeader appends the line of titles and, if the report is aligned, the rule.
func (r *Report[R]) AppendHeader(b []byte) []byte {
	if r.Parsable != Aligned {
		for i := range r.Columns {
			b = r.delimit(append(b, r.Columns[i].Field.Title()...), i)
		}
		return append(b, '\n')
	}
	b = Layout[R](r.Columns).AppendHeader(b)
	for i := range r.Columns {
		b = append(append(b, strings.Repeat("-", r.Columns[i].Width)...), ' ')
	}
	return append(b, '\n')
}

// AppendRow appends the line of a row.
func (r *Report[R]) AppendRow(b []byte, row R) []byte {
	for i := range r.Columns {
		column, start := &r.Columns[i], len(b)
		b = column.Field.Append(b, row)
		if r.Parsable != Aligned {
			b = r.delimit(b, i)
			continue
		}
		if column.Width > 0 && len(b)-start > column.Width {
			b[start+column.Width-1] = '+'
		}
		b = append(column.fit(b, start), ' ')
	}
	return append(b, '\n')
}

func (r *Report[R]) delimit(b []byte, column int) []byte {
	switch {
	case r.Parsable == Separated && column == len(r.Columns)-1:
		return b
	case r.Delimiter == "":
		return append(b, '|')
	}
	return append(b, r.Delimiter...)
}
