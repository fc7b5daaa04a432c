package inventory

import "github.com/goccy/go-yaml/token"

// Bounds on the shape of the YAML. The parser's cost grows with the square of each.
const (
	maxDepth = 32
	maxKeys  = 1000   // in one mapping
	maxEmpty = 10_000 // keys and list items without a value
)

// level is a collection that has begun and not ended.
type level struct {
	column int // of its keys or dashes; zero inside brackets
	keys   int
	braces bool
}

// checkShape refuses what the parser would be slow on.
func (r *reader) checkShape(tokens token.Tokens) bool {
	open, empties := []level{{column: -1}}, 0
	for _, t := range tokens {
		open = follow(open, t)
		if lacksValue(t, open[len(open)-1]) {
			empties++
		}
		switch {
		case len(open) > maxDepth || open[len(open)-1].keys > maxKeys:
			r.failAt(t.Position.Line, "more than %d levels of nesting, or %d keys in one section", maxDepth, maxKeys)
			return false
		case empties > maxEmpty:
			r.failAt(t.Position.Line, "more than %d keys or list items without a value; remove them", maxEmpty)
			return false
		}
	}
	return true
}

// follow returns the levels that are open after a token. The outermost is never closed.
func follow(open []level, t *token.Token) []level {
	switch {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		return append(open, level{braces: t.Type == token.MappingStartType})
	case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
		return open[:max(len(open)-1, 1)]
	case t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType && t.NextType() != token.MappingValueType:
		return open
	}
	if column := max(t.Position.Column, 1); open[len(open)-1].column != 0 {
		for open[len(open)-1].column > column {
			open = open[:len(open)-1]
		}
		if open[len(open)-1].column < column {
			open = append(open, level{column: column})
		}
	}
	if t.Type != token.SequenceEntryType {
		open[len(open)-1].keys++
	}
	return open
}

// lacksValue reports whether t is a dash, a colon or a key in braces that no value follows.
func lacksValue(t *token.Token, in level) bool {
	next := t.Next
	if t.Type == token.CommentType {
		return false
	}
	for next != nil && next.Type == token.CommentType {
		next = next.Next
	}
	switch {
	case next == nil:
		return false
	case in.column == 0:
		ends := next.Type == token.CollectEntryType || next.Type == token.MappingEndType || next.Type == token.SequenceEndType
		first := t.PreviousType() == token.CollectEntryType || t.PreviousType() == token.MappingStartType
		return ends && (t.Type == token.MappingValueType || in.braces && first)
	case t.Type == token.MappingValueType && next.Type == token.SequenceEntryType:
		return next.Position.Column < in.column
	}
	return (t.Type == token.MappingValueType || t.Type == token.SequenceEntryType) && next.Position.Column <= in.column
}
