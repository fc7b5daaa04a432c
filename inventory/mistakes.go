package inventory

import (
	"fmt"
	"strings"

	"cluster/runtime/spelling"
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

// advice says what to write in place of word: the closest choice, or all of them if they are few.
func advice(word string, choices []string) string {
	if best := spelling.Closest(word, choices); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(choices) == 0 || len(choices) > 16 {
		return ""
	}
	return "; use one of " + strings.Join(choices, ", ")
}
