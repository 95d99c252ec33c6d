package layout_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"snaprelay/games"
	"snaprelay/games/layout"
	"snaprelay/world"
)

func TestEveryNumberTypeIsReadAndRebuiltInBothByteOrders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, size := range map[string]int{
		"u8": 1, "u16": 2, "u24": 3, "u32": 4, "u64": 8, "i8": 1, "i16": 2, "i24": 3, "i32": 4, "i64": 8, "f32": 4, "f64": 8, "varint": 3, "zigzag": 3,
	} {
		for _, order := range []string{"little", "big"} {
			encode := func(v int64) []byte {
				bits := uint64(v)
				switch name {
				case "varint":
					return binary.AppendUvarint(nil, bits)
				case "zigzag":
					return binary.AppendVarint(nil, v)
				case "f32":
					bits = uint64(math.Float32bits(float32(v)))
				case "f64":
					bits = math.Float64bits(float64(v))
				}
				if order == "big" {
					return binary.BigEndian.AppendUint64(nil, bits)[8-size:]
				}
				return le.AppendUint64(nil, bits)[:size]
			}
			p := join(t, layout.Settings{ByteOrder: order, Client: layout.Client{Omission: true}, Snapshot: layout.Snapshot{ForgetAfter: 1e9, Record: []layout.Field{
				{Name: "id", Type: "u8", Role: "id"}, {Name: "at", Type: name, Count: "3", Role: "position", Scale: 0.5},
			}}})
			for range 100 {
				record, want := []byte{1}, world.Vec3{}
				for axis := range want {
					values := int64(1) << (8 * min(size, 3))
					v := random.Int64N(values)
					if name[0] != 'u' && name != "varint" {
						v -= values / 2
					}
					record, want[axis] = append(record, encode(v)...), float32(v)/2
				}
				p.state(0, record)
				if o := p.table.Find(1); o.State.Position != want || !bytes.Equal(p.rebuild(o, o.State.Pose), record) {
					t.Fatalf("%s, %s: % x was read as %v and rebuilt as % x; want %v", name, order, record, o.State.Position, p.rebuild(o, o.State.Pose), want)
				}
			}
		}
	}
}

func TestRecordsOfVaryingShapeAreRebuiltExactly(t *testing.T) {
	random, p := rand.New(rand.NewPCG(3, 4)), join(t, parse(t, mixed))
	for tick := range 2000 {
		flags, length := byte(random.IntN(128)), random.IntN(5)
		data := append(append([]byte{byte(tick)}, unhex("0102 01 0000000000000007")...), flags)
		data = binary.AppendVarint(binary.AppendVarint(data, random.Int64N(40_000)-20_000), random.Int64N(200)-100)
		if flags&1 != 0 {
			data = binary.BigEndian.AppendUint16(data, uint16(random.Uint32()))
		}
		data = append(append(data, byte(length)), "blob"[:length]...)
		if flags&2 != 0 {
			data = append(data, "label\x00"[random.IntN(6):]...)
		}
		p.state(0, data)
		if o := p.table.Find(7); !bytes.Equal(p.rebuild(o, o.State.Pose), data) {
			t.Fatalf("% x was rebuilt as % x", data, p.rebuild(o, o.State.Pose))
		}
	}
}

// exercise holds for any message: what is not state is untouched, and whatever the relay writes fits the layout.
func exercise(t *testing.T, s layout.Settings, m world.Message) {
	p, original := join(t, s), slices.Clone(m.Data)
	reading, fault := p.game.Check(m)
	o, refusal := newWatcher(t, p.game).outline(m)
	verdict, err := p.Decode(p.now, &m)
	state, shaped := reading.Kind == layout.State && fault == nil, verdict != games.Forward
	if (err == nil) != (fault == nil) || (refusal == nil) != (fault == nil) || !state && (shaped || len(o.Rows) > 0 || !bytes.Equal(m.Data, original)) ||
		state && p.game.FitsFrames() && !shaped {
		t.Fatalf("Check says %v, %v; Decode says %v, %v", reading.Kind, fault, verdict, err)
	}
	p.Session.(games.Ager).Age(p.now.Add(2e9))
	written := p.everything()
	if _, err := p.game.Check(m); state && err != nil {
		t.Fatalf("% x became % x: %v", original, m.Data, err)
	}
	stamp := &world.Stamp{Header: m.Data[:len(m.Data)/2]}
	sightings := []world.Sighting{{State: world.State{Stamp: stamp, Record: m.Data}}, {State: world.State{Stamp: stamp, Opaque: m.Data[len(m.Data)/2:]}}}
	nan := float32(math.NaN())
	for o := range p.table.All() {
		if state := o.State; state.Stamp != nil && state.Has == world.HasPose && p.game.FitsFrames() {
			state.Record = nil
			p.rebuild(o, state.Pose)
			state.Pose = world.Pose{Position: world.Vec3{nan, -1e30, 1e30}, Rotation: world.Quat{nan}}
			sightings = append(sightings, world.Sighting{State: state})
		}
	}
	for _, out := range p.game.Rebuilder().Rebuild(written, stamp, sightings) {
		if _, err := p.game.Check(out); err != nil && s.Welcome == nil && s.Spawn == nil && s.Despawn == nil || out.Delivery == world.Reliable {
			t.Fatalf("the relay wrote %+v: %v", out, err)
		}
	}
}

