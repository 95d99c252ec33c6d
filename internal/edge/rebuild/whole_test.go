package rebuild

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"snaprelay/adapters"
	"snaprelay/frame"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// bundling is both ends of a connection that bundles.
type bundling struct {
	scripted
	table   *world.Table
	sender  *frame.Sender
	writer  Writer
	end     adapters.Conn
	flushes int
}

func (*bundling) Bundles() bool         { return true }
func (*bundling) Hello() adapters.Hello { return adapters.Hello{Channels: 2} }
func (b *bundling) Flush()              { b.flushes++ }

func newBundling(t *testing.T) *bundling {
	b := &bundling{table: world.NewTable(1, func(world.Traits) world.Treatment { return world.DefaultTreatment() })}
	b.sender, _ = frame.NewSender(settings, b.table)
	var err error
	if b.end, err = Wrap(b, tunnel.Welcome{Game: "tessera", Frames: &settings}, func(error) {}); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bundling) frame(tick uint32) world.Message {
	b.table.Advance(&world.Stamp{Tick: tick, HasTick: true, Header: make([]byte, 6)}, true)
	b.sender.Open(world.Room{Bytes: 1100})
	b.sender.Lead(true)
	m := b.sender.Seal(nil)[0]
	m.Data = bytes.Clone(b.writer.Frame(m.Data))
	return m
}

func (b *bundling) whole(tick uint32) world.Message {
	m := b.writer.Whole(world.Message{Data: wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Tick: tick}, 0), Channel: 1, Delivery: world.Sequenced})
	m.Data = bytes.Clone(m.Data)
	return m
}

func (b *bundling) deliver(messages ...world.Message) []world.Message {
	b.arrived = messages
	got, _ := b.end.Receive(nil)
	return got
}

func TestAcknowledgementsRideWithTheGamesMessages(t *testing.T) {
	b := newBundling(t)
	for tick := range uint32(120) {
		b.deliver(b.frame(tick))
		if tick%2 == 1 {
			b.end.Flush()
		}
	}
	if b.flushes != 60 || len(b.sent) != 60 {
		t.Errorf("%d flushes and %d acknowledgements, with 60 flushes by the game", b.flushes, len(b.sent))
	}
}

func TestAcknowledgementsAreRareUnlessTheRelayNeedsOne(t *testing.T) {
	b := newBundling(t)
	for tick := range uint32(121) {
		b.deliver(b.frame(tick))
	}
	if b.flushes != 15 {
		t.Errorf("%d acknowledgements in two seconds", b.flushes)
	}
	b.frame(121)
	if b.deliver(b.frame(122)); b.flushes != 16 {
		t.Error("a loss is not reported at once")
	}
	if b.deliver(b.frame(122), b.frame(122)); b.flushes != 17 {
		t.Error("polls are not answered")
	}
}

func TestNeitherFormFollowsNewerStateOfTheOther(t *testing.T) {
	b, dice := newBundling(t), rand.New(rand.NewPCG(1, 2))
	var newestWhole, newest uint32
	shown, whole := 0, false
	const ticks, delayed = 160_000, 4 // both numbers wrap, and a frame starts like the marker
	for tick := uint32(1); tick < ticks; tick += delayed {
		var batch []world.Message
		for i := range uint32(delayed) {
			if whole = whole != (dice.IntN(5) == 0); whole {
				batch = append(batch, b.whole(tick+i))
			} else {
				batch = append(batch, b.frame(tick+i))
			}
		}
		dice.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		for _, m := range b.deliver(batch...) {
			header, _, _ := wire.ParseSnapshot(m.Data, nil)
			isWhole := m.Data[0] == wire.TypeSnapshot
			if header.Tick < newestWhole || isWhole && header.Tick < newest {
				t.Fatalf("tick %d follows %d", header.Tick, newest)
			}
			if shown, newest = shown+1, max(newest, header.Tick); isWhole {
				newestWhole = header.Tick
			}
		}
	}
	if dropped := b.end.(*conn).dropped; shown < ticks/2 || dropped > 0 {
		t.Errorf("%d were shown, and %d could not be read", shown, dropped)
	}
}

func FuzzParse(f *testing.F) {
	var w Writer
	f.Add(slices.Clone(w.Whole(world.Message{Data: []byte("state"), Channel: 1, StaysUnreliable: true}).Data))
	f.Add(w.Frame([]byte(marker + "frame")))
	f.Add([]byte(marker + "\x08\x00\x00\x00\x01\x00"))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		frameData, got, err := parse(data, 2)
		if err != nil || frameData != nil {
			return
		}
		w := Writer{frame: got.after, whole: got.number - 1}
		if again := w.Whole(got.Message).Data; !bytes.Equal(again, data) || got.Channel >= 2 {
			t.Errorf("%x was read as %+v", data, got)
		}
	})
}
