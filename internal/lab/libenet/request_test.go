package libenet

import (
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// captureRequest returns the datagram with which libenet opens a connection.
func captureRequest(request Request, channels int) []byte {
	socket := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer func() { _ = socket.Close() }()
	config := Config{Peers: 1, Checksum: request.Settings.Checksum, Compression: request.Settings.Compression}
	_ = must(socket.SyscallConn()).Control(func(fd uintptr) {
		host := must(NewHost(fd, config))
		defer host.Destroy()
		must(host.Connect(socket.LocalAddr().(*net.UDPAddr).AddrPort(), channels, request.Data)).Flush()
	})
	_ = socket.SetReadDeadline(time.Now().Add(30 * time.Second))
	datagram := make([]byte, MaxMTU)
	return datagram[:must(socket.Read(datagram))]
}

var allSettings = []Settings{{}, {Range, false}, {Zlib, false}, {Uncompressed, true}, {Range, true}, {Zlib, true}}

func TestParseRequestReadsWhatLibenetSends(t *testing.T) {
	coder := NewRangeCoder()
	defer coder.Close()
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 1000 {
		want := Request{Settings: allSettings[i%len(allSettings)], Data: random.Uint32()}
		datagram := captureRequest(want, 1+random.IntN(MaxChannels))
		if got, ok := ParseRequest(datagram, coder); !ok || got != want {
			t.Fatalf("%x: got %+v (%v), want %+v", datagram, got, ok, want)
		}
	}
}

func FuzzParseRequest(f *testing.F) {
	for _, settings := range allSettings {
		f.Add(captureRequest(Request{Settings: settings}, 2))
	}
	coder := NewRangeCoder()
	f.Cleanup(coder.Close)
	f.Fuzz(func(t *testing.T, datagram []byte) {
		if request, ok := ParseRequest(datagram, coder); ok && (request.Settings.Compression != Uncompressed) != (datagram[0]&0x40 != 0) {
			t.Fatalf("%+v contradicts the header", request)
		}
	})
}
