package calls

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

// reach says how far a matcher looks into tables.
type reach uint8

const (
	intoRows  reach = iota
	pastRows        // rows are passed over
	intoBlank       // it is a record's envelope, in which a null may stand for a table
)

// matcher finds a rule's places in a message. What it holds is good until the next.
type matcher struct {
	data    []byte
	dialect variant.Dialect
	reach   reach

	places places // outside the rows, with the marks of the tables
	inRows places
	rows   []row // that match, in the order of their bytes
	tables []contents
	into   *places

	// misfit is why the first row that does not match fails to, and misfits how many do not.
	misfit  error
	misfits int
	quiet   bool // a failure needs no explaining
}

// errQuiet stands for an explanation that nobody would read.
var errQuiet = errors.New("does not match")

// match fails for the values outside the rows. A row that does not match is only left out, and counted.
func (m *matcher) match(data []byte, message *rpc.Message, r *rule, how reach) error {
	if err := message.ParseArgs(data); err != nil {
		return err
	}
	m.data, m.dialect, m.reach, m.into, m.misfit, m.misfits, m.quiet = data, message.Dialect, how, &m.places, nil, 0, false
	m.places, m.inRows, m.rows = m.places[:0], m.inRows[:0], m.rows[:0]
	m.tables = slices.Grow(m.tables[:0], len(r.tables))[:len(r.tables)]
	if err := m.list(r.args, message.Args, true); err != nil {
		return err
	}
	m.lendIDs()
	return nil
}

func (m *matcher) list(patterns []*pattern, values variant.List, top bool) error {
	for i, p := range patterns {
		v, ok := values.Next()
		if !ok {
			return m.endsEarly(patterns, i, values.Offset())
		}
		if err := m.value(p, v); err != nil {
			return err
		}
		if top && p.word == wordStamp {
			m.places[len(m.places)-1].top = true
		}
	}
	return nil
}

func (m *matcher) endsEarly(patterns []*pattern, found, end int) error {
	switch {
	case !slices.ContainsFunc(patterns[found:], func(p *pattern) bool { return p.word != wordAny || p.items != nil || p.table != nil }):
		return nil
	case m.quiet:
		return errQuiet
	}
	return fmt.Errorf("the list that ends at byte %d has %d values, and the config has %d", end, found, len(patterns))
}

func (m *matcher) value(p *pattern, v variant.Variant) error {
	switch t := v.Type(); {
	case p.container == variant.Nil && p.word == wordAny:
		return nil
	case p.container == variant.Nil:
		return m.add(placeOf(p.word, v))
	case p.table != nil && (t == p.container || t.IsPacked() && p.container == variant.Array || m.reach == intoBlank && p.keys == nil):
		return m.container(p, v)
	case t != p.container:
		return m.wrongContainer(p, v.Offset, t)
	case t == variant.Array:
		return m.list(p.items, v.Items(), false)
	}
	return m.entries(p, v)
}

func (m *matcher) wrongContainer(p *pattern, offset int, t variant.Type) error {
	if m.quiet {
		return errQuiet
	}
	return fmt.Errorf("the value at byte %d has type %s, and the config has %v", offset, m.dialect.Name(t), p.container)
}

func (m *matcher) add(p place) error {
	if refused[p.word]>>p.kind&1 != 0 || p.word <= wordOwn && !p.canIdentify(m.data) {
		return m.wrongType(p)
	}
	*m.into = append(*m.into, p)
	return nil
}

func (m *matcher) wrongType(p place) error {
	if m.quiet {
		return errQuiet
	}
	wanted := fmt.Sprintf("a whole number or a String of at most %d bytes", longestID)
	if p.word > wordOwn {
		var names []string
		for _, t := range p.word.types() {
			if m.dialect == variant.Godot4 || t <= variant.ColorArray {
				names = append(names, m.dialect.Name(t))
			}
		}
		wanted = "one of " + strings.Join(names, ", ")
	}
	return fmt.Errorf("%v at byte %d has type %s, and must be %s", p.word, p.start, m.dialect.Name(p.kind), wanted)
}

// entries matches a Dictionary. Where it has rows, those are the entries that no key names.
func (m *matcher) entries(p *pattern, dictionary variant.Variant) error {
	var found [longestText / 4 / 64]uint64 // an entry takes four characters or more to write
	for entries := dictionary.Items(); len(entries.Bytes()) > 0; {
		key, _ := entries.Next()
		value, _ := entries.Next()
		switch i := m.keyIndex(p, key); {
		case i >= 0 && found[i/64]>>(i%64)&1 == 0:
			found[i/64] |= 1 << (i % 64)
			if err := m.value(p.items[i], value); err != nil {
				return err
			}
		case i < 0 && p.table != nil && m.reach == intoRows:
			first := m.beginRow()
			err := m.value(p.table.row[0], key)
			if err == nil {
				err = m.value(p.table.row[1], value)
			}
			m.endRow(p.table, first, key.Offset, value.End(), err)
			if err == nil {
				m.rows[len(m.rows)-1].keyEnd = int32(key.End())
			}
		}
	}
	for i := range p.keys {
		if found[i/64]>>(i%64)&1 != 0 {
			continue
		}
		if m.quiet {
			return errQuiet
		}
		return fmt.Errorf("the Dictionary at byte %d lacks key %d of the %d in the config", dictionary.Offset, i+1, len(p.keys))
	}
	return nil
}

func (m *matcher) keyIndex(p *pattern, key variant.Variant) int {
	if len(p.keys) == 0 {
		return -1
	}
	if t := key.Type(); t == variant.String || t == variant.StringName {
		text := key.Data[variant.ContainerBytes:][:le.Uint32(key.Data[variant.TagBytes:])]
		for i := range p.keys {
			if p.keys[i].isText && p.keys[i].text == string(text) {
				return i
			}
		}
	}
	if at := placeOf(wordID, key); at.canIdentify(m.data) {
		for i := range p.keys {
			if !p.keys[i].isText && at.digest(m.data) == (digest{value: uint64(p.keys[i].number)}) {
				return i
			}
		}
	}
	return -1
}
