package rebuild

import (
	"testing"

	"snaprelay/frame"
	"snaprelay/internal/edge/tunnel"
)

func TestDivisorsNeedFramesAndIDsThatThePlayerKnows(t *testing.T) {
	for game, want := range map[string]bool{"tessera": true, "layout": true, "godot3": false, "godot4": false, "unknown": false} {
		if TakesDivisors(tunnel.Welcome{Game: game, Frames: new(frame.Settings)}) != want || TakesDivisors(tunnel.Welcome{Game: game}) {
			t.Errorf("%s: want %v with frames, and false without", game, want)
		}
	}
}
