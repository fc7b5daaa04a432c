// Package spelling reads the ways in which Slurm's commands let people write dates, signals, mail events,
// generic resources and node counts.
package spelling

import (
	"strconv"
	"strings"
	"time"

	"cluster/runtime/model"
)

// TimeError reports text that is no date or time. Slurm prints it on a line of its own.
type TimeError struct {
	Text     string
	Position int // of the first byte that does not fit
}

func (e *TimeError) Error() string {
	return "Invalid time specification (pos=" + strconv.Itoa(e.Position) + "): " + e.Text
}

// ParseTime reads a moment such as now+1hour, tomorrow, teatime, 16:00, MM/DD/YY or YYYY-MM-DDTHH:MM, in the
// time zone of now. A time without a day, or a day without a year, is the next such one. Its error is a
// *TimeError.
func ParseTime(text string, now time.Time) (model.Time, error) { return parseTime(text, now, false) }

// ParsePastTime is ParseTime for questions about history: a time without a day is today's, and a day without
// a year is the latest such one.
func ParsePastTime(text string, now time.Time) (model.Time, error) { return parseTime(text, now, true) }

// moment collects the parts of a date and time as they are read.
type moment struct {
	text string
	at   int
	now  time.Time

	exact                time.Time // from "now", while no other part has followed
	year, month, day     int       // zero if not given
	hour, minute, second int
	hasClock             bool
}

func parseTime(text string, now time.Time, past bool) (model.Time, error) {
	if digits, ok := strings.CutPrefix(text, "uts"); ok {
		const earliest = 1_000_000
		if seconds, err := strconv.ParseUint(digits, 10, 40); err == nil && seconds >= earliest {
			return model.Time(seconds), nil
		}
	}
	m := moment{text: text, now: now}
	for m.at < len(text) {
		if !m.readPart() {
			return 0, &TimeError{Text: text, Position: m.at}
		}
	}
	if !m.hasClock && m.month == 0 {
		return 0, &TimeError{Text: text}
	}
	return model.TimeOf(m.resolve(past)), nil
}

func (m *moment) resolve(past bool) time.Time {
	if !m.exact.IsZero() {
		return m.exact
	}
	on := func(year, month, day int) time.Time {
		return time.Date(year, time.Month(month), day, m.hour, m.minute, m.second, 0, m.now.Location())
	}
	year, month, day := m.now.Date()
	switch {
	case m.month == 0 && !past && on(year, int(month), day).Unix() <= m.now.Unix():
		return on(year, int(month), day+1)
	case m.month == 0:
		return on(year, int(month), day)
	case m.year != 0:
		year = m.year
	case !past && on(year, m.month, m.day).Unix() <= m.now.Unix():
		year++
	case past && m.month > int(month):
		year--
	}
	return on(year, m.month, m.day)
}

// readPart reads a separator, a word, a time or a date. If it fails, m.at is where.
func (m *moment) readPart() bool {
	rest := m.text[m.at:]
	for _, named := range [...]struct {
		word string
		hour int
	}{{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}} {
		if m.skip(named.word) {
			m.setClock(named.hour, 0, 0)
			return true
		}
	}
	switch {
	case m.skip("today"):
		m.setDay(m.now)
	case m.skip("tomorrow"):
		m.setDay(m.now.AddDate(0, 0, 1))
	case m.skip("now"):
		return m.readOffset()
	case strings.IndexByte(" \t-T", rest[0]) >= 0:
		m.at++
	case strings.Contains(rest[:min(3, len(rest))], ":"):
		return m.readClock()
	case len(rest) > 7 && rest[4] == '-' && rest[7] == '-':
		return m.readISODate()
	default:
		return m.readShortDate()
	}
	return true
}

func (m *moment) setDay(t time.Time) {
	m.year, m.month, m.day, m.exact = t.Year(), int(t.Month()), t.Day(), time.Time{}
}

