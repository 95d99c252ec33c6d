package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"snaprelay/world"
)

// A verbatim record keeps every bit. Where it holds its motion as little-endian
// floats, those are coded against a prediction, and the rest as bytes. The
// encoder finds them by their values, so no game has to describe its layout.

// The fields of a record, in the order that they are coded.
const (
	fieldVelocity = iota
	fieldPosition
	fieldSpin
	fieldRotation
	fields
)

var fieldFloats = [fields]int{3, 3, 3, 4}

// shape holds, for each field, one more than its offset in the record, or zero if it is not there.
type shape [fields]uint16

type floats [fields][4]float32

func floatsOf(m *Motion) (f floats) {
	copy(f[fieldVelocity][:], m.Velocity[:])
	copy(f[fieldPosition][:], m.Position[:])
	copy(f[fieldSpin][:], m.Spin[:])
	f[fieldRotation] = m.Rotation
	return f
}

// extract finds the fields in rest, which is a copy of the record, and zeroes them there.
func extract(rest []byte, values *floats, has world.Fields) (s shape) {
	from := 0
	for _, field := range [...]int{fieldPosition, fieldRotation, fieldVelocity, fieldSpin} {
		needs := world.HasPose
		if field == fieldVelocity || field == fieldSpin {
			needs = world.HasVelocity
		}
		if has&needs == 0 {
			continue
		}
		var buffer [16]byte
		pattern := buffer[:0]
		for _, value := range values[field][:fieldFloats[field]] {
			pattern = binary.LittleEndian.AppendUint32(pattern, math.Float32bits(value))
		}
		at := 0
		if !bytes.HasPrefix(rest[from:], pattern) { // most fields follow the one before
			at = bytes.Index(rest[from:], pattern)
		}
		if at >= 0 && from+at < math.MaxUint16 {
			s[field] = uint16(from + at + 1)
			from += at + len(pattern)
			clear(rest[from-len(pattern) : from])
		}
	}
	return s
}

func (s shape) field(record []byte, field int) []byte {
	start := int(s[field]) - 1
	if end := start + 4*fieldFloats[field]; start >= 0 && end <= len(record) {
		return record[start:end]
	}
	return nil
}

// ordered maps a float's bits to an integer that rises with it, and back.
func ordered(b uint32) uint32 { return b ^ uint32(int32(b)>>31)>>1 }

// finite leaves out what would not convert to an integer in the same way everywhere.
func finite(x float32) float64 {
	const limit = 1 << 24
	if x > -limit && x < limit {
		return float64(x)
	}
	return 0
}

func fixedOf(f *[4]float32, perUnit float64) vec {
	return vec{int64(finite(f[0]) * perUnit), int64(finite(f[1]) * perUnit), int64(finite(f[2]) * perUnit)}
}

func (c *coder) verbatim(base, next *State, t *Target, scratch *[2][]byte) {
	elapsed := c.elapsed(base, next.Tick)
	var values floats
	var how predictor
	rest, baseRest := append(scratch[0][:0], t.Bytes...), append(scratch[1][:0], base.Bytes...)
	scratch[0], scratch[1] = rest, baseRest
	for field := range fields {
		clear(base.shape.field(baseRest, field))
	}
	if !c.reading {
		values = floatsOf(&t.Motion)
		next.shape = extract(rest, &values, t.Has)
		how = base.bestPredictor(fixedOf(&values[fieldPosition], 1/exactUnit), fixedOf(&values[fieldVelocity], 1/exactUnit),
			next.shape[fieldVelocity] != 0, c.exactGravity, elapsed)
	}
	c.verbatimHead(base, next, t)
	how = predictor(c.symbol(tableRole+1, int(how), int(predictors)))
	next.Bytes = c.bytes(useRecord, next.Bytes[:0], baseRest, rest)

	var f FeatureSet
	f[floatGap] = int32(bits.Len64(uint64(elapsed)))
	if how == falling {
		f[floatFalling] = 1
	}
	position, velocity := base.predict(how, c.exactGravity, elapsed)
	next.velocity = velocity
	if c.floats(base, next, fieldVelocity, &values, velocity.toFloat(exactUnit), 0, &f) {
		next.velocity = fixedOf(&values[fieldVelocity], 1/exactUnit)
	}
	position = position.add(next.velocity.sub(velocity).scale(elapsed, timeBits+1))
	c.floats(base, next, fieldPosition, &values, position.toFloat(exactUnit), 0, &f)
	next.position = fixedOf(&values[fieldPosition], 1/exactUnit)
	next.acceleration = next.velocity.sub(base.velocity).scale(1<<(timeBits+8)/elapsed, 8)

	spin := base.spin
	if how == staying {
		spin = vec{}
	}
	c.floats(base, next, fieldSpin, &values, spin.toFloat(1.0/(1<<spinBits)), 0, &f)
	next.spin = fixedOf(&values[fieldSpin], 1<<spinBits)
	rotation := base.rotation.spun(spin.add(next.spin).scale(1, 1), elapsed).toFloat()
	c.floats(base, next, fieldRotation, &values, world.Vec3(rotation[:3]), rotation[3], &f)
	next.rotation = quat{fixedOf(&values[fieldRotation], one), int64(finite(values[fieldRotation][3]) * one)}
}

