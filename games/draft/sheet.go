package draft

import (
	"fmt"
	"strconv"
)

// Sheet is a game's part of a config, in lines of YAML. Text from a recording enters it through Quote alone.
type Sheet struct {
	// OptedIn has opt-ins written as settings, to estimate what they save. Otherwise they are comments.
	OptedIn bool
	// LeftOut says why, for each guess that is to be a comment.
	LeftOut map[string]string

	// Remark follows the game's name, as a comment.
	Remark string
	// Game holds the rest of the game section, with its indentation.
	Game []string
	// Policy holds advice for the policy section, which stays commented out.
	Policy []string
	// Guesses names those that were written, left out or not, in order.
	Guesses []string

	settings int // lines that are not comments
}

// Line adds to the game section.
func (s *Sheet) Line(format string, args ...any) {
	s.Game = append(s.Game, fmt.Sprintf(format, args...))
}

// OptIn adds a setting that only the game's author can vouch for, under the lines that explain it.
func (s *Sheet) OptIn(indent, setting string, why ...string) {
	for _, text := range why {
		s.Line("%s# %s", indent, text)
	}
	s.setting(indent, setting+" # opt-in", s.OptedIn)
}

// Guess adds lines that rest on evidence alone, and that relay inspect leaves out if they fail its checks.
// The name is the same each time that the sheet is written. It reports whether they are in.
func (s *Sheet) Guess(indent, name string, lines ...string) bool {
	s.Guesses = append(s.Guesses, name)
	why, out := s.LeftOut[name]
	if out {
		s.Line("%s# Left out, since %s:", indent, why)
	}
	for _, text := range lines {
		s.setting(indent, text, !out)
	}
	return !out
}

// Section adds a key, with the guesses and opt-ins that write adds under it. If all are comments, so is the key.
func (s *Sheet) Section(indent, key string, write func()) {
	at, before := len(s.Game), s.settings
	s.Line("%s%s", indent, key)
	if write(); s.settings == before {
		s.Game[at] = indent + "# " + key
	}
}

func (s *Sheet) setting(indent, text string, on bool) {
	if on {
		s.settings++
	} else {
		text = "# " + text
	}
	s.Line("%s%s", indent, text)
}

// Quote returns a YAML string on one line. YAML has every escape that Go writes.
func Quote(text string) string { return strconv.Quote(text) }
