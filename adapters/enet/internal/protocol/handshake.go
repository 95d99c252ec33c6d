package protocol

import (
	"cmp"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/flow"
)

const (
	// stockPatience is how long a stock end goes on with a handshake.
	stockPatience = 32 * time.Second
	// answerPatience is how long a caller that has been answered may stay silent.
	answerPatience = 8 * time.Second
	// amplification bounds what is sent to an address that may be forged, against what came from it.
	amplification = 3
	// answerInterval is the least time between two answers. ENet-CSharp repeats its request every millisecond.
	answerInterval = 100 * time.Millisecond

	newSession              = 255
	leastWindow, fullWindow = 4096, 65536
)

// DefaultThrottle is a stock peer's.
var DefaultThrottle = wire.Throttle{Interval: 5000, Acceleration: 2, Deceleration: 2}

// Terms is what one end declares. Zero leaves the channels, the MTU and the throttle to the other end.
type Terms struct {
	Channels, MTU int
	Bandwidth     wire.Bandwidth
	Throttle      wire.Throttle
}

type handshake struct {
	request      wire.Offer
	data         uint32 // the caller's
	ours, theirs Terms
	channels     int
	mtu          int

	slot, theirSlot       uint16
	inSession, outSession uint8
	allowance             int           // bytes that may go to a caller who has not proven its address
	answeredAt            time.Duration // when a listener first answered
	answerTime            uint16        // the sent time of the last answer that a caller heard
}

// Call starts a connection. The terms must give the channels and the MTU.
func Call(now time.Duration, config Config, format wire.Format, id wire.ConnectID, data uint32, terms Terms) *Peer {
	p := &Peer{config: config, format: format, state: Calling, caller: true}
	p.data, p.ours, p.theirSlot, p.channels, p.mtu = data, terms, wire.NoSlot, terms.Channels, terms.MTU
	p.control.wanted = terms
	p.request = wire.Offer{
		ToCaller: newSession, ToListener: newSession, MTU: uint32(terms.MTU), Window: windowFor(terms.Bandwidth.Outgoing),
		Channels: uint32(terms.Channels), Bandwidth: terms.Bandwidth, Throttle: p.held(cmp.Or(terms.Throttle, DefaultThrottle)), ID: id,
	}
	p.control.send(now, p.connect(format.Dialect, false))
	return p
}

// trialSlots marks the requests that only try out a format, so that a listener of ours does not report their mismatch.
const trialSlots = 2040

// CallersSlot returns the slot that a caller gives itself. The answer names it, and so tells which request was understood.
func CallersSlot(dialect wire.Dialect, trial bool) uint16 {
	if trial {
		return trialSlots + uint16(dialect)
	}
	return uint16(dialect)
}

func (p *Peer) connect(dialect wire.Dialect, trial bool) wire.Command {
	offer := p.request
	offer.Slot, offer.MTU = CallersSlot(dialect, trial), min(offer.MTU, uint32(dialect.LargestMTU()))
	return wire.Command{Kind: wire.Connect, Reliable: true, Channel: wire.ControlChannel, Number: 1, Offer: offer, Data: p.data}
}

// EmitRequest tries the request in another format. It has the same id, so a listener takes at most one of them.
func (p *Peer) EmitRequest(now time.Duration, out *Outbox, format wire.Format) {
	if p.state == Calling {
		request := p.connect(format.Dialect, true)
		out.add(format, wire.Header{Slot: wire.NoSlot, Timed: true, SentTime: p.clock(now)}, p.request.ID, request.Append(out.body[:0]))
	}
}

// Acceptable reports whether a listener can take a request.
func Acceptable(request wire.Greeting) bool {
	offer := request.Command.Offer
	return validChannels(offer.Channels) && offer.Slot != wire.NoSlot && (offer.Slot < wire.MaxSlots || request.Format.Dialect == wire.ZPL)
}

func validChannels(n uint32) bool { return n >= 1 && n <= wire.MaxChannels }

// Hold takes an acceptable request of so many bytes into a slot, and does not answer it.
func Hold(now time.Duration, config Config, format wire.Format, slot uint16, request *wire.Command, size int) *Peer {
	p, offer := &Peer{config: config, format: format, state: RequestHeld}, request.Offer
	p.request, p.data, p.slot, p.theirSlot = offer, request.Data, slot, offer.Slot
	p.inSession, p.outSession = (offer.ToListener+1)%4, (offer.ToCaller+1)%4
	p.channels, p.mtu = int(offer.Channels), p.usableMTU(offer.MTU)
	p.theirs = Terms{Channels: p.channels, MTU: p.mtu, Bandwidth: offer.Bandwidth, Throttle: offer.Throttle}
	p.heard(now, size)
	return p
}

func (p *Peer) usableMTU(mtu uint32) int {
	return int(min(max(mtu, wire.MinMTU), uint32(p.format.Dialect.LargestMTU())))
}

// ID returns the connection's id.
func (p *Peer) ID() wire.ConnectID { return p.request.ID }

