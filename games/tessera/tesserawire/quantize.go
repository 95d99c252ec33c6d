package tesserawire

import (
	"math"

	"snaprelay/world"
)

// The arithmetic here matches the engine's bit for bit. Each float32(...) around
// a product stops the compiler from fusing it with an addition.

func round(f float32) int32 { return int32(math.Round(float64(f))) }
func abs(f float32) float32 { return float32(math.Abs(float64(f))) }

// grid is the steps per unit of a position held in three 24-bit integers.
type grid float32

const (
	packedGrid    grid = 512
	transformGrid grid = 10000
	bodyGrid      grid = 65536
)

// holds is false for NaN and infinity too.
func (g grid) holds(p world.Vec3) bool {
	limit := (1<<23 - 1) / float32(g)
	return abs(p[0]) < limit && abs(p[1]) < limit && abs(p[2]) < limit
}

func (g grid) append(dst []byte, p world.Vec3) []byte {
	for _, axis := range p {
		n := round(axis * float32(g))
		dst = append(dst, byte(n), byte(n>>8), byte(n>>16))
	}
	return dst
}

func (g grid) read(p *world.Vec3, b []byte) []byte {
	for i := range p {
		n := int32(b[0]) | int32(b[1])<<8 | int32(int8(b[2]))<<16
		p[i] = float32(n) / float32(g)
		b = b[3:]
	}
	return b
}

// A rot32 word holds the index of a quaternion's largest component, then the
// other three in ten bits each.
const (
	rot32Scale = float32(0.70710678)
	rot32Max   = 1023
)

func packRot32(q world.Quat) uint32 {
	largest := 0
	for i := range q {
		if abs(q[i]) > abs(q[largest]) {
			largest = i
		}
	}
	word := uint32(largest)
	for i, c := range q {
		if i == largest {
			continue
		}
		if q[largest] < 0 {
			c = -c
		}
		unit := min(max(float32(c*rot32Scale)+0.5, 0), 1)
		word = word<<10 | uint32(round(rot32Max*unit))&rot32Max // the mask contains a NaN
	}
	return word
}

func unpackRot32(word uint32) world.Quat {
	var q world.Quat
	var squares float32
	largest, shift := int(word>>30), 30
	for i := range q {
		if i == largest {
			continue
		}
		shift -= 10
		q[i] = (float32(word>>shift&rot32Max)/rot32Max - 0.5) / rot32Scale
		squares += float32(q[i] * q[i])
	}
	q[largest] = float32(math.Sqrt(float64(max(1-squares, 0))))
	inverse := 1 / float32(math.Sqrt(float64(squares+float32(q[largest]*q[largest]))))
	return world.Quat{q[0] * inverse, q[1] * inverse, q[2] * inverse, q[3] * inverse}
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
