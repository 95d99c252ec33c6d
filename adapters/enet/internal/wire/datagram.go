package wire

import (
	"bytes"
	"errors"
)

// NoSlot addresses a datagram to a listener that has not answered yet.
const NoSlot = 0xffff

// LowSlots is how many slots every dialect can name in the header's first word.
const LowSlots = 0x7ff

// Header is the start of a datagram.
type Header struct {
	Slot     uint16 // the receiver's
	Session  uint8
	Timed    bool
	SentTime uint16 // in milliseconds, by the sender's clock
}

// word says where a dialect keeps things in the header's first word. A flag that it lacks is zero.
type word struct {
	timed, compressed, extended uint16
	slotBits                    uint8 // the session's two bits follow
}

var words = [...]word{
	Stock:  {timed: 1 << 15, compressed: 1 << 14, slotBits: 12},
	CSharp: {timed: 1 << 14, slotBits: 12},
	ZPL:    {timed: 1 << 15, compressed: 1 << 14, extended: 1 << 13, slotBits: 11},
}

func (w word) slotMask() uint16 { return 1<<w.slotBits - 1 }

// Why a datagram cannot be opened.
var (
	ErrMalformed = errors.New("the datagram is malformed")
	ErrChecksum  = errors.New("the checksum is wrong")
	ErrCodec     = errors.New("the datagram is compressed in another way")
)

// SlotOf returns the slot that the first word of a datagram names. The datagram has at least two bytes.
func (d Dialect) SlotOf(datagram []byte) uint16 { return be.Uint16(datagram) & words[d].slotMask() }

// HeaderSize returns the bytes that come before the commands.
func (f Format) HeaderSize(h Header) int {
	size := 2 + f.ChecksumSize()
	if h.Timed {
		size += 2
	}
	if w := words[f.Dialect]; w.extended != 0 && h.Slot > w.slotMask() {
		size++
	}
	return size
}

// Scratch is working memory for one call at a time.
type Scratch struct {
	head [16]byte
	body [MaxMTU]byte
}

// Seal appends a datagram with some commands as its body.
func (f Format) Seal(dst []byte, h Header, id ConnectID, body []byte, s *Scratch) []byte {
	w, packed := words[f.Dialect], body
	first := h.Slot&w.slotMask() | uint16(h.Session&3)<<w.slotBits
	if f.Codec != Plain && w.compressed != 0 && len(body) > 0 {
		if n := f.Codec.compress(s.body[:len(body)-1], body); n > 0 {
			first, packed = first|w.compressed, s.body[:n]
		}
	}
	if h.Timed {
		first |= w.timed
	}
	if h.Slot > w.slotMask() {
		first |= w.extended
	}
	start := len(dst)
	if dst = be.AppendUint16(dst, first); h.Timed {
		dst = be.AppendUint16(dst, h.SentTime)
	}
	if first&w.extended != 0 {
		dst = append(dst, byte(h.Slot>>w.slotBits))
	}
	if f.Checksum {
		dst = f.appendSalt(dst, h.Slot, id)
		f.sum(dst[start:], body)
	}
	return append(dst, packed...)
}

// Open returns a datagram's header and its commands, which lie in the datagram or in the scratch.
func (f Format) Open(datagram []byte, id ConnectID, s *Scratch) (Header, []byte, error) {
	return f.open(datagram, id, s, MaxMTU)
}

func (f Format) open(datagram []byte, id ConnectID, s *Scratch, mostExpanded int) (h Header, body []byte, err error) {
	h, size, compressed := f.Dialect.parseHeader(datagram)
	if size == 0 || len(datagram) < size+f.ChecksumSize() || len(datagram) > MaxMTU {
		return h, nil, ErrMalformed
	}
	sum, body := datagram[size:size+f.ChecksumSize()], datagram[size+f.ChecksumSize():]
	if compressed {
		if body = s.body[:f.Codec.expand(s.body[:mostExpanded], body)]; len(body) == 0 {
			return h, nil, ErrCodec
		}
	}
	if f.Checksum {
		head := f.appendSalt(append(s.head[:0], datagram[:size]...), h.Slot, id)
		if f.sum(head, body); !bytes.Equal(head[size:], sum) {
			return h, nil, ErrChecksum
		}
	}
	return h, body, nil
}

// parseHeader reads what comes before the checksum. Its size is zero if the datagram is too short.
func (d Dialect) parseHeader(datagram []byte) (h Header, size int, compressed bool) {
	if len(datagram) < 2 {
		return h, 0, false
	}
	w, first := words[d], be.Uint16(datagram)
	h, size = Header{Slot: first & w.slotMask(), Session: uint8(first >> w.slotBits & 3), Timed: first&w.timed != 0}, 2
	if h.Timed {
		if size += 2; len(datagram) < size {
			return h, 0, false
		}
		h.SentTime = be.Uint16(datagram[2:])
	}
	if first&w.extended != 0 {
		if size++; len(datagram) < size {
			return h, 0, false
		}
		h.Slot |= uint16(datagram[size-1]) << w.slotBits
	} else if w.extended == 0 && h.Slot == w.slotMask() {
		h.Slot = NoSlot
	}
	return h, size, first&w.compressed != 0
}
