package operations

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/webrtc"
	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
)

// junkShapes start like what the listeners do expect.
var junkShapes = [][]byte{
	{0x07, 0xff},                         // ENet, for a peer that does not exist
	{0x80, 0x00},                         // ENet, for the first player
	{0x8f, 0xff, 0, 0, 0x85},             // ENet, for no peer
	{0xcf, 0xff},                         // the same, compressed
	{0, 1, 0, 4, 0x21, 0x12, 0xa4, 0x42}, // STUN
	{0x17, 0xfe, 0xfd},                   // DTLS
}

func (r *rig) awaitJunk(n int) {
	r.t.Helper()
	await(r.t, fmt.Sprintf("%d pieces of junk are counted", n), func() bool { return r.Stats().Junk >= uint64(n) })
	if counted := r.Stats().Junk; counted != uint64(n) {
		r.t.Fatalf("%d pieces of junk were counted, want %d", counted, n)
	}
}

// expectQuietLog allows each of a few kinds of warning once in ten seconds.
func (r *rig) expectQuietLog(since time.Time) {
	r.t.Helper()
	if lines := len(r.log.lines()) - len(r.log.lines(`"level":"info"`)); lines > 5*(1+int(time.Since(since).Seconds())/10) {
		r.t.Errorf("junk made the relay log %d lines", lines)
	}
}

func udpFrom(t *testing.T, source, target string) net.Conn {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.UDPAddr{IP: net.ParseIP(source)}}
	socket, err := dialer.Dial("udp4", target)
	must(t, err)
	t.Cleanup(func() { must(t, socket.Close()) })
	return socket
}

func TestJunkDatagramsAreCountedOneByOneAndHarmNobody(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		const rounds, each = 50, 20
		r, began := start(t, ""), time.Now()
		p := r.join(transport)
		p.expectServed()
		r.awaitJunk(0)

		socket, source := udpFrom(t, "127.0.0.1", r.endpoint(transport).Address), rand.NewChaCha8([32]byte{7})
		random := rand.New(source)
		for round := range rounds {
			for range each {
				junk := make([]byte, []int{0, 1, 3, 24, 40, 52, 1400, 9000}[random.IntN(8)])
				_, _ = source.Read(junk)
				copy(junk, junkShapes[random.IntN(len(junkShapes))])
				_, err := socket.Write(junk)
				must(t, err)
			}
			r.awaitJunk((round + 1) * each)
			p.expectServed()
		}
		r.join(transport).expectServed()
		r.expectQuietLog(began)
	})
}

func TestJunkHTTPIsCountedOneByOneAndHarmsNobody(t *testing.T) {
	t.Parallel()
	r, began := start(t, ""), time.Now()
	p, address := r.join(conf.WebRTC), r.endpoint(conf.WebRTC).Address
	request := func(line, headers, body string) string {
		return fmt.Sprintf("%s HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n%sContent-Length: %d\r\n\r\n%s", line, headers, len(body), body)
	}
	exchange := func(text string) {
		socket, err := net.Dial("tcp", address)
		must(t, err)
		defer func() { _ = socket.Close() }()
		must(t, socket.SetDeadline(time.Now().Add(patience)))
		// The relay may hang up before it has read everything.
		_, _ = io.WriteString(socket, text)
		_ = socket.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, socket)
	}
	junk := []string{
		"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
		"SSH-2.0-client\r\n",
		"GET / HTT",
		request("GET /no-such-page", "", ""),
		request("DELETE /connect", "", ""),
		request("GET /", "Cookie: "+strings.Repeat("x", 40_000)+"\r\n", ""),
		request("POST /connect", "", "{"),
		request("POST /connect", "", `{"version":1,"channels":2,"sdp":"v=0"}`),
		request("POST /connect", "", strings.Repeat(" ", 70_000)),
		request("POST /connect", "Origin: https://elsewhere.example\r\n", "{}"),
	}
	exchange("") // a health check
	exchange(request("GET /connect", "", ""))
	r.awaitJunk(0)
	for n := range 3 * len(junk) {
		exchange(junk[n%len(junk)])
		r.awaitJunk(n + 1)
	}
	p.expectServed()
	r.join(conf.WebRTC).expectServed()
	r.expectQuietLog(began)
}

