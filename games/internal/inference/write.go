package inference

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"snaprelay/games/outline"
)

// ByteOrder returns the key for the format's byte order.
func (f *Format) ByteOrder() string {
	if f.BigEndian {
		return "byte_order: big"
	}
	return "byte_order: little"
}

// Lists returns the header, the record and the trailer in lines of YAML, with the evidence in comments.
func (f *Format) Lists() (lines []string) {
	for _, sentence := range f.Evidence {
		lines = append(lines, "# "+sentence)
	}
	lines = appendList(lines, "header", f.Header, f.HeaderSize)
	lines = appendList(lines, "record", f.Record, f.Stride)
	return appendList(lines, "trailer", nil, f.TrailerSize)
}

func appendList(lines []string, key string, fields []Field, size int) []string {
	if size == 0 {
		return lines
	}
	lines = append(lines, fmt.Sprintf("%s: # %d B", key, size))
	at, named := 0, map[string]bool{}
	for _, f := range fields {
		name := cmp.Or(f.Role, "number")
		if f.Equals != nil {
			name = "type"
		}
		if named[name] {
			name += "_" + bitName(f.At)
		}
		line := "  - {name: " + name + f.keys() + "}"
		if f.Why != "" {
			line += " # " + f.Why
		}
		lines, at, named[name] = append(appendExact(lines, at, f.At), line), f.End(), true
	}
	return appendExact(lines, at, 8*size)
}

// appendExact describes the bits between fields.
func appendExact(lines []string, at, end int) []string {
	for at < end {
		bits := min(8-at%8, end-at)
		kind := fmt.Sprintf("u%d", bits)
		if bits == 8 {
			bits = (end - at) / 8 * 8
			kind = fmt.Sprintf("bytes, count: %d", bits/8)
		}
		lines, at = append(lines, fmt.Sprintf("  - {name: exact_%s, type: %s}", bitName(at), kind)), at+bits
	}
	return lines
}

// bitName names a bit by its byte, and by its place in that unless it is the first.
func bitName(at int) string {
	if at%8 == 0 {
		return strconv.Itoa(at / 8)
	}
	return fmt.Sprintf("%d_%d", at/8, at%8)
}

func (f Field) keys() string {
	letters := [...]string{outline.Float: "f", outline.Unsigned: "u", outline.Signed: "i"}
	text := fmt.Sprintf(", type: %s%d", letters[f.Storage], f.Bits)
	if f.Count > 1 {
		text += fmt.Sprintf(", count: %d", f.Count)
	}
	if f.Equals != nil {
		text += fmt.Sprintf(", equals: %d", *f.Equals)
	}
	if f.Role != "" {
		text += ", role: " + f.Role
	}
	if f.Scale != 0 && f.Scale != 1 {
		text += ", scale: " + fraction(f.Scale)
	}
	if f.Offset != 0 {
		text += fmt.Sprintf(", offset: %.8g", f.Offset)
	}
	if f.Turn == 2*math.Pi {
		text += ", turn: radians"
	} else if f.Turn != 0 {
		text += fmt.Sprintf(", turn: %.10g", f.Turn)
	}
	return text
}

func fraction(x float64) string {
	if x < 1 {
		return fmt.Sprintf("1/%.8g", 1/x)
	}
	return fmt.Sprintf("%.8g", x)
}

// Units returns the key for the game's units in lines of YAML, and says what to set where they are not known.
func (w World) Units() []string {
	lines := []string{"# " + w.Why + "."}
	switch {
	case w.Known:
	case w.Integers:
		lines = append(lines, "# The position's scale is a guess that errs toward keeping every step. Set it to the metres in one step,",
			"# and the tolerance of 1mm may then round steps that are smaller.")
	default:
		lines = append(lines, fmt.Sprintf("# Set units_per_metre to the game's own. As it stands, the tolerance of 1mm is %g units.", w.UnitsPerMetre/1000))
	}
	return append(lines, fmt.Sprintf("units_per_metre: %.6g", w.UnitsPerMetre))
}

// Keys is Units, with up and gravity if things fall.
func (w World) Keys() []string {
	lines := w.Units()
	if w.Up != "" {
		lines = append(lines, "up: "+w.Up, fmt.Sprintf("gravity: %.4g", w.Gravity))
	}
	return lines
}
