package calls

import (
	"math"
	"slices"

	"snaprelay/games/internal/godot/variant"
)

// longestID bounds an id that is text, and the path of a node that has state.
const longestID = 512

// ident is an id or a key. A number is the same id as its decimal text, which is how nodes get their names.
type ident struct {
	number int64
	text   string
	isText bool
}

// decimal reads a text that is exactly how some number is written.
func decimal[T string | []byte](text T) (n int64, ok bool) {
	const mostDigits = 19
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > mostDigits || text[0] == '0' && (negative || len(text) > 1) {
		return 0, false
	}
	var size uint64
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return 0, false
		}
		size = 10*size + uint64(text[i]-'0')
	}
	if negative {
		return -int64(size), size <= 1<<63
	}
	return int64(size), size < 1<<63
}

func identOfText[T string | []byte](text T) ident {
	if n, ok := decimal(text); ok {
		return ident{number: n}
	}
	return ident{text: string(text), isText: true}
}

// hash is FNV-1a.
func hash[T string | []byte](text T) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return h
}

// digest stands for an ident where nothing may be allocated, and a collision costs only bytes.
type digest struct {
	value  uint64
	isText bool
}

func digestOfText[T string | []byte](text T) digest {
	if n, ok := decimal(text); ok {
		return digest{value: uint64(n)}
	}
	return digest{hash(text), true}
}

// place is a value, or an element of a packed array, to which a pattern gives a meaning.
type place struct {
	word  word
	kind  variant.Type
	width uint8 // of each number
	top   bool  // it is a stamp that is an argument by itself
	table uint8 // that a mark belongs to
	// The value's bytes, and where among them its numbers or its text begin.
	start, at, end int32
}

func placeOf(w word, v variant.Variant) place {
	return place{word: w, kind: v.Type(), width: uint8(v.Width()), start: int32(v.Offset), at: int32(v.Offset + v.Head()), end: int32(v.End())}
}

func (p *place) bytes(data []byte) []byte { return data[p.start:p.end] }

func (p *place) isText() bool { return p.kind == variant.String || p.kind == variant.StringName }

func (p *place) text(data []byte) []byte { return data[p.at:][:le.Uint32(data[p.at-4:])] }

func (p *place) number(data []byte, i int) float64 {
	field := data[int(p.at)+i*int(p.width):][:p.width]
	if p.kind.IsWhole() {
		return float64(variant.Signed(field))
	}
	return variant.Floating(field)
}

func (p *place) canIdentify(data []byte) bool {
	if p.kind == variant.Real { // ids that have been through JSON, or stand among floats
		x := p.number(data, 0)
		return x == math.Trunc(x) && math.Abs(x) <= 1<<53
	}
	return p.kind == variant.Int || p.isText() && len(p.text(data)) <= longestID
}

func (p *place) integer(data []byte) int64 {
	if p.kind == variant.Int {
		return variant.Signed(data[p.at:p.end])
	}
	return int64(p.number(data, 0))
}

// ident and digest are for a place that canIdentify.
func (p *place) ident(data []byte) ident {
	if p.isText() {
		return identOfText(p.text(data))
	}
	return ident{number: p.integer(data)}
}

func (p *place) digest(data []byte) digest {
	if p.isText() {
		return digestOfText(p.text(data))
	}
	return digest{value: uint64(p.integer(data))}
}

// places are in the order of their bytes.
type places []place

// find returns the first place with one of some words, or nil.
func (ps places) find(wanted ...word) *place {
	for i := range ps {
		if slices.Contains(wanted, ps[i].word) {
			return &ps[i]
		}
	}
	return nil
}
