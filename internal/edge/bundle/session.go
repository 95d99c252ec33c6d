// Package bundle carries a game's messages between a relay and the player's end of it in as few bytes as it can.
// All that one flush sends, of any channel and mode, shares as few datagrams as it fits. Each is coded
// against acknowledged ones alone, so it decodes whatever else is lost.
//
// The datagrams are unreliable. Acknowledging, resending and ordering happen here, since the coder
// must know of every arrival anyway, and one byte then does for what a transport would acknowledge one by one.
package bundle

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/flow"
	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

// Never is the Due of a session that waits for nothing.
const Never = time.Duration(1<<63 - 1)

// direction holds the bounds of one way. Those on memory are part of the format.
type direction struct {
	model lossless.Capacity
	// lessons bounds the bundles that are kept and not learnt yet, by lossless.Lesson.Size.
	lessons   int
	allowance allowance
}

// Together, at most 2 MiB. Input is mostly headers on the wire, so thorough mixing would spend the relay's time on a few bytes.
var (
	toPlayer = direction{lossless.Capacity{History: 160 << 10, Index: 1 << 15, Counters: 1 << 16}, 384 << 10, allowance{900_000, 45, 80_000, false}}
	toHost   = direction{lossless.Capacity{History: 16 << 10, Index: 1 << 12, Counters: 1 << 15}, 64 << 10, allowance{500_000, 0, 0, true}}
)

// Config describes one end.
type Config struct {
	// AtRelay tells the relay's end from the player's.
	AtRelay bool
	// Carrier is what the transport adds to a datagram, and its Payload the largest one.
	Carrier world.Overhead
	// Compress lets this end code what it sends. It reads whatever comes either way.
	Compress bool
	// Packed, if set, tells the messages that are another coder's output. Coding them again would take time and save nothing.
	Packed func(data []byte) bool
	// Sample is data that both directions know from the start. It may be empty.
	Sample []byte
	// Probe has the relay's bundles measure the path, and the player's end answer them promptly. See adapters.Probes.
	Probe bool
	// MaxMessage is the largest message to receive.
	MaxMessage int
	// Queued, if set, returns the bytes that wait in a carrier with a congestion control of its own, such as a browser's.
	Queued func() int
}

// Session is one end, with no clock or goroutine. Times are durations since any fixed moment.
// After Receive, and when Due comes, the owner calls Emit.
type Session struct {
	config   Config
	overhead world.Overhead
	outbox   outbox
	sender   sender
	receiver receiver
	inbox    inbox
	flow     flow.Flow
	stats    adapters.Stats
}

// window is the most that bundles with reliable entries may have in flight, as in ENet.
const window = 64 << 10

// NewSession starts an end.
func NewSession(now time.Duration, c Config) *Session {
	out, in := toHost, toPlayer
	if c.AtRelay {
		out, in = in, out
	}
	const usualHead = 2
	s := &Session{config: c, flow: flow.New(c.Carrier.Payload, window), overhead: world.Overhead{
		Datagram: c.Carrier.Datagram + c.Carrier.Message + shortHeader, Message: usualHead, Piece: usualHead,
		Payload: c.Carrier.Payload - longHeader - lossless.MostHead,
	}}
	s.sender = sender{direction: out, chooser: newChooser(now, out.allowance), model: lossless.NewModel(out.model, c.Sample)}
	s.receiver = receiver{direction: in, model: lossless.NewModel(in.model, c.Sample), budgetAt: now}
	s.inbox.maxMessage = c.MaxMessage
	return s
}

// Overhead returns what is added to messages that do not compress. An unreliable one may not be larger than Payload.
func (s *Session) Overhead() world.Overhead { return s.overhead }

// Stats describes the sending half, without what the carrier adds of its own.
func (s *Session) Stats() adapters.Stats {
	stats := s.stats
	stats.RoundTrip, stats.Backlog = s.flow.RoundTrip(), s.outbox.backlog
	stats.Holding = adapters.Holding{Sending: s.outbox.held, Receiving: s.inbox.reliable + s.inbox.sequenced + s.inbox.begun}
	return stats
}

// Memory returns the bytes that the models and their lessons hold.
func (s *Session) Memory() int {
	return s.sender.model.Memory() + s.sender.kept + s.receiver.model.Memory() + s.receiver.kept + s.receiver.former.memory()
}

// mostMemory bounds Memory at the relay.
const mostMemory = 2 << 20

// affords reports whether Memory may grow by so much. A player's end has only the one session.
func (s *Session) affords(bytes int) bool { return !s.config.AtRelay || s.Memory()+bytes <= mostMemory }

// shed gives up reading late bundles, if there is no room for that.
func (s *Session) shed() {
	if s.receiver.former != nil && !s.affords(0) {
		s.receiver.dropFormer()
	}
}

// Due returns when Emit must next be called, if nothing else happens.
func (s *Session) Due() time.Duration { return min(s.receiver.ackDue(), s.sendDue()) }
