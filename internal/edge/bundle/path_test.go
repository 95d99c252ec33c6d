package bundle

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"snaprelay/world"
)

const ms = time.Millisecond

// onENet is what ENet, UDP and IP add to a bundle.
var onENet = world.Overhead{Datagram: 30, Message: 1, Payload: 1397}

// link is one direction of a path. Jitter reorders.
type link struct {
	delay, jitter time.Duration
	loss, copies  float64
	rate          int // bytes a second, behind a queue of 100 ms; zero is no cap
	down          bool
}

// end is a session, with the link that it sends on and an account of what it has sent.
type end struct {
	*Session
	link
	peer      *end
	busyUntil time.Duration

	sent, got             []world.Message
	datagrams, lost, wire int
	bare                  int    // datagrams with an acknowledgement alone
	methods               [4]int // of the others
	peakMemory            int
	watch                 func(datagram []byte)
}

type flight struct {
	at       time.Duration
	to       *end
	datagram []byte
}

// path joins two sessions on virtual time, and fails the test if either ends, spins or overfills a datagram.
type path struct {
	testing.TB
	random        *rand.Rand
	now           time.Duration
	relay, player *end
	flights       []flight // by arrival
}

func testConfig(atRelay, compress bool) Config {
	return Config{AtRelay: atRelay, Carrier: onENet, Compress: compress, MaxMessage: 1 << 20}
}

func newPath(t testing.TB, seed uint64, l link, compress bool) *path {
	p := &path{TB: t, random: rand.New(rand.NewPCG(seed, 0))}
	p.relay = &end{Session: NewSession(0, testConfig(true, compress)), link: l}
	p.player = &end{Session: NewSession(0, testConfig(false, compress)), link: l, peer: p.relay}
	p.relay.peer = p.player
	return p
}

func (p *path) ends() []*end { return []*end{p.relay, p.player} }

// flush sends messages as one batch.
func (p *path) flush(e *end, messages ...world.Message) {
	p.Helper()
	for _, m := range messages {
		if err := e.Send(m); err != nil {
			p.Fatalf("sending %d bytes: %v", len(m.Data), err)
		}
	}
	e.sent = append(e.sent, messages...)
	e.Flush()
	p.emit(e)
}

func (p *path) emit(e *end) {
	e.Emit(p.now, func(datagram []byte) { p.carry(e, datagram) })
	if e.peakMemory = max(e.peakMemory, e.Memory()); e.Due() <= p.now {
		p.Fatalf("after Emit at %v, the next is due at %v", p.now, e.Due())
	}
}

func (p *path) carry(e *end, datagram []byte) {
	if len(datagram) > e.config.Carrier.Payload {
		p.Fatalf("a datagram has %d bytes, and the carrier takes %d", len(datagram), e.config.Carrier.Payload)
	}
	size := len(datagram) + onENet.Datagram + onENet.Message
	e.datagrams, e.wire = e.datagrams+1, e.wire+size
	var h header
	if body, _ := h.parse(datagram, e.sender.number, e.receiver.point); len(body) == 0 {
		e.bare++
	} else {
		e.methods[h.method]++
	}
	if e.watch != nil {
		e.watch(datagram)
	}
	if e.down || e.busyUntil > p.now+100*ms || p.random.Float64() < e.loss {
		e.lost++
		return
	}
	if e.busyUntil = max(e.busyUntil, p.now); e.rate > 0 {
		e.busyUntil += time.Duration(size) * time.Second / time.Duration(e.rate)
	}
	for again := true; again; again = p.random.Float64() < e.copies {
		at := e.busyUntil + e.delay + time.Duration(p.random.Int64N(int64(e.jitter)+1))
		i := sort.Search(len(p.flights), func(i int) bool { return p.flights[i].at > at })
		p.flights = slices.Insert(p.flights, i, flight{at, e.peer, bytes.Clone(datagram)})
	}
}

func (p *path) deliver(to *end, datagram []byte) {
	var err error
	if to.got, err = to.Receive(p.now, datagram, to.got); err != nil {
		p.Fatalf("at %v: %v", p.now, err)
	}
	p.emit(to)
}

func (p *path) next() time.Duration {
	next := min(p.relay.Due(), p.player.Due())
	if len(p.flights) > 0 {
		next = min(next, p.flights[0].at)
	}
	return next
}

func (p *path) run(d time.Duration) {
	until := p.now + d
	for p.next() <= until {
		if p.now = p.next(); len(p.flights) > 0 && p.flights[0].at == p.now {
			f := p.flights[0]
			p.flights = p.flights[1:]
			p.deliver(f.to, f.datagram)
			continue
		}
		p.emit(p.relay)
		p.emit(p.player)
	}
	p.now = until
}

