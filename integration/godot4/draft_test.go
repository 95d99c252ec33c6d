package godot4

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
)

// way is one way to write the crates game.
type way struct {
	scene, style string
	flat         bool
	times        float64 // fewer bytes that frames are to take; 0 where nothing is promised
	tested       string  // the motion with which the tests play it, if they do
	fullPace     float64 // bytes a second, directly
}

var ways = []way{
	{scene: "main", style: "always", times: 10},
	{scene: "main", style: "velocity", times: 10, tested: "circles", fullPace: 235_000},
	{scene: "main", style: "onchange", times: 8, tested: "physics", fullPace: 170_000},
	{scene: "main", style: "euler"},
	{scene: "main", style: "transform"},
	{scene: "main", style: "2d"},
	{scene: "calls", style: "pernode", times: 8, tested: "circles", fullPace: 215_000},
	{scene: "calls", style: "array", times: 8},
	{scene: "calls", style: "dict", times: 8},
	{scene: "calls", style: "nested", times: 8},
	{scene: "calls", style: "packed"},
	{scene: "calls", style: "dict", flat: true, times: 8},
	{scene: "calls", style: "packed", flat: true},
}

func (w way) name() string {
	if w.flat {
		return w.style + "2d"
	}
	return w.style
}

// busy is the game with 100 crates that all move.
type busy struct {
	way
	motion, truth string
}

func (w way) game(t testing.TB, motion string) busy {
	return busy{w, motion, filepath.Join(t.TempDir(), "truth")}
}

func (g busy) start(t testing.TB, port netip.AddrPort, args ...string) *program.Process {
	return startGodot(t, g.scene, append(args, "--style="+g.style, fmt.Sprint("--flat=", g.flat), "--truth="+g.truth, fmt.Sprint("--port=", port.Port()))...)
}

func (g busy) Serve(t testing.TB, players, seconds int) (*program.Process, netip.AddrPort) {
	const rest = 3
	host := arena.FreePort(t)
	server := g.start(t, host, "--role=server", "--crates=100", "--busy=1", "--motion="+g.motion, fmt.Sprint("--players=", players), fmt.Sprint("--seconds=", seconds+rest))
	server.Await("listening")
	return server, host
}

func (g busy) Join(t testing.TB, door netip.AddrPort, split bool) *program.Process {
	return g.start(t, door, "--role=client", clientFPS, fmt.Sprint("--split=", split))
}

func (g busy) Visit(t testing.TB, door netip.AddrPort) *program.Process {
	return g.start(t, door, "--role=client", clientFPS, "--visit=3")
}

func TestTheUneditedDraftSaves(t *testing.T) {
	findGodot(t)
	for _, w := range ways {
		if w.tested != "" {
			t.Run(w.name(), func(t *testing.T) {
				t.Parallel()
				arena.ExpectSaving(t, w.game(t, w.tested), w.times, w.fullPace)
			})
		}
	}
}

// BenchmarkDraft records, drafts and plays every style. Each takes about 40 s:
//
//	go test ./integration/godot4 -run '^$' -bench Draft/physics -benchtime 1x -timeout 30m
func BenchmarkDraft(b *testing.B) {
	findGodot(b)
	for _, motion := range []string{"physics", "circles"} {
		for i, w := range ways {
			b.Run(motion+"/"+w.name(), func(b *testing.B) {
				game := w.game(b, motion)
				draft := arena.Draft(b, game)
				b.Run("frames", func(b *testing.B) { arena.MeasureSaving(b, game, draft, w.times) })
				b.Run("home", func(b *testing.B) { arena.MeasureHomeLink(b, game, draft, uint64(i+1)) })
			})
		}
	}
}
