package protocol

import "maps"

// table is a map by reliable number that gives its memory back. A plain one stays as large
// as it ever was, which the other end could arrange on every channel in turn.
type table[T any] struct {
	items map[uint16]T
	peak  int
}

// keptEntries is how large a table may stay, so that ordinary loss causes no allocation.
const keptEntries = 16

func (t *table[T]) put(number uint16, item T) {
	if t.items == nil {
		t.items = map[uint16]T{}
	}
	t.items[number] = item
	t.peak = max(t.peak, len(t.items))
}

func (t *table[T]) remove(number uint16) {
	if delete(t.items, number); t.peak > keptEntries && len(t.items) < t.peak/4 {
		t.items, t.peak = maps.Collect(maps.All(t.items)), len(t.items)
	}
}
