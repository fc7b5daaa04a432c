package inventory

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"cluster/runtime/spelling"
)

// maxValues bounds the values of a file with its aliases expanded.
const maxValues = 2_000_000

type kind uint8

const (
	empty kind = iota
	scalar
	list
	mapping
)

// place is a position in the file, counted from one. The column is in characters.
type place struct{ line, column int }

func placeOf(t *token.Token) place { return place{t.Position.Line, t.Position.Column} }

// node is a YAML value with aliases resolved. A scalar keeps its spelling: 007 and 1:30 are not numbers.
type node struct {
	kind   kind
	at     place // of a scalar, or of a collection's first token
	end    place // of the bracket that closes a flow collection; zero in block style
	text   string
	items  []*node // of a list, or the values of a mapping
	keys   []*node // of a mapping
	dashes []place // of a block list
	size   int     // the values in it, itself included

	inFlow        bool // it lies directly inside brackets or braces
	trailingComma bool // a comma comes before its closing bracket
}

func (n *node) flow() bool { return n.end.line != 0 }

// get returns the value of a mapping's key, in any spelling of it, or nil.
func (n *node) get(key string) *node {
	if i := n.index(key); i >= 0 {
		return n.items[i]
	}
	return nil
}

func (n *node) index(key string) int {
	if n == nil {
		return -1
	}
	key = spelling.Fold(key)
	return slices.IndexFunc(n.keys, func(k *node) bool { return spelling.Fold(k.text) == key })
}

// elements returns a list's items. A single value counts as a list of one.
func (n *node) elements() []*node {
	switch {
	case n == nil || n.kind == empty:
		return nil
	case n.kind == list:
		return n.items
	}
	return []*node{n}
}

func (n *node) add(item *node) {
	n.items = append(n.items, item)
	n.size = min(n.size+item.size, maxValues+1)
	item.inFlow = n.flow()
}

// tree parses the YAML. It returns nil if that is not possible.
func (r *reader) tree(doc document) *node {
	tokens := lexer.Tokenize(doc.yaml())
	if !r.checkShape(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(err, doc)
		return nil
	}
	var root *node
	for _, part := range file.Docs {
		switch {
		case part.Body == nil || part.Body.Type() == ast.DirectiveType:
		case root != nil:
			r.failAt(part.Body.GetToken().Position.Line, "a second YAML document starts here; an inventory is one")
		default:
			root = r.convert(part.Body)
		}
	}
	switch {
	case root == nil || root.kind == empty:
		r.failAt(1, "the file is empty; an inventory needs a name and hosts")
	case root.size > maxValues:
		r.failAt(1, "the file has more than %d values once its aliases are expanded", maxValues)
	}
	if len(r.mistakes) > 0 {
		return nil
	}
	return root
}

func (r *reader) syntaxError(err error, doc document) {
	line, cause := 1, ""
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		line, cause = located.GetToken().Position.Line, located.GetMessage()
	} else {
		cause = err.Error() // for a located one, this would render the source, in quadratic time
	}
	line = max(min(line, len(doc.lines)), 1)
	text := doc.lines[line-1].text
	switch {
	case strings.Contains(text[:indentOf(text)], "\t"):
		cause = "the line is indented with a tab; use spaces"
	case regexp.MustCompile(`[\[{].*\w\.?\[\d`).MatchString(text):
		cause += `; inside [ ] or { }, put a range in quotes: "node[1-3]"`
	}
	r.failAt(line, "not valid YAML: %s", cause)
}

func (r *reader) convert(in ast.Node) *node {
	at := placeOf(in.GetToken())
	out := &node{at: at, size: 1}
	switch in := in.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		out = r.convert(in.Value)
		r.anchors[in.Name.GetToken().Value] = out
	case *ast.AliasNode:
		target, ok := r.anchors[in.Value.GetToken().Value]
		if !ok {
			r.fail(out, "no anchor &%s comes before this alias", in.Value.GetToken().Value)
			break
		}
		*out = *target
		out.at = at
	case *ast.TagNode, *ast.MappingKeyNode:
		r.fail(out, "%q has a meaning in YAML that an inventory does not use; put the value in quotes", in.GetToken().Value)
	case *ast.SequenceNode:
		r.convertList(in, out)
	case *ast.MappingNode:
		r.convertMapping(in, out)
	case *ast.LiteralNode:
		out.kind, out.text = scalar, strings.TrimSpace(in.Value.Value)
	default:
		out.kind, out.text = scalar, strings.TrimSpace(in.GetToken().Value)
	}
	return out
}

func (r *reader) convertList(in *ast.SequenceNode, out *node) {
	out.kind = list
	if in.IsFlowStyle && in.End != nil {
		last := in.End.Prev
		for last.Type == token.CommentType {
			last = last.Prev
		}
		out.end, out.trailingComma = placeOf(in.End), last.Type == token.CollectEntryType
	} else {
		for _, entry := range in.Entries {
			out.dashes = append(out.dashes, placeOf(entry.Start))
		}
	}
	for _, value := range in.Values {
		out.add(r.convert(value))
	}
}

func (r *reader) convertMapping(in *ast.MappingNode, out *node) {
	out.kind = mapping
	if in.IsFlowStyle && in.End != nil {
		out.end = placeOf(in.End)
	}
	var merged []*node
	for _, pair := range in.Values {
		value := r.convert(pair.Value)
		if pair.Key.IsMergeKey() {
			merged = append(merged, value.elements()...)
			continue
		}
		out.keys = append(out.keys, r.convert(pair.Key))
		out.add(value)
	}
	if len(out.keys) > 0 && !in.IsFlowStyle {
		out.at = out.keys[0].at
	}
	for _, base := range merged {
		if r.merged += len(base.keys) * (len(out.keys) + 1); base.kind != mapping || r.merged > maxValues {
			r.fail(base, "<< needs the alias of a short section of keys")
			continue
		}
		for i, key := range base.keys {
			if out.index(key.text) < 0 {
				inherited := *base.items[i]
				out.keys = append(out.keys, key)
				out.add(&inherited)
			}
		}
	}
}
