package admin

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters/enet"
)

// offer posts to a WebRTC listener, and never goes on to connect.
func (r *rig) offer(listener int, sdp string, headers ...string) {
	at := *r
	at.url = fmt.Sprint("http://", r.relay.Addrs()[listener])
	at.call(fmt.Sprintf(`POST /connect {"version": 1, "channels": 2, "sdp": %q}`, sdp), headers...)
}

func TestRefusalsInsideATransportAreCountedWithTheirKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a handshake to time out")
	}
	t.Parallel()
	r := newRig(t, `
limits: {players: 1}
listen:
  - {transport: steam}
  - {transport: webrtc, address: "127.0.0.1:0", max_pending: 1, handshake_timeout: 2s}
  - {transport: webrtc, address: "127.0.0.1:0", token_secret: a secret that is long enough for this test}`)
	idle := r.scrape()
	if !math.IsNaN(idle["host_up"]) || !math.IsNaN(idle["host_last_answer_timestamp_seconds"]) {
		t.Errorf("before any player, host_up is %v", idle["host_up"])
	}
	peer := must(pion.NewPeerConnection(pion.Configuration{}))
	defer peer.Close()
	must(peer.CreateDataChannel("any", nil))
	sdp := must(peer.CreateOffer(nil)).SDP

	r.offer(1, "no offer")
	r.offer(1, sdp, "Origin: https://elsewhere.example")
	r.offer(2, sdp)
	for reason, cause := range map[string]func(){
		"max_pending":       func() { r.offer(1, sdp) },
		"enet_settings":     func() { r.knock(enet.Options{Checksum: true}) },
		"handshake_timeout": func() { r.offer(1, sdp) },
		"tls": func() {
			secured := enet.Options{}
			secured.TLS.On, secured.TLS.Insecure = true, true
			r.knock(secured)
		},
	} {
		eventually(t, reason+" is counted", func() bool { cause(); return r.scrape()[refusals(reason)] > 0 })
	}
	status := r.expect("GET /api/status", http.StatusOK, "").body
	for reason, key := range map[string]string{
		"handshake": "limits.connect_timeout", "origin": "listen.origins", "token": "listen.token_secret", "max_pending": "listen.max_pending",
		"handshake_timeout": "listen.handshake_timeout", "enet_settings": "listen.compression", "tls": "listen.tls",
	} {
		if n, present := idle[refusals(reason)]; n != 0 || !present || !strings.Contains(status, fmt.Sprintf(`{"reason":%q,"setting":"%s`, reason, key)) {
			t.Errorf("%s was not there at 0, or lacks its key: %s", reason, status)
		}
	}
}

func refusals(reason string) string { return fmt.Sprintf("refusals_total{reason=%q}", reason) }
