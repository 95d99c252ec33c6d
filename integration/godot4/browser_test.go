package godot4

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/headless"
	"snaprelay/world"
)

// pageConn gives the stand-in client a page's data channels. It has only the methods that the client calls.
type pageConn struct {
	adapters.Conn
	page   *headless.Page
	outbox [][]byte
}

func (p *pageConn) Send(m world.Message) error {
	p.outbox = append(p.outbox, m.Data)
	return nil
}

func (*pageConn) Flush() {}

func (p *pageConn) Receive(into []world.Message) ([]world.Message, error) {
	type packet struct {
		Stream int
		Data   []byte
	}
	for _, in := range headless.Call[[]packet](p.page, "exchange", p.outbox) {
		switch in.Stream {
		case 1:
			into = append(into, world.Message{Data: in.Data})
		case 3:
			into = append(into, world.Message{Data: in.Data, Channel: 1, Delivery: world.Unsequenced})
		default:
			return nil, fmt.Errorf("a message on stream %d", in.Stream)
		}
	}
	p.outbox = nil
	return into, nil
}

func TestAWebExportJoinsAnENetHost(t *testing.T) {
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	t.Cleanup(site.Close)
	r, port := startRelay(t, fmt.Sprintf("game: godot4\nlisten: [{transport: webrtc, address: %q, origins: %q, godot_peer: {channels: [reliable]}}]",
		anyPort, site.URL))
	page := headless.Chromium.Open(t, site.URL+"/export.html")
	headless.Call[bool](page, "join", fmt.Sprint("http://", r.Addrs()[0]), playerID)
	h, player := startHost(t, port), newClient(t, &pageConn{page: page})
	player.inOrder = true
	for ctx := patient(t); !h.stopped.Load() || len(player.reliable) < len(h.reliable) || player.wrong(boxes-1, 0) != ""; player.poll() {
		if time.Sleep(pollPeriod); ctx.Err() != nil {
			t.Fatalf("gave up with %d reliable messages; %s", len(player.reliable), player.wrong(boxes-1, 0))
		}
	}
	if !slices.EqualFunc(player.reliable, h.reliable, bytes.Equal) {
		t.Error("the reliable messages differ from the host's")
	}
}
