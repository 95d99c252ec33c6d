package records

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/world"
)

// plain is a header, and then records.
type plain struct{}

func (plain) Joins(a, b *world.State) bool { return bytes.Equal(a.Stamp.Header, b.Stamp.Header) }

func (plain) Size(s *world.State) (alone, joined int) {
	return len(s.Stamp.Header) + len(s.Record), len(s.Record)
}

func (plain) Message(dst []byte, states []*world.State) world.Message {
	dst = append(dst, states[0].Stamp.Header...)
	for _, s := range states {
		dst = append(dst, s.Record...)
	}
	return world.Message{Data: dst, Delivery: world.Sequenced}
}

type scene struct {
	*world.Table
	*Packer
	t *testing.T
}

func newScene(t *testing.T) scene {
	table := world.NewTable(1000, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
	return scene{table, NewPacker(table, plain{}), t}
}

func (s scene) round(header string) { s.Advance(&world.Stamp{Header: []byte(header)}, false) }

func (s scene) set(key world.Key, state world.State) *world.Object {
	o := s.Find(key)
	if o == nil {
		o, _ = s.Table.Add(key, world.Traits{})
	}
	state.Stamp = s.Newest()
	s.Update(o, &state)
	return o
}

func (s scene) record(key world.Key, record string) *world.Object {
	return s.set(key, world.State{Record: []byte(record)})
}

func (s scene) Open(room world.Room) { s.Packer.Open(room) }

func (s scene) add(o *world.Object) world.Fit { return s.Packer.Add(world.Update{Object: o}) }

func texts(messages []world.Message) (all []string) {
	for _, m := range messages {
		all = append(all, string(m.Data))
	}
	return all
}

func (s scene) expect(want ...string) {
	s.t.Helper()
	if got := texts(s.Seal(nil)); !slices.Equal(got, want) {
		s.t.Fatalf("sealed %q, want %q", got, want)
	}
}

var roomy = world.Room{Bytes: 100, Whole: true}

func TestPacketsKeepToTheirRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		s := newScene(t)
		room := world.Room{Bytes: 20 + random.IntN(200), MessageCost: random.IntN(8)}
		s.Open(room)
		added := 0
		for key := range world.Key(40) {
			s.round([]string{"H", "HH", "HHH"}[random.IntN(3)])
			o := s.record(key, "rrrrrrrrrrrr"[random.IntN(12):])
			if fit := s.add(o); (fit == world.Added) == s.View(o).Missing {
				t.Fatalf("the fit is %v, and the view %+v", fit, s.View(o))
			} else if fit == world.Added {
				added += len(o.State.Record)
			}
		}
		size, sealed := -room.MessageCost, 0
		for _, m := range s.Seal(nil) {
			size, sealed = size+len(m.Data)+room.MessageCost, sealed+bytes.Count(m.Data, []byte("r"))
		}
		if size > room.Bytes || size != s.Size() || sealed != added {
			t.Fatalf("%d of %d bytes of records took %d of %+v; Size says %d", sealed, added, size, room, s.Size())
		}
	}
}

func TestARecordLargerThanAnyPacketGoesAloneAndIsCounted(t *testing.T) {
	s := newScene(t)
	s.round("1:")
	large, small := s.record(1, "0123456789"), s.record(2, "a")
	if s.Open(world.Room{Bytes: 8}); s.add(large) != world.Full {
		t.Error("it went into a packet that was cut short")
	}
	if s.Open(world.Room{Bytes: 8, Whole: true}); s.add(large) != world.Added || s.add(small) != world.Full {
		t.Error("it did not go alone")
	}
	if s.expect("1:0123456789"); s.Counters[world.Oversize] != 1 {
		t.Error("it was not counted")
	}
}

