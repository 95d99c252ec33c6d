package forward

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func forwarder(t *testing.T) *Forwarder {
	f := New(nil, zerolog.Nop())
	t.Cleanup(f.Close)
	return f
}

func host(t *testing.T) net.PacketConn {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(10 * time.Second))
	return socket
}

func await(t *testing.T, f *Forwarder, done func(Stats) bool) {
	t.Helper()
	for began := time.Now(); !done(f.Stats()); time.Sleep(time.Millisecond) {
		if time.Since(began) > 10*time.Second {
			t.Fatalf("gave up at %+v", f.Stats())
		}
	}
}

func sender(address, port int) netip.AddrPort {
	return netip.AddrPortFrom(numbered(address), uint16(port))
}

func ignore([]byte) {}

func TestSessionsAreBoundedAndTheNewestIsServed(t *testing.T) {
	f := forwarder(t)
	take := f.To(host(t).LocalAddr().String())
	for port := range 2 * sessionsPerAddress {
		take(sender(0, port), nil, ignore)
	}
	if n := f.Stats().Sessions; n != sessionsPerAddress {
		t.Errorf("one address has %d sessions", n)
	}
	for address := range sessionsInAll + 50 {
		take(sender(1+address, 1), nil, ignore)
	}
	quiet := host(t)
	f.To(quiet.LocalAddr().String())(sender(0, 1), []byte("last"), ignore)
	if n, _, err := quiet.ReadFrom(make([]byte, 10)); n != 4 || f.Stats().Sessions != sessionsInAll {
		t.Errorf("the host got %d bytes and %v, at %+v", n, err, f.Stats())
	}
}

func TestATalkativeHostDoesNotKeepASessionAlive(t *testing.T) {
	f, h := forwarder(t), host(t)
	f.linger = 300 * time.Millisecond
	f.To(h.LocalAddr().String())(sender(1, 1), nil, ignore)
	_, from, err := h.ReadFrom(make([]byte, 1))
	if err != nil {
		t.Fatal(err)
	}
	await(t, f, func(s Stats) bool {
		_, _ = h.WriteTo(make([]byte, maxDatagram), from)
		return s.Sessions == 0
	})
	if s := f.Stats(); s.Answers == 0 || s.Dropped[AnswerRate] == 0 {
		t.Errorf("%+v", s)
	}
}

func TestEveryDropIsCounted(t *testing.T) {
	f, h, gone := forwarder(t), host(t), host(t)
	take := f.To(h.LocalAddr().String())
	take(sender(1, 1), make([]byte, maxDatagram+1), ignore)
	for range 500 {
		take(sender(1, 1), nil, ignore)
	}
	_, from, _ := h.ReadFrom(make([]byte, 1))
	_, _ = h.WriteTo(make([]byte, 2*maxDatagram), from)
	await(t, f, func(s Stats) bool {
		return s.Dropped[TooLong] == 2 && s.Dropped[QueryRate] > 0 && s.Queries+s.Dropped[QueryRate]+s.Dropped[Unreachable] == 500
	})
	before := f.Stats().Dropped[Unreachable]
	gone.Close()
	f.To(gone.LocalAddr().String())(sender(2, 1), nil, ignore)
	await(t, f, func(s Stats) bool { return s.Dropped[Unreachable] == before+1 })
}
