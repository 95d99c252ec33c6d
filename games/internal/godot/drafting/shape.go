package drafting

import (
	"regexp"
	"slices"
	"strings"

	"snaprelay/games/internal/evidence"
	"snaprelay/games/internal/godot/variant"
)

const (
	maxFields = 32 // of an Array or Dictionary that is taken apart
	maxTables = 16
	maxDepth  = 5
)

// plainKey matches the keys that a rule can spell.
var plainKey = regexp.MustCompile(`^[\pL\pN_ .-]{1,40}$`)

// shape is one place in the arguments of a call.
type shape struct {
	kind   variant.Type // Nil if it varies
	label  string       // its key, in a Dictionary
	word   string       // what it means, if that is known
	column int          // of its first number in its table, or -1
	seen   []value      // until the table's id has been chosen

	fields []*shape // of a container that always has them
	rows   *table   // of a container with a row for each object. A Dictionary may have both
}

// table is a kind of row. A call's arguments are one too, which holds the others.
type table struct {
	key    *shape   // in a Dictionary
	items  []*shape // of a row: more than one where rows lie flat in a list
	leaves []*shape
	width  int    // in numbers
	id     *shape // nil if the rows have none
	name   string

	inner []*table // of the arguments' table
	isRow bool
	// single says that each call is known to be about one object, so that a short list is a record and not rows.
	single bool

	lines []line // in the message that was last read
	watch
}

// shapeLists finds the shapes at the first places of some lists.
func (t *table) shapeLists(lists [][]value, count, depth int) []*shape {
	shapes := make([]*shape, count)
	for i := range shapes {
		column := make([]value, len(lists))
		for j, list := range lists {
			column[j] = list[i]
		}
		shapes[i] = t.shapeOf(column, "", depth)
	}
	return shapes
}

// shapeOf finds what the values that were seen at one place have in common.
func (t *table) shapeOf(values []value, label string, depth int) *shape {
	s := &shape{kind: commonKind(values), label: label, column: -1}
	switch numbers := s.kind.Numbers(); {
	case depth > maxDepth:
	case s.kind == variant.Dictionary:
		t.openDictionary(s, values, depth+1)
	case isList(s.kind):
		t.openList(s, values, depth+1)
	default:
		if (MayBeMotion(s.kind) || s.kind == variant.Int && !t.isRow) && t.width+numbers <= evidence.MostColumns {
			s.column, t.width = t.width, t.width+numbers
		}
		s.seen, t.leaves = values, append(t.leaves, s)
	}
	return s
}

func (t *table) mayHoldRows() bool { return !t.isRow && len(t.inner) < maxTables }

func (t *table) addRows(holder *shape) *table {
	holder.rows = &table{isRow: true, name: holder.label}
	t.inner = append(t.inner, holder.rows)
	return holder.rows
}

func (t *table) openList(s *shape, values []value, depth int) {
	lists := make([][]value, len(values))
	for i, v := range values {
		lists[i] = v.items()
	}
	shortest := len(slices.MinFunc(lists, func(a, b []value) int { return len(a) - len(b) }))
	if stride := t.strideOf(s.kind, lists); stride > 0 {
		var rows [][]value
		for _, list := range lists {
			rows = slices.AppendSeq(rows, slices.Chunk(list, stride))
		}
		inner := t.addRows(s)
		inner.items = inner.shapeLists(rows, stride, depth)
		inner.id = inner.firstLeaf(namesRows)
	} else if s.kind == variant.Array && shortest <= maxFields {
		s.fields = t.shapeLists(lists, shortest, depth)
	}
}

func (t *table) openDictionary(s *shape, values []value, depth int) {
	var labels []string
	var keys, items []value
	byLabel := map[string][]value{}
	for _, v := range values {
		for key, item := range v.entries() {
			label := labelOf(key)
			if byLabel[label] == nil {
				labels = append(labels, label)
			}
			byLabel[label], keys, items = append(byLabel[label], item), append(keys, key), append(items, item)
		}
	}
	isRow := map[string]bool{}
	if t.mayHoldRows() {
		isRow = t.rowLabels(labels, byLabel)
	}
	for _, label := range labels {
		if !isRow[label] && len(byLabel[label]) == len(values) && len(s.fields) < maxFields && plainKey.MatchString(strings.Trim(label, `"`)) {
			s.fields = append(s.fields, t.shapeOf(byLabel[label], label, depth))
		}
	}
	var rows []value
	for i, key := range keys {
		if isRow[labelOf(key)] {
			rows = append(rows, items[i])
		}
	}
	if len(rows) > 0 {
		inner := t.addRows(s)
		inner.key, inner.items = &shape{column: -1}, []*shape{inner.shapeOf(rows, "", depth)}
		inner.id = inner.key
	}
}

// labelOf returns a key as a rule writes it, or "" if it cannot be an id.
func labelOf(key value) string {
	id := key.id()
	if isText(key.kind()) && id != "" {
		return `"` + id + `"`
	}
	return id
}

// firstLeaf returns the first plain value whose samples pass a test, or nil.
func (t *table) firstLeaf(test func([]value) bool) *shape {
	if i := slices.IndexFunc(t.leaves, func(s *shape) bool { return test(s.seen) }); i >= 0 {
		return t.leaves[i]
	}
	return nil
}

// pattern writes shapes as a rule does.
func pattern(shapes []*shape) string {
	parts := make([]string, len(shapes))
	for i, s := range shapes {
		parts[i] = s.pattern()
	}
	return strings.Join(parts, ", ")
}

func (s *shape) pattern() string {
	hasRows := s.rows.meansSomething()
	switch {
	case s.word != "":
		return s.word
	case !s.meansSomething():
		return "_"
	case s.kind != variant.Dictionary && hasRows:
		return "[" + pattern(s.rows.items) + ", ...]"
	case s.kind != variant.Dictionary:
		return "[" + pattern(s.fields) + "]"
	}
	var entries []string
	for _, field := range s.fields {
		if hasRows || field.meansSomething() { // beside rows, a key that is not named would be taken for an id
			entries = append(entries, field.label+": "+field.pattern())
		}
	}
	if hasRows {
		entries = append(entries, s.rows.key.word+": "+pattern(s.rows.items), "...")
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (s *shape) meansSomething() bool {
	return s != nil && (s.word != "" || s.rows.meansSomething() || slices.ContainsFunc(s.fields, (*shape).meansSomething))
}

func (t *table) meansSomething() bool {
	return t != nil && (t.key.meansSomething() || slices.ContainsFunc(t.items, (*shape).meansSomething))
}
