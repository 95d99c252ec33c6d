package link

import (
	"snaprelay/world"
)

// These two are fields of WebRTCSettings in the released API. Their keys are in the games' folders.

// TesseraRoom is where Tessera's own web builds find a listener. The zero value is off.
type TesseraRoom struct{ Game, Code string }

// GodotPeer lets a WebRTC listener take Godot 4's web exports.
type GodotPeer struct {
	On          bool
	Channels    []world.Delivery // of transfer channels 1 and up
	BufferBytes int              // zero leaves the engine's default
}
