//go:build !js

package tessera

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"snaprelay/conf/keys"
)

const (
	// defaultRound is the time between a host's rounds, which a config does not give.
	defaultRound = 50 * time.Millisecond
	// interpolatedRounds is how far behind the host the client shows the world.
	interpolatedRounds = 2
)

// Keys are the game's own in the config's game section.
func (entry) Keys(_ *keys.Document, settings *any) []keys.Key {
	own := keys.Held(settings, &Game{})
	return []keys.Key{
		keys.Value("quantized_body", &own.QuantizedBody, keys.Boolean),
		keys.Value("compressed_frames", &own.PlainParts, negated),
	}
}

// Advice is what the stock client cannot take. The player's end of frames makes up for all of it.
func (entry) Advice(settings any, frames bool) keys.Advice {
	if frames {
		return keys.Advice{}
	}
	own := keys.Held(&settings, &Game{})
	return keys.Advice{
		Format: func(format string) string {
			if format != "quantized_body" || own.QuantizedBody {
				return ""
			}
			return "sends a kind of record that not every Tessera client reads; if yours all do, set game.quantized_body: true"
		},
		Gap: func(gap time.Duration) string {
			if gap <= interpolatedRounds*defaultRound {
				return ""
			}
			return fmt.Sprintf("puts up to %v between updates, and Tessera's client interpolates over %d snapshots (%v by default), "+
				"so objects will pause and jump; output: frames fills such gaps", gap, interpolatedRounds, interpolatedRounds*defaultRound)
		},
		PacketInterval: func(interval time.Duration) string {
			if interval <= defaultRound {
				return ""
			}
			return fmt.Sprintf("with packet pacing sends one packet in %v, which starves the clock of Tessera's client: "+
				"it needs one for each of the host's snapshots (%v by default)", interval.Round(time.Millisecond), defaultRound)
		},
	}
}

// RoomKey says where the engine's web builds find a WebRTC listener.
func (entry) RoomKey(game, code *string) keys.Key {
	return keys.Section("tessera_room",
		keys.Value("game", game, keys.FreeText("a name", "give the game's name")).Required("give the name that the web build announces"),
		keys.Value("code", code, roomCode).Required("give the room code that players type"),
	).ShownIf(*game != "" || *code != "")
}

// negated is a key that is true when its setting is false.
var negated = keys.Syntax[bool]{Expected: keys.Boolean.Expected, Parse: func(text string) (bool, error) {
	v, err := keys.Boolean.Parse(text)
	return !v, err
}, Format: func(v bool) any { return !v }}

const expectedRoomCode = "1 to 12 letters and digits"

var (
	lettersAndDigits = regexp.MustCompile(`^[A-Za-z0-9]{1,12}$`)

	roomCode = keys.Syntax[string]{Expected: expectedRoomCode, Parse: func(text string) (string, error) {
		if !lettersAndDigits.MatchString(text) {
			return "", errors.New("is not " + expectedRoomCode)
		}
		return text, nil
	}, Format: keys.Quoted}
)
