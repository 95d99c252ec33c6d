package frame

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"flag"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

var update = flag.Bool("update", false, "write the golden vectors")

type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// golden is a session as a receiver sees it. The file has the settings on its first line, and then a frame on each.
type golden struct {
	Settings Settings
	Frames   []goldenFrame
}

type goldenFrame struct {
	Bytes   hexBytes       `json:"frame"`
	Tick    uint32         `json:"tick"`
	Header  hexBytes       `json:"header"`
	Closing int            `json:"closing"`
	Updates []goldenUpdate `json:"updates,omitempty"`
	Shown   []goldenShown  `json:"shown,omitempty"`
	Ack     hexBytes       `json:"ack"`
}

type goldenUpdate struct {
	Key      world.Key  `json:"key"`
	Form     codec.Form `json:"form"`
	Strategy uint8      `json:"strategy"`
	Role     world.Role `json:"role"`
	// Motion is position, rotation, velocity, spin and scale, as little-endian floats.
	Motion hexBytes `json:"motion,omitempty"`
	Bytes  hexBytes `json:"bytes,omitempty"`
}

// goldenShown is a reconstruction, which is float arithmetic and may differ in its last bits.
type goldenShown struct {
	Key      world.Key  `json:"key"`
	Position world.Vec3 `json:"position"`
	Rotation world.Quat `json:"rotation"`
}

func readGolden(t testing.TB, name string) (g golden) {
	data, err := os.ReadFile("testdata/" + name + ".jsonl")
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err == nil {
		err = decoder.Decode(&g.Settings)
	}
	for err == nil && decoder.More() {
		g.Frames = append(g.Frames, goldenFrame{})
		err = decoder.Decode(&g.Frames[len(g.Frames)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func decodeSession(t *testing.T, settings Settings, frames [][]byte) (decoded []goldenFrame) {
	r, _ := NewReceiver(settings)
	reader := codec.NewReader(r.params, nil)
	for n, data := range frames {
		f, err := reader.Read(data)
		if err != nil {
			t.Fatalf("frame %d: %v", n, err)
		}
		_, seen, _ := r.Receive(data)
		g := goldenFrame{Bytes: data, Tick: f.Tick, Header: bytes.Clone(f.Bytes), Closing: f.Closing, Ack: r.AppendAck(nil)}
		for _, u := range f.Updates {
			entry := goldenUpdate{Key: u.Key, Form: u.Form}
			if s := &u.State; u.Form < codec.Freeze {
				entry.Strategy, entry.Role, entry.Bytes = s.Strategy, s.Role, append(hexBytes(nil), s.Bytes...)
				if !s.Verbatim {
					entry.Motion, _ = binary.Append(nil, binary.LittleEndian, r.params.Motion(s))
					entry.Motion, _ = binary.Append(entry.Motion, binary.LittleEndian, s.Scale())
				}
			}
			g.Updates = append(g.Updates, entry)
		}
		for _, s := range seen {
			if !slices.ContainsFunc(f.Updates, func(u codec.Update) bool { return u.Key == s.Key }) {
				g.Shown = append(g.Shown, goldenShown{s.Key, s.State.Position, s.State.Rotation})
			}
		}
		decoded = append(decoded, g)
	}
	return decoded
}

// recordSession plays something of everything that the format has, with acknowledgements two rounds late.
func recordSession(t *testing.T, settings Settings) (frames [][]byte) {
	l := newLink(t, settings)
	l.table.SetRole(l.object(1), world.Owned)
	l.table.SetRole(l.object(2), world.Simulated)
	var acks, late [][]byte
	l.carry = func(frame []byte) {
		if _, _, err := l.receiver.Receive(frame); err != nil {
			t.Fatal(err)
		}
		if frames, acks = append(frames, frame), append(acks, l.receiver.AppendAck(nil)); len(acks) > 1 {
			l.sender.Acknowledge(acks[len(acks)-2])
		}
	}
	for round := range 24 {
		now := float32(round) / 20
		moving := func(p path) world.State {
			state := p(now)
			state.Velocity, state.Has = p(now+0.01).Position.Sub(state.Position).Scale(100), world.HasPose|world.HasVelocity
			state.Rotation, state.Spin = top(9*now).Rotation, world.Vec3{9, 27, 0}
			return state
		}
		sliding, odd := at(1-float32(math.Pow(0.3, float64(round/2)))), at(float32(round/8))
		sliding.Rotation = top(sliding.Position[0]).Rotation
		odd.Has, odd.Scale, odd.Opaque = world.HasPose|world.HasScale, world.Vec3{1, 1 + float32(round/6), -2}, []byte("opaque")[round/10:]
		if round == 13 || round == 14 {
			odd.Position[1], odd.Rotation[3] = math.Float32frombits(0x7FA0BEEF), float32(math.Inf(-1)) // a signalling NaN
		}
		l.advance(true)
		for i, state := range []world.State{moving(circle), moving(throw), line(now), throw(now), circle(now), top(now), moving(line), sliding} {
			if i != 2 || round < 18 {
				l.put(world.Key(i+1), state)
			}
		}
		l.put(1<<40, odd)
		switch round {
		case 5:
			l.withhold(func() { l.flush(plenty) })
		case 8:
			late = l.withhold(func() { l.flush(plenty) })
		case 10:
			l.flush(0)
			for _, frame := range late {
				l.carry(frame)
			}
		case 18:
			l.table.Remove(l.object(3))
			fallthrough
		default:
			l.flush(plenty)
		}
	}
	return frames
}

func writeGolden(t *testing.T, name string, settings Settings) {
	lines := []any{settings}
	for _, frame := range decodeSession(t, settings, recordSession(t, settings)) {
		lines = append(lines, frame)
	}
	var out bytes.Buffer
	for _, line := range lines {
		if err := json.NewEncoder(&out).Encode(line); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("testdata/"+name+".jsonl", out.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestGoldenVectors(t *testing.T) {
	for name, tolerance := range map[string]world.Deviation{"quantized": fine, "verbatim": {}} {
		if *update {
			writeGolden(t, name, settingsFor(tolerance))
		}
		session := readGolden(t, name)
		var frames [][]byte
		for _, frame := range session.Frames {
			frames = append(frames, frame.Bytes)
		}
		for n, got := range decodeSession(t, session.Settings, frames) {
			want := session.Frames[n]
			if slices.EqualFunc(got.Shown, want.Shown, func(a, b goldenShown) bool {
				return a.Key == b.Key && a.Position.Distance(b.Position) < 1e-5 && a.Rotation.Angle(b.Rotation) < 1e-5
			}) {
				got.Shown = want.Shown
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, frame %d:\n got %+v\nwant %+v", name, n, got, want)
			}
		}
	}
}
