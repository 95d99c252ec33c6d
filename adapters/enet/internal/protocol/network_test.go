package protocol

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

const ms = time.Millisecond

// end is either end of a connection on virtual time.
type end interface {
	deliver(now time.Duration, datagram []byte)
	emit(now time.Duration) [][]byte
	due() time.Duration
	open() bool
	send(m world.Message)
	inbox() []world.Message
}

// ours is a Peer, or a listener that waits for its request.
type ours struct {
	*Peer
	t        *testing.T
	config   Config
	format   wire.Format
	terms    Terms
	hold     bool
	out      Outbox
	messages []world.Message
}

func listener(t *testing.T) *ours {
	return &ours{t: t, config: Config{Timeout: 30 * time.Second, MaxMessage: wire.MaxMessage, MaxWaiting: 68 << 20, HoldThrottle: true, Clock: 65000}}
}

func (o *ours) call(now time.Duration) *ours {
	if o.terms.MTU == 0 {
		o.terms.Channels, o.terms.MTU = 4, 1400
	}
	o.Peer = Call(now, o.config, o.format, wire.ConnectID{1, 2, 3, byte(now / ms)}, 42, o.terms)
	return o
}

func (o *ours) deliver(now time.Duration, datagram []byte) {
	if o.Peer != nil {
		o.messages, _ = o.Receive(now, datagram, &o.out.Scratch, o.messages)
	} else if g, ok := wire.SniffRequest(datagram, &o.out.Scratch); ok && Acceptable(g) {
		o.Peer = Hold(now, o.config, o.format, 7, &g.Command, len(datagram))
	}
	if o.Peer != nil && !o.hold && (o.state == RequestHeld || o.state == AnswerHeld) {
		o.Declare(now, o.terms)
	}
}

func (o *ours) emit(now time.Duration) [][]byte {
	if o.out.Reset(); o.Peer != nil {
		o.Flush()
		if o.Emit(now, &o.out); o.Due() <= now {
			o.t.Fatalf("due at %v right after emitting at %v", o.Due(), now)
		}
	}
	for _, d := range o.out.Datagrams {
		if len(d) > o.MTU() {
			o.t.Fatalf("sent %d bytes at an MTU of %d", len(d), o.MTU())
		}
	}
	return o.out.Datagrams
}

func (o *ours) due() time.Duration {
	if o.Peer == nil {
		return Never
	}
	return o.Due()
}

func (o *ours) open() bool             { return o.Peer != nil && o.state == Open }
func (o *ours) inbox() []world.Message { return o.messages }

func (o *ours) send(m world.Message) {
	if err := o.Send(m); err != nil {
		o.t.Fatalf("send: %v (the connection's failure: %v)", err, o.failure)
	}
}

// path is one direction of a link.
type path struct {
	delay, jitter time.Duration
	loss, copies  float64
	rate          int           // bytes a second, or zero
	queue         time.Duration // the longest wait at that rate
	drop          func(datagram []byte) bool

	busyUntil time.Duration
	flying    []arrival
	sent      []time.Duration
	bytes     int
}

type arrival struct {
	at       time.Duration
	datagram []byte
}

func (p *path) carry(now time.Duration, r *rand.Rand, datagram []byte) {
	p.sent, p.bytes = append(p.sent, now), p.bytes+len(datagram)
	if p.drop != nil && p.drop(datagram) || r.Float64() < p.loss || p.busyUntil-now > p.queue {
		return
	}
	if p.busyUntil = max(p.busyUntil, now); p.rate > 0 {
		p.busyUntil += time.Duration(len(datagram)) * time.Second / time.Duration(p.rate)
	}
	for again := true; again; again = r.Float64() < p.copies {
		at := p.busyUntil + p.delay + time.Duration(r.Float64()*float64(p.jitter))
		i := sort.Search(len(p.flying), func(i int) bool { return p.flying[i].at > at })
		p.flying = slices.Insert(p.flying, i, arrival{at, bytes.Clone(datagram)})
	}
}

