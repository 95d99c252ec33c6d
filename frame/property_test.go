package frame

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// weather is what a link does to the messages of one direction.
type weather struct{ loss, repeat, delay float64 }

type inFlight struct {
	due    uint64 // the number of the frame after which it arrives
	number uint64
	data   []byte
	states map[world.Key]codec.State // as the sender holds them
}

type moment struct {
	key  world.Key
	tick uint32
}

// storm is a world that changes in every way at random, behind a link that misbehaves.
type storm struct {
	*link
	random       *rand.Rand
	keys         []world.Key
	bodies       map[world.Key]*world.State
	truth        map[moment]world.State
	client       map[world.Key]world.Sighting // the first state of each object's newest tick
	clientTick   map[world.Key]uint32
	down, up     weather
	frames, acks []inFlight
	lossless     bool
	partial      bool // the host leaves out objects that have changed

	reader        *codec.Reader // beside the receiver's, to see whole states
	newest        uint64
	reconstructed int
}

func newStorm(t testing.TB, seed uint64) *storm {
	tolerance := []world.Deviation{fine, fine, {Position: 0.01, Rotation: 0.03}, {}}[seed%4]
	s := &storm{
		link: newLink(t, settingsFor(tolerance)), random: rand.New(rand.NewPCG(seed, 4)), bodies: map[world.Key]*world.State{},
		truth: map[moment]world.State{}, client: map[world.Key]world.Sighting{}, clientTick: map[world.Key]uint32{},
		keys: []world.Key{0, math.MaxUint64, 1 << 40},
	}
	for i := range 21 {
		s.keys = append(s.keys, world.Key(1+i*i))
	}
	s.reader, s.carry = codec.NewReader(s.sender.params, nil), s.launch
	return s
}

// skipTo has both ends behave as if frames up to a number had been lost, but for the few that keep the receiver in step.
func (s *storm) skipTo(number uint64) {
	for _, next := range []uint64{number / 3, 2 * number / 3, number} {
		s.sender.next, s.sender.oldest = next, next
		s.round()
	}
}

func (s *storm) chance(p float64) bool { return s.random.Float64() < p }

func (s *storm) vector(size float32) world.Vec3 {
	return world.Vec3{s.random.Float32() - 0.5, s.random.Float32() - 0.5, s.random.Float32() - 0.5}.Scale(2 * size)
}

func (s *storm) send(queue *[]inFlight, w weather, m inFlight) {
	for again := !s.chance(w.loss); again; again = s.chance(w.repeat) {
		if m.due = s.sender.next - 1; s.chance(w.delay) {
			m.due += s.random.Uint64N(40)
		}
		*queue = append(*queue, m)
	}
}

func (s *storm) arrivals(queue *[]inFlight, arrive func(inFlight)) {
	*queue = slices.DeleteFunc(*queue, func(m inFlight) bool {
		if m.due < s.sender.next {
			arrive(m)
		}
		return m.due < s.sender.next
	})
}

func (s *storm) launch(frame []byte) {
	l := &s.sender.ledger
	m := inFlight{number: l.next - 1, data: frame, states: map[world.Key]codec.State{}}
	records := l.frames[m.number%codec.Window].records
	for i := range records {
		if r := &l.records[(l.head+l.count-1-i)&(len(l.records)-1)]; r.notice == 0 {
			m.states[r.entry.key] = detached(r.state.State(new(codec.State)))
		}
	}
	if len(frame) > s.room.Bytes && len(m.states) > 1 && !s.sender.hasOwn {
		s.Fatalf("a frame of %d bytes in a room of %d", len(frame), s.room.Bytes)
	}
	s.send(&s.frames, s.down, m)
	s.arrivals(&s.frames, s.receive)
	s.arrivals(&s.acks, func(m inFlight) {
		if !s.sender.Acknowledge(m.data) {
			s.Fatal("an acknowledgement was refused")
		}
	})
}

func detached(state *codec.State) (c codec.State) {
	c.Set(state)
	return c
}

