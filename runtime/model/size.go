package model

import (
	"errors"
	"strconv"
	"strings"
)

// MiB is an amount of memory or disk in mebibytes, the unit that Slurm counts in.
type MiB int64

// MaxSize (1 EiB) bounds what ParseSize accepts, so that Bytes cannot overflow.
const MaxSize MiB = 1 << 40

// ErrSize reports text that is none of Slurm's spellings of a size.
var ErrSize = errors.New("not a whole number with an optional unit K, M, G or T")

// ParseSize reads a size such as 1500, 4G or 2048mb. Kibibytes round up.
func ParseSize(text string) (MiB, error) {
	digits := strings.TrimRight(text, "KMGTBkmgtb")
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimLeft(digits, " \t"), "+"), 10, 62)
	if err != nil {
		return 0, ErrSize
	}
	size, unit := MiB(n), MiB(1)
	switch strings.ToUpper(text[len(digits):]) {
	case "K", "KB":
		size = (size + 1023) / 1024
	case "", "M", "MB":
	case "G", "GB":
		unit = 1 << 10
	case "T", "TB":
		unit = 1 << 20
	default:
		return 0, ErrSize
	}
	if size > MaxSize/unit {
		return 0, ErrSize
	}
	return size * unit, nil
}

// Bytes converts m.
func (m MiB) Bytes() int64 { return int64(m) << 20 }

// String gives m in the largest unit that holds it in whole halves, as Slurm does: 1500M, 4G, 62.50G.
func (m MiB) String() string {
	if m == 0 {
		return "0"
	}
	const units = "MGTPE"
	value, unit := float64(m), 0
	for value >= 1024 && value == float64(int64(value)) && int64(value)%512 == 0 {
		value /= 1024
		unit++
	}
	decimals := 0
	if value != float64(int64(value)) {
		decimals = 2
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + units[unit:unit+1]
}
