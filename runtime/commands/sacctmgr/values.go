package sacctmgr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cluster/runtime/commands/cli"
	"cluster/runtime/model"
	"cluster/runtime/wire"
)

// errUnknownKey is a key that the entity does not have.
const errUnknownKey = cli.Raw("")

// lacking is the keys that Slurm has, and that would have no effect here.
const lacking = "GrpJobsA.ccrue MaxJobsA.ccrue MaxJobsAccruePA MaxJobsAccruePU MaxJobsAccruePerA.ccount MaxJobsAccruePerU.ser " +
	"MinPrio.Threshold UsageT.hreshold DefaultW.CKey WC.Keys NewN.ame Fed.eration Fea.tures Class.ification"

// values reads what follows "set".
type values struct {
	model.AccountValues
	entity model.Entity
	known  *wire.AccountList
	count  int
}

func (v *values) take(w word) error {
	err := v.read(w)
	switch {
	case err == nil:
		v.count++
		return nil
	case is(w.key, lacking):
		return fail("sacctmgr: error: %s is not supported", w.key)
	case errors.Is(err, errUnknownKey):
		return unknownOption(w)
	}
	return fail("%s\n%s", err, unknownOption(w))
}

func unknownOption(w word) error {
	return fail(" Unknown option: %s\n Use keyword 'where' to modify condition", w.text)
}

func (v *values) read(w word) (err error) {
	isAccount, isUser, isQOS := v.entity == model.EntityAccount, v.entity == model.EntityUser, v.entity == model.EntityQOS
	lower := strings.ToLower(w.value)
	switch name, isLimit := findLimit(w.key); {
	case !w.assigns || w.sign != "" && !is(w.key, "q.oslevel fl.ags preempt"):
		return errUnknownKey
	case isLimit && (isQOS || name.association != ""):
		limits, err := name.read(w, &v.known.Cluster)
		v.Limits = append(v.Limits, limits...)
		return err
	case is(w.key, "des.cription") && (isAccount || isQOS):
		v.Description = &lower
	case is(w.key, "raw.usage"):
		if v.ClearUsage = true; w.value != "0" {
			return fail(" Raw usage can only be set to 0 (zero)")
		}
	case isQOS:
		return v.readOfQOS(w)
	case is(w.key, "o.rganization") && isAccount:
		v.Organization = &lower
	case is(w.key, "pare.nt") && isAccount:
		v.Parent = &lower
	case is(w.key, "defaulta.ccount") && isUser:
		v.DefaultAccount = &lower
	case is(w.key, "ad.minlevel") && isUser:
		level, ok := readLevel(w.value)
		if v.Level = &level; !ok {
			return fail(" The levels are None, Operator and Administrator")
		}
	default:
		return v.readOfAssociation(w, lower)
	}
	return nil
}

func (v *values) readOfAssociation(w word, lower string) (err error) {
	switch {
	case is(w.key, "f.airshare sh.ares"):
		shares, err := strconv.ParseUint(w.value, 10, 31)
		if lower == "parent" {
			shares = model.SharesOfParent
		} else if w.value == "-1" {
			shares = 1
		} else if err != nil {
			return fail("sacctmgr: error: Invalid value for FairShare (%s)", w.value)
		}
		v.Shares = new(uint32(shares))
	case is(w.key, "q.oslevel"):
		v.QOS, err = v.readQOSList(v.QOS, w)
	case is(w.key, "defaultq.os"):
		if v.DefaultQOS = &lower; lower == "-1" {
			lower = ""
		}
	case is(w.key, "com.ment"):
		v.Comment = &w.value
	default:
		return errUnknownKey
	}
	return err
}

func (v *values) readQOSList(earlier *[]string, w word) (*[]string, error) {
	var list, valid []string
	if earlier != nil {
		list = *earlier
	}
	for _, qos := range v.known.QOS {
		valid = append(valid, qos.Name)
	}
	for _, item := range lowerNames(w.value) {
		name := strings.TrimLeft(item, "+-")
		if !slices.Contains(valid, name) {
			return nil, fail("sacctmgr: error: You gave a bad qos '%s'. Valid QOS's are %s", name, strings.Join(valid, ","))
		}
		if item == name {
			item = w.sign + name
		}
		list = append(list, item)
	}
	return &list, nil
}