func (s *storm) receive(m inFlight) {
	stamp, seen, err := s.receiver.Receive(m.data)
	if m.number+codec.AckBits <= s.newest && errors.Is(err, codec.ErrTooLate) {
		return
	}
	if err != nil {
		s.Fatalf("frame %d, after %d: %v", m.number, s.newest, err)
	}
	s.newest = max(s.newest, m.number)
	s.send(&s.acks, s.up, inFlight{data: s.receiver.AppendAck(nil)})
	f, _ := s.reader.Read(m.data)
	if stamp == nil {
		return
	}
	if !bytes.Equal(stamp.Header, headerAt(stamp.Tick)) {
		s.Fatalf("tick %d has the header %x", stamp.Tick, stamp.Header)
	}
	owned := 0
	for _, u := range f.Updates {
		if want, ok := m.states[u.Key]; ok != (u.Form < codec.Freeze) || ok && !reflect.DeepEqual(detached(&u.State), want) {
			s.Fatalf("frame %d, object %d:\nsent %+v\nread %+v", m.number, u.Key, want, u.State)
		} else if ok && want.Role == world.Owned {
			owned++
		}
	}
	for _, sighting := range seen {
		_, sent := m.states[sighting.Key]
		if s.judge(&sighting, stamp.Tick, sent); sighting.Role == world.Owned {
			owned--
		}
		if tick, ok := s.clientTick[sighting.Key]; !ok || int32(stamp.Tick-tick) > 0 {
			sighting.State.Record, sighting.State.Opaque = bytes.Clone(sighting.State.Record), bytes.Clone(sighting.State.Opaque)
			s.client[sighting.Key], s.clientTick[sighting.Key] = sighting, stamp.Tick
		}
	}
	if owned != 0 {
		s.Fatalf("frame %d lost owned records on the way out", m.number)
	}
}

func (s *storm) judge(seen *world.Sighting, tick uint32, sent bool) {
	if seen.Role != world.Watched && (!sent || seen.State.Record == nil) {
		s.Fatalf("object %d was synthesised in role %d", seen.Key, seen.Role)
	}
	if !sent {
		s.reconstructed++
	}
	// A host that leaves objects out says nothing against a resting state, so that may be repeated.
	if sent || s.lossless && (!s.partial || !seen.State.Asleep) {
		truth, ok := s.truth[moment{seen.Key, tick}]
		if !ok || !s.agrees(&seen.State, &truth) {
			s.Fatalf("object %d at %d (sent: %v):\nshown %+v\ntruth %+v", seen.Key, tick, sent, seen.State, truth)
		}
	}
}

func (s *storm) agrees(shown, truth *world.State) bool {
	if shown.Record != nil {
		return bytes.Equal(shown.Record, truth.Record)
	}
	return shown.Pose.Deviation(truth.Pose).Within(s.sender.Tolerance) && bytes.Equal(shown.Opaque, truth.Opaque) &&
		shown.Has == truth.Has&^world.HasVelocity && (truth.Has&world.HasScale == 0 || shown.Scale.Distance(truth.Scale) < 0.0003)
}

// disturb changes an object's place in the table, or its motion.
func (s *storm) disturb(key world.Key) {
	o, b := s.table.Find(key), s.bodies[key]
	switch event := s.random.IntN(400); {
	case o == nil && event < 60:
		s.treatment.Strategy = Strategies()[max(s.random.IntN(12)-6, 0)]
		s.object(key)
		state := posed(s.vector(20))
		s.bodies[key] = &state
	case o == nil:
	case event < 6:
		s.table.Remove(o)
		delete(s.bodies, key)
	case event < 8:
		s.table.Void(o)
	case event < 9:
		s.table.Withdraw(o)
	case event < 13:
		s.table.SetRole(o, world.Role(max(s.random.IntN(5)-2, 0)))
	case event < 17:
		b.Opaque = bytes.Repeat([]byte{byte(s.random.Uint32())}, s.random.IntN(12)*s.random.IntN(12))
	case event < 20:
		b.Has, b.Scale = b.Has^world.HasScale, s.vector(3)
	case event < 22:
		b.Has ^= world.HasVelocity
	case event < 23:
		b.Has ^= world.HasPose
	case event < 25:
		field := []*float32{&b.Position[1], &b.Rotation[3], &b.Velocity[0], &b.Spin[2], &b.Scale[0]}[s.random.IntN(5)]
		*field = math.Float32frombits(0x7F800000 | s.random.Uint32())
	case event < 27:
		b.Position, b.Spin = s.vector(float32(math.Pow(10, 9*s.random.Float64()))), s.vector(6000)
	case event < 40:
		b.Pose = world.Pose{Position: s.vector(20), Rotation: world.Identity.Turn(s.vector(3))}
		b.Has, b.Velocity, b.Spin, b.Scale = b.Has|world.HasPose, world.Vec3{}, world.Vec3{}, s.vector(2)
	case event < 70:
		b.Velocity, b.Spin = s.vector(4), s.vector(5)
	case event < 90:
		b.Velocity, b.Spin = world.Vec3{}, world.Vec3{}
	}
}

