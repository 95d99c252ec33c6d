package godot3

import (
	"bytes"
	"encoding/binary"

	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

// A record is one object's state, with all that it takes to send it again:
//
//	rule, channel, delivery   a byte each
//	envelope                  its size in four bytes, and the host's message with null
//	                          for each stamp and, if rows are split, for their container
//	row                       the object's row, if rows are split
//
// The header of a round is the source's peer id and the stamps, or nothing if there are no stamps.
const (
	sizeAt      = 3
	envelopeAt  = sizeAt + 4
	sourceBytes = 4
)

var le = binary.LittleEndian

// reading is a message of state, or a record, taken apart.
type reading struct {
	rule     *rule
	channel  uint8
	delivery world.Delivery
	message  wire.Message
	args     span
}

// match finds the places in the message's arguments.
func (r *reading) match(data []byte, patterns []*pattern) error {
	if err := r.message.ParseArgs(data); err != nil {
		return err
	}
	args := r.message.Args
	r.args = span{args.Bytes(), args.Offset(), r.args.places[:0]}
	return r.args.places.matchList(patterns, args)
}

func (r *reading) appendHeader(dst []byte) []byte {
	if r.rule.stamps > 0 {
		dst = le.AppendUint32(dst, r.message.Source)
	}
	for _, p := range r.args.places {
		if p.word == wordStamp {
			dst = append(dst, p.Data...)
		}
	}
	return dst
}

// appendEnvelope appends a record as far as its row. The values of motion and id go through value.
func (r *reading) appendEnvelope(dst []byte, value func([]byte, place) []byte) []byte {
	dst = append(dst, byte(r.rule.index), r.channel, byte(r.delivery), 0, 0, 0, 0)
	start := len(dst)
	dst = r.args.rewrite(r.message.AppendHead(dst), func(dst []byte, p place) []byte {
		if p.word == wordStamp || p.word == wordRows && r.rule.split {
			return wire.AppendFloats(dst, wire.Nil)
		}
		return value(dst, p)
	})
	dst = r.message.AppendTail(dst, start)
	le.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendUnchanged(dst []byte, p place) []byte { return append(dst, p.Data...) }

// rowAt returns where the row of a sound record starts.
func rowAt(record []byte) int { return envelopeAt + int(le.Uint32(record[sizeAt:])) }

// format writes records as messages. It implements records.Format.
type format struct {
	rules []*rule
	read  reading
	row   span
}

// open takes a record apart, and reports whether it is sound.
func (f *format) open(record []byte) bool {
	if len(record) < envelopeAt || int(record[0]) >= len(f.rules) || uint64(le.Uint32(record[sizeAt:])) > uint64(len(record)-envelopeAt) {
		return false
	}
	r, envelope, row := &f.read, record[envelopeAt:rowAt(record)], record[rowAt(record):]
	r.rule, r.channel, r.delivery = f.rules[record[0]], record[1], world.Delivery(record[2])
	var err error
	if r.message, err = wire.ParseHead(envelope); err != nil || r.match(envelope, r.rule.envelope) != nil {
		return false
	}
	if r.channel == wire.SystemChannel || r.delivery != world.Sequenced && r.delivery != world.Unsequenced ||
		r.message.Command != r.rule.command || string(r.message.Name) != r.rule.name {
		return false
	}
	found := f.row.places[:0]
	if f.row = (span{places: found}); !r.rule.split {
		return len(row) == 0
	}
	values, err := wire.ParseList(row)
	if err == nil {
		f.row, err = found.nextRow(r.rule.rows, &values)
	}
	return err == nil && len(values.Bytes()) == 0
}

// valid checks a state that came from the network.
func (f *format) valid(s *world.State) bool {
	if !f.open(s.Record) {
		return false
	}
	header := s.Stamp.Header
	if f.read.rule.stamps == 0 {
		return true
	}
	if len(header) < sourceBytes || le.Uint32(header) != f.read.message.Source {
		return false
	}
	stamps, err := wire.ParseList(header[sourceBytes:])
	found := 0
	for range stamps.All() {
		found++
	}
	return err == nil && found == f.read.rule.stamps
}

// restore appends the record of a state that came as motion and opaque bytes.
func (f *format) restore(dst []byte, _ world.Key, s *world.State) []byte {
	if !f.open(s.Opaque) {
		return dst
	}
	object := f.read.args.places
	if f.read.rule.split {
		object = f.row.places
	}
	fill := func(dst []byte, p place) []byte { return object.appendMotion(dst, p, s) }
	return f.row.rewrite(f.read.appendEnvelope(dst, fill), fill)
}

// Joins implements records.Format.
func (f *format) Joins(first, next *world.State) bool {
	return f.rules[first.Record[0]].split && bytes.Equal(first.Stamp.Header, next.Stamp.Header) &&
		bytes.HasPrefix(next.Record, first.Record[:rowAt(first.Record)])
}

// Size implements records.Format.
func (f *format) Size(s *world.State) (alone, joined int) {
	r := f.rules[s.Record[0]]
	alone = len(s.Record) - envelopeAt
	if r.stamps > 0 {
		alone += len(s.Stamp.Header) - sourceBytes - r.stamps*wire.TagBytes
	}
	if r.split {
		alone += wire.ContainerBytes - wire.TagBytes
	}
	return alone, len(s.Record) - rowAt(s.Record)
}

// Message implements records.Format.
func (f *format) Message(dst []byte, states []*world.State) world.Message {
	f.open(states[0].Record)
	r, start := &f.read, len(dst)
	var stamps wire.List
	if r.rule.stamps > 0 {
		stamps, _ = wire.ParseList(states[0].Stamp.Header[sourceBytes:]) // it was made here, or has been checked
	}
	dst = r.args.rewrite(r.message.AppendHead(dst), func(dst []byte, p place) []byte {
		switch {
		case p.word == wordStamp:
			stamp, _ := stamps.Next()
			return append(dst, stamp.Data...)
		case p.word == wordRows && r.rule.split:
			dst = wire.AppendContainer(dst, r.rule.rows.container, len(states))
			for _, s := range states {
				dst = append(dst, s.Record[rowAt(s.Record):]...)
			}
			return dst
		}
		return append(dst, p.Data...)
	})
	return world.Message{Data: r.message.AppendTail(dst, start), Channel: r.channel, Delivery: r.delivery}
}
