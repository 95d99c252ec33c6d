package webrtc

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/order"
	"snaprelay/world"
)

const testLimit = 64 << 10

func testFraming() *framing { return newFraming(3, testLimit, newProber(true)).(*framing) }

func packed(d codec, messages ...world.Message) *batch {
	b := &batch{}
	for _, m := range messages {
		d.pack(b, m)
	}
	return b
}

func unpacked(t *testing.T, d codec, from lane, packets ...packet) (messages []world.Message) {
	t.Helper()
	for _, p := range packets {
		a, err := d.unpack(from, p.bytes, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		messages = append(messages, a.messages...)
	}
	return messages
}

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func TestRecordsAreAsDocumented(t *testing.T) {
	f := testFraming()
	b := packed(f,
		world.Message{Data: []byte{0xaa}, Channel: 2},
		world.Message{Data: []byte{0xbb}, Channel: 2, Delivery: world.Sequenced},
		world.Message{Channel: 1, Delivery: world.Unsequenced})
	f.packProbe(b, 0x0102)
	f.packClose(b, 42)
	want := [lanes]string{"01 0002 02 aa  09 0004 0000002a", "03 0006 02 0001 0001 bb  04 0001 01  07 0002 0102"}
	for l, packets := range b.packets {
		if len(packets) != 1 || !bytes.Equal(packets[0].bytes, unhex(want[l])) {
			t.Fatalf("lane %d carries %x, want one packet of %s", l, packets, want[l])
		}
	}
	other := testFraming()
	last, _ := other.unpack(reliableLane, unhex("7f 0001 00"+want[reliableLane]), time.Time{})
	probed, _ := other.unpack(unreliableLane, unhex(want[unreliableLane]), time.Time{})
	ack := other.takeAck()
	if !last.closed || last.data != 42 || !bytes.Equal(probed.echo, unhex("08 0002 0102")) || !bytes.Equal(ack, unhex("06 0004 00000002")) {
		t.Errorf("the other end saw %+v, echoed %x and acknowledged with %x", last, probed.echo, ack)
	}
}

// The lanes are interleaved at random, and the unreliable one is shuffled and thinned.
func TestOrderSurvivesReorderingAndWrap(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		from, to := testFraming(), testFraming()
		for channel := range from.sent {
			from.sent[channel] = order.Position{After: 65530, Sequence: 65534}
		}
		copy(to.order.Newest, from.sent)
		from.fragmentID = 65533

		var sent, got []world.Message
		var wire [lanes][]packet
		for number := range 300 {
			data := bytes.Repeat(be.AppendUint16(nil, uint16(number)), []int{1, 40, 1500}[random.IntN(3)])
			m := world.Message{Data: data, Channel: uint8(random.IntN(3)), Delivery: world.Delivery(random.IntN(3)), StaysUnreliable: true}
			sent = append(sent, m)
			for l, packets := range packed(from, m).packets {
				wire[l] = append(wire[l], packets...)
			}
		}
		for len(wire[reliableLane])+len(wire[unreliableLane]) > 0 {
			l, next := lane(random.IntN(2)), 0
			if len(wire[l]) == 0 {
				continue
			}
			if l == unreliableLane {
				next = random.IntN(min(6, len(wire[l])))
			}
			if l == reliableLane || random.IntN(10) > 0 {
				got = append(got, unpacked(t, to, l, wire[l][next])...)
			}
			wire[l] = slices.Delete(wire[l], next, next+1)
		}
		checkOrder(t, sent, got)
	}
}

func checkOrder(t *testing.T, sent, got []world.Message) {
	t.Helper()
	seen, newest, modes := map[int]bool{}, [3]int{}, map[world.Delivery]bool{}
	for _, m := range got {
		number := int(be.Uint16(m.Data))
		if want := sent[number]; seen[number] || m.Channel != want.Channel || m.Delivery != want.Delivery || !bytes.Equal(m.Data, want.Data) {
			t.Fatalf("message %d arrived twice or changed", number)
		}
		seen[number], modes[m.Delivery] = true, true
		if m.Delivery == world.Unsequenced {
			continue
		}
		// As every reliable message must arrive, this also catches one that was overtaken.
		if number < newest[m.Channel] {
			t.Fatalf("message %d arrived after %d", number, newest[m.Channel])
		}
		newest[m.Channel] = number
	}
	for number, m := range sent {
		if !modes[m.Delivery] || m.Delivery == world.Reliable && !seen[number] {
			t.Fatalf("message %d is missing, in mode %d", number, m.Delivery)
		}
	}
}

func TestEarlyMessagesAreHeldWithinABound(t *testing.T) {
	from, to := testFraming(), testFraming()
	spawn := packed(from, world.Message{Data: []byte("spawn")})
	const updates = 3 * order.MostHeld
	for number := range uint16(updates) {
		update := packed(from, world.Message{Data: be.AppendUint16(nil, number), Delivery: world.Sequenced})
		if got := unpacked(t, to, unreliableLane, update.packets[unreliableLane]...); len(got) > 0 {
			t.Fatal("an update overtook the spawn")
		}
	}
	got := unpacked(t, to, reliableLane, spawn.packets[reliableLane]...)
	if len(got) != 1+order.MostHeld || string(got[0].Data) != "spawn" || be.Uint16(got[order.MostHeld].Data) != updates-1 {
		t.Errorf("got %d messages, want the spawn and the newest %d updates", len(got), order.MostHeld)
	}
}

