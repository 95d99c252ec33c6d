package codec

import (
	"math/bits"

	"snaprelay/world"
)

// Target is what the sender wants an object's next state to be.
type Target struct {
	Motion
	Strategy        uint8
	Linear, Angular Detail
	Role            world.Role
	Has             world.Fields
	Scale           [3]int32
	Verbatim        bool
	Bytes           []byte
	// Lasts is for how many seconds the spin is expected to be extrapolated, or zero.
	Lasts float32
}

// strategyContexts tells the built-in strategies apart, with one context for all others and one for no baseline.
const strategyContexts = 8

func strategyContext(s *State) int {
	if s == &origin {
		return strategyContexts - 1
	}
	return min(int(s.Strategy), strategyContexts-2)
}

// The features of a quantized residual. All but the flags are classes, or sums of them.
const (
	featurePrevious = iota // the components of its own vector that came before
	featureEarlier
	featureSibling // the velocity, for a position; the spin, for a rotation
	featureLinear  // the first linear vector, for an angular one
	featureWas     // the same component in the baseline's update
	featureWereAll // that whole vector
	featureGap     // the time since the baseline
	featureSpeed   // the predicted speed along this axis
	featureCoarse  // 1 if the vector is coarse, less 1 if the baseline's was implied
	featureFalling
)

// vector codes three residuals. It returns them with their classes, and the sum of those.
func (c *coder) vector(slot int, f *FeatureSet, was *[3]uint8, speed, r vec) (vec, [3]uint8, int32) {
	f[featurePrevious], f[featureEarlier], f[featureWereAll] = 0, 0, int32(was[0])+int32(was[1])+int32(was[2])
	f[featureWas], f[featureSpeed] = int32(was[0]), classOf(speed.x)
	r.x = c.residual(slot, f, r.x)
	x := classOf(r.x)
	f[featurePrevious], f[featureWas], f[featureSpeed] = x, int32(was[2]), classOf(speed.z)
	r.z = c.residual(slot+1, f, r.z)
	z := classOf(r.z)
	f[featurePrevious], f[featureEarlier], f[featureWas], f[featureSpeed] = z, x, int32(was[1]), classOf(speed.y)
	r.y = c.residual(slot+2, f, r.y)
	y := classOf(r.y)
	return r, [3]uint8{uint8(x), uint8(y), uint8(z)}, x + y + z
}

// motion codes a quantized state. A velocity goes before its position, which it helps to predict.
func (c *coder) motion(base, next *State, t *Target) {
	elapsed := c.elapsed(base, next.Tick)
	var want kinematics
	var how predictor
	if !c.reading {
		want.position, want.rotation = toFixed(t.Position, 1/c.unit), quatToFixed(t.Rotation).normalized()
		want.velocity, want.spin = toFixed(t.Velocity, 1/c.unit), toFixed(t.Spin, 1<<spinBits)
		how = base.bestPredictor(want.position, want.velocity, t.Linear != Implied, c.gravity, elapsed)
	}
	was := strategyContext(base)
	next.Strategy = uint8(c.symbol(tableStrategy+was, int(t.Strategy), MostStrategies))
	is := strategyContext(next)
	next.linear, next.angular = Zero, Zero
	if next.Strategy != Rest {
		details := c.symbol(tableDetail+4*is+int(base.linear), int(t.Linear)<<2|int(t.Angular), 16)
		next.linear, next.angular = Detail(details>>2), Detail(details&3)
	}
	how = predictor(c.symbol(tablePredictor+strategyContexts*was+is, int(how), int(predictors)))

	var f FeatureSet
	f[featureGap] = int32(bits.Len64(uint64(elapsed * elapsed >> 16)))
	if how == falling {
		f[featureFalling] = 1
	}
	f[featureLinear] = c.linear(base, next, &want, how, elapsed, &f)
	var lasts float32
	if !c.reading {
		lasts = t.Lasts
	}
	c.angular(base, next, &want, how, elapsed, lasts, &f)
}

func slotFor(base *State, predicted, absolute int) int {
	if base == &origin {
		return slotAbsolute + absolute
	}
	return predicted
}

func detailFeature(now, was Detail) (feature int32) {
	if now == Coarse {
		feature = 1
	}
	if was == Implied {
		feature--
	}
	return feature
}

func (d Detail) step(fine int64) int64 {
	if d == Coarse {
		return 4 * fine
	}
	return fine
}

