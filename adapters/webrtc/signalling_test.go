package webrtc_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters/webrtc"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/internal/lab/netem"
)

type response struct {
	status int
	header http.Header
	body   string
}

// ask takes headers as names and values in turn.
func ask(t *testing.T, method, url, body string, headers ...string) response {
	t.Helper()
	request := must(http.NewRequestWithContext(patient(t), method, url, strings.NewReader(body)))(t)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	r, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Body.Close()
	return response{r.StatusCode, r.Header, string(must(io.ReadAll(r.Body))(t))}
}

func offerBody(t *testing.T, sdp string) string {
	return string(must(json.Marshal(map[string]any{"version": 1, "sdp": sdp, "channels": 2}))(t))
}

var candidateLine = regexp.MustCompile(`a=candidate:\S+ \d+ \S+ \d+ (\S+) (\d+) `)

// answerTo also checks that the answer is ICE-lite, and that every candidate names the address.
func answerTo(t *testing.T, url, offer, address string) string {
	t.Helper()
	r := ask(t, http.MethodPost, url+"/connect", offerBody(t, offer))
	var answer struct{ SDP string }
	if err := json.Unmarshal([]byte(r.body), &answer); err != nil {
		t.Fatalf("status %d: %s", r.status, r.body)
	}
	candidates := candidateLine.FindAllStringSubmatch(answer.SDP, -1)
	if len(candidates) == 0 || !strings.Contains(answer.SDP, "a=ice-lite") {
		t.Fatalf("the answer is %s", answer.SDP)
	}
	for _, c := range candidates {
		if got := net.JoinHostPort(c[1], c[2]); got != address {
			t.Errorf("a candidate names %s, want %s", got, address)
		}
	}
	return answer.SDP
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want %q in it", err, text)
	}
}

func dialError(t *testing.T, url string, o webrtc.Options) error {
	conn, err := webrtc.Dialer(url, o)(patient(t), hello)
	if err == nil {
		owned(t, conn)
	}
	return err
}

func TestManyClientsShareOnePort(t *testing.T) {
	listener := listen(t, webrtc.Options{HandshakeTimeout: patience})
	var pages []*page
	var answers []string
	for range 32 {
		p := newPage(t)
		pages, answers = append(pages, p), append(answers, answerTo(t, urlOf(listener), p.offer, listener.Addr().String()))
	}
	t.Run("Join", func(t *testing.T) {
		joined := make(chan bool)
		for i, p := range pages {
			go func() {
				joined <- t.Run(fmt.Sprint(i), func(t *testing.T) {
					p.takeAnswer(t, answers[i])
					p.send(t, 0, []byte{1, 0, 2, 0, byte(i)})
				})
			}()
		}
		for range pages {
			<-joined
		}
	})
	for range pages {
		conn := owned(t, must(listener.Accept(patient(t)))(t))
		send(t, conn, must(receive(t, conn, 1))(t)...)
	}
	for i, p := range pages {
		p.expect(t, 0, []byte{6, 0, 4, 0, 0, 0, 1}, []byte{0, 0, 3, 0, 0, 0})
		p.expect(t, 0, []byte{1, 0, 2, 0, byte(i)}, []byte{0, 0, 5, 0, 0, 0, 0, 0})
	}
}

func TestPublicAddress(t *testing.T) {
	offer := newPage(t).offer
	listener := listen(t, webrtc.Options{PublicAddress: "127.0.0.9"})
	answerTo(t, urlOf(listener), offer, fmt.Sprint("127.0.0.9:", listener.Addr().Port()))

	listener = listen(t, webrtc.Options{PublicAddress: "127.0.0.9:4000"})
	answerTo(t, urlOf(listener), offer, "127.0.0.9:4000")
	connect(t, listener, webrtc.Dialer(urlOf(listener), webrtc.Options{Via: listener.Addr()}))
}

