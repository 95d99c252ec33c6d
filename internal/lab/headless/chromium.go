package headless

import (
	"context"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
)

type chromiumTab struct{ ctx context.Context }

func openChromium(t testing.TB, program, url string) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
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

	opened := chromiumTab{ctx}
	(&Page{t, opened}).Do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return opened
}

// Do runs actions, such as a click. It needs Chromium.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := run(ctx, p.tab.(chromiumTab), chromedp.Steps(actions...)); err != nil {
		p.t.Fatalf("driving the page: %v", err)
	}
}

func (c chromiumTab) evaluate(ctx context.Context, expression string) (string, error) {
	return run(ctx, c, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

func (c chromiumTab) screenshot(ctx context.Context) ([]byte, error) {
	return run(ctx, c, chromedp.CaptureScreenshot())
}

func run[T any](limit context.Context, c chromiumTab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(limit, cancel)()
	return chromedp.Run(ctx, action)
}
