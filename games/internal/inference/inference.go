// Package inference works out from recorded bytes where a snapshot holds motion. It knows no game.
//
// It looks for a header, records of one size, and a trailer. A field gets a role that lets the relay round it
// only where its numbers bear that out, in the messages that were studied and again in some that were held back.
package inference

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"snaprelay/games/outline"
)

const (
	// mostKinds is how many formats one sample may yield.
	mostKinds = 4
	// leastMessages is how many it takes to judge by.
	leastMessages = 12
)

// Format is one kind of snapshot.
type Format struct {
	BigEndian bool
	// The sizes are in bytes.
	HeaderSize, Stride, TrailerSize int
	// Header and Record hold what was understood, in the order of the wire. All else is exact.
	Header, Record []Field
	World          World
	// Steady says that the snapshots are all of much one size, as those are that list every object.
	Steady bool
	// Evidence is for the format as a whole, in sentences.
	Evidence []string
}

// Field is some numbers of one type that follow each other.
type Field struct {
	// Value has the place and the type. Its Meaning and Axis are not used.
	outline.Value
	// Role is a word of the layout language, or empty.
	Role string
	// Turn is the value of an angle that makes a full turn.
	Turn float64
	// Equals, if set, is the value by which the snapshot is recognised.
	Equals *int64
	Why    string

	// holds repeats the field's test on other rows. Only a field that may be rounded has one.
	holds func(*table) bool
}

// Rounded reports whether the relay may change the field, within the tolerance.
func (f Field) Rounded() bool { return f.holds != nil }

// End is the offset in bits of what follows the field.
func (f Field) End() int { return f.At + int(f.Count)*int(f.Bits) }

// Fits reports whether a message is recognised as this snapshot, and has its form.
func (f *Format) Fits(data []byte) bool {
	body := len(data) - f.HeaderSize - f.TrailerSize
	if body < 0 || body%f.Stride != 0 {
		return false
	}
	return !slices.ContainsFunc(f.Header, func(h Field) bool {
		v := h.Raw(data, 0)
		return h.Equals != nil && v != uint64(*h.Equals) || h.Role == "count" && v != uint64(body/f.Stride)
	})
}

// SharesWorld reports whether another format can stand in one layout with this: in its byte order, and with its tolerance.
func (f *Format) SharesWorld(first *Format) bool {
	return f.BigEndian == first.BigEndian && f.World.UnitsPerMetre >= first.World.UnitsPerMetre
}

func (f *Format) String() string {
	var roles []string
	for _, field := range f.Record {
		if field.Role != "smooth" {
			roles = append(roles, field.Role)
		}
	}
	return fmt.Sprintf("%d-byte records (%s) after a header of %d", f.Stride, strings.Join(roles, ", "), f.HeaderSize)
}

// Infer returns the kinds of snapshot in the sample, the largest first. With none, the error says what it did find.
func (s *Sample) Infer() (formats []*Format, err error) {
	studied, held := s.split()
	if len(studied) < leastMessages {
		return nil, fmt.Errorf("there are only %d messages to judge by", len(studied))
	}
	failedBytes := 0
	for _, pool := range pools(studied) {
		pool = slices.DeleteFunc(pool, func(m message) bool {
			return slices.ContainsFunc(formats, func(f *Format) bool { return f.Fits(m.data) })
		})
		if len(formats) == mostKinds || len(pool) < leastMessages || len(formats) > 0 && 10*size(pool) < size(studied) {
			continue
		}
		f, failure := inferKind(pool, studied, held)
		if failure != nil {
			if err == nil || size(pool) > 2*failedBytes {
				err, failedBytes = failure, size(pool)
			}
		} else if len(formats) == 0 || f.keyed() && formats[0].keyed() && f.SharesWorld(formats[0]) {
			formats = append(formats, f)
		}
	}
	if len(formats) > 0 {
		return formats, nil
	}
	return nil, err
}

func (f *Format) keyed() bool {
	return slices.ContainsFunc(f.Header, func(h Field) bool { return h.Equals != nil })
}

// pools returns the groups of messages that may be of one kind: those with a first byte that keeps coming, and then all.
func pools(messages []message) (groups [][]message) {
	var byFirst [256][]message
	for _, m := range messages {
		byFirst[m.data[0]] = append(byFirst[m.data[0]], m)
	}
	for _, group := range byFirst {
		if len(group) < len(messages) && 10*size(group) >= size(messages) && 4*windows(group) >= 3*windows(messages) {
			groups = append(groups, group)
		}
	}
	slices.SortStableFunc(groups, func(a, b []message) int { return size(b) - size(a) })
	return append(groups, slices.Clone(messages))
}

// inferKind tries the likely strides, and keeps the first that shows motion.
func inferKind(pool, studied, held []message) (*Format, error) {
	var failure error
	for _, stride := range strides(pool) {
		r, err := readBest(cuts(pool, stride), studied)
		if failure = cmp.Or(failure, err); r == nil {
			continue
		}
		if part := r.axisSpacing(); part >= leastStride && r.stride%part == 0 {
			// These may be one axis of several objects.
			if smaller, _ := readBest(cuts(pool, part), studied); smaller != nil {
				r = smaller
			}
		}
		return &r.Format, r.check(held)
	}
	return nil, cmp.Or(failure, errors.New("the messages are not made of records of one size"))
}

// readBest returns the reading that shows the most motion, or else the first failure, if there were cuts.
func readBest(cuts []cut, studied []message) (best *reading, failure error) {
	for _, c := range cuts {
		if best != nil && !best.mayBeCutShort() {
			break
		}
		r, err := read(c, studied)
		if failure = cmp.Or(failure, err); err == nil && (best == nil || r.roundedBits() > best.roundedBits()) {
			best = r
		}
	}
	return best, failure
}
