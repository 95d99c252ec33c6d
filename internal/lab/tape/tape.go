// Package tape makes up recordings of one player, for tests.
package tape

import (
	"bytes"
	"math"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// ConnectData is the player's.
const ConnectData = 4711

// Header is that of every tape.
var Header = recording.Header{
	Upstream: recording.Link{Address: "127.0.0.1:7777", Compression: "range"},
	Listen:   recording.Link{Address: "127.0.0.1:7778", Checksum: true},
}

// Tape is a recording being made. It is in memory, so a failure is the test's own mistake, and panics.
type Tape struct {
	Now time.Duration

	file   bytes.Buffer
	writer *recording.Writer
}

// New returns a tape on which the player has joined.
func New() *Tape {
	t := new(Tape)
	var err error
	if t.writer, err = recording.NewWriter(&t.file, Header, math.MaxInt64); err != nil {
		panic(err)
	}
	t.writer.Add(recording.Entry{Kind: recording.Joined, Player: 1, Hello: adapters.Hello{Data: ConnectData, Channels: 3}})
	return t
}

// Send adds a message from the host.
func (t *Tape) Send(channel uint8, delivery world.Delivery, data []byte) {
	t.writer.Add(recording.Entry{Kind: recording.FromHost, Player: 1, At: t.Now, Message: world.Message{Data: data, Channel: channel, Delivery: delivery}})
}

// Answer adds a message from the player.
func (t *Tape) Answer(channel uint8, delivery world.Delivery, data []byte) {
	t.writer.Add(recording.Entry{Kind: recording.FromPlayer, Player: 1, At: t.Now, Message: world.Message{Data: data, Channel: channel, Delivery: delivery}})
}

// Bytes ends the tape, and returns its file.
func (t *Tape) Bytes() []byte {
	if _, err := t.writer.Close(); err != nil {
		panic(err)
	}
	return t.file.Bytes()
}
