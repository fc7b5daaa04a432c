package joboptions

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"cluster/runtime/commands/cli"
	"cluster/runtime/commands/spelling"
	"cluster/runtime/model"
)

// badNumber is text that should have been a number in range.
type badNumber string

func (b badNumber) Error() string { return "invalid number " + string(b) }

func (b badNumber) about(what string) error {
	if n, _ := strconv.ParseInt(string(b), 10, 64); n > math.MaxInt32 {
		return cli.WithStatus(1, fmt.Errorf("Numeric argument (%d) too large for %s.", n, what))
	}
	return cli.WithStatus(1, fmt.Errorf(`Invalid numeric value "%s" for %s.`, string(b), what))
}

func readNumber[N ~int | ~int64](target *N, text string, least N) error {
	n, err := strconv.ParseInt(strings.TrimLeft(text, " \t"), 10, 32)
	if err != nil || N(n) < least {
		return badNumber(text)
	}
	*target = N(n)
	return nil
}

func readCount(target *int, text string) error { return readNumber(target, text, 1) }

// readSwitch reads a number that turns something on unless it is zero, and that may be left out.
func readSwitch(target *bool, text string) error {
	n := 0
	err := readNumber(&n, cmp.Or(text, "1"), 0)
	*target = n != 0
	return err
}

func readSize(target *model.MiB, text string) (err error) {
	if *target, err = model.ParseSize(text); err != nil {
		return errInvalid
	}
	return nil
}

func readLimit(target *model.Duration, text string) error {
	limit, err := model.ParseTimeLimit(text)
	if err != nil {
		return errInvalid
	}
	*target = cmp.Or(limit, model.Unlimited)
	return nil
}

func readFile(target *string, name string) error {
	if *target = name; strings.EqualFold(name, "none") {
		*target = os.DevNull
	}
	return nil
}

func (o *Options) readTime(target *model.Time, text string) (err error) {
	if *target, err = spelling.ParseTime(text, time.Now()); err == nil {
		return nil
	}
	if text != "" {
		o.c.Report(cli.Raw(err.Error()))
	}
	return errInvalid
}

// oneOf reports whether word is among known, in any letter case.
func oneOf(word string, known ...string) bool {
	return slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, word) })
}

// allOf reports whether each word of a comma-separated list is among known.
func allOf(list string, known ...string) bool {
	return !slices.ContainsFunc(strings.Split(list, ","), func(word string) bool { return !oneOf(word, known...) })
}

func (o *Options) setNice(text string) error {
	const limit = math.MaxInt32 - 2
	nice, err := strconv.ParseInt(cmp.Or(text, "100"), 10, 64)
	if nice > limit || nice < -limit {
		return fmt.Errorf("Invalid --nice value, out of range (+/- %d)", limit)
	} else if err != nil {
		return errInvalid
	}
	o.Spec.Nice = int32(nice)
	return nil
}

func (o *Options) setPriority(text string) error {
	const top = math.MaxUint32 - 2
	priority, err := strconv.ParseInt(text, 10, 64)
	switch {
	case strings.EqualFold(text, "TOP"):
		priority = top
	case priority < 0:
		return errors.New("Priority must be >= 0")
	case priority > top:
		return fmt.Errorf("Priority must be < %d", int64(top)+1)
	case err != nil:
		return errInvalid
	}
	o.Spec.Priority = uint32(priority)
	o.Spec.Hold = o.Spec.Hold || priority == 0
	return nil
}

func (o *Options) setKillOnInvalidDep(text string) error {
	switch strings.ToLower(text) {
	case "yes":
		o.Spec.KillOnInvalidDep = model.Yes
	case "no":
		o.Spec.KillOnInvalidDep = model.No
	default:
		return errInvalid
	}
	return nil
}

func (o *Options) setNoKill(text string) error {
	if o.Spec.NoKill = oneOf(text, "", "set"); !o.Spec.NoKill && !oneOf(text, "off", "no") {
		return errInvalid
	}
	return nil
}

// setOpenMode goes by the first letter, as Slurm does.
func (o *Options) setOpenMode(text string) error {
	switch strings.ToLower(text[:min(1, len(text))]) {
	case "a":
		o.Spec.IO.Append = model.Yes
	case "t":
		o.Spec.IO.Append = model.No
	default:
		return errInvalid
	}
	return nil
}

func (o *Options) addMailType(text string) error {
	events, ok := spelling.ParseMailType(text)
	if o.Spec.MailType |= events; !ok {
		return errInvalid
	}
	return nil
}

// setWarning reads [B:]SIGNAL[@SECONDS].
func (o *Options) setWarning(text string) error {
	flags := ""
	if before, after, found := strings.Cut(text, ":"); found {
		flags, text = strings.ToUpper(before), after
	}
	name, seconds, timed := strings.Cut(text, "@")
	if !timed {
		seconds = "60"
	}
	signal, known := spelling.ParseSignal(name)
	before, err := strconv.ParseUint(seconds, 10, 16)
	switch {
	case !known || err != nil || strings.Trim(flags, "RB") != "" || o.command != Sbatch && strings.Contains(flags, "B"):
		return errInvalid
	case strings.Contains(flags, "R"):
		return errors.New("--signal=R: is not supported: jobs do not overlap reservations")
	}
	o.Spec.Warning = model.Warning{Signal: signal, Before: model.Duration(before), BatchOnly: flags != ""}
	return nil
}

// setLoginEnv reads [SECONDS][S|L]. The node has one way of loading the environment, and its own time limit.
func (o *Options) setLoginEnv(text string) error {
	if o.Spec.LoginEnv = true; !oneOf(strings.TrimLeft(text, "0123456789"), "", "S", "L") {
		return errInvalid
	}
	return nil
}

func (o *Options) setUser(name string) error {
	found, err := o.c.Users(name)
	if err != nil {
		return err
	} else if found[0].User == "" {
		return errInvalid
	}
	o.Batch.As.UID, o.Batch.As.User = found[0].UID, found[0].User
	if o.Batch.As.Group == "" {
		o.Batch.As.GID = found[0].GID
	}
	return nil
}

func (o *Options) setGroup(name string) error {
	found, err := o.c.Groups(name)
	if err != nil {
		return err
	} else if found[0].Group == "" {
		return errInvalid
	}
	o.Batch.As.GID, o.Batch.As.Group = found[0].GID, found[0].Group
	return nil
}

func (o *Options) setJob(text string) (err error) {
	if o.Step.Job, err = model.ParseJobRef(text); err != nil || o.Step.Job.Step != nil {
		return badNumber(text)
	}
	return nil
}

func (o *Options) setRelative(text string) error {
	o.Step.Relative = new(0)
	return readNumber(o.Step.Relative, text, 0)
}

func (o *Options) setImmediate(text string) error {
	return readNumber(&o.Step.Immediate, cmp.Or(text, "1"), 0)
}

func (o *Options) setWait(text string) error { return readNumber(&o.Step.Wait, text, 0) }

// features spells a constraint as Slurm shows it, where a comma means "and".
func features(text string) string { return strings.ReplaceAll(text, ",", "&") }
