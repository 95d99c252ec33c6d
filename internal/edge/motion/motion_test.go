package motion

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"snaprelay/games/outline"
	"snaprelay/world"
)

var le = binary.LittleEndian

func TestEveryMessageThatArrivesIsWithinTolerance(t *testing.T) {
	seeds := uint64(400)
	if testing.Short() {
		seeds = 40
	}
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		s, l := newScene(seed, randomFormat(r), 12), newLink(t, []world.Deviation{usual, usual, {Position: 0.03, Rotation: 0.05}, {}}[r.IntN(4)])
		l.loss, l.delay, l.jitter = []float64{0, 0.05, 0.4}[r.IntN(3)], r.IntN(4), r.IntN(3)*r.IntN(2)
		delivery, each, sent, arrived := world.Delivery(r.IntN(3)), []int{1, 5, 12}[r.IntN(3)], 0, 0
		for round := range 60 {
			var messages []said
			for bodies := range slices.Chunk(s.bodies, each) {
				if round < 50 {
					messages = append(messages, s.say(bodies, len(messages), delivery))
				}
			}
			for _, m := range l.play(l.take(messages...)) {
				if arrived++; !(l.off(m) <= 1.01) {
					t.Fatalf("seed %d, round %d: motion is %v tolerances off, in %+v", seed, round, l.off(m), s.format)
				}
			}
			sent += len(messages)
			s.step()
		}
		if whole := delivery == world.Reliable || l.loss == 0 && l.jitter == 0; whole && arrived != sent || arrived < sent/4 {
			t.Fatalf("seed %d: %d of %d messages arrived, at a loss of %v", seed, arrived, sent, l.loss)
		}
	}
}

// cost plays a scene, and returns the bytes for each row once all are known.
func cost(s *scene, l *link, each int) float64 {
	const warming, rounds = 20, 100
	for round := range warming + rounds {
		if round == warming {
			l.bytes = 0
		}
		var messages []said
		for bodies := range slices.Chunk(s.bodies, each) {
			messages = append(messages, s.say(bodies, int(bodies[0].id)*count(each == 1), world.Unsequenced))
		}
		l.play(l.take(messages...))
		s.step()
	}
	return float64(l.bytes) / float64(rounds*len(s.bodies))
}

func TestWhatRowsCost(t *testing.T) {
	for name, c := range map[string]struct {
		each, delay int
		calm        bool
		most        float64
	}{
		"moving":                     {each: 100, most: 1.8},
		"moving, a long way off":     {each: 100, delay: 2, most: 4.5},
		"a message each, with stamp": {each: 1, most: 2.1},
		"at rest":                    {each: 100, calm: true, most: 0.1},
	} {
		s, l := newScene(1, plainFormat, 100), newLink(t, usual)
		s.calm, l.delay = c.calm, c.delay
		if got := cost(s, l, c.each); got > c.most {
			t.Errorf("%s: %.2f bytes a row, want at most %v", name, got, c.most)
		}
	}
}

func TestAnUnevenHostCostsLittleMore(t *testing.T) {
	play := func(uneven bool) int {
		s, l := newScene(1, plainFormat, 100), newLink(t, usual)
		for range 100 {
			l.play(l.take(s.say(s.bodies, 0, world.Unsequenced)))
			s.step()
			for range 1 + (s.IntN(3)-1)*count(uneven) {
				s.step()
			}
		}
		return l.bytes
	}
	if even, uneven := play(false), play(true); uneven > even*5/4 {
		t.Errorf("%d bytes with one to three steps a message, against %d with two", uneven, even)
	}
}

func TestALargeWorldComesInSingleDatagramsAndOutlivesTheirLoss(t *testing.T) {
	s, l := newScene(1, plainFormat, 900), newLink(t, usual)
	l.loss, l.delay = 0.1, 1
	const warming, rounds = 25, 40
	arrived := 0
	for round := range warming + rounds {
		if round == warming {
			l.largest, arrived = 0, 0
		}
		for _, m := range l.play(l.take(s.say(s.bodies, 0, world.Unsequenced))) {
			arrived++
			l.off(m)
		}
		s.step()
	}
	if l.largest > room || arrived < rounds*3/4 {
		t.Errorf("%d of %d snapshots arrived, and the largest packet had %d bytes", arrived, rounds, l.largest)
	}
	l.loss, s.calm = 0, true
	var last []world.Message
	for range 3 {
		last = l.play(l.take(s.say(s.bodies, 0, world.Unsequenced)))
		s.step()
	}
	if off := l.off(last[0]); off > 1 {
		t.Errorf("without loss, motion is %v tolerances off", off)
	}
}

