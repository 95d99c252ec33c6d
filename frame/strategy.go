package frame

import (
	"snaprelay/world"
)

// Sample is an object's motion at one moment.
type Sample struct {
	world.Pose
	Velocity world.Vec3 // units a second
	Spin     world.Vec3 // radians a second, about world axes
}

// Track is what both ends know of an object after an update, whatever else was lost.
type Track struct {
	// Last is the update, and Before the acknowledged state that it was coded against.
	Last, Before Sample
	// Gap is the seconds from Before to Last, or zero if there is no Before.
	Gap float32
	// Gravity is the game's, in units a second squared.
	Gravity world.Vec3
}

// Strategy reconstructs an object's pose between updates. The sender runs the
// same strategy as the receiver, and sends nothing while it stays within tolerance.
type Strategy interface {
	// Pose returns the pose some seconds after the track's last sample. It must
	// depend on its arguments alone. The sender also asks for a negative time,
	// to learn whether the strategy matches how the object has been moving.
	Pose(track *Track, seconds float32) world.Pose
}

// The names of the built-in strategies.
const (
	// Auto is the composite of Spin, Linear, Ballistic and Arc.
	Auto = "auto"
	// Off holds the last update, and never gives it a newer tick.
	Off = "off"
	// Linear keeps the velocity and the spin.
	Linear = "linear"
	// Ballistic adds gravity.
	Ballistic = "ballistic"
	// Arc keeps the rate at which the velocity turns, and the rate at which the speed changes.
	Arc = "arc"
	// Spin keeps the position and the spin.
	Spin = "spin"
)

// Strategies lists the built-in names that a rule may use.
func Strategies() []string { return []string{Auto, Off, Linear, Ballistic, Arc, Spin} }

// The numbers of the built-in strategies on the wire. Zero is rest, and custom ones follow.
const (
	numberOff = iota + 1
	numberLinear
	numberBallistic
	numberArc
	numberSpin
)

type (
	hold      struct{}
	linear    struct{}
	ballistic struct{}
	arc       struct{}
	spin      struct{}
)

func (hold) Pose(t *Track, _ float32) world.Pose { return t.Last.Pose }

func (spin) Pose(t *Track, seconds float32) world.Pose { return t.moved(world.Vec3{}, seconds) }

func (linear) Pose(t *Track, seconds float32) world.Pose {
	return t.moved(linear{}.travel(t, seconds), seconds)
}

func (ballistic) Pose(t *Track, seconds float32) world.Pose {
	return t.moved(ballistic{}.travel(t, seconds), seconds)
}

func (arc) Pose(t *Track, seconds float32) world.Pose {
	return t.moved(arc{}.travel(t, seconds), seconds)
}

// traveller is a strategy that differs from the others in position alone, which is cheaper to compare.
type traveller interface {
	travel(t *Track, seconds float32) world.Vec3
}

func (spin) travel(*Track, float32) world.Vec3 { return world.Vec3{} }

func (linear) travel(t *Track, seconds float32) world.Vec3 { return t.Last.Velocity.Scale(seconds) }

func (ballistic) travel(t *Track, seconds float32) world.Vec3 {
	return t.Last.Velocity.Add(t.Gravity.Scale(seconds / 2)).Scale(seconds)
}

// travel takes the acceleration between the two samples, and turns it with the
// velocity. On a circle that is exact to the third order, and on a line it is steady braking.
func (arc) travel(t *Track, seconds float32) world.Vec3 {
	v, before := t.Last.Velocity, t.Before.Velocity
	if t.Gap <= 0 {
		return v.Scale(seconds)
	}
	acceleration := v.Sub(before).Scale(1 / t.Gap) // as it was halfway between them
	var jerk world.Vec3
	mean := v.Add(before).Scale(0.5)
	if speed2 := mean.Dot(mean); speed2 > acceleration.Dot(acceleration)*t.Gap*t.Gap {
		jerk = mean.Cross(acceleration).Scale(1 / speed2).Cross(acceleration)
	}
	acceleration = acceleration.Add(jerk.Scale(t.Gap/2 + seconds/3))
	return v.Add(acceleration.Scale(seconds / 2)).Scale(seconds)
}

func (t *Track) moved(travel world.Vec3, seconds float32) world.Pose {
	return world.Pose{Position: t.Last.Position.Add(travel), Rotation: t.Last.Rotation.Turn(t.Last.Spin.Scale(seconds))}
}
