package inventory

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxMistakes bounds how many mistakes one reading reports.
const maxMistakes = 100

// Mistake is one thing that is wrong in an inventory.
type Mistake struct {
	File  string
	Line  int
	Cause string
}

func (m Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Cause) }

// Mistakes is the error for a wrong inventory: all that is wrong with it, in the order of the file.
type Mistakes []Mistake

func (ms Mistakes) Error() string {
	lines := make([]string, len(ms))
	for i, m := range ms {
		lines[i] = m.Error()
	}
	if len(ms) >= maxMistakes {
		lines = append(lines, fmt.Sprintf("stopped after %d mistakes", maxMistakes))
	}
	return strings.Join(lines, "\n")
}

// fold reduces a key to what matters in it, so that max_time, MaxTime and max-time are one.
func fold(key string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || c == ' ' {
			return -1
		}
		return c
	}, strings.ToLower(key))
}

// closest returns the choice that word is most likely a misspelling of, if any.
func closest(word string, choices []string) (string, bool) {
	word = fold(word)
	if len(word) > maxNameLength {
		return "", false
	}
	best, limit := "", min(max(len(word)/2, 1), 3)+1
	for _, choice := range choices {
		folded := fold(choice)
		distance := levenshtein.ComputeDistance(word, folded)
		if min(len(word), len(folded)) >= 3 && (strings.Contains(folded, word) || strings.Contains(word, folded)) {
			distance = min(distance, limit-1)
		}
		if distance < limit && (best == "" || distance < levenshtein.ComputeDistance(word, fold(best))) {
			best = choice
		}
	}
	return best, best != ""
}

// advice says what to write in place of word: the closest choice, or all of them if they are few.
func advice(word string, choices []string) string {
	if best, ok := closest(word, choices); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(choices) == 0 || len(choices) > 16 {
		return ""
	}
	return "; use one of " + strings.Join(choices, ", ")
}
