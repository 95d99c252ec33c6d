package drafting_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

// host makes up a recording of either version.
type host struct {
	*tape.Tape
	dialect variant.Dialect
	round   int
	ids     []int
}

// methods gives Godot 4 its numbers.
var methods = []string{"state", "turn", "begin", "enter", "hurt", "perish", "shoot", "explode", "footstep", "steer"}

func number(n int) []byte     { return variant.AppendInt(nil, int64(n)) }
func float(x float64) []byte  { return variant.AppendReal(nil, float64(float32(x))) }
func word(text string) []byte { return variant.AppendString(nil, text) }

func (h *host) floats(t variant.Type, numbers ...float64) []byte {
	data := h.dialect.AppendFloats(nil, t)
	for _, x := range numbers {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(x)))
	}
	return data
}

func (h *host) vector(numbers ...float64) []byte {
	return h.floats([]variant.Type{2: variant.Vector2, variant.Vector3, variant.Quat}[len(numbers)], numbers...)
}

func (h *host) packed(t variant.Type, numbers []float64) []byte {
	return append(h.dialect.AppendContainer(nil, t, len(numbers)/t.Numbers()), h.floats(t, numbers...)[variant.TagBytes:]...)
}

func (h *host) array(items ...[]byte) []byte {
	return append(h.dialect.AppendContainer(nil, variant.Array, len(items)), slices.Concat(items...)...)
}

func (h *host) dictionary(pairs ...[]byte) []byte {
	return append(h.dialect.AppendContainer(nil, variant.Dictionary, len(pairs)/2), slices.Concat(pairs...)...)
}

// each joins what is made for every object.
func each[T any](h *host, part func(id int) []T) (all []T) {
	for _, id := range h.ids {
		all = append(all, part(id)...)
	}
	return all
}

// An object goes round in circles, and turns as it goes.
func (h *host) angle(id int) float64 {
	return math.Remainder(float64(id)+1.5*h.Now.Seconds(), 2*math.Pi)
}

func (h *host) position(id int) []float64 {
	return []float64{9*math.Cos(h.angle(id)) + float64(id%50), float64(id % 10), 9 * math.Sin(h.angle(id))}
}

func (h *host) velocity(id int) []float64 {
	return []float64{-13.5 * math.Sin(h.angle(id)), 0, 13.5 * math.Cos(h.angle(id))}
}

func (h *host) quaternion(id int) []float64 {
	return []float64{0, math.Sin(h.angle(id) / 2), 0, math.Cos(h.angle(id) / 2)}
}

func (h *host) at(id int) []byte { return h.vector(h.position(id)...) }

func (h *host) call(delivery world.Delivery, node, name string, args ...[]byte) {
	m := rpc.Message{
		Dialect: h.dialect, Source: rpc.Server, Path: []byte(node), Name: []byte(name), Method: uint16(slices.Index(methods, name)), Count: len(args),
	}
	for _, arg := range args {
		if h.dialect == variant.Godot4 && arg[0] == byte(variant.Int) {
			arg = variant.AppendCompactInt(nil, variant.Signed(arg[variant.TagBytes:]))
		}
		m.Rest = append(m.Rest, arg...)
	}
	channel := 2 - uint8(h.dialect)
	if delivery == world.Reliable {
		channel--
	}
	h.Send(channel, delivery, m.Append(nil))
}

func (h *host) state(node string, args ...[]byte) { h.call(world.Sequenced, node, "state", args...) }

// record sends a round every 50 ms. Object 40 comes in round 30 and goes in round 70.
func record(d variant.Dialect, rounds int, play func(*host)) []byte {
	h := &host{Tape: tape.New(), dialect: d}
	for h.round = range rounds {
		h.Now += 50 * time.Millisecond
		if h.ids = []int{3, 5, 8}; h.round >= 30 && h.round < 70 {
			h.ids = append(h.ids, 40)
		}
		play(h)
	}
	return h.Bytes()
}

func inspected(file []byte, game string) (*inspect.Report, error) {
	return inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{Game: game})
}
