package frame

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// The sender cannot see the future, so it judges a strategy by running it
// backward to the object's previous pose. The miss, in tolerances, then says
// how long an extrapolation would last, and so how much a velocity is worth.
const (
	matchingMiss                 = 1
	fineMiss, coarseMiss         = 0.1, 0.5
	fineSpinMiss, coarseSpinMiss = 0.05, 0.35
	// creeping, in tolerances a second, is too slow to be worth extrapolating.
	creeping = 2
)

// target decides what to send for an object.
func (s *Sender) target(u world.Update, e *entry, tick uint32, verbatim bool) *codec.Target {
	o, t := u.Object, &s.chosen
	state := &o.State
	*t = codec.Target{Motion: codec.Motion{Pose: state.Pose, Velocity: state.Velocity, Spin: state.Spin}, Role: o.Role, Has: state.Has, Strategy: numberOff}
	if u.Final {
		t.Strategy = codec.Rest
	}
	if t.Verbatim = verbatim || o.Role != world.Watched || !s.canQuantize(state, &t.Motion); t.Verbatim {
		t.Bytes = state.Record
		return t
	}
	t.Bytes, t.Has, t.Scale = state.Opaque, state.Has&^world.HasVelocity, scaleOf(state)
	if !u.Final {
		s.chooseMotion(o, e, tick, t)
	}
	if t.Linear == codec.Zero || u.Final {
		t.Velocity = world.Vec3{}
	}
	return t
}

func (s *Sender) canQuantize(state *world.State, m *codec.Motion) bool {
	return state.Has&world.HasPose != 0 && s.params.CanQuantize(m) && (state.Has&world.HasScale == 0 || codec.CanQuantizeScale(state.Scale))
}

func scaleOf(state *world.State) (steps [3]int32) {
	if state.Has&world.HasScale != 0 {
		steps = codec.QuantizeScale(state.Scale)
	}
	return steps
}

func (s *Sender) chooseMotion(o *world.Object, e *entry, tick uint32, t *codec.Target) {
	candidates := s.candidates(o)
	if candidates[0] == numberOff || s.retracing() {
		return
	}
	var back float32
	if o.FormerStamp != nil {
		back = s.seconds(o.FormerStamp.Tick, tick)
	}
	if !(back > 0 && back < 1) {
		if o.State.Has&world.HasVelocity != 0 { // with no past to judge by, the game's word is the best guess
			t.Strategy, t.Linear, t.Angular = candidates[min(1, len(candidates)-1)], codec.Coarse, codec.Coarse
		}
		return
	}
	travelled, turned := t.Position.Sub(o.Former.Position), o.Former.Rotation.TurnTo(t.Rotation)
	s.estimateVelocities(o, t, travelled.Scale(1/back), turned.Scale(1/back), back)
	if !s.params.CanQuantize(&t.Motion) { // its past is not finite, or it has jumped far
		t.Velocity, t.Spin = world.Vec3{}, world.Vec3{}
		return
	}

	track := &s.trial
	*track = Track{Last: Sample(t.Motion), Gravity: s.Gravity}
	if base := s.baseline(e); base != nil && !base.Verbatim {
		track.Before, track.Gap = Sample(s.params.Motion(base)), s.seconds(base.Tick, tick)
	}
	miss := float32(math.Inf(1))
	for _, number := range candidates {
		if m := s.missOf(number, o, back); m < miss || t.Strategy == numberOff {
			if t.Strategy, miss = number, m; miss < matchingMiss {
				break
			}
		}
	}
	t.Linear = detailFor(miss, fineMiss, coarseMiss)
	t.Angular = detailFor(turned.Distance(t.Spin.Scale(back))/s.Tolerance.Rotation, fineSpinMiss, coarseSpinMiss)
	if t.Angular == codec.Fine && e.toleratedAt == s.stamp { // it is sent only when wrong, so this may last as long as the last
		t.Lasts = min(s.seconds(e.sentTick, tick), float32(o.Treatment.MaxGap.Seconds()))
	}
	if t.Strategy == numberSpin || t.Velocity.Length() < creeping*s.Tolerance.Position && miss < 1 {
		t.Linear = codec.Zero
	}
	if t.Spin.Length() < creeping*s.Tolerance.Rotation && t.Angular != codec.Implied {
		t.Angular = codec.Zero
	}
	if t.Linear == codec.Zero && t.Angular == codec.Zero {
		t.Strategy = codec.Rest
	}
}

// estimateVelocities fits a parabola to the last three poses, given the mean velocities between the last two.
// That extrapolates better than a game's own velocity, which its integrator puts ahead of the path by a share of a step.
func (s *Sender) estimateVelocities(o *world.Object, t *codec.Target, velocity, spin world.Vec3, back float32) {
	t.Velocity, t.Spin = velocity, spin
	if o.EarlierStamp == nil {
		return
	}
	if before := s.seconds(o.EarlierStamp.Tick, o.FormerStamp.Tick); before > 0 {
		share := back / (back + before)
		t.Velocity = velocity.Add(velocity.Sub(o.Former.Position.Sub(o.Earlier.Position).Scale(1 / before)).Scale(share))
		t.Spin = spin.Add(spin.Sub(o.Earlier.Rotation.TurnTo(o.Former.Rotation).Scale(1 / before)).Scale(share))
	}
}

// missOf returns how far a strategy, run backward, lands from an object's previous position.
func (s *Sender) missOf(number uint8, o *world.Object, back float32) float32 {
	var position world.Vec3
	if strategy, ok := s.strategies[number].(traveller); ok {
		position = s.trial.Last.Position.Add(strategy.travel(&s.trial, -back))
	} else {
		position = s.strategies[number].Pose(&s.trial, -back).Position
	}
	return position.Distance(o.Former.Position) / s.Tolerance.Position
}

func detailFor(miss, fine, coarse float32) codec.Detail {
	switch {
	case miss < fine:
		return codec.Fine
	case miss < coarse:
		return codec.Coarse
	}
	return codec.Implied
}

func (s *Sender) candidates(o *world.Object) []uint8 {
	if s.composed == nil || s.rule != o.Treatment.Strategy {
		s.rule = o.Treatment.Strategy
		if s.composed = s.composites[s.rule]; s.composed == nil {
			s.composed = s.composite(s.rule)
			s.composites[s.rule] = s.composed
		}
	}
	return s.composed
}
