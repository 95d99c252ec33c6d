package admin

import (
	"context"
	"flag"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"snaprelay/adapters/enet"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

var screenshot = flag.String("screenshot", "", "the `file` for the README's picture of the dashboard")

// awaitText waits until an element is visible, and its text matches a JavaScript pattern.
func awaitText(page *headless.Page, selector, pattern string) {
	page.Wait(fmt.Sprintf(`[document.querySelector(%q)].some((e) => e?.checkVisibility() && /%s/.test(e.innerText))`, selector, pattern))
}

const coloursIn = `(selector) => {
	const canvas = document.querySelector(selector);
	return new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
}`

func TestDashboardFollowsAndControlsAGame(t *testing.T) {
	r := newRig(t, tessera+locked+"policy: {radius: 6m}")
	page := headless.Chromium.Open(t, r.url)
	awaitText(page, "#login", "needs its admin token")
	page.Do(chromedp.SendKeys("#token", "not the token\r"))
	awaitText(page, "#login-error", "did not accept")
	page.Keep("wrong-token")
	page.Do(chromedp.SendKeys("#token", token+"\r"))
	awaitText(page, "#no-players", "Nobody is connected.*"+r.relay.Addrs()[0].String())
	page.Keep("empty")

	r.startGame(80, 2)
	_, second := r.join(), r.join()
	awaitText(page, "#saving", `^[1-9]\d%$`)
	awaitText(page, "#player-about", "82 objects")
	awaitText(page, "#costly tbody", `Player \(own\)\s+\d+\s+[\d.]+ k?B\/s`)
	awaitText(page, "#legend", "1 mm")
	if colours := headless.Call[int](page, coloursIn, "#map"); colours < 100 {
		t.Errorf("the map has only %d colours", colours)
	}
	page.Do(chromedp.Click("#by-age"), chromedp.Click(`#players tr[data-key="2"]`))
	awaitText(page, "#legend", "not waiting")
	awaitText(page, "#player-name", "Player 2")

	page.Do(chromedp.SendKeys("#rate", "12kB/s\r"))
	// On a busy machine the link may seem to carry less still.
	awaitText(page, `#players tr[data-key="2"] .limit`, `^12 kB\/s\s*operator$|link$`)
	awaitText(page, "#player-limit", "12 kB.s, set by an operator")
	page.Do(chromedp.Click("#clear-rate[aria-disabled=false]"))
	awaitText(page, "#player-limit", "^None$|found to carry$")
	page.Do(chromedp.SendKeys("#rate", "64\r"))
	awaitText(page, "#outcome.error", "needs a unit")

	page.Do(chromedp.Click("#kick"))
	awaitText(page, "#confirm", "Kick player 2")
	page.Keep("kick")
	page.Do(chromedp.Click("#confirm-yes"))
	r.awaitEnd(second)
	awaitText(page, "#no-detail", "Player 2 has gone: kicked")

	r.must(r.admin.Close())
	awaitText(page, "#banner", "not answering")
	page.Keep("disconnected")
	over, end := context.WithCancel(t.Context())
	end()
	r.relay.Drain(over)
	r.openAdmin(r.admin.Addr().String())
	awaitText(page, "#state", "Draining")

	for _, resource := range headless.Call[[]string](page, `() => performance.getEntriesByType("resource").map((entry) => entry.name)`) {
		if !strings.HasPrefix(resource, r.url+"/") {
			t.Errorf("the page asked for %s", resource)
		}
	}
}

func TestDashboardWithoutAToken(t *testing.T) {
	r := newRig(t, "version: 1")
	r.startGame(20, 1)
	r.join()
	page := headless.Chromium.Open(t, r.url)
	awaitText(page, "#about", "pass-through")
	// Both links carry the same messages, so neither way may show the headers as a loss or a gain.
	awaitText(page, "#saving", `^\d%( more)?$`)
	awaitText(page, "#up-saving", `^1?\d%( more)?$`)
	awaitText(page, "#player-limit", "^None$")
	awaitText(page, "#no-world", "through unread")
	awaitText(page, "#rate-out", `^[1-9].*B\/s`)
	page.Keep("pass-through")

	// Another site's page sends what a browser lets it, and waits for the answers that it cannot read.
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }))
	defer site.Close()
	defer site.CloseClientConnections()
	page.Do(chromedp.Navigate(site.URL))
	outcomes := headless.Call[[]string](page, `async (url) => (await Promise.allSettled([
		fetch(url + "/api/players"), fetch(url + "/api/players/1/kick", {method: "POST", mode: "no-cors"}),
	])).map((outcome) => outcome.status)`, r.url)
	if outcomes[0] != "rejected" {
		t.Error("another site's page read the players")
	}
	before := r.relay.Stats().Lifetime.Bytes.FromHost
	eventually(t, "the player has played on", func() bool { return r.relay.Stats().Lifetime.Bytes.FromHost > before+5000 })
}

