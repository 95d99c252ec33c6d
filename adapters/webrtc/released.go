package webrtc

import (
	"slices"

	"snaprelay/adapters/link"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/games/godot4/godot4web"
	"snaprelay/games/tessera/tesseraweb"
	"snaprelay/world"
)

// This file and two fields of Options are all that the adapter knows of any game. The released API
// promises that those fields work in a program which imports no game.

// TesseraRoom holds the arguments of tesseraweb.Room.
type TesseraRoom struct {
	Game string
	Code string
}

// GodotPeer holds the arguments of godot4web.Peer.
type GodotPeer struct {
	Channels    []world.Delivery
	BufferBytes int
}

// withWebBuilds fills the shorthand fields from a config's.
func (o Options) withWebBuilds(w link.WebRTCSettings) Options {
	if room := w.TesseraRoom; room != (link.TesseraRoom{}) {
		o.Tessera = &TesseraRoom{Game: room.Game, Code: room.Code}
	}
	if peer := w.GodotPeer; peer.On {
		o.Godot = &GodotPeer{Channels: peer.Channels, BufferBytes: peer.BufferBytes}
	}
	return o
}

// allDialects returns Dialects, and those that the shorthand fields stand for.
func (o Options) allDialects() ([]dialect.Dialect, error) {
	all := slices.Clone(o.Dialects)
	if o.Tessera != nil {
		room, err := tesseraweb.Room(o.Tessera.Game, o.Tessera.Code)
		if err != nil {
			return nil, err
		}
		all = append(all, room)
	}
	if o.Godot != nil {
		peer, err := godot4web.Peer(o.Godot.Channels, o.Godot.BufferBytes)
		if err != nil {
			return nil, err
		}
		all = append(all, peer)
	}
	return all, nil
}
