package calls

import (
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
)

// mostStamps is how many of a row's stamps are predicted.
const mostStamps = 4

// hasValues reports whether a place has numbers to outline.
func (p *place) hasValues() bool {
	return p.word.isMotion() || p.word == wordStamp && (p.kind == variant.Int || p.kind == variant.Real)
}

// valuesOf outlines the places of a row that starts at some byte.
func (o *Outliner) valuesOf(ps places, start int32) []outline.Value {
	first, stamps := len(o.values), uint8(0)
	for i := range ps {
		p := &ps[i]
		if !p.hasValues() {
			continue
		}
		v := outline.Value{At: 8 * int(p.at-start), Bits: 8 * p.width, Count: uint8(p.kind.Numbers())}
		if p.kind.IsWhole() {
			v.Storage = outline.Signed
		}
		switch p.word {
		case wordStamp:
			if stamps == mostStamps || v.Bits > 32 && p.kind == variant.Real {
				continue
			}
			v.Meaning, v.Bits, v.Axis, stamps = outline.Smooth, min(v.Bits, 32), stamps, stamps+1
		case wordTransform:
			basis, axes := v, uint8(3)
			if p.kind == variant.Transform2D {
				axes = 2
			}
			basis.Meaning, basis.Count = outline.Basis, axes*axes
			o.values = append(o.values, basis)
			v.Meaning, v.At, v.Count = outline.Position, v.At+int(basis.Count)*int(v.Bits), axes
		case wordPosition:
			v.Meaning = outline.Position
		case wordRotation:
			v.Meaning = rotationMeaning(p.kind)
		case wordVelocity:
			v.Meaning = outline.Velocity
		case wordSpin:
			v.Meaning = outline.Spin
		case wordDirection:
			v.Meaning = outline.Direction
		default:
			v.Meaning, v.Axis, _ = p.word.axis()
		}
		o.values = append(o.values, v)
	}
	return o.values[first:len(o.values):len(o.values)]
}

func rotationMeaning(t variant.Type) outline.Meaning {
	switch t {
	case variant.Quat:
		return outline.Quaternion
	case variant.Basis:
		return outline.Basis
	}
	return outline.Angle
}
