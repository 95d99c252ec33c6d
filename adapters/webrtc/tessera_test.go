package webrtc_test

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/pion/ice/v4"
	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/games/tessera/tesseraweb"
	"snaprelay/world"
)

// page is a WebRTC client on loopback that shares no code with the adapter.
type page struct {
	*pion.PeerConnection
	channels [2]*pion.DataChannel
	packets  [2]chan []byte
	offer    string
}

func newPage(t *testing.T) *page {
	var settings pion.SettingEngine
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(net.IP.IsLoopback)
	settings.SetRemoteIPFilter(net.IP.IsLoopback)
	settings.SetNetworkTypes([]pion.NetworkType{pion.NetworkTypeUDP4})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	p := &page{PeerConnection: must(pion.NewAPI(pion.WithSettingEngine(settings)).NewPeerConnection(pion.Configuration{}))(t)}
	t.Cleanup(func() { _ = p.GracefulClose() })
	for id, init := range []pion.DataChannelInit{{}, {Ordered: new(false), MaxRetransmits: new(uint16(0))}} {
		init.Negotiated, init.ID = new(true), new(uint16(id))
		p.packets[id] = make(chan []byte, 64)
		p.channels[id] = must(p.CreateDataChannel("ru"[id:id+1], &init))(t)
		p.channels[id].OnMessage(func(m pion.DataChannelMessage) { p.packets[id] <- m.Data })
	}
	gathered := pion.GatheringCompletePromise(p.PeerConnection)
	if err := p.SetLocalDescription(must(p.CreateOffer(nil))(t)); err != nil {
		t.Fatal(err)
	}
	<-gathered
	p.offer = p.LocalDescription().SDP
	return p
}

func (p *page) takeAnswer(t *testing.T, answer string) {
	t.Helper()
	if err := p.SetRemoteDescription(pion.SessionDescription{Type: pion.SDPTypeAnswer, SDP: answer}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the channels to open", func() bool {
		return p.channels[0].ReadyState() == pion.DataChannelStateOpen && p.channels[1].ReadyState() == pion.DataChannelStateOpen
	})
}

func (p *page) send(t *testing.T, channel int, parts ...[]byte) {
	t.Helper()
	if err := p.channels[channel].Send(slices.Concat(parts...)); err != nil {
		t.Fatal(err)
	}
}

func (p *page) expect(t *testing.T, channel int, parts ...[]byte) {
	t.Helper()
	select {
	case got := <-p.packets[channel]:
		if want := slices.Concat(parts...); !bytes.Equal(got, want) {
			t.Fatalf("channel %d brought %d bytes %.8x, want %d bytes %.8x", channel, len(got), got, len(want), want)
		}
	case <-patient(t).Done():
		t.Fatalf("nothing came on channel %d", channel)
	}
}

func joinRoom(t *testing.T, listener adapters.Listener, name string) *page {
	socket, _, err := websocket.Dial(patient(t), urlOf(listener)+"/announce", nil) //nolint:bodyclose // the socket owns it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.CloseNow() }()
	var hash string
	for _, b := range sha1.Sum([]byte(name)) {
		hash += string(rune(b))
	}
	pages, offers := map[string]*page{}, []any{}
	for i := range 4 {
		id := fmt.Sprintf("%020d", i)
		pages[id] = newPage(t)
		offers = append(offers, map[string]any{"offer_id": id, "offer": map[string]string{"type": "offer", "sdp": pages[id].offer}})
	}
	var replies [2]struct {
		InfoHash string `json:"info_hash"`
		OfferID  string `json:"offer_id"`
		Failure  string `json:"failure reason"`
		Answer   struct{ SDP string }
	}
	// The wrong room draws a reply, which shows that the repeat before it drew none.
	for _, room := range []string{hash, hash, "elsewhere"} {
		message := map[string]any{"action": "announce", "info_hash": room, "peer_id": "Cabcdefghij012345678", "numwant": 4, "event": "started", "offers": offers}
		if err := wsjson.Write(patient(t), socket, message); err != nil {
			t.Fatal(err)
		}
	}
	for i := range replies {
		if err := wsjson.Read(patient(t), socket, &replies[i]); err != nil {
			t.Fatal(err)
		}
	}
	p := pages[replies[0].OfferID]
	if p == nil || replies[0].InfoHash != hash || replies[1].Failure == "" {
		t.Fatalf("the replies are %+v, want an answer and a failure", replies)
	}
	p.takeAnswer(t, replies[0].Answer.SDP)
	return p
}

func TestTesseraWebBuildJoins(t *testing.T) {
	for _, prefix := range []string{"tessera", "tallow"} {
		t.Run(prefix, func(t *testing.T) {
			listener := listen(t, webrtc.Options{Probe: true, HandshakeTimeout: patience, Tessera: &webrtc.TesseraRoom{Game: "Demo", Code: "ABC234"}})
			p := joinRoom(t, listener, prefix+":Demo:ABC234")
			conn := owned(t, must(listener.Accept(patient(t)))(t))
			if conn.Hello() != (adapters.Hello{Channels: 2}) {
				t.Errorf("Hello is %+v", conn.Hello())
			}
			piece, small := bytes.Repeat([]byte{9}, 16383), []byte("small")
			large := slices.Concat(piece, small)

			p.send(t, 0, []byte{1}, piece)
			p.send(t, 0, []byte{2}, small)
			if got := must(receive(t, conn, 1))(t)[0]; !bytes.Equal(got.Data, large) || got.Channel != 0 || got.Delivery != world.Reliable {
				t.Errorf("the pieces came as %d bytes on channel %d in mode %d", len(got.Data), got.Channel, got.Delivery)
			}
			p.send(t, 1, []byte{0}, small)
			if got := must(receive(t, conn, 1))(t)[0]; !bytes.Equal(got.Data, small) || got.Channel != 1 || got.Delivery != world.Sequenced {
				t.Errorf("the unreliable message came as %+v", got)
			}

			send(t, conn, world.Message{Data: piece}, world.Message{Data: large, Channel: 1, Delivery: world.Sequenced},
				world.Message{Data: small, Channel: 1, Delivery: world.Unsequenced})
			p.expect(t, 0, []byte{0}, piece)
			p.expect(t, 0, []byte{1}, piece)
			p.expect(t, 0, []byte{2}, small)
			p.expect(t, 1, []byte{0}, small)
			eventually(t, "one delivery and an answered probe", func() bool {
				s := conn.Stats()
				return s.Delivered == 1 && s.Probes.Answered == 1 && s.Probes.Latest > 0
			})

			send(t, conn, world.Message{Data: small})
			conn.Close(patient(t), 0)
			p.expect(t, 0, []byte{0}, small)
		})
	}
}

func TestADialectEndsTheConnectionOverABadPacket(t *testing.T) {
	listener := listen(t, webrtc.Options{HandshakeTimeout: patience, Dialects: []dialect.Dialect{must(tesseraweb.Room("Demo", "A"))(t)}})
	p := joinRoom(t, listener, "tessera:Demo:A")
	conn := owned(t, must(listener.Accept(patient(t)))(t))
	p.send(t, 0, []byte{0, 7})
	p.send(t, 0, []byte{3})
	p.send(t, 0, []byte{0, 8})
	got, err := receive(t, conn, 2)
	wantError(t, err, "broke the protocol: a packet on r starts with 3")
	if got, _ = conn.Receive(got); len(got) != 1 {
		t.Errorf("%d messages came, want the one before the bad packet", len(got))
	}
	wantError(t, conn.Send(world.Message{}), "broke the protocol")
}