func TestAcksWrapAndCountOnlyReliableMessages(t *testing.T) {
	from, to := testFraming(), testFraming()
	from.acked, to.received = 1<<32-2, 1<<32-2
	b := packed(from, world.Message{}, world.Message{Data: make([]byte, 2000), Delivery: world.Sequenced}, world.Message{})
	unpacked(t, to, reliableLane, b.packets[reliableLane]...)
	unpacked(t, from, reliableLane, packet{bytes: to.takeAck()})
	if got := from.progress([lanes]uint64{}, time.Time{}); got != (progress{delivered: 2}) {
		t.Errorf("progress is %+v, want 2 delivered and none awaited", got)
	}
}

var badPackets = []struct {
	from        lane
	bytes, want string
}{
	{reliableLane, "01 00", "cut short"},
	{reliableLane, "01 0005 00", "cut short"},
	{unreliableLane, "03 0002 0000", "cut short"},
	{unreliableLane, "01 0001 00", "wrong data channel"},
	{reliableLane, "01 0001 03", "channel 3 of 3"},
	{reliableLane, "06 0004 00000001", "never sent"},
	{unreliableLane, "05 0006 0000 0002 0002", "number 2 of 2"},
	{unreliableLane, "05 0007 0000 0000 0001 05", "fragments hold a record of kind 5"},
}

func TestBadPacketsAreNamed(t *testing.T) {
	for _, c := range badPackets {
		if _, err := testFraming().unpack(c.from, unhex(c.bytes), time.Time{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %q", c.bytes, err, c.want)
		}
	}
}

func TestMessageLimitIsExact(t *testing.T) {
	for _, mode := range []world.Delivery{world.Reliable, world.Sequenced} {
		for _, size := range []int{testLimit, testLimit + 1} {
			to := newFraming(1, testLimit, nil)
			var last arrival
			var err error
			for l, packets := range packed(newFraming(1, testLimit, nil), world.Message{Data: make([]byte, size), Delivery: mode, StaysUnreliable: true}).packets {
				for _, p := range packets {
					last, err = to.unpack(lane(l), p.bytes, time.Time{})
				}
			}
			if over := size > testLimit; errors.Is(err, errTooLarge) != over || (len(last.messages) == 0) != over {
				t.Errorf("%T, %d bytes in mode %d: %d messages, %v", to, size, mode, len(last.messages), err)
			}
		}
	}
}

func TestProberCountsLossAndIgnoresStrayEchoes(t *testing.T) {
	p, now := newProber(true), time.Unix(1, 0)
	p.answer(0, now)
	const probes = 70_000 // past the wrap of their ids
	for number := range probes {
		id, due := p.next(now)
		if _, again := p.next(now.Add(adapters.ProbeInterval - 1)); !due || again {
			t.Fatalf("probe %d: due %v, and again at once %v", number, due, again)
		}
		if number%10 != 0 {
			p.answer(id, now.Add(7*time.Millisecond))
			p.answer(id, now.Add(8*time.Millisecond))
			p.answer(id+1, now.Add(9*time.Millisecond))
		}
		now = now.Add(adapters.ProbeInterval)
	}
	if want := (adapters.Probes{Sent: probes, Answered: probes * 0.9, Lost: probes * 0.1, Latest: 7 * time.Millisecond}); p.probes != want {
		t.Errorf("got %+v, want %+v", p.probes, want)
	}
}

// FuzzUnpack reads its input as packets, each after a byte that gives its lane and length.
func FuzzUnpack(f *testing.F) {
	for _, c := range badPackets {
		data := unhex(c.bytes)
		f.Add(append([]byte{byte(len(data)<<1) | byte(c.from)}, data...))
	}
	f.Add(unhex("13 03 0006 00 0001 0001 bb  0a 02 0002 00 aa  0a 01 0002 00 aa"))
	f.Add(unhex("15 05 0007 0000 0000 0002 04  17 05 0008 0000 0001 0002 00 cc"))
	f.Fuzz(func(t *testing.T, input []byte) {
		const channels, limit = 2, 100
		d := newFraming(channels, limit, newProber(true))
		packed(d, world.Message{})
		for rest := input; len(rest) > 0; {
			end := min(len(rest), 1+int(rest[0]>>1))
			a, err := d.unpack(lane(rest[0]&1), rest[1:end], time.Time{})
			for _, m := range a.messages {
				if m.Channel >= channels || len(m.Data) > limit {
					t.Fatalf("%T delivered %d bytes on channel %d", d, len(m.Data), m.Channel)
				}
			}
			if rest = rest[end:]; err != nil {
				break
			}
		}
		if p := d.progress([lanes]uint64{}, time.Time{}); p.delivered > 1 {
			t.Fatalf("%T counts %d of one message as delivered", d, p.delivered)
		}
	})
}
