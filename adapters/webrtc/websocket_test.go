package webrtc_test

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/adaptertest"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

const socketQuery = "/socket?version=1&data=7&channels=2"

func TestWebSocketConformance(t *testing.T) {
	adaptertest.Run(t, adaptertest.Transport{
		Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
			options := webrtc.Options{Probe: true, HandshakeTimeout: patience}
			listener := listen(t, options)
			return listener, webrtc.WebSocketDialer(urlOf(listener), options)
		},
		MaxMessage: 32 << 20,
		Probes:     true,
	})
}

func onWebSocket(conn adapters.Conn) bool {
	named, ok := adapters.As[interface{ Transport() string }](conn)
	return ok && named.Transport() == "websocket"
}

func TestBlockedUDPFallsBackInTheOffersSeat(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for UDP")
	}
	silent := must(net.ListenPacket("udp4", "127.0.0.1:0"))(t)
	defer silent.Close()
	secret := []byte("secret")
	listener := listen(t, webrtc.Options{PublicAddress: silent.LocalAddr().String(), MaxPeers: 1, TokenSecret: secret, HandshakeTimeout: patience})
	token := must(webrtc.MintToken(secret, "", time.Now().Add(time.Hour)))(t)
	client, server := connect(t, listener, webrtc.Dialer(urlOf(listener), webrtc.Options{Token: token, HandshakeTimeout: patience}))
	send(t, client, world.Message{Data: []byte("hello")})
	if got, err := receive(t, server, 1); err != nil || string(got[0].Data) != "hello" || !onWebSocket(server) || server.Hello() != hello {
		t.Errorf("got %v, %v on a %T with %+v", got, err, server, server.Hello())
	}
}

func TestWebSocketIsUnderTheListenersRules(t *testing.T) {
	secret := []byte("secret")
	listener := listen(t, webrtc.Options{MaxPeers: 1, TokenSecret: secret, Origins: []string{"https://game.example"}, MaxMessageBytes: 100})
	token := must(webrtc.MintToken(secret, "", time.Now().Add(time.Hour)))(t)
	for _, c := range []struct {
		query, origin string
		want          int
	}{
		{socketQuery, "https://game.example", 401},
		{socketQuery + "&token=" + token, "https://other.example", 403},
		{"/socket?version=2&token=" + token, "https://game.example", 4400},
		{"/socket?version=1&data=-1&channels=1&token=" + token, "https://game.example", 4400},
		{"/socket?version=1&data=1&channels=256&token=" + token, "https://game.example", 4400},
	} {
		socket, response, err := websocket.Dial(patient(t), urlOf(listener)+c.query, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {c.origin}}}) //nolint:bodyclose // Dial has closed it
		got := response.StatusCode
		if err == nil {
			_, _, err = socket.Read(patient(t))
			got = int(websocket.CloseStatus(err))
			_ = socket.CloseNow()
		}
		if got != c.want {
			t.Errorf("%.50s from %s: %d (%v), want %d", c.query, c.origin, got, err, c.want)
		}
	}
	dial := webrtc.WebSocketDialer(urlOf(listener), webrtc.Options{Token: token})
	client, server := connect(t, listener, dial)
	if _, err := dial(patient(t), hello); err == nil || !strings.Contains(err.Error(), `503: "the relay is full"`) {
		t.Errorf("a second player got %v", err)
	}
	send(t, client, world.Message{Data: make([]byte, 101)})
	if got, err := receive(t, server, 1); len(got) > 0 || err == nil {
		t.Errorf("a message over the limit gave %v, %v", got, err)
	}
}

func TestMalformedWebSocketMessagesEndTheConnection(t *testing.T) {
	listener := listen(t, webrtc.Options{})
	for _, message := range [][]byte{{}, {2, 0, 0, 0}, {0, 1}, {1, 1, 0, 1, 0}, make([]byte, 20_000)} {
		socket, _, err := websocket.Dial(patient(t), urlOf(listener)+socketQuery, nil) //nolint:bodyclose // Dial has closed it
		must(socket, err)(t)
		server := owned(t, must(listener.Accept(patient(t)))(t))
		_ = socket.Write(patient(t), websocket.MessageBinary, message) // the end may cut it short
		if _, err := receive(t, server, 1); err == nil || !strings.Contains(err.Error(), "broke the protocol") {
			t.Errorf("%d bytes gave %v", len(message), err)
		}
		_ = socket.CloseNow()
	}
}

func streamTo(t *testing.T, listener adapters.Listener) (*netem.Stream, string) {
	stream := must(netem.NewStream(listener.Addr(), 1<<30))(t)
	t.Cleanup(stream.Close)
	return stream, "http://" + stream.Addr().String()
}

func TestIdleWebSocketStaysAndASilentOneEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the timeout")
	}
	const timeout = 1500 * time.Millisecond
	listener := listen(t, webrtc.Options{Timeout: timeout})
	stream, url := streamTo(t, listener)
	_, server := connect(t, listener, webrtc.WebSocketDialer(url, webrtc.Options{}))
	time.Sleep(timeout * 3 / 2)
	if _, err := server.Receive(nil); err != nil {
		t.Fatal(err)
	}
	stream.Outage.Lock()
	defer stream.Outage.Unlock()
	if _, err := receive(t, server, 1); err == nil || !strings.Contains(err.Error(), "stopped answering") {
		t.Errorf("it ended as %v", err)
	}
}

// The proxy's buffers would take megabytes, so only the probes can tell.
func TestStalledWebSocketReportsItsQueueAndRecovers(t *testing.T) {
	listener := listen(t, webrtc.Options{Probe: true})
	stream, url := streamTo(t, listener)
	_, server := connect(t, listener, webrtc.WebSocketDialer(url, webrtc.Options{}))
	state := world.Message{Data: []byte("state"), Delivery: world.Sequenced}
	refused := func() bool {
		defer server.Flush()
		return errors.Is(server.Send(state), adapters.ErrFull)
	}
	eventually(t, "an answer", func() bool { return !refused() && server.Stats().Probes.Answered > 0 })
	func() {
		stream.Outage.Lock()
		defer stream.Outage.Unlock()
		eventually(t, "state to be refused", refused)
		if wait := server.Stats().QueueTime; wait < 500*time.Millisecond {
			t.Errorf("QueueTime is %v", wait)
		}
	}()
	eventually(t, "the queue to drain", func() bool { return server.Stats().QueueTime == 0 && !refused() })
}