func TestOtherBindAddresses(t *testing.T) {
	for _, c := range [][2]string{{"0.0.0.0:0", "127.0.0.1"}, {":0", "127.0.0.1"}, {"[::1]:0", "::1"}, {"[::]:0", "::1"}} {
		t.Run(c[0], func(t *testing.T) {
			probe, err := net.ListenPacket("udp", net.JoinHostPort(c[1], "0"))
			if err != nil {
				t.Skip("this machine has no", c[1])
			}
			probe.Close()
			listener := must(webrtc.Listen(c[0], webrtc.Options{PublicAddress: c[1]}))(t)
			defer listener.Close()
			url := "http://" + net.JoinHostPort(c[1], fmt.Sprint(listener.Addr().Port()))
			if _, server := connect(t, listener, webrtc.Dialer(url, webrtc.Options{})); server.Remote().Addr().String() != c[1] {
				t.Errorf("Remote is %v", server.Remote())
			}
		})
	}
}

func TestAWildcardListenerAdvertisesTheAddressThatWasReached(t *testing.T) {
	listener := must(webrtc.Listen("0.0.0.0:0", webrtc.Options{}))(t)
	defer listener.Close()
	port := fmt.Sprint(listener.Addr().Port())
	r := ask(t, http.MethodPost, "http://127.0.0.1:"+port+"/connect", offerBody(t, newPage(t).offer))
	if !strings.Contains(r.body, " 127.0.0.1 "+port+" typ host") || strings.Contains(r.body, " 0.0.0.0 "+port) {
		t.Errorf("the answer is %s", r.body)
	}
}

// The proxy's socket is connected, as a NAT's is: it takes answers only from the address that it dialled.
func TestAWildcardListenerAnswersFromTheAddressThatWasDialled(t *testing.T) {
	for _, c := range [][2]string{{"0.0.0.0:0", "127.0.0.2"}, {"[::]:0", "127.0.0.3"}, {"[::]:0", "::1"}} {
		listener := must(webrtc.Listen(c[0], webrtc.Options{PublicAddress: c[1]}))(t)
		t.Cleanup(func() { listener.Close() })
		dialled := netip.AddrPortFrom(netip.MustParseAddr(c[1]), listener.Addr().Port())
		proxy := must(netem.NewProxy(dialled, netem.Link{}, netem.Link{}, 1))(t)
		t.Cleanup(proxy.Close)
		connect(t, listener, webrtc.Dialer("http://"+dialled.String(), webrtc.Options{Via: proxy.Addr()}))
	}
}

func TestAPublicAddressOfOneIPVersionLeavesTheOtherOpen(t *testing.T) {
	listener := must(webrtc.Listen("[::]:0", webrtc.Options{PublicAddress: "127.0.0.9"}))(t)
	defer listener.Close()
	port := fmt.Sprint(listener.Addr().Port())
	r := ask(t, http.MethodPost, "http://[::1]:"+port+"/connect", offerBody(t, newPage(t).offer))
	if !strings.Contains(r.body, " 127.0.0.9 "+port+" typ host") || !strings.Contains(r.body, " ::1 "+port+" typ host") {
		t.Errorf("the answer is %s", r.body)
	}
}

func TestPagesAndICEServers(t *testing.T) {
	url := urlOf(listen(t, webrtc.Options{
		ICEServers: []string{"turn:ada:pw@127.0.0.1:3478"},
		Pages:      http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "a page") }),
	}))
	if r := ask(t, http.MethodGet, url+"/client.js", ""); r.body != "a page" {
		t.Errorf("a page: %+v", r)
	}
	r := ask(t, http.MethodGet, url+"/connect", "")
	for _, want := range []string{`"urls":["turn:127.0.0.1:3478"]`, `"username":"ada"`, `"credential":"pw"`} {
		if !strings.Contains(r.body, want) {
			t.Errorf("%s lacks %s", r.body, want)
		}
	}
}

func TestBadRequestsHoldNoSlot(t *testing.T) {
	listener, offer := listen(t, webrtc.Options{MaxPeers: 1}), newPage(t).offer
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{strings.Repeat(" ", 64<<10+1), 413, "larger than 65536"},
		{`{`, 400, "not the JSON"},
		{`{"version":2}`, 400, "version 1"},
		{`{"version":1,"channels":256}`, 400, "outside 1 to 255"},
		{offerBody(t, "hello"), 400, "not SDP"},
		{offerBody(t, strings.Replace(offer, "m=application", "m=video", 1)), 400, "data channels and nothing else"},
		{offerBody(t, strings.ReplaceAll(offer, "a=fingerprint", "a=x")), 400, "fingerprint"},
	} {
		if r := ask(t, http.MethodPost, urlOf(listener)+"/connect", c.body); r.status != c.status || !strings.Contains(r.body, c.want) {
			t.Errorf("got %d %q, want %d %q", r.status, r.body, c.status, c.want)
		}
	}
	dial := webrtc.Dialer(urlOf(listener), webrtc.Options{})
	client, _ := connect(t, listener, dial)
	wantError(t, dialError(t, urlOf(listener), webrtc.Options{}), "the relay is full")
	client.Close(patient(t), 0)
	eventually(t, "the slot to be free", func() bool { return dialError(t, urlOf(listener), webrtc.Options{}) == nil })
}

