package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

func TestFramesCarryAWholeGameOverEveryTransport(t *testing.T) {
	t.Parallel()
	onFrameRoutes(t, func(t *testing.T, via route) { playStandIn(t, via, "", sim.HostOptions{}) })
}

func TestAStockClientOnAFramesPortIsTurnedAwayAndLoggedSparingly(t *testing.T) {
	t.Parallel()
	virtually(t, route{connect: true, frames: true}, func(t *testing.T, via route) {
		const clients = 20
		r := start(t, setup{game: "tessera", route: via})
		r.route.connect = false
		for range clients {
			conn, _ := r.connect(clean, adapters.Hello{Data: 1, Channels: 2})
			stock := newPeer(t, conn)
			stock.send(reliable([]byte("let me in")))
			stock.expectGoodbye(0)
		}
		if lines := r.log.Lines("refusing a player", "relay connect", "output: native"); len(lines) == 0 || len(lines) > clients/4 {
			t.Errorf("the log has %q", lines)
		}
		r.route.connect = true
		if p := r.join(clean); p.host.hello != twoChannels {
			t.Errorf("the first to reach the host came with %+v", p.host.hello)
		}
	})
}

func TestAnotherVersionIsRefusedAtBothEndsInWords(t *testing.T) {
	t.Parallel()
	r := start(t, setup{game: "tessera", route: framesOverENet})
	conn, err := dial(r.relay.Addrs()[0], r.client, adapters.Hello{Data: 0xD34C1A7E, Channels: 2})
	must(t, err)
	later := newPeer(t, conn)
	later.send(reliable([]byte("\x10" + `{"version":999}`)))
	later.awaitEnd()
	r.log.Await("refusing a player", "version 999", "upgrade the older one")
	if got := later.received(); len(got) != 1 || !strings.Contains(string(got[0].Data), "version 999") {
		t.Errorf("the player's end got %v", got)
	}
}

// gliding returns an object that a straight line predicts.
func gliding(id, tick uint32) wire.Record {
	return recordOf(id, wire.Full, wire.Body{Pose: poseAt(float32(id) + float32(tick)/60), Velocity: world.Vec3{1, 0, 0}})
}

func TestAdaptiveSyncSkipsUpdatesAndTheClientStillGetsEveryRound(t *testing.T) {
	t.Parallel()
	const objects, rounds = 40, 40
	sent := map[string]int{}
	for _, rule := range []string{"strategy: off", "strategy: [spin, linear], max_gap: 100ms", "strategy: linear, max_gap: 1s"} {
		virtually(t, framesOverENet, func(t *testing.T, via route) {
			m := start(t, setup{game: "tessera", route: via, config: "policy: {rules: [{match: {}, " + rule + "}]}"}).enter(clean)
			m.play(func(tick uint32) (records []wire.Record) {
				for id := range uint32(objects) {
					records = append(records, gliding(id+1, tick))
				}
				return records
			})
			m.awaitRounds(10)
			meter, from := m.link.meter(), m.tick.Load()
			m.awaitRounds(rounds + 1)
			sent[rule] = meter.read()
			updates := where(m.updates(objects), func(a arrival) bool { return a.header.Tick > from })
			for _, a := range updates {
				if d := a.record(objects).Body().Deviation(gliding(objects, a.header.Tick).Body().Pose); !d.Within(tolerance) {
					t.Fatalf("%s: off by %+v at tick %d", rule, d, a.header.Tick)
				}
			}
			if len(updates) < rounds {
				t.Errorf("%s: %d updates in %d rounds", rule, len(updates), rounds)
			}
		})
	}
	if off, short, long := sent["strategy: off"], sent["strategy: [spin, linear], max_gap: 100ms"], sent["strategy: linear, max_gap: 1s"]; off <= long || short <= long {
		t.Errorf("the bytes sent were %v", sent)
	}
}