// verbatimHead codes the role, whether the object is at rest, and the shape.
func (c *coder) verbatimHead(base, next *State, t *Target) {
	head := int(t.Role)<<2 | int(min(t.Strategy, 1))<<1
	if next.shape != base.shape {
		head |= 1
	}
	head = c.symbol(tableRole, head, int(world.Simulated+1)<<2)
	next.Role, next.Strategy = world.Role(head>>2), uint8(head>>1&1)
	if head&1 == 0 {
		next.shape = base.shape
		return
	}
	for field := range next.shape {
		next.shape[field] = uint16(c.unsigned(tableShape, uint64(next.shape[field])))
	}
}

// The features of a verbatim float. A miss is the class of a residual plus the
// exponent of its float, which makes misses of large and small floats comparable.
const (
	floatExponent = iota
	floatPrevious // the misses of the two floats before
	floatEarlier
	floatSibling // the sum of the misses of the field before
	floatWas     // a miss in the baseline's update
	floatGap
	floatFalling
	floatExact // 1 if the float before was predicted exactly
	floatZero  // 1 if this one is predicted to be zero
	floatRest
)

// floats codes one field, if the record has it, and writes it into the record.
func (c *coder) floats(base, next *State, field int, values *floats, predicted world.Vec3, w float32, f *FeatureSet) bool {
	target := next.shape.field(next.Bytes, field)
	if target == nil {
		values[field] = [4]float32{}
		return false
	}
	guesses := [4]float32{predicted[0], predicted[1], predicted[2], w}
	if was := base.shape.field(base.Bytes, field); was != nil && base.unchangedBy(field, guesses) {
		for i := range fieldFloats[field] { // the baseline's own bits are finer than its integers
			guesses[i] = math.Float32frombits(binary.LittleEndian.Uint32(was[4*i:]))
		}
	}
	slot, history := slotFloat+3*field, &next.classes[field/2][field%2]
	f[floatWas], f[floatRest] = int32(base.classes[field/2][field%2]), int32(1-next.Strategy)
	var sum int32
	for i, guess := range guesses[:fieldFloats[field]] {
		if i == 3 && base != &origin {
			guess = completion(&values[field], guess)
		}
		guessBits := math.Float32bits(guess)
		f[floatExponent], f[floatZero] = max(int32(guessBits>>23&0xFF)-100, 0), 0
		if guessBits<<1 == 0 {
			f[floatZero] = 1
		}
		r := c.residual(slot+i, f, int64(int32(ordered(math.Float32bits(values[field][i]))-ordered(guessBits))))
		valueBits := ordered(ordered(guessBits) + uint32(r))
		values[field][i] = math.Float32frombits(valueBits)
		binary.LittleEndian.PutUint32(target[4*i:], valueBits)

		miss := classOf(r) + f[floatExponent]
		if f[floatExact] = 0; r == 0 {
			miss, f[floatExact] = 0, 1
		}
		f[floatPrevious], f[floatEarlier], sum = miss, f[floatPrevious], sum+miss
	}
	f[floatSibling], *history = sum, uint8(sum/4)
	return true
}

// unchangedBy reports whether a prediction is the baseline's own value.
func (s *State) unchangedBy(field int, guesses [4]float32) bool {
	var own world.Vec3
	switch field {
	case fieldVelocity:
		own = s.velocity.toFloat(exactUnit)
	case fieldPosition:
		own = s.position.toFloat(exactUnit)
	case fieldSpin:
		own = s.spin.toFloat(1.0 / (1 << spinBits))
	case fieldRotation:
		own = s.rotation.v.toFloat(1.0 / one)
	}
	return slices.Equal(own[:], guesses[:3])
}

// completion returns the fourth component of a unit quaternion, with the sign of a guess. It keeps a guess that is close.
func completion(q *[4]float32, guess float32) float32 {
	v := fixedOf(q, one)
	if v.size() > 2*one {
		return guess
	}
	rest := one*one - v.dot(v)
	// A square root is rounded alike on every machine.
	w := float32(math.Sqrt(float64(max(rest, 0))) / one)
	if guess < 0 {
		w = -w
	}
	if difference := w - guess; difference > -1e-6 && difference < 1e-6 {
		return guess
	}
	return w
}
