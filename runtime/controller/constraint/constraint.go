// Package constraint reads the expressions of --constraint and --prefer, and tests nodes against them.
package constraint

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Limits on an expression, far above real use.
const (
	MaxLength = 4096
	maxDepth  = 16
)

// ErrSyntax reports text that is not a constraint.
var ErrSyntax = errors.New("not a constraint such as a&b, a|b, a&!b, [a|b], [a*] or [a*2&b*4]")

// Constraint is a parsed expression. The zero value accepts every node.
type Constraint struct {
	// Every is what each node of the job must have.
	Every Expr
	// Alternatives, from [a|b], are expressions of which one must hold on all nodes alike.
	Alternatives []Expr
	// Quotas, from a*2, are expressions that some of the nodes must meet.
	Quotas []Quota
	// Names lists the features mentioned in full.
	Names []string

	prefixes []string
}

// Quota asks for at least Count nodes that match.
type Quota struct {
	Expr  Expr
	Count int
}

// Expr is a sequence of terms. As in Slurm, & and | are equally strong and apply from left to right.
type Expr []term

// term is a feature or a group in parentheses.
type term struct {
	or      bool // joined to what precedes it by |
	feature string
	group   Expr
	count   int
	negated bool // after !
	prefix  bool // before *: any feature that starts so
}

// Match reports whether a node with these features meets the expression.
func (e Expr) Match(features []string) bool {
	result := true
	for i, t := range e {
		has := slices.Contains(features, t.feature)
		if t.group != nil {
			has = t.group.Match(features)
		} else if t.prefix {
			has = slices.ContainsFunc(features, func(name string) bool { return strings.HasPrefix(name, t.feature) })
		}
		has = has != t.negated
		if t.or && i > 0 {
			result = result || has
		} else {
			result = result && has
		}
	}
	return result
}

// Parse reads an expression. An empty one is no constraint.
func Parse(text string) (Constraint, error) {
	if text == "" {
		return Constraint{}, nil
	}
	p := parser{rest: text, failed: len(text) > MaxLength}
	terms := p.sequence(0)
	if p.failed || p.rest != "" {
		return Constraint{}, ErrSyntax
	}
	p.result.Every = p.takeQuotas(terms)
	return p.result, nil
}

type parser struct {
	rest      string
	failed    bool
	bracketed bool
	result    Constraint
}

func (p *parser) accept(symbols string) bool {
	found := p.rest != "" && strings.IndexByte(symbols, p.rest[0]) >= 0
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) word() string {
	end := strings.IndexAny(p.rest+"&", "&,|()[]*! \t")
	word := p.rest[:end]
	p.rest, p.failed = p.rest[end:], p.failed || word == ""
	return word
}

func (p *parser) sequence(depth int) (terms Expr) {
	p.failed = p.failed || depth > maxDepth
	for or := false; !p.failed; {
		t := p.term(depth)
		t.or = or
		terms = append(terms, t)
		if or = p.accept("|"); !or && !p.accept("&,") {
			break
		}
	}
	return terms
}

func (p *parser) term(depth int) (t term) {
	switch t.negated = p.accept("!"); {
	case p.accept("("):
		t.group = p.sequence(depth + 1)
		p.failed = p.failed || !p.accept(")") || slices.ContainsFunc(t.group, term.counted)
	case !t.negated && p.accept("["):
		return p.brackets(depth)
	default:
		t.feature = p.word()
		if t.prefix = p.wildcard(); t.prefix {
			p.result.prefixes = append(p.result.prefixes, t.feature)
		} else {
			p.result.Names = append(p.result.Names, t.feature)
		}
	}
	if p.accept("*") {
		count, err := strconv.ParseUint(p.word(), 10, 24)
		t.count, p.failed = int(count), p.failed || err != nil || count == 0
	}
	return t
}

// wildcard takes a * that no count follows.
func (p *parser) wildcard() bool {
	return (len(p.rest) == 1 || len(p.rest) > 1 && strings.IndexByte("&,|)]*", p.rest[1]) >= 0) && p.accept("*")
}

// brackets reads [a|b] or [a*2&b*4]. Either way, each node must match one of the terms inside.
func (p *parser) brackets(depth int) term {
	p.failed = p.failed || p.bracketed || depth > 0
	p.bracketed = true
	inside := p.sequence(depth + 1)
	p.failed = p.failed || !p.accept("]")
	if slices.ContainsFunc(inside, term.counted) {
		p.takeQuotas(inside)
		for i := range inside {
			inside[i].or = true
		}
		return term{group: inside}
	}
	for _, t := range inside {
		if last := len(p.result.Alternatives) - 1; last >= 0 && !t.or {
			p.result.Alternatives[last] = append(p.result.Alternatives[last], t)
		} else {
			p.result.Alternatives = append(p.result.Alternatives, Expr{t})
		}
	}
	return term{group: inside}
}

// takeQuotas records the counted terms, and returns the others.
func (p *parser) takeQuotas(terms Expr) (rest Expr) {
	for _, t := range terms {
		if t.counted() {
			p.result.Quotas = append(p.result.Quotas, Quota{Expr: Expr{t}, Count: t.count})
		} else {
			rest = append(rest, t)
		}
	}
	return rest
}

func (t term) counted() bool { return t.count > 0 }
