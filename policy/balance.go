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
	sum   world.Deviation // of recent plans, in metres
	count float32         // of the errors in it
	arm   float32
	// usual is their mean, for changes that cannot be measured, such as another player's input. Among fast bodies a
	// fixed size would starve those. They count as zero in the mean, so a crowd of them cannot starve the bodies either.
	usual float32
}

// plan sets the arm and the usual error for a new plan.
func (b *balance) plan() {
	if b.arm = usualArm; b.sum.Rotation > 1e-6 {
		b.arm = min(max(b.sum.Position/b.sum.Rotation, shortestArm), longestArm)
	}
	b.usual = (b.sum.Position + b.sum.Rotation*b.arm) / max(b.count, 1)
	b.count *= balanceMemory
	b.sum = world.Deviation{Position: b.sum.Position * balanceMemory, Rotation: b.sum.Rotation * balanceMemory}
}

// weigh returns both errors as one, in metres, and notes them for later plans.
func (b *balance) weigh(metres, radians float32) float32 {
	if !(metres+radians < largestError) {
		return largestError
	}
	b.count++
	b.sum.Position += metres
	b.sum.Rotation += radians
	return min(metres+radians*b.arm, largestError)
}
