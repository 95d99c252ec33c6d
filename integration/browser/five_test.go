package browser

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/gnspeer"
	"snaprelay/internal/lab/headless"
)

// What the test asks of testdata/cgame/host.c, and what that makes of it.
const (
	crates, crowd, sparks, playSeconds = 60, 5, 4, 3
	lastMove                           = 30 * playSeconds
)

// cRecord is the C game's struct record.
type cRecord struct {
	ID                uint32
	Position          [3]float32
	Rotation          [4]float32
	Health, Animation uint16
}

// atRest reports whether an object is where testdata/cgame/world.h leaves it, by the C client's own tolerance.
func (r cRecord) atRest() bool {
	id, tick := r.ID, uint32(lastMove)
	if id%4 == 0 {
		tick = 0
	}
	angle := float64(id) + (0.3+0.1*float64(id%7))*float64(tick)/30
	var distance, dot float64
	for i, want := range []float64{float64(id%32*6) + 2*math.Cos(angle), 1, float64(id/32%32*6) + 2*math.Sin(angle)} {
		distance = math.Hypot(distance, float64(r.Position[i])-want)
	}
	for i, want := range []float64{0.6 * math.Sin(angle/2), 0.8 * math.Sin(angle/2), 0, math.Cos(angle / 2)} {
		dot += float64(r.Rotation[i]) * want
	}
	return distance <= 0.0015 && math.Abs(dot) >= math.Cos(0.011/2) && uint32(r.Health) == 100-(tick+id)/50%100 && uint32(r.Animation) == id%3
}

// outcome is what a player of the C game ends with. The C client prints the first three, once all its objects are at rest.
type outcome struct{ Spawns, Despawns, Events, AtRest int }

// outcomeOf plays the C client on all that a player has received.
func outcomeOf(messages [][]byte) (o outcome) {
	const spawn, despawn, event, snapshot = 2, 3, 4, 5
	alive, ticks, states := map[uint32]bool{}, map[uint32]uint32{}, map[uint32]cRecord{}
	for _, m := range messages {
		switch number := binary.LittleEndian.Uint32(m[4:]); {
		case m[0] == spawn:
			o.Spawns, alive[number] = o.Spawns+1, true
		case m[0] == despawn:
			o.Despawns, alive[number] = o.Despawns+1, false
		case m[0] == event && int(number) == o.Events+1:
			o.Events++
		case m[0] == snapshot:
			records := make([]cRecord, binary.LittleEndian.Uint16(m[2:]))
			must(binary.Decode(m[12:], binary.LittleEndian, records))
			for _, r := range records {
				if alive[r.ID] && number >= ticks[r.ID] {
					ticks[r.ID], states[r.ID] = number, r
				}
			}
		}
	}
	for id, r := range states {
		if alive[id] && r.atRest() {
			o.AtRest++
		}
	}
	return o
}

// startRelayGNS runs the C game's example config in relay-gns, and returns the addresses of its listeners.
func startRelayGNS(t *testing.T, hostPort string, listeners ...string) (addresses []netip.AddrPort) {
	game, _, _ := strings.Cut(string(must(os.ReadFile("../../conf/layout-cgame.yaml"))), "upstream:")
	config := filepath.Join(t.TempDir(), "relay.yaml")
	text := fmt.Sprintf("%supstream: {address: '127.0.0.1:%s'}\nlisten:\n", game, hostPort)
	for _, l := range listeners {
		text += fmt.Sprintf("  - {address: '127.0.0.1:0', %s}\n", l)
	}
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	words := append(gnspeer.Command(t, program.Go(t, "cmd/relay", "gns")), "run", "--config", config)
	relay := program.Start(t, words[0], words[1:]...)
	for _, phrase := range []string{`"transport":"enet"`, `"transport":"gns"`, `"transport":"webrtc","output":"native"`, `"transport":"webrtc","output":"frames"`} {
		var line struct{ Address netip.AddrPort }
		relay.Read(phrase, &line)
		addresses = append(addresses, line.Address)
	}
	return addresses
}

func TestOneStockHostServesFiveKindsOfPlayer(t *testing.T) {
	t.Parallel()
	needModule(t)
	gnspeer.Require(t)
	host := program.Start(t, program.C(t, "../../testdata/cgame/host.c"), "0", fmt.Sprint(crates), fmt.Sprint(crowd), fmt.Sprint(playSeconds))
	addresses := startRelayGNS(t, strings.TrimSpace(host.Await()),
		"transport: enet", "transport: gns", "transport: webrtc, origins: '*'", "transport: webrtc, origins: '*', output: frames")
	overENet, overGNS, native, frames := addresses[0], addresses[1], addresses[2], addresses[3]

	received := map[string]func() [][]byte{}
	for _, c := range []struct {
		browser   headless.Browser
		listener  netip.AddrPort
		transport string
	}{{headless.Chromium, native, "webrtc"}, {headless.Firefox, frames, "webrtc"}, {headless.Chromium, frames, "websocket"}} {
		page, url, o := openSite(t, c.browser, "player.html"), fmt.Sprintf("http://%s/", c.listener), options{"channels": 2}
		headless.Call[bool](page, "load", url)
		if c.transport == "websocket" {
			blockUDP(t, page, c.listener)
			o["transport"] = "auto"
		}
		succeed(t, page, "join", url, o)
		expectTransport(t, page, c.transport)
		var all [][]byte
		received[c.browser.Name+" on "+c.transport] = func() [][]byte {
			for _, m := range pageReceives(page, 0) {
				all = append(all, m.Data)
			}
			return all
		}
	}
	valve := gnspeer.Join(t, overGNS)
	received["GameNetworkingSockets"] = func() (all [][]byte) {
		for _, m := range valve.Messages() {
			all = append(all, m.Data)
		}
		return all
	}
	stock := program.Start(t, program.C(t, "../../testdata/cgame/client.c"), fmt.Sprint(overENet.Port()))

	const objects = crowd + crates + sparks
	want, got := outcome{objects + lastMove/10, lastMove / 10, lastMove / 5, objects}, outcome{AtRest: objects}
	if stock.Read(`"player"`, &got); got != want {
		t.Errorf("ENet ended with %+v, want %+v", got, want)
	}
	deadline := time.Now().Add(patience)
	for name, messages := range received {
		for got = outcomeOf(messages()); got != want && time.Now().Before(deadline); got = outcomeOf(messages()) {
			time.Sleep(50 * time.Millisecond)
		}
		if got != want {
			t.Errorf("%s ended with %+v, want %+v", name, got, want)
		}
	}
}
