// Package games defines how the relay reads and writes one game's messages.
// A game knows nothing of transports or budgets.
package games

import (
	"time"

	"snaprelay/world"
)

// Game is one game's wire format, and the habits of its stock client.
type Game interface {
	Describe() Description
	// Join starts the session of one player, whose states go into table.
	// The tolerance is in the game's units.
	Join(table *world.Table, tolerance world.Deviation) Session
	// Rebuilder returns the player's end of a session whose output is frames.
	Rebuilder() Rebuilder
}

// Rebuilder turns what frames carry back into the game's own messages.
type Rebuilder interface {
	// Rebuild appends the messages that give a stock client some objects at one
	// moment. The caller owns them. With no objects it may still have time to keep.
	Rebuild(into []world.Message, stamp *world.Stamp, objects []world.Sighting) []world.Message
}

// Session follows what the host sends one player. Its Output is the native
// one: the game's own messages, for a stock client.
type Session interface {
	// Decode reads a message from the host into the table. It may replace the
	// message's data with what should be forwarded instead. After an error the
	// verdict is Forward, and the message is untouched.
	Decode(now time.Time, m *world.Message) (Verdict, error)
	world.Output
	// Close frees the session.
	Close()
}

// Copier is a Session that neither keeps nor replaces the data of a message that it takes as state, so the memory can be used again.
type Copier interface {
	CopiesState()
}

// InputReader is a Session that learns where the player looks from the player's own messages.
type InputReader interface {
	ReadInput(world.Message)
}

// InputEditor is a Session that changes some of the player's messages on their way to the host.
type InputEditor interface {
	// EditInput may replace the message's data.
	EditInput(*world.Message)
}

// Usher is a Session with forwarded messages that the client must have before the state that follows them.
type Usher interface {
	// GoesAhead reports whether the message that was last decoded is one.
	GoesAhead() bool
}

// Overhearer is a Rebuilder that learns from the host's other messages, as they pass to the client.
type Overhearer interface {
	Overhear(world.Message)
}

// Retuner is a Session that must hear when the tolerance or the table's rules have changed.
type Retuner interface {
	Retune(tolerance world.Deviation)
}

// Greeter is a Session that needs the player's connect data, which it gets before any message.
type Greeter interface {
	Greet(data uint32)
}

// Ager is a Session that acts on the host's silence. While the table has objects, Age is called several times a second.
type Ager interface {
	Age(now time.Time)
}

// Warner is a Session, or an outline.Outliner, that finds out when a part of the config does not fit the host's messages.
type Warner interface {
	// Warnings returns what has been found since the last call, a sentence for each. Some findings
	// take a while of play. A Session gives those after Close too, however short the play was.
	Warnings() []string
}

// Verdict says what became of a message from the host.
type Verdict uint8

// The verdicts.
const (
	Forward     Verdict = iota // it is not replaceable state, and must be passed on
	WholeRound                 // it was all the state of one round
	PartOfRound                // it was state, and more of the same round may follow
)

// Fencer is a Session for a client that may refuse, after some message, the states that the host sent before it.
type Fencer interface {
	// Fences reports whether a message that is about to be decoded is one. As much state as the rate allows leaves first.
	Fences(*world.Message) bool
}

// Settler is a Fencer with state that the host will not repeat.
type Settler interface {
	// Settle returns the reliable messages that must be forwarded before a fence, whatever the rate. The caller owns them.
	Settle(now time.Time, fence *world.Message) []world.Message
}
