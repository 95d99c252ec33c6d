package godot4

import (
	"math"
	"slices"
)

// guess is how far a place can be trusted. An entry that matches every synchronizer also meets those that hold
// input, a velocity or a timer, and what is taken for a pose gets rounded, predicted and withheld by distance.
type guess uint8

const (
	certain   guess = iota // the entry picks out this synchronizer
	likely                 // it could be its node's position, and has been larger than a direction
	possible               // it could be, but has been no larger so far
	secondary              // it is not the first of its node
)

// matchesAll reports whether an entry tells no synchronizer from another.
func (p Pose) matchesAll() bool {
	for _, c := range p.Path {
		if c != '*' {
			return false
		}
	}
	return p.Scene == nil && p.Synchronizer == nil
}

// guessFor returns the trust in such an entry, given a synchronizer's index among those spawned with its node.
func guessFor(synchronizer int) guess {
	if synchronizer > 0 {
		return secondary
	}
	return possible
}

// trust is for the player's own node, whose records are sent exactly, and which the radius needs from the start.
func (p *place) trust() {
	if p.guess == possible {
		p.guess = likely
	}
}

// believes reports whether a record's values are a position. It also gives up, for good, a rotation
// that would come back as other numbers. Only a transform, or a vector with a quaternion or a basis, is plain from its type.
func (p *place) believes(origin uint32, position, rotation []byte) bool {
	if p.guess == certain {
		return true
	}
	if isOf(position, typeTransform2D, typeTransform3D) || isOf(rotation, typeQuaternion, typeBasis) {
		p.guess = certain // a delta may leave out the property that has shown it
		return true
	}
	if len(rotation) > 0 && !p.unturned {
		switch kind, angles := numbers(rotation); {
		case kind == typeFloat && reach(angles[:1]) <= math.Pi:
		case kind == typeVector3 && reach(angles[:1]) <= math.Pi/2 && reach(angles[1:3]) <= math.Pi:
		default:
			p.rotation, p.unturned = nowhere, true
		}
	}
	if p.guess == possible && isOf(position, typeFloat, typeVector2, typeVector3) {
		if _, at := numbers(position); reach(at[:3]) > 1+roundingError {
			p.guess = likely
		}
	}
	// What another player sends is as often its input as its position.
	return p.guess == likely && origin == serverID
}

func reach(values []float32) (most float32) {
	for _, v := range values {
		most = max(most, v, -v)
	}
	return most
}

func isOf(variant []byte, kinds ...byte) bool {
	return len(variant) > 0 && slices.Contains(kinds, variant[0])
}