// step plays one round. At rest, nothing changes and the host sends everything.
func (s *storm) step(resting bool) {
	for _, key := range s.keys {
		if !resting {
			s.disturb(key)
		}
	}
	s.advance(!s.partial)
	for _, key := range s.keys {
		b := s.bodies[key]
		if b == nil {
			continue
		}
		if !resting {
			b.Position, b.Rotation = b.Position.Add(b.Velocity.Scale(0.05)), b.Rotation.Turn(b.Spin.Scale(0.05))
		}
		if !s.partial || resting || s.chance(0.7) {
			s.put(key, *b)
			truth := s.table.Find(key).State
			truth.Record, truth.Opaque = bytes.Clone(truth.Record), b.Opaque
			s.truth[moment{key, s.tick}] = truth
		}
	}
	s.room = world.Room{Bytes: []int{40, 96, 256, 1100}[s.random.IntN(4)], Whole: s.chance(0.7)}
	switch budget := s.random.IntN(8); {
	case resting || budget > 3:
		s.flush(40)
	case budget == 3:
		s.sendUpdates(1) // the round never closes
	default:
		s.flush(budget)
	}
	if s.chance(0.3) { // the shaper plans again within a round
		if o := s.table.Find(s.keys[s.random.IntN(len(s.keys))]); o != nil && !resting {
			s.table.Void(o)
		}
		s.flush(2)
	}
}

func (s *storm) play(rounds int) {
	for range rounds {
		s.step(false)
	}
}

// settle heals the link and stops the world. It allows no time for the policy's refresh to cover a missed repair.
func (s *storm) settle() {
	s.down, s.up = weather{}, weather{}
	for range 45 {
		s.step(true)
	}
	for o := range s.table.All() {
		shown := s.client[o.Key]
		if !s.agrees(&shown.State, &o.State) && (shown.State.Record == nil || o.Role == world.Owned || !shown.State.Pose.Deviation(o.State.Pose).Within(s.sender.Tolerance)) {
			s.Fatalf("object %d ends astray:\nshown %+v\ntruth %+v", o.Key, shown, o.State)
		}
	}
	if len(s.sender.entries) > s.table.Len() || len(s.sender.all) != len(s.sender.entries) {
		s.Fatalf("the sender has %d entries for %d objects", len(s.sender.entries), s.table.Len())
	}
}

func eachSeed(t *testing.T, seeds uint64, run func(*storm)) {
	if testing.Short() {
		seeds = min(seeds, 6)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newStorm(t, seed)
			s.partial = seed%3 == 2
			run(s)
		})
	}
}

func TestOnALosslessLinkEverythingShownIsWithinTolerance(t *testing.T) {
	eachSeed(t, 24, func(s *storm) {
		s.lossless = true
		s.play(150)
		s.up.delay = 0.9
		s.play(150)
		s.settle()
		if s.reconstructed == 0 && s.sender.Tolerance.Position > 0 {
			s.Error("nothing was reconstructed")
		}
		if len(s.receiver.objects) != s.table.Len() {
			s.Errorf("the receiver has %d objects of %d", len(s.receiver.objects), s.table.Len())
		}
	})
}

func TestTheEndsAgreeWhateverIsLostRepeatedOrReordered(t *testing.T) {
	skies := []weather{{}, {loss: 0.05}, {loss: 0.5}, {delay: 0.3, repeat: 0.2}, {0.2, 0.2, 0.8}, {loss: 1}}
	eachSeed(t, 24, func(s *storm) {
		s.skipTo(1<<16 - s.random.Uint64N(600))
		for range 10 {
			s.down, s.up = skies[s.random.IntN(len(skies))], skies[s.random.IntN(len(skies))]
			s.play(10 + s.random.IntN(50))
		}
		s.settle()
		if s.newest <= 1<<16 {
			s.Errorf("frame %d is short of the wrap", s.newest)
		}
	})
}

func TestTheEndsAgreeAfterAnOutageLongerThanTheWindow(t *testing.T) {
	eachSeed(t, 6, func(s *storm) {
		s.skipTo(1<<16 - 500)
		for _, direction := range []*weather{&s.down, &s.up} {
			s.down, s.up = weather{0.1, 0.1, 0.1}, weather{0.1, 0.1, 0.1}
			s.play(30)
			direction.loss = 1
			for end := s.sender.next + codec.Window - 50 + s.random.Uint64N(200); s.sender.next < end; {
				s.play(1)
			}
		}
		s.settle()
	})
}
