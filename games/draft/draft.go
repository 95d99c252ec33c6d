// Package draft is what a game offers relay inspect: it recognises its own traffic in a
// recording, names the messages, and drafts its section of a config.
//
// A game's entry in the catalog has the method Drafter() Drafter for this, in a file that the browser's build leaves out.
package draft

import (
	"iter"
	"time"

	"snaprelay/world"
)

// Drafter describes how one game is read.
type Drafter struct {
	// Title is the game's name in a sentence.
	Title string
	// Strictness orders the games that could claim a recording. The highest is asked first.
	Strictness int
	// FlushesEachMessage says that the host gives every message a datagram of its own.
	FlushesEachMessage bool
	// NewReader returns a reader for one recording.
	NewReader func() Reader
	// NewSpeller returns a speller for one recording.
	NewSpeller func() Speller
}

// Speller is shown every event in turn, and writes out a message with all its values. It returns "" for
// one that is not the game's. Text from the message is quoted.
type Speller func(Event) string

// Reader gathers the evidence in one recording, which may hold any bytes and be larger than memory.
// To recognise a game, Read alone is called, on the first events. For a report, the methods are called in this order.
type Reader interface {
	// Study may range over the recording any number of times, and stop early.
	Study(recording iter.Seq[Event])
	// Read is shown every event in turn. It calls object for each object that a message describes, with its share of the bytes.
	Read(e Event, object func(name string, bytes int)) Meaning
	// Draft writes the keys that follow game.name. It may be called several times.
	Draft(*Sheet)
}

// Inferrer is a Reader for traffic that is no known game's. An entry whose settings can describe any game has the method Inferrer() Inferrer.
type Inferrer interface {
	Reader
	// Findings says what Study made of the recording, in clauses. Draft may be called only if it found state.
	Findings() (findings []string, found bool)
}

// Kind says what happened.
type Kind uint8

// A player joins before anything else, and does nothing after leaving.
const (
	Joined Kind = iota + 1
	FromHost
	FromPlayer
	Left
)

// Event is one thing that happened on one player's connection.
type Event struct {
	Kind   Kind
	Player uint32
	At     time.Duration // since the recording began

	Message     world.Message // FromHost and FromPlayer. Its data may be kept
	ConnectData uint32        // Joined
}

// Meaning is what a message is. The zero value means that it is not one of this game's.
type Meaning struct {
	Type   string
	Method string
	// Example is a message of that method, written out. The first that is given is shown.
	Example string
	// Telling marks a message that another game is unlikely to send by chance.
	Telling bool
}
