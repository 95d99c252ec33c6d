package tesserawire

import (
	"errors"
	"fmt"
	"slices"
)

// Coder is ENet's range coder. Each method returns the number of bytes that it
// wrote to dst, or 0 if src is invalid or the result does not fit.
type Coder interface {
	Compress(dst, src []byte) int
	Decompress(dst, src []byte) int
}

const (
	frameHeaderSize = 5
	maxExpandedSize = 2 << 20
)

// Compress appends msg as a compressed frame, if a receiver would accept that
// and it is strictly smaller. Otherwise it returns dst as it was, and false.
func Compress(dst []byte, c Coder, msg []byte) ([]byte, bool) {
	room := len(msg) - frameHeaderSize - 1
	if room <= 0 || len(msg) > maxExpandedSize || msg[0] == TypeCompressed {
		return dst, false
	}
	start := len(dst)
	dst = slices.Grow(dst, frameHeaderSize+room)
	dst = le.AppendUint32(append(dst, TypeCompressed), uint32(len(msg)))
	n := c.Compress(dst[len(dst):len(dst)+room], msg)
	if n == 0 {
		return dst[:start], false
	}
	return dst[:len(dst)+n], true
}

// Expand appends the message inside a compressed frame. It refuses the frames
// that the engine drops, and then returns dst as it was.
func Expand(dst []byte, c Coder, frame []byte) ([]byte, error) {
	r := open("compressed frame", TypeCompressed, frame)
	size := r.u32("length")
	if size == 0 || size > maxExpandedSize {
		r.fail("length", 1, fmt.Sprintf("is %d, outside 1 to %d", size, maxExpandedSize))
	}
	r.take("data", 1)
	if r.err != nil {
		return dst, r.err
	}
	dst = slices.Grow(dst, int(size))
	msg := dst[len(dst) : len(dst)+int(size)]
	if c.Decompress(msg, frame[frameHeaderSize:]) != len(msg) {
		return dst, fmt.Errorf("compressed frame: data does not expand to the stated %d bytes", size)
	}
	if msg[0] == TypeCompressed {
		return dst, errors.New("compressed frame: holds another compressed frame")
	}
	return dst[:len(dst)+len(msg)], nil
}