func (m *moment) setClock(hour, minute, second int) {
	m.hour, m.minute, m.second, m.hasClock, m.exact = hour, minute, second, true, time.Time{}
}

// readOffset reads what may follow "now": a sign, a count and a unit.
func (m *moment) readOffset() bool {
	m.skipSpaces()
	offset := 0
	if sign := m.at; m.at < len(m.text) {
		if !m.skip("+") && !m.skip("-") {
			return false
		}
		m.skipSpaces()
		start := m.at
		if !m.number(&offset, 1, 10, 0, 1<<31-1) {
			m.at = sign
			return false
		}
		unit, ok := m.readUnit()
		if !ok {
			m.at = start
			return false
		}
		if offset *= int(unit); m.text[sign] == '-' {
			offset = -offset
		}
	}
	t := time.Unix(m.now.Unix()+int64(offset), 0).In(m.now.Location())
	m.setDay(t)
	m.setClock(t.Clock())
	m.exact = t // the clock alone is ambiguous in the hour that repeats in autumn
	return true
}

func (m *moment) readUnit() (model.Duration, bool) {
	m.skipSpaces()
	for _, unit := range [...]struct {
		word   string
		length model.Duration
	}{{"second", model.Second}, {"minute", model.Minute}, {"hour", model.Hour}, {"day", model.Day}, {"week", 7 * model.Day}} {
		if m.skip(unit.word) {
			m.skip("s")
			return unit.length, true
		}
	}
	return model.Second, m.at == len(m.text)
}

// readClock reads HH:MM[:SS] [AM|PM].
func (m *moment) readClock() bool {
	var hour, minute, second int
	if !m.number(&hour, 1, 2, 0, 23) || !m.skip(":") || !m.number(&minute, 2, 2, 0, 59) ||
		m.skip(":") && !m.number(&second, 2, 2, 0, 59) {
		return false
	}
	m.skipSpaces()
	if hour <= 12 && m.skip("pm") {
		hour = hour%12 + 12
	} else if hour <= 12 && m.skip("am") {
		hour %= 12
	}
	m.setClock(hour, minute, second)
	return true
}

func (m *moment) readISODate() bool {
	m.exact = time.Time{}
	return m.number(&m.year, 4, 4, 1, 9999) && m.skip("-") && m.number(&m.month, 2, 2, 1, 12) &&
		m.skip("-") && m.number(&m.day, 1, 2, 1, 31)
}

// readShortDate reads MMDD[YY], MM/DD[/YY] or MM.DD[.YY].
func (m *moment) readShortDate() bool {
	m.exact = time.Time{}
	if !m.number(&m.month, 1, 2, 1, 12) {
		return false
	}
	_ = m.skip("/") || m.skip(".")
	if !m.number(&m.day, 1, 2, 1, 31) {
		return false
	}
	_ = m.skip("/") || m.skip(".")
	if m.at == len(m.text) || !isDigit(m.text[m.at]) {
		return true
	}
	ok := m.number(&m.year, 2, 2, 0, 99)
	m.year += 2000
	return ok
}

// number reads from fewest to most digits. It stops where a digit is missing, or at the start of a number
// that is out of range.
func (m *moment) number(value *int, fewest, most, low, high int) bool {
	start := m.at
	for *value = 0; m.at < min(len(m.text), start+most) && isDigit(m.text[m.at]); m.at++ {
		*value = *value*10 + int(m.text[m.at]-'0')
	}
	if m.at-start < fewest {
		return false
	}
	if *value < low || *value > high {
		m.at = start
		return false
	}
	return true
}

func (m *moment) skip(word string) bool {
	end := m.at + len(word)
	if end > len(m.text) || !strings.EqualFold(m.text[m.at:end], word) {
		return false
	}
	m.at = end
	return true
}

func (m *moment) skipSpaces() { m.at = len(m.text) - len(strings.TrimLeft(m.text[m.at:], " \t")) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
