package spelling

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"cluster/runtime/model"
)

// ParseGres reads a list such as gpu:a100:2,nic, where each entry may start with "gres/" and may have "="
// before its count. "none" is the empty list. Its error is a *model.Error.
func ParseGres(text string, per model.Per) ([]model.GresRequest, error) {
	if strings.EqualFold(text, "none") {
		return nil, nil
	}
	var requests []model.GresRequest
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		entry = strings.Replace(strings.TrimPrefix(entry, "gres/"), "=", ":", 1)
		request := model.GresRequest{Count: 1, Per: per, Implicit: true}
		if last := strings.LastIndexByte(entry, ':'); last >= 0 {
			if count, ok := parseCount(entry[last+1:], "KMGTP"); ok {
				entry, request.Count, request.Implicit = entry[:last], count, false
			}
		}
		var typed bool
		request.Name, request.Type, typed = strings.Cut(entry, ":")
		if request.Name == "" || typed && request.Type == "" {
			return nil, model.CodeInvalidGres.Err()
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// parseCount reads a whole number that may end in one of units, which stand for rising powers of 1024.
func parseCount(text, units string) (int64, bool) {
	shift := 0
	if text != "" {
		shift = 10 * (1 + strings.Index(units, strings.ToUpper(text[len(text)-1:])))
	}
	if shift > 0 {
		text = text[:len(text)-1]
	}
	count, err := strconv.ParseUint(text, 10, 62-shift)
	return int64(count << shift), err == nil
}

// ParseNodeCount reads COUNT or MIN-MAX, where k and m multiply by 1024 and its square.
func ParseNodeCount(text string) (least, most int, err error) {
	first, last, isRange := strings.Cut(text, "-")
	if isRange && first == "" {
		first = "1"
	}
	if least, err = parseNodes(first); err != nil || !isRange {
		return least, least, err
	}
	if most, err = parseNodes(last); err == nil && most == 0 {
		most = least
	} else if err == nil && most < least {
		err = fmt.Errorf("Maximum node count %d is less than minimum node count %d", most, least)
	}
	return least, most, err
}

func parseNodes(text string) (int, error) {
	count, ok := parseCount(strings.TrimPrefix(strings.TrimSpace(text), "+"), "KM")
	if !ok || count > math.MaxInt32 {
		return 0, fmt.Errorf(`"%s" is not a valid node count`, text)
	}
	return int(count), nil
}
