// Package tessera relays the Tessera engine (later named Tallow) to its stock
// client: it reads snapshots into a player's table, and writes snapshot parts.
//
// It follows the engine's source and has not met the running engine.
package tessera

import (
	"snaprelay/games"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// Game is Tessera.
type Game struct {
	// QuantizedBody says that the clients read that record kind, which the wire does not tell.
	QuantizedBody bool
	// PlainParts turns compressed frames off, for a client that has no range coder.
	PlainParts bool
	// NewCoder supplies ENet's range coder, for compressed frames. Nil means the rangecoder package's.
	NewCoder func() Coder `json:"-"`
}

// Describe implements games.Game.
func (Game) Describe() games.Description { return Describe() }

// Join implements games.Game.
func (g Game) Join(table *world.Table, tolerance world.Deviation) games.Session {
	var coder Coder = sharedCoder{}
	if g.NewCoder != nil {
		coder = g.NewCoder()
	}
	formats := &formats{tolerance: tolerance, quantizedBody: g.QuantizedBody}
	return &session{
		decoder: newDecoder(table, coder, formats),
		packer:  newPacker(table, partWriter{coder: coder, plain: g.PlainParts}, formats),
		coder:   coder,
	}
}

type session struct {
	*decoder
	*packer
	coder Coder
}

func (s *session) Close() { s.coder.Close() }

// Retune implements games.Retuner.
func (s *session) Retune(tolerance world.Deviation) {
	s.decoder.formats.tolerance = tolerance
	for o := range s.decoder.table.All() {
		s.classify(o)
	}
}

// ReadInput implements games.InputReader. It takes yaw to turn z toward x, and pitch to look up.
func (s *session) ReadInput(m world.Message) {
	if yaw, pitch, ok := wire.Aim(m.Data); ok {
		s.decoder.table.Facing = world.Identity.Turn(world.Vec3{-pitch, 0, 0}).Turn(world.Vec3{0, yaw, 0}).Rotate(world.Vec3{0, 0, 1})
	}
}
