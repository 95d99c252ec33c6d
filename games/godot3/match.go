package godot3

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	wire "snaprelay/games/godot3/internal/godot3wire"
)

// longestID bounds an id that is text, and the path of a node that has state.
const longestID = 512

// ident is an id or a key. A number is the same id as its decimal text, which is how nodes get their names.
type ident struct {
	number int64
	text   string
	isText bool
}

func identOfText(text string) ident {
	if text != "" && (text[0] == '-' || text[0] >= '0' && text[0] <= '9') {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && len(strconv.AppendInt(make([]byte, 0, 20), n, 10)) == len(text) {
			return ident{number: n}
		}
	}
	return ident{text: text, isText: true}
}

func canIdentify(v wire.Variant) bool {
	switch t := v.Type(); t {
	case wire.Real: // ids that have been through JSON
		return v.Real() == math.Trunc(v.Real()) && math.Abs(v.Real()) <= 1<<53
	default:
		return t == wire.Int || t == wire.String && v.Len() <= longestID
	}
}

func identOf(v wire.Variant) ident {
	switch v.Type() {
	case wire.Int:
		return ident{number: v.Int()}
	case wire.Real:
		return ident{number: int64(v.Real())}
	default:
		return identOfText(string(v.Text()))
	}
}

// place is a value to which a pattern gives a meaning.
type place struct {
	word word
	wire.Variant
}

// places are in the order of their bytes.
type places []place

func (ps places) find(wanted ...word) (wire.Variant, bool) {
	for _, p := range ps {
		if slices.Contains(wanted, p.word) {
			return p.Variant, true
		}
	}
	return wire.Variant{}, false
}

var motionTypes = [...][]wire.Type{
	wordTransform: {wire.Transform, wire.Transform2D},
	wordPosition:  {wire.Vector3, wire.Vector2},
	wordRotation:  {wire.Quat, wire.Basis, wire.Vector3, wire.Real, wire.Int},
	wordVelocity:  {wire.Vector3, wire.Vector2},
	wordSpin:      {wire.Vector3, wire.Real, wire.Int},
}

// matchList appends the places of some values. It does not look into rows.
func (ps *places) matchList(patterns []*pattern, values wire.List) error {
	for i, p := range patterns {
		v, ok := values.Next()
		if !ok {
			if slices.ContainsFunc(patterns[i:], func(p *pattern) bool { return p.word != wordAny || p.items != nil }) {
				return fmt.Errorf("the list that ends at byte %d has %d values, and the config has %d", values.Offset(), i, len(patterns))
			}
			break
		}
		if err := ps.match(p, v); err != nil {
			return err
		}
	}
	return nil
}

func (ps *places) match(p *pattern, v wire.Variant) error {
	t := v.Type()
	switch {
	case p.pooled && t == wire.PoolIntArray:
	case p.container != wire.Nil && t != p.container:
		return fmt.Errorf("the value at byte %d has type %v, and the config has %v", v.Offset, t, p.container)
	case p.word == wordAny && p.container == wire.Array:
		return ps.matchList(p.items, v.Items())
	case p.word == wordAny && p.container == wire.Dictionary:
		return ps.matchEntries(p, v)
	case p.word == wordAny:
		return nil
	case p.word <= wordOwn && !canIdentify(v):
		return fmt.Errorf("%v at byte %d has type %v, and must be a whole number or a String of at most %d bytes", p.word, v.Offset, t, longestID)
	case p.word.isMotion() && !slices.Contains(motionTypes[p.word], t):
		return fmt.Errorf("%v at byte %d has type %v, and must be one of %v", p.word, v.Offset, t, motionTypes[p.word])
	}
	*ps = append(*ps, place{p.word, v})
	return nil
}

func (ps *places) matchEntries(p *pattern, dictionary wire.Variant) error {
	var found [longestText / 4]bool // an entry takes four characters or more to write
	for entries := dictionary.Items(); len(entries.Bytes()) > 0; {
		key, _ := entries.Next()
		value, _ := entries.Next()
		if !canIdentify(key) {
			continue
		}
		if i := slices.Index(p.keys, identOf(key)); i >= 0 && !found[i] {
			found[i] = true
			if err := ps.match(p.items[i], value); err != nil {
				return err
			}
		}
	}
	if i := slices.Index(found[:len(p.keys)], false); i >= 0 {
		return fmt.Errorf("the Dictionary at byte %d lacks key %d of the %d in the config", dictionary.Offset, i+1, len(p.keys))
	}
	return nil
}

// span is a run of values within a message, and the places in it.
type span struct {
	bytes  []byte
	offset int
	places places
}

// nextRow takes a row off the contents of a container. Its places are appended to ps.
func (ps *places) nextRow(rows *pattern, contents *wire.List) (span, error) {
	before, first := *contents, len(*ps)
	for _, p := range rows.items {
		v, ok := contents.Next()
		if !ok {
			return span{}, fmt.Errorf("the row at byte %d is cut short", before.Offset())
		}
		if err := ps.match(p, v); err != nil {
			return span{}, err
		}
	}
	return span{before.Bytes()[:contents.Offset()-before.Offset()], before.Offset(), (*ps)[first:]}, nil
}

// rewrite appends the span, with what replace appends for each place.
func (s span) rewrite(dst []byte, replace func([]byte, place) []byte) []byte {
	copied := 0
	for _, p := range s.places {
		dst = replace(append(dst, s.bytes[copied:p.Offset-s.offset]...), p)
		copied = p.End() - s.offset
	}
	return append(dst, s.bytes[copied:]...)
}
