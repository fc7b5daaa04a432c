package spelling

import (
	"errors"
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"cluster/runtime/model"
)

const layout = "2006-01-02T15:04:05"

func afternoon() time.Time { return time.Date(2027, 1, 2, 16, 17, 53, 0, time.UTC) }

// The answers are those of Slurm 24.11.5.
func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"now": "2027-01-02T16:17:53", "now+5": "2027-01-02T16:17:58", "NOW + 3 minutes": "2027-01-02T16:20:53",
		"now-1hour": "2027-01-02T15:17:53", "now+1week": "2027-01-09T16:17:53", "today": "2027-01-02T00:00:00",
		"tomorrowT10:00": "2027-01-03T10:00:00", "teatime": "2027-01-03T16:00:00", "23:59:30": "2027-01-02T23:59:30",
		"11:00 pm": "2027-01-02T23:00:00", "12:00AM": "2027-01-03T00:00:00", "12:30PM": "2027-01-03T12:30:00",
		"060130": "2030-06-01T00:00:00", "6/1/30": "2030-06-01T00:00:00", "06.01-10:00": "2027-06-01T10:00:00",
		"01/02": "2028-01-02T00:00:00", "01/02-20:00": "2027-01-02T20:00:00", "2030-02-31": "2030-03-03T00:00:00",
		"2030-06-01Tnoon": "2030-06-01T12:00:00", "uts1900000000": "2030-03-17T17:46:40",

		"someday": "at 0", "now+1h": "at 4", "now+": "at 3", "now+1hourx": "at 9", "13:00PM": "at 5", "4pm": "at 1",
		"1:5": "at 3", "24:00": "at 0", "10:60": "at 3", "06/01/2030": "at 8", "2030-6-1": "at 0", "2030-13-01": "at 5",
		"2030-06-01T10": "at 13", "2030-06-01T10:00:00Z": "at 19", "tomorrow+1hour": "at 8", "": "at 0",
	} {
		moment, err := ParseTime(text, afternoon())
		got := moment.Std().UTC().Format(layout)
		if bad, ok := errors.AsType[*TimeError](err); ok {
			got = fmt.Sprint("at ", bad.Position)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestParsePastTime(t *testing.T) {
	for text, want := range map[string]string{"10:00": "2027-01-02T10:00:00", "12/24": "2026-12-24T00:00:00"} {
		if got, err := ParsePastTime(text, afternoon()); err != nil || got.Std().UTC().Format(layout) != want {
			t.Errorf("%q: got %s, %v, want %s", text, got.Std().UTC(), err, want)
		}
	}
}

func TestTimesHoldAcrossClockChanges(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		autumn := time.Date(2027, 10, 31, 0, 0, 0, 0, time.UTC)
		now := autumn.Add(time.Duration(rapid.IntRange(-3000, 3000).Draw(t, "minutes")) * time.Minute).In(zone)
		seconds := rapid.IntRange(0, 1<<20).Draw(t, "seconds")
		if got, _ := ParseTime(fmt.Sprint("now+", seconds), now); got != model.TimeOf(now)+model.Time(seconds) {
			t.Errorf("now+%d at %s is %s", seconds, now, got.Std().In(zone))
		}
		if got, _ := ParseTime(now.Format(layout), now); got.Std().In(zone).Format(layout) != now.Format(layout) {
			t.Errorf("%s reads as %s", now, got.Std().In(zone))
		}
		if got, _ := ParseTime("noon", now); got <= model.TimeOf(now) || got.Std().In(zone).Hour() != 12 {
			t.Errorf("noon after %s is %s", now, got.Std().In(zone))
		}
	})
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"now+1hour", "06/01/30-10:00 pm", "2030-06-01T10:00:05", "uts1900000000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := ParseTime(text, afternoon())
		if bad, ok := errors.AsType[*TimeError](err); ok != (err != nil) || ok && bad.Position > len(text) {
			t.Errorf("%q: %v", text, err)
		}
	})
}
