// Package format lays out the tables that the commands print. A command declares each of its fields once,
// in a Table. From that come its -o and -O formats, its sort keys, the ruled reports of the accounting
// commands, the lists of --helpformat and the documentation.
//
// Widths count bytes, as they do in Slurm.
package format

import (
	"slices"
	"strings"
)

// MaxWidth is the widest column that a format may ask for.
const MaxWidth = 1 << 16

// Field is one thing that can be printed about a row of type R.
type Field[R any] struct {
	Letter  byte   // its name in -o formats and sort keys; zero if it has none
	Name    string // its name in -O formats and reports; empty if it has only a letter
	Aliases string // other accepted names, separated by commas
	Header  string // empty: Name
	Width   int    // in a Report: the default width, negative to justify left
	Help    string
	// Append appends the field's text for a row.
	Append func(b []byte, row R) []byte
	// Compare orders two rows. It is nil if the field is not a sort key.
	Compare func(a, b R) int
	// Overflows tells which of the field's texts, its header included, a Layout prints whole in a
	// right-justified column that is too narrow. If it is nil, all are cut.
	Overflows func(text []byte) bool
}

// Title returns the text of the field's header.
func (f *Field[R]) Title() string {
	if f.Header == "" {
		return f.Name
	}
	return f.Header
}

func (f *Field[R]) hasName(name string) bool {
	if name == "" {
		return false
	}
	if strings.EqualFold(f.Name, name) {
		return true
	}
	for alias := range strings.SplitSeq(f.Aliases, ",") {
		if strings.EqualFold(alias, name) {
			return true
		}
	}
	return false
}

// Text makes a Field.Append from a function that returns the text.
func Text[R any](text func(R) string) func([]byte, R) []byte {
	return func(b []byte, row R) []byte { return append(b, text(row)...) }
}

// Fixed makes a Field.Append that prints the same text for every row.
func Fixed[R any](text string) func([]byte, R) []byte {
	return func(b []byte, _ R) []byte { return append(b, text...) }
}

// Table is all the fields of a kind of row.
type Table[R any] []Field[R]

// ByLetter returns the field with a letter, or nil.
func (t Table[R]) ByLetter(letter byte) *Field[R] {
	return t.find(func(f *Field[R]) bool { return letter != 0 && f.Letter == letter })
}

// ByName returns the field with a name or alias, in any letter case, or nil.
func (t Table[R]) ByName(name string) *Field[R] {
	return t.find(func(f *Field[R]) bool { return f.hasName(name) })
}

// ByPrefix returns the field that ByName does, or else the first whose name starts so, or nil.
func (t Table[R]) ByPrefix(prefix string) *Field[R] {
	if field := t.ByName(prefix); field != nil || prefix == "" {
		return field
	}
	return t.find(func(f *Field[R]) bool {
		return len(f.Name) > len(prefix) && strings.EqualFold(f.Name[:len(prefix)], prefix)
	})
}

func (t Table[R]) find(match func(*Field[R]) bool) *Field[R] {
	for i := range t {
		if match(&t[i]) {
			return &t[i]
		}
	}
	return nil
}

// Doc describes a field to people.
type Doc struct {
	Letter   byte // zero if it has none
	Name     string
	Header   string
	Help     string
	Sortable bool
}

// Docs describes the fields, in the table's order.
func (t Table[R]) Docs() []Doc {
	docs := make([]Doc, len(t))
	for i := range t {
		f := &t[i]
		docs[i] = Doc{Letter: f.Letter, Name: f.Name, Header: f.Title(), Help: f.Help, Sortable: f.Compare != nil}
	}
	return docs
}

// Names lists the long names, in the table's order.
func (t Table[R]) Names() []string {
	names := make([]string, len(t))
	for i := range t {
		names[i] = t[i].Name
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// LetterHelp lists the letters eight to a line, as squeue --helpformat does.
func (t Table[R]) LetterHelp() string {
	var letters []string
	for i := range t {
		if t[i].Letter != 0 {
			letters = append(letters, "%"+string(t[i].Letter))
		}
	}
	return grid(letters, 8, 6, 6)
}

// NameHelp lists the names four to a line, as squeue --helpFormat does.
func (t Table[R]) NameHelp() string { return grid(t.Names(), 4, 20, 20) }

// ReportHelp lists the names as sacct --helpformat does, which is NameHelp with each line a space shorter.
func (t Table[R]) ReportHelp() string { return grid(t.Names(), 4, 20, 19) }

func grid(items []string, perLine, width, lastWidth int) string {
	var b []byte
	for line := range slices.Chunk(items, perLine) {
		for i, item := range line {
			cell := width
			if i == len(line)-1 {
				cell = lastWidth
			}
			b = appendSpaces(append(b, item...), cell-len(item))
		}
		b = append(b, '\n')
	}
	return string(b)
}
