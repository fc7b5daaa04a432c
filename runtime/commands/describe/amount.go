package describe

import (
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// Null is what Slurm prints for most texts that are not set.
const Null = "(null)"

// AppendOr appends text, or fallback if text is empty.
func AppendOr(b []byte, text, fallback string) []byte {
	if text == "" {
		text = fallback
	}
	return append(b, text...)
}

// AppendList appends items with commas between them, or fallback if there are none.
func AppendList(b []byte, items []string, fallback string) []byte {
	start := len(b)
	for _, item := range items {
		b = append(comma(b, start), item...)
	}
	return OrElse(b, start, fallback)
}

// OrElse appends fallback if nothing was appended since b had the length start.
func OrElse(b []byte, start int, fallback string) []byte {
	if len(b) == start {
		return append(b, fallback...)
	}
	return b
}

// comma separates the items of a list that begins at start.
func comma(b []byte, start int) []byte {
	if len(b) > start {
		return append(b, ',')
	}
	return b
}

// Integer is the types that AppendInt prints.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

// AppendInt appends a number.
func AppendInt[N Integer](b []byte, n N) []byte { return strconv.AppendInt(b, int64(n), 10) }

// AppendIntOr appends a number, or fallback if it is zero.
func AppendIntOr[N Integer](b []byte, n N, fallback string) []byte {
	if n == 0 {
		return append(b, fallback...)
	}
	return AppendInt(b, n)
}

// AppendBit appends 1 or 0.
func AppendBit(b []byte, set bool) []byte {
	if set {
		return append(b, '1')
	}
	return append(b, '0')
}

// AppendLoad appends a load average that is given in hundredths.
func AppendLoad(b []byte, hundredths int) []byte {
	return strconv.AppendFloat(b, float64(hundredths)/100, 'f', 2, 64)
}

// Unit is the letter of the unit that sizes are printed in, one of unitLetters, or else AutoUnit.
type Unit byte

const unitLetters = "KMGTP"

// The units that do not come from ParseUnit.
const (
	AutoUnit  Unit = 0   // the largest that holds the size in whole halves
	NoConvert Unit = 'M' // the one that sizes are kept in
)

// ParseUnit reads the value of --units, of which only the first letter counts.
func ParseUnit(text string) (Unit, bool) {
	letter := strings.ToUpper(text[:min(len(text), 1)])
	if len(letter) != 1 || !strings.Contains(unitLetters, letter) {
		return AutoUnit, false
	}
	return Unit(letter[0]), true
}

// AppendSize appends a size with the letter of its unit: 4096M, 4G, 3.91G. Zero has no unit.
func (u Unit) AppendSize(b []byte, size model.MiB) []byte {
	if u == AutoUnit || size == 0 {
		return append(b, size.String()...)
	}
	value := float64(size) * 1024
	for range strings.IndexByte(unitLetters, byte(u)) {
		value /= 1024
	}
	decimals := 2
	if value == float64(int64(value)) {
		decimals = 0
	}
	return append(strconv.AppendFloat(b, value, 'f', decimals, 64), byte(u))
}
