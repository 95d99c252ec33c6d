package protocol

import (
	"math/rand/v2"
	"testing"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

// A script is a series of steps: what the owner does, how long it waits, the length of a body that arrives, and that body.
func step(action, wait uint8, commands ...wire.Command) []byte {
	var body []byte
	for _, c := range commands {
		body = c.Append(body)
	}
	return append([]byte{action, wait, byte(len(body))}, body...)
}

// play runs a script against a caller or a listener, from the handshake on or once it is open.
func play(t *testing.T, start uint8, script []byte) {
	t.Helper()
	config := Config{Timeout: 30 * time.Second, MaxMessage: 1 << 16, MaxWaiting: 1 << 17, Probe: start&4 != 0, HoldThrottle: start&8 != 0}
	now, out, received := time.Second, new(Outbox), 52
	p := Call(now, config, wire.Format{}, wire.ConnectID{}, 0, Terms{Channels: 2, MTU: 576})
	offer := p.request
	greeting := step(0, 0, wire.Command{Kind: wire.VerifyConnect, Reliable: true, Offer: wire.Offer{Channels: 2, Throttle: offer.Throttle}})
	if start&1 != 0 {
		p = Hold(now, config, wire.Format{}, 0, &wire.Command{Offer: offer}, received)
		p.Declare(now, Terms{})
		greeting = step(0, 0, wire.Command{Kind: wire.Acknowledge, Channel: wire.ControlChannel, Place: 1, Echo: p.clock(now)})
	}
	if start&2 == 0 {
		script = append(append(greeting, step(1, 0)...), script...)
	}
	for len(script) >= 3 {
		action, wait, body := script[0], int(script[1]), script[3:min(3+int(script[2]), len(script))]
		script, now = script[3+len(body):], now+time.Duration(wait*wait)*time.Millisecond/8
		datagram := p.format.Seal(nil, wire.Header{Timed: action < 250, SentTime: p.clock(now)}, p.ID(), body, &out.Scratch)
		messages, _ := p.Receive(now, datagram, &out.Scratch, nil)
		for _, m := range messages {
			if len(m.Data) > config.MaxMessage || m.Channel >= 2 {
				t.Fatalf("got %d bytes on channel %d", len(m.Data), m.Channel)
			}
		}
		act(p, now, action)
		p.Emit(now, out)
		for _, d := range out.Datagrams {
			if len(d) > p.MTU() {
				t.Fatalf("sent %d bytes at an MTU of %d", len(d), p.MTU())
			}
		}
		out.Reset()
		switch received += len(datagram); {
		case p.Due() <= now:
			t.Fatalf("due at %v right after emitting at %v", p.Due(), now)
		case p.State() != Closed && (p.receiver.waiting < 0 || p.receiver.waiting > config.MaxWaiting || p.Backlog() < 0):
			t.Fatalf("%d bytes are waiting, and the backlog is %d", p.receiver.waiting, p.Backlog())
		case !p.caller && !p.Opened() && int(p.Traffic().Bytes) > 3*received:
			t.Fatalf("answered %d bytes with %d", received, p.Traffic().Bytes)
		}
	}
}

func act(p *Peer, now time.Duration, action uint8) {
	m := world.Message{Data: make([]byte, int(action)*20), Channel: action / 8 % 2, Delivery: world.Delivery(action % 3), StaysUnreliable: action&16 != 0}
	switch action % 8 {
	case 1:
		p.Declare(now, Terms{Bandwidth: wire.Bandwidth{Incoming: uint32(action / 8)}})
	case 2, 3:
		_ = p.Send(m) // refused unless open
	case 4:
		_ = p.Begin(m)
	case 5:
		p.Release(len(m.Data))
	case 6:
		if action == 254 {
			p.Disconnect(now, 1)
		}
	}
	p.Flush()
}

// plausibleScript has small numbers, so that its commands meet each other.
func plausibleScript(r *rand.Rand, steps int) (script []byte) {
	for range steps {
		c := wire.Command{
			Kind: wire.Kind(1 + r.IntN(12)), Reliable: r.IntN(2) == 0, Channel: uint8(r.IntN(2)), Number: uint16(r.IntN(6)), Place: uint16(r.IntN(6)),
			Echo: 1000, Count: 2, Index: r.Uint32N(2), Total: 8, Offer: wire.Offer{Bandwidth: wire.Bandwidth{Incoming: r.Uint32N(3)}, Throttle: DefaultThrottle},
		}
		if c.Kind == wire.Disconnect && r.IntN(8) > 0 {
			c.Kind = wire.Acknowledge
		}
		if c.Offset = 4 * c.Index; c.Kind >= wire.SendReliable && c.Kind <= wire.SendUnsequenced || c.Kind == wire.SendUnreliableFragment {
			c.Payload = []byte("data")
		}
		script = append(script, step(uint8(r.Uint32()), uint8(r.IntN(40)), c)...)
	}
	return script
}

func FuzzReceive(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for start := range uint8(16) {
		f.Add(start, plausibleScript(r, 24))
	}
	f.Fuzz(play)
}

func TestRandomDatagramsBreakNoPromise(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 1000 {
		script := plausibleScript(r, 60)
		for range i % 7 {
			script[r.IntN(len(script))] = byte(r.Uint32())
		}
		play(t, uint8(i), script)
	}
}
