package keys

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest YAML file.
const MaxFileBytes = 256 << 10

const (
	maxTextBytes = 256 // one key or value
	maxTokens    = 40_000
	maxDepth     = 32
	maxValues    = 50_000 // with aliases expanded
)

var plainSpace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

var bareIPv6 = regexp.MustCompile(`: +\[[\da-fA-F.]*:[\da-fA-F:.]*\]:\d`)

// readTree turns a file into nodes. It returns nil when the file cannot be read any further.
func readTree(source string, data []byte, found *report) *Node {
	root := &Node{source: source, report: found}
	refuse := func(line int, format string, args ...any) *Node {
		root.line = line
		root.Fail(format, args...)
		return nil
	}
	if len(data) > MaxFileBytes {
		return refuse(0, "the file is larger than %s", humanize.IBytes(MaxFileBytes))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || strings.ContainsRune(string(decoded), 0) {
		return refuse(0, "the file is not text; save it as UTF-8")
	}
	text := plainSpace.Replace(string(decoded))
	tokens := lexer.Tokenize(text)
	if at, why := firstUnparsable(tokens); at != nil {
		return refuse(at.Position.Line, "%s", why)
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if Syntax, ok := errors.AsType[yaml.Error](err); ok && Syntax.GetToken() != nil {
		line := Syntax.GetToken().Position.Line
		if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) && bareIPv6.MatchString(lines[line-1]) {
			return refuse(line, `not valid YAML: an IPv6 address with a port needs quotes, as in "[::1]:7777"`)
		}
		return refuse(line, "not valid YAML: %s", explainSyntax(Syntax))
	} else if err != nil {
		return refuse(0, "not valid YAML: %q", err)
	}

	b := builder{anchors: map[string]*Node{}}
	filled := false
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if filled {
			return refuse(lineOf(doc.Body), "a second YAML document starts here; a config is one document")
		}
		root.line, filled = lineOf(doc.Body), true
		b.fill(root, doc.Body)
	}
	if b.broken {
		return nil
	}
	return root
}

func explainSyntax(err yaml.Error) string {
	said := strings.Join(strings.Fields(err.GetMessage()), " ")
	switch {
	case strings.Contains(err.GetToken().Origin, "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(said, "in this context"), strings.Contains(said, "non-map value"):
		return said + "; check the indentation, and that a space follows each colon"
	}
	return Printable(said)
}

// firstUnparsable finds input on which the parser would spend quadratic time
// and memory, and tags, some of which make it panic.
func firstUnparsable(tokens token.Tokens) (*token.Token, string) {
	var brackets int
	var indents []int
	for i, t := range tokens {
		switch {
		case i == maxTokens:
			return t, fmt.Sprintf("the file holds more than %d keys, values and marks", maxTokens)
		case t.Type == token.CommentType:
		case t.Type == token.TagType:
			return t, "YAML tags are not supported; text that starts with ! needs quotes"
		case len(t.Value) > maxTextBytes:
			return t, "a key or value is longer than " + humanize.IBytes(maxTextBytes) + "; is a quote left open?"
		case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case brackets > 0:
		case t.Type == token.SequenceEntryType, t.Type == token.MappingKeyType, t.NextType() == token.MappingValueType:
			for len(indents) > 0 && indents[len(indents)-1] >= t.Position.Column {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, t.Position.Column)
		}
		if brackets+len(indents) > maxDepth {
			return t, "values are nested too deeply"
		}
	}
	return nil, ""
}

func lineOf(n ast.Node) int {
	if t := n.GetToken(); t != nil {
		return t.Position.Line
	}
	return 0
}

// builder copies the parser's tree into nodes, expanding aliases within a budget.
type builder struct {
	anchors map[string]*Node
	values  int
	broken  bool
}

func (b *builder) abandon(n *Node, format string, args ...any) {
	if !b.broken {
		n.Fail(format, args...)
	}
	b.broken = true
}

func (b *builder) spend(n *Node) bool {
	if b.values++; b.values > maxValues {
		b.abandon(n, "the file holds more than %d values once its aliases are expanded", maxValues)
	}
	return !b.broken
}

func (b *builder) fill(n *Node, from ast.Node) {
	if !b.spend(n) {
		return
	}
	switch v := from.(type) {
	case nil, *ast.NullNode:
	case *ast.AnchorNode:
		// Defined only once it is complete, so that no value can contain itself.
		name := v.Name.GetToken().Value
		delete(b.anchors, name)
		b.fill(n, v.Value)
		b.anchors[name] = n
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		if anchor := b.anchors[name]; anchor != nil {
			b.copy(n, anchor, 0)
		} else {
			b.abandon(n, "alias %q names no earlier anchor; a pattern that starts with * needs quotes", "*"+name)
		}
	case *ast.MappingNode:
		b.fillMap(n, v.Values)
	case *ast.MappingValueNode:
		b.fillMap(n, []*ast.MappingValueNode{v})
	case *ast.SequenceNode:
		n.kind = listNode
		for _, item := range v.Values {
			e := n.appendElement()
			if item != nil {
				e.line = lineOf(item)
			}
			b.fill(e, item)
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalarNode, strings.TrimSpace(v.Value.Value)
	default:
		n.kind, n.text = scalarNode, from.GetToken().Value
	}
}

func (b *builder) fillMap(n *Node, pairs []*ast.MappingValueNode) {
	n.kind = mapNode
	seen := map[string]*Node{}
	var merged []*Node
	for _, pair := range pairs {
		c := n.child(Fold(pair.Key.GetToken().Value))
		c.line = lineOf(pair.Key)
		b.fill(c, pair.Value)
		switch first := seen[c.name]; {
		case pair.Key.IsMergeKey():
			if c.kind == listNode {
				merged = append(merged, c.children...)
			} else {
				merged = append(merged, c)
			}
		case first != nil:
			c.Fail("duplicate key; the first is on line %d", first.line)
		default:
			seen[c.name], n.children = c, append(n.children, c)
		}
	}
	for _, base := range merged {
		if base.kind != mapNode {
			base.Fail("expected keys and values to merge, found %s", base.kind)
			continue
		}
		for _, inherited := range base.children {
			if seen[inherited.name] == nil {
				c := n.child(inherited.name)
				c.line = inherited.line
				b.copy(c, inherited, 0)
				seen[c.name], n.children = c, append(n.children, c)
			}
		}
	}
}

func (b *builder) copy(n, from *Node, depth int) {
	if depth > maxDepth {
		b.abandon(n, "aliases are nested too deeply")
	}
	n.kind, n.text = from.kind, from.text
	for _, original := range from.children {
		if !b.spend(n) {
			return
		}
		var c *Node
		if from.kind == listNode {
			c = n.appendElement()
		} else {
			c = n.child(original.name)
			n.children = append(n.children, c)
		}
		c.line = original.line
		b.copy(c, original, depth+1)
	}
}
