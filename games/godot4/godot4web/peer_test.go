package godot4web

import (
	"math/rand/v2"
	"strings"
	"testing"

	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

const goodRequest = `{"version":1,"sdp":"offer","id":77,"channels":[2,0]}`

func TestABadPeerIsExplained(t *testing.T) {
	for want, bad := range map[string]struct {
		channels []world.Delivery
		buffer   int
	}{
		"254 Godot channels": {channels: make([]world.Delivery, 254)},
		"unknown mode":       {channels: []world.Delivery{9}},
		"less than 4 KiB":    {buffer: 4095},
	} {
		if _, err := Peer(bad.channels, bad.buffer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// checkJoin holds for any request: it is refused, or admitted under an id that the engine allows.
func checkJoin(t *testing.T, request []byte) {
	d, err := Peer([]world.Delivery{world.Reliable, world.Unsequenced}, 0)
	if err != nil {
		t.Fatal(err)
	}
	var id int32
	reply, refused := d.Visit(func(_ string, p dialect.Plan) (*dialect.Handshake, *dialect.Refusal) {
		id = int32(p.Wrap(nil, 1).Hello().Data)
		return new(dialect.Handshake), nil
	})(request)
	if admitted := id >= 2; admitted != (refused == nil) || admitted != (reply != nil) || string(request) == goodRequest && id != 77 {
		t.Fatalf("%q: id %d, reply %v, refusal %v", request, id, reply, refused)
	}
}

func TestSignallingTakesDamagedRequests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		request := []byte(goodRequest)
		request[random.IntN(len(request))] = byte(random.IntN(128))
		checkJoin(t, request)
	}
}

func FuzzSignalling(f *testing.F) {
	f.Add([]byte(goodRequest))
	f.Fuzz(checkJoin)
}
