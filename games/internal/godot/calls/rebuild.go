package calls

import (
	"snaprelay/games"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// Rebuilder returns the player's end of version 1 of frames. It refuses the records of rules that do not fit that.
func (b *Book) Rebuilder() games.Rebuilder {
	f := &format{reader: reader{book: b}}
	return &records.Rebuilder{Format: f, Restore: f.restore, Valid: f.valid}
}

// openRecord takes apart a record that came from the network, and reports whether it is sound.
func (f *format) openRecord(record []byte) bool {
	if !f.openEnvelope(record) || f.rule.extended || f.message.Command != f.rule.command || string(f.message.Name) != f.rule.name {
		return false
	}
	if delivery := world.Delivery(record[2]); record[1] == rpc.SystemChannel || delivery != world.Sequenced && delivery != world.Unsequenced {
		return false
	}
	m := &f.row
	m.data, m.inRows, m.rows, m.misfit = record[rowAt(record):], m.inRows[:0], m.rows[:0], nil
	if !f.rule.split {
		return len(m.data) == 0
	}
	values, err := f.dialect.Parse(m.data, 0, variant.ToTheEnd, variant.Plain)
	if err != nil || f.tables[0].kind != variant.Nil {
		return false
	}
	m.tables = append(m.tables[:0], contents{})
	m.nextRow(f.rule.tables[0], &values)
	return m.misfit == nil && len(values.Bytes()) == 0
}

// valid checks a state that came from the network.
func (f *format) valid(s *world.State) bool {
	if !f.openRecord(s.Record) {
		return false
	}
	header, count := s.Stamp.Header, f.rule.words[wordStamp]
	if count == 0 {
		return true
	}
	if len(header) < sourceBytes || le.Uint32(header) != f.message.Source {
		return false
	}
	stamps, err := f.dialect.Parse(header, sourceBytes, count, variant.Plain)
	return err == nil && sourceBytes+len(stamps.Bytes()) == len(header)
}

// restore appends the record of a state that came as motion and opaque bytes.
func (f *format) restore(dst []byte, _ world.Key, s *world.State) []byte {
	if !f.openRecord(s.Opaque) {
		return dst
	}
	object := f.places
	if f.rule.split {
		object = f.row.inRows
	}
	fill := func(dst, data []byte, p *place) []byte { return object.appendMotion(dst, data, p, s) }
	dst = f.appendEnvelope(dst, s.Opaque[1], world.Delivery(s.Opaque[2]), fill)
	return f.row.inRows.rewrite(dst, f.row.data, 0, int32(len(f.row.data)), fill)
}