func TestTheViewComparesWithWhatWasSent(t *testing.T) {
	at := func(x float32, opaque string) world.State {
		return world.State{Pose: world.Pose{Position: world.Vec3{x}, Rotation: world.Identity}, Has: world.HasPose, Opaque: []byte(opaque), Record: []byte{byte(x), opaque[0]}}
	}
	scaled := at(2, "a")
	scaled.Scale[0] = 1
	moved := world.Deviation{Position: 1}
	for name, c := range map[string]struct {
		next world.State
		want world.View
	}{
		"same":    {at(1, "a"), world.View{Settled: true}},
		"moved":   {at(2, "a"), world.View{Settled: true, Behind: true, Deviation: moved}},
		"opaque":  {at(1, "b"), world.View{Settled: true, Behind: true, Missing: true}},
		"resized": {scaled, world.View{Settled: true, Behind: true, Missing: true, Deviation: moved}},
	} {
		s := newScene(t)
		s.round("1")
		s.Open(roomy)
		s.Packer.Add(world.Update{Object: s.set(1, at(1, "a")), Final: true})
		s.round("2")
		if got := s.View(s.set(1, c.next)); got != c.want {
			t.Errorf("%s: the view is %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOwnStateLeadsEachRoundAndEachChange(t *testing.T) {
	s := newScene(t)
	for _, step := range []struct{ header, record, want string }{{"1:", "a", "1:a"}, {"2:", "a", "2:a"}, {"", "b", "2:b"}} {
		if step.header != "" {
			s.round(step.header)
		}
		if s.SetRole(s.record(1, step.record), world.Owned); !s.LeadDue() {
			t.Fatalf("%s is not due", step.want)
		}
		s.Open(roomy)
		s.Lead(true)
		if s.expect(step.want); s.LeadDue() {
			t.Fatalf("%s is still due", step.want)
		}
	}
}

func TestOnePerRound(t *testing.T) {
	s := newScene(t)
	s.OnePerRound = true
	s.round("1:")
	s.SetRole(s.record(1, "own"), world.Owned)
	a, b := s.record(2, "a"), s.record(3, "b")
	if s.LeadDue() {
		t.Error("the own state does not wait for the rest")
	}
	s.Open(roomy)
	s.add(a)
	s.expect("1:owna")
	s.EndRound()
	if s.Open(roomy); s.add(b) != world.Full || s.LeadDue() || !s.View(b).Barred {
		t.Error("the round may have a second message")
	}
	s.round("2:")
	s.record(1, "own")
	if s.EndRound(); !s.LeadDue() {
		t.Error("the own state is not sent when nothing else is")
	}
}

func TestTheRebuilderRestoresChecksAndGroups(t *testing.T) {
	r := Rebuilder{
		Format:  plain{},
		Restore: func(dst []byte, _ world.Key, s *world.State) []byte { return append(dst, bytes.ToUpper(s.Opaque)...) },
		Valid:   func(s *world.State) bool { return s.Record[0] != '!' },
	}
	stamp, long := &world.Stamp{Header: []byte("1:")}, bytes.Repeat([]byte("x"), rebuiltMessage-3)
	var objects []world.Sighting
	for _, state := range []world.State{{Record: []byte("a")}, {Opaque: []byte("b")}, {}, {Record: []byte("!")}, {Record: long}} {
		state.Stamp = stamp
		objects = append(objects, world.Sighting{State: state})
	}
	if got, want := texts(r.Rebuild(nil, stamp, objects)), []string{"1:aB", "1:" + string(long)}; !slices.Equal(got, want) {
		t.Errorf("rebuilt %q, want %q", got, want)
	}
}

func TestRoundsAreEvenDespiteJitter(t *testing.T) {
	for _, header := range []string{"", "constant"} {
		s, random := newScene(t), rand.New(rand.NewPCG(3, 4))
		var rounds Rounds
		var last *world.Stamp
		for i := range 300 {
			now := time.Unix(0, 0).Add(time.Duration(50*i+random.IntN(12)) * time.Millisecond)
			stamp := rounds.Stamp(s.Table, now, []byte(header), false)
			if part := rounds.Stamp(s.Table, now.Add(time.Millisecond), []byte(header), false); stamp == last || part != stamp {
				t.Fatalf("with the header %q, round %d was missed or split", header, i)
			}
			if i > 100 && (stamp.Period != last.Period || stamp.Tick-last.Tick != uint32(stamp.Period.Milliseconds()) || (stamp.Period-50*time.Millisecond).Abs() > 6*time.Millisecond) {
				t.Fatalf("round %d is %+v after %+v", i, stamp, last)
			}
			last = stamp
		}
	}
}

func TestAChangingHeaderMarksRoundsWhateverTheSilence(t *testing.T) {
	s, now := newScene(t), time.Unix(0, 0)
	var rounds Rounds
	first, second := rounds.Stamp(s.Table, now, []byte("1"), false), rounds.Stamp(s.Table, now, []byte("2"), false)
	now = now.Add(time.Second)
	if first == second || rounds.Stamp(s.Table, now, []byte("2"), false) != second || rounds.Stamp(s.Table, now, []byte("2"), true) == second {
		t.Error("rounds do not follow the header and repeated objects")
	}
}
