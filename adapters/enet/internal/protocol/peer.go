// Package protocol is one end of one ENet connection: datagrams and the time go
// in, and datagrams and messages come out. It has no socket, goroutine or clock.
// Times are durations since any fixed moment.
//
// After Receive, Flush or any other change, and when Due comes, the owner calls Emit.
package protocol

import (
	"errors"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/flow"
	"snaprelay/world"
)

// Never is the Due of a peer that waits for nothing.
const Never = time.Duration(1<<63 - 1)

// Bookkeeping is added to each message's size under the limits, so that they bound empty messages too.
const Bookkeeping = 256

// mostAdded is far less than the 32 s at which an echo seems to come from the future.
const mostAdded = 5 * time.Second

// State is how far a connection has come.
type State uint8

// The states. In the two that are held, nothing happens until Declare.
const (
	Calling       State = iota // a caller waits for the answer
	AnswerHeld                 // it has the answer, and has not acknowledged it
	RequestHeld                // a listener has the request, and has not answered it
	Answering                  // it waits for its answer to be acknowledged, which proves the caller's address
	Open                       // messages flow
	Disconnecting              // it waits for its goodbye to be acknowledged
	Closed
)

// Why a connection fails.
var (
	ErrTimedOut  = adapters.ErrTimedOut
	ErrBadAnswer = errors.New("the answer to the handshake does not match the request")
)

// Config is what stays the same for a connection.
type Config struct {
	// Timeout is the silence that ends it.
	Timeout time.Duration
	// MaxMessage is the largest message to receive, and MaxWaiting bounds those that are incomplete or out of order.
	MaxMessage, MaxWaiting int
	// HoldThrottle stops both ends from discarding unreliable messages.
	HoldThrottle bool
	// Probe adds pings to flushed batches. See adapters.Probes.
	Probe bool
	// StockPings pings as libenet does: whenever nothing has been acknowledged for half a second.
	StockPings bool
	// Clock offsets the times that are sent. If it is random, only who receives them can echo them.
	Clock uint16
}

// Peer is one end of a connection. It is not safe for concurrent use.
type Peer struct {
	config Config
	format wire.Format
	state  State
	caller bool
	opened bool
	handshake
	sender   sender
	receiver receiver
	control  control
	pings    pings
	throttle throttle
	flow     flow.Flow
	brake    brake

	acks     []ack
	heardAt  time.Duration // any datagram
	distance time.Duration // the round trip by the echoes
	added    time.Duration // to the one that the other end reads
	traffic  Traffic

	goodbye uint32 // the other end's disconnect data
	failure error
}

// ack is an acknowledgement that is owed.
type ack struct {
	channel      uint8
	number, echo uint16
}

// Traffic counts what a peer has sent, and what it has heard.
type Traffic struct {
	Datagrams, Bytes           uint64
	HeardDatagrams, HeardBytes uint64
	// Carriers counts the datagrams with a message's first sending, and Carried its bytes with the header of an unreliable command or a piece.
	Carriers, Carried uint64
	// Discarded counts unreliable messages that were accepted and never sent, or that went stale behind the brake.
	Discarded uint64
}

// State returns how far the connection has come.
func (p *Peer) State() State { return p.state }

// Opened reports whether the handshake was completed, whatever has happened since.
func (p *Peer) Opened() bool { return p.opened }

// Ending returns, once the peer is Closed, the other end's disconnect data, or why the connection failed.
func (p *Peer) Ending() (data uint32, failure error) { return p.goodbye, p.failure }

// Format returns how datagrams are written.
func (p *Peer) Format() wire.Format { return p.format }

// SetFormat changes it, for an owner who has found out the other end's.
func (p *Peer) SetFormat(f wire.Format) { p.format = f }

// Traffic returns the counts so far.
func (p *Peer) Traffic() Traffic { return p.traffic }

// RoundTrip returns the smoothed time until an acknowledgement, or zero before the first.
func (p *Peer) RoundTrip() time.Duration { return p.flow.RoundTrip() }

// Distance returns the round trip as a stock peer reads it, from the times that are echoed.
func (p *Peer) Distance() time.Duration { return p.distance }

// AddDistance sets back the times that are echoed, which lengthens the round trip that the other end reads.
func (p *Peer) AddDistance(d time.Duration) { p.added = min(max(d, 0), mostAdded) }

func (p *Peer) clock(now time.Duration) uint16 { return uint16(now.Milliseconds()) + p.config.Clock }

// Receive takes in a datagram from the other end's address, and appends the messages
// that it completes. The caller owns their data. An error says that the datagram was of no use.
func (p *Peer) Receive(now time.Duration, datagram []byte, s *wire.Scratch, into []world.Message) ([]world.Message, error) {
	h, body, err := p.format.Open(datagram, p.request.ID, s)
	switch {
	case err != nil:
		return into, err
	case p.state == Closed || p.state != Calling && h.Slot != wire.NoSlot && h.Session != p.inSession:
		return into, wire.ErrMalformed
	}
	p.receiver.arrivals, err = into, wire.ErrMalformed
	var c wire.Command
	for ; len(body) > 0 && p.state != Closed; err = nil {
		var ok bool
		if body, ok = c.Parse(body); !ok || c.Reliable && !h.Timed || !p.handle(now, h, &c) {
			break
		}
	}
	if err == nil {
		p.heard(now, len(datagram))
	}
	into, p.receiver.arrivals = p.receiver.arrivals, nil
	return into, err
}

