package format

import (
	"slices"
	"strconv"
	"strings"
)

// Column is a field with its place in a line.
type Column[R any] struct {
	Field  *Field[R] // nil: only Suffix is printed
	Width  int       // the text is padded or cut to it; zero: neither
	Right  bool
	Suffix string
}

// Layout is a line in the style of squeue and sinfo.
type Layout[R any] []Column[R]

// nameWidth is the width of a field of a -O format that has no colon.
const nameWidth = 20

// ParseLetters reads a -o format, in which each field is %[.][WIDTH]LETTER and all else is literal.
// A field that is not in the table stays literal, and its letter is returned among the invalid.
func (t Table[R]) ParseLetters(text string) (layout Layout[R], invalid []string) {
	prefix, fields, _ := strings.Cut(text, "%")
	if prefix != "" {
		layout = append(layout, Column[R]{Suffix: prefix})
	}
	for token := range strings.SplitSeq(fields, "%") {
		if token == "" {
			continue
		}
		column, ok := parseSize[R](token)
		letter := column.Suffix[:min(len(column.Suffix), 1)]
		if ok && letter != "" {
			column.Field, column.Suffix = t.ByLetter(letter[0]), column.Suffix[1:]
		}
		if !ok {
			letter = token
		}
		if column.Field == nil {
			column, invalid = Column[R]{Suffix: "%" + token}, append(invalid, letter)
		}
		layout = append(layout, column)
	}
	return layout, invalid
}

// ParseNames reads a -O format, a list of NAME[:[.][WIDTH][SUFFIX]] separated by commas.
// A field that is not in the table prints only its suffix, and its name is returned among the invalid.
func (t Table[R]) ParseNames(text string) (layout Layout[R], invalid []string) {
	for token := range strings.SplitSeq(text, ",") {
		if token == "" {
			continue
		}
		name, size, sized := strings.Cut(token, ":")
		column, ok := Column[R]{Width: nameWidth}, true
		if sized {
			column, ok = parseSize[R](size)
		}
		if ok {
			column.Field = t.ByName(name)
		} else {
			name = token
		}
		if column.Field == nil {
			invalid = append(invalid, name)
		}
		layout = append(layout, column)
	}
	return layout, invalid
}

// parseSize reads [.][WIDTH], and leaves the rest as the suffix. It fails on a width above MaxWidth.
func parseSize[R any](text string) (column Column[R], ok bool) {
	text, column.Right = strings.CutPrefix(text, ".")
	column.Suffix = strings.TrimLeft(text, "0123456789")
	if digits := text[:len(text)-len(column.Suffix)]; digits != "" {
		width, err := strconv.Atoi(digits)
		if err != nil || width > MaxWidth {
			return Column[R]{Suffix: column.Suffix}, false
		}
		column.Width = width
	}
	return column, true
}

// Lettered returns the layout of %all: every field that has a letter, small ones first, between bars.
func (t Table[R]) Lettered() (layout Layout[R]) {
	for _, letter := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		if field := t.ByLetter(letter); field != nil {
			layout = append(layout, Column[R]{Field: field, Suffix: "|"})
		}
	}
	if len(layout) > 0 {
		layout[len(layout)-1].Suffix = ""
	}
	return layout
}

// Has reports whether the layout prints the field with this exact name.
func (l Layout[R]) Has(name string) bool {
	return slices.ContainsFunc(l, func(c Column[R]) bool { return c.Field != nil && c.Field.Name == name })
}

// AppendHeader appends the line of titles.
func (l Layout[R]) AppendHeader(b []byte) []byte {
	for i := range l {
		column := &l[i]
		if column.Field != nil {
			b = column.fit(append(b, column.Field.Title()...), len(b))
		}
		b = append(b, column.Suffix...)
	}
	return append(b, '\n')
}

// AppendRow appends the line of a row.
func (l Layout[R]) AppendRow(b []byte, row R) []byte {
	for i := range l {
		column := &l[i]
		if column.Field != nil {
			b = column.fit(column.Field.Append(b, row), len(b))
		}
		b = append(b, column.Suffix...)
	}
	return append(b, '\n')
}

// fit pads or cuts the text that runs from start to the end of b.
func (c *Column[R]) fit(b []byte, start int) []byte {
	length := len(b) - start
	switch {
	case c.Width == 0:
		return b
	case length > c.Width && c.Right && c.Field.Overflows != nil && c.Field.Overflows(b[start:]):
		return b
	case length >= c.Width:
		return b[:start+c.Width]
	}
	padding := c.Width - length
	b = appendSpaces(b, padding)
	if c.Right {
		copy(b[start+padding:], b[start:start+length])
		appendSpaces(b[:start], padding)
	}
	return b
}

func appendSpaces(b []byte, n int) []byte {
	const spaces = "                                "
	for ; n > 0; n -= len(spaces) {
		b = append(b, spaces[:min(n, len(spaces))]...)
	}
	return b
}
