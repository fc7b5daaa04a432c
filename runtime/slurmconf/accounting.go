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

// setEnforce reads AccountingStorageEnforce, in which each option brings those that it needs.
func setEnforce(s *cluster, text string) error {
	a := &s.Accounting
	a.Associations, a.Limits, a.QOS, a.Safe = false, false, false, false
	var left []string
	for _, option := range splitList(strings.ToLower(text)) {
		switch option {
		case "associations", "1":
			a.Associations = true
		case "limits", "2":
			a.Limits = true
		case "qos":
			a.QOS = true
		case "safe":
			a.Safe = true
		case "all":
			a.QOS, a.Safe, left = true, true, append(left, "wckeys")
		case "wckeys":
			a.Associations, left = true, append(left, option)
		case "nojobs", "nosteps":
			left = append(left, option)
		case "none", "0":
		default:
			return fmt.Errorf("%.80s is none of associations, limits, qos, safe and all", option)
		}
	}
	a.Limits = a.Limits || a.Safe
	a.Associations = a.Associations || a.Limits || a.QOS
	return withoutEffect(left)
}

func showEnforce(_ string, s *cluster) string {
	a := &s.Accounting
	return namesOfSet([]string{"associations", "limits", "qos", "safe"},
		func(i int) bool { return [...]bool{a.Associations, a.Limits, a.QOS, a.Safe}[i] })
}

func namesOfSet(names []string, has func(i int) bool) string {
	var set []string
	for i, name := range names {
		if has(i) {
			set = append(set, name)
		}
	}
	return choose(len(set) == 0, "none", strings.Join(set, ","))
}

func setPrivateData(s *cluster, text string) error {
	s.Accounting.Private = 0
	names := model.PrivateDataNames()
	for _, option := range splitList(strings.ToLower(text)) {
		switch i := slices.IndexFunc(names, func(name string) bool { return name == option || name == option+"s" }); {
		case i >= 0:
			s.Accounting.Private |= 1 << i
		case option == "all":
			s.Accounting.Private = math.MaxUint8
		case option != "none" && option != "cloud": // older releases hid cloud nodes unless asked
			return fmt.Errorf("%.80s is none of %s", option, strings.Join(names, ", "))
		}
	}
	return nil
}

func showPrivateData(_ string, s *cluster) string {
	return namesOfSet(model.PrivateDataNames(), func(i int) bool { return s.Accounting.Private&(1<<i) != 0 })
}

func setPriorityFlags(s *cluster, text string) error {
	s.Accounting.BillLargest = false
	return eachOption(text, func(name string) bool {
		s.Accounting.BillLargest = s.Accounting.BillLargest || name == "max_tres"
		return name == "max_tres" || name == "fair_tree"
	})
}

func setResetPeriod(s *cluster, text string) error {
	return setChoice(&s.Accounting.ResetPeriod, text, "NONE", "NOW", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY")
}

func setEnrollAccount(s *cluster, text string) error {
	if s.Accounting.EnrollAccount = strings.ToLower(text); text == "" || strings.EqualFold(text, "none") {
		s.Accounting.EnrollAccount = ""
		return nil
	}
	return checkName(text)
}

// setBillingWeights reads CPU=1.0,Mem=0.25G,GRES/gpu=2. A suffix tells the amount that the weight is for.
func setBillingWeights(p *model.Partition, text string) error {
	p.BillingWeights, p.BillingText = nil, text
	for _, item := range splitList(text) {
		name, value, _ := strings.Cut(item, "=")
		kind, rest, named := strings.Cut(name, "/")
		if name = strings.ToLower(kind); named {
			name += "/" + rest
		}
		if !slices.Contains([]string{"cpu", "mem", "node"}, name) && !strings.HasPrefix(name, "gres/") && !strings.HasPrefix(name, "license/") {
			return fmt.Errorf("%.80s is none of CPU, Mem, Node, GRES/NAME and License/NAME", name)
		}
		number, power := strings.TrimRight(strings.ToUpper(value), "KMGTP"), 0
		if len(value) == len(number)+1 {
			if power = strings.Index(" KMGTP", strings.ToUpper(value[len(number):])); name == "mem" {
				power -= 2
			}
		}
		weight, err := strconv.ParseFloat(number, 64)
		if err != nil || len(value) > len(number)+1 || !(math.Abs(weight) < 1e12) {
			return errors.New("each weight must be a number, such as Mem=0.25G")
		}
		p.BillingWeights = append(p.BillingWeights, model.BillingWeight{TRES: name, Weight: math.Ldexp(weight, -10*power)})
	}
	return nil
}

// setAge reads a Purge key: a number of months, or a number followed by hours, days or months.
func setAge(age *model.Age, text string) error {
	text = strings.ToLower(text)
	unit := strings.TrimLeft(text, "0123456789")
	count, err := strconv.Atoi(strings.TrimSuffix(text, unit))
	switch valid := err == nil && count > 0 && count < 1<<16; {
	case text == "none":
		*age = model.Age{}
	case valid && strings.HasPrefix("months", unit) && unit != "m": // which could be taken for minutes
		*age = model.Age{Months: count}
	case valid && strings.HasPrefix("days", unit):
		*age = model.Age{Hours: 24 * count}
	case valid && strings.HasPrefix("hours", unit):
		*age = model.Age{Hours: count}
	default:
		return errors.New("must be NONE or an age such as 12hours, 90days or 24months")
	}
	return nil
}

// setGatherInterval reads SECONDS, or a list of KIND=SECONDS of which only task is measured.
func setGatherInterval(field *model.Duration, text string) error {
	var others []string
	for _, item := range splitList(text) {
		kind, seconds, named := strings.Cut(item, "=")
		if !named {
			kind, seconds = "task", item
		}
		if strings.EqualFold(kind, "task") {
			if err := setSeconds(field, seconds); err != nil {
				return err
			}
		} else if seconds != "0" {
			others = append(others, item)
		}
	}
	return withoutEffect(others)
}
