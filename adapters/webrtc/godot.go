package webrtc

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// GodotPeer describes the WebRTCMultiplayerPeer of a Godot 4 web export.
type GodotPeer struct {
	// Channels is the list of modes that the game gives create_client: one for each transfer channel from 1 up.
	Channels []world.Delivery
	// BufferBytes is the export's receive buffer for each channel. Zero means the engine's 64 KiB.
	BufferBytes int
}

const (
	godotPath = "/godot"
	// godotChannels is what the engine's ENet client asks for.
	godotChannels = 255
	godotBuffer   = 64 << 10
	// godotEntry is what a message takes of that buffer beyond its bytes.
	godotEntry = 5
	// godotPacket is the largest message that browsers take.
	godotPacket = 256 << 10
	// godotStall is how long the page may go without polling, or wait for a resend, and lose nothing reliable.
	godotStall = 500 * time.Millisecond
)

// godotModes is the engine's TransferMode.
var godotModes = map[world.Delivery]int{world.Unsequenced: 0, world.Sequenced: 1, world.Reliable: 2}

func (p GodotPeer) complete() (*GodotPeer, error) {
	p.BufferBytes = cmp.Or(p.BufferBytes, godotBuffer)
	switch {
	case len(p.Channels) > godotChannels-2:
		return nil, fmt.Errorf("%d Godot channels are more than the %d that ENet has room for", len(p.Channels), godotChannels-2)
	case slices.ContainsFunc(p.Channels, func(d world.Delivery) bool { return d > world.Unsequenced }):
		return nil, fmt.Errorf("the Godot channels %v hold an unknown mode", p.Channels)
	case p.BufferBytes < 4<<10:
		return nil, fmt.Errorf("a Godot buffer of %d bytes is less than 4 KiB", p.BufferBytes)
	}
	return &p, nil
}

type godotRequest struct {
	Version  int    `json:"version"`
	SDP      string `json:"sdp"`
	ID       int64  `json:"id"`
	Channels []int  `json:"channels"`
}

// joinGodot takes the client's word for its id, as an ENet host does. The engine needs the id before it can make an offer.
func (l *listener) joinGodot(w http.ResponseWriter, r *http.Request) *refusal {
	var request godotRequest
	if refused := readOffer(w, r, &request, &request.Version); refused != nil {
		return refused
	}
	peer, modes := l.options.Godot, []int{}
	for _, delivery := range peer.Channels {
		modes = append(modes, godotModes[delivery])
	}
	switch {
	case request.ID < 2 || request.ID > math.MaxInt32:
		return &refusal{http.StatusBadRequest, fmt.Sprintf("peer id %d is outside 2 to %d", request.ID, math.MaxInt32)}
	case !slices.Equal(request.Channels, modes):
		return &refusal{http.StatusBadRequest, fmt.Sprintf("the client's channel modes differ from the relay's, which are %v", modes)}
	}
	// What leaves within godotStall leaves room in the buffer for one more message of ordinary size.
	buffer := float64(peer.BufferBytes)
	h, refused := l.admit(r, request.SDP, blueprint{
		hello: adapters.Hello{Data: uint32(request.ID), Channels: godotChannels}, dialect: peer.newDialect,
		largestIn: godotPacket, largestOut: min(godotPacket, peer.BufferBytes-godotEntry-1),
		allowance: allowance{burst: buffer / 4, rate: 0.7 * buffer / godotStall.Seconds(), entry: godotEntry},
	})
	if refused == nil {
		respond(w, connectResponse{SDP: h.answer})
	}
	return refused
}

// godot is the dialect of WebRTCMultiplayerPeer: each packet is one message as it is, and its
// data channel stands for its ENet channel and mode.
type godot struct {
	inferred
	layout     []dataChannel
	maxMessage int
}

// Where the engine's three channels are in the layout. Those of transfer channels 1 and up follow.
var godotDefault = [...]lane{world.Reliable: reliableLane, world.Unsequenced: unreliableLane, world.Sequenced: 2}

func (p *GodotPeer) newDialect(_, maxMessage int, prober *prober) dialect {
	layout := []dataChannel{{1, "reliable", world.Reliable}, {3, "unreliable", world.Unsequenced}, {2, "ordered", world.Sequenced}}
	for _, delivery := range p.Channels {
		id := len(layout) + 1
		layout = append(layout, dataChannel{uint16(id), strconv.Itoa(id), delivery})
	}
	return &godot{inferred: inferred{prober: prober}, layout: layout, maxMessage: maxMessage}
}

func (g *godot) dataChannels() []dataChannel { return g.layout }

func (*godot) overhead() world.Overhead {
	return world.Overhead{Datagram: datagramHeaders - chunkHeaders, Message: chunkHeaders, Piece: chunkHeaders, Payload: datagramPacket}
}

// pack keeps a message's mode even if that costs it its channel, which a client does not act on.
func (g *godot) pack(b *batch, m world.Message) {
	via := lane(m.Channel) + 1
	if m.Channel < 2 || int(via) >= len(g.layout) || g.layout[via].delivery != m.Delivery {
		via = godotDefault[m.Delivery]
	}
	to := g.layout[via].lane()
	b.add(to, -1, nil, m.Data)
	b.packets[to][len(b.packets[to])-1].via = via
	if g.packed[to] += uint64(len(m.Data)); to == reliableLane {
		g.await(true)
	}
}

func (g *godot) unpack(from lane, packet []byte, _ time.Time) (arrival, error) {
	if len(packet) > g.maxMessage {
		return arrival{}, errTooLarge
	}
	m := world.Message{Data: slices.Clone(packet), Delivery: g.layout[from].delivery, StaysUnreliable: true}
	if from != reliableLane {
		m.Channel = uint8(max(from-1, 1))
	}
	return arrival{messages: []world.Message{m}}, nil
}