// handle reports whether a command was acceptable. What follows one that is not is dropped with it.
func (p *Peer) handle(now time.Duration, h wire.Header, c *wire.Command) bool {
	switch {
	case h.Slot == wire.NoSlot && p.state != RequestHeld && p.state != Answering:
		return c.Kind == wire.Connect // overtaken by the rest of its handshake
	case c.Kind == wire.Disconnect:
		p.dismissed(h, c)
		return true
	case p.state == Disconnecting:
		if c.Kind == wire.Acknowledge && p.control.settle(c) == wire.Disconnect {
			p.close(nil)
		}
		return true
	case p.state != Open || c.Kind == wire.VerifyConnect:
		return p.shake(now, h, c)
	}
	acknowledge := c.Reliable
	switch c.Kind {
	case wire.Acknowledge:
		p.acknowledged(now, c)
	case wire.BandwidthLimit:
		p.limited(c.Offer.Bandwidth)
	case wire.ThrottleConfigure:
		p.configured(now, c.Offer.Throttle)
	case wire.Ping:
	default:
		p.shedStale(c)
		outcome, err := p.receiver.take(c)
		if err != nil {
			p.Abort(0, err)
		}
		if outcome == invalid {
			return false
		}
		acknowledge = acknowledge && outcome == taken
	}
	if acknowledge {
		if p.acknowledge(c, h.SentTime); p.brake.on && c.Channel != wire.ControlChannel {
			p.holdBack(now)
		}
	}
	return true
}

func (p *Peer) acknowledge(c *wire.Command, sentTime uint16) {
	p.acks = append(p.acks, ack{c.Channel, c.Number, sentTime - uint16(p.added.Milliseconds())})
}

func (p *Peer) acknowledged(now time.Duration, c *wire.Command) {
	echoed := time.Duration(p.clock(now)-c.Echo) * time.Millisecond
	if echoed >= 1<<15*time.Millisecond {
		return // it lies in the future
	}
	p.sender.answeredAt = now
	var roundTrip time.Duration
	if c.Channel != wire.ControlChannel {
		roundTrip = p.settle(now, c, echoed)
	} else if p.flow.Acknowledged(0); p.control.settle(c) == 0 {
		roundTrip = p.pingAnswered(now, c.Place)
	}
	if roundTrip > 0 {
		p.measured(now, roundTrip, echoed)
	}
}

func (p *Peer) measured(now, roundTrip, echoed time.Duration) {
	p.flow.Sample(now, roundTrip)
	p.throttle.sample(now, roundTrip)
	if p.pings.measuredAt = now; p.distance == 0 {
		p.distance = max(echoed, roundTrip)
	} else {
		p.distance += (max(echoed, roundTrip) - p.distance) / 4
	}
}

// Emit adds to an outbox whatever should be sent now.
func (p *Peer) Emit(now time.Duration, out *Outbox) {
	if now >= p.deadline() {
		p.close(ErrTimedOut)
	}
	p.ease(now)
	w := writer{peer: p, out: out, now: now}
	for _, a := range p.acks {
		w.add(&wire.Command{Kind: wire.Acknowledge, Channel: a.channel, Number: a.number, Place: a.number, Echo: a.echo})
	}
	p.acks = p.acks[:0]
	if p.emitControl(&w); p.state == Open {
		p.emitMessages(&w)
		p.emitPing(&w)
	}
	w.seal()
}

// Due returns when Emit must next be called, if nothing else happens.
func (p *Peer) Due() time.Duration {
	due := min(p.deadline(), p.control.due(), p.brake.due())
	if p.state == Open {
		due = min(due, p.messagesDue(), p.pingDue())
	}
	return due
}

// deadline returns when the connection fails, unless more is heard.
func (p *Peer) deadline() time.Duration {
	switch p.state {
	case Open, Disconnecting:
		if p.sender.unacknowledged > 0 { // being heard is not enough: the other end may not hear us
			return min(p.heardAt, p.sender.answeredAt) + p.config.Timeout
		}
		return p.heardAt + p.config.Timeout
	case RequestHeld, AnswerHeld:
		return p.heardAt + max(p.config.Timeout, stockPatience)
	case Answering:
		return p.heardAt + answerPatience
	default:
		return Never
	}
}

// Disconnect drops what is unsent and says goodbye, until that is acknowledged.
func (p *Peer) Disconnect(now time.Duration, data uint32) {
	if p.state != Open {
		p.Abort(data, nil)
		return
	}
	p.state, p.acks, p.brake = Disconnecting, p.acks[:0], brake{}
	p.control.replaceAll(now, wire.Command{Kind: wire.Disconnect, Reliable: true, Data: data})
}

// Abort closes the connection at once, with one goodbye that may be lost.
func (p *Peer) Abort(data uint32, failure error) {
	if p.state != Closed {
		p.close(failure)
		p.control.replaceAll(0, wire.Command{Kind: wire.Disconnect, Data: data})
	}
}

// Drop closes the connection without a word.
func (p *Peer) Drop(failure error) {
	if p.state != Closed {
		p.close(failure)
	}
}

// dismissed takes the other end's goodbye. A stock peer that is leaving stops reading at any other acknowledgement.
func (p *Peer) dismissed(h wire.Header, c *wire.Command) {
	open := p.state == Open || p.state == Disconnecting
	p.close(nil)
	if p.goodbye = c.Data; c.Reliable && open {
		p.acknowledge(c, h.SentTime)
	}
}

func (p *Peer) close(failure error) {
	p.state, p.failure, p.acks = Closed, failure, p.acks[:0]
	p.control.pending = nil
	p.sender.abandon()
	p.receiver.channels, p.receiver.waiting, p.brake = nil, 0, brake{}
}