func TestTooManyPending(t *testing.T) {
	listener := listen(t, webrtc.Options{MaxPending: 1, HandshakeTimeout: patience})
	answerTo(t, urlOf(listener), newPage(t).offer, listener.Addr().String())
	wantError(t, dialError(t, urlOf(listener), webrtc.Options{}), "too many handshakes")
}

// The offer names a socket of ours, and claims to be ICE-lite, which leaves the checks to the listener.
func TestUnfinishedHandshakeIsFreedAndLogged(t *testing.T) {
	var log logBuffer
	listener := listen(t, webrtc.Options{MaxPeers: 1, HandshakeTimeout: 500 * time.Millisecond, Log: zerolog.New(&log)})
	named := must(net.ListenPacket("udp4", "127.0.0.1:0"))(t)
	defer named.Close()
	offer := strings.Replace(newPage(t).offer, "m=application", "a=ice-lite\r\nm=application", 1) +
		fmt.Sprintf("a=candidate:1 1 udp 2130706431 127.0.0.1 %d typ host\r\n", named.LocalAddr().(*net.UDPAddr).Port)
	answerTo(t, urlOf(listener), offer, listener.Addr().String())
	eventually(t, "the slot to be free", func() bool {
		return ask(t, http.MethodPost, urlOf(listener)+"/connect", offerBody(t, offer)).status == http.StatusOK
	})
	if text := log.String(); !strings.Contains(text, fmt.Sprintf(`"advertised":[%q]`, listener.Addr())) || strings.Count(text, "refused") > 2 {
		t.Errorf("the log is %s", text)
	}
	_ = named.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, _, err := named.ReadFrom(make([]byte, 1500)); err == nil {
		t.Errorf("the address in the offer was sent %d bytes", n)
	}
}

func TestDialerErrors(t *testing.T) {
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "\x1b[2Jline\n"+strings.Repeat("x", 5000), http.StatusTeapot)
	}))
	defer stranger.Close()
	err := dialError(t, stranger.URL+"?token=hidden", webrtc.Options{})
	if wantError(t, err, "status 418"); strings.ContainsAny(err.Error(), "\x1b\n") || len(err.Error()) > 400 {
		t.Errorf("the error is not safe to print: %q", err)
	}
	stranger.Close()
	err = dialError(t, stranger.URL+"?token=hidden", webrtc.Options{})
	if wantError(t, err, "unreachable"); strings.Contains(err.Error(), "hidden") {
		t.Errorf("the error shows the token: %v", err)
	}
	wantError(t, dialError(t, "127.0.0.1:1", webrtc.Options{}), "http://host:port")

	listener := listen(t, webrtc.Options{})
	blocked := proxyTo(t, listener, outage).Addr()
	wantError(t, dialError(t, urlOf(listener), webrtc.Options{Via: blocked, HandshakeTimeout: time.Second}), "over UDP to ["+blocked.String())
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]webrtc.Options{
		"is not an IP":          {PublicAddress: "game.example"},
		"different IP versions": {PublicAddress: "::1"},
		"neither * nor":         {Origins: []string{"game.example"}},
		"turn:user:password":    {ICEServers: []string{"turn:127.0.0.1"}},
		"TLS certificate":       {CertFile: "missing.pem"},
		"room code":             {Tessera: &webrtc.TesseraRoom{Game: "Demo", Code: "A-B"}},
		"/connect is taken":     {Dialects: []dialect.Dialect{{Path: "/connect"}}},
		"of the form /name":     {Dialects: []dialect.Dialect{{Path: "/{x"}}},
		"has no Visit":          {Dialects: []dialect.Dialect{{Path: "/join"}}},
		"negative":              {MaxPending: -1},
	} {
		_, err := webrtc.Listen("127.0.0.1:0", o)
		wantError(t, err, want)
	}
}
