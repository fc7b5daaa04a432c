package getopt

import (
	"strings"
)

// SyntaxError is a command line that getopt_long refuses, in glibc's words.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

// Parse applies the options among args from left to right, and returns the operands. Its error is a
// SyntaxError, a Show, a refusal, or what a setter returned.
func (t *Table[T]) Parse(options *T, args []string) (operands []string, err error) {
	for len(args) > 0 && err == nil {
		word := args[0]
		switch {
		case word == "--":
			return append(operands, args[1:]...), nil
		case strings.HasPrefix(word, "--"):
			args, err = t.parseLong(options, word[2:], args[1:])
		case len(word) > 1 && word[0] == '-':
			args, err = t.parseBundle(options, word[1:], args[1:])
		case t.InOrder:
			return args, nil
		default:
			operands, args = append(operands, word), args[1:]
		}
	}
	return operands, err
}

func (t *Table[T]) parseLong(options *T, word string, rest []string) ([]string, error) {
	typed, value, attached := strings.Cut(word, "=")
	option, name, err := t.findLong(typed, word)
	switch {
	case err != nil:
		return nil, err
	case attached && option.Arg == "":
		return nil, SyntaxError("option '--" + name + "' doesn't allow an argument")
	case !attached && option.Arg != "" && !option.Optional:
		if len(rest) == 0 {
			return nil, SyntaxError("option '--" + name + "' requires an argument")
		}
		value, rest = rest[0], rest[1:]
	}
	return rest, t.apply(options, option, value)
}

// findLong returns the option that typed names or abbreviates, and its full spelling.
func (t *Table[T]) findLong(typed, word string) (found *Option[T], name string, err error) {
	others := ""
	for i := range t.Options {
		option := &t.Options[i]
		if !strings.Contains(option.Long, typed) {
			continue
		}
		for long := range strings.FieldsSeq(option.Long) {
			switch {
			case long == typed:
				return option, long, nil
			case !strings.HasPrefix(long, typed):
			case found == nil:
				found, name = option, long
			case found != option:
				others += " '--" + long + "'"
			}
		}
	}
	if found == nil {
		return nil, "", SyntaxError("unrecognized option '--" + word + "'")
	}
	if others != "" {
		return nil, "", SyntaxError("option '--" + word + "' is ambiguous; possibilities: '--" + name + "'" + others)
	}
	return found, name, nil
}

func (t *Table[T]) parseBundle(options *T, letters string, rest []string) ([]string, error) {
	for letters != "" {
		letter, value := letters[:1], ""
		letters = letters[1:]
		option := t.findShort(letter[0])
		if option == nil {
			return nil, SyntaxError("invalid option -- '" + letter + "'")
		}
		if option.Arg != "" {
			value, letters = letters, ""
		}
		if option.Arg != "" && value == "" && !option.Optional {
			if len(rest) == 0 {
				return nil, SyntaxError("option requires an argument -- '" + letter + "'")
			}
			value, rest = rest[0], rest[1:]
		}
		if err := t.apply(options, option, value); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func (t *Table[T]) findShort(letter byte) *Option[T] {
	for i := range t.Options {
		if t.Options[i].Short == letter && letter != 0 {
			return &t.Options[i]
		}
	}
	return nil
}
