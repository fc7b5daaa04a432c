// Package getopt reads command lines by the rules of GNU getopt_long. Each option is declared once, in a
// Table, from which its parsing, its help and its documentation all follow.
package getopt

import (
	"fmt"
	"strings"
)

// Table declares the command line of a command that collects its options in a T.
type Table[T any] struct {
	Options  []Option[T]
	Operands string // how the help shows what follows the options: "SCRIPT [ARG...]"
	// InOrder ends the options at the first operand. Otherwise options and operands may be mixed.
	InOrder bool
	// Around, if set, is called for each option in place of Option.Apply.
	Around func(options *T, option *Option[T], value string) error
}

// Option declares one option. It has exactly one of Set, Refused and Show.
type Option[T any] struct {
	Short    byte
	Long     string // without dashes; further spellings follow after spaces
	Arg      string // the name of its value in the help; empty if it takes none
	Optional bool   // the value may be left out, so it counts only when attached: --nice=5, -I5
	Env      string // the variables that stand for it, separated by spaces; a later one overrides
	Help     string

	// Set stores the value, which is empty if there is none. For an option without a value that comes
	// from the environment, it gets the variable's text.
	Set     func(options *T, value string) error
	Refused string // why the option is not supported, to follow "--name is not supported: "
	Show    Show
}

// Show is a text that an option asks for in place of the command's work. Parse returns it as its error.
type Show uint8

// The texts.
const (
	ShowHelp Show = 1 + iota
	ShowUsage
	ShowVersion
)

func (Show) Error() string { return "an option asks for help or the version" }

// Name returns the option's main spelling, with its dashes.
func (o *Option[T]) Name() string {
	if o.Long == "" {
		return "-" + string(o.Short)
	}
	long, _, _ := strings.Cut(o.Long, " ")
	return "--" + long
}

// Apply does what the option declares.
func (o *Option[T]) Apply(options *T, value string) error {
	switch {
	case o.Show != 0:
		return o.Show
	case o.Refused != "":
		return fmt.Errorf("%s is not supported: %s", o.Name(), o.Refused)
	}
	return o.Set(options, value)
}

func (t *Table[T]) apply(options *T, option *Option[T], value string) error {
	if t.Around != nil {
		return t.Around(options, option, value)
	}
	return option.Apply(options, value)
}

// ApplyEnv applies the options whose variables are set, in the order of the table. An empty variable
// counts as unset.
func (t *Table[T]) ApplyEnv(options *T, getenv func(string) string) error {
	for i := range t.Options {
		option := &t.Options[i]
		for name := range strings.FieldsSeq(option.Env) {
			value := getenv(name)
			if value == "" {
				continue
			}
			if option.Refused != "" {
				return fmt.Errorf("%s (%s) is not supported: %s", name, option.Name(), option.Refused)
			}
			if err := t.apply(options, option, value); err != nil {
				return err
			}
		}
	}
	return nil
}
