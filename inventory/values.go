package inventory

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cluster/runtime/hostlist"
	"cluster/runtime/model"
	"cluster/runtime/spelling"
)

// field is a key of a section, and what to do with its value.
type field struct {
	key  string
	read func(*node)
}

// section reads a mapping. A key with no value counts as absent.
func (r *reader) section(n *node, what string, fields []field) {
	if n.kind != mapping {
		r.fail(n, "%s must be written as keys and values, such as %q", what, fields[0].key+": ...")
		return
	}
	seen := make([]*node, len(fields))
	for i, key := range n.keys {
		folded := spelling.Fold(key.text)
		f := slices.IndexFunc(fields, func(f field) bool { return spelling.Fold(f.key) == folded })
		switch {
		case f < 0:
			known := make([]string, len(fields))
			for i, f := range fields {
				known[i] = f.key
			}
			r.fail(key, "unknown key %.80q in %s%s", key.text, what, advice(key.text, known))
			if meant := spelling.Closest(key.text, known); meant != "" {
				r.misspelt[meant] = true
			}
		case seen[f] != nil:
			r.fail(key, "%s is already set on line %d", fields[f].key, seen[f].at.line)
		default:
			seen[f] = key
			if n.items[i].kind != empty {
				fields[f].read(n.items[i])
			}
		}
	}
}

// require reports a missing key, unless a misspelling of it has been reported.
func (r *reader) require(n *node, what, key string) {
	given := slices.ContainsFunc(n.get(key).elements(), func(item *node) bool { return item.kind != empty })
	if n.kind == mapping && !given && !r.misspelt[key] {
		r.fail(n, "%s needs %q", what, key)
	}
}

// value makes a field that holds one value.
func value[T any](r *reader, key string, into *T, parse func(string) (T, error)) field {
	return field{key, func(n *node) { *into, _ = read(r, key, n, parse) }}
}

// words makes a field that holds a list, whose items may also be separated by commas or spaces.
func words[T any](r *reader, key string, into *[]T, parse func(string) (T, error)) field {
	return field{key, func(n *node) {
		for _, item := range n.elements() {
			text, _ := read(r, key, item, anyText)
			for _, word := range strings.FieldsFunc(text, isSeparator) {
				if v, ok := read(r, key, &node{kind: scalar, at: item.at, text: word}, parse); ok {
					*into = append(*into, v)
				}
			}
		}
	}}
}

func isSeparator(c rune) bool { return c == ',' || unicode.IsSpace(c) }

func read[T any](r *reader, key string, n *node, parse func(string) (T, error)) (T, bool) {
	var zero T
	if r.spent += len(n.text); r.spent > maxText {
		r.overLimit(n, "its aliases expand to more than %d MiB", maxText>>20)
		return zero, false
	}
	if n.kind != scalar {
		r.fail(n, "%s must be a single value; if it holds brackets, braces or a colon, put it in quotes", key)
		return zero, false
	}
	v, err := parse(n.text)
	if err != nil {
		r.fail(n, "%s %.80q: %v", key, n.text, err)
		return zero, false
	}
	return v, true
}

// ranges makes a field that holds host lists. It is not nil afterwards, even if it has no names.
func (r *reader) ranges(key string, into *[]string, parse func(string) (string, error)) field {
	return field{key, func(n *node) {
		*into = []string{}
		for _, item := range n.elements() {
			if r.names > maxNames || r.full() {
				return
			}
			names, _ := read(r, key, item, func(text string) ([]string, error) { return r.expand(text, parse) })
			*into = append(*into, names...)
		}
	}}
}

func (r *reader) expand(text string, parse func(string) (string, error)) ([]string, error) {
	names, err := hostlist.Expand(text)
	if r.names += len(names); r.names > maxNames || len(names) > MaxHosts {
		return nil, fmt.Errorf("too many names: an inventory holds %d hosts, and its lists %d names in all", MaxHosts, maxNames)
	}
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		if names[i], err = parse(name); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func anyText(text string) (string, error) { return text, nil }

// between returns a parser of whole numbers. Leading zeros do not make one octal.
func between[T ~int | ~int64 | ~uint16 | ~uint32](low, high int64) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("must be a whole number from %d to %d", low, high)
		}
		return T(n), nil
	}
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y", "1":
		return true, nil
	case "false", "no", "off", "n", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func parseRole(text string) (Roles, error) {
	role, ok := ParseRole(text)
	if !ok {
		return 0, errors.New("no such role" + advice(text, allRoles.Names()))
	}
	return role, nil
}

func parseTimeLimit(text string) (model.Duration, error) {
	limit, err := model.ParseTimeLimit(text)
	if err == nil && limit == 0 {
		err = errors.New("must be at least a minute; for no limit write unlimited")
	}
	return limit, err
}

// smallestBareMemory is the least memory that may be written without a unit. Who writes 64 does not mean 64 MiB.
const smallestBareMemory = 1000

// parseMemory reads a size as Slurm does, but allows a space before the unit and a fraction.
func parseMemory(text string) (model.MiB, error) {
	number := strings.TrimRightFunc(text, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsSpace(c) })
	unit := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text[len(number):])), "IB")
	whole, fraction, hasFraction := strings.Cut(number, ".")
	size, err := model.ParseSize(whole + unit)
	if hasFraction && err == nil {
		one, _ := model.ParseSize("1" + unit)
		var digits uint64
		if digits, err = strconv.ParseUint(fraction, 10, 8); len(fraction) > 2 || one == 1 {
			err = model.ErrSize // 1.024 may be a thousand and twenty-four
		}
		size += model.MiB(float64(one) * float64(digits) / math.Pow10(len(fraction)))
	}
	switch {
	case err != nil || size == 0 || size > model.MaxSize:
		return 0, errors.New("must be a size such as 64G, 1.5T or 64000M")
	case unit == "" && size < smallestBareMemory:
		return 0, fmt.Errorf("add a unit: %sG or %sM", number, number)
	}
	return size, nil
}