func TestOmittedMotionIsCarriedForwardAndTheRestIsExact(t *testing.T) {
	s, l := newScene(1, plainFormat, 1), newLink(t, usual)
	b := &s.bodies[0]
	b.spin = world.Vec3{}
	for round := range 8 {
		s.tick, b.health, b.pose.Position[0] = round, byte(round), float32(round)
		batch := l.take(s.say(s.bodies, 0, world.Unsequenced))
		if _, lacking := l.Omit(batch[0], &batch[0].Pieces[1]); round < 3 {
			batch[0].Restore()
		} else if !lacking {
			t.Fatalf("round %d: nothing was left out", round)
		}
		if off := l.off(l.play(batch)[0]); off > 200 {
			t.Errorf("round %d: a body that moves a metre a round is %v mm off", round, off)
		}
	}
}

func TestNumbersThatAreNotWhatTheyShouldBeKeepEveryBit(t *testing.T) {
	s, l := newScene(1, plainFormat, 1), newLink(t, usual)
	for round, pose := range []world.Pose{
		{Position: world.Vec3{float32(math.NaN()), 0.12345}, Rotation: world.Quat{0.3, 0.1}},
		{Position: world.Vec3{1e30, 0.12345}},
		{Position: world.Vec3{float32(math.Inf(-1))}, Rotation: world.Quat{float32(math.NaN())}},
		{Position: world.Vec3{32, -0.5, 0}, Rotation: world.Identity}, // round numbers lie on the grid
	} {
		s.tick, s.bodies[0].pose = round, pose
		m := s.say(s.bodies, 0, world.Sequenced)
		if got := l.play(l.take(m)); !bytes.Equal(got[0].Data, m.Data) {
			t.Errorf("%v came as\n%x, want\n%x", pose, got[0].Data, m.Data)
		}
	}
}

func TestThePlayersOwnRowKeepsEveryBit(t *testing.T) {
	s, l := newScene(1, plainFormat, 5), newLink(t, usual)
	for range 20 {
		m := s.say(s.bodies, 0, world.Sequenced)
		m.outline.Rows[2].Own = true
		batch := l.take(m)
		if _, lacking := l.Omit(batch[0], &batch[0].Pieces[3]); lacking {
			t.Fatal("the own row was left out")
		}
		l.off(l.play(batch)[0])
		s.step()
	}
}

func TestAnAngleStaysWithinItsRange(t *testing.T) {
	degrees := outline.Floats(outline.Angle, 6, 1)
	degrees.Scale = math.Pi / 180
	l := newLink(t, usual)
	for round, angle := range []float32{359.99, 0.01, 179.99, -179.99, 90, 725} {
		m := said{Message: world.Message{Data: le.AppendUint32([]byte{byte(round), 0, 0, 0, 0, 0}, math.Float32bits(angle))}}
		m.outline.Rows = []outline.Row{{End: len(m.Data), Values: []outline.Value{degrees}}}
		got := math.Float32frombits(le.Uint32(l.play(l.take(m))[0].Data[6:]))
		if math.Abs(float64(got-angle)) > 0.5 || int(got/180) != int(angle/180) || angle == 90 && got != 90 {
			t.Errorf("%v came as %v", angle, got)
		}
	}
}

func TestTheGamesOwnMessagesPassWhateverTheyStartWith(t *testing.T) {
	for first := range 257 {
		m := world.Message{Data: []byte{byte(first), 1}[first/256*2:], Channel: 3}
		got, _, err := NewDecoder().Decode(nil, Escape(m))
		if err != nil || len(got) != 1 || !bytes.Equal(got[0].Data, m.Data) {
			t.Errorf("%x came as %v, %v", m.Data, got, err)
		}
	}
}

