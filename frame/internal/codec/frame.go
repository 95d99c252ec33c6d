package codec

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"snaprelay/world"
)

// Version is the version of the format, its priors included.
const Version = 1

const (
	numberBytes   = 2
	checksumBytes = 3
	// AckBytes is the size of an acknowledgement.
	AckBytes = numberBytes + AckBits/8 + checksumBytes

	// Window is how many frames back a reference may reach.
	Window = 1024
	// MostUpdates bounds the updates in a frame. MostBytes bounds the byte strings that it codes, plus those of its baselines.
	MostUpdates = 4096
	MostBytes   = 2 << 20
)

// Header is what a frame says of itself.
type Header struct {
	// Reference is how many frames back the newest acknowledged one is, or zero
	// for none. Each object's baseline is its newest state up to that frame.
	Reference int
	Tick      uint32
	Bytes     []byte // the game's header for that tick
	// Closing is zero, or on the frame that closes a round, how many frames the round has.
	Closing int
}

// Form is the kind of an update.
type Form int

// The forms. Each that carries a state is followed by its twin with no baseline.
const (
	formMotion Form = iota
	_
	formExtras // motion, with scale or opaque bytes
	_
	formVerbatim
	_
	// Freeze stops the reconstruction of an object, and Forget also frees its baselines.
	Freeze
	Forget
	forms

	absolute = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// AppendChecksum appends the low bytes of a CRC-32C that starts from the salt.
func (p *Params) AppendChecksum(dst, covered []byte) []byte {
	sum := crc32.Update(p.salt, castagnoli, covered)
	return append(dst, byte(sum), byte(sum>>8), byte(sum>>16))
}

// Open checks a message's checksum, and returns its number and body.
func (p *Params) Open(message []byte) (number uint16, body []byte, ok bool) {
	end := len(message) - checksumBytes
	var sum [checksumBytes]byte
	if end < numberBytes || string(p.AppendChecksum(sum[:0], message[:end])) != string(message[end:]) {
		return 0, nil, false
	}
	return binary.LittleEndian.Uint16(message), message[numberBytes:end], true
}

// AppendAck appends an acknowledgement: the newest frame, and a bit for it and for each of the 31 before.
func (p *Params) AppendAck(dst []byte, newest uint16, mask uint32) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(dst, newest), mask)
	return p.AppendChecksum(dst, dst[start:])
}

// ParseAck reads an acknowledgement.
func (p *Params) ParseAck(message []byte) (newest uint16, mask uint32, ok bool) {
	newest, body, ok := p.Open(message)
	if !ok || len(body) != 4 {
		return 0, 0, false
	}
	return newest, binary.LittleEndian.Uint32(body), true
}

// stamp codes a header's tick and bytes against those of its reference.
func (c *coder) stamp(h, reference *Header, dst []byte) {
	h.Tick = reference.Tick + uint32(c.signed(tableTick, int64(int32(h.Tick-reference.Tick))))
	h.Bytes = c.bytes(useHeader, dst, reference.Bytes, h.Bytes)
}

// keyGap codes the distance between two keys in ascending order, less one.
func (c *coder) keyGap(gap, gapBefore uint64) uint64 {
	return c.unsigned(gapTable(gapBefore), gap)
}

func gapTable(gapBefore uint64) int { return tableKeyGap + min(bits.Len64(gapBefore), 7) }

func (c *coder) form(form Form) Form {
	table := tableForm
	if c.limit == 0 {
		table = tableExactForm
	}
	return Form(c.symbol(table, int(form), int(forms)))
}

// state codes an update that has one, into next.
func (c *coder) state(form Form, tick uint32, base, next *State, t *Target, scratch *[2][]byte) {
	*next = State{Tick: tick, Has: base.Has, scale: base.scale, Bytes: next.Bytes[:0], Verbatim: form&^absolute == formVerbatim}
	switch form &^ absolute {
	case formVerbatim:
		c.verbatim(base, next, t, scratch)
	case formExtras:
		c.motion(base, next, t)
		c.extras(base, next, t)
	default:
		c.motion(base, next, t)
		next.Bytes = append(next.Bytes, base.Bytes...)
	}
}

// noKey precedes the first key of a frame, whose gap is therefore the key itself.
const noKey = ^world.Key(0)
