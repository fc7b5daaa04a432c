package wizard

import (
	"github.com/charmbracelet/huh"
	"github.com/charmbracelet/lipgloss"

	_ "cluster/installer/wizard/noquery" // see there
)

// Colours from the terminal's own palette, which suit a light background as well as a dark one.
const (
	red   = lipgloss.Color("1")
	green = lipgloss.Color("2")
	cyan  = lipgloss.Color("6")
)

func paint(colour lipgloss.Color, text string) string {
	return lipgloss.NewStyle().Foreground(colour).Render(text)
}

func faint(text string) string { return lipgloss.NewStyle().Faint(true).Render(text) }

func theme() *huh.Theme {
	t := huh.ThemeBase()
	for _, styles := range []*huh.FieldStyles{&t.Focused, &t.Blurred} {
		styles.Title = styles.Title.Bold(true)
		styles.Description = styles.Description.Faint(true)
		styles.ErrorMessage = styles.ErrorMessage.Foreground(red)
		styles.ErrorIndicator = styles.ErrorIndicator.Foreground(red)
		styles.SelectedOption = styles.SelectedOption.Foreground(green)
		styles.SelectedPrefix = lipgloss.NewStyle().SetString("[x] ").Foreground(green)
		// The marker shows the choice on a terminal without colours.
		styles.FocusedButton = lipgloss.NewStyle().SetString(">").Reverse(true).Padding(0, 1).MarginRight(1)
		styles.BlurredButton = lipgloss.NewStyle().SetString(" ").Padding(0, 1).MarginRight(1)
	}
	t.Focused.Title = t.Focused.Title.Foreground(cyan)
	t.Focused.Base = t.Focused.Base.BorderForeground(cyan)
	return t
}