// network joins two ends. Each path carries what the end of its index sends.
type network struct {
	t      *testing.T
	now    time.Duration
	random *rand.Rand
	ends   [2]end
	paths  [2]path
	frozen [2]bool
}

func join(t *testing.T, seed uint64, a, b end, p path) *network {
	return &network{t: t, random: rand.New(rand.NewPCG(seed, 1)), ends: [2]end{a, b}, paths: [2]path{p, p}}
}

// connected returns a caller and a listener of ours, once they have measured the round trip.
func connected(t *testing.T, p path) (n *network, a, b *ours) {
	t.Helper()
	a, b = listener(t).call(0), listener(t)
	n = join(t, 1, a, b, p)
	n.connect()
	n.run(time.Second)
	return n, a, b
}

func (n *network) connect() {
	n.t.Helper()
	n.until("both ends are open", 30*time.Second, func() bool { return n.ends[0].open() && n.ends[1].open() })
}

func (n *network) run(d time.Duration) {
	for stop := n.now + d; ; {
		next := Never
		for i, e := range n.ends {
			if n.frozen[i] {
				continue
			}
			for in := &n.paths[1-i]; len(in.flying) > 0 && in.flying[0].at <= n.now; in.flying = in.flying[1:] {
				e.deliver(n.now, in.flying[0].datagram)
			}
			for _, datagram := range e.emit(n.now) {
				n.paths[i].carry(n.now, n.random, datagram)
			}
			next = min(next, e.due())
		}
		for i := range n.paths {
			if flying := n.paths[i].flying; len(flying) > 0 && !n.frozen[1-i] {
				next = min(next, flying[0].at)
			}
		}
		if n.now = min(next, stop); next > stop {
			return
		}
	}
}

func (n *network) until(what string, limit time.Duration, holds func() bool) (took time.Duration) {
	n.t.Helper()
	for ; !holds(); took += 5 * ms {
		if n.run(5 * ms); took > limit {
			n.t.Fatalf("waited over %v until %s", limit, what)
		}
	}
	return took
}

// numbered returns a message whose every byte follows from its number.
func numbered(n, size int, delivery world.Delivery, channel uint8) world.Message {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(n + i/16 + i>>12)
	}
	binary.BigEndian.PutUint32(data, uint32(n))
	return world.Message{Data: data, Delivery: delivery, Channel: channel}
}

// ledger checks what arrives against what was sent.
type ledger struct {
	sent []world.Message
}

func (l *ledger) send(from end, size int, delivery world.Delivery, channel uint8) {
	m := numbered(len(l.sent), size, delivery, channel)
	m.StaysUnreliable = delivery == world.Sequenced
	l.sent = append(l.sent, m)
	from.send(m)
}

// check wants nothing damaged, repeated or out of order, and every reliable message. It returns the share of each kind that came.
func (l *ledger) check(t *testing.T, got []world.Message) (share [3]float64) {
	t.Helper()
	seen, next := make([]bool, len(l.sent)), map[uint8]int{}
	for _, m := range got {
		n := int(binary.BigEndian.Uint32(m.Data))
		if n >= len(seen) || seen[n] || !bytes.Equal(m.Data, l.sent[n].Data) || m.Channel != l.sent[n].Channel {
			t.Fatalf("message %d is damaged or repeated", n)
		}
		if seen[n] = true; l.sent[n].Delivery != world.Unsequenced {
			if n < next[m.Channel] {
				t.Fatalf("message %d came after %d", n, next[m.Channel]-1)
			}
			next[m.Channel] = n + 1
		}
	}
	var sent [3]float64
	for n, m := range l.sent {
		if sent[m.Delivery]++; seen[n] {
			share[m.Delivery]++
		} else if m.Delivery == world.Reliable {
			t.Fatalf("reliable message %d of %d is lost", n, len(l.sent))
		}
	}
	for kind := range share {
		share[kind] /= max(sent[kind], 1)
	}
	return share
}
