package webrtc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pion/ice/v4"
	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/world"
)

var godotOptions = webrtc.Options{Godot: &webrtc.GodotPeer{Channels: []world.Delivery{world.Reliable, world.Unsequenced}}}

// export makes its data channels as WebRTCMultiplayerPeer does for the modes of godotOptions. They go by stream id.
type export struct {
	channels map[uint16]*pion.DataChannel
	packets  map[uint16]chan []byte
}

func postGodot(t *testing.T, listener adapters.Listener, request map[string]any) (status int, body []byte) {
	response, err := http.Post(urlOf(listener)+"/godot", "application/json", bytes.NewReader(must(json.Marshal(request))(t)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))(t)
}

func joinAsExport(t *testing.T) (export, adapters.Conn) {
	listener := listen(t, godotOptions)
	var settings pion.SettingEngine
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(net.IP.IsLoopback)
	settings.SetNetworkTypes([]pion.NetworkType{pion.NetworkTypeUDP4})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	peer := must(pion.NewAPI(pion.WithSettingEngine(settings)).NewPeerConnection(pion.Configuration{}))(t)
	t.Cleanup(func() { _ = peer.GracefulClose() })
	e, lifetime := export{map[uint16]*pion.DataChannel{}, map[uint16]chan []byte{}}, new(uint16(1))
	unreliable := pion.DataChannelInit{Ordered: new(false), MaxPacketLifeTime: lifetime}
	for id, init := range map[uint16]pion.DataChannelInit{1: {}, 2: {MaxPacketLifeTime: lifetime}, 3: unreliable, 4: {}, 5: unreliable} {
		init.Negotiated, init.ID = new(true), &id
		packets := make(chan []byte, 1024)
		e.channels[id], e.packets[id] = must(peer.CreateDataChannel("", &init))(t), packets
		e.channels[id].OnMessage(func(m pion.DataChannelMessage) { packets <- m.Data })
	}
	offer := must(peer.CreateOffer(nil))(t)
	answer := pion.SessionDescription{Type: pion.SDPTypeAnswer}
	status, body := postGodot(t, listener, map[string]any{"version": 1, "sdp": offer.SDP, "id": 1<<31 - 1, "channels": []int{2, 0}})
	if err := errors.Join(json.Unmarshal(body, &answer), peer.SetLocalDescription(offer), peer.SetRemoteDescription(answer)); err != nil {
		t.Fatalf("%d %s: %v", status, body, err)
	}
	for _, channel := range e.channels {
		eventually(t, "the channels to open", func() bool { return channel.ReadyState() == pion.DataChannelStateOpen })
	}
	return e, owned(t, must(listener.Accept(patient(t)))(t))
}

func (e export) expect(t *testing.T, id uint16, want []byte) {
	t.Helper()
	select {
	case got := <-e.packets[id]:
		if !bytes.Equal(got, want) {
			t.Fatalf("stream %d brought %d bytes %.8x, want %d bytes %.8x", id, len(got), got, len(want), want)
		}
	case <-patient(t).Done():
		t.Fatalf("nothing came on stream %d", id)
	}
}

func TestGodotStreamsStandForChannelsAndModes(t *testing.T) {
	e, conn := joinAsExport(t)
	if got := conn.Hello(); got != (adapters.Hello{Data: 1<<31 - 1, Channels: 255}) {
		t.Errorf("hello is %+v", got)
	}
	for id, m := range map[uint16]world.Message{
		1: {Channel: 0, Data: bytes.Repeat([]byte("spawn"), 3000)},
		2: {Channel: 1, Delivery: world.Sequenced, Data: []byte("ordered")},
		3: {Channel: 1, Delivery: world.Unsequenced, Data: []byte("sync")},
		4: {Channel: 2, Data: []byte("chat")},
		5: {Channel: 3, Delivery: world.Unsequenced, Data: []byte("voice")},
	} {
		send(t, conn, m)
		e.expect(t, id, m.Data)
		if err := e.channels[id].Send(m.Data); err != nil {
			t.Fatal(err)
		}
		got := must(receive(t, conn, 1))(t)[0]
		if got.Channel != m.Channel || got.Delivery != m.Delivery || !bytes.Equal(got.Data, m.Data) {
			t.Errorf("stream %d arrived on channel %d in mode %d, with %.8q", id, got.Channel, got.Delivery, got.Data)
		}
	}
	eventually(t, "both reliable messages to count", func() bool { return conn.Stats().Delivered == 2 })

	send(t, conn, world.Message{Channel: 3, Data: []byte("another mode")}, world.Message{Channel: 200, Data: []byte("no such channel")})
	e.expect(t, 1, []byte("another mode"))
	e.expect(t, 1, []byte("no such channel"))
	if err := conn.Send(world.Message{Data: make([]byte, 64<<10)}); !errors.Is(err, adapters.ErrUnsendable) {
		t.Errorf("a message that the export would drop: %v", err)
	}

	large := bytes.Repeat([]byte("save"), 15000)
	if err := e.channels[1].Send(large); err != nil || !bytes.Equal(must(receive(t, conn, 1))(t)[0].Data, large) {
		t.Errorf("a large message did not arrive: %v", err)
	}
	_ = e.channels[5].Close()
	if _, err := receive(t, conn, 1); err == nil {
		t.Error("the connection outlived one of its channels")
	}
}

func TestAJoinBurstIsPacedForGodotsBuffer(t *testing.T) {
	const count, size, stall, buffer = 600, 195, 500 * time.Millisecond, 64 << 10
	e, conn := joinAsExport(t)
	message := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, size) }
	var asked []time.Time
	for len(asked) < count {
		now := time.Now()
		if err := conn.Send(world.Message{Data: message(len(asked))}); errors.Is(err, adapters.ErrFull) {
			conn.Flush()
			select {
			case <-conn.Ready():
			case <-patient(t).Done():
				t.Fatal("a refused send was never worth retrying")
			}
		} else if asked = append(asked, now); err != nil {
			t.Fatal(err)
		} else if tooMany := len(asked) - 1 - buffer/(size+5); tooMany >= 0 && time.Since(asked[tooMany]) < stall {
			t.Fatalf("more than the buffer holds was taken in %v", time.Since(asked[tooMany]))
		}
	}
	conn.Flush()
	for i := range count {
		e.expect(t, 1, message(i))
	}
}

func TestGodotSignallingSaysWhatIsWrong(t *testing.T) {
	listener := listen(t, godotOptions)
	for reason, request := range map[string]map[string]any{
		"peer id 1 is":          {"version": 1, "id": 1, "channels": []int{2, 0}},
		"peer id 2147483648 is": {"version": 1, "id": int64(1) << 31, "channels": []int{2, 0}},
		"which are [2 0]":       {"version": 1, "id": 2, "channels": []int{2}},
		"not 2":                 {"version": 2},
		"offer is unusable":     {"version": 1, "id": 2, "channels": []int{2, 0}, "sdp": "hello"},
	} {
		if status, body := postGodot(t, listener, request); status != http.StatusBadRequest || !strings.Contains(string(body), reason) {
			t.Errorf("%v: %d %s", request, status, body)
		}
	}
	if status, _ := postGodot(t, listen(t, webrtc.Options{}), nil); status != http.StatusNotFound {
		t.Errorf("a listener without the option answers %d", status)
	}
}
