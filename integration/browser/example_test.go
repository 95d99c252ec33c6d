package browser

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/demo"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/serve/transports"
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

	var page *headless.Page
	objects := "308"
	if b.Name == headless.Chromium.Name {
		page, objects = joinAsNinthVisitor(t, url), "301" // the others' bodies have gone with them
	} else {
		page = b.Open(t, url)
	}
	page.Wait(`document.querySelector("#objects").textContent === "` + objects + `" && document.querySelector("#moving").textContent > 0`)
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

	if b.Name == headless.Chromium.Name {
		page.ExpectFitsPhone("example")
	}

	// On a busy machine a page that draws can fall further behind than the relay waits for its goodbye.
	headless.Call[any](page, `() => { window.requestAnimationFrame = () => {}; return new Promise((resolve) => requestIdleCallback(resolve, { timeout: 2000 })); }`)
	interrupt()
	const status = `document.querySelector("#status").textContent`
	page.Wait(status + `.startsWith("Disconnected")`)
	expectIn(t, headless.Call[string](page, "() => "+status), "the relay is shutting down")
}

// joinAsNinthVisitor is turned away, and gets in once the others have left.
func joinAsNinthVisitor(t *testing.T, url string) *headless.Page {
	relay, err := transports.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	dial := transports.Dialer(relay, transports.ForUpstream(zerolog.Nop()))
	var others []adapters.Conn
	leave := sync.OnceFunc(func() {
		var leaving sync.WaitGroup
		for _, conn := range others {
			leaving.Go(func() { conn.Close(t.Context(), 0) })
		}
		leaving.Wait()
	})
	defer leave()
	for range 8 {
		conn, _, err := tunnel.Dial(t.Context(), dial, adapters.Hello{Channels: 2}, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		others = append(others, conn)
	}
	page := headless.Chromium.Open(t, url)
	page.Wait(`document.querySelector("#notice").innerText.includes("The game is full") && document.activeElement.id === "join"`)
	page.ExpectFitsPhone("full")
	leave()
	page.TabTo("#join")
	page.Press(kb.Enter)
	// The relay may be a moment behind in freeing the seats.
	page.Wait(`document.querySelector("#notice").hidden || !document.querySelector("#join").hidden && document.querySelector("#join").click()`)
	return page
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