// chat is a message of a game that the relay does not know, too short to compress well on its own.
func chat(n int) []byte {
	return fmt.Appendf(nil, `{"event":"inventory_changed","player":%d,"item":"medium_health_potion","quantity":%d,"reason":"picked up beside the north gate",`+
		`"position":{"x":%d,"y":0,"z":4},"visible_to":["owner","party","spectators"],"sound":"bottle_clink"}`, n*7919%1000, n%9, n)
}

func chatter(n int) (messages []world.Message) {
	for i := range n {
		messages = append(messages, reliable(chat(i)))
	}
	return messages
}

func withDictionary(t *testing.T, method string) string {
	path := filepath.Join(t.TempDir(), "chat.dict")
	dictionary := make([]byte, 128<<10) // the largest
	_, _ = rand.NewChaCha8([32]byte{}).Read(dictionary)
	copy(dictionary[len(dictionary)-1000:], chat(12345))
	must(t, os.WriteFile(path, dictionary, 0o600))
	return fmt.Sprintf("message_compression: %s\n    dictionary: %s", method, path)
}

func TestAnUnknownGameIsCompressedBothWaysWithADictionary(t *testing.T) {
	t.Parallel()
	onFrameRoutes(t, func(t *testing.T, via route) {
		for _, method := range []string{"zstd", "s2"} {
			p := start(t, setup{route: via, listener: withDictionary(t, method)}).join(clean)
			expectServed(p)
			messages := append(chatter(100), reliable(bytes.Repeat(chat(0), 400))) // 120 kB in all
			up, down := p.link.offered()
			p.host.send(messages...)
			p.client.send(messages...)
			for _, end := range []*peer{p.client, p.host} {
				end.expect(append(end.received()[:1:1], messages...)...)
			}
			if upNow, downNow := p.link.offered(); max(upNow-up, downNow-down) > 60_000 {
				t.Errorf("%s: %d bytes went up and %d down", method, upNow-up, downNow-down)
			}
		}
	})
}

func TestWhatCompressionSavesIsGivenBackToTheRate(t *testing.T) {
	t.Parallel()
	const rate = 10_000
	took := map[bool]time.Duration{}
	for compressed, listener := range map[bool]string{false: "message_compression: none", true: withDictionary(t, "zstd")} {
		virtually(t, framesOverENet, func(t *testing.T, via route) {
			p := start(t, setup{route: via, listener: listener, config: "shaping: {rate: 10kB/s}"}).join(clean)
			first, messages := reliable(chat(0)), chatter(200)
			p.host.send(first)
			p.client.expect(first)
			meter := p.link.meter()
			p.host.send(messages...)
			p.client.expect(append([]world.Message{first}, messages...)...)
			meter.expectWithin(t, rate)
			took[compressed] = time.Since(meter.since)
		})
	}
	if took[true] > took[false]/2 {
		t.Errorf("the messages took %v compressed, and %v as they are", took[true], took[false])
	}
}

func TestALargeUnreliableMessageIsLostWholeAndNeverResent(t *testing.T) {
	t.Parallel()
	virtually(t, framesOverENet, func(t *testing.T, via route) {
		const count = 100
		p := start(t, setup{route: via}).join(netem.Link{Delay: 20 * time.Millisecond})
		expectServed(p)
		p.link.become(netem.Link{Delay: 20 * time.Millisecond, Loss: 0.1})
		var sent []world.Message
		for n := range count {
			m := world.Message{Data: make([]byte, 5000), Channel: 1, Delivery: world.Sequenced, StaysUnreliable: true}
			_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(m.Data)
			sent = append(sent, m)
			p.host.send(m)
			time.Sleep(20 * time.Millisecond)
		}
		time.Sleep(5 * time.Second)
		got := p.client.receivedOn(1)
		if len(got) < count/3 || len(got) == count {
			t.Errorf("%d of %d messages arrived", len(got), count)
		}
		expectSame(t, got, where(sent, func(m world.Message) bool {
			return slices.ContainsFunc(got, func(g world.Message) bool { return same(g, m) })
		}))
	})
}
