package calls

import (
	"bytes"
	"encoding/binary"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

// A record is one object's state, with all that it takes to send it again:
//
//	rule, channel, delivery   a byte each
//	envelope                  its size in four bytes, and the host's message with null for each stamp
//	                          outside the rows and, if rows are split, for their container
//	row                       the object's row, if rows are split
//
// The records of an extended rule never leave the relay. Their envelope keeps each container, without its rows,
// and in place of the row they have one piece for each table that the object is in: its index, a size and the row.
//
// The header of a round is the source's peer id and the stamps, or nothing if there are no stamps.
const (
	sizeAt      = 3
	envelopeAt  = sizeAt + 4
	pieceHead   = 1 + 4
	sourceBytes = 4
)

var le = binary.LittleEndian

// editor appends what a record has for a place.
type editor func(dst, data []byte, p *place) []byte

func appendUnchanged(dst, data []byte, p *place) []byte { return append(dst, p.bytes(data)...) }

// rewrite appends some bytes of a message, with what edit appends for each place in them.
func (ps places) rewrite(dst, data []byte, start, end int32, edit editor) []byte {
	for i := range ps {
		dst, start = edit(append(dst, data[start:ps[i].start]...), data, &ps[i]), ps[i].end
	}
	return append(dst, data[start:end]...)
}

func (r *reader) appendHeader(dst []byte) []byte {
	if r.rule.words[wordStamp] > 0 {
		dst = le.AppendUint32(dst, r.message.Source)
	}
	for i := range r.places {
		if p := &r.places[i]; p.word == wordStamp {
			dst = append(dst, p.bytes(r.data)...)
		}
	}
	return dst
}

func (r *reader) argsRange() (start, end int32) {
	args := r.message.Args
	return int32(args.Offset()), int32(args.Offset() + len(args.Bytes()))
}

// appendEnvelope appends a record as far as its row. The values of motion and id go through edit.
func (r *reader) appendEnvelope(dst []byte, channel uint8, delivery world.Delivery, edit editor) []byte {
	dst = append(dst, byte(r.rule.index), channel, byte(delivery), 0, 0, 0, 0)
	start, rows := len(dst), r.rows
	copied, end := r.argsRange()
	copyTo := func(to int32) {
		for ; len(rows) > 0 && rows[0].end <= to; rows = rows[1:] {
			dst, copied = append(dst, r.data[copied:rows[0].start]...), rows[0].end
		}
		dst = append(dst, r.data[copied:to]...)
	}
	dst = r.message.AppendHead(dst)
	for i := range r.places {
		p := &r.places[i]
		switch copyTo(p.start); {
		case p.word == wordStamp, p.word == wordRows && r.rule.split && !r.rule.extended:
			dst = appendFloats(dst, variant.Nil)
		case p.word == wordRows && r.rule.split:
			c := &r.tables[p.table]
			dst = le.AppendUint32(append(dst, r.data[p.start:p.end-4]...), uint32(c.elements-int(c.matched)*c.table.elements()))
		default:
			dst = edit(dst, r.data, p)
		}
		copied = p.end
	}
	copyTo(end)
	dst = r.message.AppendTail(dst, start)
	le.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// appendRows appends the rest of a record.
func (r *reader) appendRows(dst []byte, rows []*row, edit editor) []byte {
	for _, row := range rows {
		if r.rule.extended {
			dst = le.AppendUint32(append(dst, byte(row.table.index)), uint32(row.end-row.start))
		}
		dst = r.placesOf(row).rewrite(dst, r.data, row.start, row.end, edit)
	}
	return dst
}

// rowAt returns where the row of a sound record starts.
func rowAt(record []byte) int { return envelopeAt + int(le.Uint32(record[sizeAt:])) }

// nextPiece takes a row off the rest of a sound record.
func (r *rule) nextPiece(pieces []byte) (table uint8, row, rest []byte) {
	if !r.extended {
		return 0, pieces, nil
	}
	end := pieceHead + le.Uint32(pieces[1:])
	return pieces[0], pieces[pieceHead:end], pieces[end:]
}

// format writes records as messages. It implements records.Format.
type format struct {
	reader
	row matcher
}

// openEnvelope takes a record's envelope apart, and reports whether it is sound.
func (f *format) openEnvelope(record []byte) bool {
	if len(record) < envelopeAt || int(record[0]) >= len(f.book.state) || uint64(le.Uint32(record[sizeAt:])) > uint64(len(record)-envelopeAt) {
		return false
	}
	envelope := record[envelopeAt:rowAt(record)]
	var err error
	f.rule = f.book.state[record[0]]
	f.message, err = rpc.ParseHead(f.book.settings.Dialect, envelope)
	return err == nil && f.match(envelope, &f.message, f.rule, intoBlank) == nil
}

// Joins implements records.Format.
func (f *format) Joins(first, next *world.State) bool {
	return f.book.state[first.Record[0]].split && bytes.Equal(first.Stamp.Header, next.Stamp.Header) &&
		bytes.HasPrefix(next.Record, first.Record[:rowAt(first.Record)])
}

// Size implements records.Format.
func (f *format) Size(s *world.State) (alone, joined int) {
	r := f.book.state[s.Record[0]]
	for pieces := s.Record[rowAt(s.Record):]; len(pieces) > 0; {
		var row []byte
		_, row, pieces = r.nextPiece(pieces)
		joined += len(row)
	}
	alone = rowAt(s.Record) - envelopeAt + joined
	if stamps := r.words[wordStamp]; stamps > 0 {
		alone += len(s.Stamp.Header) - sourceBytes - stamps*variant.TagBytes
	}
	if r.split && !r.extended {
		alone += variant.ContainerBytes - variant.TagBytes
	}
	return alone, joined
}

// Message implements records.Format.
func (f *format) Message(dst []byte, states []*world.State) world.Message {
	record, header, stampAt := states[0].Record, states[0].Stamp.Header, sourceBytes
	f.openEnvelope(record) // it was made here, or has been checked
	first := len(dst)
	start, end := f.argsRange()
	dst = f.places.rewrite(f.message.AppendHead(dst), f.data, start, end, func(dst, data []byte, p *place) []byte {
		switch {
		case p.word == wordStamp:
			form := variant.Plain
			if p.top {
				form = f.message.Form()
			}
			stamp, _ := f.dialect.Parse(header, stampAt, 1, form)
			stampAt += len(stamp.Bytes())
			return append(dst, stamp.Bytes()...)
		case p.word < wordRows || !f.rule.split:
			return append(dst, p.bytes(data)...)
		}
		return f.appendMark(dst, p, states)
	})
	return world.Message{Data: f.message.AppendTail(dst, first), Channel: record[1], Delivery: world.Delivery(record[2])}
}

// appendMark appends the head of a split table's container, or its rows.
func (f *format) appendMark(dst []byte, p *place, states []*world.State) []byte {
	c, rows := &f.tables[p.table], 0
	for _, s := range states {
		for pieces := s.Record[rowAt(s.Record):]; len(pieces) > 0; {
			table, row, rest := f.rule.nextPiece(pieces)
			if pieces = rest; table != p.table {
				continue
			}
			if rows++; p.word == wordRowsEnd {
				dst = append(dst, row...)
			}
		}
	}
	switch {
	case p.word == wordRowsEnd:
		return dst
	case !f.rule.extended:
		return f.dialect.AppendContainer(dst, c.container, rows)
	}
	return le.AppendUint32(append(dst, f.data[p.start:p.end-4]...), uint32(c.elements+rows*c.table.elements()))
}
