package model

import (
	"testing"

	"pgregory.net/rapid"
)

func TestParseTimeLimit(t *testing.T) {
	for text, want := range map[string]string{
		"60": "01:00:00", "10:30": "00:11:00", "00:00:01": "00:01:00", "1:99": "00:03:00", "100:00:00": "4-04:00:00",
		"1-": "1-00:00:00", "1-25": "2-01:00:00", "3-0:00": "3-00:00:00", "1-02:03:04": "1-02:04:00",
		"-1": "UNLIMITED", "Infinite": "UNLIMITED",
	} {
		if got, err := ParseTimeLimit(text); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1:", ":1", "1::1", "+5", "-5", " 5", "1.5", "5m", "1-2-3", "1:2:3:4", "1:2-3", "99999999999"} {
		if got, err := ParseTimeLimit(text); err == nil {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestDurationsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Duration(rapid.Int64Range(0, int64(Unlimited)).Draw(t, "seconds"))
		for _, text := range []string{d.String(), string(d.AppendShort(nil))} {
			if got, err := ParseDuration(text); err != nil || got != d {
				t.Errorf("%d prints as %s, which reads as %d, %v", d, text, got, err)
			}
		}
	})
}

func FuzzParseTimeLimit(f *testing.F) {
	f.Add("1-02:03:04")
	f.Fuzz(func(t *testing.T, text string) {
		exact, err := ParseDuration(text)
		limit, _ := ParseTimeLimit(text)
		if err == nil && (exact < 0 || limit > Unlimited || limit%Minute != 0 || limit < exact || limit-exact >= Minute) {
			t.Errorf("%q is %d seconds, but %d as a limit", text, exact, limit)
		}
	})
}
