package browser

import (
	"encoding/binary"
	"fmt"
	"path"
	"testing"

	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/headless"
)

// counters is a game that the released relay can read too.
const counters = `
game:
  name: layout
  layout:
    tick_rate: 20
    client: {omission: true, splitting: true}
    snapshot:
      channel: 0
      forget_after: 1m
      header: [{name: tick, type: u8, role: tick}]
      record: [{name: id, type: i64, role: id}, {name: value, type: u8}]
listen: [{transport: webrtc, address: '127.0.0.1:0', origins: '*', output: frames}]`

type download struct {
	Name                          string
	EncodedBodySize, TransferSize int
}

func downloads(page *headless.Page) []download {
	return headless.Call[[]download](page, `() => performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".wasm")).map((entry) => entry.toJSON())`)
}

func TestAPlayerDownloadsUnderAMegabyteAndOnlyOnce(t *testing.T) { headless.Each(t, downloadsOnlyOnce) }

func downloadsOnlyOnce(t *testing.T, b headless.Browser) {
	needModule(t)
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), counters)
	page := openPlayer(t, b, relay)
	for range 2 {
		succeed(t, page, "join", urlOf(relay), options{})
		listener.script(t)
		succeed(t, page, "() => connection.close().then(() => '')")
	}
	got := downloads(page)
	t.Log(got)
	if len(got) != 2 || got[0].EncodedBodySize == 0 || got[0].EncodedBodySize >= 1_000_000 || got[1].TransferSize != 0 {
		t.Errorf("two joins made the downloads %+v, want one of under 1 MB and one from the cache", got)
	}
}

func TestTheFullModuleTakesOverForAReleasedRelaysLayout(t *testing.T) {
	t.Parallel()
	needModule(t)
	listener := listenAsHost(t)
	_, released := program.Relay(t, program.Released(t), fmt.Sprintf("upstream: {address: %q}\n%s", listener.Addr(), counters))
	page := openPlayer(t, headless.Chromium, startRelay(t, listenAsHost(t).Addr(), counters))
	succeed(t, page, "join", fmt.Sprintf("http://%s/", released), options{"channels": 2, "timeout": 60_000})
	host := listener.script(t)
	if got := downloads(page); len(got) != 2 || path.Base(got[1].Name) != "frames-full.wasm" {
		t.Errorf("the page downloaded %+v", got)
	}

	snapshot := message{append(binary.LittleEndian.AppendUint64([]byte{1}, 77), 5), 0, "sequenced"}
	host.send(snapshot)
	expectMessages(t, "the page", pageReceives(page, 1), snapshot)
	input := message{[]byte("input"), 1, "reliable"}
	succeed(t, page, "(messages) => send(messages)", []message{input})
	got, _ := host.receive(1)
	expectMessages(t, "the host", got, input)
}
