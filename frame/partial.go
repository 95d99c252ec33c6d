package frame

import (
	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// Size implements world.Packer.
func (s *Sender) Size() int {
	if s.stamp == nil {
		return 0
	}
	return s.writer.Size()
}

// divisible reports whether the receiver has a picture whose properties can be left as they are.
func (e *entry) divisible() bool { return e.known && !e.verbatim && !e.lost }

// omit makes the omitted properties of a target what the receiver shows already. It reports whether the data stays owed.
func (s *Sender) omit(u world.Update, e *entry, tick uint32, t *codec.Target) (data bool) {
	if u.Omit == [world.Properties]bool{} || t.Verbatim {
		return false
	}
	// The parts that are sent must not be extrapolated beside parts that are wrong.
	t.Strategy, t.Linear, t.Angular = numberOff, codec.Implied, codec.Implied
	shown := s.shownPose(e, tick)
	if u.Omit[world.PropertyPosition] {
		t.Position = shown.Position
	}
	if u.Omit[world.PropertyRotation] {
		t.Rotation = shown.Rotation
	}
	// Data can be left out only where the baseline has what was last sent.
	if base := s.baseline(e); u.Omit[world.PropertyData] && base != nil && !e.unacked {
		t.Has, t.Scale, t.Bytes = base.Has, e.scale, base.Bytes
		return true
	}
	return false
}
