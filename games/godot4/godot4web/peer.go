// Package godot4web lets the WebRTCMultiplayerPeer of a Godot 4 web export join a WebRTC listener.
package godot4web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

const (
	signallingVersion = 1
	// enetChannels is what the engine's ENet client asks for.
	enetChannels  = 255
	defaultBuffer = 64 << 10
	// bufferEntry is what a message takes of the receive buffer beyond its bytes.
	bufferEntry = 5
	// largestPacket is the largest message that browsers take.
	largestPacket = 256 << 10
	// longestStall is how long the page may go without polling, or wait for a resend, and lose nothing reliable.
	longestStall = 500 * time.Millisecond
)

// transferModes is the engine's TransferMode.
var transferModes = map[world.Delivery]int{world.Unsequenced: 0, world.Sequenced: 1, world.Reliable: 2}

// Peer returns the dialect of an export, at /godot. Its channels are the modes that the game gives create_client: one for
// each transfer channel from 1 up. bufferBytes is its receive buffer for each channel. Zero means the engine's 64 KiB.
func Peer(channels []world.Delivery, bufferBytes int) (dialect.Dialect, error) {
	p, err := newPeer(channels, cmp.Or(bufferBytes, defaultBuffer))
	if err != nil {
		return dialect.Dialect{}, err
	}
	return dialect.Dialect{Path: "/godot", Visit: func(admit dialect.Admit) dialect.Signaller {
		return func(request []byte) (any, *dialect.Refusal) { return p.join(request, admit) }
	}}, nil
}

// peer is what all players of one export have in common.
type peer struct {
	layout []dialect.Channel
	modes  []int // of the transfer channels from 1 up
	buffer int
}

func newPeer(channels []world.Delivery, buffer int) (*peer, error) {
	switch {
	case len(channels) > enetChannels-2:
		return nil, fmt.Errorf("%d Godot channels are more than the %d that ENet has room for", len(channels), enetChannels-2)
	case slices.ContainsFunc(channels, func(d world.Delivery) bool { return d > world.Unsequenced }):
		return nil, fmt.Errorf("the Godot channels %v hold an unknown mode", channels)
	case buffer < 4<<10:
		return nil, fmt.Errorf("a Godot buffer of %d bytes is less than 4 KiB", buffer)
	}
	p := &peer{buffer: buffer, layout: []dialect.Channel{
		{ID: 1, Label: "reliable", Delivery: world.Reliable},
		{ID: 3, Label: "unreliable", Delivery: world.Unsequenced},
		{ID: 2, Label: "ordered", Delivery: world.Sequenced},
	}}
	for _, delivery := range channels {
		id := len(p.layout) + 1
		p.layout = append(p.layout, dialect.Channel{ID: uint16(id), Label: strconv.Itoa(id), Delivery: delivery})
		p.modes = append(p.modes, transferModes[delivery])
	}
	return p, nil
}

// join takes the client's word for its id, as an ENet host does. The engine needs the id before it can make an offer.
func (p *peer) join(body []byte, admit dialect.Admit) (any, *dialect.Refusal) {
	var request struct {
		Version  int    `json:"version"`
		SDP      string `json:"sdp"`
		ID       int64  `json:"id"`
		Channels []int  `json:"channels"`
	}
	switch err := json.Unmarshal(body, &request); {
	case err != nil:
		return nil, badRequest("the request is not the JSON of an offer: %.200s", err)
	case request.Version != signallingVersion:
		return nil, badRequest("this relay speaks version %d of the protocol, not %d", signallingVersion, request.Version)
	case request.ID < 2 || request.ID > math.MaxInt32:
		return nil, badRequest("peer id %d is outside 2 to %d", request.ID, math.MaxInt32)
	case !slices.Equal(request.Channels, p.modes):
		return nil, badRequest("the client's channel modes differ from the relay's, which are %v", p.modes)
	}
	h, refused := admit(request.SDP, p.plan(uint32(request.ID)))
	if refused != nil {
		return nil, refused
	}
	return map[string]string{"sdp": h.Answer}, nil
}

func badRequest(format string, args ...any) *dialect.Refusal {
	return &dialect.Refusal{Status: http.StatusBadRequest, Reason: fmt.Sprintf(format, args...)}
}

func (p *peer) plan(id uint32) dialect.Plan {
	buffer := float64(p.buffer)
	return dialect.Plan{
		Channels: p.layout, LargestPacket: largestPacket,
		// What leaves within longestStall leaves room in the buffer for one more message of ordinary size.
		Pace: dialect.Pace{Burst: buffer / 4, Rate: 0.7 * buffer / longestStall.Seconds(), Entry: bufferEntry},
		Wrap: func(packets dialect.Conn, limit int) adapters.Conn {
			return &conn{Conn: packets, peer: p, id: id, limit: limit}
		},
	}
}
