// Package spelling guesses which word a misspelt one was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice that word most resembles once both are folded, or "" if none comes close.
// A choice comes close if it is a few edits away, or if one of the two contains the other.
func Closest(word string, choices []string) (best string) {
	const longest = 100 // no misspelling is longer, and the distance takes quadratic time
	if len(word) > longest {
		return ""
	}
	word = Fold(word)
	edits, least := min(max(len(word)/2, 1), 3), 0
	for _, choice := range choices {
		folded := Fold(choice)
		distance := levenshtein.ComputeDistance(word, folded)
		contains := min(len(word), len(folded)) >= 3 && (strings.Contains(folded, word) || strings.Contains(word, folded))
		if (distance <= edits || contains) && (best == "" || distance < least) {
			best, least = choice, distance
		}
	}
	return best
}

// Fold drops what people vary freely in a name: letter case, and the '_', '-' or space between its words.
func Fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || c == ' ' {
			return -1
		}
		return c
	}, strings.ToLower(name))
}
