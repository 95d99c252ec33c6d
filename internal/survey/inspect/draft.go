package inspect

import (
	"math"
	"net"
	"strconv"

	"snaprelay/conf"
	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
)

// draftConfig puts a game's own section among those that every config has.
func draftConfig(h recording.Header, game string, reader draft.Reader, sheet draft.Sheet) (text string, guesses []string) {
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
	s.listeners(h, "the fewest bytes")
	s.line("\n# Without a rate, the relay sends what each player's link is measured to carry.")
	s.line("# shaping:\n#   rate: 200kB/s # per player, with every header counted")
	s.line("\n# policy:\n#   radius: 60m # changes the game: objects beyond it stop moving for that player")
	for _, text := range sheet.Policy {
		s.line("# %s", text)
	}
	return s.String(), sheet.Guesses
}

// passThroughConfig is for a game with no description. Its listeners differ only in their output.
func passThroughConfig(h recording.Header) string {
	var s page
	s.line("# Drafted by relay inspect. Every message passes through unchanged, which suits any game.")
	s.line("# To have the relay choose what to send, describe the game's state: see docs/games/layout.md.")
	s.line("version: 1\n\ngame: %s\n\nupstream:", conf.NoGame)
	s.link("  ", "  ", h.Upstream)
	s.listeners(h, "the same messages, compressed")
	return s.String()
}

func (s *page) listeners(h recording.Header, framesGive string) {
	s.line("\nlisten:")
	s.link("  - ", "    ", h.Listen)
	s.line("    output: native # for stock clients")
	address, port := spareAddress(h)
	s.line("  - address: %s", draft.Quote(address))
	s.line("    output: frames # %s. Beside each player's game:", framesGive)
	s.line("    # relay connect --relay enet://HOST:%d%s", port, connectFlags(h.Listen))
}

// spareAddress returns the recorder's address with the next port that the host does not have.
func spareAddress(h recording.Header) (address string, port uint16) {
	host, taken := splitAddress(h.Listen.Address)
	_, upstream := splitAddress(h.Upstream.Address)
	if port = taken; port != 0 { // zero is any free port
		step := uint16(1)
		if taken >= math.MaxUint16-1 {
			step = -step
		}
		if port += step; port == upstream {
			port += step
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port))), port
}

func splitAddress(address string) (host string, port uint16) {
	host, digits, _ := net.SplitHostPort(address) // a bad one is reported when the draft is tried
	number, _ := strconv.ParseUint(digits, 10, 16)
	return host, uint16(number)
}

// connectFlags returns what relay connect must be told of the game's client.
func connectFlags(l recording.Link) (flags string) {
	if codec, err := conf.ParseCompression(l.Compression); err == nil && codec != "none" {
		flags = " --compression " + codec
	}
	if l.Checksum {
		flags += " --checksum"
	}
	return flags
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
