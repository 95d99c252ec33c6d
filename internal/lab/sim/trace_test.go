package sim

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func encodeTrace(t *Trace) []byte {
	header := traceHeader{[4]byte([]byte("PHYT")), 1, uint32(t.Bodies()), uint32(len(t.Frames)), TickRate, uint32(t.Players)}
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	for _, frame := range t.Frames {
		data, _ = binary.Append(data, binary.LittleEndian, frame)
	}
	return data
}

func smallScene(seed uint64) *Trace {
	return Scene{Props: 1 + int(seed%5), Players: int(seed % 3), Duration: 100 * time.Millisecond, Seed: seed}.Trace()
}

func TestTraceSurvivesEncodingAndNoPrefixOfItReads(t *testing.T) {
	for seed := range uint64(15) {
		want := smallScene(seed)
		data := encodeTrace(want)
		if got, err := ReadTrace(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the trace changed, error %v", seed, err)
		}
		for cut := int(seed); cut < len(data); cut += 15 {
			if _, err := ReadTrace(bytes.NewReader(data[:cut])); err == nil {
				t.Fatalf("seed %d: read %d of %d bytes without an error", seed, cut, len(data))
			}
		}
	}
}

func TestBadTracesAreNamed(t *testing.T) {
	for _, c := range []struct {
		offset int
		value  uint32
		want   string
	}{
		{0, 0, "PHYT"},
		{4, 2, "version is 2"},
		{8, 0, "0 bodies"},
		{8, 70000, "70000 bodies"},
		{12, math.MaxUint32, "records"},
		{12, 7, "tick 6 of 7"},
		{12, 5, "goes on after"},
		{16, 30, "30 ticks a second"},
		{20, 99, "99 players"},
		{24, math.Float32bits(float32(math.NaN())), "not finite"},
	} {
		data := encodeTrace(smallScene(1))
		binary.LittleEndian.PutUint32(data[c.offset:], c.value)
		if _, err := ReadTrace(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error %v, want one with %q", err, c.want)
		}
	}
}

func TestLoadTrace(t *testing.T) {
	room, err := LoadTrace("../../../testdata/traces/room.phyt.gz")
	if err != nil {
		t.Fatal(err)
	}
	if room.Bodies() != 132 || room.Players != 4 || room.Duration() != 20*time.Second {
		t.Errorf("room has %d bodies and %d players, and lasts %v", room.Bodies(), room.Players, room.Duration())
	}
	plain := filepath.Join(t.TempDir(), "plain")
	if err := os.WriteFile(plain, encodeTrace(smallScene(1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadTrace(plain); err == nil || !strings.Contains(err.Error(), plain+" is not a gzipped trace") {
		t.Errorf("error %v", err)
	}
}

func FuzzReadTrace(f *testing.F) {
	f.Add(encodeTrace(smallScene(1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		trace, err := ReadTrace(bytes.NewReader(data))
		if err == nil && len(encodeTrace(trace)) != len(data) {
			t.Fatalf("%d bytes gave %d ticks of %d bodies", len(data), len(trace.Frames), trace.Bodies())
		}
	})
}

func TestYardIsRepeatableAndPhysical(t *testing.T) {
	yard := Yard()
	if !reflect.DeepEqual(yard, Yard()) {
		t.Fatal("two runs differ")
	}
	woke, slept, bounced := 0, 0, 0
	for frame := 1; frame < len(yard.Frames); frame++ {
		for body := range yard.Bodies() {
			before, now := yard.At(frame-1, body), yard.At(frame, body)
			if now.Position[1] < propRadius || now.Position.Distance(before.Position) > 0.5 {
				t.Fatalf("body %d went from %v to %v", body, before.Position, now.Position)
			}
			switch {
			case before.Asleep && !now.Asleep:
				woke++
			case !before.Asleep && now.Asleep:
				slept++
			case before.Velocity[1] < -1 && now.Velocity[1] > 0:
				bounced++
			}
		}
	}
	if min(woke, slept, bounced) < 50 {
		t.Errorf("%d woke, %d slept and %d bounced", woke, slept, bounced)
	}
}
