// Package headless runs pages in a real Chromium or Firefox, for tests.
package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience bounds each step. It is long because test machines are busy.
const patience = time.Minute

// Browser is one that tests can drive.
type Browser struct {
	Name     string
	programs []string // the first is also Debian's package
	open     func(t testing.TB, program, url string) tab
}

var (
	// Chromium starts afresh for each page.
	Chromium = Browser{"Chromium", []string{"chromium", "chromium-browser", "google-chrome"}, openChromium}
	// Firefox is slow to start, so its pages are windows of one process, each with a cache of its own.
	Firefox = Browser{"Firefox", []string{"firefox-esr", "firefox"}, openInSharedFirefox}
	// StockFirefox keeps WebRTC off loopback, as a player's does. It starts afresh for each page.
	StockFirefox = Browser{"Firefox", Firefox.programs, openInStockFirefox}
)

// Each runs a test in Chromium and in Firefox, in parallel with other tests.
func Each(t *testing.T, test func(*testing.T, Browser)) {
	t.Parallel()
	for _, b := range []Browser{Chromium, Firefox} {
		t.Run(b.Name, func(t *testing.T) {
			t.Parallel()
			b.find(t)
			test(t, b)
		})
	}
}

// tab is what differs between browsers.
type tab interface {
	// evaluate awaits an expression whose value is a string.
	evaluate(ctx context.Context, expression string) (string, error)
	screenshot(ctx context.Context) ([]byte, error)
}

// Page is a tab that lives as long as a test.
type Page struct {
	t   testing.TB
	tab tab
}

// Open loads a URL. The page's console goes to the test's log.
// It skips the test under -short. Without the browser it does too, or fails it if CI is set.
func (b Browser) Open(t testing.TB, url string) *Page {
	t.Helper()
	return &Page{t, b.open(t, b.find(t), url)}
}

func (b Browser) find(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts " + b.Name)
	}
	names, variable := b.programs, strings.ToUpper(b.Name)
	if chosen := os.Getenv(variable); chosen != "" {
		names = []string{chosen}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	advice := fmt.Sprintf("none of %v was found: install %s (Debian: apt-get install %s), or set %s to its path", names, b.Name, b.programs[0], variable)
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

// Wait returns once a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !Call[bool](p, "() => Boolean("+expression+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s", expression)
		}
	}
}

// Screenshot returns what the page shows, as a PNG.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	picture, err := p.tab.screenshot(ctx)
	if err != nil {
		p.t.Fatalf("taking a screenshot: %v", err)
	}
	return picture
}

// Call calls a JavaScript function and awaits its result. Arguments and result travel as JSON.
func Call[T any](p *Page, function string, args ...any) (result T) {
	p.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		p.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	text, err := p.tab.evaluate(ctx, fmt.Sprintf(`Promise.resolve((%s)(...%s)).then((result) => JSON.stringify(result ?? null))`, function, list))
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	if err != nil {
		p.t.Fatalf("calling %s: %v", function, err)
	}
	return result
}
