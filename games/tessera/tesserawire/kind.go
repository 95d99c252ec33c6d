package tesserawire

// Kind is one of the ways in which a record holds an object's state.
type Kind uint8

// The record kinds.
const (
	Packed             Kind = iota // pose, in steps of 1/512
	Full                           // pose, velocities and the game's prediction vectors, as floats
	Predicted                      // pose and velocities as floats, for the client's own physics
	QuantizedBody                  // pose in steps of 1/65536, and velocities
	QuantizedTransform             // pose, in steps of 1/10000
	ExactTransform                 // pose, as floats
)

var kindNames = [...]string{"packed", "full", "predicted", "quantized_body", "quantized_transform", "exact_transform"}

func (k Kind) String() string { return kindNames[k] }

// HasVelocity reports whether the kind carries linear and angular velocity.
func (k Kind) HasVelocity() bool { return k == Full || k == Predicted || k == QuantizedBody }

// FlagSleeping marks a record of any kind as at rest, in its flags byte.
const FlagSleeping = 0x20

const (
	flagYawOnly   = 0x01
	flagWide      = 0x02
	flagFull      = 0x04
	flagExact     = 0x08
	flagFine      = 0x10
	flagPredicted = 0x40
	flagMotion    = 0x80
)

// kindOf tests the flags in the engine's order, so that every value has a kind.
func kindOf(flags byte) Kind {
	switch {
	case flags&flagPredicted != 0:
		return Predicted
	case flags&flagFull != 0:
		return Full
	case flags&flagMotion != 0:
		return QuantizedBody
	case flags&flagFine != 0:
		return QuantizedTransform
	case flags&flagExact != 0:
		return ExactTransform
	default:
		return Packed
	}
}

// The sizes of the forms that a rotation takes, which also tell them apart.
const (
	yaw16Size = 2
	rot32Size = 4
	quatSize  = 16
)

const predictionSize = 32

// layout is the shape of the body that follows a flags byte.
type layout struct {
	kind         Kind
	grid         grid // zero for a position in floats
	positionSize int
	rotationSize int
	fixedSize    int // the whole body, but for the two svecs of a QuantizedBody
}

var layouts = func() (all [256]layout) {
	for flags := range all {
		all[flags] = layoutOf(byte(flags))
	}
	return all
}()

func layoutOf(flags byte) layout {
	l := layout{kind: kindOf(flags), positionSize: 12, rotationSize: quatSize}
	switch l.kind {
	case Packed:
		l.rotationSize = rot32Size
		if flags&flagYawOnly != 0 {
			l.rotationSize = yaw16Size
		}
		if flags&flagWide == 0 {
			l.grid = packedGrid
		}
	case QuantizedTransform:
		l.grid, l.rotationSize = transformGrid, rot32Size
	case QuantizedBody:
		if flags&flagExact == 0 {
			l.grid, l.rotationSize = bodyGrid, rot32Size
		}
	case Predicted:
		l.fixedSize = 24
	case Full:
		l.fixedSize = 24 + predictionSize
	case ExactTransform:
	}
	if l.grid != 0 {
		l.positionSize = 9
	}
	l.fixedSize += l.positionSize + l.rotationSize
	return l
}
