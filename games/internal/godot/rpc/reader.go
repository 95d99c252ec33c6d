package rpc

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"snaprelay/games/internal/godot/variant"
)

var le = binary.LittleEndian

// reader takes fields off a message. After its first error it reads zeroes and stays where it is.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) fail(offset int, field, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s at byte %d: %s", field, offset, fmt.Sprintf(format, args...))
	}
}

// take returns the next bytes, or nil.
func (r *reader) take(field string, n uint64) []byte {
	if left := len(r.data) - r.at; n > uint64(left) {
		r.fail(r.at, field, "needs %d bytes, and %d are left", n, left)
	}
	if r.err != nil {
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

// number reads one of 1, 2 or 4 bytes.
func (r *reader) number(field string, size uint64) uint32 {
	if rest := r.data[r.at:]; len(rest) >= 4 && size <= 4 && r.err == nil {
		r.at += int(size)
		return le.Uint32(rest) & uint32(uint64(1)<<(8*size)-1)
	}
	if b := r.take(field, size); b != nil {
		return uint32(variant.Signed(b) & (1<<(8*size) - 1))
	}
	return 0
}

// text reads up to a zero byte.
func (r *reader) text(field string) []byte {
	n := bytes.IndexByte(r.data[r.at:], 0)
	if n < 0 {
		r.fail(r.at, field, "has no end")
	}
	if r.err != nil {
		return nil
	}
	return r.take(field, uint64(n)+1)[:n]
}

// node reads the node field, which follows the command's byte. It cuts the path of the long form off the data.
func (r *reader) node(m *Message, size uint64) {
	command := r.at - 1
	field := r.number("node", size)
	if field&longForm == 0 {
		m.PathID = field
		return
	}
	at := uint64(field&^longForm) + uint64(command)
	if at < uint64(r.at) || at >= uint64(len(r.data)) {
		r.fail(r.at-4, "node", "puts its path at byte %d of %d", at, len(r.data))
		return
	}
	tail := reader{data: r.data, at: int(at)}
	m.Path = tail.text("path")
	r.data, r.err = r.data[:at], tail.err
}