// connectRequest returns the first datagram of a libenet client.
func connectRequest(t *testing.T) []byte {
	t.Helper()
	socket, err := net.ListenPacket("udp4", anyPort)
	must(t, err)
	defer func() { must(t, socket.Close()) }()
	go func() { _, _ = enet.Dialer(socket.LocalAddr().String(), enet.Options{})(t.Context(), twoChannels) }()
	datagram := make([]byte, 1500)
	n, _, err := socket.ReadFrom(datagram)
	must(t, err)
	return datagram[:n]
}

func TestHalfOpenENetConnectsKeepNobodyOut(t *testing.T) {
	t.Parallel()
	const requests, slots = 600, 4 + 4 + 128
	newcomer := from(t, "127.0.0.1")
	r, began, request := start(t, "limits: {players: 4}"), time.Now(), connectRequest(t)
	present := r.join(conf.ENet)

	// This player hears no answer at first, so its handshake is the oldest throughout.
	link, err := netem.NewProxy(r.Addrs()[0], netem.Link{}, netem.Link{Loss: 1}, 1)
	must(t, err)
	t.Cleanup(link.Close)
	distant := make(chan adapters.Conn, 1)
	go func() {
		// Held, it calls for as long as a stock client does, and so outlasts the flood on a busy machine.
		conn, _ := enet.Dialer(link.Addr().String(), enet.Options{})(adapters.OnBehalfOf(patient(t), adapters.Caller{Held: true}), twoChannels)
		if n, ok := conn.(adapters.Negotiator); ok {
			n.Declare(adapters.Terms{})
		}
		distant <- conn
	}()
	await(t, "the relay has answered", func() bool { _, down := link.Offered(); return down > 0 })

	answer := make([]byte, 1500)
	socket := udpFrom(t, "127.0.0.2", r.Addrs()[0].String())
	must(t, socket.SetReadDeadline(time.Now().Add(patience)))
	for n := range requests {
		const connectID = 44
		request[connectID], request[connectID+1] = byte(n), byte(n>>8)
		_, err := socket.Write(request)
		must(t, err)
		_, err = socket.Read(answer) // so that no buffer overflows
		must(t, err)
	}
	await(t, "the displaced handshakes are counted", func() bool { return r.Stats().Junk >= requests-slots })
	link.Set(netem.Link{}, netem.Link{})
	conn := <-distant
	if conn == nil {
		t.Fatal("the distant player could not join")
	}
	player{newPeer(t, conn), r.accept()}.expectServed()
	r.joinWith(conf.ENet, newcomer).expectServed()
	if lines := r.log.lines("unfinished handshakes"); len(lines) == 0 || !strings.Contains(lines[0], "127.0.0.2") {
		t.Errorf("the handshakes that were dropped first: %q", lines)
	}
	present.expectServed()
	r.expectQuietLog(began)
}

func TestUnfinishedOffersFromOneAddressKeepNobodyOut(t *testing.T) {
	t.Parallel()
	crowder := &net.TCPAddr{IP: from(t, "127.0.0.2").Source.AsSlice()}
	r := start(t, "limits: {players: 2}")
	// The offers pass a proxy that has an address of its own, and their UDP goes nowhere.
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.endpoint(conf.WebRTC).Address})
	proxy.Transport = &http.Transport{DialContext: (&net.Dialer{LocalAddr: crowder}).DialContext, DisableKeepAlives: true}
	front := httptest.NewServer(proxy)
	defer front.Close()
	nowhere, err := netem.NewProxy(r.Addrs()[1], netem.Link{Loss: 1}, netem.Link{}, 1)
	must(t, err)
	defer nowhere.Close()

	await(t, "the listener has no room for the address", func() bool {
		_, err := webrtc.Dialer(front.URL, webrtc.Options{Via: nowhere.Addr(), HandshakeTimeout: 200 * time.Millisecond})(t.Context(), twoChannels)
		return err != nil && strings.Contains(err.Error(), "full")
	})
	r.join(conf.WebRTC).expectServed()
}
