package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	maxRows      = 1 << 17
	maxNameBytes = 200
	otherRow     = "(others)"
)

func (r *Row) add(bytes int) {
	r.Messages++
	r.Bytes += int64(bytes)
	r.Largest = max(r.Largest, bytes)
}

// tally counts bytes by name. Names beyond maxRows share a row.
type tally map[string]*Row

func (t *tally) add(name string, bytes int) { t.row(name).add(bytes) }

func (t *tally) row(name string) *Row {
	if *t == nil {
		*t = tally{}
	}
	name = name[:min(len(name), maxNameBytes)]
	if (*t)[name] == nil && len(*t) >= maxRows {
		name = otherRow
	}
	row := (*t)[name]
	if row == nil {
		row = &Row{Name: strings.Clone(name)}
		(*t)[row.Name] = row
	}
	return row
}

// rows returns the largest first.
func (t tally) rows() []Row {
	var rows []Row
	for row := range maps.Values(t) {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return rows
}
