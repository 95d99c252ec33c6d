package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/serve/server"
	"snaprelay/world"
)

const passThrough = `
limits: {message_bytes: 4MiB}
listen: [{transport: webrtc, address: '127.0.0.1:0', origins: '*', tessera_room: {game: Demo, code: ABC234}}]`

// message is how a page and a test tell each other of one.
type message struct {
	Data     []byte `json:"data"`
	Channel  uint8  `json:"channel"`
	Delivery string `json:"delivery"`
}

var deliveries = []string{world.Reliable: "reliable", world.Sequenced: "sequenced", world.Unsequenced: "unsequenced"}

func (m message) String() string {
	return fmt.Sprintf("%d bytes %s on channel %d", len(m.Data), m.Delivery, m.Channel)
}

func (m message) equals(other message) bool {
	return m.Channel == other.Channel && m.Delivery == other.Delivery && bytes.Equal(m.Data, other.Data)
}

type ending struct {
	Data   uint32 `json:"data"`
	Reason string `json:"reason"`
	Code   string `json:"code"`
	Failed bool   `json:"failed"`
	After  int    `json:"after"` // messages
}

type options = map[string]any

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // never fails
	return data
}

func openPlayer(t *testing.T, b headless.Browser, relay *server.Server) *headless.Page {
	page := openSite(t, b, "player.html")
	headless.Call[bool](page, "load", urlOf(relay))
	return page
}

// succeed calls a function of the page that returns an error's message.
func succeed(t *testing.T, page *headless.Page, function string, args ...any) {
	t.Helper()
	if failure := headless.Call[string](page, function, args...); failure != "" {
		t.Fatalf("%s: %s", function, failure)
	}
}

func pageReceives(page *headless.Page, count int) []message {
	page.Wait(fmt.Sprintf("inbox.length >= %d", count))
	return headless.Call[[]message](page, "() => inbox.splice(0)")
}

func pageEnding(page *headless.Page) ending {
	page.Wait("ending")
	return headless.Call[ending](page, "() => ending")
}

func expectMessages(t *testing.T, where string, got []message, want ...message) {
	t.Helper()
	if !slices.EqualFunc(got, want, message.equals) {
		t.Fatalf("%s got %v, want %v with the same bytes", where, got, want)
	}
}

// scriptedHost is the host's end of one player's connection.
type scriptedHost struct {
	t *testing.T
	adapters.Conn
}

func (l hostListener) script(t *testing.T) scriptedHost {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn := must(l.Accept(ctx))
	t.Cleanup(func() { conn.Close(t.Context(), 0) })
	return scriptedHost{t, conn}
}

func (h scriptedHost) send(messages ...message) {
	for _, m := range messages {
		delivery := world.Delivery(slices.Index(deliveries, m.Delivery))
		if err := h.Send(world.Message{Data: m.Data, Channel: m.Channel, Delivery: delivery, StaysUnreliable: true}); err != nil {
			h.t.Fatal(err)
		}
	}
	h.Flush()
}

// receive returns after count messages, or at the connection's end.
func (h scriptedHost) receive(count int) (got []message, ended *adapters.Ended) {
	for len(got) < count && ended == nil {
		await(h.t, "the player's messages", h.Ready())
		messages, err := h.Receive(nil)
		for _, m := range messages {
			got = append(got, message{m.Data, m.Channel, deliveries[m.Delivery]})
		}
		ended, _ = errors.AsType[*adapters.Ended](err)
	}
	return got, ended
}

func TestClientAgainstAScriptedHost(t *testing.T) { headless.Each(t, clientAgainstAScriptedHost) }

func clientAgainstAScriptedHost(t *testing.T, b headless.Browser) {
	needModule(t)
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), framesAndNative)
	page := openPlayer(t, b, relay)
	for _, output := range []int{1, 0} {
		for _, transport := range []string{"webrtc", "websocket"} {
			t.Logf("listener %d, on %s", output, transport)
			playAgainstAScriptedHost(t, page, listener, fmt.Sprintf("http://%s/", relay.Addrs()[output]), transport)
		}
		if output == 1 && loadedModule(page) {
			t.Error("the page loaded the decoder of frames for a native listener")
		}
	}
}

