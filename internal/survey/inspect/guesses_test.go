package inspect

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"snaprelay/games/draft"
	"snaprelay/internal/lab/tape"
	"snaprelay/world"
)

// guesser drafts some rules, whatever the recording holds.
type guesser struct {
	draft.Reader
	rules []string
}

func (g guesser) Draft(s *draft.Sheet) {
	s.Section("  ", "state:", func() {
		for _, rule := range g.rules {
			s.Guess("    ", rule, "- "+rule)
		}
	})
}

func TestOnlyTheGuessesThatFailAreLeftOut(t *testing.T) {
	made := tape.New()
	for round := range 20 {
		made.Now += 50 * time.Millisecond
		for _, method := range []string{"a", "b"} { // each is called with one int, on the node N
			made.Send(2, world.Sequenced, fmt.Appendf(nil, "\x01\x00\x00\x00\x00\x00\x00\x00\x00\x10\x00\x00\x80%s\x00\x01\x02\x00\x00\x00%c\x00\x00\x00N\x00", method, round))
		}
	}
	file := made.Bytes()
	sound, mistyped, unsayable := `{node: N, call: "a(stamp)"}`, `{node: N, call: "b(position)"}`, `{node: N, call: "c(nonsense)"}`
	trial := trials{src: source{file: bytes.NewReader(file), size: int64(len(file))}, header: tape.Header, game: drafterOf("godot3"), report: &Report{Recognised: "godot3"}}
	got, err := trial.sift(guesser{rules: []string{mistyped, sound, unsayable}}, 0)
	if err != nil {
		t.Fatal(err)
	}
	if len(got.leftOut) != 2 || !strings.Contains(got.leftOut[mistyped], "20 message(s) did not match") || !strings.Contains(got.leftOut[unsayable], "cannot say") ||
		!strings.Contains(got.text, "\n    - "+sound) || !strings.Contains(got.text, "\n    # - "+mistyped) || got.trial.Fit.State.Messages != 20 {
		t.Error(got.text)
	}
}
