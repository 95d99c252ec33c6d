package tessera_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/tessera"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/sim"
	"snaprelay/policy"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

const me = 0x40000000

// link joins a scripted host to the stand-in client through a session and the default policy.
type link struct {
	games.Session
	t         testing.TB
	table     *world.Table
	scheduler *policy.Scheduler
	client    *sim.Client
	now       time.Time
	tick      uint32
	reliable  uint64
	lose      func() bool
	sent      []world.Message
}

func newLink(t testing.TB, settings policy.Settings, scene ...uint32) *link {
	l := &link{t: t, table: world.NewTable(4096, settings.Treat()), client: sim.NewClient(), now: time.Unix(0, 0), lose: func() bool { return false }}
	l.tick = math.MaxUint32 - 21 // every test crosses the wrap
	game := tessera.Game{NewCoder: func() tessera.Coder { return new(rangecoder.Coder) }}
	l.Session = game.Join(l.table, settings.Tolerance)
	t.Cleanup(l.Close)
	l.scheduler = policy.NewScheduler(l.now, settings, policy.Scale{UnitsPerMetre: 1, TickRate: 60}, l.table, l)
	l.client.Place(scene...)
	l.announce(wire.Welcome{Client: 1, Context: "yard"}.Append(nil))
	l.announce(wire.Spawn{ID: me, Owner: 1, Prefab: "Player", Pose: at(0).Pose}.Append(nil))
	return l
}

// announce relays a reliable message, and has it delivered.
func (l *link) announce(data []byte) {
	l.reliable++
	l.table.Decoding(l.reliable)
	m := world.Message{Data: data}
	if verdict, _ := l.Decode(l.now, &m); verdict == games.Forward {
		l.client.Handle(m.Data)
	}
	l.table.Delivered(l.reliable)
}

// round relays one legacy snapshot, and returns the messages that it became.
func (l *link) round(records ...wire.Record) []world.Message {
	l.now, l.tick = l.now.Add(50*time.Millisecond), l.tick+3
	data := wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Tick: l.tick, Ack: 7, Interval: 3, Depth: -1}, len(records))
	for _, r := range records {
		data = wire.AppendRecord(data, r)
	}
	if _, err := l.Decode(l.now, &world.Message{Data: data}); err != nil {
		l.t.Fatal(err)
	}
	return l.flush()
}

func (l *link) flush() []world.Message {
	l.sent = nil
	room := world.Room{Bytes: 1100, MessageCost: 8, Whole: true}
	if l.LeadDue() {
		l.Open(room)
		l.Lead(true)
		l.deliver(l.Seal(nil))
	}
	for plan := l.scheduler.Plan(l.now); len(plan) > 0; {
		l.Open(room)
		var rest []world.Update
		for _, u := range plan {
			if l.Add(u) == world.Added {
				l.scheduler.Sent(l.now, u)
			} else {
				rest = append(rest, u)
			}
		}
		l.deliver(l.Seal(nil))
		plan = rest
	}
	return l.sent
}

func (l *link) deliver(packet []world.Message) {
	lost := l.lose()
	for _, m := range packet {
		m.Data = bytes.Clone(m.Data)
		l.sent = append(l.sent, m)
		if !lost || m.Delivery == world.Reliable {
			l.client.Handle(m.Data)
		}
	}
}

func (l *link) idle(rounds int) {
	for range rounds {
		l.round()
	}
}

func (l *link) wantShown(id uint32, ticksFromNewest int, x float32) {
	l.t.Helper()
	pose, ok := l.client.Shown(id, float64(l.tick)+float64(ticksFromNewest))
	if !ok || pose.Position.Distance(at(x).Position) > 0.001 {
		l.t.Errorf("object %d is shown at %v (%v) %d ticks from the newest, want x = %g", id, pose.Position, ok, ticksFromNewest, x)
	}
}

func at(x float32) wire.Body {
	return wire.Body{Pose: world.Pose{Position: world.Vec3{x, 1, 0}, Rotation: world.Identity.Turn(world.Vec3{1, 2, 3})}}
}

func record(id uint32, kind wire.Kind, x float32) wire.Record {
	body := at(x)
	return wire.Record{ID: id, Encoded: wire.AppendBody(nil, kind, &body, false)}
}

func parse(t *testing.T, m world.Message) (wire.Header, []wire.Record) {
	t.Helper()
	data := m.Data
	if data[0] == wire.TypeCompressed {
		coder := new(rangecoder.Coder)
		defer coder.Close()
		data, _ = wire.Expand(nil, coder, data)
	}
	header, records, err := wire.ParseSnapshot(data, nil)
	if err != nil || data[0] != wire.TypePart {
		t.Fatalf("not a part: %x (%v)", data, err)
	}
	return header, records
}

func TestEveryRoundLeadsWithTheHostsHeaderAndTheOwnRecord(t *testing.T) {
	l := newLink(t, policy.Defaults(), 1)
	own := record(me, wire.Full, 3)
	header, records := parse(t, l.round(record(1, wire.Full, 0), own)[0])
	if header != (wire.Header{Tick: l.tick, Ack: 7, Interval: 3, Depth: -1}) || len(records) != 1 || !bytes.Equal(records[0].Encoded, own.Encoded) {
		t.Errorf("lead %+v with %v", header, records)
	}
	sent := l.round()
	if header, records := parse(t, sent[0]); header.Tick != l.tick || len(records) != 0 || len(sent) != 1 {
		t.Errorf("an empty round became %d messages, the first %+v with %v", len(sent), header, records)
	}
}

