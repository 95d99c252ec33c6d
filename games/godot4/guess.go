package godot4

import (
	"math"

	"snaprelay/world"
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
	positionType, at := open(position)
	rotationType, angles := open(rotation)
	if p.guess == certain || positionType == typeTransform2D || positionType == typeTransform3D ||
		rotationType == typeQuaternion || rotationType == typeBasis {
		return true
	}
	if rotationType == typeFloat|wideFlag {
		angles = [12]float32{float32(math.Float64frombits(le.Uint64(rotation[4:])))}
	}
	switch isAngle := rotationType&^wideFlag == typeFloat; {
	case isAngle && reach(angles[:1]) <= math.Pi:
	case rotationType == typeVector3 && reach(angles[:1]) <= math.Pi/2 && reach(angles[1:3]) <= math.Pi:
	default:
		p.rotation = nowhere
	}
	if p.guess == possible && reach(at[:3]) > 1+roundingError {
		p.guess = likely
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

// locate returns where a record of the player's own puts it, and whether that could as well be a direction.
// The record is not shaped, so a guess costs nothing while there is no better one.
func (p *place) locate(state *world.State) (found, doubtful bool) {
	if p.read(state); state.Has&world.HasPose != 0 {
		return true, false
	}
	(&place{position: p.position, rotation: nowhere}).read(state)
	return state.Has&world.HasPose != 0, true
}
