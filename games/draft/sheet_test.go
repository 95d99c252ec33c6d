package draft

import (
	"testing"

	"github.com/goccy/go-yaml"
	"pgregory.net/rapid"
)

func TestQuotedTextIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var got map[string]string
		if err := yaml.Unmarshal([]byte("key: "+Quote(text)), &got); err != nil || len(got) != 1 || got["key"] != text {
			t.Fatalf("%s is read as %q, %v", Quote(text), got, err)
		}
	})
}

func TestAnOptInIsACommentUntilItIsTaken(t *testing.T) {
	for optedIn, want := range map[bool]string{false: "  # split: true # opt-in", true: "  split: true # opt-in"} {
		s := Sheet{OptedIn: optedIn}
		s.OptIn("  ", "split: true", "Risk: 100%")
		if len(s.Game) != 2 || s.Game[0] != "  # Risk: 100%" || s.Game[1] != want {
			t.Errorf("got %q, want %q under its risk", s.Game, want)
		}
	}
}
