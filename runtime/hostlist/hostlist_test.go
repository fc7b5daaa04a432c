package hostlist

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                    "",
		" a, b\tc\n,,":        "a b c",
		"n[1-3],gpu[08-11]":   "n1 n2 n3 gpu08 gpu09 gpu10 gpu11",
		"rack[1-2]-node[1,3]": "rack1-node1 rack1-node3 rack2-node1 rack2-node3",
		"n[9-10]-ib":          "n9-ib n10-ib",
		"n[3,1-2,2]":          "n3 n1 n2 n2",
		"10.0.0.[1-2]":        "10.0.0.1 10.0.0.2",
		"[6818-6819]":         "6818 6819",
	} {
		names, err := Expand(list)
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("Expand(%q) = %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestExpandRefusesMalformedLists(t *testing.T) {
	for _, list := range []string{"n[", "n]", "n[]", "n[1-]", "n[-1]", "n[2-1]", "n[a-b]", "n[1,,2]", "n[[1]]", "n[1-2-3]"} {
		if names, err := Expand(list); err == nil {
			t.Errorf("Expand(%q) = %q; want an error", list, names)
		}
	}
}

func TestExpandRefusesOversizedLists(t *testing.T) {
	for _, list := range []string{
		"n[1-999999999999999999]",
		"a[1-9999]b[1-9999]c[1-9999]d[1-9999]e[1-9999]",
		"a[1-600000],b[1-600000]",
		"a[1-600000,1-600000]",
		strings.Repeat("x", MaxNameLength) + "[1-2]",
	} {
		if _, err := Expand(list); !errors.Is(err, ErrTooLarge) {
			t.Errorf("Expand(%.40q): %v; want ErrTooLarge", list, err)
		}
	}
}

func TestCompress(t *testing.T) {
	for names, want := range map[string]string{
		"":                        "",
		"n1":                      "n1",
		"n1 n2 n3 n5 gpu01 gpu02": "n[1-3,5],gpu[01-02]",
		"n3 n1 n2 n2":             "n[3,1-2,2]",
		"c8 c9 c10 c010":          "c[8-10,010]",
		"c09 c10 login login c11": "c[09-10],login,login,c11",
		"r1n1 r1n2 r2n1 r2n2":     "r1n[1-2],r2n[1-2]",
	} {
		if got := Compress(strings.Fields(names)); got != want {
			t.Errorf("Compress(%q) = %q; want %q", names, got, want)
		}
	}
}

func TestSort(t *testing.T) {
	want := strings.Fields("gpu1 n n2 n9 n01 n10 n010 r2n9 r10n1")
	got := slices.Clone(want)
	slices.Reverse(got)
	if Sort(got); !slices.Equal(got, want) {
		t.Errorf("sorted to %q; want %q", got, want)
	}
}

func TestCompressThenExpandKeepsNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOf(rapid.StringMatching(`(n|r[12]n)[0189]{0,3}`)).Draw(t, "names")
		if got, err := Expand(Compress(names)); err != nil || !slices.Equal(got, names) {
			t.Fatalf("%q came back as %q, %v", names, got, err)
		}
	})
}

func TestCompareIsATotalOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOf(rapid.StringMatching(`[-a019]{1,5}`)).Draw(t, "names")
		Sort(names)
		for i, a := range names {
			for _, b := range names[i:] {
				if c := Compare(a, b); c > 0 || c != -Compare(b, a) || (c == 0) != (a == b) {
					t.Fatalf("Compare(%q, %q) = %d in %q", a, b, c, names)
				}
			}
		}
	})
}

func FuzzExpand(f *testing.F) {
	f.Add("n[1-3],rack[1-2]-gpu[08-11]x y")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := Expand(list)
		if err != nil {
			return
		}
		if again, err := Expand(Compress(names)); err != nil || !slices.Equal(again, names) {
			t.Fatalf("%q does not survive Compress: %v", list, err)
		}
	})
}
