// Package multiprog reads the file of srun --multi-prog, which gives each rank its own command line.
package multiprog

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxRank is the highest rank that a file may name.
const MaxRank = 1<<20 - 1

// File is a parsed file. A line whose ranks are "*" covers those that no line before it does.
type File struct{ lines []line }

type line struct {
	number int
	ranks  []span // nil for *
	words  []word
}

type span struct{ first, last int }

// word is an argument: texts[0], and after each of codes ('t' or 'o') the next of texts.
type word struct {
	texts []string
	codes []byte
}

// Parse reads a file's text.
func Parse(text string) (*File, error) {
	f, pending, number := new(File), []byte(nil), 0
	for raw := range strings.Lines(strings.TrimPrefix(text, "\ufeff") + "\n\n") {
		number++
		raw = strings.TrimRight(raw, "\r\n")
		if len(pending) == 0 && strings.HasPrefix(strings.TrimSpace(raw), "#") {
			continue
		}
		if slashes := len(raw) - len(strings.TrimRight(raw, `\`)); slashes%2 == 1 {
			pending = append(pending, raw[:len(raw)-1]...)
			continue
		}
		whole := strings.TrimSpace(string(pending) + raw)
		if pending = pending[:0]; whole == "" {
			continue
		}
		next, err := parseLine(whole)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		next.number = number
		f.lines = append(f.lines, next)
	}
	return f, nil
}

func parseLine(text string) (l line, err error) {
	end := strings.IndexAny(text, " \t")
	if end < 0 {
		return l, errors.New("no program follows the ranks")
	}
	if ranks := text[:end]; ranks != "*" {
		for item := range strings.SplitSeq(ranks, ",") {
			from, to, isRange := strings.Cut(item, "-")
			if !isRange {
				to = from
			}
			first, err1 := strconv.ParseUint(from, 10, 31)
			last, err2 := strconv.ParseUint(to, 10, 31)
			if err1 != nil || err2 != nil || first > last || last > MaxRank {
				return l, fmt.Errorf("%.40q is not a rank or a range of ranks", item)
			}
			l.ranks = append(l.ranks, span{int(first), int(last)})
		}
	}
	for rest := strings.TrimLeft(text[end:], " \t"); rest != "" && err == nil; rest = strings.TrimLeft(rest, " \t") {
		var next word
		next, rest, err = cutWord(rest)
		l.words = append(l.words, next)
	}
	return l, err
}

// cutWord reads up to the first space that is neither within single quotes nor after a backslash.
func cutWord(text string) (w word, rest string, err error) {
	var literal []byte
	quoted, i := false, 0
	for ; i < len(text) && (quoted || text[i] != ' ' && text[i] != '\t'); i++ {
		switch c, more := text[i], i+1 < len(text); {
		case c == '\'':
			quoted = !quoted
		case !quoted && more && c == '\\':
			i++
			literal = append(literal, text[i])
		case !quoted && more && c == '%' && (text[i+1] == 't' || text[i+1] == 'o'):
			i++
			w.texts, w.codes, literal = append(w.texts, string(literal)), append(w.codes, text[i]), nil
		default:
			literal = append(literal, c)
		}
	}
	if quoted {
		err = errors.New("a quote is not closed")
	}
	w.texts = append(w.texts, string(literal))
	return w, text[i:], err
}

// Tasks returns one more than the highest rank named, or zero if a line is for any rank.
func (f *File) Tasks() (count int) {
	for _, l := range f.lines {
		if l.ranks == nil {
			return 0
		}
		for _, ranks := range l.ranks {
			count = max(count, ranks.last+1)
		}
	}
	return count
}

// Commands returns the command line of each of a step's tasks, with extra at its end.
func (f *File) Commands(tasks int, extra []string) ([][]string, error) {
	commands := make([][]string, tasks)
	for _, l := range f.lines {
		if l.ranks == nil {
			for rank := range commands {
				if commands[rank] == nil {
					commands[rank] = l.command(rank, rank, extra)
				}
			}
			return commands, nil
		}
		offset := 0
		for _, ranks := range l.ranks {
			if ranks.last >= tasks {
				return nil, fmt.Errorf("line %d: the step has no task %d", l.number, ranks.last)
			}
			for rank := ranks.first; rank <= ranks.last; rank, offset = rank+1, offset+1 {
				if commands[rank] != nil {
					return nil, fmt.Errorf("line %d: task %d has a program already", l.number, rank)
				}
				commands[rank] = l.command(rank, offset, extra)
			}
		}
	}
	for rank, command := range commands {
		if command == nil {
			return nil, fmt.Errorf("no record for task id %d", rank)
		}
	}
	return commands, nil
}

func (l *line) command(rank, offset int, extra []string) []string {
	argv := make([]string, 0, len(l.words)+len(extra))
	for _, w := range l.words {
		text := []byte(w.texts[0])
		for i, code := range w.codes {
			value := rank
			if code == 'o' {
				value = offset
			}
			text = append(strconv.AppendInt(text, int64(value), 10), w.texts[i+1]...)
		}
		argv = append(argv, string(text))
	}
	return append(argv, extra...)
}
