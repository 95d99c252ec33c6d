package netem

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"snaprelay/adapters/memory"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type socket struct {
	*net.UDPConn
	t      testing.TB
	buffer [2048]byte
}

func newSocket(t testing.TB) *socket {
	conn, err := enlarged(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return &socket{UDPConn: conn, t: t}
}

func (s *socket) send(to netip.AddrPort, text string) {
	if _, err := s.WriteToUDPAddrPort([]byte(text), to); err != nil {
		s.t.Error(err)
	}
}

func (s *socket) expect(text string) (from netip.AddrPort) {
	s.t.Helper()
	n, from, err := s.ReadFromUDPAddrPort(s.buffer[:])
	if err != nil || string(s.buffer[:n]) != text {
		s.t.Fatalf("read %q, %v; want %q", s.buffer[:n], err, text)
	}
	return from
}

func start(t testing.TB, toTarget, toClient Link) (p *Proxy, target *socket) {
	target = newSocket(t)
	p, err := NewProxy(target.LocalAddr().(*net.UDPAddr).AddrPort(), toTarget, toClient, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p, target
}

func TestEachClientGetsItsOwnReplies(t *testing.T) {
	p, target := start(t, Link{}, Link{})
	a, b := newSocket(t), newSocket(t)
	a.send(p.Addr(), "a")
	fromA := target.expect("a")
	b.send(p.Addr(), "b")
	target.send(target.expect("b"), "to b")
	target.send(fromA, "to a")
	a.expect("to a")
	b.expect("to b")
	if up, down := p.Offered(); up != 2*(1+memory.HeaderBytes) || down != 2*(4+memory.HeaderBytes) {
		t.Errorf("offered %d and %d bytes", up, down)
	}
}

func TestOneClientsQueueDoesNotHoldAnother(t *testing.T) {
	p, target := start(t, Link{Rate: 1}, Link{})
	newSocket(t).send(p.Addr(), string(make([]byte, 1000)))
	awaitOffered(t, p, 1000+memory.HeaderBytes)
	p.Set(Link{}, Link{})
	newSocket(t).send(p.Addr(), "quick")
	target.expect("quick")
}

func awaitOffered(t *testing.T, p *Proxy, want uint64) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if up, _ := p.Offered(); up == want {
			return
		}
	}
	t.Fatalf("%d bytes were never offered", want)
}

func TestDelayedDatagramsKeepTheirOrder(t *testing.T) {
	const delay = 30 * time.Millisecond
	p, target := start(t, Link{Delay: delay}, Link{})
	client, began := newSocket(t), time.Now()
	for _, r := range "abcdef" {
		client.send(p.Addr(), string(r))
	}
	for _, r := range "abcdef" {
		target.expect(string(r))
		if took := time.Since(began); took < delay {
			t.Errorf("arrived after %v", took)
		}
	}
}

func TestDroppedDatagramsCountAsOffered(t *testing.T) {
	p, target := start(t, Link{Loss: 1}, Link{})
	client := newSocket(t)
	client.send(p.Addr(), "lost")
	awaitOffered(t, p, 4+memory.HeaderBytes)
	p.Set(Link{}, Link{})
	p.Filter(func(toClient bool, datagram []byte) bool { return toClient || string(datagram) != "skip" })
	client.send(p.Addr(), "skip")
	client.send(p.Addr(), "kept")
	target.send(target.expect("kept"), "skip")
	client.expect("skip")
	awaitOffered(t, p, 3*(4+memory.HeaderBytes))
}

func TestTargetNeedsAnAddress(t *testing.T) {
	if _, err := NewProxy(netip.AddrPort{}, Link{}, Link{}, 1); err == nil {
		t.Error("no error")
	}
}

// BenchmarkBurst sends full datagrams in bursts of ENet's window. A loss fails it.
func BenchmarkBurst(b *testing.B) {
	const burst = 48
	datagram := string(make([]byte, 1400))
	for _, route := range []string{"direct", "proxy"} {
		b.Run(route, func(b *testing.B) {
			p, target := start(b, Link{}, Link{})
			client, to := newSocket(b), p.Addr()
			if route == "direct" {
				to = p.target
			}
			b.SetBytes(int64(burst * len(datagram)))
			for b.Loop() {
				for range burst {
					client.send(to, datagram)
				}
				for range burst {
					target.expect(datagram)
				}
			}
		})
	}
}

// BenchmarkLateness reports how long after its time a delayed datagram arrives.
func BenchmarkLateness(b *testing.B) {
	const delay = 40 * time.Millisecond
	p, target := start(b, Link{Delay: delay}, Link{})
	client := newSocket(b)
	for b.Loop() {
		client.send(p.Addr(), "x")
		target.expect("x")
	}
	b.ReportMetric(float64((b.Elapsed()/time.Duration(b.N) - delay).Microseconds()), "µs-late")
}
