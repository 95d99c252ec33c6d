package browser

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/internal/lab/demo"
	"snaprelay/internal/lab/headless"
)

func TestDemoPageShowsTheWorldMoving(t *testing.T) {
	t.Parallel()
	for _, b := range []headless.Browser{headless.Chromium, headless.StockFirefox} {
		t.Run(b.Name, func(t *testing.T) { demoPageShowsTheWorldMoving(t, b) })
	}
}

func demoPageShowsTheWorldMoving(t *testing.T, b headless.Browser) {
	needModule(t)
	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- demo.Serve(ctx, "127.0.0.1:0", out, zerolog.New(zerolog.NewTestWriter(t)))
		out.Close()
	}()
	t.Cleanup(func() {
		if err := await(t, "the demo to stop", served); err != nil {
			t.Error(err)
		}
	})
	defer interrupt()
	var url string
	for lines := bufio.NewScanner(printed); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://\S+`).FindString(lines.Text())
	}
	if url == "" {
		t.Fatal("the demo printed no URL")
	}

	page := b.Open(t, url)
	page.Wait(`document.querySelector("#objects").textContent === "308" && document.querySelector("#moving").textContent > 0`)
	t.Logf("the page is on %s", headless.Call[string](page, `() => document.querySelector("#transport").textContent`))
	picture := headless.Call[string](page, `() => (window.before = document.querySelector("canvas").toDataURL())`)
	page.Wait(`document.querySelector("canvas").toDataURL() !== before && document.querySelector("#notice").hidden`)
	if len(picture) < 50_000 {
		t.Errorf("the canvas is nearly blank: %d bytes as a data URL", len(picture))
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "example.png"), page.Screenshot(), 0o644); err != nil {
		t.Error(err)
	}
	for _, resource := range headless.Call[[]string](page, `() => performance.getEntriesByType("resource").map((entry) => entry.name)`) {
		if !strings.HasPrefix(resource, url) {
			t.Errorf("the page asked for %s", resource)
		}
	}

	// On a busy machine a page that draws can fall further behind than the relay waits for its goodbye.
	headless.Call[any](page, `() => { window.requestAnimationFrame = () => {}; return new Promise((resolve) => requestIdleCallback(resolve, { timeout: 2000 })); }`)
	interrupt()
	const status = `document.querySelector("#status").textContent`
	page.Wait(status + `.startsWith("Disconnected")`)
	expectIn(t, headless.Call[string](page, "() => "+status), "the relay is shutting down")
}

func TestExamplePageExplainsCompressedFrames(t *testing.T) {
	headless.Each(t, examplePageExplainsCompressedFrames)
}

func examplePageExplainsCompressedFrames(t *testing.T, b headless.Browser) {
	listener := listenAsHost(t)
	page := b.Open(t, urlOf(startRelay(t, listener.Addr(), passThrough)))
	listener.script(t).send(message{[]byte{9, 1, 0, 0, 0, 0}, 0, "reliable"})
	page.Wait(`document.querySelector("#notice").innerText.includes("game.compressed_frames: false")`)
}
