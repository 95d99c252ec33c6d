package motion

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/games/outline"
	"snaprelay/world"
)

var (
	usual = world.Deviation{Position: 0.001, Rotation: 0.5 * math.Pi / 180}
	epoch = time.Unix(1<<30, 0)
)

// format is a seeded way of writing bodies into rows.
type format struct {
	values []outline.Value
	size   int
}

// plainFormat is an id, a position and a quaternion, and a health.
var plainFormat = format{[]outline.Value{outline.Floats(outline.Position, 4, 3), outline.Floats(outline.Quaternion, 16, 4)}, 33}

func randomFormat(r *rand.Rand) (f format) {
	big, at := r.IntN(2) == 0, 32
	add := func(meaning outline.Meaning, count int, reach float64) {
		v := outline.Value{Meaning: meaning, Count: uint8(count), BigEndian: big, Bits: []uint8{32, 32, 64, 16}[r.IntN(4)]}
		if meaning != outline.Basis && r.IntN(3) == 0 {
			v.Storage, v.Bits = outline.Storage(1+r.IntN(2)), uint8(9+r.IntN(24))
			if v.Scale = 2 * reach / math.Ldexp(1, int(v.Bits)); v.Storage == outline.Unsigned {
				v.Offset = -reach
			}
		}
		apart := meaning != outline.Basis && r.IntN(3) == 0
		for axis := range count {
			if v.At = at; apart {
				v.Axis, v.Count, at = uint8(axis), 1, at+r.IntN(9)
			}
			if at += int(v.Bits); apart || axis == 0 {
				f.values = append(f.values, v)
			}
		}
	}
	axes := 2 + r.IntN(2)
	add(outline.Position, axes, 64)
	if r.IntN(2) == 0 {
		add(outline.Velocity, axes, 32)
	}
	switch r.IntN(6) {
	case 0:
		add(outline.Quaternion, 4, 1.01)
	case 1:
		add(outline.Angle, 1+2*r.IntN(2), math.Pi)
	case 2:
		add(outline.Direction, 3, 1.01)
	case 3:
		add(outline.Basis, 9, 1)
	case 4:
		add(outline.Quaternion, 3, 1.01)
	}
	if r.IntN(2) == 0 {
		f.values, at = append(f.values, outline.Value{At: at, Storage: outline.Unsigned, Bits: 11, Count: 1, BigEndian: big}), at+11
	}
	f.size = (at+7)/8 + 1
	return f
}

type body struct {
	id             uint32
	pose           world.Pose
	velocity, spin world.Vec3
	health         byte
}

// scene is bodies that fly, bounce, rest, come and go.
type scene struct {
	*rand.Rand
	format
	bodies []body
	lastID uint32
	tick   int
	calm   bool // nothing moves
}

const period = 50 * time.Millisecond

func newScene(seed uint64, f format, bodies int) *scene {
	s := &scene{Rand: rand.New(rand.NewPCG(seed, 1)), format: f}
	for range bodies {
		s.spawn()
	}
	return s
}

func (s *scene) vector(reach float32) world.Vec3 {
	return world.Vec3{s.Float32() - 0.5, s.Float32() - 0.5, s.Float32() - 0.5}.Scale(2 * reach)
}

func (s *scene) spawn() {
	s.lastID++
	b := body{id: s.lastID, pose: world.Pose{Position: s.vector(20), Rotation: world.Identity.Turn(s.vector(2))}, velocity: s.vector(2), spin: s.vector(2)}
	s.bodies = slices.Insert(s.bodies, s.IntN(len(s.bodies)+1), b)
}

func (s *scene) step() {
	if s.tick++; s.calm {
		return
	}
	if s.IntN(10) == 0 {
		gone := s.IntN(len(s.bodies))
		s.bodies = slices.Delete(s.bodies, gone, gone+1)
		s.spawn()
	}
	for i := range s.bodies {
		b := &s.bodies[i]
		switch s.IntN(100) {
		case 0, 1:
			b.velocity, b.spin = s.vector(3), s.vector(4)
		case 2:
			b.velocity, b.spin = world.Vec3{}, world.Vec3{}
			b.health++
		}
		b.pose.Position = b.pose.Position.Add(b.velocity.Scale(float32(period.Seconds())))
		b.pose.Rotation = b.pose.Rotation.Turn(b.spin.Scale(float32(period.Seconds())))
	}
}

func (s *scene) write(b *body, row []byte) {
	le.PutUint32(row, b.id)
	row[len(row)-1] = b.health
	facing := b.pose.Rotation.Rotate(world.Vec3{0, 0, 1})
	for _, v := range s.values {
		var numbers []float32
		switch v.Meaning {
		case outline.Position:
			numbers = b.pose.Position[:]
		case outline.Velocity:
			numbers = b.velocity[:]
		case outline.Quaternion:
			numbers = b.pose.Rotation[:]
		case outline.Direction:
			numbers = facing[:]
		case outline.Angle:
			numbers = []float32{float32(math.Atan2(float64(facing[0]), float64(facing[2]))), facing[1], facing[0]}
		case outline.Basis:
			v.Compose(row, b.pose.Rotation, world.Vec3{1, 2, 0.3})
			continue
		default:
			numbers = []float32{float32(s.tick * 37 % 2048)}
		}
		for i := range int(v.Count) {
			stored := float64(numbers[int(v.Axis)+i]) - v.Offset
			if v.Scale != 0 {
				stored /= v.Scale
			}
			v.SetRaw(row, i, v.Nearest(stored))
		}
	}
}

// said is one message of the host, with its outline.
type said struct {
	world.Message
	outline outline.Outline
}

