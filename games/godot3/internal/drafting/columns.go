package drafting

import (
	"slices"

	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

// nearlyAll is the share of samples that must agree with a guess.
const nearlyAll = 0.9

func mostly(agree, total int) bool { return total > 0 && float64(agree) >= nearlyAll*float64(total) }

// first returns the first column without a meaning that passes a test, or nil.
func (s *scope) first(test func(*slot) bool) *slot {
	for _, leaf := range s.leaves {
		if leaf.word == "" && test(leaf) {
			return leaf
		}
	}
	return nil
}

// canBeID reports whether a column holds ints or Strings.
func canBeID(s *slot) bool { return s.kind == wire.Int || s.kind == wire.String }

// namesRows reports whether a column tells the rows of each message apart, with values that recur.
func (s *scope) namesRows(column *slot) bool {
	if !canBeID(column) {
		return false
	}
	lastSeen := map[string]int{}
	for i, v := range column.values {
		if message, seen := lastSeen[idOf(v)]; seen && message == s.message[i] {
			return false
		}
		lastSeen[idOf(v)] = s.message[i]
	}
	return 2*len(lastSeen) <= len(column.values)
}

// takesTurns reports whether a column cycles through the same values, as an id does in a call that is made for each object.
func takesTurns(column *slot) bool {
	if !canBeID(column) {
		return false
	}
	seen, changes := map[string]bool{}, 0
	for i, v := range column.values {
		if seen[idOf(v)] = true; i > 0 && idOf(v) != idOf(column.values[i-1]) {
			changes++
		}
	}
	return 2*changes > len(column.values) && 3*len(seen) <= len(column.values)
}

// isStamp reports whether a column rises about once in each of some rounds.
func isStamp(column *slot, rounds int) bool {
	if column.kind != wire.Int && column.kind != wire.Real {
		return false
	}
	number := func(v wire.Variant) float64 {
		if column.kind == wire.Int {
			return float64(v.Int())
		}
		return v.Real()
	}
	var rises, falls int
	for i, v := range column.values[1:] {
		if step := number(v) - number(column.values[i]); step > 0 {
			rises++
		} else if step < 0 {
			falls++
		}
	}
	return mostly(rises, rises+falls) && 2*rises >= rounds && 2*rises <= 3*rounds
}

// nameMotion gives words to the columns that say where an object is, and reports whether there are any.
// before holds, for each line, the line before it for the same object, or -1.
func (s *scope) nameMotion(before []int) bool {
	isVector := func(c *slot) bool { return c.kind == wire.Vector3 || c.kind == wire.Vector2 }
	place := s.first(func(c *slot) bool { return isTransform(c.kind) })
	if place != nil {
		place.word = "transform"
	} else {
		place = s.first(func(c *slot) bool {
			return isVector(c) && !slices.ContainsFunc(s.leaves, func(other *slot) bool { return other != c && isVector(other) && leads(c, other, before) })
		})
		if place == nil {
			return false
		}
		place.word = "position"
		if rotation := s.first(func(c *slot) bool { return c.kind == wire.Quat || c.kind == wire.Basis }); rotation != nil {
			rotation.word = "rotation"
		}
	}
	if velocity := s.first(func(c *slot) bool { return isVector(c) && leads(c, place, before) }); velocity != nil {
		velocity.word = "velocity"
	}
	return true
}

// leads reports whether a vector points the way that a place moves.
func leads(vector, place *slot, before []int) bool {
	var moves, agree int
	for i, earlier := range before {
		if earlier < 0 {
			continue
		}
		step, v := pointOf(place.values[i]).Sub(pointOf(place.values[earlier])), pointOf(vector.values[i])
		if step.Length() > 0 {
			if moves++; step.Dot(v) > 0.8*step.Length()*v.Length() {
				agree++
			}
		}
	}
	return moves > 0 && 4*agree >= 3*moves // a bounce between two samples disagrees
}

func pointOf(v wire.Variant) world.Vec3 {
	switch v.Type() {
	case wire.Transform:
		return world.Vec3{v.Float(9), v.Float(10), v.Float(11)}
	case wire.Transform2D:
		return world.Vec3{v.Float(4), v.Float(5)}
	case wire.Vector3:
		return world.Vec3{v.Float(0), v.Float(1), v.Float(2)}
	}
	return world.Vec3{v.Float(0), v.Float(1)}
}
