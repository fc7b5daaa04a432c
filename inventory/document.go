package inventory

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\uFEFF"
	noBreakSpace  = "\u00A0" // what a space becomes when it is copied from a web page
)

// document is the text of an inventory, in a form that can be edited and written back with nothing else changed.
type document struct {
	mark  string // the byte order mark that it began with
	lines []line // never empty
}

type line struct {
	text string
	end  string // "\n", "\r\n" or "\r"; empty on the last line
}

func newDocument(data []byte) (document, error) {
	var doc document
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		doc.mark = byteOrderMark
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return doc, err
	}
	for {
		i := strings.IndexAny(text, "\r\n")
		if i < 0 {
			doc.lines = append(doc.lines, line{text: text})
			return doc, nil
		}
		end := text[i : i+1]
		if strings.HasPrefix(text[i:], "\r\n") {
			end = "\r\n"
		}
		doc.lines = append(doc.lines, line{text[:i], end})
		text = text[i+len(end):]
	}
}

// yaml returns the text for the parser, which counts lines and columns well only with plain line ends.
func (d document) yaml() string {
	var out strings.Builder
	for _, l := range d.lines {
		out.WriteString(strings.TrimRight(strings.ReplaceAll(l.text, noBreakSpace, " "), " \t"))
		out.WriteByte('\n')
	}
	return out.String()
}

func (d document) bytes() []byte {
	out := []byte(d.mark)
	for _, l := range d.lines {
		out = append(append(out, l.text...), l.end...)
	}
	return out
}

// insert puts lines after the given one, with the file's own line end.
func (d *document) insert(after int, texts ...string) {
	end := d.lines[0].end
	if end == "" {
		end = "\n"
	}
	added := make([]line, len(texts))
	for i, text := range texts {
		added[i] = line{text, end}
	}
	if last := &d.lines[after-1]; last.end == "" {
		last.end, added[len(added)-1].end = end, ""
	}
	d.lines = slices.Insert(d.lines, after, added...)
}

// offset returns the index in its line of the character at p, or the line's length if p lies beyond it.
func (d document) offset(p place) int {
	text, column := d.lines[p.line-1].text, 1
	for i := range text {
		if column >= p.column {
			return i
		}
		column++
	}
	return len(text)
}

// splice replaces the bytes from start to end of a line.
func (d *document) splice(number, start, end int, text string) {
	l := &d.lines[number-1]
	l.text = l.text[:start] + text + l.text[end:]
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t"+noBreakSpace)) }
