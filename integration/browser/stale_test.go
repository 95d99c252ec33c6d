//go:build unix

package browser

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/headless"
)

// timeUntil counts in beats of the page's own timer, which a busy machine skips, so that load cannot lengthen it.
const timeUntil = `(selector) => new Promise((done) => {
	let ms = 0;
	const beat = setInterval(() => {
		if ((ms += 50) < 20_000 && !document.querySelector(selector)) return;
		clearInterval(beat);
		done(ms);
	}, 50);
})`

func TestEveryPageLooksStaleSoonAfterItsProgramHangsOrDies(t *testing.T) {
	t.Parallel()
	needModule(t)
	page, relay := headless.Chromium.Open(t, "about:blank"), program.Go(t, "cmd/relay")
	config := filepath.Join(t.TempDir(), "relay.yaml")
	if err := os.WriteFile(config, []byte("upstream: {address: '127.0.0.1:1'}\nlisten: [{address: '127.0.0.1:0'}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, announces, live, stale string
		args                         []string
	}{
		{"dashboard", "serving the dashboard", "[data-state=idle] main:not(.stale)", "[data-state=stale] #banner:not([hidden]) ~ main.stale",
			[]string{"run", "--config", config, "--admin", "127.0.0.1:0"}},
		{"compare", "Open", "body:not(.offline) #relayed[data-status]", ".offline #offline:not([hidden])", []string{"demo", "--web", "--listen", "127.0.0.1:0"}},
		{"example", "Open", "body:not(.stale) #notice[hidden]", ".stale", []string{"demo", "--serve", "127.0.0.1:0"}},
	} {
		process := program.Start(t, relay, c.args...)
		page.Do(chromedp.Navigate("http://" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(process.Await(c.announces))))
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			page.Wait(`document.querySelector("` + c.live + `")`)
			process.Signal(signal)
			// The aim is 2 s. The rest is for what was on its way to the page.
			ms := headless.Call[int](page, timeUntil, c.stale)
			if t.Logf("%s, %v: stale after %d ms", c.name, signal, ms); ms > 3000 {
				t.Errorf("%s took too long", c.name)
			}
			if signal == syscall.SIGSTOP {
				page.Keep(c.name + "-stale")
				process.Signal(syscall.SIGCONT)
			}
		}
	}
}
