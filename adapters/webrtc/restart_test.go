package webrtc

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// The dialer stands in for a browser, whose old path is dead and whose restart opens another.
func TestAnICERestartKeepsTheConnection(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	secret := []byte("a secret of some thirty-two bytes")
	opened, err := Listen("127.0.0.1:0", Options{TokenSecret: secret, HandshakeTimeout: time.Minute})
	check(err)
	defer opened.Close()
	var paths [2]*netem.Proxy
	for i := range paths {
		paths[i], err = netem.NewProxy(opened.Addr(), netem.Link{}, netem.Link{}, 1)
		check(err)
		defer paths[i].Close()
	}
	token, err := MintToken(secret, "ada", time.Now().Add(time.Hour))
	check(err)
	url := "http://" + opened.Addr().String()
	d, err := newDialer(url, Options{Token: token, Via: paths[0].Addr(), HandshakeTimeout: time.Minute})
	check(err)
	dialed, err := d.dial(ctx, adapters.Hello{Channels: 1})
	check(err)
	client := dialed.(*conn)
	defer client.Close(ctx, 0)
	server, err := opened.Accept(ctx)
	check(err)
	defer server.Close(ctx, 0)
	if client.resendCap.mu == nil {
		t.Error("pion's resend timeout is no longer where resendCapOf looks for it")
	}
	request := reconnectRequest{Session: "unknown"}
	post := func(want int) (reply connectResponse) {
		t.Helper()
		body, _ := json.Marshal(request)
		response, err := d.client.Post(url+reconnectPath, "application/json", bytes.NewReader(body))
		check(err)
		defer response.Body.Close()
		if body, _ = io.ReadAll(response.Body); response.StatusCode != want {
			t.Fatalf("status %d, want %d: %s", response.StatusCode, want, body)
		}
		_ = json.Unmarshal(body, &reply)
		return reply
	}
	post(http.StatusNotFound)
	for session := range opened.(*listener).sessions.Range {
		request.Session = session.(string)
	}
	post(http.StatusBadRequest)

	before := server.Remote()
	paths[0].Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	for _, from := range []adapters.Conn{client, server} {
		check(from.Send(world.Message{Data: []byte("sent meanwhile")}))
		from.Flush()
	}
	offer, err := client.peer.CreateOffer(&pion.OfferOptions{ICERestart: true})
	check(err)
	check(client.peer.SetLocalDescription(offer))
	request.SDP, d.options.Via = offer.SDP, paths[1].Addr()
	post(http.StatusOK) // as if this answer were lost
	_, err = d.takeAnswer(client.peer, post(http.StatusOK).SDP)
	check(err)
	client.share.route.open(d.options.Via, time.Now())

	for _, to := range []adapters.Conn{client, server} {
		for got := []world.Message(nil); len(got) == 0; time.Sleep(5 * time.Millisecond) {
			got, err = to.Receive(nil)
			check(err)
			check(ctx.Err())
		}
	}
	if server.Remote() == before {
		t.Errorf("the listener still has the client at %v", before)
	}
}
