package godot3

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	wire "snaprelay/games/godot3/internal/godot3wire"
)

// word says what a value means.
type word uint8

const (
	wordAny word = iota
	wordID
	wordPeer
	wordOwn
	wordStamp
	wordTransform
	wordPosition
	wordRotation
	wordVelocity
	wordSpin
	wordRows // not written: it marks [row, ...] and {key: row, ...}
)

var words = []string{"_", "id", "peer", "own", "stamp", "transform", "position", "rotation", "velocity", "spin"}

func (w word) String() string {
	if w == wordRows {
		return "rows"
	}
	return words[w]
}

func (w word) isMotion() bool { return w >= wordTransform && w <= wordSpin }

// pattern is the shape of one value: a word, or a container of patterns.
type pattern struct {
	word      word
	container wire.Type  // Array, Dictionary, or Nil for a plain word
	items     []*pattern // of rows: the row, after its key if it has one
	keys      []ident    // of a Dictionary that is not rows, one for each item
	pooled    bool       // a PoolIntArray may stand for these rows
}

// count returns how often some words occur in patterns, not looking into rows.
func count(patterns []*pattern, wanted ...word) (n int) {
	for _, p := range patterns {
		if slices.Contains(wanted, p.word) {
			n++
		}
		if p.word != wordRows {
			n += count(p.items, wanted...)
		}
	}
	return n
}

// rowsIn returns the first pattern of rows, or nil.
func rowsIn(patterns []*pattern) *pattern {
	for _, p := range patterns {
		if p.word == wordRows {
			return p
		}
		if rows := rowsIn(p.items); rows != nil {
			return rows
		}
	}
	return nil
}

// withoutRows returns a copy of patterns that takes any value in place of the rows.
func withoutRows(patterns []*pattern) (copies []*pattern) {
	for _, p := range patterns {
		if p.word == wordRows {
			copies = append(copies, &pattern{word: wordRows})
		} else {
			copies = append(copies, &pattern{p.word, p.container, withoutRows(p.items), p.keys, false})
		}
	}
	return copies
}

var (
	tokenSyntax = regexp.MustCompile(`"[^"]*"|'[^']*'|\.\.\.|-?[\pL\pN_/]+|\S`)
	nameSyntax  = regexp.MustCompile(`^[\pL_][\pL\pN_/]*$`)
)

// parser reads a call or an assignment. Its first error sticks, and ends the input.
type parser struct {
	tokens []string
	err    error
}

func parseSignature(text string, command wire.Command) (name string, args []*pattern, err error) {
	p := parser{tokens: tokenSyntax.FindAllString(text, -1)}
	if name = p.peek(); !nameSyntax.MatchString(name) {
		p.fail("a name")
	}
	p.accept(name)
	if command == wire.Set {
		p.expect("=")
		args = []*pattern{p.value(0)}
	} else {
		p.expect("(")
		for p.more(len(args), ")") {
			args = append(args, p.value(0))
		}
	}
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return name, args, p.err
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) stop(err error) {
	if p.err == nil {
		p.err, p.tokens = err, nil
	}
}

func (p *parser) fail(expected string) {
	if found := p.peek(); found == "" {
		p.stop(fmt.Errorf("expected %s at the end", expected))
	} else {
		p.stop(fmt.Errorf("expected %s, found %q", expected, found))
	}
}

func (p *parser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail(fmt.Sprintf("%q", token))
	}
}

// more reports whether a list that has had some items has another.
func (p *parser) more(had int, closer string) bool {
	if p.accept(closer) {
		return false
	}
	if had > 0 && !p.accept(",") {
		p.fail(fmt.Sprintf("a comma or %q", closer))
	}
	return p.err == nil
}

func (p *parser) value(depth int) *pattern {
	switch w := slices.Index(words, p.peek()); {
	case depth >= wire.MaxDepth:
		p.stop(errors.New("is nested too deeply"))
	case p.accept("["):
		return p.array(depth + 1)
	case p.accept("{"):
		return p.dictionary(depth + 1)
	case w >= 0:
		p.accept(words[w])
		return &pattern{word: word(w)}
	default:
		p.fail(strings.Join(words[1:], ", ") + " or _")
	}
	return &pattern{}
}

func (p *parser) array(depth int) *pattern {
	array := &pattern{container: wire.Array}
	for p.more(len(array.items), "]") {
		if len(array.items) == 1 && p.accept("...") {
			p.expect("]")
			array.word = wordRows
			break
		}
		array.items = append(array.items, p.value(depth))
	}
	return array
}

func (p *parser) dictionary(depth int) *pattern {
	dictionary := &pattern{container: wire.Dictionary}
	if slices.Contains(words[:wordOwn], p.peek()) {
		key := p.value(depth)
		p.expect(":")
		dictionary.word, dictionary.items = wordRows, []*pattern{key, p.value(depth)}
		p.expect(",")
		p.expect("...")
		p.expect("}")
		return dictionary
	}
	for p.more(len(dictionary.items), "}") {
		key := p.key()
		if slices.Contains(dictionary.keys, key) {
			p.stop(errors.New("has a key twice"))
		}
		p.expect(":")
		dictionary.keys, dictionary.items = append(dictionary.keys, key), append(dictionary.items, p.value(depth))
	}
	return dictionary
}

func (p *parser) key() ident {
	token := p.peek()
	key := identOfText(token)
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		key = identOfText(token[1 : len(token)-1])
	} else if key.isText {
		p.fail("a key in quotes, a number, id or peer")
	}
	p.accept(token)
	return key
}
