package udp_test

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"testing"
	"time"

	"snaprelay/adapters/internal/udp"
)

const patience = 5 * time.Second

// serve runs a socket until the test ends, and checks that closing it ends Serve.
func serve(t testing.TB, s *udp.Socket, handle func([]udp.Datagram), refused func()) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		s.Serve(handle, refused)
	}()
	t.Cleanup(func() {
		_ = s.Close()
		await(t, ended)
	})
}

func await[T any](t testing.TB, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func listen(t testing.TB, address string) *udp.Socket {
	t.Helper()
	s, err := udp.Listen(address)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func dial(t testing.TB, host string, port uint16) *udp.Socket {
	t.Helper()
	s, err := udp.Dial(netip.AddrPortFrom(netip.MustParseAddr(host), port), netip.Addr{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func echo(t testing.TB, address string) uint16 {
	s, one := listen(t, address), make([][]byte, 1)
	serve(t, s, func(batch []udp.Datagram) {
		for _, d := range batch {
			one[0] = d.Data
			s.Write(d.Path, one)
		}
	}, nil)
	return s.Addr().Port()
}

func collect(t testing.TB, s *udp.Socket) <-chan []byte {
	got := make(chan []byte, 1000)
	serve(t, s, func(batch []udp.Datagram) {
		for _, d := range batch {
			got <- bytes.Clone(d.Data)
		}
	}, nil)
	return got
}

// A dialed socket takes only what comes from the address that it dialled.
func TestAnswersComeInOrderFromTheDialledAddress(t *testing.T) {
	for _, c := range [][2]string{
		{"127.0.0.1:0", "127.0.0.1"}, {"localhost:0", "127.0.0.1"}, {"0.0.0.0:0", "127.0.0.2"}, {"[::1]:0", "::1"},
		{"[::]:0", "::1"}, {"[::]:0", "127.0.0.3"}, {":0", "::1"}, {":0", "::ffff:127.0.0.1"},
	} {
		t.Run(c[0]+" at "+c[1], func(t *testing.T) {
			client := dial(t, c[1], echo(t, c[0]))
			got := collect(t, client)
			var sent [][]byte
			for i := range 100 {
				sent = append(sent, bytes.Repeat([]byte{byte(i)}, i))
			}
			client.Write(udp.Path{}, sent)
			for _, want := range sent {
				if answer := await(t, got); !bytes.Equal(answer, want) {
					t.Fatalf("got %v, want %v", answer, want)
				}
			}
		})
	}
}

func TestPathOnADualStackSocketIsUnmapped(t *testing.T) {
	s, paths := listen(t, "[::]:0"), make(chan udp.Path, 1)
	serve(t, s, func(batch []udp.Datagram) { paths <- batch[0].Path }, nil)
	client, err := udp.Dial(netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), s.Addr().Port()), netip.MustParseAddr("127.0.0.9"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	client.Write(udp.Path{}, [][]byte{{1}})
	if p := await(t, paths); p.Remote != client.Addr() || p.Remote.Addr().String() != "127.0.0.9" || p.Local.String() != "127.0.0.2" {
		t.Errorf("got %+v from %v", p, client.Addr())
	}
}

func TestLongDatagramIsCut(t *testing.T) {
	s := listen(t, "0.0.0.0:0")
	got, client := collect(t, s), dial(t, "127.0.0.1", s.Addr().Port())
	defer client.Close()
	client.Write(udp.Path{}, [][]byte{make([]byte, 9000), make([]byte, 70000), make([]byte, udp.MaxDatagram)})
	if a, b := len(await(t, got)), len(await(t, got)); a != udp.MaxDatagram+1 || b != udp.MaxDatagram {
		t.Errorf("got %d and %d bytes", a, b)
	}
}

func TestRefusalIsReportedAndServingGoesOn(t *testing.T) {
	gone := listen(t, "127.0.0.1:0")
	client := dial(t, "127.0.0.1", gone.Addr().Port())
	_ = gone.Close()
	refusals, answers := make(chan struct{}, 100), make(chan struct{}, 100)
	serve(t, client, func([]udp.Datagram) { answers <- struct{}{} }, func() { refusals <- struct{}{} })
	for range 3 {
		client.Write(udp.Path{}, [][]byte{{1}})
	}
	await(t, refusals)
	echo(t, gone.Addr().String())
	client.Write(udp.Path{}, [][]byte{{2}})
	await(t, answers)
}

func TestResolve(t *testing.T) {
	for address, want := range map[string]string{
		":7": "127.0.0.1:7", "0.0.0.0:7": "127.0.0.1:7", "[::]:7": "[::1]:7", "localhost:7": "127.0.0.1:7", "[::ffff:127.0.0.2]:7": "127.0.0.2:7",
	} {
		if got, err := udp.Resolve(t.Context(), address); err != nil || got[0].String() != want {
			t.Errorf("%s: got %v, %v", address, got, err)
		}
	}
	if _, err := udp.Resolve(t.Context(), "localhost"); err == nil {
		t.Error("an address without a port was resolved")
	}
}

func TestReadTellsTheDialledAddress(t *testing.T) {
	s := listen(t, ":0")
	client := dial(t, "127.0.0.2", s.Addr().Port())
	defer client.Close()
	client.Write(udp.Path{}, [][]byte{{1, 2}})
	if n, p, err := s.Read(make([]byte, 10)); n != 2 || err != nil || p.Remote != client.Addr() || p.Local.String() != "127.0.0.2" {
		t.Errorf("got %d bytes by %+v, and %v", n, p, err)
	}
	_ = s.Close()
	if _, _, err := s.Read(make([]byte, 10)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	client, answered := dial(b, "127.0.0.2", echo(b, "[::]:0")), make(chan struct{}, 1)
	serve(b, client, func([]udp.Datagram) { answered <- struct{}{} }, nil)
	one := [][]byte{make([]byte, 100)}
	b.ReportAllocs()
	for b.Loop() {
		client.Write(udp.Path{}, one)
		<-answered
	}
}
