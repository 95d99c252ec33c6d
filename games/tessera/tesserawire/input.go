package tesserawire

import (
	"fmt"
	"math"
)

// Controls is what a player did during one tick, in the units of the wire.
type Controls struct {
	Sideways, Forward int8  // 127 is full speed
	Yaw, Pitch        int16 // 65,536 to a turn
	Buttons           uint32
}

// Input is a client's newest controls.
type Input struct {
	Tick    uint32     // the client tick of the last entry
	View    uint16     // the host tick on display, in quarters, modulo 65,536
	Entries []Controls // consecutive ticks, oldest first; at most 32
	Tail    []byte     // a later client's acknowledgement of deltas
}

const (
	maxEntries       = 32 // a host drops a message with more
	entryRepeats     = 0x01
	entryWideButtons = 0x02
)

// ParseInput reads an Input. The tail borrows msg.
func ParseInput(msg []byte) (Input, error) {
	r := open("input", TypeInput, msg)
	in := Input{Tick: r.u32("tick")}
	count := r.u8("count")
	if count > maxEntries {
		r.fail("count", r.offset-1, fmt.Sprintf("is %d, above the limit of %d", count, maxEntries))
	}
	in.View = r.u16("view time")
	var controls Controls
	for i := uint8(0); i < count && r.err == nil; i++ {
		controls = r.controls(controls)
		in.Entries = append(in.Entries, controls)
	}
	if r.err != nil {
		return Input{}, r.err
	}
	if tail := r.rest(); len(tail) > 0 {
		in.Tail = tail
	}
	return in, nil
}

// Aim returns the newest yaw and pitch of an Input, in radians. Unlike ParseInput it allocates nothing for one.
func Aim(msg []byte) (yaw, pitch float32, ok bool) {
	const countOffset, entriesOffset, radians = 5, 8, 2 * math.Pi / 65536
	if len(msg) <= entriesOffset || msg[0] != TypeInput {
		return 0, 0, false
	}
	r := open("input", TypeInput, msg)
	r.offset = entriesOffset
	var newest Controls
	for range min(msg[countOffset], maxEntries) {
		newest = r.controls(newest)
	}
	return float32(newest.Yaw) * radians, float32(newest.Pitch) * radians, r.err == nil
}

func (r *reader) controls(previous Controls) Controls {
	flags := r.u8("entry flags")
	if flags&entryRepeats != 0 {
		return previous
	}
	c := Controls{
		Sideways: int8(r.u8("sideways")), Forward: int8(r.u8("forward")),
		Yaw: int16(r.u16("yaw")), Pitch: int16(r.u16("pitch")),
	}
	if flags&entryWideButtons != 0 {
		c.Buttons = r.u32("buttons")
	} else {
		c.Buttons = uint32(r.u16("buttons"))
	}
	return c
}

// Append appends the message.
func (in Input) Append(dst []byte) []byte {
	dst = le.AppendUint32(append(dst, TypeInput), in.Tick)
	dst = le.AppendUint16(append(dst, byte(len(in.Entries))), in.View)
	for i, c := range in.Entries {
		if i > 0 && c == in.Entries[i-1] {
			dst = append(dst, entryRepeats)
		} else {
			dst = c.append(dst)
		}
	}
	return append(dst, in.Tail...)
}

func (c Controls) append(dst []byte) []byte {
	var flags byte
	if c.Buttons > 0xFFFF {
		flags = entryWideButtons
	}
	dst = append(dst, flags, byte(c.Sideways), byte(c.Forward))
	dst = le.AppendUint16(le.AppendUint16(dst, uint16(c.Yaw)), uint16(c.Pitch))
	if flags == entryWideButtons {
		return le.AppendUint32(dst, c.Buttons)
	}
	return le.AppendUint16(dst, uint16(c.Buttons))
}

// ParseForward reads a Forward, and returns the object ids of the players whose
// input it carries. They overwrite into.
func ParseForward(msg []byte, into []uint32) ([]uint32, error) {
	r := open("forward", TypeForward, msg)
	r.u32("tick")
	r.u32("ack")
	ids := into[:0]
	for range r.u8("player count") {
		id := r.id("player id")
		for range r.u8("entry count") {
			r.controls(Controls{})
		}
		if r.err != nil {
			break
		}
		ids = append(ids, id)
	}
	return ids, r.err
}
