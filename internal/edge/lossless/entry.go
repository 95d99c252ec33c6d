package lossless

import "snaprelay/world"

// Entry is a message, or one part of a reliable one.
type Entry struct {
	Data     []byte
	Channel  uint8
	Delivery world.Delivery
	// More says that the message goes on in the channel's next reliable entry.
	More bool
	// Number counts a channel's reliable entries. A sequenced entry has that of the last one before it.
	Number uint16
	// Packed says that the data is another coder's output. All but its start then passes as it is, and is not learnt.
	Packed bool
}

// packedStart is room for a kind and a number, which can be predicted. Any noise in it would fill the model.
const packedStart = 3

// Passed returns how many of the entry's bytes are neither coded nor learnt.
func (e *Entry) Passed() int { return passedOf(e.Packed, len(e.Data)) }

func passedOf(packed bool, length int) int { return max(length-packedStart, 0) * int(bitOf(packed)) }

// learnt returns the others.
func (e *Entry) learnt() []byte { return e.Data[:len(e.Data)-e.Passed()] }

// MostPlain bounds the entries of one bundle, each counted by Size.
const MostPlain = 32 << 10

// Size is what an entry counts for. It is no less than it takes uncoded.
func (e *Entry) Size() int { return len(e.Data) + MostHead }

// MostHead is the longest head: a descriptor, a channel, and two varints.
const MostHead = 1 + 1 + 3 + 3

// The descriptor has the delivery mode in its two low bits, then these, then the channel.
const (
	flagMore     = 1 << 2
	flagLast     = 1 << 3
	flagPacked   = 1 << 4
	channelShift = 5
	longChannel  = 7 // the channel has a byte of its own
)

// head is what is written before an entry's data.
type head struct {
	Entry
	last   bool
	length int
}

// numbers has each channel's latest Number, which the next is written against.
type numbers [256]uint16

// exchange writes or reads a head, one byte at a time. A writer's pass returns the byte
// that it is given, and a reader's the one that it has read. Without sized, the last entry has no length.
func (h *head) exchange(pass func(byte) byte, latest *numbers, sized bool) (ok bool) {
	descriptor := byte(h.Delivery) | min(h.Channel, longChannel)<<channelShift
	if h.More {
		descriptor |= flagMore
	}
	if h.last {
		descriptor |= flagLast
	}
	if h.Packed {
		descriptor |= flagPacked
	}
	descriptor = pass(descriptor)
	h.Delivery, h.More, h.last = world.Delivery(descriptor&3), descriptor&flagMore != 0, descriptor&flagLast != 0
	if h.Packed = descriptor&flagPacked != 0; descriptor>>channelShift == longChannel {
		h.Channel = pass(h.Channel)
	} else {
		h.Channel = descriptor >> channelShift
	}
	if h.Delivery != world.Unsequenced {
		step := int16(h.Number - latest[h.Channel])
		folded := exchangeVarint(pass, uint16(step<<1^step>>15))
		h.Number = latest[h.Channel] + (folded>>1 ^ -(folded & 1))
		latest[h.Channel] = h.Number
	}
	if sized || !h.last {
		h.length = int(exchangeVarint(pass, uint16(h.length)))
	}
	return h.Delivery == world.Reliable || h.Delivery <= world.Unsequenced && !h.More
}

func exchangeVarint(pass func(byte) byte, value uint16) (read uint16) {
	for shift := 0; shift < 16; shift += 7 {
		part := byte(value>>shift) & 0x7f
		if value>>shift > 0x7f {
			part |= 0x80
		}
		part = pass(part)
		if read |= uint16(part&0x7f) << shift; part < 0x80 {
			break
		}
	}
	return read
}

func headOf(entries []Entry, i int) head {
	return head{Entry: entries[i], last: i == len(entries)-1, length: len(entries[i].Data)}
}

// appendPlain writes entries without compression.
func appendPlain(dst []byte, entries []Entry, latest numbers) []byte {
	for i := range entries {
		h := headOf(entries, i)
		h.exchange(func(b byte) byte { dst = append(dst, b); return b }, &latest, false)
		dst = append(dst, h.Data...)
	}
	return dst
}

// parsePlain reads them. Their data stays in src.
func parsePlain(into []Entry, src []byte, latest numbers) ([]Entry, error) {
	short, size := false, 0
	next := func(byte) (b byte) {
		if short = short || len(src) == 0; !short {
			b, src = src[0], src[1:]
		}
		return b
	}
	for h := (head{}); !h.last; {
		h = head{}
		ok := h.exchange(next, &latest, false)
		if h.last {
			h.length = len(src)
		}
		if size += h.length + MostHead; !ok || short || h.length > len(src) || size > MostPlain {
			return into, ErrMalformed
		}
		h.Data, src = src[:h.length:h.length], src[h.length:]
		into = append(into, h.Entry)
	}
	return into, nil
}
