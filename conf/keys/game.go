package keys

import "time"

// Advice is what a game's client cannot take of the settings that all games share.
// Each text continues the name of the key. An empty text, or a nil function, has no objection.
type Advice struct {
	// Unmet says what the game's own keys ask for in vain.
	Unmet string
	// NoSelection says why choosing among the objects has no effect.
	NoSelection string
	// Format warns of a rule's format.
	Format func(name string) string
	// Gap warns of the time that a setting puts between two updates of a moving object.
	Gap func(time.Duration) string
	// PacketInterval warns of the time between two packets under packet pacing.
	PacketInterval func(time.Duration) string
}

// Held returns the settings that a game was handed. If they are not of its type, it stores the defaults there first.
func Held[T any](settings *any, defaults *T) *T {
	if own, ok := (*settings).(*T); ok {
		return own
	}
	*settings = defaults
	return defaults
}
