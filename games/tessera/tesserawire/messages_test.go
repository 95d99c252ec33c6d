package tesserawire

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"snaprelay/world"
)

type message interface{ Append(dst []byte) []byte }

// parse calls the parser for the given type.
func parse(messageType byte, msg []byte) (message, error) {
	switch messageType {
	case TypeWelcome:
		return ParseWelcome(msg)
	case TypeSpawn:
		return ParseSpawn(msg)
	case TypeDespawn:
		return ParseDespawn(msg)
	case TypeOwner:
		return ParseOwner(msg)
	case TypeInput:
		return ParseInput(msg)
	default:
		return ParseCustom(msg)
	}
}

func TestMessageVectors(t *testing.T) {
	walking := Controls{Forward: 127, Yaw: 16384, Pitch: -1820, Buttons: 1}
	for n, want := range map[int]message{
		16: Welcome{Client: 1, Tick: 600, Context: "arena"},
		18: Spawn{ID: 0x40000001, Owner: 1, Prefab: "Player", Pose: world.Pose{Position: vec{2, 2, 0}, Rotation: world.Identity}},
		19: Despawn{ID: 0x40000001},
		20: Owner{ID: 42, Owner: 1},
		21: Input{Tick: 100, View: 2378, Entries: []Controls{walking, walking, {Sideways: -64, Forward: 127, Yaw: -16384, Buttons: 0x10001}}},
		25: Custom{Sub: 10, Payload: []byte("hi")},
	} {
		msg := vector(n)
		if got := want.Append(nil); !bytes.Equal(got, msg) {
			t.Errorf("V%d is encoded as % x", n, got)
		}
		if got, err := parse(msg[0], msg); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("V%d is parsed as %+v, %v", n, got, err)
		}
	}
}

func TestWelcomeOfEachVersion(t *testing.T) {
	for _, c := range []struct {
		msg  []byte
		want Welcome
	}{
		{vector(17), Welcome{Client: 2, Tick: 600, Later: true}},
		{vector(17)[:9], Welcome{Client: 2, Tick: 600, Oldest: true}},
		{append(vector(17)[:10], 1), Welcome{Client: 2, Tick: 600, Later: true, Deltas: true}},
		{append(vector(17)[:10], 0, 1), Welcome{Client: 2, Tick: 600, Later: true, Lockstep: true}},
	} {
		if got, err := ParseWelcome(c.msg); err != nil || got != c.want {
			t.Errorf("% x is parsed as %+v, %v", c.msg, got, err)
		}
	}
}

func TestWithoutLossChangesOneByteOfACopy(t *testing.T) {
	link := []byte{TypeLink, 40, 9}
	if got := WithoutLoss(link); !bytes.Equal(got, []byte{TypeLink, 0, 9}) || link[1] != 40 {
		t.Errorf("got % x, leaving % x", got, link)
	}
	for _, other := range [][]byte{nil, {TypeLink}, {TypeInput, 40}} {
		if got := WithoutLoss(other); !bytes.Equal(got, other) {
			t.Errorf("% x became % x", other, got)
		}
	}
}

func TestWithoutDeltasChangesOneByteOfACopy(t *testing.T) {
	offer := append(vector(16), 1, 1, 9)
	if got := WithoutDeltas(offer); !bytes.Equal(got, append(vector(16), 0, 1, 9)) || offer[15] != 1 {
		t.Errorf("got % x, leaving % x", got, offer)
	}
	for n := range vector(16) {
		if msg := vector(16)[:n+1]; !bytes.Equal(WithoutDeltas(msg), msg) {
			t.Errorf("% x was changed", msg)
		}
	}
}