func (v *values) readOfQOS(w word) (err error) {
	number, notNumber := strconv.ParseFloat(w.value, 64)
	factor := func(cleared float64) (*float64, error) {
		if number == -1 {
			return &cleared, nil
		}
		return &number, notNumber
	}
	switch {
	case is(w.key, "fl.ags"):
		return v.readFlags(w)
	case is(w.key, "preempt"):
		v.Preempt, err = v.readQOSList(v.Preempt, w)
		return err
	case is(w.key, "preemptm.ode"):
		return v.readPreemptMode(w)
	case is(w.key, "preempte.xempttime"):
		var d model.Duration
		if d, err = model.ParseDuration(w.value); d >= model.Unlimited {
			d = -1
		}
		v.ExemptTime = &d
	case is(w.key, "gra.cetime"):
		var seconds int64
		seconds, err = strconv.ParseInt(w.value, 10, 32)
		v.GraceTime = new(model.Duration(max(seconds, 0)))
	case is(w.key, "usagef.actor"):
		v.UsageFactor, err = factor(1)
	case is(w.key, "limitf.actor"):
		v.LimitFactor, err = factor(0)
	default:
		return errUnknownKey
	}
	if err != nil {
		return fail("sacctmgr: error: Invalid value for %s (%s)", w.key, w.value)
	}
	return nil
}

func (v *values) readFlags(w word) error {
	var flags model.QOSFlags
	for _, name := range names(w.value) {
		i := slices.IndexFunc(model.QOSFlagNames(), func(flag string) bool { return strings.EqualFold(flag, name) })
		if i >= 0 {
			flags |= 1 << i
		} else if name != "-1" {
			return fail(" The QOS flag '%s' is not supported. Valid QOS flags are\n  '%s'", name, flagsText(math.MaxUint16))
		}
	}
	switch w.sign {
	case "-":
		v.DropFlags |= flags
	case "+":
		v.AddFlags |= flags
	default:
		v.AddFlags, v.DropFlags = flags, math.MaxUint16
	}
	return nil
}

func flagsText(flags model.QOSFlags) string {
	var set []string
	for i, name := range model.QOSFlagNames() {
		if flags&(1<<i) != 0 {
			set = append(set, name)
		}
	}
	return strings.Join(set, ",")
}

func (v *values) readPreemptMode(w word) error {
	v.PreemptMode = new(model.PreemptUnset)
	for _, name := range lowerNames(w.value) {
		switch name {
		case "cluster", "off", "gang": // suspended jobs are resumed without gang scheduling
		case "within":
			v.Within = true
		case "cancel":
			*v.PreemptMode = model.PreemptCancel
		case "requeue":
			*v.PreemptMode = model.PreemptRequeue
		case "suspend":
			*v.PreemptMode = model.PreemptSuspend
		default:
			return fail(" Bad Preempt Mode given: %s", w.text)
		}
	}
	return nil
}

// echo lists the values of an association or QOS as Slurm does after adding one.
func (v *values) echo() string {
	var b strings.Builder
	line := func(label, text string) {
		width := 25
		if v.entity != model.EntityQOS {
			width = 14
		} else if label == "MaxJobsPerUser" {
			width = 15
		}
		if text != "" {
			fmt.Fprintf(&b, "  %-*s= %s\n", width, label, text)
		}
	}
	line("Fairshare", textOf(v.Shares, sharesText))
	line("Flags", flagsText(v.AddFlags))
	line("GraceTime", textOf(v.GraceTime, func(d model.Duration) string { return strconv.FormatInt(int64(d), 10) }))
	seen := map[model.LimitKind]bool{}
	for _, name := range limitNames() {
		label := name.association
		if v.entity == model.EntityQOS {
			label = name.qos
		}
		if name.kind == model.PriorityValue {
			line("Parent", textOf(v.Parent, strings.ToLower))
			line("Preempt", textOf(v.Preempt, listText))
			line("PreemptMode", textOf(v.PreemptMode, model.PreemptMode.String))
			line("PreemptExemptTime", textOf(v.ExemptTime, model.Duration.String))
		}
		if !seen[name.kind] {
			line(label, name.text(v.Limits, &v.known.Cluster, false))
		}
		seen[name.kind] = true
	}
	factor := func(f float64) string { return strconv.FormatFloat(f, 'f', 4, 64) }
	line("UsageFactor", textOf(v.UsageFactor, factor))
	line("LimitFactor", textOf(v.LimitFactor, factor))
	line("QOS", textOf(v.QOS, listText))
	line("DefQOS", textOf(v.DefaultQOS, strings.ToLower))
	line("Comment", textOf(v.Comment, strings.Clone))
	return b.String()
}

func textOf[T any](value *T, text func(T) string) string {
	if value == nil {
		return ""
	}
	return text(*value)
}

func listText(list []string) string { return strings.Join(slices.Sorted(slices.Values(list)), ",") }

func sharesText(shares uint32) string {
	if shares == model.SharesOfParent {
		return "parent"
	}
	return strconv.FormatUint(uint64(shares), 10)
}
