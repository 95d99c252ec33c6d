package inspect

import (
	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
)

// draftConfig puts a game's own section among those that every config has.
func draftConfig(h recording.Header, game string, reader draft.Reader, optedIn bool) string {
	sheet := draft.Sheet{OptedIn: optedIn}
	reader.Draft(&sheet)
	if sheet.Remark != "" {
		game += " # " + sheet.Remark
	}
	var s page
	s.line("# Drafted by relay inspect. It knows only what happened in the recording: read it before use.")
	s.line("version: 1\n\ngame:\n  name: %s", game)
	for _, text := range sheet.Game {
		s.line("%s", text)
	}
	s.line("\nupstream:")
	s.link("  ", "  ", h.Upstream)
	s.line("\nlisten:")
	s.link("  - ", "    ", h.Listen)
	s.line("    output: native # frames is smaller, and needs relay connect beside each player's game")
	s.line("\n# Without a rate, the relay sends what each player's link is measured to carry.")
	s.line("# shaping:\n#   rate: 200kB/s # per player, with every header counted")
	s.line("\n# policy:\n#   radius: 60m # changes the game: objects beyond it stop moving for that player")
	for _, text := range sheet.Policy {
		s.line("# %s", text)
	}
	return s.String()
}

func (s *page) link(first, indent string, l recording.Link) {
	s.line("%saddress: %s", first, draft.Quote(l.Address))
	for _, setting := range settingsOf(l) {
		s.line("%s%s", indent, setting)
	}
}

// settingsOf returns the keys that a link needs beside its address.
func settingsOf(l recording.Link) (settings []string) {
	if l.Compression != "" && l.Compression != "none" {
		settings = append(settings, "compression: "+draft.Quote(l.Compression))
	}
	if l.Checksum {
		settings = append(settings, "checksum: true")
	}
	if l.Dialect != "" {
		settings = append(settings, "dialect: "+draft.Quote(l.Dialect))
	}
	return settings
}