// linear codes velocity and position, and returns the size of the surprise.
func (c *coder) linear(base, next *State, want *kinematics, how predictor, elapsed int64, f *FeatureSet) (surprise int32) {
	position, predicted := base.predict(how, c.gravity, elapsed)
	speed, was := predicted.scale(1, 10), &base.classes[0]
	f[featureCoarse] = detailFeature(next.linear, base.linear)
	var r vec
	slot := slotPositionAlone
	switch next.velocity = predicted; next.linear {
	case Coarse, Fine:
		step := next.linear.step(positionStep * fineSteps)
		if !c.reading {
			r = want.velocity.sub(predicted).steps(step)
		}
		r, next.classes[0], surprise = c.vector(slotFor(base, slotVelocity, 0), f, was, speed, r)
		next.velocity, slot, was = predicted.add(r.scale(step, 0)), slotPosition, &next.classes[0]
	case Zero:
		next.velocity = vec{}
	case Implied:
	}
	if base != &origin {
		position = position.add(next.velocity.sub(predicted).scale(elapsed, timeBits+1))
	}
	if !c.reading {
		r = want.position.sub(position).steps(positionStep)
	}
	f[featureSibling] = int32(base.classes[0][0]) + int32(base.classes[0][1]) + int32(base.classes[0][2])
	r, classes, size := c.vector(slotFor(base, slot, 3), f, was, speed, r)
	next.position = position.add(r.scale(positionStep, 0))
	if slot == slotPositionAlone {
		next.classes[0], surprise = classes, size
	}
	next.acceleration = vec{}
	if base != &origin {
		perSecond := 1 << (timeBits + 8) / elapsed
		if next.linear == Implied {
			next.velocity = predicted.add(r.scale(positionStep*perSecond, 8))
		}
		next.acceleration = next.velocity.sub(base.velocity).scale(perSecond, 8)
	}
	return surprise
}

// angular codes spin and rotation in the same way.
func (c *coder) angular(base, next *State, want *kinematics, how predictor, elapsed int64, lasts float32, f *FeatureSet) {
	predicted := base.spin
	switch how {
	case staying:
		predicted = vec{}
	case sliding:
		predicted = predicted.scale(1, 1)
	}
	speed, was := predicted.scale(1, 10), &base.classes[1]
	f[featureCoarse], f[featureSibling] = detailFeature(next.angular, base.angular), 0
	var r vec
	slot := slotRotationAlone
	switch next.spin = predicted; next.angular {
	case Coarse, Fine:
		step := next.angular.step(c.spinStep)
		if !c.reading {
			if r = want.spin.sub(predicted).steps(step); lasts > 0 && base != &origin {
				r = c.aimSpin(base, want, predicted, r, step, elapsed, float64(lasts))
			}
		}
		r, next.classes[1], _ = c.vector(slotFor(base, slotSpin, 6), f, was, speed, r)
		next.spin, slot, was = predicted.add(r.scale(step, 0)), slotRotation, &next.classes[1]
	case Zero:
		next.spin = vec{}
	case Implied:
	}
	rotation := base.rotation
	if base != &origin {
		rotation = rotation.spun(predicted.add(next.spin).scale(1, 1), elapsed)
	}
	if !c.reading {
		r = rotation.correctionTo(want.rotation, c.rotationStep)
	}
	f[featureSibling] = int32(base.classes[1][0]) + int32(base.classes[1][1]) + int32(base.classes[1][2])
	r, classes, _ := c.vector(slotFor(base, slot, 9), f, was, speed, r)
	correction := r.scale(c.rotationStep, 0)
	next.rotation = rotation.corrected(correction).normalized()
	if slot == slotRotationAlone {
		next.classes[1] = classes
	}
	if next.angular == Implied && base != &origin {
		// The angle is close to four times the correction.
		next.spin = predicted.add(correction.scale(1<<(timeBits+8)/elapsed, 8+rotationBits-spinBits-2))
	}
}

// extras codes what seldom changes.
func (c *coder) extras(base, next *State, t *Target) {
	next.Has = world.Fields(c.plain(uint32(t.Has), 3))
	if next.Has&world.HasScale != 0 {
		for i, was := range base.scale {
			next.scale[i] = was + int32(c.signed(tableScale, int64(t.Scale[i]-was)))
		}
	}
	next.Bytes = c.bytes(useOpaque, next.Bytes[:0], base.Bytes, t.Bytes)
}

func (t *Target) hasExtras(base *State) bool {
	return t.Has != base.Has || t.Has&world.HasScale != 0 && t.Scale != base.scale || string(t.Bytes) != string(base.Bytes)
}
