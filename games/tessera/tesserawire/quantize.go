package tesserawire

import (
	"math"

	"snaprelay/world"
)

// The arithmetic here matches the engine's bit for bit. Each float32(...) around
// a product stops the compiler from fusing it with an addition.

// round is math.Round, which is slower only for the sake of float64s.
func round(f float32) int32 { return int32(float64(f) + math.Copysign(0.5, float64(f))) }
func abs(f float32) float32 { return math.Float32frombits(math.Float32bits(f) &^ (1 << 31)) }

// grid is the steps per unit of a position held in three 24-bit integers.
type grid float32

const (
	packedGrid    grid = 512
	transformGrid grid = 10000
	bodyGrid      grid = 65536
)

// holds is false for NaN and infinity too.
func (g grid) holds(p *world.Vec3) bool {
	limit := (1<<23 - 1) / float32(g)
	return abs(p[0]) < limit && abs(p[1]) < limit && abs(p[2]) < limit
}

func (g grid) append(dst []byte, p *world.Vec3) []byte {
	x, y, z := round(p[0]*float32(g)), round(p[1]*float32(g)), round(p[2]*float32(g))
	return append(dst, byte(x), byte(x>>8), byte(x>>16), byte(y), byte(y>>8), byte(y>>16), byte(z), byte(z>>8), byte(z>>16))
}

func (g grid) read(p *world.Vec3, b []byte) []byte {
	rest := b[9:]
	p[0] = float32(int32(le.Uint32(b)<<8)>>8) / float32(g)
	p[1] = float32(int32(le.Uint32(b[2:]))>>8) / float32(g)
	p[2] = float32(int32(le.Uint32(b[5:]))>>8) / float32(g)
	return rest
}

// A rot32 word holds the index of a quaternion's largest component, then the
// other three in ten bits each.
const (
	rot32Scale = float32(0.70710678)
	rot32Max   = 1023
)

// rot32Others lists the three components that a word holds, by the largest.
var rot32Others = [4][3]uint8{{1, 2, 3}, {0, 2, 3}, {0, 1, 3}, {0, 1, 2}}

func packRot32(q *world.Quat) uint32 {
	largest, size := uint32(0), abs(q[0])
	for i := uint32(1); i < 4; i++ {
		if other := abs(q[i]); other > size {
			largest, size = i, other
		}
	}
	word, scale := largest, rot32Scale
	if q[largest%4] < 0 {
		scale = -scale
	}
	for _, i := range &rot32Others[largest%4] {
		var steps uint32 // which a NaN leaves at zero
		if unit := float32(q[i%4]*scale) + 0.5; unit >= 1 {
			steps = rot32Max
		} else if unit > 0 {
			steps = uint32(round(rot32Max * unit))
		}
		word = word<<10 | steps
	}
	return word
}

func unpackRot32(q *world.Quat, word uint32) {
	component := func(shift int) float32 { return (float32(int32(word>>shift&rot32Max))/rot32Max - 0.5) / rot32Scale }
	a, b, c := component(20), component(10), component(0)
	squares := float32(a*a) + float32(b*b) + float32(c*c)
	var largest float32
	if squares < 1 {
		largest = float32(math.Sqrt(float64(1 - squares)))
	}
	inverse := 1 / float32(math.Sqrt(float64(squares+float32(largest*largest))))
	others := &rot32Others[word>>30]
	q[word>>30], q[others[0]%4], q[others[1]%4], q[others[2]%4] = largest*inverse, a*inverse, b*inverse, c*inverse
}

func isYawOnly(q world.Quat) bool { return abs(q[0]) < 0.0005 && abs(q[2]) < 0.0005 }

// packYaw16 holds half the yaw angle, which is what a quaternion is made of.
func packYaw16(q world.Quat) uint16 {
	half := float32(math.Atan2(float64(q[1]), float64(q[3])))
	return uint16(round(half / math.Pi * 32768))
}

func unpackYaw16(word uint16) world.Quat {
	sin, cos := math.Sincos(float64(float32(int16(word)) / 32768 * math.Pi))
	return world.Quat{0, float32(sin), 0, float32(cos)}
}

// An svec is an exponent and three 16-bit mantissas, or svecZero alone.
const (
	svecZero = 0x80
	svecMax  = 32767
)

func appendSvec(dst []byte, v world.Vec3) []byte {
	largest := max(abs(v[0]), abs(v[1]), abs(v[2]))
	if finite := largest <= math.MaxFloat32; !finite || largest < 1e-7 {
		return append(dst, svecZero)
	}
	// Rounding the logarithm gives some powers of two a spare bit, as in the engine.
	log := float32(math.Log(float64(largest)))
	exponent := min(max(int(math.Ceil(float64(log)/math.Ln2)), -100), 100)
	scale := float32(math.Ldexp(svecMax, -exponent))
	dst = append(dst, byte(exponent))
	for _, c := range v {
		dst = le.AppendUint16(dst, uint16(round(min(max(c*scale, -svecMax), svecMax))))
	}
	return dst
}

func readSvec(v *world.Vec3, b []byte) []byte {
	if b[0] == svecZero {
		return b[1:]
	}
	step := float32(math.Ldexp(1, int(int8(b[0]))) / svecMax)
	for i := range v {
		v[i] = float32(int16(le.Uint16(b[1+2*i:]))) * step
	}
	return b[7:]
}

func (r *reader) skipSvec(field string) {
	if r.u8(field) != svecZero {
		r.take(field, 6)
	}
}
