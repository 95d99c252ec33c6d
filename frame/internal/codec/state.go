package codec

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"strings"

	"snaprelay/world"
)

const (
	// A step of position or rotation equals its tolerance. Rounding all three axes the wrong way stays within it.
	// positionStep is in the units that positions are held in.
	positionStep = 256
	// A fine step of velocity or spin is this many of those a second, and a coarse step four times as many.
	fineSteps = 4
	// exactUnit is that unit for a record whose floats travel verbatim.
	exactUnit = 1.0 / (1 << 26)
	// longestGap bounds the time over which a baseline is extrapolated, and restGap the time that a waking object has moved for.
	longestGap = 1 << timeBits
	restGap    = 1 << timeBits / 16
	scaleStep  = 1.0 / 4096
	// nearShare leaves room for the rounding of whoever measures the error again.
	nearShare = 0.98
)

// Params is what both ends derive from their settings.
type Params struct {
	tickRate     int64
	unit         float64 // of position, in the game's units
	rotationStep int64   // of tan(angle / 4)
	spinStep     int64
	gravity      vec
	exactGravity vec
	limit        float32
	reach        float32 // the tolerance of position, squared
	turn         float64 // the tangent of half that of rotation, squared
	salt         uint32
}

// NewParams derives the steps from a tolerance. With a zero in it, only verbatim records can be coded.
// The settings go into every checksum, so that a frame made for others is refused.
func NewParams(tolerance world.Deviation, tickRate int, gravity world.Vec3, customStrategies []string) *Params {
	p := &Params{tickRate: int64(max(tickRate, 1)), exactGravity: toFixed(gravity, 1/exactUnit)}
	settings := binary.LittleEndian.AppendUint32([]byte{Version}, uint32(tickRate))
	for _, f := range []float32{tolerance.Position, tolerance.Rotation, gravity[0], gravity[1], gravity[2]} {
		settings = binary.LittleEndian.AppendUint32(settings, math.Float32bits(f+0)) // adding zero turns −0 into 0
	}
	p.salt = crc32.Checksum(append(settings, strings.Join(customStrategies, ",")...), castagnoli)
	angle := min(float64(tolerance.Rotation), 0.25)
	p.reach, p.turn = tolerance.Position*tolerance.Position*nearShare, math.Pow(math.Tan(angle/2), 2)*nearShare
	p.rotationStep = int64(angle * (one / 4))
	p.spinStep = int64(angle * (fineSteps << spinBits))
	if p.unit = float64(tolerance.Position) / positionStep; p.unit > 1e-12 && p.spinStep > 0 {
		p.gravity, p.limit = toFixed(gravity, 1/p.unit), float32(p.unit*(1<<40))
	}
	return p
}

// CanQuantize reports whether a motion is finite, in range, and has a true rotation.
func (p *Params) CanQuantize(m *Motion) bool {
	const fastestSpin = 1e4
	q := m.Rotation
	length := q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3]
	return m.Position.Dot(m.Position)+m.Velocity.Dot(m.Velocity) < p.limit*p.limit &&
		m.Spin.Dot(m.Spin) < fastestSpin*fastestSpin && length > 0.99 && length < 1.01
}

// CanQuantizeScale reports whether a scale is finite and in range.
func CanQuantizeScale(scale world.Vec3) bool { return scale.Dot(scale) < 1<<22 }

// near reports whether a quantized state is within tolerance of a pose, and has a true rotation.
func (p *Params) near(s *State, pose *world.Pose) bool {
	miss := s.position.toFloat(p.unit).Sub(pose.Position)
	turn := quatToFixed(pose.Rotation).after(quat{s.rotation.v.scale(-1, 0), s.rotation.w})
	x, y, z, w := float64(turn.v.x), float64(turn.v.y), float64(turn.v.z), float64(turn.w)
	return miss.Dot(miss) <= p.reach && x*x+y*y+z*z <= p.turn*w*w && magnitude(int64(magnitude(turn.w))-one) < one/64
}

// Motion is a pose and how it is changing.
type Motion struct {
	world.Pose
	Velocity, Spin world.Vec3
}

