package admin

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"snaprelay/adapters/enet"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/headless"
	"snaprelay/world"
)

func words(data []byte, values ...uint32) []byte {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

// Each game's host moves the objects 4001 to 4003.
var ids = []uint32{4001, 4002, 4003}

var scripts = []struct {
	config, name string
	state        func(tick uint32, x float32) []byte
}{
	{tessera, `Odd "crate": \{1\}`, func(tick uint32, x float32) []byte {
		data := tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, tesserawire.Header{Tick: 3 * tick, Interval: 3}, len(ids))
		for _, id := range ids {
			body := tesserawire.Body{Pose: world.Pose{Position: world.Vec3{x, 0, 1}, Rotation: world.Identity}}
			data = tesserawire.AppendBody(tesserawire.AppendID(data, id), tesserawire.Full, &body, false)
		}
		return data
	}},
	{"game: {name: layout, layout: {client: {omission: true}, snapshot: {forget_after: 1s, channel: 1, header: " +
		"[{name: type, type: u8, equals: 5}], record: [{name: id, type: u32, role: id}, {name: at, type: f32, count: 3, role: position}]}}}\n", "Object", func(_ uint32, x float32) []byte {
		data := []byte{5}
		for _, id := range ids {
			data = words(data, id, math.Float32bits(x), 0, 0)
		}
		return data
	}},
	{"game: {name: godot4, poses: [{position: 0}]}\n", "Server object", func(tick uint32, x float32) []byte {
		const sync, byPath, vector3 = 6, 1 << 31, 9
		data := []byte{sync, byte(tick), byte(tick >> 8)}
		for _, id := range ids {
			data = words(data, byPath|id, 16, vector3, math.Float32bits(x), 0, 0)
		}
		return data
	}},
	{`game: {name: godot3, state: [{node: World, split: true, call: "snapshot([[id, position], ...])"}]}` + "\n", "World", func(_ uint32, x float32) []byte {
		const integer, vector3, array = 2, 7, 19
		call := words(append([]byte("snapshot\x00"), 1), array, uint32(len(ids)))
		for _, id := range ids {
			call = words(call, array, 2, integer, id, vector3, math.Float32bits(x), 0, 0)
		}
		const fromServer, toAll, pathFollows = 1, 0, 1 << 31
		return slices.Concat(words(append(words(nil, fromServer, toAll), 0), pathFollows|uint32(5+len(call))), call, []byte("World\x00"))
	}},
}

func TestDashboardNamesObjectsAsRulesDoAndCountsHonestly(t *testing.T) {
	t.Parallel()
	page := headless.Chromium.Open(t, "about:blank")
	for _, script := range scripts {
		r := newRig(t, script.config)
		player := r.dial(r.relay.Addrs()[0], enet.Options{})
		host := must(r.host.Accept(t.Context()))
		if script.config == tessera {
			r.must(host.Send(world.Message{Data: tesserawire.Welcome{Client: 1}.Append(nil)}))
			for _, id := range ids {
				r.must(host.Send(world.Message{Data: tesserawire.Spawn{ID: id, Prefab: `Odd "crate": {1}`, Pose: world.Pose{Rotation: world.Identity}}.Append(nil)}))
			}
		}
		playing := make(chan struct{})
		go func() {
			defer host.Close(t.Context(), 0)
			defer player.Close(t.Context(), 0)
			for tick, ticks := uint32(1), time.Tick(50*time.Millisecond); t.Context().Err() == nil; tick++ {
				_ = host.Send(world.Message{Data: script.state(tick, float32(tick%7)), Channel: 1, Delivery: world.Sequenced})
				host.Flush()
				_, _ = player.Receive(nil)
				select {
				case <-ticks:
				case <-playing:
					return
				}
			}
		}()

		page.Do(chromedp.Navigate(r.url))
		awaitText(page, "#player-about", "3 objects")
		page.Do(chromedp.SendKeys("#find", "4002"))
		awaitText(page, "#costly tbody", `^`+script.name+`\s+4002\s[^]*1$`)
		page.Press(kb.Tab + kb.Enter)
		awaitText(page, "#object-name", `^`+script.name+`, id 4002$`)
		match := headless.Call[string](page, `() => document.querySelector("#object-rule").innerText`)
		r.write(fmt.Sprintf("%spolicy: {rules: [{%s, priority: 7}]}", script.config, match))
		r.expect("POST /api/reload", http.StatusOK, "")
		awaitText(page, "#object-state", "priority 7$")
		for _, o := range must(r.relay.Player(1).World(t.Context())).Objects {
			if (o.Priority == 7) != (o.Traits.ID == 4002) {
				t.Errorf("with %s, %+v has priority %v", match, o.Traits, o.Priority)
			}
		}
		if samples := r.scrape(); samples[stage("after_policy")] > samples[stage("from_host")] || samples[stage("after_policy")] == 0 {
			t.Errorf("%s%v bytes after the policy, of %v", script.config, samples[stage("after_policy")], samples[stage("from_host")])
		}
		close(playing)
	}
	showsALossAsALoss(t, page)
}

func showsALossAsALoss(t *testing.T, page *headless.Page) {
	// A checksum, which the host's link lacks, lengthens every small datagram in both directions.
	r := newRig(t, "listen: [{checksum: true}]")
	page.Do(chromedp.Navigate(r.url))
	player := r.dial(r.relay.Addrs()[0], enet.Options{Checksum: true})
	defer player.Close(t.Context(), 0)
	host := must(r.host.Accept(t.Context()))
	defer host.Close(t.Context(), 0)
	eventually(t, "both ways show a loss", func() bool {
		small := world.Message{Data: []byte{1}, Delivery: world.Unsequenced}
		r.must(player.Send(small))
		r.must(host.Send(small))
		player.Flush()
		host.Flush()
		return headless.Call[bool](page, `() => ["#saving", "#up-saving", "#player-down", "#player-up"].every((selector) =>
			/^\d+% more$/.test(document.querySelector(selector + ".loss")?.innerText))`)
	})
}
