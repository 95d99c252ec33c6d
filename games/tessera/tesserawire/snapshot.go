package tesserawire

import "fmt"

// HeaderSize is the size of a Snapshot or SnapshotPart with no records.
const HeaderSize = 13

// Header is what a Snapshot or SnapshotPart says besides its records.
type Header struct {
	Tick     uint32 // the host tick that every record describes
	Ack      uint32 // the client tick of the last input that the host ran
	Interval uint8  // host ticks per snapshot; a client reads 0 as 1
	Depth    int8   // inputs queued, or minus the ticks that ran without one
}

// Record is the state of one object.
type Record struct {
	ID uint32
	Encoded
}

// ParseSnapshot reads a Snapshot or a SnapshotPart. The records overwrite into
// and borrow msg. With an error come the records that precede the fault.
func ParseSnapshot(msg []byte, into []Record) (Header, []Record, error) {
	name, messageType := "snapshot", byte(TypeSnapshot)
	if len(msg) > 0 && msg[0] == TypePart {
		name, messageType = "snapshot part", TypePart
	}
	r := open(name, messageType, msg)
	h := Header{Tick: r.u32("tick"), Ack: r.u32("ack"), Interval: r.u8("interval"), Depth: int8(r.u8("depth"))}
	count := int(r.u16("count"))
	records := into[:0]
	for i := range count {
		if record, size := usualRecord(r.rest()); size > 0 {
			records, r.offset = append(records, record), r.offset+size
			continue
		}
		record := Record{ID: r.id("id"), Encoded: r.encoded()}
		if r.err != nil {
			return h, records, fmt.Errorf("%w (record %d of %d)", r.err, i+1, count)
		}
		records = append(records, record)
	}
	return h, records, r.err
}

// usualRecord reads a whole record that has a short id and a fixed size, without a reader's
// bookkeeping. For any other the size is zero.
func usualRecord(b []byte) (record Record, size int) {
	if len(b) < 3 || b[0]&b[1] >= 0x80 || b[0]&3 == escapeTag {
		return record, 0
	}
	packed, start := uint32(b[0]), 1
	if packed >= 0x80 {
		packed, start = packed&0x7F|uint32(b[1])<<7, 2
	}
	l := &layouts[b[start]]
	if size = start + 1 + l.fixedSize; size > len(b) || l.kind == QuantizedBody {
		return record, 0
	}
	return Record{firstID[packed&3] + packed>>2, b[start:size:size]}, size
}

func (r *reader) encoded() Encoded {
	start := r.offset
	l := &layouts[r.u8("flags")]
	r.take("body", l.fixedSize)
	if l.kind == QuantizedBody {
		r.skipSvec("velocity")
		r.skipSvec("spin")
	}
	return r.msg[start:r.offset:r.offset]
}

// AppendHeader starts a message of type TypeSnapshot or TypePart. The count
// saturates at 65,535, as the engine's does.
func AppendHeader(dst []byte, messageType byte, h Header, count int) []byte {
	dst = le.AppendUint32(append(dst, messageType), h.Tick)
	dst = append(le.AppendUint32(dst, h.Ack), h.Interval, byte(h.Depth))
	return le.AppendUint16(dst, uint16(min(count, 0xFFFF)))
}

// AppendRecord appends a record's packed id, flags and body.
func AppendRecord(dst []byte, r Record) []byte {
	return append(AppendID(dst, r.ID), r.Encoded...)
}
