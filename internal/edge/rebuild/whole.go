package rebuild

import (
	"bytes"
	"encoding/binary"
	"errors"

	"snaprelay/frame"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// Between ends that bundle, the channel of frames also carries messages of state as the host sent them:
//
//	marker    two bytes
//	form      1 + the delivery mode, with formStays; or formFrame, for a frame that happens to start like the marker
//	channel   one byte
//	after     the number of the last frame before it, and
//	number    its own, each a little-endian uint16
const (
	marker    = tunnel.WholeMarker
	formFrame = 0
	formStays = 1 << 2

	// WholeHeader is the size of all that.
	WholeHeader = len(marker) + 6

	// fenceReach is how many frames later none from before a whole message would be taken anyway.
	fenceReach = 1024
)

var errWhole = errors.New("a whole message of state has a malformed header")

// Writer is the relay's end of that channel.
type Writer struct {
	frame, whole uint16
	data         []byte
}

// Frame returns a frame as it must travel. That is good until the next call.
func (w *Writer) Frame(data []byte) []byte {
	if w.frame = binary.LittleEndian.Uint16(data); !bytes.HasPrefix(data, []byte(marker)) {
		return data
	}
	w.data = append(append(append(w.data[:0], marker...), formFrame), data...)
	return w.data
}

// Whole does the same for a message of state.
func (w *Writer) Whole(m world.Message) world.Message {
	form := 1 + byte(m.Delivery)
	if m.StaysUnreliable {
		form |= formStays
	}
	w.whole++
	w.data = append(append(w.data[:0], marker...), form, m.Channel)
	w.data = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(w.data, w.frame), w.whole)
	w.data = append(w.data, m.Data...)
	return world.Message{Data: w.data, Channel: frame.Channel, Delivery: world.Unsequenced, StaysUnreliable: true}
}

// whole is a message of state with its place among the others, and among frames.
type whole struct {
	world.Message
	after, number uint16
}

// parse returns the frame that some data holds, or else the whole message.
func parse(data []byte, channels int) (frameData []byte, w whole, err error) {
	rest, marked := bytes.CutPrefix(data, []byte(marker))
	switch {
	case !marked && len(data) > 0:
		return data, w, nil
	case len(rest) > 1 && rest[0] == formFrame:
		return rest[1:], w, nil
	case len(data) < WholeHeader:
		return nil, w, errWhole
	}
	w.Message = world.Message{Data: data[WholeHeader:], Channel: rest[1], Delivery: world.Delivery(rest[0]&^formStays - 1), StaysUnreliable: rest[0]&formStays != 0}
	w.after, w.number = binary.LittleEndian.Uint16(rest[2:]), binary.LittleEndian.Uint16(rest[4:])
	if w.Delivery > world.Unsequenced || int(w.Channel) >= channels {
		return nil, whole{}, errWhole
	}
	return nil, w, nil
}

// order keeps what the network has delayed from following newer state of the other form, and whole messages in sequence.
type order struct {
	frame, whole uint16 // the newest of each
	fenced       bool   // the frames up to fence came before a whole message that has been shown
	fence        uint16
}

func later(number, than uint16) bool { return int16(number-than) > 0 }

func (o *order) admitWhole(w whole) bool {
	if later(o.frame, w.after) || !later(w.number, o.whole) {
		return false
	}
	o.whole, o.fence, o.fenced = w.number, w.after, true
	return true
}

func (o *order) overtaken(frameData []byte) bool {
	return o.fenced && len(frameData) >= 2 && !later(binary.LittleEndian.Uint16(frameData), o.fence)
}

// noteFrame takes in a sound frame, and reports whether it follows on from the newest.
func (o *order) noteFrame(frameData []byte) (follows bool) {
	number := binary.LittleEndian.Uint16(frameData)
	if follows = number == o.frame+1; later(number, o.frame) {
		o.frame, o.fenced = number, o.fenced && number-o.fence < fenceReach
	}
	return follows
}