func playAgainstAScriptedHost(t *testing.T, page *headless.Page, listener hostListener, url, transport string) {
	hello := adapters.Hello{Data: 0xfeedbeef, Channels: 3}
	join := func() scriptedHost {
		succeed(t, page, "join", url, options{"data": hello.Data, "channels": hello.Channels, "transport": transport})
		host := listener.script(t)
		if host.Hello() != hello {
			t.Fatalf("the host was greeted with %+v, want %+v", host.Hello(), hello)
		}
		return host
	}

	t.Log("each kind of message crosses both ways")
	host := join()
	const divisor = "() => { try { return String(connection.setDivisor(1, 2)); } catch (error) { return error.name; } }"
	expectIn(t, headless.Call[string](page, divisor), "NotSupportedError") // the relay reads no objects
	for _, m := range []message{
		{noise(10), 0, "reliable"}, {noise(11), 1, "sequenced"}, {noise(12), 2, "unsequenced"},
		{noise(1300), 1, "sequenced"},
		{nil, 1, "reliable"}, {nil, 1, "sequenced"}, {nil, 0, "unsequenced"}, {noise(2 << 20), 2, "reliable"},
	} {
		succeed(t, page, "send", []message{m})
		got, _ := host.receive(1)
		expectMessages(t, "the host", got, m)
		host.send(m)
		expectMessages(t, "the page", pageReceives(page, 1), m)
	}

	t.Log("a large unreliable message arrives in fragments, and leaves reliably")
	large := message{noise(5000), 1, "sequenced"}
	host.send(large)
	expectMessages(t, "the page", pageReceives(page, 1), large)
	succeed(t, page, "send", []message{large})
	got, _ := host.receive(1)
	expectMessages(t, "the host", got, message{large.Data, 1, "reliable"})

	t.Log("the host's last message comes before its disconnect data")
	last := message{noise(100_000), 0, "reliable"}
	host.send(last)
	leaving, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	host.Close(leaving, 0xdead0001)
	if end := pageEnding(page); end.Data != 0xdead0001 || end.Failed || end.After != 1 {
		t.Errorf("the page saw the end as %+v", end)
	}
	expectMessages(t, "the page", pageReceives(page, 1), last)

	t.Log("and so does the page's")
	host = join()
	succeed(t, page, "(messages) => send(messages) || connection.close(0xdead0002).then(() => '')", []message{last})
	got, ended := host.receive(2)
	expectMessages(t, "the host", got, last)
	if end := pageEnding(page); ended.Data != 0xdead0002 || end.Failed {
		t.Errorf("the host saw the end as %v, and the page as %+v", ended, end)
	}
}

func TestRefusalsAreInWords(t *testing.T) { headless.Each(t, refusalsAreInWords) }

func refusalsAreInWords(t *testing.T, b headless.Browser) {
	const secret = "a secret that is long enough for a listener"
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), fmt.Sprintf(`
listen:
  - {transport: webrtc, address: '127.0.0.1:0', origins: '*', token_secret: %s}
  - {transport: webrtc, address: '127.0.0.1:0'}`, secret))
	page := openPlayer(t, b, relay)
	notARelay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, "<!doctype html>")
	}))
	defer notARelay.Close()
	token := func(lifetime time.Duration) options {
		return options{"token": must(webrtc.MintToken([]byte(secret), "player", time.Now().Add(lifetime)))}
	}

	for _, c := range []struct {
		url     string
		options options
		want    string
	}{
		{urlOf(relay), options{}, "token"},
		{urlOf(relay), token(-time.Hour), "expired"},
		{urlOf(relay), options{"transport": "websocket"}, "token"},
		{urlOf(relay), options{"channels": 256}, "channels is 256"},
		{fmt.Sprintf("http://%s", relay.Addrs()[1]), options{}, "does not allow this page's origin"},
		{notARelay.URL, options{}, "does not answer as a relay"},
		{relay.Addrs()[0].String(), options{}, "must start with http"},
	} {
		if got := headless.Call[string](page, "join", c.url, c.options); !strings.Contains(got, c.want) {
			t.Errorf("joining %s with %v gave %q, want %q in it", c.url, c.options, got, c.want)
		}
	}
	const abandon = "(url, options) => join(url, {...options, signal: AbortSignal.abort(new Error('changed my mind'))})"
	if got := headless.Call[string](page, abandon, urlOf(relay), token(time.Hour)); got != "changed my mind" {
		t.Errorf("an aborted join gave %q", got)
	}
	succeed(t, page, "join", urlOf(relay), token(time.Hour))
	listener.script(t)
	onSocket := token(time.Hour)
	onSocket["transport"] = "websocket"
	succeed(t, page, "join", urlOf(relay), onSocket)
	listener.script(t)
}

func TestTesseraPiecesCrossBothWays(t *testing.T) { headless.Each(t, tesseraPiecesCrossBothWays) }

func tesseraPiecesCrossBothWays(t *testing.T, b headless.Browser) {
	listener := listenAsHost(t)
	page := joinAsTesseraBuild(t, b, startRelay(t, listener.Addr(), passThrough))
	host := listener.script(t)
	for _, m := range []message{{noise(16383), 0, "reliable"}, {noise(16384), 0, "reliable"}, {noise(100_000), 0, "reliable"}} {
		succeed(t, page, "send", []message{m})
		got, _ := host.receive(1)
		expectMessages(t, "the host", got, m)
		host.send(m)
		expectMessages(t, "the page", pageReceives(page, 1), m)
	}
	expectTesseraFraming(t, page)
}
