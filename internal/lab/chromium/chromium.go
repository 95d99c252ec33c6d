// Package chromium runs pages in a real headless Chromium, for tests.
package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds each step. It is long because test machines are busy.
const patience = time.Minute

// Page is the one tab of a browser that lives as long as a test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open starts Chromium and loads a URL. The page's console goes to the test's log.
// It skips the test under -short. Without Chromium it does too, or fails it if CI is set.
func Open(t testing.TB, url string) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(find(t)),
		chromedp.StartTimeout(patience),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
		// Nothing leaves the machine: no updates, no name lookups, and no multicast for WebRTC's .local names.
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("disable-features", "Translate,MediaRouter,WebRtcHideLocalIpsWithMdns"),
		// A machine may have no interface but loopback.
		chromedp.Flag("allow-loopback-in-peer-connection", true),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}

	console, logged := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(logged)
		for message, err := range console {
			if err != nil {
				return
			}
			t.Logf("console: %s", message.Text)
		}
	}()
	t.Cleanup(func() { closeTab(); <-logged })

	p := &Page{t, ctx}
	p.Do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return p
}

func find(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts Chromium")
	}
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if chosen := os.Getenv("CHROMIUM"); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	advice := fmt.Sprintf("none of %v was found: install Chromium (Debian: apt-get install chromium), or set CHROMIUM to its path", names)
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

// Do runs actions, such as a click.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, "driving the page", chromedp.Steps(actions...))
}

// Wait returns once a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	run(p, "waiting for "+expression, chromedp.Poll[bool]("Boolean("+expression+")",
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(patience)))
}

// Screenshot returns what the page shows, as a PNG.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	return run(p, "taking a screenshot", chromedp.CaptureScreenshot())
}

// Call calls a JavaScript function and awaits its result. Arguments and result travel as JSON.
func Call[T any](p *Page, function string, args ...any) T {
	p.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		p.t.Fatal(err)
	}
	return run(p, "calling "+function, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return result
}