func TestAMovementStartsAndEndsAtTheRightTime(t *testing.T) {
	l := newLink(t, policy.Defaults(), 1)
	l.round(record(1, wire.Full, 0))
	l.idle(20)
	l.round(record(1, wire.Full, 0.3))
	l.wantShown(1, -3, 0)
	l.round(record(1, wire.Full, 0.6))
	l.idle(20)
	l.wantShown(1, 600, 0.6)
	if keys := l.client.Keys(1); !keys[len(keys)-1].Stationary {
		t.Error("the last key is not marked as sleeping")
	}
}

func TestWhateverIsLostEveryObjectEndsWhereItRests(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		ids := []uint32{1, 2, 3, 4, 5, 6}
		l := newLink(t, policy.Defaults(), ids...)
		l.lose = func() bool { return random.Float64() < 0.5 }
		places := make([]float32, len(ids))
		for round := range 40 {
			var records []wire.Record
			for i, id := range ids {
				if round == 0 || random.IntN(3) == 0 {
					places[i] += float32(math.Pow(10, -4*random.Float64()))
					records = append(records, record(id, wire.Full, places[i]))
				}
			}
			l.round(records...)
		}
		l.idle(20)
		for i, id := range ids {
			l.wantShown(id, 600, places[i])
		}
	}
}

func TestPredictedRecordsStayTogetherUnchangedBesideTheOwnRecord(t *testing.T) {
	l := newLink(t, policy.Defaults())
	own := record(me, wire.Full, 3)
	snapshot := []wire.Record{own}
	for id := range uint32(60) {
		snapshot = append(snapshot, record(id+1, []wire.Kind{wire.Predicted, wire.Packed}[id%2], float32(id)))
	}
	parts, bodies := 0, 0
	for _, m := range l.round(snapshot...) {
		header, records := parse(t, m)
		if !slices.ContainsFunc(records, func(r wire.Record) bool { return r.Kind() == wire.Predicted }) {
			continue
		}
		parts, bodies = parts+1, bodies+len(records)-1
		if header.Tick != l.tick || m.Delivery == world.Reliable || !bytes.Equal(records[0].Encoded, own.Encoded) {
			t.Errorf("a part of tick %d starts with %x", header.Tick, records[0].Encoded)
		}
		for _, r := range records[1:] {
			if !bytes.Equal(r.Encoded, snapshot[r.ID].Encoded) {
				t.Errorf("body %d was changed", r.ID)
			}
		}
	}
	if parts != 2 || bodies != 30 {
		t.Errorf("%d bodies in %d parts, want 30 in 2", bodies, parts)
	}
}

func TestFormats(t *testing.T) {
	millimetre := policy.Defaults().Tolerance
	for _, c := range []struct {
		format    string
		tolerance world.Deviation
		from      wire.Kind
		x         float32
		want      wire.Kind
		size      int
	}{
		{"auto", millimetre, wire.Full, 1, wire.QuantizedTransform, 14},
		{"auto", millimetre, wire.Full, 20000.3, wire.Packed, 17},
		{"auto", millimetre, wire.Packed, 1, wire.Packed, 14},
		{"auto", millimetre, wire.Predicted, 1, wire.Predicted, 53},
		{"auto", world.Deviation{}, wire.Full, 1, wire.ExactTransform, 29},
		{"keep", millimetre, wire.Full, 1, wire.Full, 85},
		{"exact_transform", millimetre, wire.Full, 1, wire.ExactTransform, 29},
		{"quantized_transform", millimetre, wire.Full, 900, wire.ExactTransform, 29},
		{"quantized_body", millimetre, wire.Predicted, 1, wire.QuantizedBody, 16},
		{"quantized_body", millimetre, wire.Full, 200, wire.QuantizedBody, 31},
	} {
		treatment := world.DefaultTreatment()
		treatment.Format = c.format
		l := newLink(t, policy.Settings{Tolerance: c.tolerance, Rules: []policy.Rule{{Treatment: treatment}}}, 1)
		_, records := parse(t, l.round(record(1, c.from, c.x))[1])
		if got := records[0]; got.Kind() != c.want || len(got.Encoded) != c.size {
			t.Errorf("%+v: got %v of %d bytes", c, got.Kind(), len(got.Encoded))
		}
	}
}

func TestAnOwnerMessageMakesTheObjectOwedAgain(t *testing.T) {
	l := newLink(t, policy.Defaults(), 1)
	l.round(record(1, wire.Full, 2))
	l.idle(10)
	l.announce(wire.Owner{ID: 1, Owner: 9}.Append(nil))
	l.idle(1)
	l.wantShown(1, 0, 2)
}

func TestAGrantedObjectLeadsUntilItIsTakenAway(t *testing.T) {
	l := newLink(t, policy.Defaults(), 1)
	l.announce(wire.Owner{ID: 1, Owner: 1}.Append(nil))
	if _, lead := parse(t, l.round(record(1, wire.Full, 2))[0]); len(lead) != 1 || lead[0].Kind() != wire.Full {
		t.Errorf("lead %v", lead)
	}
	l.announce(wire.Owner{ID: 1}.Append(nil))
	l.idle(1)
	l.wantShown(1, 0, 2)
}

func FuzzSession(f *testing.F) {
	snapshot := wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Tick: 9, Interval: 3}, 2)
	snapshot = wire.AppendRecord(wire.AppendRecord(snapshot, record(me, wire.Full, 1)), record(1, wire.Predicted, 2))
	f.Add(snapshot, wire.Owner{ID: 1, Owner: 1}.Append(nil), wire.Despawn{ID: me}.Append(nil))
	f.Add(wire.Welcome{Client: 2}.Append(nil), snapshot, []byte{wire.TypeHide, 4, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		l := newLink(t, policy.Defaults(), 1)
		l.round(record(1, wire.Full, 1))
		for _, data := range [][]byte{a, b, c} {
			l.announce(data)
			for _, m := range l.flush() {
				parse(t, m)
			}
		}
	})
}
