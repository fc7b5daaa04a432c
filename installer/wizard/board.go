package wizard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"cluster/runtime/hostlist"
)

// status is how a host's latest phase stands. Where not all hosts fit the screen, the first kinds are shown first.
type status uint8

const (
	failed status = iota
	working
	finished
)

type row struct {
	host   string
	status status
	text   string
}

// board is what the live view shows: a row for each host.
type board map[string]row

// lines draws the board for a screen. No line is as wide as the screen, since one that wrapped could not be erased.
func (b board) lines(width, height, tick int) []string {
	rows := make([]row, 0, len(b))
	for _, r := range b {
		rows = append(rows, r)
	}
	slices.SortFunc(rows, func(a, b row) int { return hostlist.Compare(a.host, b.host) })
	room := max(height-2, 2)
	if len(rows) > room {
		rows = gather(rows)
	}
	hidden := 0
	if len(rows) > room {
		rows, hidden = rows[:room-1], len(rows)-room+1
	}
	column := 0
	for _, r := range rows {
		column = min(max(column, len(r.host)), width/2)
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		line := fmt.Sprintf("%s %-*s  %s", r.status.mark(tick), column, ansi.Truncate(r.host, column, "…"), r.text)
		lines[i] = ansi.Truncate(line, width-1, "…")
	}
	if hidden > 0 {
		lines = append(lines, ansi.Truncate(faint(fmt.Sprintf("  and %d more", hidden)), width-1, "…"))
	}
	return lines
}

// gather gives hosts that are at the same point one row.
func gather(rows []row) []row {
	members := map[row][]string{}
	for _, r := range rows {
		point := row{status: r.status, text: r.text}
		members[point] = append(members[point], r.host)
	}
	gathered := make([]row, 0, len(members))
	for point, hosts := range members {
		point.host = hostlist.Compress(hosts)
		gathered = append(gathered, point)
	}
	slices.SortFunc(gathered, func(a, b row) int { return cmp.Or(cmp.Compare(a.status, b.status), hostlist.Compare(a.host, b.host)) })
	return gathered
}

func (s status) mark(tick int) string {
	switch s {
	case failed:
		return paint(red, "✗")
	case finished:
		return paint(green, "✓")
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return paint(cyan, string(frames[tick%len(frames)]))
}

// printable keeps text that came from a host on one line, and from commanding the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }), " ")
}
