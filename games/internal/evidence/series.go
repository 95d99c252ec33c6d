package evidence

import (
	"iter"
	"math"
	"slices"
)

// Series is a value of some numbers, as it changed for several objects.
type Series struct {
	Width  int
	Tracks []Track
}

// Track is an unbroken stretch of one object's values. An object may have several.
type Track struct {
	Object uint64
	Points []Point
}

// Point is a value, and when it arrived in seconds.
type Point struct {
	At    float64
	Value Vector
}

// Vector has any number of axes.
type Vector []float64

func (v Vector) minus(w Vector) Vector {
	d := make(Vector, len(v))
	for i := range v {
		d[i] = v[i] - w[i]
	}
	return d
}

func (v Vector) dot(w Vector) (sum float64) {
	for i := range v {
		sum += v[i] * w[i]
	}
	return sum
}

func (v Vector) length() float64 { return math.Sqrt(v.dot(v)) }

// reach is the largest magnitude on any axis.
func (v Vector) reach() (most float64) {
	for _, x := range v {
		most = max(most, math.Abs(x))
	}
	return most
}

// values yields every value that is finite.
func (s Series) values() iter.Seq[Vector] {
	return func(yield func(Vector) bool) {
		for _, t := range s.Tracks {
			for _, p := range t.Points {
				if p.Value.reach() < math.MaxFloat32 && !yield(p.Value) {
					return
				}
			}
		}
	}
}

// count returns how many values pass a test, and how many there are.
func (s Series) count(test func(Vector) bool) (pass, all int) {
	for v := range s.values() {
		if all++; test(v) {
			pass++
		}
	}
	return pass, all
}

func (s Series) always(test func(Vector) bool) bool {
	pass, all := s.count(test)
	return pass == all
}

// Span is the widest range of any axis, leaving out the outermost hundredths: a body may fall out of the world.
func (s Series) Span() (widest float64) {
	var numbers []float64
	for axis := range s.Width {
		numbers = numbers[:0]
		for v := range s.values() {
			numbers = append(numbers, v[axis])
		}
		widest = max(widest, quantile(numbers, 0.99)-quantile(numbers, 0.01))
	}
	return widest
}

// Axis returns one of the numbers.
func (s Series) Axis(axis int) Series { return s.Part(axis, 1) }

// Part returns some numbers that follow each other.
func (s Series) Part(first, count int) Series {
	return s.mapped(count, func(v Vector) Vector { return v[first : first+count] })
}

func (s Series) mapped(width int, convert func(Vector) Vector) Series {
	result := Series{Width: width}
	for _, t := range s.Tracks {
		points := make([]Point, len(t.Points))
		for i, p := range t.Points {
			points[i] = Point{p.At, convert(p.Value)}
		}
		result.Tracks = append(result.Tracks, Track{t.Object, points})
	}
	return result
}

// valueAt returns an object's last value at a time within one of its tracks.
func (s Series) valueAt(object uint64, at float64) (Vector, bool) {
	for _, t := range s.Tracks {
		if n := len(t.Points); t.Object == object && n > 0 && t.Points[0].At <= at && at <= t.Points[n-1].At {
			after, _ := slices.BinarySearchFunc(t.Points, at, func(p Point, at float64) int {
				if p.At <= at {
					return -1
				}
				return 1
			})
			return t.Points[after-1].Value, true
		}
	}
	return nil, false
}

// quantile sorts the numbers. It is zero for none.
func quantile(numbers []float64, share float64) float64 {
	if len(numbers) == 0 {
		return 0
	}
	slices.Sort(numbers)
	return numbers[int(math.Round(share*float64(len(numbers)-1)))]
}

func percent(part, whole int) int { return 100 * part / max(whole, 1) }
