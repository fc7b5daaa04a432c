package constraint

import (
	"slices"
	"strings"
)

// mostAlternatives bounds what the wildcards within brackets may stand for, far above real use.
const mostAlternatives = 4096

// Resolve fits the constraint to a cluster's features, which are sorted. It reports false if a name or a
// wildcard is none of them.
//
// A wildcard within brackets becomes an alternative for each feature that it matches, so [epyc*] gives all of a
// job's nodes the same one.
func (c *Constraint) Resolve(features []string) bool {
	for _, name := range c.Names {
		if _, found := slices.BinarySearch(features, name); !found {
			return false
		}
	}
	if slices.ContainsFunc(c.prefixes, func(prefix string) bool { return len(startingWith(features, prefix)) == 0 }) {
		return false
	}
	for i := 0; i < len(c.Alternatives); {
		at := slices.IndexFunc(c.Alternatives[i], func(t term) bool { return t.prefix && !t.negated })
		if at < 0 {
			i++
			continue
		}
		var expanded []Expr
		for _, feature := range startingWith(features, c.Alternatives[i][at].feature) {
			one := slices.Clone(c.Alternatives[i])
			one[at].feature, one[at].prefix = feature, false
			expanded = append(expanded, one)
		}
		if c.Alternatives = slices.Replace(c.Alternatives, i, i+1, expanded...); len(c.Alternatives) > mostAlternatives {
			return false
		}
	}
	return true
}

func startingWith(sorted []string, prefix string) []string {
	first, _ := slices.BinarySearch(sorted, prefix)
	end := first
	for end < len(sorted) && strings.HasPrefix(sorted[end], prefix) {
		end++
	}
	return sorted[first:end]
}
