package inspect

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/internal/survey/recording"
)

// optInMark ends every line of a draft that is switched on by removing its leading "# ".
const optInMark = " # opt-in"

// sheet is a config being written. Text from a recording enters it through quote alone.
type sheet struct {
	strings.Builder
	optedIn bool
	advice  []string // lines for the policy section, which stay commented out
}

func (s *sheet) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// optIn writes a setting that only the game's author can vouch for, under the lines that explain it.
func (s *sheet) optIn(indent, setting string, why ...string) {
	for _, text := range why {
		s.line("%s# %s", indent, text)
	}
	if !s.optedIn {
		setting = "# " + setting
	}
	s.line("%s%s%s", indent, setting, optInMark)
}

// quote returns a YAML string on one line. YAML has every escape that Go writes.
func quote(text string) string { return strconv.Quote(text) }

func draft(h recording.Header, d dialect, optedIn bool) string {
	s := &sheet{optedIn: optedIn}
	s.line("# Drafted by relay inspect. It knows only what happened in the recording: read it before use.")
	s.line("version: 1\n\ngame:")
	d.draftGame(s)
	s.line("\nupstream:")
	s.link("  ", "  ", h.Upstream)
	s.line("\nlisten:")
	s.link("  - ", "    ", h.Listen)
	s.line("    output: native # frames is smaller, and needs relay connect beside each player's game")
	s.line("\n# Without a rate, the relay sends what each player's link is measured to carry.")
	s.line("# shaping:\n#   rate: 200kB/s # per player, with every header counted")
	s.line("\n# policy:\n#   radius: 60m # changes the game: objects beyond it stop moving for that player")
	for _, text := range s.advice {
		s.line("# %s", text)
	}
	return s.String()
}

func (s *sheet) link(first, indent string, l recording.Link) {
	s.line("%saddress: %s", first, quote(l.Address))
	if l.Compression != "" && l.Compression != "none" {
		s.line("%scompression: %s", indent, quote(l.Compression))
	}
	if l.Checksum {
		s.line("%schecksum: true", indent)
	}
}
