package enet

import (
	"context"
	"encoding/binary"
	"net"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

// asker sends connect requests and never acknowledges an answer, like one whose address is forged.
type asker struct {
	net.Conn
	sent int
}

func newAsker(t *testing.T, l adapters.Listener) *asker {
	t.Helper()
	socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(l.Addr()))
	must(t, err)
	t.Cleanup(func() { must(t, socket.Close()) })
	return &asker{Conn: socket}
}

func (a *asker) ask(t *testing.T, number int) {
	t.Helper()
	var id wire.ConnectID
	binary.BigEndian.PutUint32(id[:], uint32(number))
	out := new(protocol.Outbox)
	protocol.Call(0, protocol.Config{}, wire.Format{}, id, 0, protocol.Terms{Channels: 1, MTU: 1400}).Emit(0, out)
	n, err := a.Write(out.Datagrams[0])
	must(t, err)
	a.sent += n
}

// answered returns the bytes that come within some time.
func (a *asker) answered(t *testing.T, within time.Duration) (bytes int) {
	t.Helper()
	must(t, a.SetReadDeadline(time.Now().Add(within)))
	for room := make([]byte, wire.MaxMTU); ; {
		n, err := a.Read(room)
		if err != nil {
			return bytes
		}
		bytes += n
	}
}

func inLobby[T any](l adapters.Listener, look func(*lobby) T) T {
	inner := l.(*listener)
	inner.mu.Lock()
	defer inner.mu.Unlock()
	return look(&inner.lobby)
}

func handshakes(l adapters.Listener) int {
	return inLobby(l, func(l *lobby) int { return len(l.pending) })
}

func TestUnfinishedHandshakesAreBoundedAndKeepNobodyOut(t *testing.T) {
	for _, hold := range []bool{false, true} {
		l := listening(t, Options{MaxPeers: 2, Hold: hold})
		a, joined := newAsker(t, l), make(chan adapters.Conn, 1)
		// The owner takes what is held, and hears from its host about the real player alone.
		go func(ctx context.Context) {
			for c, err := l.Accept(ctx); err == nil; c, err = l.Accept(ctx) {
				if c.Hello().Data == 0xfeedface {
					c.(adapters.Negotiator).Declare(adapters.Terms{})
					joined <- c
					return
				}
			}
		}(patient(t))
		for i := range 3 * spareSlots {
			a.ask(t, i)
			if i%32 == 0 {
				a.answered(t, 2*time.Millisecond) // lets the listener keep up
			}
		}
		eventually(t, "handshakes are displaced", func() bool { return l.(*listener).Junk() > 0 })
		if n := handshakes(l); n > 2+spareSlots {
			t.Fatalf("hold %v: %d handshakes are kept", hold, n)
		}
		eventually(t, "the owner has caught up", func() bool { return len(l.(*listener).arrivals) == 0 })
		send(t, dialing(t, l.Addr().String(), Options{}), numbered(0, 4, world.Reliable))
		wantInOrder(t, receive(t, <-joined, 1), 1)
	}
}

func TestRepeatedRequestIsOneHandshakeAndIsNotAmplified(t *testing.T) {
	l := listening(t, Options{})
	a := newAsker(t, l)
	for range 50 {
		a.ask(t, 1)
	}
	eventually(t, "it is in the lobby", func() bool { return handshakes(l) > 0 })
	if got := a.answered(t, 300*time.Millisecond); got == 0 || got > a.sent || handshakes(l) != 1 || len(l.(*listener).arrivals) != 0 {
		t.Errorf("%d bytes answer %d, in %d handshakes", got, a.sent, handshakes(l))
	}
}

func TestHeldRequestIsAnsweredOnlyOnceTermsAreDeclared(t *testing.T) {
	l := listening(t, Options{Hold: true})
	a := newAsker(t, l)
	a.ask(t, 1)
	held := accepted(t, l).(adapters.Negotiator)
	if got := a.answered(t, 100*time.Millisecond); got != 0 || held.Open() {
		t.Fatalf("%d bytes came while it was held", got)
	}
	held.Declare(adapters.Terms{})
	if got := a.answered(t, 100*time.Millisecond); got == 0 || got > 3*a.sent || held.Open() {
		t.Fatalf("%d bytes answer %d", got, a.sent)
	}
}

// Read in the first request's format, a checksum would be a random command, and one in sixteen a goodbye.
func TestARequestInAnotherFormatLeavesItsHandshakeAlone(t *testing.T) {
	l := listening(t, Options{Hold: true})
	a := newAsker(t, l)
	a.ask(t, 0)
	held := accepted(t, l)
	caller, out := protocol.Call(0, protocol.Config{}, wire.Format{}, wire.ConnectID{}, 0, protocol.Terms{Channels: 1, MTU: 1400}), new(protocol.Outbox)
	for ms := range 50 {
		for dialect := range wire.Dialect(len(wire.DialectNames)) {
			caller.EmitRequest(time.Duration(ms)*time.Millisecond, out, wire.Format{Dialect: dialect, Checksum: true})
		}
	}
	for _, datagram := range out.Datagrams {
		_, err := a.Write(datagram)
		must(t, err)
	}
	a.ask(t, 1)
	accepted(t, l) // so the listener has read all of those
	if _, err := held.Receive(nil); err != nil {
		t.Errorf("the handshake has ended: %v", err)
	}
}

func TestHeldCallerWhoGivesUpFreesItsPlace(t *testing.T) {
	l := listening(t, Options{Hold: true})
	ctx, giveUp := context.WithCancel(patient(t))
	failed := make(chan error)
	go func() {
		_, err := Dialer(l.Addr().String(), Options{})(ctx, adapters.Hello{Channels: 1})
		failed <- err
	}()
	held := accepted(t, l)
	giveUp()
	wantError(t, <-failed, "no answer")
	if _, ended := untilEnded(t, held); ended.Cause != nil {
		t.Errorf("it ends with %v", ended)
	}
	eventually(t, "the lobby is empty", func() bool {
		return inLobby(l, func(l *lobby) bool { return len(l.pending)+len(l.requests)+len(l.shares) == 0 })
	})
}

func TestUnacknowledgedAnswersStopTheHolding(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for answers to be overdue")
	}
	t.Parallel()
	l := listening(t, Options{Hold: true})
	a := newAsker(t, l)
	for i := range floodSigns {
		a.ask(t, i)
		accepted(t, l).(adapters.Negotiator).Declare(adapters.Terms{})
	}
	a.ask(t, floodSigns)
	waiting := accepted(t, l)
	time.Sleep(overdue + reviewInterval)
	dialing(t, l.Addr().String(), Options{}) // with nobody to declare anything
	if _, ended := untilEnded(t, waiting); ended.Cause == nil || !accepted(t, l).(adapters.Negotiator).Open() {
		t.Errorf("the held request ends with %v, or the player arrives unproven", ended)
	}
}
