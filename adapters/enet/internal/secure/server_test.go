package secure

import (
	"bytes"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/rs/zerolog"

	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/internal/udp"
	"snaprelay/internal/lab/selfsigned"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// echoServer has room for two associations. Connections stand for the addresses in inUse.
type echoServer struct {
	*Server
	inUse sync.Map
}

func newEchoServer(t testing.TB, patience, linger time.Duration) *echoServer {
	files := selfsigned.For(t, "a")
	certificate, err := certs.Load(files.Cert, files.Key, zerolog.Nop())
	must(t, err)
	socket, err := udp.Listen("127.0.0.1:0")
	must(t, err)
	s := new(echoServer)
	s.Server, err = NewServer(socket, ServerConfig{
		Certificate: certificate, MaxAssociations: 2, Patience: patience, Linger: linger,
		Stray: func(udp.Datagram) {}, Failed: func(netip.AddrPort, error) {},
		InUse: func() map[netip.AddrPort]bool {
			all := map[netip.AddrPort]bool{}
			for address := range s.inUse.Range {
				all[address.(netip.AddrPort)] = true
			}
			return all
		},
	})
	must(t, err)
	var reader sync.WaitGroup
	reader.Go(func() { s.Serve(func(d []udp.Datagram) { s.Write(d[0].Path, [][]byte{d[0].Data}) }, nil) })
	t.Cleanup(func() { must(t, s.Close()); reader.Wait() })
	return s
}

func (s *echoServer) handshakes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

type caller struct {
	*Client
	echoes atomic.Int32
}

func (s *echoServer) call(t *testing.T) *caller {
	socket, err := udp.Dial(s.Addr(), netip.Addr{})
	must(t, err)
	c, done := new(caller), make(chan error, 1)
	c.Client, err = NewClient(socket, s.Addr(), ClientConfig{Trust: Trust{Anyone: true}, Done: func(err error) { done <- err }})
	must(t, err)
	s.inUse.Store(c.Addr(), true)
	var reader sync.WaitGroup
	reader.Go(func() { c.Serve(func([]udp.Datagram) { c.echoes.Add(1) }, nil) })
	t.Cleanup(func() { _ = c.Close(); reader.Wait() })
	must(t, <-done)
	c.wantEcho(t)
	return c
}

func (c *caller) wantEcho(t *testing.T) {
	t.Helper()
	before := c.echoes.Load()
	c.Write(udp.Path{}, [][]byte{{1}})
	eventually(t, "the echo arrives", func() bool { return c.echoes.Load() > before })
}

func TestAnAssociationEndsAfterItsConnectionsOrWithCloseNotify(t *testing.T) {
	s := newEchoServer(t, time.Hour, 10*time.Millisecond)
	stays, leaves := s.call(t), s.call(t)
	s.inUse.Delete(leaves.Addr())
	eventually(t, "the unused one is freed", func() bool { return s.find(leaves.Addr()) == nil })
	stays.wantEcho(t)
	must(t, stays.Close())
	eventually(t, "the closed one is freed", func() bool { return s.find(stays.Addr()) == nil })
}

func TestAFullServerDisplacesOnlyAnUnusedAssociation(t *testing.T) {
	s := newEchoServer(t, time.Hour, time.Hour)
	used, unused := s.call(t), s.call(t)
	s.inUse.Delete(unused.Addr())
	s.call(t)
	if used.wantEcho(t); s.find(unused.Addr()) != nil {
		t.Error("three associations are open")
	}
}

func TestAHelloAloneLeavesAnAssociationOpen(t *testing.T) {
	s := newEchoServer(t, time.Hour, time.Hour)
	c := s.call(t)
	c.link.socket.Write(udp.Path{}, [][]byte{Probe})
	eventually(t, "a handshake starts", func() bool { return s.handshakes() == 1 })
	c.wantEcho(t)
}

func TestAnUnverifiedAddressGetsLittleAndNotForLong(t *testing.T) {
	s := newEchoServer(t, 3*resendInterval, time.Hour)
	socket, err := udp.Dial(s.Addr(), netip.Addr{})
	must(t, err)
	var got atomic.Int64
	var reader sync.WaitGroup
	reader.Go(func() {
		socket.Serve(func(all []udp.Datagram) {
			for _, d := range all {
				got.Add(int64(len(d.Data)))
			}
		}, nil)
	})
	socket.Write(udp.Path{}, [][]byte{Probe})
	eventually(t, "the cookie arrives", func() bool { return got.Load() > 0 })
	eventually(t, "the handshake expires", func() bool { return s.handshakes() == 0 })
	must(t, socket.Close())
	if reader.Wait(); got.Load() > 3*int64(len(Probe)) {
		t.Errorf("%d bytes answered %d", got.Load(), len(Probe))
	}
	p := newPipe(nil, udp.Path{})
	if p.put(make([]byte, 20)); !p.allows(make([]byte, 60)) || p.allows(make([]byte, 1)) {
		t.Error("20 bytes do not buy exactly 60")
	}
}

// These handshakes have no socket, so nothing is sent to their addresses.
func TestHandshakesAreBoundedForEachHouseholdAndInAll(t *testing.T) {
	s := &Server{started: time.Now(), pending: map[netip.AddrPort]*visitor{}}
	arrive := func(network, host int) *visitor {
		remote := netip.AddrPortFrom(netip.AddrFrom16([16]byte{0: 0xfd, 6: byte(network >> 8), 7: byte(network), 15: byte(host)}), 1)
		if !s.roomForHandshake(remote) {
			return nil
		}
		s.pending[remote] = &visitor{association: association{pipe: &pipe{path: udp.Path{Remote: remote}}}, arrived: s.now(), dismiss: func() {}}
		return s.pending[remote]
	}
	verified := arrive(1, 0)
	verified.verified.Store(true)
	for host := range 200 {
		arrive(2, host)
	}
	if len(s.pending) != 1+maxPerHousehold {
		t.Errorf("one /64 has %d handshakes", len(s.pending)-1)
	}
	for network := range 2 * maxHandshakes {
		if arrive(3+network, 0) == nil {
			t.Fatal("unverified handshakes closed the port")
		}
	}
	if len(s.pending) != maxHandshakes || s.pending[verified.path.Remote] != verified {
		t.Errorf("%d handshakes, or the verified one is gone", len(s.pending))
	}
}

func classify(t interface{ Fatalf(string, ...any) }, datagram []byte) {
	hello, answer := IsHello(datagram), AnswersHello(datagram)
	if hello && answer || (hello || answer) && !isRecord(datagram) {
		t.Fatalf("%x is a hello: %v, and an answer: %v", datagram, hello, answer)
	}
	if hello {
		if random := randomOf(datagram); !bytes.Contains(datagram, random[:]) {
			t.Fatalf("%x does not hold %x", datagram, random)
		}
	}
}

func TestADamagedHelloIsClassified(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		datagram := bytes.Clone(Probe[:rapid.IntRange(1, len(Probe)).Draw(t, "size")])
		datagram[rapid.IntRange(0, len(datagram)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		classify(t, datagram)
	})
}

func FuzzRecord(f *testing.F) {
	f.Add(Probe)
	f.Add(Refusal)
	f.Fuzz(func(t *testing.T, datagram []byte) { classify(t, datagram) })
}
