package policy

import "snaprelay/world"

const (
	// An arm, in metres, turns an angle into the distance that a point on a prop is moved by it, so that the two errors can be added.
	usualArm    = 0.3
	shortestArm = 0.1
	longestArm  = 10
	// balanceMemory is the weight that one plan's errors keep in the next.
	balanceMemory = 0.95
)

// balance weighs rotation against position, so that the two count the same over all that is owed. With a
// fixed arm, what spins would never catch up in a scene of fast bodies, nor what moves in one of tumbling bodies.
type balance struct {
	sum world.Deviation // of recent plans, in metres
	arm float32
}

// plan sets the arm for a new plan.
func (b *balance) plan() {
	if b.arm = usualArm; b.sum.Rotation > 1e-6 {
		b.arm = min(max(b.sum.Position/b.sum.Rotation, shortestArm), longestArm)
	}
	b.sum = world.Deviation{Position: b.sum.Position * balanceMemory, Rotation: b.sum.Rotation * balanceMemory}
}

// weigh returns both errors as one, in metres, and notes them for later plans.
func (b *balance) weigh(metres, radians float32) float32 {
	if !(metres+radians < largestError) {
		return largestError
	}
	b.sum.Position += metres
	b.sum.Rotation += radians
	return min(metres+radians*b.arm, largestError)
}
