package world

import "time"

// Habits is what a session has found out about its client, where a game's versions differ. The zero value asks for nothing.
type Habits struct {
	// MindsGaps: the client takes a pause in a moving object's updates for a bad link,
	// so it must be told that the object has stopped before any pause.
	MindsGaps bool
	// Interpolates: the client only draws the objects that it watches, some way behind their newest states. So a good
	// guess serves it better than no state, and unless it minds gaps it can do without one for a round.
	Interpolates bool
	// Recheck, if not zero, says that the client's physics strays in ways that the relay cannot foresee.
	// Every state of a simulated object is then owed, and a sleeping one within the player's reach this often.
	Recheck time.Duration
}
