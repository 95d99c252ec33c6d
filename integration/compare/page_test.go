package compare

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rs/zerolog"

	"snaprelay/internal/lab/demo"
	"snaprelay/internal/lab/headless"
)

// startDemo returns the URL that the demo prints, and a function that interrupts it and waits.
func startDemo(t *testing.T) (url string, stop func()) {
	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		defer out.Close()
		if err := demo.Web(ctx, "127.0.0.1:0", out, zerolog.Nop()); err != nil {
			t.Error(err)
		}
	})
	stop = func() { interrupt(); running.Wait() }
	t.Cleanup(stop)
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if url = regexp.MustCompile(`http://\S+`).FindString(lines.Text()); url != "" {
			return url, stop
		}
	}
	t.Fatal("the demo printed no URL")
	return "", nil
}

// takeEverySeat watches the demo until it admits no more viewers, and returns a function that stops watching.
func takeEverySeat(t *testing.T, url string) (release func()) {
	ctx, release := context.WithCancel(t.Context())
	for {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+"events", nil)
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = answer.Body.Close() })
		go func() { _, _ = io.Copy(io.Discard, answer.Body) }()
		if answer.StatusCode != http.StatusOK {
			return release
		}
	}
}

// Helpers for the conditions below. red is the share of a picture that has the colour of a body far out of place.
const helpers = `() => {
	window.text = (selector) => document.querySelector(selector).textContent;
	window.red = (pane) => {
		const canvas = document.querySelector(pane + " canvas");
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		let count = 0;
		for (let i = 0; i < data.length; i += 4) count += data[i] > 150 && data[i + 1] < 70 && data[i + 3] === 255;
		return 4 * count / data.length;
	};
	window.set = (id, value, event) => {
		const input = Object.assign(document.getElementById(id), { value });
		input.dispatchEvent(new Event(event));
	};
}`

func TestPageComparesThePlayersAndObeysOnlyItsOwnControls(t *testing.T) {
	url, stop := startDemo(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>Another site") }))
	defer elsewhere.Close()
	page := headless.Chromium.Open(t, elsewhere.URL)
	if headless.Call[bool](page, `(url) => fetch(url, { method: "PATCH", body: '{"loss": 100}' }).then(() => true, () => false)`, url+"controls") {
		t.Error("another site's request was answered")
	}

	release := takeEverySeat(t, url)
	page.Do(chromedp.Navigate(url))
	headless.Call[any](page, helpers)
	page.Wait(`text("#offline").includes("The demo is full")`)
	release()
	page.Wait(`text("#truth .bodies") === "208" && /mm$/.test(text("#relayed .error")) && /ms$/.test(text("#relayed .age"))`)
	page.Wait(`text("#links [aria-pressed=true]") === "home" && text("output[for=loss]") === "2% each way"`)
	headless.Call[any](page, `() => { window.before = document.querySelector("#truth canvas").toDataURL() }`)
	page.Wait(`document.querySelector("#truth canvas").toDataURL() !== before`)

	page.ExpectFitsPhone("compare")
	page.ExpectTabReachesEveryControl()
	page.TabTo("button[name=tight]")
	page.Press(kb.Enter)
	page.Wait(`text("#relayed .route").includes("at most 34 kB/s")`)
	page.Wait(`text("#direct .status") === "Stalled" && text("#direct .notice").includes("behind the host") &&
		red("#direct") > 0.01 && red("#relayed") < 0.002 && red("#truth") === 0`)
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "compare.png"), page.Screenshot(), 0o644); err != nil {
		t.Error(err)
	}

	headless.Call[any](page, `() => { set("bandwidth", 0, "input"); set("delay", 0, "input"); set("preset", "bolt", "change") }`)
	page.Do(chromedp.Click("button[name=frames]"))
	page.Wait(`text("#relayed .route").includes("relay connect, at most 8.5 kB/s")`)
	page.Wait(`text("#relayed .status").endsWith(" off") && !/^[1-4]?\d(\.\d)? mm/.test(text("#relayed .error"))`)
	inForce := headless.Call[string](page, `async () => (await fetch("controls", { method: "PATCH", body: '{"loss": 5}' })).text()`)
	if want := `{"loss":5,"delay":0,"bandwidth":10,"preset":"bolt","output":"frames"}`; strings.TrimSpace(inForce) != want {
		t.Errorf("the controls are %s, and not %s", inForce, want)
	}
	page.Wait(`text("output[for=loss]") === "5% each way" && document.querySelector("#trouble").hidden`)

	for _, resource := range headless.Call[[]string](page, `() => performance.getEntriesByType("resource").map((entry) => entry.name)`) {
		if !strings.HasPrefix(resource, url) {
			t.Errorf("the page asked for %s", resource)
		}
	}
	stop()
	page.Wait(`text("#offline").includes("has stopped") && text("#relayed .status") === "No data" && document.activeElement.name === "frames"`)
}
