package godot3wire

import "fmt"

// The limits on what is parsed.
const (
	MaxDepth = 32      // containers within containers
	MaxCount = 1 << 20 // elements of one container, unless they have a fixed size
)

// ParseList checks that data is a run of Variants, with nothing left over.
func ParseList(data []byte) (List, error) {
	w := walker{data: data}
	for w.err == nil && w.at < len(data) {
		w.variant(0)
	}
	if w.err != nil {
		return List{}, w.err
	}
	return List{data: data}, nil
}

// walker steps over encoded values. After its first error it reads zeroes and stays where it is.
type walker struct {
	data []byte
	at   int
	err  error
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
	if b := w.take(field, 4); b != nil {
		return le.Uint32(b)
	}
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
		w.variant(depth)
	}
}

func (w *walker) variant(depth int) {
	start := w.at
	tag := w.word("Variant")
	t, wide := Type(tag), tag&wideFlag != 0
	if t >= typeCount {
		w.fail(start, "Variant", "Godot 3 has no %v", t)
		return
	}
	name, size := types[t].name, types[t].size
	if depth >= MaxDepth && (t == Array || t == Dictionary || t == Object) {
		w.fail(start, name, "is nested more than %d deep", MaxDepth)
	}
	switch {
	case wide && (t == Int || t == Real || t == Object):
		w.take(name, 8)
	case t == String:
		w.pool(name, 1)
	case t == NodePath:
		w.nodePath()
	case t == Object:
		w.object(depth)
	case t == Dictionary:
		w.variants(2*w.count(name), depth+1)
	case t == Array:
		w.variants(w.count(name), depth+1)
	case t == PoolStringArray:
		w.strings(name, w.count(name))
	case t >= PoolByteArray:
		w.pool(name, size)
	default:
		w.take(name, uint64(size))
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
