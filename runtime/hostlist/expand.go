// Package hostlist reads, writes and orders Slurm's host lists, such as
// "n[1-3],rack[1-2]-gpu[08-11]".
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	// MaxNames is the most names that one list may stand for.
	MaxNames = 1 << 20
	// MaxNameLength is the longest name in a list, in bytes.
	MaxNameLength = 255

	// maxDigits keeps every number, and its successor, within a uint64.
	maxDigits = 18
)

// ErrTooLarge reports a list past MaxNames or MaxNameLength.
var ErrTooLarge = errors.New("host list is too large")

// A span is the numbers from low to high, padded with zeros to width digits.
type span struct {
	low, high uint64
	width     int
}

// A group is literal text and the bracket that follows it.
type group struct {
	text  string
	spans []span
}

// A pattern is one element of a list, such as "rack[1-2]-n[1,3]x".
type pattern struct {
	groups []group
	suffix string
}

// Expand returns the names that list stands for, in the order written and with
// duplicates kept. Commas and white space separate the elements of a list. An
// oversized list is refused before any name is made.
func Expand(list string) ([]string, error) {
	var patterns []pattern
	total := 0
	for rest := list; rest != ""; {
		var element string
		if element, rest = cutElement(rest); element == "" {
			continue
		}
		p, count, err := parsePattern(element)
		if err != nil {
			return nil, fmt.Errorf("invalid host list %.80q: %w", element, err)
		}
		if total += count; total > MaxNames {
			return nil, tooMany()
		}
		patterns = append(patterns, p)
	}
	if total == 0 {
		return nil, nil
	}
	names := make([]string, 0, total)
	buffer := make([]byte, 0, MaxNameLength)
	for _, p := range patterns {
		names = p.appendNames(names, buffer)
	}
	return names, nil
}

// RangeError is an item between brackets that cannot be read.
type RangeError string

func (e RangeError) Error() string {
	return fmt.Sprintf("%.40q is not a number or a rising range of numbers", string(e))
}

func tooMany() error { return fmt.Errorf("%w: more than %d names", ErrTooLarge, MaxNames) }

// cutElement cuts list at the first separator outside brackets.
func cutElement(list string) (element, rest string) {
	inBracket := false
	for i := range len(list) {
		switch list[i] {
		case '[':
			inBracket = true
		case ']':
			inBracket = false
		case ',', ' ', '\t', '\n', '\r':
			if !inBracket {
				return list[:i], list[i+1:]
			}
		}
	}
	return list, ""
}

// parsePattern also returns how many names the pattern stands for.
func parsePattern(element string) (p pattern, count int, err error) {
	count = 1
	length := 0
	for {
		text, rest, opened := strings.Cut(element, "[")
		if strings.Contains(text, "]") {
			return p, 0, errors.New("']' without '['")
		}
		if length += len(text); length > MaxNameLength {
			return p, 0, fmt.Errorf("%w: a name is longer than %d bytes", ErrTooLarge, MaxNameLength)
		}
		if !opened {
			p.suffix = text
			return p, count, nil
		}
		inside, rest, closed := strings.Cut(rest, "]")
		if !closed {
			return p, 0, errors.New("'[' without ']'")
		}
		spans, size, digits, err := parseSpans(inside)
		if err != nil {
			return p, 0, err
		}
		if count *= size; count > MaxNames {
			return p, 0, tooMany()
		}
		length += digits
		p.groups = append(p.groups, group{text, spans})
		element = rest
	}
}

// parseSpans reads the inside of a bracket. It also returns how many numbers
// that holds and how many digits the longest has.
func parseSpans(inside string) (spans []span, size, digits int, err error) {
	for item := range strings.SplitSeq(inside, ",") {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		low, high = strings.TrimSpace(low), strings.TrimSpace(high)
		s := span{width: len(low)}
		var lowOK, highOK bool
		s.low, lowOK = parseNumber(low)
		s.high, highOK = parseNumber(high)
		if !lowOK || !highOK || s.low > s.high {
			return nil, 0, 0, RangeError(item)
		}
		if s.high-s.low >= uint64(MaxNames-size) {
			return nil, 0, 0, tooMany()
		}
		size += int(s.high-s.low) + 1
		digits = max(digits, len(low), len(high))
		spans = append(spans, s)
	}
	return spans, size, digits, nil
}

func parseNumber(digits string) (uint64, bool) {
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, err == nil && len(digits) <= maxDigits
}

func (p pattern) appendNames(names []string, prefix []byte) []string {
	if len(p.groups) == 0 {
		return append(names, string(append(prefix, p.suffix...)))
	}
	prefix = append(prefix, p.groups[0].text...)
	rest := pattern{p.groups[1:], p.suffix}
	for _, s := range p.groups[0].spans {
		for n := s.low; n <= s.high; n++ {
			names = rest.appendNames(names, appendPadded(prefix, n, s.width))
		}
	}
	return names
}

func appendPadded(b []byte, n uint64, width int) []byte {
	for range width - countDigits(n) {
		b = append(b, '0')
	}
	return strconv.AppendUint(b, n, 10)
}

func countDigits(n uint64) int {
	count := 1
	for ; n >= 10; n /= 10 {
		count++
	}
	return count
}
