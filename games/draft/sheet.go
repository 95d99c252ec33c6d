package draft

import (
	"fmt"
	"strconv"
)

// Sheet is a game's part of a config, in lines of YAML. Text from a recording enters it through Quote alone.
type Sheet struct {
	// OptedIn has opt-ins written as settings, to estimate what they save. Otherwise they are comments.
	OptedIn bool
	// Remark follows the game's name, as a comment.
	Remark string
	// Game holds the rest of the game section, with its indentation.
	Game []string
	// Policy holds advice for the policy section, which stays commented out.
	Policy []string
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
	if !s.OptedIn {
		setting = "# " + setting
	}
	s.Line("%s%s # opt-in", indent, setting)
}

// Quote returns a YAML string on one line. YAML has every escape that Go writes.
func Quote(text string) string { return strconv.Quote(text) }
