package browser

import (
	"testing"
	"time"

	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
)

const framesAndNative = `
limits: {message_bytes: 4MiB}
listen:
  - {transport: webrtc, address: '127.0.0.1:0', origins: '*', output: frames}
  - {transport: webrtc, address: '127.0.0.1:0', origins: '*'}`

func TestUndescribedGameArrivesUnchangedInFewerBytes(t *testing.T) {
	t.Parallel()
	needModule(t)
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), framesAndNative)
	page := openPlayer(t, headless.Chromium, relay)
	for _, c := range []struct {
		link  netem.Link
		share float64
	}{{distant, 0.98}, {lossy, 0.75}} {
		var up, down [2]uint64
		for i, address := range relay.Addrs() {
			path := joinOver(t, page, address, options{"channels": 3})
			host := listener.script(t)
			path.Set(c.link, c.link)
			upBefore, downBefore := path.Offered()
			exchange(t, page, host, 160, c.share)
			up[i], down[i] = path.Offered()
			up[i], down[i] = up[i]-upBefore, down[i]-downBefore
			succeed(t, page, "() => connection.close().then(() => '')")
		}
		t.Logf("at a loss of %v, frames and native took %v bytes toward the page and %v from it", c.link.Loss, down, up)
		if 2*down[0] > down[1] || 3*up[0] > 2*up[1] {
			t.Error("frames should take at most half of native's bytes toward the page, and two thirds from it")
		}
	}
}

func TestBundlesFitAPagesLife(t *testing.T) { headless.Each(t, bundlesFitAPagesLife) }

func bundlesFitAPagesLife(t *testing.T, b headless.Browser) {
	needModule(t)
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), framesAndNative)
	page := openPlayer(t, b, relay)
	succeed(t, page, "watchBrowser")
	join := func() (*netem.Proxy, scriptedHost) {
		return joinOver(t, page, relay.Addrs()[0], options{"channels": 3}), listener.script(t)
	}
	expectNoTimers := func() {
		t.Helper()
		time.Sleep(1500 * time.Millisecond) // the peer connection lingers
		before := headless.Call[int](page, "() => timers")
		time.Sleep(1500 * time.Millisecond)
		if set := headless.Call[int](page, "() => timers") - before; set > 0 {
			t.Errorf("%d timers were set after the end", set)
		}
	}

	t.Log("what one task sends has left as one packet before the next task")
	path, host := join()
	batch := traffic(1, 4)[0]
	const packetsOf = "async (messages) => { const before = packets; send(messages); await null; return packets - before; }"
	if packets := headless.Call[int](page, packetsOf, batch); packets != 1 {
		t.Errorf("%d messages left in %d packets", len(batch), packets)
	}
	got, _ := host.receive(len(batch))
	expectTraffic(t, "the host", got, batch, 1)

	t.Log("a listener may send")
	succeed(t, page, "() => { connection.addEventListener('message', ({ data }) => connection.send(data), { once: true }); return ''; }")
	host.send(batch[0])
	got, _ = host.receive(1)
	expectMessages(t, "the host", got, pageReceives(page, 1)...)

	t.Log("an upload leaves room for input")
	upload := message{noise(500_000), 0, "reliable"}
	const refusedBeside = `async (messages) => {
		let refused = 0;
		for (send(messages); connection.bufferedAmount > 10_000; await new Promise((resolve) => setTimeout(resolve, 25))) {
			if (!connection.send(new Uint8Array(20), { channel: 1, delivery: "sequenced" })) refused++;
		}
		return refused;
	}`
	if refused := headless.Call[int](page, refusedBeside, []message{upload}); refused > 0 {
		t.Errorf("%d inputs were refused", refused)
	}
	succeed(t, page, "send", batch[:1])
	for got = nil; len(onChannel(got, 0)) < 2; {
		more, _ := host.receive(1)
		got = append(got, more...)
	}
	expectMessages(t, "the host", onChannel(got, 0), upload, batch[0])

	t.Log("play goes on under loss with the timers of a hidden tab")
	path.Set(lossy, lossy)
	succeed(t, page, "() => { timerStep = 1000; return ''; }")
	exchange(t, page, host, 80, 0.7)
	succeed(t, page, "() => { timerStep = 0; return ''; }")

	t.Log("a close under loss delivers large messages and what waits behind them")
	last := []message{{make([]byte, 300_000), 0, "reliable"}, {noise(10), 0, "reliable"}, {noise(10_000), 0, "reliable"}}
	succeed(t, page, "(messages) => send(messages) || connection.close(7).then(() => '')", last)
	path.Set(distant, distant)
	got, ended := host.receive(1 << 10)
	expectMessages(t, "the host", onChannel(got, 0), last...)
	if end := pageEnding(page); ended.Data != 7 || end.Failed {
		t.Errorf("the host saw the end as %v, and the page as %+v", ended, end)
	}

	t.Log("on a dead link the buffer fills, the close gives up, and nothing goes on running")
	path, _ = join()
	path.Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	const fill = `() => {
		const noise = Uint8Array.from({ length: 1 << 20 }, () => Math.random() * 256);
		try { for (let i = 0; i < 20; i++) connection.send(noise); } catch (error) { return error.name; }
		return "it took everything";
	}`
	expectIn(t, headless.Call[string](page, fill), "QuotaExceededError")
	if buffered := headless.Call[int](page, "() => connection.bufferedAmount"); buffered < 6<<20 || buffered > 8<<20 {
		t.Errorf("%d bytes are buffered, want all but the last megabyte or so of 8 MiB", buffered)
	}
	succeed(t, page, "() => connection.close().then(() => '')")
	expectIn(t, pageEnding(page).Reason, "did not confirm the close")
	expectNoTimers()
	path.Set(distant, distant)
}
