package inventory

import (
	"errors"
	"slices"
	"strings"

	"cluster/runtime/hostlist"
)

// The edits here change only the characters that they must. Writing the parsed tree out again would lose the
// file's empty lines, alignment and line ends.

var errLayout = errors.New("the part to change uses an alias or an unusual layout")

// span finds a scalar's text in its line, quotes included.
func (d document) span(n *node) (start, end int, err error) {
	text := d.lines[n.at.line-1].text
	// The parser's column can be one off around quotes and tabs, so take the nearest occurrence.
	near, start := d.offset(n.at), -1
	for from := 0; n.text != ""; {
		i := strings.Index(text[from:], n.text)
		if i < 0 {
			break
		}
		if i += from; start < 0 || i-near < near-start {
			start = i
		}
		from = i + 1
	}
	if start < 0 || max(start-near, near-start) > 2 {
		return 0, 0, errLayout
	}
	end = start + len(n.text)
	if start > 0 && end < len(text) && text[start-1] == text[end] && strings.IndexByte(`"'`, text[end]) >= 0 {
		return start - 1, end + 1, nil
	}
	return start, end, nil
}

// setNames replaces a scalar with a host list, keeping its quotes.
func (d *document) setNames(n *node, names []string) error {
	start, end, err := d.span(n)
	if err != nil {
		return err
	}
	text := hostlist.Compress(names)
	switch old := d.lines[n.at.line-1].text[start:end]; {
	case len(names) == 0:
		text = "[]"
	case old != n.text:
		text = old[:1] + text + old[:1]
	case n.inFlow:
		text = quoteInFlow(text)
	default:
		text = quote(text)
	}
	d.splice(n.at.line, start, end, text)
	return nil
}

// dropName removes the name at an index from a value that holds host lists.
func (d *document) dropName(n *node, index int) error {
	for i, item := range n.elements() {
		names := namesIn(item)
		switch {
		case index >= len(names):
			index -= len(names)
		case len(names) == 1 && len(n.items) > 1:
			return d.dropItem(n, i)
		case len(names) == 1 && n.kind == list && n.flow():
			start, end, err := d.span(item)
			if err == nil {
				d.splice(item.at.line, start, end+separatorAt(d.lines[item.at.line-1].text[end:]), "")
			}
			return err
		case len(names) == 1 && n.kind == list:
			start, _, err := d.span(item)
			if err == nil {
				err = d.setNames(item, nil)
				d.splice(item.at.line, d.offset(n.dashes[0]), start, "  ")
			}
			return err
		default:
			return d.setNames(item, slices.Delete(names, index, index+1))
		}
	}
	return errLayout
}

// appendNames adds names to a value that holds host lists.
func (d *document) appendNames(n *node, names []string) error {
	switch {
	case n.kind != list:
		return d.setNames(n, append(namesIn(n), names...))
	case n.flow():
		d.appendInFlow(n, quoteInFlow(hostlist.Compress(names)))
		return nil
	}
	return d.appendItem(n, []string{quote(hostlist.Compress(names))})
}

// appendItem adds an item, given as the lines of a block, to a list.
func (d *document) appendItem(n *node, lines []string) error {
	if n.flow() {
		d.appendInFlow(n, inBraces(lines))
		return nil
	}
	dash := n.dashes[len(n.dashes)-1]
	margin := d.lines[dash.line-1].text[:d.offset(dash)]
	if strings.TrimSpace(margin) != "" {
		return errLayout
	}
	d.insert(d.endOfBlock(dash.line, len(margin)), indent(entry(lines), margin)...)
	return nil
}

// endOfBlock returns the last line, from the given one on, that is indented beyond the margin, comments included.
func (d document) endOfBlock(first, margin int) int {
	last := first
	for i := first; i < len(d.lines); i++ {
		text := d.lines[i].text
		switch content := strings.TrimSpace(text); {
		case content != "" && indentOf(text) > margin:
			last = i + 1
		case content != "" && content[0] != '#':
			return last
		}
	}
	return last
}