// Hello returns the caller's connect data, and the channel count so far.
func (p *Peer) Hello() (data uint32, channels int) { return p.data, p.channels }

// MTU returns the largest datagram that is sent.
func (p *Peer) MTU() int { return p.mtu }

// Terms returns what the other end has declared.
func (p *Peer) Terms() Terms { return p.theirs }

// Declare tells the other end whatever is new in some terms, and lets a held handshake go on.
func (p *Peer) Declare(now time.Duration, terms Terms) {
	p.control.wanted = terms
	switch p.state {
	case RequestHeld:
		p.answer(now, terms)
	case AnswerHeld:
		// The wait stands for the player's round trip. Taking it out would risk an echo that a busy host reads as from the future.
		p.acks = append(p.acks, ack{wire.ControlChannel, 1, p.answerTime})
		p.open(now)
	default:
		p.announce(now)
	}
}

func (p *Peer) answer(now time.Duration, terms Terms) {
	p.channels, p.mtu = min(p.channels, cmp.Or(terms.Channels, p.channels)), min(p.mtu, max(cmp.Or(terms.MTU, p.mtu), wire.MinMTU))
	offer := p.request
	offer.Slot, offer.ToListener, offer.ToCaller = p.slot, p.inSession, p.outSession
	offer.Channels, offer.MTU, offer.Bandwidth = uint32(p.channels), uint32(p.mtu), terms.Bandwidth
	offer.Window = max(min(offer.Window, windowFor(terms.Bandwidth.Incoming)), leastWindow)
	p.state, p.ours.Bandwidth, p.answeredAt, p.heardAt = Answering, terms.Bandwidth, now, now
	p.control.send(now, wire.Command{Kind: wire.VerifyConnect, Reliable: true, Offer: offer})
}

// heard notes a datagram that was of use.
func (p *Peer) heard(now time.Duration, size int) {
	p.traffic.HeardDatagrams++
	p.traffic.HeardBytes += uint64(size)
	if p.heardAt = now; p.state == RequestHeld || p.state == Answering {
		p.allowance += amplification * size
		p.control.hurry(now, answerInterval)
	}
}

// shake handles a command during the handshake, and an answer that is repeated after it.
func (p *Peer) shake(now time.Duration, h wire.Header, c *wire.Command) bool {
	switch {
	case c.Kind == wire.VerifyConnect:
		return p.caller && c.Offer.ID == p.request.ID && p.answered(h, c.Offer)
	case p.state == Answering && c.Kind == wire.Acknowledge && h.Slot != wire.NoSlot:
		echoed := time.Duration(p.clock(now)-c.Echo) * time.Millisecond
		roundTrip, once := now-p.answeredAt, p.control.sentOnce()
		// A caller of ours may have added distance to the echo.
		if echoed > roundTrip+mostAdded || p.control.settle(c) != wire.VerifyConnect {
			return false
		}
		p.open(now)
		if !once || echoed+2*time.Millisecond < roundTrip {
			roundTrip = max(echoed, time.Microsecond)
		}
		p.measured(now, roundTrip, echoed)
	}
	// Other commands are not acknowledged yet, but they show that the caller is still there.
	return !p.caller
}

func (p *Peer) answered(h wire.Header, offer wire.Offer) bool {
	switch p.state {
	case Calling:
		if offer.Throttle != p.request.Throttle || !validChannels(offer.Channels) {
			p.close(ErrBadAnswer)
			return false
		}
		p.state, p.control.pending = AnswerHeld, nil
		p.theirSlot, p.inSession, p.outSession = offer.Slot, offer.ToCaller%4, offer.ToListener%4
		p.channels, p.mtu = min(p.channels, int(offer.Channels)), min(p.mtu, p.usableMTU(offer.MTU))
		p.theirs = Terms{Channels: p.channels, MTU: p.mtu, Bandwidth: offer.Bandwidth}
		p.request.Window = min(p.request.Window, max(offer.Window, leastWindow))
	case Open:
		p.acknowledge(&wire.Command{Channel: wire.ControlChannel, Number: 1}, h.SentTime)
	default:
	}
	p.answerTime = h.SentTime
	return true
}

func (p *Peer) open(now time.Duration) {
	window := windowFor(p.theirs.Bandwidth.Incoming)
	if p.caller {
		window = p.request.Window
	}
	p.state, p.opened, p.heardAt, p.flow = Open, true, now, flow.New(p.mtu, int(window))
	p.sender.channels = make([]*outChannel, p.channels)
	p.receiver = receiver{channels: make([]*inChannel, p.channels), maxMessage: p.config.MaxMessage, maxWaiting: p.config.MaxWaiting}
	p.throttle = newThrottle(now, p.request.Throttle, p.theirs.Bandwidth.Incoming)
	p.announce(now)
}

// windowFor returns the unacknowledged bytes that ENet allows at some bandwidth.
func windowFor(bandwidth uint32) uint32 {
	if bandwidth == 0 {
		return fullWindow
	}
	return min(max(bandwidth/fullWindow*leastWindow, leastWindow), fullWindow)
}