type sample struct {
	layout.Settings
	data []byte
}

func samples(t testing.TB) []sample {
	all := []sample{
		{example(t, "cgame"), snapshot(1, 1, 2)},
		{whole(example(t, "cgame")), snapshot(1, 1, 2)},
		{example(t, "cube2"), slices.Concat(standing, falling, farAndFast)},
		{parse(t, mixed), unhex("01 0102 01 0000000000000007 03 9003 05 4000 02 aabb 6100")},
		{parse(t, tiny), unhex("02 0100 0200")},
		{parse(t, precise), append(unhex("01 ff7f"), make([]byte, 30)...)},
		{parse(t, eventful), unhex("02 02 0b00 0133000080 0244000000 00")},
	}
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		all = append(all, sample{parse(t, formats[name].layout), unhex(formats[name].data)})
	}
	return all
}

func TestDamagedMessages(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, s := range samples(t) {
		for range 300 {
			data := slices.Clone(s.data[:max(len(s.data)-random.IntN(3)*random.IntN(3), 1)])
			data[random.IntN(len(data))] = byte(random.Uint32())
			exercise(t, s.Settings, world.Message{Data: data, Channel: s.Snapshot.Channel})
		}
	}
}

func FuzzDecode(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.Snapshot.Channel, s.data)
	}
	f.Add(uint8(0), uint8(0), spawn(1, 1))
	f.Fuzz(func(t *testing.T, which, channel uint8, data []byte) {
		exercise(t, all[int(which)%len(all)].Settings, world.Message{Data: data, Channel: channel % 2})
	})
}

func FuzzSettings(f *testing.F) {
	for _, s := range samples(f) {
		text, err := json.Marshal(s.Settings)
		must(f, err)
		f.Add(text, s.data)
	}
	f.Fuzz(func(t *testing.T, text, data []byte) {
		var s layout.Settings
		if json.Unmarshal(text, &s) == nil && len(s.Mistakes()) == 0 {
			exercise(t, s, world.Message{Data: data, Channel: s.Snapshot.Channel})
		}
	})
}

// Byte-wise fuzzing of JSON seldom makes a new valid layout, so this assembles them from words.
func TestRandomLayouts(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(7, 8)), 0
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for range 10_000 {
		record := []layout.Field{{Name: "a", Type: pick("u8", "i8", "varint"), Role: "id"}}
		for _, role := range [][]string{{"x", "y"}, {"position", "yaw"}, {"", "position", "quaternion"}, {"", ""}}[random.IntN(4)] {
			field := layout.Field{Name: string(rune('a' + len(record))), Type: pick(layout.Types()...), Role: role}
			field.Count = map[string]string{"": pick("", "2", "a", "b"), "position": pick("2", "3"), "quaternion": "4"}[role]
			if role == "yaw" {
				field.Turn, field.Modulo = 100, uint32(100*random.IntN(2))
			} else if role != "" {
				field.Scale = 1.0 / 127
			}
			if random.IntN(4) == 0 {
				field.If = []string{pick("a.0", "not a.1", "b.2")}
			}
			if random.IntN(4) == 0 {
				field.Wide = &layout.Wide{If: []string{pick("a.0", "b.7")}, Type: pick(layout.Types()...)}
			}
			record = append(record, field)
		}
		s := layout.Settings{Client: layout.Client{Omission: true, Splitting: true}, Snapshot: layout.Snapshot{Record: record, ForgetAfter: 1e10}}
		game, err := layout.New(s)
		if err != nil {
			continue
		}
		data := make([]byte, 100)
		for i := range data {
			data[i] = byte(random.Uint32() >> (24 + random.IntN(8)))
		}
		if reading, _ := game.Check(world.Message{Data: data}); len(reading.Records) > 0 {
			last := reading.Records[len(reading.Records)-1]
			data, valid = data[:last.Offset+last.Size], valid+1
		}
		exercise(t, s, world.Message{Data: data})
	}
	if valid < 1000 {
		t.Errorf("only %d layouts read a record", valid)
	}
}
