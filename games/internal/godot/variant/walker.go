package variant

import "fmt"

// The limits on what is parsed.
const (
	MaxDepth = 32      // containers within containers
	MaxCount = 1 << 20 // elements of one container, unless they have a fixed size

	// skimDepth also bounds how often a value is skimmed in vain, once for each container around it.
	skimDepth = 6
)

// ToTheEnd is the count of a list that goes on as far as its bytes do.
const ToTheEnd = -1

// Parse checks a run of Variants that starts at some offset. What follows them is not looked at.
// With an error, the list has those before the damaged one.
func (d Dialect) Parse(data []byte, at, count int, form Form) (List, error) {
	w, sound, found := walker{data: data, at: at, dialect: d}, at, int32(0)
	if form == Bare {
		sound, count = len(data), 0
	}
	for ; count > 0 || count < 0 && w.at < len(data); count-- {
		if form == Compact && w.at < len(data) && compactSize(data[w.at]) > 0 {
			w.take("Variant", uint64(compactSize(data[w.at])))
		} else {
			w.variants(1, 0)
		}
		if w.err != nil {
			break
		}
		sound, found = w.at, found+1
	}
	return List{data[at:sound], at, found, d, form}, w.err
}

// walker steps over encoded values. After its first error it reads zeroes and stays where it is.
type walker struct {
	data    []byte
	at      int
	err     error
	dialect Dialect
}

func (w *walker) fail(offset int, field, format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf("%s at byte %d: %s", field, offset, fmt.Sprintf(format, args...))
	}
}

// take returns the next bytes, or nil.
func (w *walker) take(field string, n uint64) []byte {
	if left := len(w.data) - w.at; n > uint64(left) {
		w.fail(w.at, field, "needs %d bytes, and %d are left", n, left)
	}
	if w.err != nil {
		return nil
	}
	w.at += int(n)
	return w.data[w.at-int(n) : w.at]
}

func (w *walker) word(field string) uint32 {
	if rest := w.data[w.at:]; len(rest) >= 4 && w.err == nil {
		w.at += 4
		return le.Uint32(rest)
	}
	w.take(field, 4)
	return 0
}

func (w *walker) count(field string) int {
	n := w.word(field) & countMask
	if n > MaxCount {
		w.fail(w.at-4, field, "has %d elements; the limit is %d", n, MaxCount)
		return 0
	}
	return int(n)
}

// pool steps over a count and that many elements of one size, with their padding. It returns the count.
func (w *walker) pool(field string, size int) uint32 {
	n := w.word(field)
	w.take(field, (uint64(n)*uint64(size)+3)&^3)
	return n
}

func (w *walker) strings(field string, n int) {
	for ; n > 0 && w.err == nil; n-- {
		w.pool(field, 1)
	}
}

func (w *walker) variants(n, depth int) {
	for ; n > 0 && w.err == nil; n-- {
		if w.at, n = dialects[w.dialect].skim(w.data, w.at, n, depth); n > 0 {
			w.variant(depth)
		}
	}
}

// skim steps quickly over up to n values of the common types. It stops before one that is, or holds, anything else or a mistake.
func (d *dialect) skim(data []byte, at, n, depth int) (end, left int) {
	for ; n > 0 && len(data)-at >= TagBytes; n-- {
		tag := le.Uint32(data[at:])
		next, t := at+int(d.fixed[uint8(tag)]), d.types[uint8(tag)]
		switch {
		case next > at && tag < wideFlag:
		case len(data)-at < ContainerBytes:
			return at, n
		case tag&wideFlag != 0 && (t == Int || t == Real):
			next += 4
		default:
			count := le.Uint32(data[at+TagBytes:])
			if tag >= wideFlag || count > MaxCount {
				return at, n
			}
			switch next = at + ContainerBytes; {
			case t == String || t == StringName:
				next += (int(count) + 3) &^ 3
			case t != Array && t != Dictionary || depth >= skimDepth:
				return at, n
			default:
				if t == Dictionary {
					count *= 2
				}
				if next, left = d.skim(data, next, int(count), depth+1); left > 0 {
					return at, n
				}
			}
		}
		if next > len(data) {
			break
		}
		at = next
	}
	return at, n
}

func (w *walker) variant(depth int) {
	start, d := w.at, &dialects[w.dialect]
	tag := w.word("Variant")
	t, wide := d.types[uint8(tag)], tag&wideFlag != 0
	if t == unknown {
		w.fail(start, "Variant", "%v has no type %d", w.dialect, uint8(tag))
		return
	}
	name, size := d.names[t], int(shapes[t].numbers*shapes[t].width)
	if depth >= MaxDepth && (t == Array || t == Dictionary || t == Object) {
		w.fail(start, name, "is nested more than %d deep", MaxDepth)
	}
	if wide && w.dialect.widens(t) {
		size *= 2
	}
	switch {
	case t == Array:
		w.elementTypes(t, tag)
		w.variants(w.count(name), depth+1)
	case t == Dictionary:
		w.elementTypes(t, tag)
		w.variants(2*w.count(name), depth+1)
	case t == String || t == StringName:
		w.pool(name, 1)
	case t == NodePath:
		w.nodePath()
	case t == Object && wide:
		w.take(name, 8)
	case t == Object:
		w.object(depth)
	case t == Signal:
		w.pool(name, 1)
		w.take(name, 8)
	case t == StringArray:
		w.strings(name, w.count(name))
	case t.IsPacked():
		w.pool(name, size)
	case t != RID || w.dialect == Godot4:
		w.take(name, uint64(size))
	}
}

// elementTypes steps over what a typed container of Godot 4 says of its contents: each a built-in type, a class or a script.
func (w *walker) elementTypes(container Type, tag uint32) {
	const field, builtIn = "element type", 1
	kinds := tag >> 16 & 15
	if container == Array {
		kinds &= 3
	}
	for ; kinds != 0 && w.dialect == Godot4; kinds >>= 2 {
		if kinds&3 == builtIn {
			w.word(field)
		} else if kinds&3 != 0 {
			w.pool(field, 1)
		}
	}
}

func (w *walker) nodePath() {
	const field, hasProperty = "NodePath", 2
	names := w.count(field) + w.count(field)
	if w.word(field)&hasProperty != 0 {
		names++
	}
	w.strings(field, names)
}

// object steps over a class name and, unless that is empty, the properties.
func (w *walker) object(depth int) {
	const field = "Object"
	if w.pool(field, 1) == 0 {
		return
	}
	for n := w.count(field); n > 0 && w.err == nil; n-- {
		w.pool(field, 1)
		w.variant(depth + 1)
	}
}
