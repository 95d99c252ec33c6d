package frame

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

func TestADamagedOrForeignFrameChangesNothing(t *testing.T) {
	l, foreign := newLink(t, settingsFor(fine)), newLink(t, settingsFor(world.Deviation{Position: 0.002, Rotation: fine.Rotation}))
	spared, _ := NewReceiver(settingsFor(fine))
	refuse := func(frame []byte) {
		if stamp, _, err := l.receiver.Receive(frame); err == nil || stamp != nil {
			t.Fatalf("%x was taken", frame)
		}
	}
	foreign.carry = refuse
	l.carry = func(frame []byte) {
		for bit := range 8 * len(frame) {
			damaged := bytes.Clone(frame)
			damaged[bit/8] ^= 1 << (bit % 8)
			refuse(damaged)
			refuse(frame[:bit/8])
		}
		refuse(l.sender.params.AppendChecksum(bytes.Clone(frame[:3]), frame[:3])) // the syntax has to catch this one
		_, want, _ := spared.Receive(frame)
		if l.deliver(frame); !bytes.Equal(l.receiver.AppendAck(nil), spared.AppendAck(nil)) || !reflect.DeepEqual(l.receiver.sightings, want) {
			t.Fatalf("after damage:\n%+v\nwant %+v", l.receiver.sightings, want)
		}
	}
	for round := range 20 {
		seconds := float32(round) / 20
		foreign.round(line(seconds))
		l.round(throw(seconds), circle(seconds), top(seconds), at(seconds*seconds*9))
	}
}

// signed returns a message with a valid checksum.
func signed(p *codec.Params, message []byte) []byte {
	return p.AppendChecksum(bytes.Clone(message), message)
}

// FuzzReceive replaces one frame of a golden session, with or without a checksum that lets it through to the syntax.
func FuzzReceive(f *testing.F) {
	sessions := [...]golden{readGolden(f, "quantized"), readGolden(f, "verbatim")}
	for i, session := range sessions {
		for n, frame := range session.Frames {
			f.Add(i == 1, uint8(n), true, []byte(frame.Bytes[:len(frame.Bytes)-3]))
		}
	}
	f.Fuzz(func(t *testing.T, exact bool, position uint8, sign bool, message []byte) {
		session := sessions[0]
		if exact {
			session = sessions[1]
		}
		r, _ := NewReceiver(session.Settings)
		if sign {
			message = signed(r.params, message)
		}
		refused := false
		for n, frame := range session.Frames {
			if n == int(position)%len(session.Frames) {
				_, _, err := r.Receive(message)
				refused = err != nil
			}
			if _, _, err := r.Receive(frame.Bytes); refused && (err != nil || !bytes.Equal(r.AppendAck(nil), frame.Ack)) {
				t.Fatalf("a refused message spoiled frame %d: %v", n, err)
			}
		}
	})
}

func FuzzAcknowledge(f *testing.F) {
	f.Add([]byte{1, 0, 1, 0, 0, 0, 3, 0, 5, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF})
	f.Fuzz(func(t *testing.T, acks []byte) {
		l := newLink(t, settingsFor(fine))
		l.carry = func([]byte) {}
		l.sender.Acknowledge(acks)
		for round := 0; len(acks) >= 6 && round < 50; round, acks = round+1, acks[6:] {
			l.round(line(float32(round)), at(float32(round*round)))
			if round%4 == 3 {
				l.table.Remove(l.object(2))
				l.round()
			}
			if !l.sender.Acknowledge(signed(l.sender.params, acks[:6])) {
				t.Fatal("a well-formed acknowledgement was refused")
			}
			if s := l.sender; s.acked >= s.oldest || s.oldest > s.next || s.count < 0 {
				t.Fatalf("acknowledged %d, oldest %d, next %d, %d records", s.acked, s.oldest, s.next, s.count)
			}
		}
	})
}

func TestRandomBytesBehindAValidChecksumDoNoHarm(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	for _, name := range []string{"quantized", "verbatim"} {
		session := readGolden(t, name)
		for range 300 {
			r, _ := NewReceiver(session.Settings)
			for _, frame := range session.Frames {
				message := bytes.Clone(frame.Bytes[:len(frame.Bytes)-3])
				if random.IntN(4) == 0 {
					message[random.IntN(len(message))] = byte(random.Uint32())
					message = binary.LittleEndian.AppendUint64(message, random.Uint64())
				}
				ack := r.AppendAck(nil)
				if _, _, err := r.Receive(signed(r.params, message)); err == nil {
					taken++
				} else if !bytes.Equal(ack, r.AppendAck(nil)) {
					t.Fatalf("%x was refused and acknowledged", message)
				}
			}
		}
	}
	if taken == 0 {
		t.Error("nothing got past the checksum")
	}
}

func TestAReceiverThatNeverAnswersCannotGrowTheSender(t *testing.T) {
	const churn = 20
	l := newLink(t, settingsFor(fine))
	l.carry = func([]byte) {}
	for round := range 4 * mostForgets {
		l.advance(true)
		for o := range l.table.All() {
			l.table.Remove(o)
		}
		for i := range churn {
			l.put(world.Key(round*churn+i), at(1))
		}
		l.flush(plenty)
	}
	if s := l.sender; len(s.entries) > 2*mostForgets*churn || len(s.moving) > len(s.entries) || len(s.records) > 2*mostInFlight {
		t.Errorf("%d entries, %d listed and %d records", len(s.entries), len(s.moving), len(s.records))
	}
}

// forger writes frames that no Sender would.
type forger struct {
	*Receiver
	writer *codec.Writer
	number uint16
}

func newForger() *forger {
	r, _ := NewReceiver(settingsFor(fine))
	return &forger{Receiver: r, writer: codec.NewWriter(r.params)}
}

func (f *forger) send(closing int, fill func()) ([]world.Sighting, error) {
	f.number++
	f.writer.Start(codec.Header{Tick: uint32(f.number)}, &codec.Header{})
	fill()
	_, seen, err := f.Receive(f.writer.Finish(nil, f.number, closing))
	return seen, err
}

func (f *forger) add(key world.Key, target codec.Target) {
	target.Rotation = world.Identity
	f.writer.Add(key, uint32(f.number), nil, &codec.State{}, &target, math.MaxInt32)
}

func TestAStrategyThatTheReceiverLacksIsTakenAsOff(t *testing.T) {
	f := newForger()
	first, err := f.send(1, func() { f.add(1, codec.Target{Strategy: codec.MostStrategies - 1}) })
	if next, _ := f.send(1, func() {}); err != nil || len(first) != 1 || len(next) != 0 {
		t.Errorf("%d shown (%v), and then %d", len(first), err, len(next))
	}
}

func TestASenderThatNeverClosesARoundCannotGrowTheReceiver(t *testing.T) {
	f := newForger()
	for key := range world.Key(500) {
		if _, err := f.send(0, func() {
			f.writer.AddNotice(key, codec.Forget, math.MaxInt32)
			f.add(key+1, codec.Target{Strategy: numberLinear})
		}); err != nil {
			t.Fatal(err)
		}
	}
	if len(f.objects) != 1 || len(f.moving) > 3 {
		t.Errorf("%d objects, %d listed", len(f.objects), len(f.moving))
	}
}
