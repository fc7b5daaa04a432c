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
		"a&!c": true, "a&!b": false, "!(c|b)": false, "!c&!d": true, "a*": true, "ab*": false, "!b*": false, "[c*|b*]": true,
	} {
		parsed, err := constraint.Parse(text)
		if got := parsed.Every.Match([]string{"a", "b"}); err != nil || got != want {
			t.Errorf("%q on a node with a and b: %v, %v", text, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"&", "a&", "a||b", "(a", "a)", "[a", "[a]&[b]", "[[a]]", "a*0", "a*x", "(a*2)", "a b", "!", "!!a", "a!b", "![a|b]", "*", "[*]", "a**",
		strings.Repeat("(", 100) + "a" + strings.Repeat(")", 100), strings.Repeat("a", constraint.MaxLength+1),
	} {
		if _, err := constraint.Parse(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestResolve(t *testing.T) {
	features := []string{"epyc7", "epyc9", "ib", "xeon"}
	for text, alternatives := range map[string]int{"[epyc*]": 2, "[epyc*&ib|xeon]": 3, "epyc*": 0, "[arm*]": -1, "ib&!a100": -1} {
		parsed, err := constraint.Parse(text)
		if known := parsed.Resolve(features); err != nil || known != (alternatives >= 0) || known && len(parsed.Alternatives) != alternatives {
			t.Errorf("%q: known %v, %d alternatives, %v", text, known, len(parsed.Alternatives), err)
		}
	}
	parsed, _ := constraint.Parse("[epyc*]")
	parsed.Resolve(features)
	if first := parsed.Alternatives[0]; !first.Match([]string{"epyc7"}) || first.Match([]string{"epyc9"}) {
		t.Error("an alternative of [epyc*] does not stand for one feature")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a&(b|c)", "[a*2&(b&c)*4]", "x,[a|b]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := constraint.Parse(text)
		if err == nil && !strings.ContainsAny(text, "!*") && !parsed.Every.Match(parsed.Names) {
			t.Errorf("a node with every feature of %q does not match it", text)
		}
	})
}