func TestDashboardShowsAnOddWorldAsItIs(t *testing.T) {
	const prefab = "<img src=x>&amp;"
	r := newRig(t, tessera)
	r.join()
	host := must(r.host.Accept(t.Context()))
	defer host.Close(t.Context(), 0)
	page := headless.Chromium.Open(t, r.url)
	awaitText(page, "#no-world", "has not sent")

	r.must(host.Send(world.Message{Data: tesserawire.Welcome{Client: 1}.Append(nil)}))
	const crate, lost = 1 << 20, 1<<20 + 1
	for _, id := range []uint32{crate, lost} {
		r.must(host.Send(world.Message{Data: tesserawire.Spawn{ID: id, Prefab: prefab, Pose: world.Pose{Rotation: world.Identity}}.Append(nil)}))
	}
	var tick uint32
	eventually(t, "the prefab's name is shown as text", func() bool {
		tick += 3
		snapshot := tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, tesserawire.Header{Tick: tick, Interval: 3}, 2)
		for id, x := range map[uint32]float32{crate: float32(tick % 7), lost: float32(math.NaN())} {
			body := tesserawire.Body{Pose: world.Pose{Position: world.Vec3{x, 0, 1}, Rotation: world.Identity}}
			snapshot = tesserawire.AppendBody(tesserawire.AppendID(snapshot, id), tesserawire.Full, &body, false)
		}
		r.must(host.Send(world.Message{Data: snapshot, Channel: 1, Delivery: world.Sequenced}))
		host.Flush()
		return strings.Contains(headless.Call[string](page, `() => document.querySelector("#costly").innerText`), prefab)
	})
	awaitText(page, "#player-about", "2 objects")
}

// TestScreenshot makes docs/img/dashboard.png:
//
//	go test ./integration/admin -run Screenshot -screenshot $PWD/docs/img/dashboard.png
func TestScreenshot(t *testing.T) {
	if *screenshot == "" {
		t.Skip("runs only with -screenshot FILE")
	}
	const players = 7
	r := newRig(t, tessera+"shaping: {rate: 64kB/s}\npolicy: {radius: 14m}\nlimits: {players: 7}")
	page := headless.Chromium.Open(t, r.url)
	page.Do(chromedp.EmulateViewport(1520, 1235))
	r.startGame(1200, 24)
	for i := range players {
		link := netem.Link{Delay: time.Duration(8+i*17%45) * time.Millisecond}
		proxy := must(netem.NewProxy(r.relay.Addrs()[0], link, link, 1))
		t.Cleanup(func() { proxy.Close() })
		r.play(proxy.Addr())
	}
	r.expect(`PUT /api/players/1/rate {"rate": "24kB/s"}`, http.StatusNoContent, "")
	r.knock(enet.Options{})
	r.expect("POST /api/players/4/kick", http.StatusAccepted, "")
	time.Sleep(26 * time.Second) // to fill the chart
	page.Do(chromedp.Click("#costly tbody tr:nth-child(2)"), chromedp.Click("h1"))
	r.must(os.WriteFile(*screenshot, page.Screenshot(), 0o644))
}
