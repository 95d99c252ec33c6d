package pipeline

import (
	"time"

	"snaprelay/adapters"
)

// Stepper is a player's loop without a clock or a goroutine, for replaying a recording.
type Stepper struct{ player *Player }

// NewStepper joins two connections that are already open. It never closes them, and does not use Options.Dial.
func NewStepper(now time.Time, client, host adapters.Conn, o Options) (Stepper, error) {
	p := New(client, o)
	p.host.attach(host)
	return Stepper{p}, p.start(now)
}

// Turn moves everything that can move now. It returns when the next turn is due
// if nothing arrives sooner, or zero for never.
func (s Stepper) Turn(now time.Time) (time.Time, error) { return s.player.turn(now) }

// Close frees the game's session.
func (s Stepper) Close() {
	if p := s.player; p.state != nil {
		p.state.close(p.client.shaper)
	}
}