func TestLongTextIsCutAt255Bytes(t *testing.T) {
	got, err := ParseSpawn(Spawn{Prefab: strings.Repeat("x", 300)}.Append(nil))
	if err != nil || len(got.Prefab) != 255 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTruncatedAndMistypedMessagesAreRefused(t *testing.T) {
	for _, v := range []int{16, 18, 19, 20, 21} {
		msg := vector(v)
		for n := range msg {
			if _, err := parse(msg[0], msg[:n]); err == nil && (v != 16 || n != oldestWelcomeSize) {
				t.Errorf("the first %d bytes of V%d were accepted", n, v)
			}
		}
		if _, err := parse(msg[0], vector(22)); err == nil {
			t.Errorf("a snapshot was accepted as type %d", msg[0])
		}
	}
	if _, err := ParseInput(Input{Entries: make([]Controls, maxEntries+1)}.Append(nil)); err == nil {
		t.Error("an input with too many entries was accepted")
	}
}

func TestMessagesRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for range 500 {
		text := strings.Repeat("é", r.IntN(128))
		input := Input{Tick: r.Uint32(), View: uint16(r.Uint32()), Tail: []byte{1, 0, 0}}
		for range r.IntN(maxEntries / 2) {
			c := Controls{int8(r.Uint32()), int8(r.Uint32()), int16(r.Uint32()), int16(r.Uint32()), r.Uint32() >> r.IntN(32)}
			input.Entries = append(input.Entries, slices.Repeat([]Controls{c}, 1+r.IntN(2))...)
		}
		for _, want := range []message{
			Welcome{Client: r.Int32(), Tick: r.Uint32(), Context: text},
			Welcome{Client: r.Int32(), Tick: r.Uint32(), Context: text, Later: true, Deltas: r.IntN(2) == 0, Lockstep: r.IntN(2) == 0},
			Welcome{Client: r.Int32(), Tick: r.Uint32(), Oldest: true},
			Spawn{ID: r.Uint32(), Owner: -r.Int32(), Prefab: text, Pose: randomBody(r).Pose},
			Despawn{ID: r.Uint32()},
			Owner{ID: r.Uint32(), Owner: r.Int32()},
			Custom{Sub: uint8(r.Uint32()), Payload: []byte(text)},
			input,
		} {
			msg := want.Append(nil)
			if got, err := parse(msg[0], msg); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%+v came back as %+v, %v", want, got, err)
			}
		}
	}
}

var (
	hide = unhex("16" + "8101" + "5b020000")
	// Two players: one with the three entries of V21, one with none.
	forward = slices.Concat(unhex("17"+"5b020000"+"61000000"+"02"+"0503"), vector(21)[8:], unhex("810100"))
)

func TestHide(t *testing.T) {
	if id, tick, err := ParseHide(hide); id != 0x40000020 || tick != 603 || err != nil {
		t.Errorf("got %#x, %d, %v", id, tick, err)
	}
	if _, _, err := ParseHide(hide[:len(hide)-1]); err == nil {
		t.Error("a truncated message was accepted")
	}
}

func TestForwardNamesItsPlayers(t *testing.T) {
	if ids, err := ParseForward(forward, []uint32{9}); err != nil || !slices.Equal(ids, []uint32{0x40000001, 0x40000020}) {
		t.Errorf("got %#x, %v", ids, err)
	}
	for n := range forward {
		if _, err := ParseForward(forward[:n], nil); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}

func FuzzMessages(f *testing.F) {
	for _, msg := range [][]byte{vector(16), vector(17), vector(18), vector(19), vector(20), vector(21), vector(25), hide, forward} {
		f.Add(msg)
	}
	f.Fuzz(func(t *testing.T, msg []byte) {
		if ids, err := ParseForward(msg, nil); err == nil && len(ids) != int(msg[9]) {
			t.Fatalf("%d ids for %d players", len(ids), msg[9])
		}
		if _, _, err := ParseHide(msg); err == nil && len(msg) < 6 {
			t.Fatal("a hide message with no room for its fields was accepted")
		}
		if w, _ := ParseWelcome(WithoutDeltas(msg)); w.Deltas {
			t.Fatal("deltas are still offered")
		}
		if len(msg) == 0 {
			return
		}
		first, err := parse(msg[0], msg)
		if err != nil {
			return
		}
		encoded := first.Append(nil)
		if second, err := parse(msg[0], encoded); err != nil || !bytes.Equal(second.Append(nil), encoded) {
			t.Fatalf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
