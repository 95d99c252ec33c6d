package conf

import (
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
	"snaprelay/games/godot4"
	"snaprelay/games/tessera"
)

// This file holds the names that the package has released for single games.

// Game says how to read the host's messages.
type Game struct {
	// Settings is the game's own part of the config, as games/catalog reads it from JSON. It may be nil.
	Settings      any
	Name          string // NoGame, or a name in games/catalog
	QuantizedBody bool   // Tessera clients read that record kind
	PlainParts    bool   // compressed_frames is off: some Tessera client has no range coder
}

// hasOwnFields reports whether a game's keys are read whichever game is named.
func hasOwnFields(game string) bool { return game == tessera.Entry.Name() }

// settings is Settings, or Tessera's two fields in its place.
func (g Game) settings() any {
	if hasOwnFields(g.Name) && (g.QuantizedBody || g.PlainParts) {
		return &tessera.Game{QuantizedBody: g.QuantizedBody, PlainParts: g.PlainParts}
	}
	return g.Settings
}

func (g *Game) setSettings(settings any) {
	if t, ok := settings.(*tessera.Game); ok {
		g.QuantizedBody, g.PlainParts = t.QuantizedBody, t.PlainParts
	} else {
		g.Settings = settings
	}
}

// TesseraRoom is where Tessera's own web builds find a listener. The zero value is off.
type TesseraRoom link.TesseraRoom

// GodotPeer lets a WebRTC listener take Godot 4's web exports.
type GodotPeer link.GodotPeer

// webBuildKeys are the keys of a WebRTC listener that let in the games' own web builds.
func webBuildKeys(w *link.WebRTCSettings) []keys.Key {
	return []keys.Key{
		tessera.Entry.RoomKey(&w.TesseraRoom.Game, &w.TesseraRoom.Code),
		godot4.Entry.PeerKey(&w.GodotPeer.On, &w.GodotPeer.Channels, &w.GodotPeer.BufferBytes),
	}
}
