package constraint_test

import (
	"strings"
	"testing"

	"cluster/runtime/controller/constraint"
)

func TestMatch(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "a": true, "c": false, "A": false, "a&b": true, "a,c": false, "c|b": true,
		"a|b&c": false, "a|(b&c)": true, "[c|a]": true, "b&[c|d]": false, "c*2": true,
	} {
		parsed, err := constraint.Parse(text)
		if got := parsed.Every.Match([]string{"a", "b"}); err != nil || got != want {
			t.Errorf("%q on a node with a and b: %v, %v", text, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"&", "a&", "a||b", "(a", "a)", "[a", "[a]&[b]", "[[a]]", "a*0", "a*x", "(a*2)", "a b",
		strings.Repeat("(", 100) + "a" + strings.Repeat(")", 100), strings.Repeat("a", constraint.MaxLength+1),
	} {
		if _, err := constraint.Parse(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a&(b|c)", "[a*2&(b&c)*4]", "x,[a|b]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := constraint.Parse(text)
		if err == nil && !parsed.Every.Match(parsed.Names) {
			t.Errorf("a node with every feature of %q does not match it", text)
		}
	})
}
