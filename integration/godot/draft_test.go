package godot

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
)

const timesFewer = 10

// judged is the game with 100 boxes that come to rest in the end.
type judged struct{ mode, truth string }

func judgedGame(t testing.TB, mode string) judged {
	return judged{"--mode=" + mode, "--truth=" + filepath.Join(t.TempDir(), "truth")}
}

func (g judged) Serve(t testing.TB, players, seconds int) (*program.Process, netip.AddrPort) {
	server, address := serve(t, g.mode, g.truth, "--boxes=100", fmt.Sprint("--players=", players), fmt.Sprint("--moving=", seconds))
	return server.Process, address
}

func (g judged) Join(t testing.TB, door netip.AddrPort, _ bool) *program.Process {
	return play(t, door, 600, g.truth).Process
}

func (judged) Visit(t testing.TB, door netip.AddrPort) *program.Process {
	return play(t, door, 3).Process
}

func TestTheUneditedDraftSaves(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts Godot 3")
	}
	t.Parallel()
	const fullPace = 240_000
	arena.ExpectSaving(t, judgedGame(t, "pernode"), timesFewer, fullPace)
}

// BenchmarkDraft records, drafts and plays every mode. Each takes about 20 s:
//
//	go test ./integration/godot -run '^$' -bench Draft -benchtime 1x
func BenchmarkDraft(b *testing.B) {
	for _, mode := range modes {
		b.Run(mode, func(b *testing.B) {
			game := judgedGame(b, mode)
			arena.MeasureSaving(b, game, arena.Draft(b, game), timesFewer)
		})
	}
}
