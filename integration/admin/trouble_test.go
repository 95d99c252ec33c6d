package admin

import (
	"context"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
	"snaprelay/policy"
)

// knock tries to join the first listener, long enough for ENet to repeat its request.
func (r *rig) knock(options enet.Options) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 700*time.Millisecond)
	defer cancel()
	if conn, err := enet.Dialer(r.relay.Addrs()[0].String(), options)(ctx, adapters.Hello{Channels: 2}); err == nil {
		conn.Close(ctx, 0)
	}
}

// It uses the keyboard alone.
func TestDashboardShowsTrouble(t *testing.T) {
	t.Parallel()
	var way *netem.Proxy
	r := newRigVia(t, tessera+"upstream: {timeout: 5m}\nshaping: {rate: 5MB/s}\nlimits: {players: 3, close_timeout: 200ms}", func(host netip.AddrPort) netip.AddrPort {
		way = must(netem.NewProxy(host, netem.Link{}, netem.Link{}, 1))
		t.Cleanup(func() { way.Close() })
		return way.Addr()
	})
	page := headless.Chromium.Open(t, r.url)
	awaitText(page, "#host-state", "Not tried yet")
	awaitText(page, "#state", "Idle")
	r.startGame(60, 3)
	r.join()
	kicked, quitter := r.join(), r.dial(r.relay.Addrs()[0], enet.Options{})
	awaitText(page, "#host", `Answering\s+Last answer\s+just now\s+Failed joins\s+0\s+Players\s+3`)
	awaitText(page, "#player-limit", "5 MB.s, from the config")
	eventually(t, "one is refused", func() bool { r.knock(enet.Options{}); return r.scrape()[`refusals_total{reason="full"}`] > 0 })
	awaitText(page, "#refused", `The relay is full\s+limits\.players\s+last from 127`)

	awaitText(page, "#costly tbody", `own`)
	page.ExpectTabReachesEveryControl()
	page.TabTo("#map")
	page.Press(kb.ArrowLeft)
	awaitText(page, "#object-name", `^Player, id \d+$`)
	headless.Call[any](page, `() => { window.own = document.querySelector("#object-name").innerText }`)
	page.Press(kb.ArrowLeft + kb.ArrowUp + kb.ArrowUp)
	if headless.Call[bool](page, `() => document.querySelector("#object-name").innerText === own`) {
		page.Press(kb.ArrowRight + kb.ArrowDown) // the player stands in a corner
	}
	page.Wait(`document.querySelector("#object-name").innerText !== own`)
	page.TabTo("#costly tr:last-child button")
	headless.Call[any](page, `() => { window.held = document.activeElement }`)

	release := make(chan struct{})
	go func() { _ = r.relay.Player(1).ChangeOverride(t.Context(), 0, func(*policy.Override) { <-release }) }()
	func() {
		defer close(release)
		awaitText(page, "#banner", "stuck on player 1")
		page.Wait(`document.querySelector("#state").innerText === "Stuck" && document.querySelector("#world.stale") &&
			document.querySelector('#players tr.stale[data-key="1"]') && !document.querySelector('#players tr.stale[data-key="2"], main.stale')`)
		page.Keep("stuck")
	}()
	page.Wait(`document.querySelector("#state").innerText === "Live" && !document.querySelector(".stale")`)
	if !headless.Call[bool](page, `() => document.activeElement === held`) {
		t.Error("the table of objects lost the focus")
	}

	page.TabTo(`#players tr[data-key="2"] button`)
	page.Press(" ")
	awaitText(page, "#player-name", "Player 2")
	page.TabTo("#kick")
	page.Press(kb.Enter)
	page.TabTo("#confirm-yes")
	page.Press(kb.Enter)
	r.awaitEnd(kicked)
	awaitText(page, "#gone", `^Kicked\s+Player 2`)
	page.Wait(`document.activeElement.id === "detail"`)
	page.TabTo(`#players tr[data-key="1"] button`)
	page.Press(kb.Enter)

	way.Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	awaitText(page, "#host", `Not answering\s+Last answer\s+\d+ s ago[^]*stopped answering 2 connected players`)
	awaitText(page, "#state", "Host down")
	if up := r.scrape()["host_up"]; up != 0 || len(r.relay.Players()) != 2 {
		t.Errorf("host_up is %v, with %d players who have not timed out", up, len(r.relay.Players()))
	}
	quitter.Close(t.Context(), 0)
	awaitText(page, "#gone", `^The host stopped answering\s+Player 3`)
	newcomer, giveUp := context.WithCancel(t.Context())
	gaveUp := make(chan struct{})
	go func() {
		defer close(gaveUp)
		_, _ = enet.Dialer(r.relay.Addrs()[0].String(), enet.Options{})(newcomer, adapters.Hello{Channels: 2})
	}()
	awaitText(page, "#host-note", "keeping 1 new player waiting")
	giveUp()
	<-gaveUp
	awaitText(page, "#host", `Failed joins\s+1[^]*no answer`)
	awaitText(page, "#refused", `did not answer\s+upstream\.address`)
	page.ExpectFitsPhone("host-down")
	page.Keep("host-down")
	r.expect("GET /api/status", http.StatusOK, `"host":{"state":"down"`)

	way.Set(netem.Link{}, netem.Link{})
	awaitText(page, "#state", "Live")
	samples := r.scrape()
	for series, want := range map[string]float64{
		"host_up": 1, "host_failed_joins_total": 1, `leaves_total{reason="kicked"}`: 1, `leaves_total{reason="host_stopped_answering"}`: 1, `leaves_total{reason="left"}`: 0,
	} {
		if got, present := samples[series]; got != want || !present {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	if age := float64(time.Now().Unix()) - samples["host_last_answer_timestamp_seconds"]; age < -1 || age > patience.Seconds() {
		t.Errorf("the host's last answer is %v s old", age)
	}
}