// finish runs until both ends are silent, and checks what each has received.
func (p *path) finish(within time.Duration) {
	p.Helper()
	if p.run(within); p.next() != Never || !p.relay.Drained() || !p.player.Drained() {
		p.Fatalf("still busy after %v, holding %d and %d bytes", within, p.relay.outbox.held, p.player.outbox.held)
	}
	for _, e := range p.ends() {
		if err := checkOrder(e.sent, e.peer.got); err != nil {
			p.Fatalf("from the relay %t: %v", e == p.relay, err)
		}
		if reliable := len(only(world.Reliable, e.sent)); e.Stats().Delivered != uint64(reliable) || e.Stats().Backlog != 0 {
			p.Fatalf("%d reliable messages have arrived, and the sender says %+v", reliable, e.Stats())
		}
		if in := &e.inbox; len(in.early) != 0 || in.reliable != 0 || in.sequenced != 0 || in.begun != 0 || e.outbox.early != 0 {
			p.Fatalf("left over: %+v, and %d early bytes at the sender", in, e.outbox.early)
		}
	}
	if p.relay.peakMemory > mostMemory {
		p.Fatalf("the relay's end held %d bytes", p.relay.peakMemory)
	}
}

func only(mode world.Delivery, messages []world.Message) []world.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m world.Message) bool { return m.Delivery != mode })
}

// checkOrder wants every reliable message, nothing more often than it was sent, and each channel's reliable and sequenced ones in order.
func checkOrder(sent, got []world.Message) error {
	type key struct {
		channel uint8
		data    string
	}
	ordered, unordered := map[uint8][]world.Message{}, map[key]int{}
	for _, m := range sent {
		if m.Delivery == world.Unsequenced {
			unordered[key{m.Channel, string(m.Data)}]++
		} else {
			ordered[m.Channel] = append(ordered[m.Channel], m)
		}
	}
	for i, m := range got {
		if m.Delivery == world.Unsequenced {
			k := key{m.Channel, string(m.Data)}
			if unordered[k]--; unordered[k] < 0 {
				return fmt.Errorf("message %d is damaged or repeated", i)
			}
			continue
		}
		rest := ordered[m.Channel]
		same := func() bool { return rest[0].Delivery == m.Delivery && bytes.Equal(rest[0].Data, m.Data) }
		for len(rest) > 0 && rest[0].Delivery == world.Sequenced && !same() {
			rest = rest[1:]
		}
		if len(rest) == 0 || !same() {
			return fmt.Errorf("message %d, of mode %v on channel %d, is damaged or out of order", i, m.Delivery, m.Channel)
		}
		ordered[m.Channel] = rest[1:]
	}
	for channel, rest := range ordered {
		if missing := len(only(world.Reliable, rest)); missing > 0 {
			return fmt.Errorf("%d reliable messages are missing on channel %d", missing, channel)
		}
	}
	return nil
}

func (p *path) noise(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(p.random.Uint32())
	}
	return data
}

// snapshot is records that move a little with each tick.
func snapshot(tick, size int) []byte {
	data := binary.LittleEndian.AppendUint32(nil, uint32(tick))
	for id := 0; len(data) < size; id++ {
		data = binary.LittleEndian.AppendUint32(append(data, byte(id), 0, 100, 0, 0, 0, 128, 63), uint32(id*1000+tick*(id%7)))
	}
	return data[:size]
}

func unsequenced(data []byte) world.Message {
	return world.Message{Data: data, Delivery: world.Unsequenced}
}

var modes = []world.Delivery{world.Reliable, world.Sequenced, world.Unsequenced}

// anyMessage has any mode, channel, size and content.
func (p *path) anyMessage(e *end) world.Message {
	r := p.random
	m := world.Message{Delivery: modes[r.IntN(3)], Channel: uint8(r.IntN(1 << (r.IntN(3) * 4)))}
	size, payload := r.IntN(1<<r.IntN(9)), e.Overhead().Payload
	if r.IntN(30) == 0 {
		size = payload - r.IntN(3)
	} else if r.IntN(30) == 0 && m.Delivery == world.Reliable {
		size = payload*(1+r.IntN(6)) + r.IntN(2)
	}
	if m.Data = snapshot(len(e.sent), size); r.IntN(5) == 0 {
		m.Data = p.noise(size)
	}
	return m
}

// chatter has both ends flush a few messages of any kind, at some interval.
func (p *path) chatter(lasting, every time.Duration) {
	for range lasting / every {
		for _, e := range p.ends() {
			batch := make([]world.Message, p.random.IntN(5))
			for i := range batch {
				batch[i] = p.anyMessage(e)
			}
			p.flush(e, batch...)
		}
		p.run(every)
	}
}