func TestAnOutlineThatDoesNotFitIsRefused(t *testing.T) {
	position := []outline.Value{outline.Floats(outline.Position, 0, 3)}
	for name, rows := range map[string][]outline.Row{
		"overlapping":    {{End: 20}, {Start: 10, End: 30}},
		"past the end":   {{End: 500}},
		"backward":       {{Start: 9, End: 3}},
		"a value beyond": {{End: 11, Values: position}},
		"many numbers":   {{End: 200, Values: []outline.Value{outline.Floats(outline.Smooth, 0, 33)}}},
	} {
		if _, err := NewEncoder(usual).Take(epoch, world.Message{Data: make([]byte, 200)}, &outline.Outline{Rows: rows}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// recorded returns the packets of a short match, and the acknowledgements that followed each round.
func recorded(t testing.TB, seed uint64) (packets [][]byte) {
	s, l := newScene(seed, randomFormat(rand.New(rand.NewPCG(seed, 0))), 4), newLink(t, usual)
	for range 12 {
		for _, m := range l.Encode(nil, l.take(s.say(s.bodies, 0, world.Delivery(seed%3))), room) {
			if _, _, err := l.decoder.Decode(nil, m); err != nil {
				t.Fatal(err)
			}
			packets = append(packets, m.Data)
		}
		l.Acknowledge(l.decoder.AppendAck(nil))
		l.round++
		s.step()
	}
	return packets
}

func decodeDamaged(t *testing.T, sound [][]byte, damaged []byte) {
	d := NewDecoder()
	for _, data := range append(sound[:len(sound):len(sound)], damaged, damaged) {
		got, _, err := d.Decode(nil, world.Message{Data: data})
		if d.AppendAck(nil); err != nil {
			return
		}
		total := 0
		for _, m := range got {
			total += len(m.Data)
		}
		if total > max(largestPacket, len(data)) {
			t.Fatalf("%d bytes became %d", len(data), total)
		}
	}
}

func FuzzDecode(f *testing.F) {
	var matches [6][][]byte
	for seed := range matches {
		matches[seed] = recorded(f, uint64(seed))
		for _, known := range []uint8{0, 1, 11} {
			f.Add(uint8(seed), known, matches[seed][known])
		}
	}
	f.Fuzz(func(t *testing.T, seed, known uint8, data []byte) {
		match := matches[int(seed)%len(matches)]
		decodeDamaged(t, match[:int(known)%len(match)], data)
	})
}

func TestDamagedPacketsDoNoHarm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(12) {
		packets := recorded(t, seed)
		for range 60 {
			known := r.IntN(len(packets))
			damaged := slices.Clone(packets[known])
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			decodeDamaged(t, packets[:known], damaged)
		}
	}
}

func FuzzAcknowledge(f *testing.F) {
	f.Add(appendAck(nil, 5, []gap{{2, 2}, {4, 4}}))
	f.Fuzz(func(t *testing.T, ack []byte) {
		s, l := newScene(1, plainFormat, 2), newLink(t, usual)
		for range 6 {
			l.Encode(nil, l.take(s.say(s.bodies, 0, world.Sequenced)), room)
			s.step()
		}
		if l.Acknowledge(ack); l.point > l.numbered.number {
			t.Fatalf("the point is %d after %d packets", l.point, l.numbered.number)
		}
		l.Encode(nil, l.take(s.say(s.bodies, 0, world.Sequenced)), room)
	})
}

func TestPacketNumbersWrap(t *testing.T) {
	s, l := newScene(1, plainFormat, 2), newLink(t, usual)
	const start = 1<<16 - 10
	l.numbered.number, l.point, l.decoder.newest, l.decoder.told, l.decoder.point = start, start, start, start, start
	l.loss, l.delay = 0.2, 1
	arrived := 0
	for range 40 {
		for _, m := range l.play(l.take(s.say(s.bodies, 0, world.Sequenced))) {
			if arrived++; l.off(m) > 1 {
				t.Fatal("motion is off")
			}
		}
		s.step()
	}
	if arrived < 25 || l.point < 1<<16+15 {
		t.Errorf("%d messages arrived, and the point is %d", arrived, l.point)
	}
}
