package codec

import "math"

const (
	// aimParts is into how many parts aimSpin divides a step of rotation.
	aimParts = 16
	// bitPrice is the mean square error, in steps of rotation, that is worth one more bit.
	bitPrice = 0.07
)

// aimSpin chooses, among a rounded spin residual and its neighbours, the one that keeps the extrapolated rotation
// nearest the truth for some seconds. Its rounding then undoes the rotation's, where the two would otherwise add up.
func (c *coder) aimSpin(base *State, want *kinematics, predicted, r vec, step, elapsed int64, seconds float64) vec {
	spin := predicted.add(r.scale(step, 0))
	short := base.rotation.spun(predicted.add(spin).scale(1, 1), elapsed).correctionTo(want.rotation, max(c.rotationStep/aimParts, 1))
	slow := want.spin.sub(spin)
	// In a second, one step of spin turns by rate steps of rotation.
	rate, gap := fineSteps*float64(step)/float64(c.spinStep), float64(elapsed)/(1<<timeBits)
	aim := func(r, short, slow int64) int64 {
		best, least := r, math.Inf(1)
		for change := int64(-1); change <= 1; change++ {
			off := float64(float64(short)/aimParts) - float64(float64(change)*rate*gap/2)
			steps := math.Round(off)
			off -= steps
			drift := float64((float64(slow)/float64(step) - float64(change)) * rate * seconds)
			bits := float64(classOf(r+change) + classOf(int64(steps)))
			if cost := float64(off*(off+drift)) + drift*drift/3 + float64(bitPrice*bits); cost < least {
				best, least = r+change, cost
			}
		}
		return best
	}
	return vec{aim(r.x, short.x, slow.x), aim(r.y, short.y, slow.y), aim(r.z, short.z, slow.z)}
}
