// Package noquery keeps Bubble Tea v1 from querying the terminal when the program starts.
//
// Bubble Tea's init function asks the terminal for its background colour. That swallows whatever was typed ahead
// and waits 5 s for a terminal that does not answer, in every subcommand. It does not ask if the colour is already
// set. Go initialises, of the packages whose imports are ready, the one whose path sorts first, so this package,
// which needs only Lip Gloss, comes before github.com/charmbracelet/bubbletea.
package noquery

import "github.com/charmbracelet/lipgloss"

// The wizard uses only the terminal's own palette, so the value does not matter.
func init() { lipgloss.SetHasDarkBackground(true) }
