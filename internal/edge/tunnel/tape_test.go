package tunnel

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/dict"

	"snaprelay/adapters"
	"snaprelay/world"
)

var tapeOverhead = world.Overhead{Datagram: 32, Message: 8, Piece: 24, Payload: 1200}

// tape is a carrier that keeps what is sent, and delivers what a test gives it.
type tape struct {
	adapters.Conn
	messages, sent []world.Message
	room           int // messages; zero is any number
	ended          error
}

func (c *tape) Hello() adapters.Hello    { return game }
func (c *tape) Overhead() world.Overhead { return tapeOverhead }
func (c *tape) Stats() adapters.Stats    { return adapters.Stats{Delivered: c.count(world.Reliable)} }
func (c *tape) Ready() <-chan struct{}   { return nil }
func (c *tape) Flush()                   {}

func (c *tape) Close(context.Context, uint32) {}

func (c *tape) Send(m world.Message) error {
	if c.room > 0 && len(c.sent) == c.room {
		return adapters.ErrFull
	}
	m.Data = bytes.Clone(m.Data)
	c.sent = append(c.sent, m)
	return nil
}

func (c *tape) Receive(into []world.Message) ([]world.Message, error) {
	into, c.messages = append(into, c.messages...), nil
	return into, c.ended
}

func (c *tape) count(mode world.Delivery) (n uint64) {
	for _, m := range c.sent {
		if m.Delivery == mode {
			n++
		}
	}
	return n
}

// end is an envelope on a tape, past its greetings.
type end struct {
	*Conn
	tape *tape
	t    testing.TB
}

func newEnd(t testing.TB, welcome Welcome, limit int) end {
	carrier := &tape{}
	c := newConn(carrier, limit)
	c.hello, c.frames, c.compressor = game, true, welcome.compressor
	return end{c, carrier, t}
}

// send returns what the carrier was given.
func (e end) send(m world.Message) []world.Message {
	e.t.Helper()
	before := len(e.tape.sent)
	must(e.t, e.Send(m))
	return e.tape.sent[before:]
}

// take returns all that some of the carrier's messages amount to.
func (e end) take(raw ...world.Message) (got []world.Message, err error) {
	e.tape.messages = raw
	for more := true; more && err == nil; more = e.Ready() != nil {
		got, err = e.Receive(got)
	}
	return got, err
}

func (e end) expect(raw []world.Message, want ...world.Message) {
	e.t.Helper()
	got, err := e.take(raw...)
	if err != nil || len(got) != len(want) {
		e.t.Fatalf("%d messages arrived, want %d; error %v", len(got), len(want), err)
	}
	for i := range got {
		if !same(got[i], want[i]) {
			e.t.Fatalf("message %d is %s, want %s", i, describe(got[i]), describe(want[i]))
		}
	}
}

func same(a, b world.Message) bool {
	return describe(a) == describe(b) && bytes.Equal(a.Data, b.Data)
}

func describe(m world.Message) string {
	return fmt.Sprintf("{%d bytes from %.8x, channel %d, delivery %d, stays %v}", len(m.Data), m.Data, m.Channel, m.Delivery, m.StaysUnreliable)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compressing(t testing.TB, method string, dictionary []byte) Welcome {
	t.Helper()
	welcome, err := Welcome{}.Compressing(method, dictionary)
	must(t, err)
	return welcome
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

// event is too short to compress well without a dictionary.
func event(n int) []byte {
	return fmt.Appendf(nil, `{"event":"inventory_changed","player":%d,"item":"medium_health_potion","quantity":%d,"reason":"picked_up"}`, n*7919%1000, n%9)
}

func trainedDictionary(t testing.TB) []byte {
	var samples [][]byte
	for n := range 200 {
		samples = append(samples, event(n))
	}
	trained, err := dict.BuildZstdDict(samples, dict.Options{MaxDictSize: 1024, HashBytes: 6, ZstdDictID: 40_000})
	must(t, err)
	return trained
}
