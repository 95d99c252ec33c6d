package calls

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

// pattern is the shape of one value: a word, or a container of patterns.
type pattern struct {
	word      word
	group     string       // of id/NAME
	container variant.Type // Array, Dictionary, or Nil for a plain word
	items     []*pattern   // those that are not rows
	keys      []ident      // of a Dictionary, one for each item
	table     *table       // nil unless the container has rows
}

// table is the rows of one container.
type table struct {
	index     int // among those of its rule
	container variant.Type
	row       []*pattern // of a Dictionary, the key and the value
	words     tally
	kind      entityKind
}

// onlyIDs reports whether the table can give its ids to others.
func (t *table) onlyIDs() bool {
	return t.container == variant.Array && len(t.row) == 1 && t.row[0].word.isID()
}

// takesIDs reports whether the table can be given them.
func (t *table) takesIDs() bool { return t.container == variant.Array && t.words.ids() == 0 }

// elements returns how many of its container's elements or entries a row takes.
func (t *table) elements() int {
	if t.container == variant.Dictionary {
		return 1
	}
	return len(t.row)
}

var (
	tokenSyntax = regexp.MustCompile(`"[^"]*"|'[^']*'|\.\.\.|-?[\pL\pN_/]+|\S`)
	nameSyntax  = regexp.MustCompile(`^[\pL_][\pL\pN_/]*$`)
)

// signature is a call or an assignment, as a rule writes it.
type signature struct {
	name   string // in Godot 3
	method uint16 // in Godot 4
	args   []*pattern
	tables []*table
	// extended says that it uses something that version 1 of frames cannot rebuild.
	extended bool
}

// parser reads a signature. Its first error sticks, and ends the input.
type parser struct {
	signature
	tokens []string
	err    error
}

func parseSignature(d variant.Dialect, text string, command rpc.Command) (signature, error) {
	p := parser{tokens: tokenSyntax.FindAllString(text, -1)}
	if d == variant.Godot4 {
		p.number()
	} else if p.name = p.peek(); !nameSyntax.MatchString(p.name) || !p.accept(p.name) {
		p.fail("a name")
	}
	if command == rpc.Set {
		p.expect("=")
		p.args = []*pattern{p.value(0)}
	} else {
		p.expect("(")
		for p.more(len(p.args), ")") {
			p.args = append(p.args, p.value(0))
		}
	}
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return p.signature, p.err
}

func (p *parser) number() {
	p.accept("#")
	n, err := strconv.ParseUint(p.peek(), 10, 16)
	if nameSyntax.MatchString(p.peek()) {
		p.stop(fmt.Errorf("cannot use the name %s, since Godot 4 sends a method as a number, as in #3(position); relay inspect "+
			"shows it, and it is the method's place among the script's @rpc methods in alphabetical order, from 0", p.peek()))
	} else if err != nil {
		p.fail("a method's number, from #0 to #65535")
	}
	p.accept(p.peek())
	p.method, p.extended = uint16(n), true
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
	switch w, group := p.word(); {
	case depth >= variant.MaxDepth:
		p.stop(errors.New("is nested too deeply"))
	case p.accept("["):
		return p.array(depth + 1)
	case p.accept("{"):
		return p.dictionary(depth + 1)
	case w < wordRows:
		p.accept(p.peek())
		p.extended = p.extended || w > wordSpin || group != ""
		return &pattern{word: w, group: group}
	default:
		p.fail(strings.Join(words[1:], ", ") + " or _")
	}
	return &pattern{}
}

// word returns what the next token is, or wordRows if it is no word.
func (p *parser) word() (w word, group string) {
	name, group, tied := strings.Cut(p.peek(), "/")
	i := slices.Index(words, name)
	if i < 0 || tied && (group == "" || word(i) < wordID || word(i) > wordOwn) {
		return wordRows, ""
	}
	return word(i), group
}

// rows gives a container its table. before is how many tables there were when the row began.
func (p *parser) rows(container *pattern, row []*pattern, before int) {
	if len(p.tables) > before {
		p.stop(errors.New(`has "..." within a row; write _ for a row's own list`))
	}
	container.table = &table{index: len(p.tables), container: container.container, row: row}
	container.table.words.add(row...)
	p.tables = append(p.tables, container.table)
}

func (p *parser) array(depth int) *pattern {
	array, before := &pattern{container: variant.Array}, len(p.tables)
	for p.more(len(array.items), "]") {
		if len(array.items) > 0 && p.accept("...") {
			p.expect("]")
			p.rows(array, array.items, before)
			array.items, p.extended = nil, p.extended || len(array.items) > 1
			break
		}
		array.items = append(array.items, p.value(depth))
	}
	return array
}

func (p *parser) dictionary(depth int) *pattern {
	dictionary := &pattern{container: variant.Dictionary}
	for had := 0; p.more(had, "}"); had++ {
		if w, _ := p.word(); w < wordOwn {
			p.entries(dictionary, depth)
			continue
		}
		key := p.key()
		if slices.Contains(dictionary.keys, key) {
			p.stop(errors.New("has a key twice"))
		}
		p.expect(":")
		dictionary.keys, dictionary.items = append(dictionary.keys, key), append(dictionary.items, p.value(depth))
	}
	p.extended = p.extended || dictionary.table != nil && len(dictionary.keys) > 0
	return dictionary
}

// entries reads the rows of a Dictionary.
func (p *parser) entries(dictionary *pattern, depth int) {
	if dictionary.table != nil {
		p.stop(errors.New("has two kinds of row in one Dictionary"))
	}
	before, key := len(p.tables), p.value(depth)
	p.expect(":")
	p.rows(dictionary, []*pattern{key, p.value(depth)}, before)
	p.expect(",")
	p.expect("...")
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
