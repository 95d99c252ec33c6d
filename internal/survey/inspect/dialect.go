package inspect

import (
	"snaprelay/internal/survey/recording"
)

// dialect names the messages of one game. It is shown every entry of a recording, in order.
type dialect interface {
	// read calls object for each object that a message describes, with its share of the bytes.
	read(e recording.Entry, object func(name string, bytes int)) meaning
	// flushesEachMessage says that the host gives every message a datagram of its own.
	flushesEachMessage() bool
	// draftGame writes the game section of a config for what has been read.
	draftGame(*sheet)
}

// meaning is what a message is. The zero value means that it is not one of this game's.
type meaning struct {
	kind   string
	method string
	// telling marks a message that another game is unlikely to send by chance.
	telling bool
}

// dialects are in the order of preference, the strictest format first.
var dialects = []struct {
	name string
	make func() dialect
}{
	{"godot3", func() dialect { return newGodot3() }},
	{"godot4", func() dialect { return godot4{} }},
	{"tessera", func() dialect { return newTessera() }},
}

// dialectOf returns nil for a game whose messages have no names.
func dialectOf(game string) dialect {
	for _, d := range dialects {
		if d.name == game {
			return d.make()
		}
	}
	return nil
}

// recognise returns the game that explains nearly all of the host's first messages, or "".
func recognise(src source) (string, error) {
	const sample = 2000
	for _, candidate := range dialects {
		d := candidate.make()
		var messages, explained, telling int
		_, err := src.each(func(e recording.Entry) error {
			m := d.read(e, func(string, int) {})
			if e.Kind != recording.FromHost {
				return nil
			}
			if m.kind != "" {
				explained++
			}
			if m.telling {
				telling++
			}
			if messages++; messages == sample {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if telling > 0 && 10*explained >= 9*messages {
			return candidate.name, nil
		}
	}
	return "", nil
}
