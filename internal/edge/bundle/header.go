package bundle

import (
	"encoding/binary"
	"errors"
	"time"

	"snaprelay/internal/edge/lossless"
)

// The first word has the method in its top two bits, then these, then the number's low bits.
const (
	flagKept   = 1 << 13
	flagDetail = 1 << 12
	numberBits = 12

	longLag = 255
	// An acknowledgement's delay is twice its milliseconds, or one of these.
	untimed, noAck = 252, 254
	// ackReach is how far past the point the low byte of an acknowledgement is enough.
	ackReach = 256
	mostGaps = 32

	shortHeader = 4
	// longHeader is the most that a header without an acknowledgement takes, with numbers below 1<<35.
	longHeader = shortHeader + 2*5 + 1
)

var errHeader = errors.New("a bundle's header is malformed")

// header starts each bundle. Bundles are numbered from 1 in each direction.
type header struct {
	method lossless.Method
	kept   bool // both ends will learn it, if it is acknowledged
	number uint64
	// point is the last bundle whose fate the sender knew. It has learnt those up to there that were kept and acknowledged.
	point uint64
	ack   ack
}

// ack tells the fate of the bundles from the other end's point on: each has arrived, unless it is in a gap.
type ack struct {
	present bool
	newest  uint64
	gaps    []gap // oldest first
	timed   bool
	delay   time.Duration // since the newest arrived
	long    bool          // the low byte of newest is not enough
}

// gap is the bundles from first to last.
type gap struct{ first, last uint64 }

func (h *header) append(dst []byte) []byte {
	a, first := &h.ack, uint16(h.method)<<14|uint16(h.number%(1<<numberBits))
	detail := !a.present || a.timed || a.long || len(a.gaps) > 0
	if h.kept {
		first |= flagKept
	}
	if detail {
		first |= flagDetail
	}
	lag := h.number - h.point
	if dst = append(binary.BigEndian.AppendUint16(dst, first), byte(min(lag, longLag)), byte(a.newest)); lag >= longLag {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, h.number), lag)
	}
	// The delay's low bit says that more follows.
	more, delay := a.long || len(a.gaps) > 0, byte(untimed)
	switch {
	case !detail:
		return dst
	case !a.present:
		return append(dst, noAck)
	case a.timed:
		delay = byte(min(a.delay.Milliseconds(), int64(delay/2)) * 2)
	}
	if !more {
		return append(dst, delay)
	}
	dst = append(dst, delay|1, byte(len(a.gaps))<<1)
	if a.long {
		dst[len(dst)-1] |= 1
		dst = binary.AppendUvarint(dst, a.newest)
	}
	above := a.newest + 1
	for i := len(a.gaps) - 1; i >= 0; i-- {
		g := a.gaps[i]
		dst, above = binary.AppendUvarint(binary.AppendUvarint(dst, above-g.last-1), g.last-g.first), g.first
	}
	return dst
}

// parse reads a header, given the newest bundle received and the reader's own point. It reuses the room of the gaps.
func (h *header) parse(src []byte, newest, point uint64) (rest []byte, err error) {
	r := reader{rest: src}
	first, lag, low := uint16(r.byte())<<8|uint16(r.byte()), uint64(r.byte()), r.byte()
	h.method, h.kept = lossless.Method(first>>14), first&flagKept != 0
	// With a short lag, a bundle is less than that ahead of one that has arrived. The rest of the range is for late ones.
	h.number = newest + longLag - uint64(uint16(newest)+longLag-first)%(1<<numberBits)
	if lag == longLag {
		h.number, lag = r.varint(), r.varint()
	}
	a := &h.ack
	h.point, *a = h.number-lag, ack{present: true, newest: point + uint64(low-byte(point)), gaps: a.gaps[:0]}
	if first&flagDetail != 0 {
		delay := r.byte()
		a.present, a.timed, a.delay = delay != noAck, delay < untimed, time.Duration(delay/2)*time.Millisecond
		if delay&1 != 0 {
			a.parseGaps(&r)
		}
	}
	if r.failed || lag == 0 || lag > h.number || h.number > mostNumber {
		return nil, errHeader
	}
	return r.rest, nil
}

// mostNumber is a year of a thousand bundles a second.
const mostNumber = 1<<35 - 1

func (a *ack) parseGaps(r *reader) {
	count := r.byte()
	if a.long = count&1 != 0; a.long {
		a.newest = r.varint()
	}
	if count >>= 1; count > mostGaps {
		r.failed = true
		return
	}
	a.gaps = append(a.gaps, make([]gap, count)...)
	for i, above := len(a.gaps)-1, a.newest+1; i >= 0; i-- {
		arrived, more := r.varint(), r.varint()
		if r.failed = r.failed || arrived+more+1 >= above; r.failed {
			return
		}
		a.gaps[i] = gap{above - arrived - 1 - more, above - arrived - 1}
		above = a.gaps[i].first
	}
}

type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) byte() (b byte) {
	if r.failed = r.failed || len(r.rest) == 0; !r.failed {
		b, r.rest = r.rest[0], r.rest[1:]
	}
	return b
}

func (r *reader) varint() uint64 {
	value, size := binary.Uvarint(r.rest)
	if r.failed = r.failed || size <= 0 || value > mostNumber; r.failed {
		return 0
	}
	r.rest = r.rest[size:]
	return value
}
