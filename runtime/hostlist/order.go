package hostlist

import (
	"cmp"
	"slices"
	"strings"
)

// Compare orders host names as Slurm does: n2 before n10, and rack2-n9 before
// rack10-n1. It returns 0 only for equal names.
func Compare(a, b string) int {
	prefixA, digitsA := splitNumber(a)
	prefixB, digitsB := splitNumber(b)
	if prefixA != prefixB {
		return comparePrefixes(prefixA, prefixB)
	}
	return compareNumbers(digitsA, digitsB)
}

// Sort puts names in the order of Compare.
func Sort(names []string) { slices.SortFunc(names, Compare) }

// compareNumbers puts shorter numbers first, which keeps names that are padded
// alike together.
func compareNumbers(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// comparePrefixes compares runs of digits by value, except that those with a
// leading zero compare as text.
func comparePrefixes(a, b string) int {
	for a != "" && b != "" {
		if !isDigit(a[0]) || !isDigit(b[0]) {
			if a[0] != b[0] {
				return cmp.Compare(a[0], b[0])
			}
			a, b = a[1:], b[1:]
			continue
		}
		runA, runB := leadingDigits(a), leadingDigits(b)
		switch {
		case runA == runB:
			a, b = a[len(runA):], b[len(runB):]
		case runA[0] == '0' || runB[0] == '0':
			return strings.Compare(runA, runB)
		default:
			return compareNumbers(runA, runB)
		}
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(s string) string {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i]
}
