//go:build !js

package godot4

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"snaprelay/games/draft"
)

var (
	integral  = []string{"int", "Vector2i", "Rect2i", "Vector3i", "Vector4i", "RID", "Object", "PackedInt32Array", "PackedInt64Array"}
	eightWide = []string{"RID", "Object", "PackedInt64Array", "PackedFloat64Array"}
)

// spellPacked writes a run of properties or arguments. From one that cannot be read, the rest is in hex.
func spellPacked(data []byte) string {
	var values []string
	for len(data) > 0 {
		r := reader{rest: data}
		if r.skipPacked(); r.failed {
			values = append(values, fmt.Sprintf("%x", data))
			break
		}
		switch value := data[:r.offset]; value[0] & packedTypeMask {
		case typeBool:
			values = append(values, strconv.FormatBool(value[0]>>7 != 0))
		case typeInt:
			values = append(values, draft.Ints(value[1:], len(value)-1))
		default:
			values = append(values, spellVariant(value))
		}
		data = r.rest
	}
	return strings.Join(values, ", ")
}

// spellVariant writes one value that skipVariant has passed.
func spellVariant(value []byte) string {
	header, body := le.Uint32(value), value[4:]
	kind := header & 0xff
	name, size, numbers := typeNames[kind], 4, draft.Floats
	if words[kind].doubles && header&wideFlag != 0 || slices.Contains(eightWide, name) {
		size = 8
	}
	if slices.Contains(integral, name) {
		numbers = draft.Ints
	}
	switch kind {
	case 0:
		return name
	case typeBool:
		return strconv.FormatBool(le.Uint32(body) != 0)
	case typeInt, typeFloat:
		return numbers(body, size)
	case typeString, typeStringName:
		return draft.Strings(body)
	case typeArray:
		return "[" + spellItems(header, body, false) + "]"
	case typeDictionary:
		return "{" + spellItems(header, body, true) + "}"
	case typeNodePath:
		const counts = 12
		return name + "(" + draft.Strings(body[counts:]) + ")"
	case typeSignal:
		return name + "(" + draft.Strings(body[:len(body)-8]) + ")"
	case typeStrings:
		return name + "(" + draft.Strings(body[4:]) + ")"
	case typeBytes:
		return fmt.Sprintf("%s(%x)", name, body[4:][:le.Uint32(body)])
	}
	if kind > typeBytes {
		body = body[4:]
	}
	return name + "(" + numbers(body, size) + ")"
}

func spellItems(header uint32, body []byte, pairs bool) string {
	r := reader{rest: body}
	if r.skipElementType(header >> 16); pairs {
		r.skipElementType(header >> 18)
	}
	r.count()
	var s strings.Builder
	for i := 0; len(r.rest) > 0; i++ {
		if pairs && i%2 == 1 {
			s.WriteString(": ")
		} else if i > 0 {
			s.WriteString(", ")
		}
		start := r.offset
		r.skipVariant(0)
		s.WriteString(spellVariant(body[start:r.offset]))
	}
	return s.String()
}
