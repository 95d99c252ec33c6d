package browser

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/web"
	"snaprelay/world"
)

const framesAndENet = `
game: {name: tessera}
listen:
  - {transport: webrtc, address: '127.0.0.1:0', origins: '*', output: frames}
  - {transport: enet, address: '127.0.0.1:0'}`

// moduleIsCurrent compares the embedded module with a fresh build.
var moduleIsCurrent = sync.OnceValue(func() bool {
	scratch := must(os.MkdirTemp("", "wasm"))
	defer os.RemoveAll(scratch)
	// The script does not compress again what is already there.
	if err := os.CopyFS(filepath.Join(scratch, "built"), os.DirFS("../../web/built")); err != nil {
		panic(err)
	}
	build := exec.Command("../../scripts/wasm.sh", scratch)
	build.Stderr = os.Stderr
	must(build.Output())
	for _, name := range []string{"frames.wasm", "frames-full.wasm"} {
		served := httptest.NewRecorder()
		web.Handler(true).ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/"+name, nil))
		if !bytes.Equal(served.Body.Bytes(), must(os.ReadFile(filepath.Join(scratch, "built", name+".gz")))) {
			return false
		}
	}
	return true
})

// needModule skips a test that go test alone cannot run, or fails it if CI is set.
func needModule(t *testing.T) {
	const advice = "the embedded WebAssembly module is missing or older than the code: run make wasm, or make test-all"
	switch {
	case testing.Short():
		t.Skip("it builds the module and starts Chromium")
	case moduleIsCurrent():
	case os.Getenv("CI") != "":
		t.Fatal(advice)
	default:
		t.Skip(advice)
	}
}

func loadedModule(page *headless.Page) bool {
	return headless.Call[bool](page, `() => performance.getEntriesByType("resource").some(({ name }) => name.endsWith(".wasm"))`)
}

func expectIn(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func TestPageOnFramesEndsWithTheSameWorld(t *testing.T) {
	headless.Each(t, pageOnFramesEndsWithTheSameWorld)
}

func pageOnFramesEndsWithTheSameWorld(t *testing.T, b headless.Browser) {
	needModule(t)
	for name, link := range map[string]netem.Link{"clean": {}, "lossy": lossy} {
		t.Run(name, func(t *testing.T) {
			m := startMatch(t, 2, framesAndENet)
			path := must(netem.NewProxy(m.relay.Addrs()[0], netem.Link{}, netem.Link{}, 1))
			t.Cleanup(path.Close)
			page := openPlayer(t, b, m.relay)
			succeed(t, page, "detour", m.relay.Addrs()[0].Port(), path.Addr().Port())
			succeed(t, page, "join", urlOf(m.relay), options{"data": 101, "channels": sim.Channels})
			m.expectHello(adapters.Hello{Data: 101, Channels: sim.Channels})
			browser := m.spectate(page)
			m.awaitInput()
			path.Set(link, link)
			m.expectSameWorld(browser, map[string]*sim.Client{"ENet": m.play(enet.Dialer(m.relay.Addrs()[1].String(), enet.Options{}), 102)})

			received := headless.Call[uint64](page, "() => connection.bytesReceived")
			rebuilt := headless.Call[uint64](page, "() => messageBytes")
			_, carried := path.Offered()
			t.Logf("%d bytes on the link, %d received, %d rebuilt", carried, received, rebuilt)
			if carried < received || received >= rebuilt || !loadedModule(page) {
				t.Error("the world did not come over the emulated link in frames")
			}
			if leaked := headless.Call[[]string](page, `() => ["Go", "fs", "process", "program"].filter((name) => name in window)`); len(leaked) > 0 {
				t.Errorf("the page has gained the globals %v", leaked)
			}
		})
	}
}

func TestRelaysReasonsReachThePage(t *testing.T) { headless.Each(t, relaysReasonsReachThePage) }

func relaysReasonsReachThePage(t *testing.T, b headless.Browser) {
	needModule(t)
	host := listenAsHost(t)
	relay := startRelay(t, host.Addr(), "limits: {players: 1}"+framesAndENet)
	page := openPlayer(t, b, relay)
	succeed(t, page, "join", urlOf(relay), options{})
	host.script(t)
	succeed(t, page, "join", urlOf(relay), options{})
	expectIn(t, pageEnding(page).Reason, "the relay is full")

	silent := must(netem.NewProxy(host.Addr(), netem.Link{Loss: 1}, netem.Link{}, 1))
	defer silent.Close()
	hostless := startRelay(t, silent.Addr(), "limits: {connect_timeout: 2s}"+framesAndENet)
	succeed(t, page, "join", urlOf(hostless), options{})
	expectIn(t, pageEnding(page).Reason, "the game host")
}

func TestRelayOfAnotherVersionIsNamed(t *testing.T) { headless.Each(t, relayOfAnotherVersionIsNamed) }

func relayOfAnotherVersionIsNamed(t *testing.T, b headless.Browser) {
	needModule(t)
	newer := must(webrtc.Listen("127.0.0.1:0", webrtc.Options{Pages: web.Handler(true)}))
	defer newer.Close()
	url := fmt.Sprintf("http://%s/", newer.Addr())
	page := b.Open(t, url+"output")
	const join = `(url) => { window.failure = import("/src/index.js").then(({ connect }) => connect(url)).catch(String); return ""; }`
	succeed(t, page, join, url)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn := must(newer.Accept(ctx))
	defer conn.Close(ctx, 0)
	const welcome = "\x11"
	if err := conn.Send(world.Message{Data: fmt.Appendf(nil, `%s{"version":%d}`, welcome, tunnel.Version+1)}); err != nil {
		t.Fatal(err)
	}
	conn.Flush()
	expectIn(t, headless.Call[string](page, "() => failure"), fmt.Sprintf("the relay speaks protocol version %d", tunnel.Version+1))
}

func TestModuleThatCannotBeUsedIsExplained(t *testing.T) {
	headless.Each(t, moduleThatCannotBeUsedIsExplained)
}

func moduleThatCannotBeUsedIsExplained(t *testing.T, b headless.Browser) {
	needModule(t)
	relay := startRelay(t, listenAsHost(t).Addr(), framesAndENet)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		switch r.URL.Path {
		case "/unbuilt":
			http.Error(w, "build it with make build", http.StatusNotImplemented)
		case "/page":
			_, _ = io.WriteString(w, "<!doctype html>")
		case "/another":
			_, _ = io.WriteString(w, "\x00asm\x01\x00\x00\x00")
		case "/stalled":
			<-r.Context().Done()
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(site.Close)
	page := openPlayer(t, b, relay)
	for path, want := range map[string]string{
		"/absent":  "cannot be loaded from " + site.URL + "/absent: HTTP 404",
		"/unbuilt": "make build",
		"/page":    "cannot be run as WebAssembly",
		"/another": "does not belong to this version of the client",
	} {
		expectIn(t, headless.Call[string](page, "join", urlOf(relay), options{"wasm": site.URL + path}), want)
	}
	expectIn(t, headless.Call[string](page, "join", urlOf(relay), options{"wasm": site.URL + "/stalled", "timeout": 1000}), "in time")
}
