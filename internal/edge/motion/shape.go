package motion

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"snaprelay/games/outline"
)

// form is how the numbers of a value become the integers of a sample.
type form uint8

const (
	formRaw     form = iota // every bit
	formStepped             // the nearest multiple of a step
	formUnit                // the same, for a vector whose length is restored to 1
	formBasis               // a unit quaternion, and the three scales
	forms
)

const (
	mostNumbers = outline.MostNumbers
	// basisNumbers is what a basis takes of a sample.
	basisNumbers = 4 + 3
	largestUnit  = 1 << 20
)

// field is a value with the way in which it travels. Its Scale and Offset do not.
type field struct {
	outline.Value
	form form
	// The stored number is its sample × step + zero, and one step is worth so much in the game's units.
	step, zero, worth float32
	// period is the steps after which a number comes round, or zero. For a unit vector it is the length.
	period int32
	first  int // in the sample
}

// part is the numbers of a sample that are predicted together.
type part struct {
	meaning  outline.Meaning
	form     form
	first, n int
	length   int64 // of a unit vector
	aided    bool  // a rate in the same row helps to predict it
}

// number is what prediction knows of one place in a sample.
type number struct {
	period int32
	worth  float32
	rate   int   // the place of its rate, if its part is aided
	travel int64 // the steps that one step of that rate makes in a tick, in 2^-travelBits
}

const travelBits = 24

// shape says where a row holds motion. It never changes.
type shape struct {
	wire []byte
	// signature is the same for shapes whose samples mean the same, wherever the numbers stand.
	signature string
	fields    []field
	parts     []part
	numbers   []number
	moving    int // how many numbers are motion; those that are Smooth follow
}

var (
	noShape  = &shape{}
	errShape = errors.New("a row's shape is malformed")
)

// wireField is a field as it travels.
type wireField struct {
	Meaning           outline.Meaning
	Form              form
	Count, Axis       uint8
	Step, Zero, Worth float32
	Period            int32
	// The rest is no part of the signature, unless the form is raw.
	Storage   outline.Storage
	Bits      uint8
	BigEndian bool
	At        uint32
}

const fieldBytes, signatureBytes, rawSignatureBytes = 27, 20, 22

func (f *field) append(wire []byte) []byte {
	wire, _ = binary.Append(wire, binary.LittleEndian, wireField{ // it has a fixed size
		f.Meaning, f.form, f.Count, f.Axis, f.step, f.zero, f.worth, f.period, f.Storage, f.Bits, f.BigEndian, uint32(f.At),
	})
	return wire
}

// parseShape serves both ends, so that they predict alike.
func parseShape(wire []byte) (*shape, error) {
	if len(wire)%fieldBytes != 0 {
		return nil, errShape
	}
	s := &shape{wire: wire}
	for ; len(wire) > 0; wire = wire[fieldBytes:] {
		var w wireField
		_, _ = binary.Decode(wire, binary.LittleEndian, &w) // there are enough bytes
		f := field{
			Value: outline.Value{At: int(w.At % (8 * largestMessage)), Meaning: w.Meaning, Storage: w.Storage, Bits: w.Bits, Count: w.Count, Axis: w.Axis, BigEndian: w.BigEndian},
			form:  w.Form, step: w.Step, zero: w.Zero, worth: w.Worth, period: w.Period, first: len(s.numbers),
		}
		if !f.sound() || s.moving < len(s.numbers) && f.Meaning != outline.Smooth {
			return nil, errShape
		}
		if s.add(f); len(s.numbers) > mostNumbers {
			return nil, errShape
		}
		if s.signature += string(wire[:signatureBytes]); f.form == formRaw {
			s.signature += string(wire[signatureBytes:rawSignatureBytes])
		}
	}
	s.findAid(outline.Position, outline.Velocity)
	s.findAid(outline.Angle, outline.Spin)
	return s, nil
}

func (f *field) sound() bool {
	switch {
	case !f.Fits(largestMessage) || f.form >= forms || f.period < 0:
		return false
	case f.form == formRaw:
		return f.Bits <= 32
	case f.form == formBasis && f.Count != 4 && f.Count != 9:
		return false
	}
	return f.form == formStepped || f.period > 0 && f.period <= largestUnit
}

func (s *shape) add(f field) {
	s.fields = append(s.fields, f)
	p := part{meaning: f.Meaning, form: f.form, first: f.first, n: int(f.Count)}
	each := number{period: f.period, worth: f.worth}
	if f.form >= formUnit {
		p.length, each.period = int64(f.period), 0
	}
	count := p.n
	switch last := len(s.parts) - 1; {
	case f.form == formBasis:
		p.form, p.n, count = formUnit, 4, basisNumbers
		s.parts = append(s.parts, p, part{meaning: f.Meaning, first: f.first + 4, n: 3})
	case last >= 0 && f.Meaning != outline.Smooth && s.parts[last].meaning == p.meaning && s.parts[last].form == p.form:
		s.parts[last].n += p.n
	default:
		s.parts = append(s.parts, p)
	}
	for range count {
		s.numbers = append(s.numbers, each)
	}
	if f.Meaning != outline.Smooth {
		s.moving = len(s.numbers)
	}
}

// findAid pairs a part with the rate that comes before it, if they have the same axes.
func (s *shape) findAid(meaning, rate outline.Meaning) {
	for i := 1; i < len(s.parts); i++ {
		p, r := &s.parts[i], &s.parts[i-1]
		if p.meaning != meaning || r.meaning != rate || p.n != r.n || p.form != formStepped || r.form != formStepped {
			continue
		}
		p.aided = true
		for axis := range p.n {
			n := &s.numbers[p.first+axis]
			travel := float64(s.numbers[r.first+axis].worth) / float64(n.worth) / ClockRate * (1 << travelBits)
			if n.rate = r.first + axis; math.Abs(travel) < 1<<travelBits {
				n.travel = int64(travel)
			}
		}
	}
}

func (s *shape) equals(other *shape) bool {
	return s == other || other != nil && bytes.Equal(s.wire, other.wire)
}

func (s *shape) fits(rowBytes int) bool {
	for i := range s.fields {
		if !s.fields[i].Fits(rowBytes) {
			return false
		}
	}
	return true
}

// marks is how many bytes remember the coding of a sample: the size of each residual, and each part's predictor.
func (s *shape) marks() int { return len(s.numbers) + len(s.parts) }

// shapes spares parsing those that have been seen.
type shapes map[string]*shape

func (known shapes) find(wire []byte) (*shape, error) {
	const most = 1024
	if s := known[string(wire)]; s != nil {
		return s, nil
	}
	s, err := parseShape(wire)
	if err != nil {
		return nil, err
	}
	if len(known) >= most {
		clear(known)
	}
	known[string(wire)] = s
	return s, nil
}
