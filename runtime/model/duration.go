package model

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Time is a moment, in seconds since the Unix epoch. Zero means unknown.
type Time int64

// TimeOf rounds t down to a Time.
func TimeOf(t time.Time) Time { return Time(t.Unix()) }

// Std returns the moment in the local time zone.
func (t Time) Std() time.Time { return time.Unix(int64(t), 0) }

// Add returns the moment d later.
func (t Time) Add(d Duration) Time { return t + Time(d) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) Duration { return Duration(t - earlier) }

// Duration is a length of time in seconds. As a limit, zero means not set.
type Duration int64

// Common durations. Unlimited is longer than any that can be spelt, and safe to add to a Time.
const (
	Second    Duration = 1
	Minute    Duration = 60
	Hour               = 60 * Minute
	Day                = 24 * Hour
	Unlimited Duration = math.MaxInt32 * Minute
)

// ErrDuration reports text that is none of Slurm's spellings of a duration.
var ErrDuration = errors.New("not a time of the form MINUTES, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS")

// ParseDuration reads any of Slurm's spellings of a duration, exact to the second.
func ParseDuration(text string) (Duration, error) {
	if text == "-1" || strings.EqualFold(text, "infinite") || strings.EqualFold(text, "unlimited") {
		return Unlimited, nil
	}
	days, clock, hasDays := strings.Cut(text, "-")
	fields, units := strings.Split(text, ":"), []Duration{Minute, Second}
	if hasDays {
		clock = cmp.Or(clock, "0")
		fields, units = append([]string{days}, strings.Split(clock, ":")...), []Duration{Day, Hour, Minute, Second}
	} else if len(fields) == 3 {
		units = []Duration{Hour, Minute, Second}
	}
	if len(fields) > len(units) {
		return 0, ErrDuration
	}
	var total Duration
	for i, field := range fields {
		n, err := strconv.ParseUint(field, 10, 31)
		if err != nil {
			return 0, ErrDuration
		}
		total += Duration(n) * units[i]
	}
	if total >= Unlimited {
		return 0, ErrDuration
	}
	return total, nil
}

// ParseTimeLimit reads a duration and rounds it up to whole minutes, as Slurm keeps its limits.
func ParseTimeLimit(text string) (Duration, error) {
	d, err := ParseDuration(text)
	return (d + Minute - 1) / Minute * Minute, err
}

// Std converts d, capping it at the 292 years that the result can hold.
func (d Duration) Std() time.Duration {
	return time.Duration(min(d, math.MaxInt64/Duration(time.Second))) * time.Second
}

// String gives the form of scontrol and sacct: [D-]HH:MM:SS or UNLIMITED.
func (d Duration) String() string { return string(d.Append(nil)) }

// Append appends the form of String.
func (d Duration) Append(b []byte) []byte {
	switch {
	case d >= Unlimited:
		return append(b, "UNLIMITED"...)
	case d < 0:
		return append(b, "INVALID"...)
	case d >= Day:
		b = append(strconv.AppendInt(b, int64(d/Day), 10), '-')
	}
	b = append(appendTwoDigits(b, d%Day/Hour), ':')
	b = append(appendTwoDigits(b, d%Hour/Minute), ':')
	return appendTwoDigits(b, d%Minute)
}

// AppendShort appends the form of squeue and sinfo, which drops leading zeros: M:SS, H:MM:SS or D-HH:MM:SS.
func (d Duration) AppendShort(b []byte) []byte {
	if d < 0 || d >= Day {
		return d.Append(b)
	}
	if d >= Hour {
		b = append(strconv.AppendInt(b, int64(d/Hour), 10), ':')
		b = appendTwoDigits(b, d%Hour/Minute)
	} else {
		b = strconv.AppendInt(b, int64(d/Minute), 10)
	}
	return appendTwoDigits(append(b, ':'), d%Minute)
}

func appendTwoDigits(b []byte, n Duration) []byte { return append(b, byte('0'+n/10), byte('0'+n%10)) }
