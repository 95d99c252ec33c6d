package headless

import (
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// These check that a page serves a phone, and a keyboard alone. They need Chromium.

const (
	phoneWidth = 390
	mostTabs   = 80
)

// Keep saves a picture, which go test -artifacts keeps.
func (p *Page) Keep(name string) {
	if err := os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), p.Screenshot(), 0o644); err != nil {
		p.t.Error(err)
	}
}

// ExpectFitsPhone fails if anything sticks out of a phone's screen, or a figure out of its place. It keeps a picture.
func (p *Page) ExpectFitsPhone(name string) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(phoneWidth, 844))
	if wide := Call[[]string](p, `() => [...document.querySelectorAll("html, body *")].filter((e) => {
		const box = e.getBoundingClientRect();
		return box.width > 0 && (box.left < 0 || box.right > innerWidth + 0.5 || e.matches("html, td, th, dd") && e.scrollWidth > e.clientWidth + 1);
	}).map((e) => e.outerHTML.slice(0, 120))`); len(wide) > 0 {
		p.t.Errorf("at %d pixels these do not fit: %q", phoneWidth, wide)
	}
	p.Do(chromedp.EmulateViewport(phoneWidth, Call[int64](p, `() => document.documentElement.scrollHeight`)))
	Call[any](p, `() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))`)
	p.Keep(name + "-phone")
	p.Do(chromedp.EmulateViewport(1280, 800))
}

// Press types keys, such as kb.Enter, at whatever has the focus.
func (p *Page) Press(keys string) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(keys))
}

const showsFocus = `(e) => e.matches(":focus-visible") && getComputedStyle(e).outlineStyle !== "none"`

// TabTo presses Tab until an element has the focus, and shows it.
func (p *Page) TabTo(selector string) {
	p.t.Helper()
	for range mostTabs {
		if Call[bool](p, `(selector) => document.activeElement.matches(selector) && (`+showsFocus+`)(document.activeElement)`, selector) {
			return
		}
		p.Press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s, or its focus does not show", selector)
}

// ExpectTabReachesEveryControl fails if something answers a click, and Tab neither stops at it nor in it with the focus showing.
func (p *Page) ExpectTabReachesEveryControl() {
	p.t.Helper()
	Call[any](p, `() => { window.unreached = [...document.querySelectorAll("body *")].filter((e) => e.onclick || e.matches("a, button, input, select")) }`)
	var left []string
	for range mostTabs {
		p.Press(kb.Tab)
		if left = Call[[]string](p, `() => {
			const reached = (e) => e.contains(document.activeElement) && (`+showsFocus+`)(document.activeElement);
			unreached = unreached.filter((e) => e.checkVisibility() && !reached(e));
			return unreached.map((e) => e.outerHTML.slice(0, 120));
		}`); len(left) == 0 {
			return
		}
	}
	p.t.Errorf("Tab does not reach %q", left)
}
