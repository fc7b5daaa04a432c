package slurmconf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// The parsers of values. Each stores its result only if the text is valid.

func setNumber[N ~int | ~int64 | ~uint16 | ~uint32](field *N, text string, low, high int64) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < low || n > high {
		return fmt.Errorf("not a whole number from %d to %d", low, high)
	}
	*field = N(n)
	return nil
}

func isUnlimited(text string) bool {
	return text == "-1" || strings.EqualFold(text, "UNLIMITED") || strings.EqualFold(text, "INFINITE")
}

// setLimit reads a count in which zero stands for UNLIMITED. A written 0 would mean the opposite, so it is refused.
func setLimit(field *int, text string) error {
	if isUnlimited(text) {
		*field = 0
		return nil
	}
	if scaled, err := parseCount(text); err == nil {
		text = strconv.FormatInt(scaled, 10)
	}
	return setNumber(field, text, 1, math.MaxInt32)
}

// parseCount reads a number with an optional suffix for a power of 1024.
func parseCount(text string) (int64, error) {
	shift := 0
	if text != "" {
		shift = 10 * (1 + strings.IndexByte("kmgtp", text[len(text)-1]|0x20))
	}
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseUint(text, 10, 56-shift)
	if err != nil {
		return 0, errors.New("not a whole number with an optional suffix K, M, G, T or P")
	}
	return int64(n) << shift, nil
}

func setBool(field *bool, text string) error {
	switch strings.ToLower(text) {
	case "yes", "true", "1":
		*field = true
	case "no", "false", "0":
		*field = false
	default:
		return errors.New("neither YES nor NO")
	}
	return nil
}

// setChoice reads one of the names, which stand for the values from zero up.
func setChoice[N ~uint8](field *N, text string, names ...string) error {
	i := slices.Index(names, strings.ToUpper(text))
	if i < 0 {
		return fmt.Errorf("not one of %s", strings.Join(names, ", "))
	}
	*field = N(i)
	return nil
}

func setParsed[V any](field *V, text string, parse func(string) (V, error)) error {
	value, err := parse(text)
	if err == nil {
		*field = value
	}
	return err
}

func setText(field *string, text string) error {
	*field = text
	return nil
}

func setList(field *[]string, text string) error {
	*field = splitList(text)
	return nil
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func setSeconds(field *model.Duration, text string) error {
	return setNumber(field, text, 0, math.MaxInt32)
}

func setSize(field *model.MiB, text string) error {
	if isUnlimited(text) {
		text = "0"
	}
	return setParsed(field, text, model.ParseSize)
}

// setMemory reads one of a pair of keys that exclude each other, such as DefMemPerCPU and DefMemPerNode.
func setMemory(field *model.Memory, text string, per model.Per) error {
	var size model.MiB
	if err := setSize(&size, text); err != nil {
		return err
	}
	if size > 0 {
		*field = model.Memory{Size: size, Per: per}
	} else if field.Per == per {
		*field = model.Memory{}
	}
	return nil
}

// setPort reads a port. Of a range, which Slurm uses to spread load, it takes the first.
func setPort(field *uint16, text string) error {
	first, _, _ := strings.Cut(text, "-")
	return setNumber(field, first, 1, math.MaxUint16)
}

// checkName accepts a name that is safe in a path, a certificate and a host list.
func checkName(name string) error {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if name == "" || strings.Trim(name, plain+".-") != "" || !strings.Contains(plain, name[:1]) {
		return fmt.Errorf("%.60q is not a name: use letters, digits, '_', and after the first also '-' and '.'", name)
	}
	return nil
}

// withoutEffect returns a caveat that names the options of a list that are not acted on, or nil for none.
func withoutEffect(options []string) error {
	if len(options) == 0 {
		return nil
	}
	return caveat(strings.Join(options, ",") + " is not supported and has no effect")
}