// State is an object as both ends hold it after an update. Later updates are coded against one.
type State struct {
	Tick     uint32
	Strategy uint8 // Rest, or an index into the strategies that the two ends share
	Role     world.Role
	Verbatim bool
	Has      world.Fields
	// Bytes is the whole record if it is verbatim, and otherwise the opaque part.
	Bytes []byte

	kinematics
	linear, angular Detail
	classes         [2][3]uint8 // of the first linear and angular residuals
	scale           [3]int32
	shape           shape
}

type kinematics struct {
	position, velocity, acceleration, spin vec
	rotation                               quat
}

// Rest is the strategy of an object that is known to be still.
const Rest = 0

// MostStrategies bounds State.Strategy.
const MostStrategies = 32

// origin is the baseline of an update that has none.
var origin = State{kinematics: kinematics{rotation: identity}}

// Set makes s a copy of from, reusing its own storage.
func (s *State) Set(from *State) {
	bytes := append(s.Bytes[:0], from.Bytes...)
	*s = *from
	s.Bytes = bytes
}

// Motion returns a state's motion in the game's units.
func (p *Params) Motion(s *State) Motion {
	unit := p.unit
	if s.Verbatim {
		unit = exactUnit
	}
	return Motion{world.Pose{Position: s.position.toFloat(unit), Rotation: s.rotation.toFloat()}, s.velocity.toFloat(unit), s.spin.toFloat(1.0 / (1 << spinBits))}
}

// Scale returns a quantized state's scale.
func (s *State) Scale() world.Vec3 {
	return world.Vec3{float32(s.scale[0]) * scaleStep, float32(s.scale[1]) * scaleStep, float32(s.scale[2]) * scaleStep}
}

// QuantizeScale returns a scale as it travels.
func QuantizeScale(scale world.Vec3) (steps [3]int32) {
	for i, s := range scale {
		steps[i] = int32(math.RoundToEven(float64(s) / scaleStep))
	}
	return steps
}

// elapsed returns the time over which a baseline is carried to a tick. It is never zero.
func (p *Params) elapsed(base *State, tick uint32) int64 {
	limit := int64(longestGap)
	if base.Strategy == Rest {
		limit = restGap
	}
	return min(max(int64(int32(tick-base.Tick))<<timeBits/p.tickRate, longestGap/1024), limit)
}

// Detail says how a velocity or a spin travels.
type Detail uint8

// The details.
const (
	Implied Detail = iota // it follows from how far the pose missed its prediction
	Coarse                // good for a round or two of extrapolation
	Fine
	Zero
)

// predictor says how a baseline is carried forward.
type predictor int

const (
	accelerating predictor = iota // as it was
	coasting
	falling
	staying
	sliding // in contact, and slowed by friction
	predictors
)

func (k *kinematics) predict(how predictor, gravity vec, elapsed int64) (position, velocity vec) {
	switch velocity = k.velocity; how {
	case accelerating:
		velocity = velocity.add(k.acceleration.scale(elapsed, timeBits))
	case falling:
		velocity = velocity.add(gravity.scale(elapsed, timeBits))
	case staying:
		return k.position, vec{}
	case sliding:
		velocity = velocity.scale(1, 2)
	case coasting, predictors:
	}
	return k.position.add(k.velocity.add(velocity).scale(elapsed, timeBits+1)), velocity
}

// bestPredictor returns the one that comes nearest to a position and, if it is to be sent, a velocity.
func (k *kinematics) bestPredictor(position, velocity vec, withVelocity bool, gravity vec, elapsed int64) (best predictor) {
	least := uint64(math.MaxUint64)
	for _, how := range [...]predictor{coasting, falling, accelerating, sliding, staying} {
		p, v := k.predict(how, gravity, elapsed)
		miss := position.sub(p).size()
		if withVelocity {
			miss += velocity.sub(v).scale(elapsed, timeBits).size()
		}
		if miss < least-least/4 { // a rarer choice has to earn its bits
			best, least = how, miss
		}
	}
	return best
}