func (d *document) appendInFlow(n *node, item string) {
	at := d.closing(n)
	before := strings.TrimRight(d.lines[at.line-1].text[:at.column], " \t")
	// Comments may lie between the last item and a bracket on a line of its own, so a comma may be needed on this line.
	if len(n.items) > 0 && !n.trailingComma {
		item = ", " + item
	} else if len(n.items) > 0 {
		item = " " + item
	}
	if strings.TrimSpace(before) == "" {
		d.splice(at.line, at.column, at.column, item)
		return
	}
	d.splice(at.line, len(before), len(before), item)
}

// closing returns the line of a flow collection's last bracket, and its index in that line in place of a column.
func (d document) closing(n *node) place {
	text, near := d.lines[n.end.line-1].text, d.offset(n.end)
	for _, i := range []int{near, near + 1, near - 1, near + 2} {
		if i >= 0 && i < len(text) && text[i] == "]}"[n.kind-list] {
			return place{n.end.line, i}
		}
	}
	return place{n.end.line, near}
}

// inBraces rewrites the lines of a host's entry, which nest at most once, in flow style.
func inBraces(lines []string) string {
	var parts []string
	for i := 0; i < len(lines); i++ {
		key, value, _ := strings.Cut(strings.TrimSpace(lines[i]), ":")
		value = strings.TrimSpace(value)
		switch {
		case value == "":
			first := i + 1
			for i+1 < len(lines) && indentOf(lines[i+1]) > 0 {
				i++
			}
			value = inBraces(lines[first : i+1])
		case value[0] != '[' && value[0] != '"':
			value = quoteInFlow(value)
		}
		parts = append(parts, key+": "+value)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// makeList turns a block mapping into a list of that one item.
func (d *document) makeList(n *node) *node {
	margin := indentOf(d.lines[n.at.line-1].text)
	for i := d.endOfBlock(n.at.line, margin-1); i > n.at.line; i-- {
		if strings.TrimSpace(d.lines[i-1].text) != "" {
			d.splice(i, 0, 0, "  ")
		}
	}
	d.splice(n.at.line, margin, margin, "- ")
	return &node{kind: list, dashes: []place{{n.at.line, margin + 1}}}
}

// dropItem removes one of several items of a list. Comments on lines of their own, outside the item, stay.
func (d *document) dropItem(n *node, index int) error {
	if n.flow() {
		return d.dropInFlow(n.items[index])
	}
	first := n.dashes[index].line
	last := d.endOfBlock(first, indentOf(d.lines[first-1].text))
	for last > first && strings.HasPrefix(strings.TrimSpace(d.lines[last-1].text)+"#", "#") {
		last--
	}
	if d.lines[last-1].end == "" {
		d.lines[first-2].end = ""
	}
	d.lines = slices.Delete(d.lines, first-1, last)
	return nil
}

func (d *document) dropInFlow(item *node) error {
	first, last := item.at.line, item.at.line
	start, end, err := d.span(item)
	if item.flow() {
		at := d.closing(item)
		start, end, last, err = d.offset(item.at), at.column+1, at.line, nil
	}
	if err != nil {
		return err
	}
	before, after := d.lines[first-1].text[:start], d.lines[last-1].text[end:]
	if comma := separatorAt(after); comma > 0 {
		after = after[comma:]
	} else if kept, ok := strings.CutSuffix(strings.TrimRight(before, " \t"), ","); ok {
		before = kept
	}
	d.lines[last-1].text = before + after
	if strings.TrimSpace(before+after) == "" {
		last++
	}
	d.lines = slices.Delete(d.lines, first-1, last-1)
	return nil
}

// separatorAt returns the length of the comma, with the space around it, that text starts with.
func separatorAt(text string) int {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, " \t"), ",")
	if !ok {
		return 0
	}
	return len(text) - len(strings.TrimLeft(rest, " \t"))
}