// say writes some bodies between a tick with a part's number, and a trailer.
func (s *scene) say(bodies []body, part int, delivery world.Delivery) said {
	m := said{Message: world.Message{Data: le.AppendUint16(le.AppendUint32(nil, uint32(s.tick)), uint16(part)), Channel: 2, Delivery: delivery}}
	m.outline.Reset(m.Message)
	m.outline.Kind = uint64(part)
	for i := range bodies {
		start := len(m.Data)
		m.Data = append(m.Data, make([]byte, s.size)...)
		s.write(&bodies[i], m.Data[start:])
		m.outline.Rows = append(m.outline.Rows, outline.Row{Key: world.Key(bodies[i].id), Start: start, End: len(m.Data), Values: s.values})
	}
	m.Data = append(m.Data, "end"...)
	return m
}

// compare returns how far the motion of a rebuilt message is off, in tolerances. All else must be the same.
func compare(t testing.TB, want said, got world.Message, tolerance world.Deviation) (worst float64) {
	t.Helper()
	if len(got.Data) != len(want.Data) || got.Channel != want.Channel || got.Delivery != want.Delivery {
		t.Fatalf("got %d bytes on channel %d in mode %d, want %d, %d, %d", len(got.Data), got.Channel, got.Delivery, len(want.Data), want.Channel, want.Delivery)
	}
	patched := slices.Clone(got.Data)
	for _, row := range want.outline.Rows {
		a, b := want.Data[row.Start:row.End], patched[row.Start:row.End]
		squares := map[outline.Meaning]float64{}
		for _, v := range row.Values {
			if v.Meaning == outline.Smooth || row.Own || tolerance.Position == 0 {
				continue
			}
			for i := range int(v.Count) {
				if v.Raw(a, i) != v.Raw(b, i) {
					squares[v.Meaning] += math.Pow(v.Number(a, i)-v.Number(b, i), 2)
				}
				v.SetRaw(b, i, v.Raw(a, i))
			}
		}
		turn := float64(tolerance.Rotation)
		allowed := map[outline.Meaning]float64{
			outline.Position: float64(tolerance.Position), outline.Velocity: float64(tolerance.Position) * outline.RateFactor,
			outline.Quaternion: turn / 2, outline.Direction: turn, outline.Angle: turn, outline.Basis: turn * math.Sqrt(1+4),
		}
		for meaning, square := range squares {
			if off := math.Sqrt(square) / allowed[meaning]; !(off <= worst) {
				worst = off
			}
		}
	}
	if !slices.Equal(patched, want.Data) {
		t.Fatalf("bytes that are no motion have changed:\n got %x\nwant %x", patched, want.Data)
	}
	return worst
}

// link joins an encoder to a decoder. It counts time in rounds.
type link struct {
	testing.TB
	*Encoder
	*rand.Rand
	decoder       *Decoder
	loss          float64
	delay, jitter int
	round, bytes  int
	largest       int
	down, up      []flying
	sent          map[string]said
}

type flying struct {
	world.Message
	due int
}

const room = 1200

func newLink(t testing.TB, tolerance world.Deviation) *link {
	return &link{TB: t, Encoder: NewEncoder(tolerance), decoder: NewDecoder(), Rand: rand.New(rand.NewPCG(7, 7)), sent: map[string]said{}}
}

func (l *link) take(messages ...said) (batch []*Message) {
	l.Helper()
	now := epoch.Add(time.Duration(l.round)*period + time.Duration(l.IntN(3000))*time.Microsecond)
	for _, m := range messages {
		taken, err := l.Take(now, m.Message, &m.outline)
		if err != nil {
			l.Fatal(err)
		}
		batch, l.sent[string(m.Data[:6])] = append(batch, taken), m
	}
	l.Forget(func(r *Row) bool { return now.Sub(r.Newest.At) > 4*period })
	return batch
}

func (l *link) launch(queue []flying, m world.Message) []flying {
	if m.Delivery == world.Reliable {
		return append(queue, flying{m, l.round + l.delay})
	}
	if l.Float64() > math.Pow(1-l.loss, float64(1+len(m.Data)/(room+1))) {
		return queue
	}
	return append(queue, flying{m, l.round + l.delay + l.IntN(l.jitter+1)})
}

func (l *link) land(queue *[]flying, take func(world.Message)) {
	*queue = slices.DeleteFunc(*queue, func(f flying) bool {
		if f.due <= l.round {
			take(f.Message)
		}
		return f.due <= l.round
	})
}

// play sends a batch, and returns what arrives in this round.
func (l *link) play(batch []*Message) (arrived []world.Message) {
	l.Helper()
	var packets []world.Message
	if !l.Busy() {
		packets = l.Encode(nil, batch, room)
	}
	if len(packets) == 0 && l.Unanswered() {
		packets = l.Poll(nil)
	}
	for _, m := range packets {
		l.bytes, l.largest, l.down = l.bytes+len(m.Data), max(l.largest, len(m.Data)), l.launch(l.down, m)
	}
	l.land(&l.down, func(m world.Message) {
		var err error
		if arrived, _, err = l.decoder.Decode(arrived, m); err != nil {
			l.Fatalf("round %d: %v", l.round, err)
		}
	})
	l.up = l.launch(l.up, world.Message{Data: l.decoder.AppendAck(nil), Delivery: world.Unsequenced})
	l.land(&l.up, func(m world.Message) {
		if !l.Acknowledge(m.Data) {
			l.Fatalf("the acknowledgement %x was refused", m.Data)
		}
	})
	l.round++
	return arrived
}

func (l *link) off(m world.Message) float64 {
	l.Helper()
	return compare(l, l.sent[string(m.Data[:6])], m, l.tolerance)
}
