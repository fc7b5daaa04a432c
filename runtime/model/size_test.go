package model

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]string{
		"1500": "1500M", "2048mb": "2G", "1500K": "2M", "1gb": "1G", "1T": "1T", " +010": "10M", "64000": "62.50G", "0": "0",
	} {
		if got, err := ParseSize(text); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "G", "1.5G", "1GiB", "1B", "1P", "1 G", "-1", "0x10", "9999999999T"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestUnitsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, 1<<20).Draw(t, "tebibytes")
		for i, unit := range []string{"T", "gb", "", "k"} {
			text := fmt.Sprint(n<<(10*i), unit)
			if got, err := ParseSize(text); err != nil || got.Bytes() != n<<40 {
				t.Errorf("%s: got %d bytes, %v", text, got.Bytes(), err)
			}
		}
	})
}

func FuzzParseSize(f *testing.F) {
	f.Add("2048mb")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := ParseSize(text); err == nil && (size < 0 || size > MaxSize || size.String() == "") {
			t.Errorf("%q: got %d", text, size)
		}
	})
}
