package memory

import (
	"time"

	"snaprelay/world"
)

// ENet's sizes, in bytes, and its limits.
const (
	mtu              = 1400
	datagramHeader   = 2
	timestampHeader  = 2 // in datagrams that ask for an acknowledgement
	reliableHeader   = 6
	unreliableHeader = 8
	pieceHeader      = 24
	ackSize          = 8
	pingSize         = 4
	disconnectSize   = 8
	maxPayload       = mtu - datagramHeader - timestampHeader - pieceHeader

	maxCommands    = 32
	maxChannels    = 255
	maxMessage     = 32 << 20
	reliableWindow = 64 << 10
)

// message is shared by both ends, so only sizes have to travel.
type message struct {
	world.Message
	// position counts the reliable messages of the channel up to and including this one.
	position uint64
	// unacked and missing count pieces, for the sender and for the receiver.
	unacked, missing int
	// counted says that it was sent as reliable, and reported that Overtakers has named it.
	counted, reported bool
}

type commandKind uint8

const (
	kindPiece commandKind = iota // a whole message, or a part of one
	kindAck
	kindPing
	kindProbe
	kindDisconnect
)

// command is ENet's unit of batching, acknowledgement and resending.
type command struct {
	kind     commandKind
	reliable bool
	header   int
	payload  int

	message *message // kindPiece
	subject *command // kindAck: what is acknowledged
	data    uint32   // kindDisconnect
	serial  uint64   // kindProbe: counts from 1

	// sentAt is the latest sending. An acknowledgement holds that of the copy it answers.
	sentAt          time.Time
	timeout         time.Duration
	resends         int
	received, acked bool
}

type datagram struct {
	commands        []*command
	sentAt, arrival time.Time
}

// wire packs one end's commands into datagrams, and carries them over its link.
type wire struct {
	direction *direction
	model     *Model
	underWay  []datagram // in order of arrival
	upkeep    uint64

	// The open datagram:
	commands []*command
	size     int
	stamped  bool
	hasNews  bool // it holds a piece that is sent for the first time
}

func (w *wire) add(c *command, now time.Time) {
	size := c.header + c.payload
	if len(w.commands) == maxCommands || datagramHeader+timestampHeader+w.size+size > mtu {
		w.flush(now)
	}
	w.commands = append(w.commands, c)
	w.size += size
	w.stamped = w.stamped || c.reliable
	if c.kind == kindPiece && c.resends == 0 {
		w.hasNews = true
	} else {
		w.upkeep += uint64(size)
	}
}

func (w *wire) flush(now time.Time) {
	if len(w.commands) == 0 {
		return
	}
	header := datagramHeader
	if w.stamped {
		header += timestampHeader
	}
	if !w.hasNews {
		w.upkeep += uint64(HeaderBytes + header)
	}
	w.direction.offered.Add(uint64(HeaderBytes + header + w.size))
	w.model.Link = *w.direction.link.Load()
	if arrival, ok := w.model.Carry(header+w.size, now); ok {
		w.underWay = append(w.underWay, datagram{w.commands, now, arrival})
	}
	w.commands, w.size, w.stamped, w.hasNews = nil, 0, false, false
}

func (w *wire) hasArrival(now time.Time) bool {
	return len(w.underWay) > 0 && !w.underWay[0].arrival.After(now)
}

// pop removes the first element of a queue, and lets go of what it refers to.
func pop[T any](queue *[]T) T {
	var zero T
	first := (*queue)[0]
	(*queue)[0], *queue = zero, (*queue)[1:]
	return first
}
