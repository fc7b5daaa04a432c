// Package describe holds the texts that several commands print about jobs and nodes, so that they agree.
// Functions named Append add their text to a buffer, as those of package strconv do.
package describe

import (
	"errors"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"cluster/runtime/model"
)

// Clock prints moments in the form that SLURM_TIME_FORMAT asks for. The zero form is the standard one.
type Clock struct {
	Now    model.Time
	format string // empty, relativeFormat, or for strftime
}

const relativeFormat = "relative"

// NewClock reads the time and SLURM_TIME_FORMAT. With an error it still returns a usable clock, as Slurm
// complains of a bad format and goes on with the standard one.
func NewClock(getenv func(string) string) (Clock, error) {
	clock := Clock{Now: model.TimeOf(time.Now())}
	switch format := getenv("SLURM_TIME_FORMAT"); {
	case format == "" || format == "standard":
	case format == relativeFormat || strings.Contains(format, "%"):
		clock.format = format
	default:
		return clock, errors.New("invalid SLURM_TIME_FORMAT = '" + format + "'")
	}
	return clock, nil
}

// Append appends a moment, or unknown (such as "N/A", "Unknown" or "None") if it is zero.
func (c *Clock) Append(b []byte, t model.Time, unknown string) []byte {
	switch {
	case t == 0:
		return append(b, unknown...)
	case c.format == "":
		return t.Std().AppendFormat(b, "2006-01-02T15:04:05")
	case c.format == relativeFormat:
		return t.Std().AppendFormat(b, relativeLayout(t.Std(), c.Now.Std()))
	}
	return strftime.AppendFormat(b, c.format, t.Std())
}

// Banner returns the line that squeue and sinfo print above a long or repeated table.
func (c *Clock) Banner() string { return c.Now.Std().Format("Mon Jan 02 15:04:05 2006\n") }

func relativeLayout(t, now time.Time) string {
	switch days := t.YearDay() - now.YearDay(); {
	case t.Year() != now.Year():
		return "2 Jan 2006"
	case days == -1:
		return "Ystday 15:04"
	case days == 0:
		return "15:04:05"
	case days == 1:
		return "Tomorr 15:04"
	case days > 1 && days < 7:
		return "Mon 15:04"
	}
	return "2 Jan 15:04"
}
